//! One run of a twin, with the result taken out of its envelope.

use super::function::{Arguments, Described, Opened, Runs};
use super::result::{Envelope, Objective, Opens, Reading};
use crate::number::Mode;
use crate::protocol::{Call, Pullback, assert_no_report, backward};
use crate::shadow::{Cot, ShadowOf};
use crate::tangent::hidden::Boundary;
use crate::workspace::Workspace;

pub type InputShadows<F, M> = ShadowOf<<F as Described>::Inputs, M>;
pub type TargetShadow<F, M> = ShadowOf<<F as Described>::Target, M>;

/// A function that has a gradient in the mode `M`.
pub trait Scored<M: Mode>: Described<Inputs: Boundary<M>> {
    /// The value, and the cotangents of the inputs for a seed of one.
    ///
    /// # Safety
    ///
    /// As for [`Entry::enter`](super::function::Entry::enter). `ws` must be for `M`, and hold
    /// nothing but `shadows`.
    unsafe fn reverse(
        arguments: Arguments<Self>,
        shadows: InputShadows<Self, M>,
        ws: &Workspace,
    ) -> Opened<Self, (Self::Value, Cot<InputShadows<Self, M>>)>;

    /// The float that is differentiated.
    fn score(value: &Self::Value) -> f64;
}

type Payload<F, M> =
    <<F as Described>::Envelope as Opens<<F as Runs<M>>::Result, <F as Runs<M>>::Shadow>>::Shadow;

impl<F: Runs<M>, M: Mode> Scored<M> for F
where
    F::Inputs: Boundary<M, Shadow = F::Shadows>,
    F::Envelope: Opens<F::Result, F::Shadow, Payload = F::Value>,
    F::Value: Objective<Payload<F, M>>,
{
    #[inline]
    unsafe fn reverse(
        arguments: Arguments<F>,
        shadows: F::Shadows,
        ws: &Workspace,
    ) -> Opened<F, (F::Value, Cot<F::Shadows>)> {
        // SAFETY: the context dies with this call, and the pullback runs once.
        let cx = unsafe { ws.context() };
        let (result, shadow, pullback) = F::joint(arguments, Call { cx, shadows });
        let (value, _) = F::Envelope::open(result, shadow)?;
        assert_no_report(ws);
        let seed = F::Envelope::seed(F::Value::unit_seed());
        Ok((value, F::of_inputs(pullback.pull(ws, seed))))
    }

    fn score(value: &F::Value) -> f64 {
        value.score()
    }
}

/// A function whose target is differentiable in the mode `M`.
pub trait Differentiated<M: Mode>: Described<Inputs: Boundary<M>, Target: Boundary<M>> {
    /// The value, what `look` makes of the target, and the pullback from that to the inputs.
    ///
    /// # Safety
    ///
    /// As for [`Scored::reverse`]. Each run of the pullback must find `ws` as this left it.
    unsafe fn forward<T>(
        arguments: Arguments<Self>,
        shadows: InputShadows<Self, M>,
        ws: &Workspace,
        look: impl FnOnce(&Self::Target, TargetShadow<Self, M>) -> T,
    ) -> Opened<Self, (Self::Value, T, impl Back<Self, M>)>;
}

/// The pullback from the target of `F` to its inputs.
pub trait Back<F: Differentiated<M> + ?Sized, M: Mode>:
    Pullback<Seed = Cot<TargetShadow<F, M>>, Inputs = Cot<InputShadows<F, M>>>
{
}

impl<F: Differentiated<M>, M: Mode, P> Back<F, M> for P where
    P: Pullback<Seed = Cot<TargetShadow<F, M>>, Inputs = Cot<InputShadows<F, M>>>
{
}

impl<F: Runs<M>, M: Mode> Differentiated<M> for F
where
    F::Inputs: Boundary<M, Shadow = F::Shadows>,
    F::Target: Boundary<M>,
    F::Reading: Reading<
            F::Result,
            F::Shadow,
            Value = F::Value,
            Failure = <F::Envelope as Envelope>::Failure,
            Target = F::Target,
            Shadow = TargetShadow<F, M>,
        >,
{
    #[inline]
    unsafe fn forward<T>(
        arguments: Arguments<F>,
        shadows: F::Shadows,
        ws: &Workspace,
        look: impl FnOnce(&F::Target, TargetShadow<F, M>) -> T,
    ) -> Opened<F, (F::Value, T, impl Back<F, M>)> {
        // SAFETY: the context dies with this call, and the caller answers for the pullback.
        let cx = unsafe { ws.context() };
        let (result, shadow, pullback) = F::twin(arguments, Call { cx, shadows });
        let (value, seen) = F::Reading::read(result, shadow, look)?;
        assert_no_report(ws);
        let back = backward(cx, move |ws, seed| {
            F::of_inputs(pullback.pull(ws, F::Reading::seed(seed)))
        });
        Ok((value, seen, back))
    }
}
