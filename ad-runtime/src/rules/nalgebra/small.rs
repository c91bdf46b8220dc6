//! The common methods of matrices, which compute on small ones by value.

use na::{DimAdd, DimMin, DimSum, Matrix3, MatrixView, SMatrix, SquareMatrix, U3};

use super::common::*;
use super::rearrange::owned;
use super::views::part;
use crate::rules::grid::direct::{self, Copied, Measure, OfOne, OfTwo, Scaled};
use crate::rules::grid::rotations::cross_product;
use crate::rules::grid::small::*;

pub mod prelude {
    pub use super::{
        SmallBlends as _, SmallProducts as _, SmallRules as _, SmallSpaceRules as _,
        SmallSquareRules as _, SmallVectorRules as _, SmallViews as _,
    };
}

type Duplicate<M, R, C> = Copied<M, Dims<R, C>, ((),)>;

macro_rules! common_rules {
    (
        copies {
            $($copy:ident -> [$rows:ty, $cols:ty] = $copying:ty, |$place:ident| $source:expr;)*
        }
        lengths { $($length:ident = $measuring:ty, $measure:ident;)* }
        dots { $($dot:ident)* }
        scalings { $($scaling:ident = $scaler:ty, $power:literal;)* }
    ) => {
        small_methods! {
            impl[T: Entry, R: Dim, C: Dim, S: Storage<T, R, C> + Stored] SmallRules
                for Matrix<T, R, C, S> {
                $(fn $copy([&] a) -> OMatrix<T, $rows, $cols>
                    where [
                        DefaultAllocator: Allocator<$rows, $cols>,
                        Owned<T, $rows, $cols>: Stored
                    ]
                    = $copying, else direct[Duplicate<M, $rows, $cols>] |call| {
                        let $place = call.shadows.0.place(a.shape());
                        Copied::rule(&call.cx, a.$copy(), $source)
                    };)*

                $(fn $length([&] a) -> T
                    = $measuring, else direct[OfOne<M, Dims<R, C>>] |call| {
                        let (value, extent) = (a.$length(), a.__extent());
                        let (a, measure) = (call.shadows.0.with(&a), Measure::$measure);
                        let (shadow, pullback) =
                            OfOne::length(&call.cx, extent, a, measure, value.wide());
                        (value, shadow, pullback)
                    };)*

                $(fn $dot[R2: Dim, C2: Dim, S2: RawStorage<T, R2, C2> + Stored](
                    [&] a, [&] b: Matrix<T, R2, C2, S2> as matrix
                ) -> T where [ShapeConstraint: DimEq<R, R2> + DimEq<C, C2>]
                    = Dot, else direct[OfTwo<M, Dims<R, C>>] |call| {
                        let (value, extent) = (a.$dot(b), a.__extent());
                        let (a, b) = (call.shadows.0.with(&a), call.shadows.1.with(&b));
                        let (shadow, pullback) = OfTwo::dot(&call.cx, extent, a, b);
                        (value, shadow, pullback)
                    };)*

                $(fn $scaling([&] a, scalar: T as weight) -> OMatrix<T, R, C>
                    where [DefaultAllocator: Allocator<R, C>, Owned<T, R, C>: Stored]
                    = $scaler, else direct[Scaled<M, Dims<R, C>, { $power }>] |call| {
                        let operands = (a, scalar);
                        super::operators::scaled(&call.cx, operands, call.shadows, Matrix::$scaling)
                    };)*

                fn metric_distance[R2: Dim, C2: Dim, S2: Storage<T, R2, C2> + Stored](
                    [&] a, [&] b: Matrix<T, R2, C2, S2> as matrix
                ) -> T where [ShapeConstraint: SameNumberOfRows<R, R2> + SameNumberOfColumns<C, C2>]
                    = Length, else direct[OfTwo<M, Dims<R, C>>] |call| {
                        let (value, extent) = (a.metric_distance(b), a.__extent());
                        let ends = (call.shadows.0.with(a), call.shadows.1.with(b));
                        let (shadow, pullback) =
                            OfTwo::distance(&call.cx, extent, ends, Measure::Root, value.wide());
                        (value, shadow, pullback)
                    };

                fn normalize([&] a) -> OMatrix<T, R, C>
                    where [DefaultAllocator: Allocator<R, C>, Owned<T, R, C>: Stored]
                    = Normalized, else direct[direct::Normalized<M, Dims<R, C>>] |call| {
                        let (value, length) = (a.normalize(), a.norm().wide());
                        let (place, _, pullback) =
                            direct::Normalized::rule(&call.cx, &a, call.shadows.0, length);
                        let grid = Grid::new(place, value.__keeping());
                        (value, grid, pullback)
                    };

                fn try_normalize([&] a, least: T as plain) -> Option<OMatrix<T, R, C>>
                    where [DefaultAllocator: Allocator<R, C>, Owned<T, R, C>: Stored]
                    = Normalized, else direct[Replay<((), ()), ((), ())>] |call| {
                        let (value, a) = (a.try_normalize(least), call.shadows.0.with(a));
                        Replay::optional(&call.cx, value, a.varies(), |out, _| {
                            add_direction(out, a)
                        })
                    };

                fn into_owned(a) -> OMatrix<T, R, C>
                    where [DefaultAllocator: Allocator<R, C>, Owned<T, R, C>: Stored]
                    = Signed<1>, else direct[Replay<((),)>] |call| {
                        let replay = Replay::begin(&call.cx);
                        let (value, grid) = owned(&call.cx, call.shadows.0, a);
                        (value, grid, replay)
                    };

                fn angle[R2: Dim, C2: Dim, S2: Storage<T, R2, C2> + Stored](
                    [&] a, [&] b: Matrix<T, R2, C2, S2> as matrix
                ) -> T where [ShapeConstraint: DimEq<R, R2> + DimEq<C, C2>]
                    = AngleBetween, else direct[ReplayFrom<Real<M>, ((), ())>] |call| {
                        let (value, (left, right)) = (a.angle(b), call.shadows);
                        let (a, b) = (left.with(a), right.with(b));
                        let varies = a.varies() || b.varies();
                        Replay::begin(&call.cx).scalar(&call.cx, value, varies, |out| {
                            add_angle(out, a, b, value.wide())
                        })
                    };

                fn sum([&] a) -> T = Total, else scalar |out| add_sum(out, a);
            }
        }
    };
}

