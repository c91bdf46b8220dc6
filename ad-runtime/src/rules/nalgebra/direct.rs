//! The methods whose rules are [plain loops](crate::rules::grid::direct).

use super::common::*;
use crate::rules::grid::direct::{Copied, Measure, Normalized, OfOne, OfTwo, Scaled, Weight};

macro_rules! direct_rules {
    (
        copies { $($copy:ident -> [$rows:ty, $cols:ty] = |$place:ident| $source:expr;)* }
        lengths { $($length:ident $measure:ident;)* }
        dots { $($dot:ident)* }
        scalings { $($scaling:ident $power:literal;)* }
    ) => {
        #[rules(DirectRules)]
        impl<T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> {
            $(fn $copy<M: Mode>(&self, call: Call<M, (Grid<M>,)>) -> (
                OMatrix<T, $rows, $cols>, Grid<M>, Copied<M, Dims<$rows, $cols>, ((),)>
            )
            where
                DefaultAllocator: Allocator<$rows, $cols>,
            {
                let $place = call.shadows.0.place(self.shape());
                Copied::rule(&call.cx, self.$copy(), $source)
            })*

            $(fn $length<M: Mode>(
                &self, call: Call<M, (Grid<M>,)>
            ) -> (T, Real<M>, OfOne<M, Dims<R, C>>) {
                let (value, a) = (self.$length(), call.shadows.0.with(&self));
                let (shadow, pullback) =
                    OfOne::length(&call.cx, self.__extent(), a, Measure::$measure, value.wide());
                (value, shadow, pullback)
            })*

            $(fn $dot<R2: Dim, C2: Dim, M: Mode>(
                &self,
                other: &Matrix<T, R2, C2, impl RawStorage<T, R2, C2>>,
                call: Call<M, (Grid<M>, Grid<M>)>,
            ) -> (T, Real<M>, OfTwo<M, Dims<R, C>>)
            where
                ShapeConstraint: DimEq<R, R2> + DimEq<C, C2>,
            {
                let (value, a, b) =
                    (self.$dot(other), call.shadows.0.with(&self), call.shadows.1.with(&other));
                let (shadow, pullback) = OfTwo::dot(&call.cx, self.__extent(), a, b);
                (value, shadow, pullback)
            })*

            $(fn $scaling<M: Mode>(
                &self,
                scalar: T,
                call: Call<M, (Grid<M>, Weight<M>)>,
            ) -> (OMatrix<T, R, C>, Grid<M>, Scaled<M, Dims<R, C>, { $power }>)
            where
                DefaultAllocator: Allocator<R, C>,
            {
                super::operators::scaled(&call.cx, (self, scalar), call.shadows, Matrix::$scaling)
            })*

            fn metric_distance<R2: Dim, C2: Dim, M: Mode>(
                &self,
                other: &Matrix<T, R2, C2, impl Storage<T, R2, C2>>,
                call: Call<M, (Grid<M>, Grid<M>)>,
            ) -> (T, Real<M>, OfTwo<M, Dims<R, C>>)
            where
                ShapeConstraint: SameNumberOfRows<R, R2> + SameNumberOfColumns<C, C2>,
            {
                let (value, ends) = (
                    self.metric_distance(other),
                    (call.shadows.0.with(self), call.shadows.1.with(other))
                );
                let (shadow, pullback) =
                    OfTwo::distance(&call.cx, self.__extent(), ends, Measure::Root, value.wide());
                (value, shadow, pullback)
            }

            fn normalize<M: Mode>(
                &self, call: Call<M, (Grid<M>,)>
            ) -> (OMatrix<T, R, C>, Grid<M>, Normalized<M, Dims<R, C>>)
            where
                DefaultAllocator: Allocator<R, C>,
            {
                let (value, (place, _, pullback)) = (
                    self.normalize(),
                    Normalized::rule(&call.cx, &self, call.shadows.0, self.norm().wide())
                );
                let grid = Grid::new(place, value.__keeping());
                (value, grid, pullback)
            }
        }
    };
}

direct_rules! {
    copies {
        transpose -> [C, R] = |a| a.transposed();
        adjoint -> [C, R] = |a| a.transposed();
        clone_owned -> [R, C] = |a| a;
        conjugate -> [R, C] = |a| a;
    }
    lengths { norm Root; magnitude Root; norm_squared Squared; magnitude_squared Squared; }
    dots { dot dotc }
    scalings { scale 1; unscale -1; }
}
