//! The text of an active value that leaves its function and is read back.

use std::fmt::Write;

use ad_runtime::differentiate;

#[differentiate]
fn failing(value: f64) -> Result<f64, String> {
    Err(format!("{value}"))
}

#[differentiate(wrt(value))]
fn logging(value: f64, log: &mut String) -> f64 {
    write!(log, "{value}").unwrap();
    value
}

macro_rules! panics {
    ($($name:ident |$x:ident| $body:block)*) => {$(
        #[test]
        #[should_panic(expected = "comes from text")]
        fn $name() {
            #[differentiate]
            fn read_back($x: f64) -> f64 $body
            read_back::grad(0.5);
        }
    )*};
}

panics! {
    from_a_pattern |x| {
        let Err(text) = failing(x) else { return 0.0 };
        let Ok(value) = text.trim().parse::<f64>() else { return 0.0 };
        value * x
    }
    from_a_closure |x| { failing(x).unwrap_or_else(|text| text.parse::<f64>().unwrap()) }
    from_the_error_itself |x| { failing(x).unwrap_err().parse::<f64>().unwrap() * x }
    from_a_lent_string |x| {
        let mut log = String::new();
        let value = logging(x, &mut log);
        value * log.parse::<f64>().unwrap()
    }
}

#[test]
fn an_error_may_be_looked_at_and_passed_on() {
    fn wrapped(text: String) -> Result<f64, String> {
        Err(text + "!")
    }
    #[differentiate]
    fn retried(x: f64) -> Result<f64, String> {
        match failing(x) {
            Err(text) if text.contains('-') => wrapped(text),
            Err(text) => Ok(x * x * text.len() as f64),
            ok => ok,
        }
    }
    #[differentiate]
    fn handled(x: f64) -> f64 {
        retried(x).unwrap_or_else(|_| x)
    }
    assert_eq!((handled::grad(0.5), handled::grad(-0.5)), (3.0, 1.0));
}
