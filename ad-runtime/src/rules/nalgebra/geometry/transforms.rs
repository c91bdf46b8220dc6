//! Maps in homogeneous coordinates: plain square matrices and `Transform`.

use na::{
    DimNameDiff, DimNameSub, Matrix3, Matrix4, Point, SMatrix, SVector, SquareMatrix,
    SubTCategoryOf, TCategory, TProjective, Transform, Unit, Vector3,
};

use super::super::common::*;
use super::super::operators::{
    Taken, add_product, by_value_and_reference, multiplied, operated, operator_rules, products,
    small_operators,
};
use super::{Made, MadeBy};
use crate::protocol::{Evaluate, Operator, op};
use crate::rules::grid::direct::Fixed;
use crate::rules::grid::small::{
    Argument, Chain, Corner, Homogenised, Image, Product, Signed, figure,
};
use crate::rules::grid::{Pose, rotations};

pub mod prelude {
    pub use super::{
        HomogeneousRules as _, PlaneMap as _, PlaneTransform as _, PlaneTransformParts as _,
        SpaceMap as _, SpaceTransform as _, SpaceTransformParts as _, VectorMap as _,
    };
}

/// A homogeneous matrix with these entries on its diagonal. Only its derivative is filled in.
fn scaling<'a, M: Mode>(ws: &'a Workspace, factors: Operand<M>) -> Operand<'a, M> {
    let size = factors.rows();
    Operand::computed(ws, (size + 1, size + 1), |out| {
        out.diagonal().row_range(0..size).add_operand(1.0, factors)
    })
}

type Shorter<T, D, S> = Vector<T, DimNameDiff<D, U1>, S>;

posed_functions! {
    impl[T: Entry, D: DimNameSub<U1>] OMatrix<T, D, D> where [DefaultAllocator: Allocator<D, D>] {
        fn new_scaling(factor: T as scalar) -> Self {
            |ws| scaling(ws, factor.repeated((D::name().value() - 1, 1)))
        }
        fn new_nonuniform_scaling[S: Storage<T, DimNameDiff<D, U1>>](
            factors: &Shorter<T, D, S> as matrix
        ) -> Self {
            |ws| scaling(ws, factors)
        }
    }
}

type Turned<Turn, Figure, const LEN: usize> = Chain<Turn, Homogenised<Figure>, LEN>;
type OfScaledAxis = Turned<rotations::quaternion_of_scaled_axis, figure::Quaternion, 4>;

small_functions! {
    impl[T: Entry, D: DimNameSub<U1>] OMatrix<T, D, D>
        where [DefaultAllocator: Allocator<D, D>, Owned<T, D, D>: Stored] {
        fn new_translation[S: Storage<T, DimNameDiff<D, U1>> + Stored](
            [&] offset: Shorter<T, D, S> as matrix
        ) -> OMatrix<T, D, D>
            = Corner<-1>, else made |ws| Pose::from(offset).homogeneous(ws, offset.rows());
    }

    impl[T: Entry] Matrix3<T> {
        fn new_rotation(angle: T as scalar) -> Matrix3<T>
            = Turned<rotations::complex_of_angle, figure::Complex, 2>;
    }

    impl[T: Entry] Matrix4<T> {
        fn new_rotation(vector: Vector3<T> as matrix) -> Matrix4<T> = OfScaledAxis;
        fn from_scaled_axis(vector: Vector3<T> as matrix) -> Matrix4<T> = OfScaledAxis;
        fn from_axis_angle([&] axis: Unit<Vector3<T>> as matrix, angle: T as scalar) -> Matrix4<T>
            = Turned<rotations::matrix_about, figure::Matrix, 9>;
        fn from_euler_angles(roll: T as scalar, pitch: T as scalar, yaw: T as scalar) -> Matrix4<T>
            = Turned<rotations::quaternion_of_euler_angles, figure::Quaternion, 4>;
    }
}

