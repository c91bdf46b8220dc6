//! The common functions of points, quaternions and motions, which compute by value.

use na::{
    AbstractRotation, DimNameAdd, DimNameSum, Isometry, Matrix3, Matrix4, Normed, OPoint, Point,
    Quaternion, Rotation, Rotation2, Rotation3, SMatrix, SVector, Translation, U3, Unit,
    UnitComplex, UnitQuaternion, Vector2, Vector3, Vector4,
};

use super::super::common::*;
use super::super::small::arrays;
use super::motions::{Sides, Square};
use super::{Made, MadeBy, Posed, Single};
use crate::protocol::Free;
use crate::rules::grid::rotations as r;
use crate::rules::grid::small::*;

pub mod prelude {
    pub use super::{
        ComplexForms as _, ComplexProducts as _, IsometryProducts as _, PlaneIsometry as _,
        PlaneMatrixIsometry as _, PointForms as _, QuaternionForms as _, QuaternionProducts as _,
        RotationForms as _, RotationMatrix as _, RotationProducts as _, SmallQuaternion as _,
        SpaceIsometry as _, SpaceMatrixIsometry as _, SpaceRotationForms as _,
        TranslationMatrix as _, TranslationProducts as _, UnitRules as _,
    };
}

/// The operation of a function that only wraps or unwraps the entries.
type Same = Signed<1>;

arrays! {
    [const D: usize] Point<T, D>, [T; D];
    [const D: usize] Translation<T, D>, [T; D];
    [] Quaternion<T>, [T; 4];
}

small_functions! {
    impl[T: Entry, const D: usize] Point<T, D> {
        fn from(coords: SVector<T, D> as matrix) -> Point<T, D> = Same;
    }

    impl[T: Entry, D: DimNameAdd<U1>] OPoint<T, D> where [
        DefaultAllocator: Allocator<D> + Allocator<DimNameSum<D, U1>>,
        Owned<T, D>: Stored,
        Owned<T, DimNameSum<D, U1>>: Stored
    ] {
        fn from_homogeneous(v: OVector<T, DimNameSum<D, U1>> as matrix) -> Option<OPoint<T, D>>
            = OverLast;
    }

    impl[T: Entry, const D: usize] Translation<T, D> {
        fn from(vector: SVector<T, D> as matrix) -> Translation<T, D> = Same;
        fn from(point: Point<T, D> as matrix) -> Translation<T, D> = Same;
    }

    impl[T: Entry] Quaternion<T> {
        fn from(coords: Vector4<T> as matrix) -> Quaternion<T> = Same;
        fn from_vector(coords: Vector4<T> as matrix) -> Quaternion<T> = Same;
        fn from_imag(vector: Vector3<T> as matrix) -> Quaternion<T> = Same;
        fn from_parts[S: Storage<T, U3> + Stored](w: T as scalar, v: Vector<T, U3, S> as triple)
            -> Quaternion<T> = Stack<-1>;
    }

    impl[T: Entry, const D: usize] Rotation<T, D> {
        fn from_matrix_unchecked(matrix: SMatrix<T, D, D> as matrix) -> Rotation<T, D> = Same;
    }

    impl[T: Entry] UnitQuaternion<T> {
        fn from_quaternion(q: Quaternion<T> as matrix) -> UnitQuaternion<T> = Normalized;
    }

    impl[T: Entry] Rotation3<T> {
        fn from(q: UnitQuaternion<T> as matrix) -> Rotation3<T> = r::matrix_of_quaternion;
    }

    impl[T: Entry] Rotation2<T> {
        fn new(angle: T as scalar) -> Rotation2<T> = MatrixOfAngle;
        fn from(turn: UnitComplex<T> as matrix) -> Rotation2<T> = r::matrix_of_complex;
    }

    impl[T: Entry] UnitComplex<T> {
        fn new(angle: T as scalar) -> UnitComplex<T> = r::complex_of_angle;
        fn from_angle(angle: T as scalar) -> UnitComplex<T> = r::complex_of_angle;
        fn from(turn: Rotation2<T> as matrix) -> UnitComplex<T> = Same;
        fn from_rotation_matrix([&] turn: Rotation2<T> as matrix) -> UnitComplex<T> = Same;
        fn from_cos_sin_unchecked(cos: T as scalar, sin: T as scalar) -> UnitComplex<T> = Stack<1>;
    }

    impl[T: Entry] Matrix3<T> {
        fn from(turn: Rotation3<T> as matrix) -> Matrix3<T> = Same;
        fn from(q: UnitQuaternion<T> as matrix) -> Matrix3<T> = r::matrix_of_quaternion;
    }

    impl[T: Entry] Matrix4<T> {
        fn from(q: UnitQuaternion<T> as pose) -> Matrix4<T> = Homogenised<figure::Quaternion>;
        fn from(turn: Rotation3<T> as pose) -> Matrix4<T> = Homogenised<figure::Matrix>;
        fn from(pose: na::Isometry3<T> as pose) -> Matrix4<T> = Homogenised<figure::Quaternion>;
    }

    impl[T: Entry, R: Single + Kinded + AbstractRotation<T, D>, const D: usize] Isometry<T, R, D> {
        fn from(translation: Translation<T, D> as matrix) -> Isometry<T, R, D> = Shifted;
        fn from(offset: SVector<T, D> as matrix) -> Isometry<T, R, D> = Shifted;
    }
}

