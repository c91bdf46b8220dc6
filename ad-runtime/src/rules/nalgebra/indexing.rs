//! `index` and `get`, which take ranges as well as numbers; pairs of views; and the field `data`.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use na::indexing::{MatrixIndex, MatrixIndexMut};
use na::{DimRange, MatrixView, MatrixViewMut, VecStorage};

use super::common::*;
use super::views::part;
use crate::protocol::SliceLike;
use crate::rules::grid::HeapMatrix;
use crate::shadow::Mut;

pub mod prelude {
    pub use super::{IndexRules as _, PairRules as _, StorageRules as _};
}

impl<T, R: Dim, C: Dim> SliceLike for Matrix<T, R, C, VecStorage<T, R, C>>
where
    VecStorage<T, R, C>: RawStorage<T, R, C>,
{
    type Element = T;

    #[inline]
    fn elements(&self) -> &[T] {
        self.data.as_vec()
    }
}

impl<T, R: Dim, C: Dim> HeapMatrix for Matrix<T, R, C, VecStorage<T, R, C>>
where
    VecStorage<T, R, C>: RawStorage<T, R, C>,
{
    #[inline]
    fn rows_and_columns(&self) -> (usize, usize) {
        self.shape()
    }
}

/// A row or a column, or a range of them.
pub trait Start {
    fn __start(&self) -> usize;
}

macro_rules! starts {
    ($($type:ty, |$this:pat_param| $start:expr;)*) => {$(
        impl Start for $type {
            #[inline]
            fn __start(&self) -> usize {
                let $this = self;
                $start
            }
        }
    )*};
}

starts! {
    usize, |index| *index;
    Range<usize>, |range| range.start;
    RangeFrom<usize>, |range| range.start;
    RangeInclusive<usize>, |range| *range.start();
    RangeFull, |_| 0;
    RangeTo<usize>, |_| 0;
    RangeToInclusive<usize>, |_| 0;
}

#[diagnostic::on_unimplemented(message = "indexing a matrix by `{Self}` has no derivative")]
pub trait Corner {
    fn __corner(&self, rows: usize) -> (usize, usize);
}

impl Corner for usize {
    #[inline]
    fn __corner(&self, rows: usize) -> (usize, usize) {
        (self % rows.max(1), self / rows.max(1))
    }
}

impl<A: Start, B: Start> Corner for (A, B) {
    #[inline]
    fn __corner(&self, _: usize) -> (usize, usize) {
        (self.0.__start(), self.1.__start())
    }
}

/// What an index picks: an entry or a view.
pub trait Picked<M: Mode> {
    type Shadow: Shadow;

    fn __slot(&self, ws: &Workspace, parent: Place<M>, corner: (usize, usize)) -> At<Self::Shadow>;
}

impl<T: Float, M: Mode> Picked<M> for &T {
    type Shadow = Real<M>;

    fn __slot(&self, _: &Workspace, parent: Place<M>, (row, col): (usize, usize)) -> At<Real<M>> {
        parent.at(row, col)
    }
}

impl<T: Float, M: Mode> Picked<M> for &mut T {
    type Shadow = Mut<Real<M>>;

    fn __slot(
        &self,
        ws: &Workspace,
        parent: Place<M>,
        (row, col): (usize, usize),
    ) -> At<Self::Shadow> {
        At::holding(parent.at(row, col).borrow(), ws)
    }
}

impl<T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>, M: Mode> Picked<M> for Matrix<T, R, C, S> {
    type Shadow = Grid<M>;

    fn __slot(&self, ws: &Workspace, parent: Place<M>, corner: (usize, usize)) -> At<Grid<M>> {
        At::holding(part(parent, self, corner, (0, 0)), ws)
    }
}

type Pick<Y, S> = (Y, S, ReplayFrom<S, ((), ())>);

macro_rules! index_rules {
    ($(
        [
            $($borrow:tt)*
        ] $index:ident $get:ident: $trait:ident::$output:ident, $storage:ident, $taken:ty,
        |$this:ident, $shadow:ident, $ws:ident| $parent:expr;
    )*) => {
        #[rules(IndexRules)]
        impl<T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>> Matrix<T, R, C, S> {$(
            fn $index<'a, I: $trait<'a, T, R, C, S, $output = Y> + Corner, Y: Picked<M>, M: Mode>(
                &'a $($borrow)* self,
                index: I,
                call: Call<M, ($taken, Ignored)>,
            ) -> Pick<Y, Y::Shadow>
            where
                S: $storage<T, R, C>,
            {
                let ($this, $shadow, $ws, replay) =
                    (&*self, call.shadows.0, &*call.cx, Replay::begin(&call.cx));
                let (parent, corner) = ($parent, index.__corner(self.nrows()));
                let value = Matrix::$index(self, index);
                let slot = value.__slot($ws, parent, corner);
                replay.reading($ws, value, slot)
            }

            fn $get<'a, I: $trait<'a, T, R, C, S, $output = Y> + Corner, Y: Picked<M>, M: Mode>(
                &'a $($borrow)* self,
                index: I,
                call: Call<M, ($taken, Ignored)>,
            ) -> Pick<Option<Y>, Outcome<Y::Shadow>>
            where
                S: $storage<T, R, C>,
            {
                let ($this, $shadow, $ws, replay) =
                    (&*self, call.shadows.0, &*call.cx, Replay::begin(&call.cx));
                let (parent, corner) = ($parent, index.__corner(self.nrows()));
                let value = Matrix::$get(self, index);
                let slot = value.as_ref().map_or(
                    At::CONSTANT, |value| At::new(value.__slot($ws, parent, corner).0)
                );
                replay.reading($ws, value, slot)
            }
        )*}
    };
}