/// `out += a`, with each row but the last multiplied by its entry of `factors`.
fn add_scaled_rows<M: Mode>(out: Sink<M>, a: Operand<M>, factors: Operand<M>) {
    let (size, top) = (a.rows() - 1, a.row_range(0..a.rows() - 1));
    out.row_range(0..size)
        .add_entrywise(1.0, factors.repeated(top.shape()), top);
    out.row(size).add(1.0, a.place.row(size));
}

reading_rules! {
    impl[T: Entry, D: DimNameSub<U1>, S: Storage<T, D, D>] HomogeneousRules
        for SquareMatrix<T, D, S>
    where [
        DefaultAllocator: Allocator<D, D> + Allocator<DimNameDiff<D, U1>> + Allocator<DimNameDiff<D, U1>, DimNameDiff<D, U1>>
    ] {
        fn append_scaling(a, factor: T as scalar) -> matrix OMatrix<T, D, D> {
            |out| add_scaled_rows(out, a, factor)
        }
        fn prepend_scaling(a, factor: T as scalar) -> matrix OMatrix<T, D, D> {
            |out| add_scaled_rows(out.transposed(), a.transposed(), factor)
        }
        fn append_nonuniform_scaling(
            a, factors: &Shorter<T, D, impl Storage<T, DimNameDiff<D, U1>>> as matrix
        ) -> matrix OMatrix<T, D, D> {
            |out| add_scaled_rows(out, a, factors)
        }
        fn prepend_nonuniform_scaling(
            a, factors: &Shorter<T, D, impl Storage<T, DimNameDiff<D, U1>>> as matrix
        ) -> matrix OMatrix<T, D, D> {
            |out| add_scaled_rows(out.transposed(), a.transposed(), factors)
        }
        fn append_translation(
            a, offset: &Shorter<T, D, impl Storage<T, DimNameDiff<D, U1>>> as matrix
        ) -> matrix OMatrix<T, D, D> {
            |out| {
                out.add(1.0, a.place);
                out.row_range(0..offset.rows()).add_product(1.0, offset, a.row(offset.rows()));
            }
        }
        fn prepend_translation(
            a, offset: &Shorter<T, D, impl Storage<T, DimNameDiff<D, U1>>> as matrix
        ) -> matrix OMatrix<T, D, D> {
            |out| {
                out.add(1.0, a.place);
                out.column(offset.rows()).add_product(
                    1.0, a.column_range(0..offset.rows()), offset
                );
            }
        }
    }
}

small_methods! {
    impl[T: Entry, D: DimNameSub<U1>, S: Storage<T, D, D> + Stored] VectorMap
        for SquareMatrix<T, D, S> where [
        DefaultAllocator: Allocator<D, D>
            + Allocator<DimNameDiff<D, U1>>
            + Allocator<DimNameDiff<D, U1>, DimNameDiff<D, U1>>,
        Owned<T, DimNameDiff<D, U1>>: Stored
    ] {
        fn transform_vector([&] a, [&] v: OVector<T, DimNameDiff<D, U1>> as matrix)
            -> OVector<T, DimNameDiff<D, U1>> = Image => Image::new(Homogeneous::Vector, true),
            else made |ws| image(ws, (a, true), (v, Homogeneous::Vector));
    }
}

/// The rule of a transform times a point or a vector.
fn transformed<O: Evaluate<A, B, Output: Dense>, A: Dense, B: Dense, C: TCategory, M: Mode>(
    operands: (A, B),
    call: Call<M, (Grid<M>, Grid<M>)>,
    kind: Homogeneous,
) -> (O::Output, Grid<M>, Replay<((), ())>) {
    operated::<O, _, _, _, _, M>(
        operands,
        call,
        |_, x| x.shape(),
        |out, map, x| {
            out.add(
                1.0,
                image(out.ws, (map, C::has_normalizer()), (x, kind)).place,
            );
        },
    )
}

