//! The constructors and methods of rotations, translations and isometries.

use na::{
    AbstractRotation, DimNameAdd, DimNameSum, Isometry, Matrix3, Matrix4, Point, Quaternion,
    Rotation, Rotation2, Rotation3, SMatrix, SVector, Translation, U3, Unit, UnitComplex,
    UnitQuaternion, Vector2, Vector3,
};

use super::super::common::*;
use super::{Made, MadeBy, Posed, Single};
use crate::rules::grid::{Form, Pose, Turn, rotations as r};

pub mod prelude {
    pub use super::{
        ComplexAngles as _, ComplexMotion as _, EulerOfMatrix as _, EulerOfQuaternion as _,
        IsometryMotion as _, PlaneAngles as _, PlaneIsometry as _, PlaneMatrixIsometry as _,
        QuaternionAngles as _, QuaternionMotion as _, RotationMotion as _, SpaceAngles as _,
        SpaceIsometry as _, SpaceMatrixIsometry as _, TranslationMotion as _,
    };
}

fn by_scaled_axis<'a, M: Mode>(ws: &'a Workspace, vector: Operand<M>) -> Turn<'a, M> {
    Turn(Form::Quaternion, r::quaternion_of_scaled_axis(ws, vector))
}

fn by_angle<'a, M: Mode>(ws: &'a Workspace, angle: Operand<M>) -> Turn<'a, M> {
    Turn(Form::Complex, r::complex_of_angle(ws, angle))
}

/// The given `share` of the way round.
fn part_of<'a, M: Mode>(
    ws: &'a Workspace,
    rotation: Pose<'a, M>,
    share: Operand<M>,
) -> Pose<'a, M> {
    let axis = r::quaternion_scaled_axis(ws, rotation.entries());
    by_scaled_axis(
        ws,
        Operand::computed(ws, axis.shape(), |out| out.add_multiple(share, axis)),
    )
    .into()
}

macro_rules! rotations_of_space {
    ($($type:ty, $form:ident $about:ident;)*) => {$(
        posed_functions! {
            impl[T: Entry] $type {
                fn new[S: Storage<T, U3>](vector: Vector<T, U3, S> as matrix) -> Self { |ws| by_scaled_axis(ws, vector) }
                fn from_scaled_axis[S: Storage<T, U3>](vector: Vector<T, U3, S> as matrix) -> Self {
                    |ws| by_scaled_axis(ws, vector)
                }
                fn from_axis_angle[S: Storage<T, U3>](axis: &Unit<Vector<T, U3, S>> as matrix, angle: T as scalar) -> Self {
                    |ws| Turn(Form::$form, r::$about(ws, axis, angle))
                }
                fn from_euler_angles(roll: T as scalar, pitch: T as scalar, yaw: T as scalar) -> Self {
                    |ws| Turn(Form::Quaternion, r::quaternion_of_euler_angles(ws, roll, pitch, yaw))
                }
            }
        }
    )*};
}
rotations_of_space!(UnitQuaternion<T>, Quaternion quaternion_about; Rotation3<T>, Matrix matrix_about;);

macro_rules! isometries {
    ($($plane:ty, $space:ty;)*) => {$(
        posed_functions! {
            impl[T: Entry] $plane {
                fn new(offset: Vector2<T> as matrix, angle: T as scalar) -> Self { |ws| Pose::new(by_angle(ws, angle), offset) }
                fn rotation(angle: T as scalar) -> Self { |ws| by_angle(ws, angle) }
                fn translation(x: T as scalar, y: T as scalar) -> Self { |ws| column_of(ws, &[x, y]) }
            }

            impl[T: Entry] $space {
                fn new(offset: Vector3<T> as matrix, vector: Vector3<T> as matrix) -> Self {
                    |ws| Pose::new(by_scaled_axis(ws, vector), offset)
                }
                fn rotation(vector: Vector3<T> as matrix) -> Self { |ws| by_scaled_axis(ws, vector) }
                fn translation(x: T as scalar, y: T as scalar, z: T as scalar) -> Self { |ws| column_of(ws, &[x, y, z]) }
            }
        }
    )*};
}
isometries!(na::Isometry2<T>, na::Isometry3<T>; na::IsometryMatrix2<T>, na::IsometryMatrix3<T>;);

