//! Types and bounds that generated signatures mention.

use std::marker::PhantomData;

use crate::number::Cotangent;
use crate::protocol::{Convert, Nothing};
use crate::shadow::{Concrete, Leaf, Shadow, Yes};

/// Takes a type back out of a function pointer, whose elision rule gave it its lifetimes.
pub trait Returns {
    type Type: ?Sized;
}

impl<A, T: ?Sized> Returns for fn(A) -> PhantomData<T> {
    type Type = T;
}

/// `Unelided<fn(&'a ()) -> PhantomData<T>>` is `T`, with `'a` for each lifetime that it hides.
pub type Unelided<F> = <F as Returns>::Type;

/// The shadow of a generic type that the function only moves and copies.
#[diagnostic::on_unimplemented(
    message = "a generic parameter of this differentiated function stands for a type that holds no floats, or for a pointer",
    note = "leave the parameters of that type out of `wrt(..)`"
)]
pub trait Cargo: Concrete + Shadow<Activity = Yes> + Convert<Self> {}

#[diagnostic::do_not_recommend]
impl<S: Concrete + Shadow<Activity = Yes> + Convert<S>> Cargo for S {}

/// The shadow of a generic type whose methods the function calls.
#[diagnostic::on_unimplemented(
    message = "a generic parameter of this differentiated function must be a float, or derive `Differentiable`"
)]
pub trait Implementor: Concrete + Leaf + Shadow<Activity = Yes> {}

#[diagnostic::do_not_recommend]
impl<S: Concrete + Leaf + Shadow<Activity = Yes>> Implementor for S {}

pub trait Diverges {
    type Type;
}

impl<T> Diverges for fn() -> T {
    type Type = T;
}

/// `!`, which stable Rust lets no tuple spell.
pub type Never = <fn() -> ! as Diverges>::Type;

/// The body of a twin whose function was refused with a compile error.
pub fn refused<Y, S, D: Cotangent, R: Cotangent>(_: Y) -> (Y, S, Nothing<D, R>) {
    unreachable!("the function could not be differentiated")
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` returns nothing, so there is nothing to differentiate",
    note = "if it writes its result through a `&mut` parameter, name that in `#[differentiate(out(..))]`"
)]
pub trait HasResult {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no parameter to differentiate with respect to",
    note = "name one in `#[differentiate(wrt(..))]`"
)]
pub trait HasInput {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` differentiates a closure, a trait object or an `impl Trait`, which has no tangent",
    note = "leave that parameter out of `wrt(..)`, or call the function from `differentiable!(|x: ..| ..)`"
)]
pub trait HasTangents {}

#[inline]
pub fn same_function<A, B>(_: &A, _: &B) -> bool {
    std::any::type_name::<A>() == std::any::type_name::<B>()
}

/// Panics if `Type::name` is another function than the trait's of that name, whose twin was called.
#[inline]
#[track_caller]
pub fn not_hidden<Found, OfTrait>(found: &Found, of_trait: &OfTrait) {
    assert!(
        same_function(found, of_trait),
        "`{}` has no derivative, and hides the differentiated function of a trait: put \
         #[differentiate] on its `impl` block, or rename it",
        std::any::type_name::<Found>()
    );
}