macro_rules! transforms {
    ($($size:literal $sides:literal $map:ident $rules:ident $parts:ident;)*) => {$(
        small_methods! {
            impl[T: Entry, S: Storage<T, Const<$sides>, Const<$sides>> + Stored] $map
                for SquareMatrix<T, Const<$sides>, S> {
                fn transform_point([&] a, [&] point: Point<T, $size> as matrix) -> Point<T, $size>
                    = Image => Image::new(Homogeneous::Point, true),
                    else made |ws| image(ws, (a, true), (point, Homogeneous::Point));
            }

            impl[T: Entry, C: TCategory] $rules for Transform<T, C, $size> {
                fn matrix([&] a) -> &SMatrix<T, $sides, $sides> = Signed<1>;
                fn to_homogeneous([&] a) -> SMatrix<T, $sides, $sides> = Signed<1>;
                fn transform_point([&] a, [&] point: Point<T, $size> as matrix) -> Point<T, $size>
                    = Image => Image::new(Homogeneous::Point, C::has_normalizer());
                fn transform_vector([&] a, [&] v: SVector<T, $size> as matrix) -> SVector<T, $size>
                    = Image => Image::new(Homogeneous::Vector, C::has_normalizer());
            }
        }

        impl<T: Entry, C: TCategory> Dense for Transform<T, C, $size> {
            type Extent = Fixed<$sides, $sides>;

            fn __extent(&self) -> Self::Extent {
                Fixed
            }

            fn __values(&self) -> Values<'_> {
                self.matrix().__values()
            }

            fn __keeping(&self) -> Keeping {
                Keeping::Inline
            }
        }

        #[rules($parts)]
        impl<T: Entry, C: TCategory> Transform<T, C, $size> {
            fn from_matrix_unchecked<M: Mode>(
                matrix: SMatrix<T, $sides, $sides>, call: Call<M, (Grid<M>,)>
            ) -> (Self, Grid<M>, Nothing<(), ((),)>) {
                (Self::from_matrix_unchecked(matrix), call.shadows.0, Nothing::NEW)
            }

            fn into_inner<M: Mode>(
                self, call: Call<M, (Grid<M>,)>
            ) -> (SMatrix<T, $sides, $sides>, Grid<M>, Nothing<(), ((),)>) {
                (self.into_inner(), call.shadows.0, Nothing::NEW)
            }

            fn try_inverse<M: Mode>(
                self, call: Call<M, (Grid<M>,)>
            ) -> (Option<Transform<T, C, $size>>, Outcome<Grid<M>>, Replay<((),), ((), ())>) {
                let matrix = call.shadows.0.place(($sides, $sides));
                Replay::optional(&call.cx, self.try_inverse(), matrix.varies(), |out, inverse| {
                    add_inverse(out, matrix, inverse)
                })
            }

            fn inverse<M: Mode>(
                self, call: Call<M, (Grid<M>,)>
            ) -> (Transform<T, C, $size>, Grid<M>, Replay<((),)>)
            where
                C: SubTCategoryOf<TProjective>,
            {
                let (matrix, inverse) = (call.shadows.0.place(($sides, $sides)), self.inverse());
                Replay::begin(&call.cx).matrix(&call.cx, inverse, matrix.varies(), |out| {
                    add_inverse(out, matrix, inverse.__values())
                })
            }
        }

        kinded! {
            [T: Entry, C: TCategory] Transform<T, C, $size> => Small<$sides, $sides>;
        }

        products! {
            [T: Entry, C: TCategory, C2: TCategory] Transform<T, C, $size>, Transform<T, C2, $size>;
        }

        by_value_and_reference! {
            [
                T: Entry, C: TCategory
            ] Transform<T, C, $size>, Mul, Point<T, $size>, (Grid<M>, Grid<M>),
                |operands, call| transformed::<O, _, _, C, M>(operands, call, Homogeneous::Point);
            [
                T: Entry, C: TCategory
            ] Transform<T, C, $size>, Mul, SVector<T, $size>, (Grid<M>, Grid<M>),
                |operands, call| transformed::<O, _, _, C, M>(operands, call, Homogeneous::Vector);
        }
    )*};
}

transforms! {
    2 3 PlaneMap PlaneTransform PlaneTransformParts;
    3 4 SpaceMap SpaceTransform SpaceTransformParts;
}