posed_functions! {
    impl[T: Entry] UnitQuaternion<T> {
        fn from_quaternion(q: Quaternion<T> as matrix) -> Self { |ws| direction_of(ws, q) }
        fn from_rotation_matrix(rotation: &Rotation3<T> as matrix) -> Self { |_| Turn(Form::Matrix, rotation) }
        fn from(rotation: Rotation3<T> as pose) -> Self { |_| rotation }
    }

    impl[T: Entry] Rotation3<T> {
        fn from(q: UnitQuaternion<T> as pose) -> Self { |_| q }
    }

    impl[T: Entry] Rotation2<T> {
        fn new(angle: T as scalar) -> Self { |ws| by_angle(ws, angle) }
    }

    impl[T: Entry] UnitComplex<T> {
        fn new(angle: T as scalar) -> Self { |ws| by_angle(ws, angle) }
        fn from_angle(angle: T as scalar) -> Self { |ws| by_angle(ws, angle) }
        fn from_rotation_matrix(rotation: &Rotation2<T> as matrix) -> Self { |_| Turn(Form::Matrix, rotation) }
    }

    impl[T: Entry, const D: usize] Rotation<T, D> {
        fn from_matrix_unchecked(matrix: SMatrix<T, D, D> as matrix) -> Self { |_| matrix }
    }

    impl[T: Entry] Matrix3<T> {
        fn from(rotation: Rotation3<T> as matrix) -> Self { |_| rotation }
        fn from(q: UnitQuaternion<T> as matrix) -> Self { |ws| r::matrix_of_quaternion(ws, q) }
    }

    impl[T: Entry] Matrix4<T> {
        fn from(pose: na::Isometry3<T> as pose) -> Self { |ws| pose.homogeneous(ws, 3) }
    }

    impl[T: Entry, R: Single + AbstractRotation<T, D>, const D: usize] Isometry<T, R, D> {
        fn from_parts(translation: Translation<T, D> as pose, rotation: R as pose) -> Self { |ws| translation.after(ws, rotation) }
        fn from(translation: Translation<T, D> as matrix) -> Self { |_| translation }
        fn from(offset: SVector<T, D> as matrix) -> Self { |_| offset }
    }
}

/// The methods that every motion has, and then its own.
macro_rules! motion {
    ([$($generics:tt)*] $trait:ident for $type:ty, $size:expr; $($own:tt)*) => {
        posed_methods! {
            impl[$($generics)*] $trait for $type {
                fn inverse([&] a) -> $type { |ws| a.inverse(ws) }
                fn transform_point([&] a, point: &Point<T, $size> as pose) -> Point<T, $size> { |ws| a.after(ws, point) }
                fn inverse_transform_point([&] a, point: &Point<T, $size> as pose) -> Point<T, $size> {
                    |ws| a.inverse(ws).after(ws, point)
                }
                $($own)*
            }
        }
    };
}

/// The same, for a motion that turns vectors.
macro_rules! turning_motion {
    ($generics:tt $trait:ident for $type:ty, $size:expr; $($own:tt)*) => {
        motion! {
            $generics $trait for $type, $size;
            fn transform_vector([&] a, v: &SVector<T, $size> as pose) -> SVector<T, $size> { |ws| a.after(ws, v) }
            fn inverse_transform_vector([&] a, v: &SVector<T, $size> as pose) -> SVector<T, $size> {
                |ws| a.inverse(ws).after(ws, v)
            }
            $($own)*
        }
    };
}

type Homogeneous<T, const D: usize> =
    OMatrix<T, DimNameSum<Const<D>, U1>, DimNameSum<Const<D>, U1>>;

motion! {
    [T: Entry, const D: usize] TranslationMotion for Translation<T, D>, D;
    fn to_homogeneous([&] a) -> Homogeneous<T, D>
    where [Const<D>: DimNameAdd<U1>, DefaultAllocator: Allocator<DimNameSum<Const<D>, U1>, DimNameSum<Const<D>, U1>>] {
        |ws| a.homogeneous(ws, D)
    }
}

turning_motion! {
    [T: Entry, const D: usize] RotationMotion for Rotation<T, D>, D;
    fn matrix([&] a) -> &SMatrix<T, D, D> { |_| a }
    fn into_inner(a) -> SMatrix<T, D, D> { |_| a }
    fn transpose([&] a) -> Rotation<T, D> { |ws| a.inverse(ws) }
    fn to_homogeneous([&] a) -> Homogeneous<T, D>
    where [Const<D>: DimNameAdd<U1>, DefaultAllocator: Allocator<DimNameSum<Const<D>, U1>, DimNameSum<Const<D>, U1>>] {
        |ws| a.homogeneous(ws, D)
    }
}

turning_motion! {
    [T: Entry] QuaternionMotion for UnitQuaternion<T>, 3;
    fn quaternion([&] a) -> &Quaternion<T> { |_| a }
    fn conjugate([&] a) -> UnitQuaternion<T> { |ws| a.inverse(ws) }
    fn to_rotation_matrix(a) -> Rotation3<T> { |_| a }
    fn to_homogeneous(a) -> Matrix4<T> { |ws| a.homogeneous(ws, 3) }
    fn rotation_to([&] a, b: &UnitQuaternion<T> as pose) -> UnitQuaternion<T> { |ws| b.after(ws, a.inverse(ws)) }
    fn scaled_axis([&] a) -> Vector3<T> { |ws| r::quaternion_scaled_axis(ws, a.entries()) }
    fn axis([&] a) -> Option<Unit<Vector3<T>>> { |ws| direction_of(ws, r::quaternion_scaled_axis(ws, a.entries())) }
    fn powf([&] a, share: T as scalar) -> UnitQuaternion<T> { |ws| part_of(ws, a, share) }
    fn slerp([&] a, b: &UnitQuaternion<T> as matrix, share: T as scalar) -> UnitQuaternion<T> {
        |ws| r::quaternion_slerp(ws, a.entries(), b, share)
    }
}

