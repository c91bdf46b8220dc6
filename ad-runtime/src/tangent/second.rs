//! The tangent of a derived type as a value, which is its own tangent.

use super::boundary::{Boundary, Life};
use super::{Differentiable, view};
use crate::number::Mode;
use crate::workspace::Workspace;

/// A field whose tangent has the shadow `S`, as the field itself does.
#[diagnostic::on_unimplemented(
    message = "a tangent that holds that of `{Self}` cannot be differentiated",
    note = "take the inner derivative with `jacobian` or `hessian`"
)]
pub trait SharesShadow<M: Mode, S>: Differentiable {
    fn enter(
        tangent: &Self::Tangent,
        direction: Option<&Self::Tangent>,
        life: Life,
        ws: &Workspace,
    ) -> S;
}

#[diagnostic::do_not_recommend]
impl<T: Differentiable<Tangent = G>, G, M: Mode, S> SharesShadow<M, S> for T
where
    G: Boundary<M, Shadow = S, Tangent = G>,
{
    fn enter(tangent: &G, direction: Option<&G>, life: Life, ws: &Workspace) -> S {
        tangent.__enter(direction.map(view::<G>), life, ws)
    }
}

/// Gives a tangent the shadow of its value. The closure is its `__enter`.
#[doc(hidden)]
#[macro_export]
macro_rules! __own_tangent {
    (
        $tangent:ident of $value:ty where [$($bounds:tt)*]
        |$this:ident, $direction:ident, $life:ident, $ws:ident| $enter:block
    ) => {
        impl $crate::__private::Derived for $tangent {}

        #[allow(private_bounds)]
        impl<__M: $crate::__private::Mode> $crate::__private::Shadowed<__M> for $tangent
        where
            $($bounds)*
        {
            type Shadow = $crate::__private::ShadowOf<$value, __M>;
        }

        #[allow(private_bounds)]
        impl<__M: $crate::__private::Mode> $crate::__private::Boundary<__M> for $tangent
        where
            $($bounds)*
        {
            fn __enter(
                &self,
                $direction: ::core::option::Option<&Self>,
                $life: $crate::__private::Life,
                $ws: &__Workspace,
            ) -> Self::Shadow {
                let $this = self;
                $enter
            }

            fn __gather(
                cot: $crate::__private::Cot<Self::Shadow>,
                into: &mut Self,
                from: &mut $crate::__private::Gather<'_>,
            ) {
                <$value as $crate::__private::Boundary<__M>>::__gather(cot, into, from);
            }

            fn __slope(shadow: Self::Shadow, into: &mut Self, ws: &__Workspace) {
                <$value as $crate::__private::Boundary<__M>>::__slope(shadow, into, ws);
            }

            fn __seed(
                shadow: Self::Shadow,
                seed: &Self,
                ws: &__Workspace,
            ) -> $crate::__private::Cot<Self::Shadow> {
                <$value as $crate::__private::Boundary<__M>>::__seed(shadow, seed, ws)
            }
        }
    };
}
