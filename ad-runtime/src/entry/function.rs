//! What the macro says of a function. The entry points know nothing else about it.

use super::repeat::Supply;
use super::result::{Envelope, Within};
use crate::number::{Cotangent, Mode};
use crate::protocol::{Call, Pullback};
use crate::shadow::{At, Constant, Cot, Mut, Shadow};
use crate::workspace::Workspace;

/// A function or a closure, for one choice of its generic parameters and lifetimes.
///
/// Parameters are listed in nested pairs, as `(A, (B, C))`, so that the list of the differentiated
/// ones is itself differentiable.
pub trait Described {
    /// The differentiated parameters.
    type Inputs;
    /// The constants and the buffers.
    type Others;
    /// How each of the [`Arguments`] [passes](super::repeat::Passes) to one of several runs.
    type Passing;
    type Envelope: Envelope;
    /// What the envelope holds.
    type Value;
    /// What `vjp`, `jvp` and `jacobian` differentiate: the value, or the `out` buffers.
    type Target;
    /// How to [find](super::result::Reading) that.
    type Reading;
    type Modes: Modes;

    /// The arguments, for as many runs as their types allow.
    fn supply(arguments: (Self::Inputs, Self::Others))
    -> impl Supply<(Self::Inputs, Self::Others)>;
}

pub type Arguments<F> = (<F as Described>::Inputs, <F as Described>::Others);

/// A `T` in the function's own kind of result.
pub type Wrapped<F, T> = Within<<F as Described>::Envelope, T>;

/// The same as a `Result`.
pub type Opened<F, T> = Result<T, <<F as Described>::Envelope as Envelope>::Failure>;

/// A function that has a twin in the mode `M`.
pub trait Runs<M: Mode>: Described {
    /// Those of the inputs.
    type Shadows: Shadow;
    /// What the twin returns, and with `out` buffers, those and their shadows.
    type Result;
    type Shadow: Shadow;
    /// One for each parameter.
    type Cotangents: Cotangent;

    fn twin(
        arguments: Arguments<Self>,
        call: Call<M, Self::Shadows>,
    ) -> Ran<Self, M, impl Pullback<Seed = Cot<Self::Shadow>, Inputs = Self::Cotangents>>;

    /// A twin whose pullback runs at once, with a seed of one.
    #[inline]
    fn joint(
        arguments: Arguments<Self>,
        call: Call<M, Self::Shadows>,
    ) -> Ran<Self, M, impl Pullback<Seed = Cot<Self::Shadow>, Inputs = Self::Cotangents>> {
        Self::twin(arguments, call)
    }

    fn of_inputs(all: Self::Cotangents) -> Cot<Self::Shadows>;
}

pub type Ran<F, M, P> = (<F as Runs<M>>::Result, <F as Runs<M>>::Shadow, P);

/// The shadow of a constant passed by shared reference, which outlives the reverse pass, or of a
/// view, whose elements do unless that is suspended.
#[inline]
pub fn lent() -> Constant {
    Constant::CONSTANT.with_lasting(true)
}

/// The shadow of a `&mut` buffer that starts as a constant.
#[inline]
pub fn scratch<S: Shadow>(ws: &Workspace) -> Mut<S> {
    At::fresh(ws).borrow()
}

/// Which modes a function has twins in.
pub trait Modes {
    const ARE_ALL: bool;
    type Prefer<M: Mode, Otherwise: Mode>: Mode;
}

/// A function is generic over the mode.
pub struct AnyMode;

/// A closure has an arm for each of a few modes.
pub struct FewModes;

impl Modes for AnyMode {
    const ARE_ALL: bool = true;
    type Prefer<M: Mode, Otherwise: Mode> = M;
}

impl Modes for FewModes {
    const ARE_ALL: bool = false;
    type Prefer<M: Mode, Otherwise: Mode> = Otherwise;
}

/// `M` if `F` has a twin in any mode.
pub type Prefer<F, M, Otherwise> = <<F as Described>::Modes as Modes>::Prefer<M, Otherwise>;

/// An entry point of `F`, which takes `More` after the arguments and returns `R`.
///
/// A generated method has this for its bound and does nothing but call it. So rustc checks whether
/// the entry point applies only where it is used.
pub trait Entry<F: Described, More, R> {
    /// # Safety
    ///
    /// `F` must be as the macro writes it: its twins keep no copy of their context, and it says
    /// truly how its arguments may pass. A pullback that is returned must not outlive the constants
    /// that were passed by shared reference.
    #[track_caller]
    unsafe fn enter(arguments: Arguments<F>, more: More) -> R;
}
