//! Methods that copy, move or overwrite entries, and compute nothing.

use na::allocator::Reallocator;
use na::{
    DimAdd, DimMin, DimMinimum, DimSub, DimSum, IsNotStaticOne, ReshapableStorage, SquareMatrix,
};

use super::common::*;
use crate::rules::grid::small::{Swizzle, apply};

pub mod prelude {
    pub use super::{
        CopyRules as _, Exchanges as _, FillRules as _, IntoScalar as _, OwningRules as _,
        ScalarRules as _, SquareCopyRules as _, SquareFillRules as _, Swizzles as _,
        TransposeInto as _,
    };
}

reading_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>] CopyRules for Matrix<T, R, C, S> {
        fn lower_triangle(a) -> matrix OMatrix<T, R, C> where [DefaultAllocator: Allocator<R, C>] {
            |out| out.add(1.0, a.place.within(Band::LOWER))
        }
        fn upper_triangle(a) -> matrix OMatrix<T, R, C> where [DefaultAllocator: Allocator<R, C>] {
            |out| out.add(1.0, a.place.within(Band::UPPER))
        }
        fn select_rows[
            'i, I: IntoIterator<Item = &'i usize, IntoIter: ExactSizeIterator + Clone> + Copy
        ](a, rows: I as plain)
        -> matrix OMatrix<T, Dyn, C> where [DefaultAllocator: Allocator<Dyn, C>] {
            |out| add_rows(out, a.place, rows.into_iter().copied())
        }
        fn select_columns[
            'i, I: IntoIterator<Item = &'i usize, IntoIter: ExactSizeIterator> + Copy
        ](a, cols: I as plain)
        -> matrix OMatrix<T, R, Dyn> where [DefaultAllocator: Allocator<R, Dyn>] {
            |out| add_rows(out.transposed(), a.place.transposed(), cols.into_iter().copied())
        }
    }
}

reading_rules! {
    impl[T: Entry, D: Dim, S: Storage<T, D, D>] SquareCopyRules for SquareMatrix<T, D, S> {
        fn hermitian_part(a) -> matrix OMatrix<T, D, D> where [DefaultAllocator: Allocator<D, D>] {
            |out| [a.place, a.place.transposed()].into_iter().for_each(|half| out.add(0.5, half))
        }
        fn symmetric_part(a) -> matrix OMatrix<T, D, D> where [DefaultAllocator: Allocator<D, D>] {
            |out| [a.place, a.place.transposed()].into_iter().for_each(|half| out.add(0.5, half))
        }
        fn to_homogeneous(a) -> matrix OMatrix<T, DimSum<D, U1>, DimSum<D, U1>>
        where [
            D: DimAdd<U1> + IsNotStaticOne,
            DefaultAllocator: Allocator<DimSum<D, U1>, DimSum<D, U1>>
        ] {
            |out| add_corner(out, a.place)
        }
    }
}

reading_rules! {
    impl[T: Entry, S: Storage<T, U1, U1>] ScalarRules for Matrix<T, U1, U1, S> {
        fn as_scalar(a) -> scalar &T { |out| out.add(1.0, a.place) }
        fn to_scalar(a) -> scalar T { |out| out.add(1.0, a.place) }
    }
}

#[rules(IntoScalar)]
impl<T: Entry> na::Matrix1<T> {
    fn into_scalar<M: Mode>(
        self,
        call: Call<M, (Grid<M>,)>,
    ) -> (T, Real<M>, ReplayFrom<Real<M>, ((),)>) {
        self._derivative_of_to_scalar(call)
    }
}

macro_rules! from_views {
    ($([$($generics:tt)*] $rows:ty, $cols:ty => $storage:ty;)*) => {$(
        #[rules]
        impl<T: Entry, $($generics)*> Matrix<T, $rows, $cols, $storage> {
            fn from<RS: Dim, CS: Dim, M: Mode>(
                view: na::MatrixView<'_, T, $rows, $cols, RS, CS>,
                call: Call<M, (Grid<M>,)>,
            ) -> (Self, Grid<M>, Replay<((),)>) {
                let replay = Replay::begin(&call.cx);
                let (value, grid) = owned(&call.cx, call.shadows.0, view);
                (value, grid, replay)
            }
        }
    )*};
}

from_views! {
    [C: Dim] Dyn, C => na::VecStorage<T, Dyn, C>;
    [const R: usize] Const<R>, Dyn => na::VecStorage<T, Const<R>, Dyn>;
}

/// Calls `$rules!` with the names of the swizzles of two and of three coordinates.
macro_rules! with_swizzles {
    ($rules:ident) => {
        $rules! {
            2: xx xy xz yx yy yz zx zy zz;
            3: xxx xxy xxz xyx xyy xyz xzx xzy xzz yxx yxy yxz yyx yyy yyz yzx yzy yzz zxx zxy zxz zyx zyy zyz zzx zzy zzz;
        }
    };
}
pub(super) use with_swizzles;