/// The shadow of a unit vector is that of the vector.
type Direction<V, M> = Grid<M, <V as Kinded>::Kind>;
type Normalising<V, Taken, Y, Inputs, M, const K: usize> =
    Applied<Normalized, Taken, Y, MadeBy<V, Inputs, M>, M, K>;

#[rules(UnitRules)]
impl<V: Single + Kinded> Unit<V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new_normalize<M: Mode>(
        value: V,
        call: Call<M, (Known<Direction<V, M>>,)>,
    ) -> (
        Self,
        Direction<V, M>,
        Normalising<Self, (Known<Direction<V, M>>,), Direction<V, M>, ((),), M, 1>,
    )
    where
        V: Normed,
    {
        small_body!(
            Normalized, call, Self, Self::new_normalize(value),
            [value matrix,] posed |ws| direction_of(ws, value)
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn try_new<M: Mode>(
        value: V,
        least: V::Norm,
        call: Call<M, (Known<Direction<V, M>>, Ignored)>,
    ) -> (
        Option<Self>,
        Outcome<Direction<V, M>>,
        Normalising<
            Option<Self>,
            (Known<Direction<V, M>>, Ignored),
            Outcome<Direction<V, M>>,
            ((), ()),
            M,
            2,
        >,
    )
    where
        V: Normed<Norm: Entry>,
    {
        #[allow(unused_variables, reason = "the statements do not read `least`")]
        let rule = small_body!(
            Normalized, call, Option<Self>, Self::try_new(value, least),
            [value matrix, least plain,] posed |ws| direction_of(ws, value)
        );
        rule
    }

    fn new_unchecked<M: Mode>(
        value: V,
        call: Call<M, (Direction<V, M>,)>,
    ) -> (Self, Direction<V, M>, Unchanged<Direction<V, M>>) {
        let shadow = call.shadows.0.with_lasting(false);
        (Self::new_unchecked(value), shadow, unchanged())
    }

    fn into_inner<M: Mode>(
        self,
        call: Call<M, (Direction<V, M>,)>,
    ) -> (V, Direction<V, M>, Unchanged<Direction<V, M>>) {
        let shadow = call.shadows.0.with_lasting(false);
        (self.into_inner(), shadow, unchanged())
    }

    fn as_ref<M: Mode>(
        &self,
        call: Call<M, (Direction<V, M>,)>,
    ) -> (&V, Direction<V, M>, Unchanged<Direction<V, M>>) {
        (AsRef::as_ref(self), call.shadows.0, unchanged())
    }
}

#[rules]
impl<T: Entry, R: Single + Kinded + AbstractRotation<T, D>, const D: usize> Isometry<T, R, D> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from_parts<M: Mode>(
        translation: Translation<T, D>,
        rotation: R,
        call: Call<M, (Grid<M, Small<D, 1>>, Grid<M, R::Kind>)>,
    ) -> (
        Self,
        <Self as Listed>::Shadow<M>,
        Swapped<Cot<Grid<M, R::Kind>>, [[M::Number; D]; 1]>,
    ) {
        let shadow = Parts::new((call.shadows.1, call.shadows.0));
        (
            Self::from_parts(translation, rotation),
            shadow,
            Swapped::NEW,
        )
    }
}