common_rules! {
    copies {
        transpose -> [C, R] = Transpose, |a| a.transposed();
        adjoint -> [C, R] = Transpose, |a| a.transposed();
        clone_owned -> [R, C] = Signed<1>, |a| a;
        conjugate -> [R, C] = Signed<1>, |a| a;
    }
    lengths {
        norm = Length, Root;
        magnitude = Length, Root;
        norm_squared = Squares, Squared;
        magnitude_squared = Squares, Squared;
    }
    dots { dot dotc }
    scalings { scale = Multiple, 1; unscale = Quotient, -1; }
}

type OwnedSum<T, R, C, R2, C2> =
    Owned<T, na::allocator::SameShapeR<R, R2>, na::allocator::SameShapeC<C, C2>>;

small_methods! {
    impl[T: Entry, R: Dim, C: Dim, S: Storage<T, R, C> + Stored] SmallProducts
        for Matrix<T, R, C, S> {
        fn tr_mul[R2: Dim, C2: Dim, S2: Storage<T, R2, C2> + Stored](
            [&] a, [&] b: Matrix<T, R2, C2, S2> as matrix
        ) -> OMatrix<T, C, C2> where [
            DefaultAllocator: Allocator<C, C2>,
            Owned<T, C, C2>: Stored,
            ShapeConstraint: SameNumberOfRows<R, R2>
        ] = TransposedProduct, else matrix |out| out.add_product(1.0, a.transposed(), b);

        fn cross[R2: Dim, C2: Dim, S2: RawStorage<T, R2, C2> + Stored](
            [&] a, [&] b: Matrix<T, R2, C2, S2> as matrix
        ) -> MatrixSum<T, R, C, R2, C2> where [
            DefaultAllocator: SameShapeAllocator<R, C, R2, C2>,
            OwnedSum<T, R, C, R2, C2>: Stored,
            ShapeConstraint: SameNumberOfRows<R, R2> + SameNumberOfColumns<C, C2>
        ] = Cross, else made |ws| match a.rows() {
            1 => cross_product(ws, a, b).transposed(),
            _ => cross_product(ws, a, b),
        };

        fn component_mul[R2: Dim, C2: Dim, S2: Storage<T, R2, C2> + Stored](
            [&] a, [&] b: Matrix<T, R2, C2, S2> as matrix
        ) -> MatrixSum<T, R, C, R2, C2> where [
            DefaultAllocator: SameShapeAllocator<R, C, R2, C2>,
            OwnedSum<T, R, C, R2, C2>: Stored,
            ShapeConstraint: SameNumberOfRows<R, R2> + SameNumberOfColumns<C, C2>
        ] = Entrywise, else matrix |out| out.add_entrywise(1.0, a, b);
    }

    impl[T: Entry, D: Dim, S: Storage<T, D, D> + Stored] SmallSquareRules
        for SquareMatrix<T, D, S> {
        fn trace([&] a) -> T
            = Trace, else scalar |out| out.summing(a.diagonal()).add(1.0, a.place.diagonal());

        fn diagonal([&] a) -> OVector<T, D>
            where [DefaultAllocator: Allocator<D>, Owned<T, D>: Stored]
            = Diagonal, else matrix |out| out.add(1.0, a.place.diagonal());

        fn determinant([&] a) -> T
            where [D: DimMin<D, Output = D>, DefaultAllocator: Allocator<D, D> + Allocator<D>]
            = Determinant, else scalar |out| add_determinant(out, a);

        fn try_inverse(a) -> Option<OMatrix<T, D, D>>
            where [DefaultAllocator: Allocator<D, D>, Owned<T, D, D>: Stored]
            = Inverse, else direct[Replay<((),), ((), ())>] |call| {
                let matrix = call.shadows.0.place(a.shape());
                Replay::optional(&call.cx, a.try_inverse(), matrix.varies(), |out, inverse| {
                    add_inverse(out, matrix, inverse)
                })
            };
    }

    impl[T: Entry, D: DimAdd<U1>, S: Storage<T, D> + Stored] SmallVectorRules for Vector<T, D, S>
        where [DefaultAllocator: Allocator<DimSum<D, U1>>, Owned<T, DimSum<D, U1>>: Stored] {
        fn to_homogeneous([&] a) -> OVector<T, DimSum<D, U1>>
            = Signed<1>, else matrix |out| add_corner(out, a.place);

        fn push([&] a, last: T as scalar) -> OVector<T, DimSum<D, U1>>
            = Stack<1>, else matrix |out| {
                add_corner(out, a.place);
                out.row(a.rows()).add(1.0, last.place);
            };
    }

    impl[T: Entry, D: Dim, S: Storage<T, D> + Stored] SmallBlends for Vector<T, D, S> {
        fn lerp[S2: Storage<T, D> + Stored](
            [&] a, [&] b: Vector<T, D, S2> as matrix, share: T as scalar
        ) -> OVector<T, D> where [DefaultAllocator: Allocator<D>, Owned<T, D>: Stored]
            = Blend, else matrix |out| add_blend(out, a, b, share);
    }

    impl[T: Entry, S: Storage<T, U3> + Stored] SmallSpaceRules for Vector<T, U3, S> {
        fn cross_matrix([&] a) -> Matrix3<T> = CrossMatrix, else matrix |out| {
            for (i, j, k) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
                out.entry(k, j).add(1.0, a.place.row(i));
                out.entry(j, k).add(-1.0, a.place.row(i));
            }
        };
    }
}

