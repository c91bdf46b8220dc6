//! Dot products, lengths and distances.

use super::cells::total;
use super::{Extent, Handle, Numbers, Run, Scaled, Weight};
use crate::number::{Heading, Mode, Number};
use crate::protocol::Pullback;
use crate::rules::float::on_numbers;
use crate::rules::grid::{Dense, Grid, Operand, Place};
use crate::shadow::Real;
use crate::workspace::Workspace;

/// The gradient of a scalar by one matrix, up to a factor.
#[derive(Clone, Copy)]
struct Term<M: Mode> {
    source: Handle<M>,
    weights: Option<Numbers<M::Number>>,
}

impl<M: Mode> Term<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new(ws: &Workspace, extent: impl Extent, source: Place<M>, weights: Operand<M>) -> Self {
        let weights = if M::RECORDS && source.varies() {
            Some(Numbers::of(ws, extent, weights))
        } else {
            None
        };
        Self {
            source: source.handle(),
            weights,
        }
    }

    /// # Safety
    ///
    /// The weights must have been saved with this extent.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn pull(self, ws: &Workspace, extent: impl Extent, seed: M::Number) {
        let Some(weights) = self.weights else { return };
        let extent = Run::over(extent, &[self.source.strides, weights.strides]);
        if let Some(source) = self.source.cells(ws, extent) {
            // SAFETY: by the caller's promise.
            unsafe { source.deposit_multiple(seed, weights) };
        }
    }
}

/// What is made of a sum of squares.
#[derive(Clone, Copy)]
pub enum Measure {
    Squared,
    Root,
}

impl Measure {
    /// The shadow of the measure, whose `value` is known, and what the entries are multiplied by to
    /// give its gradient: 2, or one over the root. At the origin a root has [`Self::leaving`]
    /// instead.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of<M: Mode>(
        self,
        extent: impl Extent,
        entry: impl Fn(usize, usize) -> M::Number,
        value: f64,
    ) -> (Real<M>, M::Number) {
        let mut squares = M::Number::constant(0.0);
        if const { M::Number::WORDS > 1 } {
            squares = total(extent, |row, col| entry(row, col) * entry(row, col));
        }
        match self {
            Self::Squared => (Real::of(squares), M::Number::constant(2.0)),
            Self::Root if value == 0.0 => {
                (Real::of(M::Number::constant(0.0)), M::Number::constant(0.0))
            }
            Self::Root => {
                let shadow = Real::of(on_numbers::sqrt(squares));
                (shadow, M::Number::constant(1.0) / shadow.number(&value))
            }
        }
    }

    /// The shadow and the gradient of a root at the origin, in a mode whose direction gives it one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn leaving<M: Mode>(
        self,
        ws: &Workspace,
        extent: impl Extent,
        entry: impl Fn(usize, usize) -> M::Number,
        value: f64,
    ) -> Option<(Real<M>, Numbers<M::Number>)> {
        let has_heading = M::Number::LEANS || !M::Number::HAS_PLANES;
        if !(has_heading && matches!(self, Self::Root) && value == 0.0) {
            return None;
        }
        let (rows, entries) = (extent.get().0, 0..extent.entries());
        let heading = Heading::of(entries.map(|index| entry(index % rows, index / rows)));
        let partial = |row, col| heading.partial(entry(row, col));
        let root = total(extent, |row, col| entry(row, col).select(partial(row, col)));
        Some((Real::of(root), Numbers::computed(ws, extent, partial)))
    }
}

/// The pullback of a scalar function of one matrix.
#[derive(Clone, Copy)]
pub struct OfOne<M: Mode, E> {
    term: Term<M>,
    factor: M::Number,
    extent: E,
}

impl<M: Mode, E: Extent> OfOne<M, E> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn length(
        ws: &Workspace,
        extent: E,
        a: Operand<M>,
        measure: Measure,
        value: f64,
    ) -> (Real<M>, Self) {
        let entries = a.reader(ws, extent);
        let entry = |row, col| entries.get(row, col);
        let ((shadow, factor), term) = match measure.leaving(ws, extent, entry, value) {
            Some((shadow, gradient)) => {
                let (source, weights) = (a.place.handle(), Some(gradient));
                ((shadow, M::Number::constant(1.0)), Term { source, weights })
            }
            None => (
                measure.of(extent, entry, value),
                Term::new(ws, extent, a.place, a),
            ),
        };
        (
            shadow,
            Self {
                term,
                factor,
                extent,
            },
        )
    }
}