turning_motion! {
    [T: Entry] ComplexMotion for UnitComplex<T>, 2;
    fn to_rotation_matrix(a) -> Rotation2<T> { |_| a }
    fn to_homogeneous(a) -> Matrix3<T> { |ws| a.homogeneous(ws, 2) }
    fn rotation_to([&] a, b: &UnitComplex<T> as pose) -> UnitComplex<T> { |ws| b.after(ws, a.inverse(ws)) }
}

turning_motion! {
    [T: Entry, R: Single + AbstractRotation<T, D>, const D: usize] IsometryMotion for Isometry<T, R, D>, D;
    fn inv_mul([&] a, b: &Isometry<T, R, D> as pose) -> Isometry<T, R, D> { |ws| a.inverse(ws).after(ws, b) }
}

macro_rules! homogeneous {
    ($($trait:ident $type:ty, $matrix:ty, $size:literal;)*) => {$(
        posed_methods! {
            impl[T: Entry] $trait for $type {
                fn to_homogeneous([&] a) -> $matrix { |ws| a.homogeneous(ws, $size) }
                fn to_matrix([&] a) -> $matrix { |ws| a.homogeneous(ws, $size) }
            }
        }
    )*};
}
homogeneous! {
    PlaneIsometry na::Isometry2<T>, Matrix3<T>, 2;
    SpaceIsometry na::Isometry3<T>, Matrix4<T>, 3;
    PlaneMatrixIsometry na::IsometryMatrix2<T>, Matrix3<T>, 2;
    SpaceMatrixIsometry na::IsometryMatrix3<T>, Matrix4<T>, 3;
}

/// The entries of the rotation from `a` to `b`.
fn between<'a, M: Mode>(
    ws: &'a Workspace,
    form: Form,
    a: Operand<'a, M>,
    b: Operand<'a, M>,
) -> Operand<'a, M> {
    Pose::from(Turn(form, b))
        .after(ws, Pose::from(Turn(form, a)).inverse(ws))
        .entries()
}

macro_rules! angles {
    ($($trait:ident $type:ty, $form:ident, |$ws:ident, $a:ident| $angle:expr; {$($own:tt)*})*) => {$(
        reading_rules! {
            impl[T: Entry] $trait for $type {
                fn angle($a) -> scalar T { |out| out.add(1.0, { let $ws = out.ws; $angle }.place) }
                fn angle_to(from, to: &$type as matrix) -> scalar T {
                    |out| {
                        let ($ws, $a) = (out.ws, between(out.ws, Form::$form, from, to));
                        out.add(1.0, $angle.place);
                    }
                }
                $($own)*
            }
        }
    )*};
}

angles! {
    QuaternionAngles UnitQuaternion<T>, Quaternion, |ws, a| r::quaternion_angle(ws, a); {}
    PlaneAngles Rotation2<T>, Matrix, |ws, a| r::complex_angle(ws, a.column(0)); {}
    ComplexAngles UnitComplex<T>, Complex, |ws, a| r::complex_angle(ws, a); {
        fn cos_angle(a) -> scalar T { |out| out.add(1.0, a.place.row(0)) }
        fn sin_angle(a) -> scalar T { |out| out.add(1.0, a.place.row(1)) }
    }
    SpaceAngles Rotation3<T>, Matrix, |ws, a| r::matrix_angle(ws, a.diagonal()); {
        fn scaled_axis(a) -> matrix Vector3<T> { |out| out.add(1.0, r::matrix_scaled_axis(out.ws, a).place) }
    }
}

type Angles<M> = (Real<M>, Real<M>, Real<M>);

macro_rules! euler_angles {
    ($($trait:ident $type:ty, $form:ident;)*) => {$(
        #[rules($trait)]
        impl<T: Entry> $type {
            fn euler_angles<M: Mode>(&self, call: Call<M, (Grid<M>,)>) -> ((T, T, T), Angles<M>, ReplayFrom<Angles<M>, ((),)>) {
                let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
                let matrix = Turn(Form::$form, call.shadows.0.with(self)).as_form(ws, Form::Matrix);
                replay.reading(ws, self.euler_angles(), At::new(r::matrix_euler_angles(ws, matrix).place.at(0, 0).0))
            }
        }
    )*};
}
euler_angles!(EulerOfQuaternion UnitQuaternion<T>, Quaternion; EulerOfMatrix Rotation3<T>, Matrix;);