/// The rows that a swizzle's name lists, as a [`Swizzle`] takes them.
pub(super) const fn rows_of(name: &str) -> i8 {
    let (mut rows, mut index) = (0, name.len());
    while index > 0 {
        index -= 1;
        rows = 3 * rows + (name.as_bytes()[index] - b'x') as i8;
    }
    rows
}

pub(super) type Swizzled<K, M, const N: usize, const ROWS: i8> =
    Applied<Swizzle<ROWS>, (Known<Grid<M, K>>,), Grid<M, Small<N, 1>>, Replay<((),)>, M, 1>;

/// The rule of a swizzle of a vector or a point.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn swizzle<T: Entry, V: Kinded, Y, M: Mode, const N: usize, const ROWS: i8>(
    source: V,
    call: Call<M, (Known<Grid<M, V::Kind>>,)>,
) -> (Y, Grid<M, Small<N, 1>>, Swizzled<V::Kind, M, N, ROWS>)
where
    Y: Kinded + From<na::SVector<T, N>>,
{
    let original = |source: &V| -> Y {
        let entry = |index| source.__values().get(Swizzle::<ROWS>::row(index), 0);
        na::SVector::<T, N>::from_fn(|index, _| T::__narrow(entry(index))).into()
    };
    let statements = |(source,), call: Call<M, (Grid<M>,)>| {
        let (ws, place) = (&*call.cx, call.shadows.0.with(&source).place);
        Replay::begin(ws).matrix(ws, original(&source), place.varies(), |out| {
            (0..N).for_each(|index| {
                out.row(index)
                    .add(1.0, place.row(Swizzle::<ROWS>::row(index)))
            });
        })
    };
    apply(
        Swizzle,
        (source,),
        call,
        |(source,)| original(&source),
        statements,
    )
}

macro_rules! swizzles {
    ($($len:literal: $($name:ident)*;)*) => {
        #[rules(Swizzles)]
        impl<T: Entry, D: DimName, S: RawStorage<T, D> + Stored> Vector<T, D, S> {$($(
            fn $name<M: Mode>(&self, call: Call<M, (Known<Grid<M, S::Kind>>,)>) -> (
                na::SVector<T, $len>,
                Grid<M, Small<$len, 1>>,
                Swizzled<S::Kind, M, $len, { rows_of(stringify!($name)) }>,
            ) {
                swizzle::<T, _, _, M, _, _>(self, call)
            }
        )*)*}
    };
}
with_swizzles!(swizzles);

updating_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: StorageMut<T, R, C>] FillRules for Matrix<T, R, C, S> {
        fn fill(x: T as scalar) { |out, _| fill(out, x) }
        fn fill_with_identity() { |out, _| out.clear() }
        fn fill_diagonal(x: T as scalar) { |out, _| fill(out.diagonal(), x) }
        fn fill_row(i: usize as plain, x: T as scalar) { |out, _| fill(out.row(i), x) }
        fn fill_column(j: usize as plain, x: T as scalar) { |out, _| fill(out.column(j), x) }
        fn fill_lower_triangle(x: T as scalar, gap: usize as plain) {
            |out, _| fill(out.within(Band::below(gap)), x)
        }
        fn fill_upper_triangle(x: T as scalar, gap: usize as plain) {
            |out, _| fill(out.within(Band::above(gap)), x)
        }
        fn copy_from_slice(entries: &[T] as slice) {
            |out, _| out.assign(entries.place.reshaped(out.shape()))
        }
        fn copy_from[R2: Dim, C2: Dim](b: &Matrix<T, R2, C2, impl RawStorage<T, R2, C2>> as matrix)
        where [ShapeConstraint: SameNumberOfRows<R, R2> + SameNumberOfColumns<C, C2>] {
            |out, _| out.assign(b.place)
        }
        fn tr_copy_from[R2: Dim, C2: Dim](
            b: &Matrix<T, R2, C2, impl RawStorage<T, R2, C2>> as matrix
        )
        where [ShapeConstraint: DimEq<R, C2> + SameNumberOfColumns<C, R2>] {
            |out, _| out.assign(b.place.transposed())
        }
        fn set_diagonal[R2: Dim](b: &Vector<T, R2, impl RawStorage<T, R2>> as matrix)
        where [R: DimMin<C>, ShapeConstraint: DimEq<DimMinimum<R, C>, R2>] {
            |out, _| out.diagonal().assign(b.place)
        }
        fn set_row[C2: Dim](
            i: usize as plain, b: &Matrix<T, U1, C2, impl RawStorage<T, U1, C2>> as matrix
        )
        where [ShapeConstraint: SameNumberOfColumns<C, C2>] {
            |out, _| out.row(i).assign(b.place)
        }
        fn set_column[R2: Dim](
            j: usize as plain, b: &Vector<T, R2, impl RawStorage<T, R2>> as matrix
        )
        where [ShapeConstraint: SameNumberOfRows<R, R2>] {
            |out, _| out.column(j).assign(b.place)
        }
    }
}