type MatrixOfAngle = Chain<r::complex_of_angle, r::matrix_of_complex, 2>;
type MatrixOf<Quaternion> = Chain<Quaternion, r::matrix_of_quaternion, 4>;

macro_rules! constructors {
    ($(
        $turn:ty, $plane:ty, $space:ty:
            $of_angle:ty, $of_scaled_axis:ty, $about:ty, $of_euler_angles:ty;
    )*) => {$(
        small_functions! {
            impl[T: Entry] $turn {
                fn new[S: Storage<T, U3> + Stored](v: Vector<T, U3, S> as triple) -> $turn
                    = $of_scaled_axis;
                fn from_scaled_axis[S: Storage<T, U3> + Stored](v: Vector<T, U3, S> as triple)
                    -> $turn = $of_scaled_axis;
                fn from_axis_angle[S: Storage<T, U3> + Stored](
                    [&] axis: Unit<Vector<T, U3, S>> as triple, angle: T as scalar
                ) -> $turn = $about;
                fn from_euler_angles(roll: T as scalar, pitch: T as scalar, yaw: T as scalar)
                    -> $turn = $of_euler_angles;
            }

            impl[T: Entry] $plane {
                fn new(offset: Vector2<T> as matrix, angle: T as scalar) -> $plane
                    = Placed<$of_angle>;
                fn rotation(angle: T as scalar) -> $plane = $of_angle;
                fn translation(x: T as scalar, y: T as scalar) -> $plane = Shifted;
            }

            impl[T: Entry] $space {
                fn new(offset: Vector3<T> as matrix, v: Vector3<T> as matrix) -> $space
                    = Placed<$of_scaled_axis>;
                fn rotation(v: Vector3<T> as matrix) -> $space = $of_scaled_axis;
                fn translation(x: T as scalar, y: T as scalar, z: T as scalar) -> $space = Shifted;
            }
        }
    )*};
}

constructors! {
    UnitQuaternion<T>, na::Isometry2<T>, na::Isometry3<T>:
        r::complex_of_angle, r::quaternion_of_scaled_axis, r::quaternion_about,
        r::quaternion_of_euler_angles;
    Rotation3<T>, na::IsometryMatrix2<T>, na::IsometryMatrix3<T>:
        MatrixOfAngle, MatrixOf<r::quaternion_of_scaled_axis>, r::matrix_about,
        MatrixOf<r::quaternion_of_euler_angles>;
}

/// The methods that every motion has, and then its own.
macro_rules! motion {
    ($generics:tt $trait:ident for $type:ty, $figure:ty, $size:tt; $($own:tt)*) => {
        small_methods! {
            impl $generics $trait for $type {
                fn inverse([&] a) -> $type = Inverted<$figure>, else posed |ws| a.inverse(ws);
                fn transform_point([&] a, [&] point: Point<T, $size> as pose) -> Point<T, $size>
                    = Composed<$figure, figure::Position, figure::Position, 1, 1>,
                    else posed |ws| a.after(ws, point);
                fn inverse_transform_point([&] a, [&] point: Point<T, $size> as pose)
                    -> Point<T, $size>
                    = Composed<$figure, figure::Position, figure::Position, -1, 1>,
                    else posed |ws| a.inverse(ws).after(ws, point);
                $($own)*
            }
        }
    };
}

/// The same, for a motion that turns vectors.
macro_rules! turning_motion {
    ($generics:tt $trait:ident for $type:ty, $figure:ty, $size:tt; $($own:tt)*) => {
        motion! {
            $generics $trait for $type, $figure, $size;
            fn transform_vector([&] a, [&] v: SVector<T, $size> as pose) -> SVector<T, $size>
                = Composed<$figure, figure::Direction, figure::Direction, 1, 1>,
                else posed |ws| a.after(ws, v);
            fn inverse_transform_vector([&] a, [&] v: SVector<T, $size> as pose)
                -> SVector<T, $size>
                = Composed<$figure, figure::Direction, figure::Direction, -1, 1>,
                else posed |ws| a.inverse(ws).after(ws, v);
            $($own)*
        }
    };
}