/// Views whose own shape may be fixed: `-> [rows, columns] = corner`.
macro_rules! small_views {
    ($(
        $name:ident $([$($own:tt)*])? ($($index:ident),*) -> [$rows:ty, $cols:ty]
            $(where $size:ident)? = $corner:expr;
    )*) => {
        small_methods! {
            impl[T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C> + Stored] SmallViews
                for Matrix<T, R, C, S> {$(
                fn $name $([$($own)*])? ([&] a $(, $index: usize as plain)*)
                    -> MatrixView<'_, T, $rows, $cols, S::RStride, S::CStride>
                    $(where [$size: Size])?
                    = Cut => Cut($corner),
                    else direct[Nothing<(), ((), $(unit!($index),)*)>] |call| {
                        let (parent, view) = (call.shadows.0, a.$name($($index),*));
                        let grid = part(parent.place(a.shape()), &view, $corner, (0, 0));
                        (view, grid.with_lasting(parent.lasts_for(&a)), Nothing::NEW)
                    };
            )*}
        }
    };
}

small_views! {
    row(i) -> [U1, C] where C = (i, 0);
    column(j) -> [R, U1] where R = (0, j);
    fixed_rows[const N: usize](i) -> [Const<N>, C] where C = (i, 0);
    fixed_columns[const N: usize](j) -> [R, Const<N>] where R = (0, j);
    fixed_view[const P: usize, const Q: usize](i, j) -> [Const<P>, Const<Q>] = (i, j);
}

/// Conversions between a type and arrays, which list its entries column after column.
macro_rules! arrays {
    ($([$($generics:tt)*] $matrix:ty, $array:ty;)*) => {$(
        small_functions! {
            impl[T: Entry, $($generics)*] $matrix {
                fn from(array: $array as matrix) -> $matrix where [Self: From<$array>] = Signed<1>;
            }

            impl[T: Entry, $($generics)*] $array {
                fn from(matrix: $matrix as matrix) -> $array where [Self: From<$matrix>]
                    = Signed<1>;
            }
        }
    )*};
}
pub(super) use arrays;

arrays! {
    [const R: usize, const C: usize, const N: usize] SMatrix<T, R, C>, [T; N];
    [const R: usize, const C: usize] SMatrix<T, R, C>, [[T; R]; C];
}

#[rules]
impl<T: Entry, const R: usize, const C: usize> SMatrix<T, R, C> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from<RS: Dim, CS: Dim, M: Mode>(
        view: MatrixView<'_, T, Const<R>, Const<C>, RS, CS>,
        call: Call<M, (Grid<M, Small<R, C>>,)>,
    ) -> (Self, Grid<M, Small<R, C>>, Unchanged<Grid<M, Small<R, C>>>) {
        (view.into(), call.shadows.0, unchanged())
    }
}
