//! Types and bounds that generated signatures mention.

use std::marker::PhantomData;

use crate::number::{Cotangent, First, Second, Tangential, Tracing};
use crate::protocol::{Convert, Nothing};
use crate::shadow::{Concrete, Opaque, Shadow, Shadowed, Yes};
use crate::tangent::Flatten;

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
    message = "a generic parameter of this differentiated function stands for a type that holds no \
               floats, or for a pointer",
    note = "leave the parameters of that type out of `wrt(..)`"
)]
pub trait Cargo: Concrete + Shadow<Activity = Yes> + Convert<Self> {}

#[diagnostic::do_not_recommend]
impl<S: Concrete + Shadow<Activity = Yes> + Convert<S>> Cargo for S {}

/// The shadow of a generic type whose methods the function calls.
#[diagnostic::on_unimplemented(
    message = "a generic parameter of this differentiated function must be a float, or derive \
               `Differentiable`"
)]
pub trait Implementor: Cargo + Convert<Opaque> {}

#[diagnostic::do_not_recommend]
impl<S: Cargo> Implementor for S {}

macro_rules! in_every_mode {
    ($($modal:ident $demand:ident),*) => {$(
        #[diagnostic::on_unimplemented(
            message = "`{Self}` holds or stands beside a differentiated value, but is not \
                       differentiable",
            note = "derive `Differentiable` for it, or leave the parameter out of `wrt(..)`"
        )]
        pub trait $modal:
            Flatten
            + Shadowed<First, Shadow: $demand>
            + Shadowed<Tangential, Shadow: $demand>
            + Shadowed<Second, Shadow: $demand>
            + Shadowed<Tracing, Shadow: $demand>
        {
        }

        #[diagnostic::do_not_recommend]
        impl<T: ?Sized> $modal for T where
            T: Flatten
                + Shadowed<First, Shadow: $demand>
                + Shadowed<Tangential, Shadow: $demand>
                + Shadowed<Second, Shadow: $demand>
                + Shadowed<Tracing, Shadow: $demand>
        {
        }
    )*};
}
in_every_mode!(ModalCargo Cargo, ModalImplementor Implementor);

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
    note = "if it writes its result through a `&mut` parameter, name that in \
            `#[differentiate(out(..))]`"
)]
pub trait HasResult {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no parameter to differentiate with respect to",
    note = "name one in `#[differentiate(wrt(..))]`"
)]
pub trait HasInput {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` differentiates a closure, a trait object or an `impl Trait`, which has no \
               tangent",
    note = "leave that parameter out of `wrt(..)`, or call the function from `differentiable!(|x: \
            ..| ..)`"
)]
pub trait HasTangents {}

/// Panics if `Type::name` is an inherent function, where the twin of a trait's was called.
#[inline]
#[track_caller]
pub fn not_hidden<Found>(_: &Found) {
    // The name of a trait's function is `<Type as Trait>::name`.
    let name = std::any::type_name::<Found>();
    assert!(
        crate::inlined::starts_with(name, "<"),
        "`{name}` has no derivative, and hides the differentiated function of a trait: put \
         #[differentiate] on its `impl` block, or rename it"
    );
}

/// Stands in for the guards of a trait that has no provided methods, or is another crate's.
#[doc(hidden)]
#[macro_export]
macro_rules! __no_guards {
    ($key:ident $(, $type:ty, $is_own:literal)?) => {};
}
