//! Matrices at an entry point. Tangents are slices of floats, column after column.

use super::{Dense, Grid, Place};
use crate::kernels::{Layout, Strided};
use crate::number::{Mode, Number};
use crate::rules::float::Float;
use crate::shadow::{Real, Seq, Shadow};
use crate::tangent::hidden::{Boundary, Gather, Life};
use crate::workspace::Workspace;

impl<M: Mode> Grid<M> {
    /// [`Boundary::__enter`] for a matrix.
    pub fn enter<T: Float>(
        value: &impl Dense,
        direction: Option<&[T]>,
        life: Life,
        ws: &Workspace,
    ) -> Self {
        let shape = value.__values().shape();
        let seq = Seq::<Real<M>>::fresh(shape.0 * shape.1, ws);
        for (index, slope) in direction.unwrap_or_default().iter().enumerate() {
            seq.at(index).set(
                Boundary::<M>::__enter(&0.0_f64, Some(&slope.wide()), life, ws),
                ws,
            );
        }
        let place = Place::of_seq(seq, seq.slots()).reshaped(shape);
        let lasting = match value.__keeping() {
            super::Keeping::Borrowed => life != Life::Nothing,
            _ => life == Life::Whole,
        };
        Self::new(place, value.__keeping()).with_lasting(lasting)
    }

    /// [`Boundary::__gather`] for a matrix. It leaves `into` alone outside the band of `layout`.
    pub fn gather<T: Float>(layout: Layout, into: &mut [T], from: &mut Gather<'_>) {
        let (width, (rows, cols)) = (Real::<M>::WORDS, layout.shape());
        let start = from.seq::<Real<M>>(into.len()).start;
        let words = from
            .ws
            .arena
            .window(start, into.len() * width)
            .unwrap_or_default();
        // A literal offset lets the first-order loop become a copy.
        let offset = if width == 1 { 0 } else { from.word };
        for col in 0..cols {
            let kept = layout.rows_of(col);
            let slots = words[(col * rows + kept.start) * width..].chunks_exact(width);
            for (into, slot) in into[col * rows..][kept].iter_mut().zip(slots) {
                *into = T::__narrow(slot[offset].get());
            }
        }
    }
}

impl<M: Mode> Place<M> {
    /// [`Boundary::__slope`] for a matrix. Outside the band it writes zeros.
    pub fn write_slope<T: Float>(self, into: &mut [T], ws: &Workspace) {
        into.fill(T::__narrow(0.0));
        self.layout.for_each(|row, col| {
            let mut slope = 0.0;
            <f64 as Boundary<M>>::__slope(self.at(row, col).get(ws), &mut slope, ws);
            into[row + col * self.rows()] = T::__narrow(slope);
        });
    }

    /// [`Boundary::__seed`] for a matrix.
    pub fn add_seed<T: Float>(self, seed: &[T], ws: &Workspace) {
        self.layout.for_each(|row, col| {
            let seed = M::Number::constant(seed[row + col * self.rows()].wide());
            self.at(row, col).deposit(seed, ws);
        });
    }
}
