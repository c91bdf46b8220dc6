//! A matrix times or over a scalar.

use super::{Extent, Handle, Numbers, Run};
use crate::number::{Cotangent, Mode, Number};
use crate::protocol::Pullback;
use crate::rules::grid::small::Known;
use crate::rules::grid::{Dense, Grid, Place};
use crate::shadow::{Real, Scalar};
use crate::workspace::Workspace;

/// A scalar argument whose cotangent travels by value.
pub type Weight<M> = Known<Real<M>>;

/// The pullback of a matrix times a scalar to the `POWER` of 1 or -1.
#[derive(Clone, Copy)]
pub struct Scaled<M: Mode, E, const POWER: i8> {
    result: Handle<M>,
    source: Handle<M>,
    /// Those of the source, if the scalar varies.
    entries: Option<Numbers<M::Number>>,
    scalar: M::Number,
    extent: E,
}

impl<M: Mode, E: Extent, const POWER: i8> Scaled<M, E, POWER> {
    /// The slots of the result, which may replace `matrix`. Call it while that is unchanged.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn rule(
        ws: &Workspace,
        (matrix, scalar): (&impl Dense<Extent = E>, &impl Scalar),
        (grid, weight): (Grid<M>, Weight<M>),
        replaces: bool,
    ) -> (Place<M>, Self) {
        let (extent, source, scalar) = (
            matrix.__extent(),
            grid.with(matrix),
            weight.shadow.number(scalar),
        );
        let result = match (source.varies() || weight.varies, replaces) {
            (false, _) => source.place,
            (true, true) => grid.successor(ws, matrix),
            (true, false) => Place::fresh(ws, extent.get()),
        };
        let entries = if M::RECORDS && weight.varies {
            Some(Numbers::of(ws, extent, source))
        } else {
            None
        };
        if const { M::Number::WORDS > 1 }
            && let Some(cells) = result.handle().cells(ws, extent)
        {
            let entry = source.reader(ws, extent);
            extent.for_each(|row, col| {
                let entry = entry.get(row, col);
                cells.perturb(
                    row,
                    col,
                    if POWER < 0 {
                        entry / scalar
                    } else {
                        entry * scalar
                    },
                );
            });
        }
        (
            result,
            Self {
                result: result.handle(),
                source: source.place.handle(),
                entries,
                scalar,
                extent,
            },
        )
    }
}

impl<M: Mode, E: Extent, const POWER: i8> Pullback for Scaled<M, E, POWER> {
    type Seed = ();
    type Inputs = ((), M::Number);

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) -> Self::Inputs {
        let saved = self
            .entries
            .map_or(self.result.strides, |entries| entries.strides);
        let extent = Run::over(
            self.extent,
            &[self.result.strides, self.source.strides, saved],
        );
        let Some(seeds) = self.result.cells(ws, extent) else {
            return Cotangent::ZERO;
        };
        let factor = if POWER < 0 {
            M::Number::constant(1.0) / self.scalar
        } else {
            self.scalar
        };
        let mut by_scalar = M::Number::ZERO;
        if let Some(entries) = self.entries {
            // SAFETY: the rule saved them with this extent.
            by_scalar = unsafe { seeds.weighted_total(entries) };
            if POWER < 0 {
                by_scalar = -by_scalar.select(factor).select(factor);
            }
        }
        // The result may have gone on in the source's slots.
        match self.source.cells(ws, extent) {
            Some(source) if M::Number::WORDS == 1 && factor.value().is_normal() => extent
                .for_each(|row, col| source.deposit(row, col, seeds.withdraw(row, col) * factor)),
            Some(source) => extent.for_each(|row, col| {
                source.deposit(row, col, seeds.withdraw(row, col).select(factor))
            }),
            None => {}
        }
        ((), by_scalar)
    }
}

/// The pullback of a scalar times a matrix.
#[derive(Clone, Copy)]
pub struct FromLeft<M: Mode, E>(pub Scaled<M, E, 1>);

impl<M: Mode, E: Extent> Pullback for FromLeft<M, E> {
    type Seed = ();
    type Inputs = (M::Number, ());

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) -> Self::Inputs {
        (self.0.pull(ws, ()).1, ())
    }
}
