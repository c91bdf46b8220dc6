//! Sums, differences and copies.

use super::{Extent, Handle, Run};
use crate::number::{Cotangent, Mode, Number};
use crate::protocol::Pullback;
use crate::rules::grid::{Dense, Grid, Keeping, Place};
use crate::workspace::Workspace;

#[inline]
fn signed<N: Number, const SIGN: i8>(number: N) -> N {
    if SIGN < 0 { -number } else { number }
}

/// The forward half of `result += SIGN * term`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn push<M: Mode, const SIGN: i8>(
    ws: &Workspace,
    extent: impl Extent,
    result: Handle<M>,
    term: Handle<M>,
) {
    if const { M::Number::WORDS > 1 }
        && let (Some(result), Some(term)) = (result.cells(ws, extent), term.cells(ws, extent))
    {
        extent.for_each(|row, col| {
            let term = signed::<_, SIGN>(term.perturbed(row, col, 0.0));
            result.perturb(row, col, result.perturbed(row, col, 0.0) + term);
        });
    }
}

/// Its reverse.
#[cfg_attr(not(debug_assertions), inline(always))]
fn pull<M: Mode, const SIGN: i8>(
    ws: &Workspace,
    extent: impl Extent,
    result: Handle<M>,
    term: Handle<M>,
) {
    let extent = Run::over(extent, &[result.strides, term.strides]);
    if let (Some(seeds), Some(term)) = (result.cells(ws, extent), term.cells(ws, extent)) {
        extent.for_each(|row, col| {
            term.deposit(row, col, signed::<_, SIGN>(seeds.adjoint(row, col)))
        });
    }
}

/// The pullback of `left + SIGN * right`.
#[derive(Clone, Copy)]
pub struct Summed<M, E, const SIGN: i8> {
    result: Handle<M>,
    /// Null if the result went on in its slots.
    left: Handle<M>,
    right: Handle<M>,
    extent: E,
}

impl<M: Mode, E: Extent, const SIGN: i8> Summed<M, E, SIGN> {
    /// The rule of a sum whose `value` is known, and which may have replaced its left operand.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn rule(
        ws: &Workspace,
        value: &impl Dense<Extent = E>,
        (grid, right): (Grid<M>, Grid<M>),
        replaces: bool,
    ) -> (Grid<M>, Self) {
        let extent = value.__extent();
        let (left, right) = (grid.place(extent.get()), right.place(extent.get()));
        let may_share = replaces && value.__keeping() != Keeping::Inline
            || grid.is_frozen() && value.__keeping() == Keeping::Inline;
        let result = match (right.varies(), replaces) {
            (false, _) if may_share || !left.varies() => left,
            (_, true) => grid.successor(ws, value),
            (_, false) => Place::fresh(ws, extent.get()),
        };
        let left = if result.start == left.start {
            Handle::NULL
        } else {
            left.handle()
        };
        let pullback = Self {
            result: result.handle(),
            left,
            right: right.handle(),
            extent,
        };
        push::<M, 1>(ws, extent, pullback.result, pullback.left);
        push::<M, SIGN>(ws, extent, pullback.result, pullback.right);
        (Grid::new(result, value.__keeping()), pullback)
    }
}

impl<M: Mode, E: Extent, const SIGN: i8> Pullback for Summed<M, E, SIGN> {
    type Seed = ();
    type Inputs = ((), ());

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) -> Self::Inputs {
        pull::<M, 1>(ws, self.extent, self.result, self.left);
        pull::<M, SIGN>(ws, self.extent, self.result, self.right);
        ((), ())
    }
}

/// The pullback of a copy of some slots, times `SIGN`. `I` has a `()` for each of the rule's
/// inputs.
#[derive(Clone, Copy)]
pub struct Copied<M, E, I, const SIGN: i8 = 1> {
    result: Handle<M>,
    source: Handle<M>,
    extent: E,
    inputs: I,
}

impl<M: Mode, E: Extent, I: Cotangent, const SIGN: i8> Copied<M, E, I, SIGN> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn rule<Y: Dense<Extent = E>>(
        ws: &Workspace,
        value: Y,
        source: Place<M>,
    ) -> (Y, Grid<M>, Self) {
        let extent = value.__extent();
        let result = if source.varies() {
            Place::fresh(ws, extent.get())
        } else {
            Place::constant(extent.get())
        };
        let pullback = Self {
            result: result.handle(),
            source: source.handle(),
            extent,
            inputs: I::ZERO,
        };
        push::<M, SIGN>(ws, extent, pullback.result, pullback.source);
        let grid = Grid::new(result, value.__keeping());
        (value, grid, pullback)
    }
}

impl<M: Mode, E: Extent, I: Cotangent, const SIGN: i8> Pullback for Copied<M, E, I, SIGN> {
    type Seed = ();
    type Inputs = I;

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) -> I {
        pull::<M, SIGN>(
            ws,
            self.extent,
            self.result.packed(self.extent),
            self.source,
        );
        self.inputs
    }
}