type Rigid<R> = figure::Rigid<<R as Single>::Figure>;

motion! {
    [T: Entry, const D: usize] TranslationProducts for Translation<T, D>, figure::Position, D;
}
turning_motion! {
    [T: Entry, const D: usize] RotationProducts for Rotation<T, D>, figure::Matrix, D;
}
turning_motion! {
    [T: Entry] QuaternionProducts for UnitQuaternion<T>, figure::Quaternion, 3;
}
turning_motion! {
    [T: Entry] ComplexProducts for UnitComplex<T>, figure::Complex, 2;
}
turning_motion! {
    [T: Entry, R: Single + Kinded + AbstractRotation<T, D>, const D: usize] IsometryProducts
        for Isometry<T, R, D>, Rigid<R>, D;
    fn inv_mul([&] a, [&] b: Isometry<T, R, D> as pose) -> Isometry<T, R, D>
        = Composed<Rigid<R>, Rigid<R>, Rigid<R>, -1, 1>, else posed |ws| a.inverse(ws).after(ws, b);
}

/// The rotation from the first operand to the second.
type Between<Turn> = Flipped<Composed<Turn, Turn, Turn, 1, -1>>;
type Slerp = Completed<r::quaternion_slerp, 10, 4>;

/// Between ends that are a half turn apart, rounding decides the arc, so nalgebra's test is
/// repeated.
#[inline]
fn slerp<T: Entry>(a: &UnitQuaternion<T>, b: &UnitQuaternion<T>) -> Slerp {
    let sign = if a.dot(b).wide() < 0.0 { -1.0 } else { 1.0 };
    Completed(r::quaternion_slerp {}, sign)
}

macro_rules! in_a_corner {
    ($($trait:ident $type:ident $side:literal;)*) => {
        small_methods! {$(
            impl[T: Entry, const D: usize] $trait for $type<T, D> {
                fn to_homogeneous([&] a) -> Square<T, D> where [
                    Const<D>: DimNameAdd<U1>,
                    DefaultAllocator: Allocator<Sides<D>, Sides<D>>,
                    Owned<T, Sides<D>, Sides<D>>: Stored
                ] = Corner<$side>;
            }
        )*}
    };
}
in_a_corner!(TranslationMatrix Translation -1; RotationMatrix Rotation 1;);

