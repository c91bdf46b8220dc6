//! Checks of what the macro assumes from a name alone, where it leaves code as it is written.

use crate::inlined;
use crate::protocol::primitive::Discrete;
use crate::shadow::Float;
use crate::workspace::Workspace;

#[diagnostic::on_unimplemented(
    message = "this is taken to return nothing, so the derivative of its `{Self}` would be lost",
    note = "macros that print, log or assert have no result; give yours another name"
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

/// An `AsRef` parameter, which a twin converts when it starts and not at each use.
#[inline]
#[track_caller]
pub fn steady_slice<T>(parameter: &impl AsRef<[T]>) -> &[T] {
    let slice = parameter.as_ref();
    if !std::ptr::eq(slice, parameter.as_ref()) {
        unsteady();
    }
    slice
}

/// The same for one that is `Into` a float.
#[inline]
#[track_caller]
pub fn steady_float<T: Float>(parameter: impl Into<T> + Clone) -> T {
    let float: T = parameter.clone().into();
    if float.wide().to_bits() != Into::<T>::into(parameter).wide().to_bits() {
        unsteady();
    }
    float
}

#[cold]
#[track_caller]
fn unsteady() -> ! {
    panic!(
        "cannot differentiate a parameter whose `as_ref` or `into` gives another answer each time; \
         leave it out of `wrt(..)`"
    )
}

/// A variable that was read before a loop or counted along with it, and what the user's code has.
#[inline]
#[track_caller]
pub fn confirm_same<T: PartialEq + Copy>(concluded: T, found: T) {
    if concluded != found {
        changed_unseen();
    }
}

#[cold]
#[track_caller]
fn changed_unseen() -> ! {
    panic!("cannot differentiate this loop: a variable changed where the macro saw no write")
}

#[diagnostic::on_unimplemented(
    message = "cannot differentiate a predicate or a macro that changes something through this \
               call",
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
    message = "this is taken for a decision, so the derivative of its `{Self}` would be lost",
    note = "if a closure computes a number, write its result type, as in `|t| -> f64 {{ .. }}`"
)]
pub trait Decision {}

#[diagnostic::do_not_recommend]
impl Decision for bool {}
#[diagnostic::do_not_recommend]
impl Decision for std::cmp::Ordering {}
#[diagnostic::do_not_recommend]
impl Decision for () {}

/// The result of a predicate that captures an active value.
#[inline]
pub fn decision<T: Decision>(result: T) -> T {
    result
}

#[diagnostic::on_unimplemented(
    message = "this is taken for a key to sort by, so the derivative of its `{Self}` would be lost",
    note = "give a method that computes with this closure a name that does not end in `_key`"
)]
pub trait Rank {}

#[diagnostic::do_not_recommend]
impl<T: Ord> Rank for T {}

/// The result of a key function that captures an active value. No float is `Ord`.
#[inline]
pub fn rank<T: Rank>(key: T) -> T {
    key
}

#[diagnostic::on_unimplemented(
    message = "this is taken for a message, so the derivative of its `{Self}` would be lost",
    note = "only `format!` and `anyhow!` make one; give your macro another name"
)]
pub trait Message {}

#[diagnostic::do_not_recommend]
impl<T: std::ops::Deref<Target: std::fmt::Display>> Message for T {}

#[inline]
pub fn message<T: Message>(message: T) -> T {
    message
}

#[inline]
pub fn address<T>(variable: &T) -> usize {
    std::ptr::from_ref(variable).addr()
}

#[inline]
#[track_caller]
pub fn not_rebound(is_same: bool, name: &str) {
    assert!(
        is_same,
        "cannot differentiate around `{name}!`, which declares a variable again; \
         write that `let` outside the macro"
    );
}

/// `function` was called by the path of a trait that is named like one of a library's.
#[inline]
#[track_caller]
pub fn assert_library_function<F>(_: &F, ending: &str) {
    let name = std::any::type_name::<F>();
    assert!(
        inlined::ends_with(name, ending),
        "`{name}` is named like a function of a library, and has no derivative of its own; \
         give the trait another name, and put #[differentiate] on it"
    );
}

/// `value` was computed from text that may show an active value.
#[inline]
#[track_caller]
pub fn not_from_text<T: ?Sized>(_: &T, ws: &Workspace) {
    let is_float = |name: &str| {
        let mut words = name.split(|letter: char| !letter.is_alphanumeric());
        // What a `Result` holds is checked when it is taken out.
        !name.starts_with("core::result::") && words.any(|word| word == "f64" || word == "f32")
    };
    assert!(
        !ws.has_made_text() || !is_float(std::any::type_name::<T>()),
        "this float comes from text that may show a differentiated value, and would lose its \
         derivative; pass the float itself, or write `stop_gradient(value)` into the text"
    );
}