updating_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: StorageMut<T, R, C>] Exchanges for Matrix<T, R, C, S> {
        fn swap(a: (usize, usize) as plain, b: (usize, usize) as plain) {
            |out, _| exchange(out.entry(a.0, a.1), out.entry(b.0, b.1))
        }
        fn swap_rows(a: usize as plain, b: usize as plain) {
            |out, _| exchange(out.row(a), out.row(b))
        }
        fn swap_columns(a: usize as plain, b: usize as plain) {
            |out, _| exchange(out.column(a), out.column(b))
        }
    }
}

updating_rules! {
    impl[T: Entry, D: Dim, S: StorageMut<T, D, D>] SquareFillRules for SquareMatrix<T, D, S> {
        fn transpose_mut() { |out, old| out.replace(|new| new.add(1.0, old.place.transposed())) }
        fn fill_lower_triangle_with_upper_triangle() {
            |out, old| out.within(Band::below(1)).assign(old.place.transposed())
        }
        fn fill_upper_triangle_with_lower_triangle() {
            |out, old| out.within(Band::above(1)).assign(old.place.transposed())
        }
    }
}

/// The shadow of `matrix.into_owned()`. Only a view needs new slots.
pub(super) fn owned<M: Mode, T: Entry, R: Dim, C: Dim>(
    ws: &Workspace,
    grid: Grid<M>,
    matrix: Matrix<T, R, C, impl Storage<T, R, C>>,
) -> (OMatrix<T, R, C>, Grid<M>)
where
    DefaultAllocator: Allocator<R, C>,
{
    if matrix.__keeping() != Keeping::Borrowed {
        return (matrix.into_owned(), grid.with_lasting(false));
    }
    let source = grid.place(matrix.shape());
    let (value, grid, _) =
        Replay::<()>::begin(ws).matrix(ws, matrix.into_owned(), source.varies(), |out| {
            out.add(1.0, source)
        });
    (value, grid)
}

#[rules(OwningRules)]
impl<T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> {
    fn remove_rows_at<M: Mode>(
        self,
        rows: &[usize],
        call: Call<M, (Grid<M>, Ignored)>,
    ) -> (OMatrix<T, Dyn, C>, Grid<M>, Replay<((), ())>)
    where
        R: DimSub<Dyn, Output = Dyn>,
        DefaultAllocator: Reallocator<T, R, C, Dyn, C>,
    {
        let source = call.shadows.0.place(self.shape());
        Replay::begin(&call.cx).matrix(
            &call.cx,
            self.remove_rows_at(rows),
            source.varies(),
            |out| add_other_rows(out, source, rows),
        )
    }

    fn remove_columns_at<M: Mode>(
        self,
        cols: &[usize],
        call: Call<M, (Grid<M>, Ignored)>,
    ) -> (OMatrix<T, R, Dyn>, Grid<M>, Replay<((), ())>)
    where
        C: DimSub<Dyn, Output = Dyn>,
        DefaultAllocator: Reallocator<T, R, C, R, Dyn>,
    {
        let source = call.shadows.0.place(self.shape());
        Replay::begin(&call.cx).matrix(
            &call.cx,
            self.remove_columns_at(cols),
            source.varies(),
            |out| {
                add_other_rows(out.transposed(), source.transposed(), cols);
            },
        )
    }

    fn cast<U: Entry, M: Mode>(
        self,
        call: Call<M, (Grid<M>,)>,
    ) -> (OMatrix<U, R, C>, Grid<M>, Replay<((),)>)
    where
        DefaultAllocator: Allocator<R, C>,
    {
        let replay = Replay::begin(&call.cx);
        let (value, grid) = owned(&call.cx, call.shadows.0, self);
        (value.map(|entry| U::__narrow(entry.wide())), grid, replay)
    }

    fn reshape_generic<R2: Dim, C2: Dim, M: Mode>(
        self,
        rows: R2,
        cols: C2,
        call: Call<M, (Grid<M>, Ignored, Ignored)>,
    ) -> (Matrix<T, R2, C2, S::Output>, Grid<M>, Replay<((), (), ())>)
    where
        S: ReshapableStorage<T, R, C, R2, C2>,
    {
        let (source, replay) = (call.shadows.0.place(self.shape()), Replay::begin(&call.cx));
        let value = self.reshape_generic(rows, cols);
        let grid = super::construction::adopted(source.to_seq(&call.cx), &value);
        (value, grid, replay)
    }
}

#[rules(TransposeInto)]
impl<T: Entry, R: Dim, C: Dim, S: RawStorage<T, R, C>> Matrix<T, R, C, S> {
    fn transpose_to<R2: Dim, C2: Dim, M: Mode>(
        &self,
        result: &mut Matrix<T, R2, C2, impl RawStorageMut<T, R2, C2>>,
        call: Call<M, (Grid<M>, Target<M>)>,
    ) -> ((), (), Replay<((), ())>)
    where
        ShapeConstraint: SameNumberOfRows<R, C2> + SameNumberOfColumns<C, R2>,
    {
        self.transpose_to(result);
        let (replay, source) = (Replay::begin(&call.cx), call.shadows.0.place(self.shape()));
        call.shadows
            .1
            .update(&call.cx, result, source.varies(), |out, _| {
                out.assign(source.transposed())
            });
        ((), (), replay)
    }
}