small_methods! {
    impl[T: Entry, D: DimNameAdd<U1>] PointForms for OPoint<T, D> where [
        DefaultAllocator: Allocator<D> + Allocator<DimNameSum<D, U1>>,
        Owned<T, D>: Stored,
        Owned<T, DimNameSum<D, U1>>: Stored
    ] {
        fn to_homogeneous([&] a) -> OVector<T, DimNameSum<D, U1>> = Same;
    }

    impl[T: Entry] SmallQuaternion for Quaternion<T> {
        fn norm([&] q) -> T = Length;
        fn magnitude([&] q) -> T = Length;
        fn norm_squared([&] q) -> T = Squares;
        fn dot([&] a, [&] b: Quaternion<T> as matrix) -> T = Dot;
        fn scalar([&] q) -> T = Cut => Cut((3, 0));
        fn imag([&] q) -> Vector3<T> = Same;
        fn vector([&] q) -> na::MatrixView<'_, T, U3, U1, U1, na::U4> = Same;
        fn as_vector([&] q) -> &Vector4<T> = Same;
        fn normalize([&] q) -> Quaternion<T> = Normalized;
        fn conjugate([&] q) -> Quaternion<T> = r::quaternion_conjugate;
        fn ln([&] q) -> Quaternion<T> = r::quaternion_logarithm;
    }

    impl[T: Entry] QuaternionForms for UnitQuaternion<T> {
        fn quaternion([&] q) -> &Quaternion<T> = Same;
        fn conjugate([&] q) -> UnitQuaternion<T> = r::quaternion_conjugate;
        fn to_rotation_matrix(q) -> Rotation3<T> = r::matrix_of_quaternion;
        fn to_homogeneous(q) -> Matrix4<T> = Homogenised<figure::Quaternion>;
        fn scaled_axis([&] q) -> Vector3<T> = r::quaternion_scaled_axis;
        fn ln([&] q) -> Quaternion<T> = Chain<r::quaternion_scaled_axis, Same, 3>;
        fn angle([&] q) -> T = Angle;
        fn rotation_to([&] a, [&] b: UnitQuaternion<T> as matrix) -> UnitQuaternion<T>
            = Between<figure::Quaternion>;
        fn angle_to([&] a, [&] b: UnitQuaternion<T> as matrix) -> T
            = Chain<Between<figure::Quaternion>, Angle, 4>;
        fn lerp([&] a, [&] b: UnitQuaternion<T> as matrix, share: T as scalar) -> Quaternion<T>
            = Blend;
        fn nlerp([&] a, [&] b: UnitQuaternion<T> as matrix, share: T as scalar)
            -> UnitQuaternion<T> = Chain<Blend, Normalized, 4>;
        fn slerp([&] a, [&] b: UnitQuaternion<T> as matrix, share: T as scalar)
            -> UnitQuaternion<T> = Slerp => slerp(a, b);
    }

    impl[T: Entry] SpaceRotationForms for Rotation3<T> {
        fn rotation_to([&] a, [&] b: Rotation3<T> as matrix) -> Rotation3<T>
            = Between<figure::Matrix>;
        fn scaled_axis([&] a) -> Vector3<T> = Completed<r::matrix_scaled_axis, 10, 3>
            => Completed(r::matrix_scaled_axis {}, epsilon::<T>());
    }

    impl[T: Entry] ComplexForms for UnitComplex<T> {
        fn conjugate([&] z) -> UnitComplex<T> = Inverted<figure::Complex>;
        fn to_rotation_matrix(z) -> Rotation2<T> = r::matrix_of_complex;
        fn to_homogeneous(z) -> Matrix3<T> = Homogenised<figure::Complex>;
        fn angle([&] z) -> T = r::complex_angle;
        fn rotation_to([&] a, [&] b: UnitComplex<T> as matrix) -> UnitComplex<T>
            = Between<figure::Complex>;
        fn cos_angle([&] z) -> T = Same;
        fn sin_angle([&] z) -> T = Cut => Cut((1, 0));
    }

    impl[T: Entry, const D: usize] RotationForms for Rotation<T, D> {
        fn matrix([&] a) -> &SMatrix<T, D, D> = Same;
        fn into_inner(a) -> SMatrix<T, D, D> = Same;
        fn transpose([&] a) -> Rotation<T, D> = Transpose;
    }
}

macro_rules! homogeneous {
    ($($trait:ident $type:ty, $matrix:ty, $figure:ident;)*) => {
        small_methods! {$(
            impl[T: Entry] $trait for $type {
                fn to_homogeneous([&] a) -> $matrix = Homogenised<figure::$figure>;
                fn to_matrix([&] a) -> $matrix = Homogenised<figure::$figure>;
            }
        )*}
    };
}

homogeneous! {
    PlaneIsometry na::Isometry2<T>, Matrix3<T>, Complex;
    SpaceIsometry na::Isometry3<T>, Matrix4<T>, Quaternion;
    PlaneMatrixIsometry na::IsometryMatrix2<T>, Matrix3<T>, Matrix;
    SpaceMatrixIsometry na::IsometryMatrix3<T>, Matrix4<T>, Matrix;
}

macro_rules! distances {
    ($($name:ident $operation:ident),*) => {
        #[rules(from("nalgebra::"))]
        impl Free {$(
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $name<T: Entry, M: Mode, const D: usize>(
                a: &Point<T, D>,
                b: &Point<T, D>,
                call: Call<M, (Known<Grid<M, Small<D, 1>>>, Known<Grid<M, Small<D, 1>>>)>,
            ) -> (
                T,
                Real<M>,
                small_pullback!($operation, T, [matrix Point<T, D>, matrix Point<T, D>,]),
            ) {
                small_body!($operation, call, T, na::$name(a, b), [a matrix, b matrix,])
            }
        )*}
    };
}
distances!(distance Length, distance_squared Squares);
