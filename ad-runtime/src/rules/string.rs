//! Text made from a differentiated value, which stays [`Lost`]: there is no rule for `parse`.

use super::support::*;

queries!(TextQueries [] str {
    fn len(&)() -> usize;
    fn is_empty(&)() -> bool;
});

macro_rules! still_text {
    ($name:ident $value:ty { $($method:ident -> $result:ty;)* }) => {
        #[rules($name)]
        impl $value {$(
            fn $method<M: Mode>(&self, _: Call<M, Ignored>) -> ($result, Lost, Nothing<(), ()>) {
                (self.$method(), Lost, Nothing::NEW)
            }
        )*}
    };
}

still_text!(TextRules str {
    to_string -> String;
    to_lowercase -> String;
    to_uppercase -> String;
    trim -> &str;
});

still_text!(StringViews String {
    as_str -> &str;
});

#[rules(StringRules)]
impl String {
    fn push_str<M: Mode>(
        &mut self,
        text: &str,
        _: Call<M, (ValMut<Lost>, Ignored)>,
    ) -> ((), Inert, Outer<(), 2>) {
        (self.push_str(text), Inert::CONSTANT, no_flow())
    }

    fn push<M: Mode>(
        &mut self,
        letter: char,
        _: Call<M, (ValMut<Lost>, Ignored)>,
    ) -> ((), Inert, Outer<(), 2>) {
        (self.push(letter), Inert::CONSTANT, no_flow())
    }

    fn from<M: Mode>(text: &str, _: Call<M, (Ignored,)>) -> (String, Lost, Outer<(), 1>) {
        (text.into(), Lost, no_flow())
    }
}

macro_rules! errors {
    ($($error:ty),*) => {$(
        #[rules]
        impl $error {
            fn from<M: Mode>(text: String, _: Call<M, (Ignored,)>) -> ($error, Lost, Outer<(), 1>) {
                (text.into(), Lost, no_flow())
            }
        }
    )*};
}
errors!(
    Box<dyn std::error::Error>,
    Box<dyn std::error::Error + Send + Sync>
);