impl<M: Mode, E: Extent> Pullback for OfOne<M, E> {
    type Seed = M::Number;
    type Inputs = ((),);

    #[inline]
    fn pull(self, ws: &Workspace, seed: M::Number) -> ((),) {
        // SAFETY: the rule saved the weights with this extent.
        unsafe { self.term.pull(ws, self.extent, seed.select(self.factor)) };
        ((),)
    }
}

/// The pullback of a scalar function of two matrices of one shape.
#[derive(Clone, Copy)]
pub struct OfTwo<M: Mode, E> {
    terms: [Term<M>; 2],
    factors: [M::Number; 2],
    extent: E,
}

impl<M: Mode, E: Extent> OfTwo<M, E> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn dot(ws: &Workspace, extent: E, a: Operand<M>, b: Operand<M>) -> (Real<M>, Self) {
        let mut sum = M::Number::constant(0.0);
        if const { M::Number::WORDS > 1 } {
            let (left, right) = (a.reader(ws, extent), b.reader(ws, extent));
            sum = total(extent, |row, col| left.get(row, col) * right.get(row, col));
        }
        let terms = [
            Term::new(ws, extent, a.place, b),
            Term::new(ws, extent, b.place, a),
        ];
        (
            Real::of(sum),
            Self {
                terms,
                factors: [M::Number::constant(1.0); 2],
                extent,
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn distance(
        ws: &Workspace,
        extent: E,
        (a, b): (Operand<M>, Operand<M>),
        measure: Measure,
        value: f64,
    ) -> (Real<M>, Self) {
        let (left, right) = (a.reader(ws, extent), b.reader(ws, extent));
        let gap = |row, col| left.get(row, col) - right.get(row, col);
        let ((shadow, factor), weights) = match measure.leaving(ws, extent, gap, value) {
            Some((shadow, gradient)) => ((shadow, M::Number::constant(1.0)), Some(gradient)),
            None if M::RECORDS => (
                measure.of(extent, gap, value),
                Some(Numbers::computed(ws, extent, gap)),
            ),
            None => (measure.of(extent, gap, value), None),
        };
        let term = |end: Operand<M>| Term {
            source: end.place.handle(),
            weights,
        };
        (
            shadow,
            Self {
                terms: [term(a), term(b)],
                factors: [factor, -factor],
                extent,
            },
        )
    }
}

impl<M: Mode, E: Extent> Pullback for OfTwo<M, E> {
    type Seed = M::Number;
    type Inputs = ((), ());

    #[inline]
    fn pull(self, ws: &Workspace, seed: M::Number) -> ((), ()) {
        // SAFETY: the rule saved the weights with this extent.
        unsafe {
            self.terms[0].pull(ws, self.extent, seed.select(self.factors[0]));
            self.terms[1].pull(ws, self.extent, seed.select(self.factors[1]));
        }
        ((), ())
    }
}

/// The pullback of a matrix over its length.
#[derive(Clone, Copy)]
pub struct Normalized<M: Mode, E>(OfOne<M, E>, Scaled<M, E, -1>);

impl<M: Mode, E: Extent> Normalized<M, E> {
    /// The slots of the result, and the shadow of the length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn rule(
        ws: &Workspace,
        matrix: &impl Dense<Extent = E>,
        grid: Grid<M>,
        length: f64,
    ) -> (Place<M>, Real<M>, Self) {
        let (shadow, first) = OfOne::length(
            ws,
            matrix.__extent(),
            grid.with(matrix),
            Measure::Root,
            length,
        );
        let weight = Weight {
            shadow,
            varies: grid.varies(),
        };
        let (place, second) = Scaled::rule(ws, (matrix, &length), (grid, weight), false);
        (place, shadow, Self(first, second))
    }
}

impl<M: Mode, E: Extent> Pullback for Normalized<M, E> {
    type Seed = ();
    type Inputs = ((),);

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) -> ((),) {
        self.0.pull(ws, self.1.pull(ws, ()).1)
    }
}

/// The same, for a rule that also returns the length.
#[derive(Clone, Copy)]
pub struct WithLength<M: Mode, E>(pub Normalized<M, E>);

impl<M: Mode, E: Extent> Pullback for WithLength<M, E> {
    type Seed = ((), M::Number);
    type Inputs = ((),);

    #[inline]
    fn pull(self, ws: &Workspace, ((), seed): Self::Seed) -> ((),) {
        let Normalized(length, quotient) = self.0;
        length.pull(ws, seed + quotient.pull(ws, ()).1)
    }
}
