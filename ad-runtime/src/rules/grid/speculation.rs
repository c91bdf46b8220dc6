//! A matrix on the heap, which a [speculative loop](crate::protocol::MaybeSlice) takes for the slice
//! of its entries, column after column.

use super::{Grid, Keeping, Place, Replay, Target};
use crate::number::Mode;
use crate::protocol::{
    Fits, MaybeSlice, NoElement, Reaches, Recast, SliceLike, Then, borrow_as, read_as,
};
use crate::shadow::{Answer, At, Mut, Real, Seq, Shadow};
use crate::workspace::{Lane, Workspace};

pub trait HeapMatrix: SliceLike {
    fn rows_and_columns(&self) -> (usize, usize);
}

macro_rules! through_pointers {
    ($($pointer:ty),*) => {$(
        impl<D: HeapMatrix + ?Sized> HeapMatrix for $pointer {
            #[inline]
            fn rows_and_columns(&self) -> (usize, usize) {
                D::rows_and_columns(self)
            }
        }
    )*};
}
through_pointers!(&D, &mut D, Box<D>);

impl<D: HeapMatrix + ?Sized> MaybeSlice<'_, D> {
    #[inline]
    pub fn __rows(&self) -> usize {
        self.0.rows_and_columns().0
    }

    #[inline]
    pub fn __unless_matrix(&self) -> &'static [NoElement] {
        &[]
    }

    #[inline]
    pub fn __read_floats<M: Mode, S: Shadow>(
        &self,
        guard: Lane<Fits<S, Grid<M>>>,
        shadow: S,
        ws: &Workspace,
    ) -> (Seq<Real<M>>, Then<Recast<S, Grid<M>>, Replay<()>>) {
        let ((grid, back), replay) = (read_as(guard, shadow, ws), Replay::begin(ws));
        let entries = grid.place(self.0.rows_and_columns()).to_seq(ws);
        let lasts = !S::Activity::YES && shadow.lasts();
        (entries.with_lasting(lasts), Then(back, replay))
    }

    #[inline]
    pub fn __borrow_floats<M: Mode, S: Shadow>(
        &self,
        guard: Lane<Reaches<S, Grid<M>>>,
        shadow: S,
        ws: &Workspace,
    ) -> (Mut<Seq<Real<M>>>, Then<Recast<S, Mut<Grid<M>>>, Replay<()>>) {
        let ((grid, back), replay) = (borrow_as(guard, shadow, ws), Replay::begin(ws));
        let shape = self.0.rows_and_columns();
        let blank = || Grid::new(Place::fresh(ws, shape), Keeping::Heap);
        let place = grid.place().open_or(ws, blank).place(shape);
        let entries = Target(grid.place()).pack(ws, place, Keeping::Heap);
        (At::holding(entries, ws).borrow(), Then(back, replay))
    }
}
