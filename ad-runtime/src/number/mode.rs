//! What one run of generated code computes.

use std::marker::PhantomData;

use super::ties::ByDirection;
use super::{Bundle, Dual, Linear, Number, Traced};
use crate::protocol::Numbers;

/// Generated code and rules are generic over this.
pub trait Mode: Copy + 'static {
    type Number: Number;
    /// Whether a reverse pass will follow. If not, nothing is saved and pullbacks are dropped.
    const RECORDS: bool;

    /// Runs a reverse loop that reads up to three slices. The usual case, where no window is a
    /// constant's and no seed is zero, gets a copy without those tests, which LLVM would make only
    /// of a small loop.
    ///
    /// As parameters, the slices are known not to overlap the adjoints, so that even a short loop
    /// is vectorised. rustc would forget that if it inlined this, which it cannot do for a method
    /// of a generic mode.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn specialise(
        is_usual: bool,
        a: Numbers<Self::Number>,
        b: Numbers<Self::Number>,
        c: Numbers<Self::Number>,
        mut run: impl FnMut(Numbers<Self::Number>, Numbers<Self::Number>, Numbers<Self::Number>),
    ) {
        if is_usual {
            return run(a, b, c);
        }
        // LLVM would merge two arms that start alike.
        std::hint::black_box(());
        run(a, b, c)
    }
}

/// A forward pass that records, and then a reverse pass.
#[derive(Clone, Copy)]
pub struct Reverse<N>(PhantomData<N>);

/// A forward pass alone, whose numbers carry the derivative.
#[derive(Clone, Copy)]
pub struct Forward<N>(PhantomData<N>);

impl<N: Number> Mode for Reverse<N> {
    type Number = N;
    const RECORDS: bool = true;
}

impl<N: Number> Mode for Forward<N> {
    type Number = N;
    const RECORDS: bool = false;
}

/// The mode of `grad` and `vjp`.
pub type First = Reverse<f64>;
/// The mode of `jvp`.
pub type Tangential = Forward<Dual<f64>>;
/// The mode of several columns of a Jacobian at once.
pub type Bundled<const W: usize> = Forward<Bundle<W>>;
/// The same for a Hessian.
pub type BundledSecond<const W: usize> = Reverse<Bundle<W, ByDirection>>;
/// The mode of `hvp`: forward over reverse.
pub type Second = Reverse<Dual<f64, ByDirection>>;
/// The mode that records a [graph](super::graph), for any higher derivative.
pub type Tracing = Forward<Traced>;
/// The mode of a sparse Jacobian.
pub type Linearising = Forward<Linear>;
/// The mode of a sparse Hessian.
pub type LinearisingSecond = Reverse<Linear<ByDirection>>;

/// Whether `M` is [`Tracing`].
pub const fn is_traced<M: Mode>() -> bool {
    M::Number::IS_TRACED
}

/// Whether `M` is tried for speed, and [gives up](super::give_up) at a step that it cannot carry.
/// Code behind a constant test of this is not compiled for such modes.
pub const fn is_wide<M: Mode>() -> bool {
    M::Number::WORDS > 2
}
