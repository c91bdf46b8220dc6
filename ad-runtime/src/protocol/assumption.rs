//! Checks of what the macro assumes from a name alone, where it leaves code as it is written.

use super::primitive::Discrete;

#[diagnostic::on_unimplemented(
    message = "this is taken to return nothing, so the derivative of its `{Self}` would be lost",
    note = "only the standard `drop` and the macros that log have no result; give yours another name"
)]
pub trait NoResult {}

#[diagnostic::do_not_recommend]
impl NoResult for () {}

#[inline]
pub fn no_result(_: impl NoResult) {}

/// The result of a method called `len`.
#[inline]
pub fn counted<T: Discrete>(len: T) -> T {
    len
}

/// The range or the slices of a loop whose records were reserved for `count` iterations.
#[inline]
#[track_caller]
pub fn exactly<I: Iterator>(count: usize, iterator: I) -> I {
    if iterator.size_hint().0 != count {
        miscounted();
    }
    iterator
}

#[cold]
#[track_caller]
fn miscounted() -> ! {
    panic!("cannot differentiate this loop: its bounds changed where the macro saw no write")
}

#[diagnostic::on_unimplemented(
    message = "cannot differentiate a predicate or a macro that changes something through this call",
    note = "make the call in a statement of its own, with `#[differentiate]` on what it calls"
)]
pub trait Observing<Y> {
    fn run(self) -> Y;
}

#[diagnostic::do_not_recommend]
impl<Y, F: Fn() -> Y> Observing<Y> for F {
    #[inline]
    fn run(self) -> Y {
        self()
    }
}

/// Runs `code`, which must not borrow anything mutably.
#[inline]
pub fn observing<Y>(code: impl Observing<Y>) -> Y {
    code.run()
}

#[diagnostic::on_unimplemented(
    message = "cannot differentiate this update: one side changes a variable that the other reads",
    note = "which side runs first depends on the types; compute the subscript and the right side with `let`, in the order that you mean"
)]
pub trait RightSideFirst {}

macro_rules! right_side_first {
    ($($primitive:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl RightSideFirst for (&$primitive, &$primitive) {}
    )*};
}
right_side_first!(f32 f64 bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// The two sides of a `+=` or one of its relatives.
#[inline]
pub fn right_side_first(_: impl RightSideFirst) {}