index_rules! {
    [] index get: MatrixIndex::Output, RawStorage, Grid<M>,
        |this, grid, ws| grid.place(this.shape());
    [mut] index_mut get_mut: MatrixIndexMut::OutputMut, RawStorageMut, Target<M>,
        |this, target, ws| target.open(ws, this);
}

macro_rules! pair_rules {
    ($(
        [$($borrow:tt)*] $name:ident along $axis:ident.$side:tt -> $view:ident [$($first:tt)*] [
            $($second:tt)*
        ], $storage:ident, $taken:ty,
        |$this:ident, $shadow:ident, $ws:pat_param| $parent:expr;
    )*) => {
        #[rules(PairRules)]
        impl<T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>> Matrix<T, R, C, S> {$(
            fn $name<I: DimRange<$axis>, J: DimRange<$axis>, M: Mode>(
                &$($borrow)* self,
                first: I,
                second: J,
                call: Call<M, ($taken, Ignored, Ignored)>,
            ) -> (
                (
                    $view<'_, T, $($first)*, S::RStride, S::CStride>,
                    $view<'_, T, $($second)*, S::RStride, S::CStride>
                ),
                (Grid<M>, Grid<M>),
                Replay<((), (), ()), ((), ())>,
            )
            where
                S: $storage<T, R, C>,
            {
                let ($this, $shadow, $ws, replay) =
                    (&*self, call.shadows.0, &*call.cx, Replay::begin(&call.cx));
                let (parent, len, mut corners) = ($parent, self.shape_generic().$side, [(0, 0); 2]);
                (corners[0].$side, corners[1].$side) = (first.begin(len), second.begin(len));
                let views = self.$name(first, second);
                let grids = (
                    part(parent, &views.0, corners[0], (0, 0)),
                    part(parent, &views.1, corners[1], (0, 0))
                );
                (views, grids, replay)
            }
        )*}
    };
}

pair_rules! {
    [] rows_range_pair along R.0 -> MatrixView [I::Size, C] [J::Size, C], RawStorage, Grid<M>,
        |this, grid, _| grid.place(this.shape());
    [] columns_range_pair along C.1 -> MatrixView [R, I::Size] [R, J::Size], RawStorage, Grid<M>,
        |this, grid, _| grid.place(this.shape());
    [mut] rows_range_pair_mut along R.0 -> MatrixViewMut [I::Size, C] [J::Size, C], RawStorageMut, Target<M>,
        |this, target, ws| target.open(ws, this);
    [mut] columns_range_pair_mut along C.1 -> MatrixViewMut [R, I::Size] [R, J::Size], RawStorageMut, Target<M>,
        |this, target, ws| target.open(ws, this);
}

/// The slots of a matrix's storage, whose shadow is the matrix's.
fn stored<T, R: Dim, C: Dim, M: Mode>(
    ws: &Workspace,
    data: &VecStorage<T, R, C>,
    grid: Grid<M>,
) -> Seq<Real<M>>
where
    VecStorage<T, R, C>: RawStorage<T, R, C>,
{
    let (rows, cols) = data.shape();
    grid.place((rows.value(), cols.value())).to_seq(ws)
}

#[rules(StorageRules)]
impl<T: Float, R: Dim, C: Dim> VecStorage<T, R, C>
where
    VecStorage<T, R, C>: RawStorage<T, R, C>,
{
    fn as_vec<M: Mode>(&self, call: Call<M, (Grid<M>,)>) -> (&Vec<T>, Seq<Real<M>>, Replay<((),)>) {
        let replay = Replay::begin(&call.cx);
        (
            self.as_vec(),
            stored(&call.cx, self, call.shadows.0),
            replay,
        )
    }

    fn as_slice<M: Mode>(&self, call: Call<M, (Grid<M>,)>) -> (&[T], Seq<Real<M>>, Replay<((),)>) {
        let replay = Replay::begin(&call.cx);
        (
            self.as_vec(),
            stored(&call.cx, self, call.shadows.0),
            replay,
        )
    }
}

#[rules]
impl<T: Float> Vec<T> {
    fn from<R: Dim, C: Dim, M: Mode>(
        data: VecStorage<T, R, C>,
        call: Call<M, (Grid<M>,)>,
    ) -> (Self, Seq<Real<M>>, Replay<((),)>)
    where
        VecStorage<T, R, C>: RawStorage<T, R, C>,
    {
        let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
        // A `Vec` keeps its capacity before its slots, so it needs a block of its own.
        let (source, seq) = (
            Place::of_seq(stored(ws, &data, call.shadows.0), data.len()),
            Seq::fresh(data.len(), ws),
        );
        Sink::new(ws, Place::of_seq(seq, data.len())).add(1.0, source);
        (data.into(), seq, replay)
    }
}
