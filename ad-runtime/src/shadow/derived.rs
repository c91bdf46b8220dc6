//! What `#[derive(Differentiable)]` builds a type's shadow from.

use std::marker::PhantomData;

use super::{No, Shadow, Shadowed, Yes};
use crate::number::Mode;

/// A type whose shadow is `S`. It replaces a generic parameter in the type of a field, so that the
/// field's shadow can be named without the parameter.
pub struct Casting<S>(PhantomData<S>);

impl<M: Mode, S: Shadow> Shadowed<M> for Casting<S> {
    type Shadow = S;
}

/// Compiles only for a field that may stand in a type with trait objects.
pub const fn is_shadowed_field<T: Shadowed<crate::number::First> + ?Sized>() -> bool {
    true
}

/// A type that derives `Differentiable`, and has something to differentiate.
pub trait Derived {}

/// Declares a shadow and its cotangent, which wrap those of the tuple `$parts`. It stands beside
/// `__generated!`.
#[doc(hidden)]
#[macro_export]
macro_rules! __derived_shadow {
    (
        $shadow:ident $cotangent:ident $parts:ident [$($parameters:tt)*] [
            $mode:ident, $($arguments:tt)*
        ] $lends:expr
    ) => {
        $crate::__derived_shadow!(@wrapper $shadow [$($parameters)*] [$mode, $($arguments)*]
            $parts<$mode, $($arguments)*>);
        $crate::__derived_shadow!(@wrapper $cotangent [$($parameters)*] [$mode, $($arguments)*]
            $crate::__private::Cot<$parts<$mode, $($arguments)*>>);
        $crate::__derived_shadow!(@impls [$($parameters)*] $mode,
            $shadow<$mode, $($arguments)*>, $cotangent<$mode, $($arguments)*>, $parts<$mode, $($arguments)*>, $lends);
    };
    (@wrapper $name:ident [$($parameters:tt)*] [$mode:ident, $($arguments:tt)*] $contents:ty) => {
        pub struct $name<$($parameters)*>($contents, ::core::marker::PhantomData<$mode>);

        impl<$($parameters)*> ::core::marker::Copy for $name<$mode, $($arguments)*> {}

        #[automatically_derived]
        impl<$($parameters)*> ::core::clone::Clone for $name<$mode, $($arguments)*> {
            #[inline]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($parameters)*> $name<$mode, $($arguments)*> {
            #[inline]
            const fn new(contents: $contents) -> Self {
                Self(contents, ::core::marker::PhantomData)
            }
        }
    };
    (@impls [$($parameters:tt)*] $mode:ident, $shadow:ty, $cotangent:ty, $parts:ty, $lends:expr)
        => {
        impl<$($parameters)*> $crate::__private::Cotangent for $cotangent {
            const ZERO: Self = Self::new($crate::__private::Cotangent::ZERO);

            #[inline]
            fn accumulate(&mut self, other: Self) {
                $crate::__private::Cotangent::accumulate(&mut self.0, other.0);
            }

            fn all_finite(self) -> bool {
                $crate::__private::Cotangent::all_finite(self.0)
            }

            #[inline]
            fn has_nan(&self) -> bool {
                $crate::__private::Cotangent::has_nan(&self.0)
            }
        }

        impl<$($parameters)*> $crate::__private::Shadow for $shadow {
            type Cot = $cotangent;
            // Asking the parts would never end for a type that contains itself.
            type Activity = $crate::__private::Yes;
            const CONSTANT: Self = Self::new($crate::__private::Shadow::CONSTANT);
            const WORDS: usize = <$parts as $crate::__private::Shadow>::WORDS;
            const LENDS_MUTABLY: bool = $lends;

            #[inline]
            fn load(ws: &__Workspace, at: $crate::__private::Address) -> Self {
                Self::new($crate::__private::Shadow::load(ws, at))
            }

            #[inline]
            fn store(self, ws: &__Workspace, at: $crate::__private::Address) {
                $crate::__private::Shadow::store(self.0, ws, at);
            }

            #[inline]
            fn add(slot: &$crate::__private::Slot, cot: $cotangent) {
                <$parts as $crate::__private::Shadow>::add(slot, cot.0);
            }

            #[inline]
            fn take(slot: &$crate::__private::Slot) -> $cotangent {
                <$cotangent>::new(<$parts as $crate::__private::Shadow>::take(slot))
            }

            #[inline]
            fn duplicate(
                self,
                sharing: $crate::__private::Sharing,
                ws: &__Workspace,
            ) -> Self {
                Self::new($crate::__private::Shadow::duplicate(self.0, sharing, ws))
            }

            #[inline]
            fn with_lasting(self, lasting: bool) -> Self {
                Self::new($crate::__private::Shadow::with_lasting(self.0, lasting))
            }
        }

        impl<$($parameters)*> $crate::__private::Value for $shadow {}
        impl<$($parameters)*> $crate::__private::Concrete for $shadow {}
        impl<$($parameters)*> $crate::__private::Leaf for $shadow {}
        impl<$($parameters)*> $crate::__private::Record for $shadow {
            type Mode = $mode;
        }
    };
}

/// Tells whether `T` has a shadow: an inherent constant beats that of [`WithoutShadow`].
pub struct Shadowing<T>(PhantomData<T>);

impl<T: Shadowed<crate::number::First>> Shadowing<T> {
    pub const __HAS_SHADOW: bool = true;
}

pub trait WithoutShadow {
    const __HAS_SHADOW: bool = false;
}

impl<T> WithoutShadow for Shadowing<T> {}

/// Tells whether `T` implements `Drop`: an inherent function beats that of [`WithoutDrop`].
pub struct Dropping<T: ?Sized>(PhantomData<T>);

#[allow(
    drop_bounds,
    reason = "the question is whether the type itself has an impl"
)]
impl<T: Drop + ?Sized> Dropping<T> {
    pub fn __verdict() -> Yes {
        Yes
    }
}

pub trait WithoutDrop {
    fn __verdict() -> No {
        No
    }
}

impl<T: ?Sized> WithoutDrop for Dropping<T> {}

#[diagnostic::on_unimplemented(
    message = "a type that may hold a `&mut` cannot both be differentiated and implement `Drop`",
    label = "its `drop` could write floats where differentiation does not see",
    note = "move that work into a method with `#[differentiate]`, and call it"
)]
pub trait DropsQuietly {}

impl DropsQuietly for No {}

pub fn drops_quietly(_: impl DropsQuietly) {}
