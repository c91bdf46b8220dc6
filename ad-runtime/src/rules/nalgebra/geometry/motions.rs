//! The constructors and methods of rotations, translations and isometries.

use na::{
    AbstractRotation, DimNameAdd, DimNameSum, Isometry, Matrix3, Matrix4, Point, Quaternion,
    Rotation, Rotation2, Rotation3, SMatrix, SVector, Translation, U3, Unit, UnitComplex,
    UnitQuaternion, Vector2, Vector3,
};

use super::super::common::*;
use super::{Made, MadeBy, Posed, Rigid, Single, overlap};
use crate::protocol::ValMut;
use crate::rules::grid::{Form, Pose, Turn, rotations as r};

pub mod prelude {
    pub use super::{
        ComplexMotion as _, IsometryMotion as _, IsometryUpdates as _, PlaneIsometry as _,
        PlaneMatrixIsometry as _, QuaternionMotion as _, RotationMotion as _, SpaceIsometry as _,
        SpaceMatrixIsometry as _, SpaceRotation as _, TranslationMotion as _,
    };
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn by_scaled_axis<'a, M: Mode>(ws: &'a Workspace, vector: Operand<M>) -> Turn<'a, M> {
    Turn(Form::Quaternion, r::quaternion_of_scaled_axis(ws, vector))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn by_angle<'a, M: Mode>(ws: &'a Workspace, angle: Operand<M>) -> Turn<'a, M> {
    Turn(Form::Complex, r::complex_of_angle(ws, angle))
}

/// The given `share` of the way round a scaled `axis`.
pub(super) fn part_of<'a, M: Mode>(
    ws: &'a Workspace,
    axis: Operand<M>,
    share: Operand<M>,
) -> Turn<'a, M> {
    by_scaled_axis(ws, multiple_of(ws, share, axis))
}

/// A rotation's quaternion in `f64` with its derivative, and as nalgebra computes it in `T`.
fn quaternions<'a, T: Entry, M: Mode>(
    ws: &'a Workspace,
    pose: Pose<'a, M>,
) -> (Operand<'a, M>, Quaternion<T>) {
    let turn @ Turn(form, entries) = pose.turn.expect("it is a rotation");
    let entry = |row, col| T::__narrow(entries.values.get(row, col));
    let narrow = match form {
        Form::Matrix => {
            *UnitQuaternion::from(Rotation3::from_matrix_unchecked(Matrix3::from_fn(entry)))
        }
        _ => na::Vector4::from_fn(entry).into(),
    };
    (turn.as_form(ws, Form::Quaternion), narrow)
}

/// Between ends that are a half turn apart, rounding decides the arc, so nalgebra's test is
/// repeated.
pub(super) fn slerp<'a, T: Entry, M: Mode>(
    ws: &'a Workspace,
    ends: [Pose<'a, M>; 2],
    share: Operand<M>,
) -> Turn<'a, M> {
    let [a, b] = ends.map(|end| quaternions::<T, M>(ws, end));
    let agreement = |(wide, narrow): (Operand<M>, Quaternion<T>)| {
        overlap(narrow.coords.map(|x| x.wide()).into(), wide.values).signum()
    };
    let arc = if a.1.dot(&b.1).wide() < 0.0 {
        -1.0
    } else {
        1.0
    };
    let sign = arc * agreement(a) * agreement(b);
    let between = r::quaternion_slerp(ws, a.0, b.0, share, Operand::number(&sign));
    Turn(Form::Quaternion, between)
}

pub(super) fn matrix_scaled_axis<'a, T: Entry, M: Mode>(
    ws: &'a Workspace,
    matrix: Operand<M>,
) -> Operand<'a, M> {
    r::matrix_scaled_axis(ws, matrix, Operand::number(&epsilon::<T>()))
}

pub(super) fn blend<'a, M: Mode>(
    ws: &'a Workspace,
    a: Operand<M>,
    b: Operand<M>,
    share: Operand<M>,
) -> Operand<'a, M> {
    Operand::computed(ws, a.shape(), |out| add_blend(out, a, b, share))
}

macro_rules! rotations_of_space {
    ($($type:ty, $form:ident $about:ident;)*) => {$(
        posed_functions! {
            impl[T: Entry] $type {
                fn new[S: Storage<T, U3>](vector: Vector<T, U3, S> as matrix) -> Self {
                    |ws| by_scaled_axis(ws, vector)
                }
                fn from_scaled_axis[S: Storage<T, U3>](vector: Vector<T, U3, S> as matrix) -> Self {
                    |ws| by_scaled_axis(ws, vector)
                }
                fn from_axis_angle[S: Storage<T, U3>](
                    axis: &Unit<Vector<T, U3, S>> as matrix, angle: T as scalar
                ) -> Self {
                    |ws| Turn(Form::$form, r::$about(ws, axis, angle))
                }
                fn from_euler_angles(
                    roll: T as scalar, pitch: T as scalar, yaw: T as scalar
                ) -> Self {
                    |ws| Turn(Form::Quaternion, r::quaternion_of_euler_angles(ws, roll, pitch, yaw))
                }
            }
        }
    )*};
}
rotations_of_space!(
    UnitQuaternion<T>, Quaternion quaternion_about; Rotation3<T>, Matrix matrix_about;
);

macro_rules! isometries {
    ($($plane:ty, $space:ty;)*) => {$(
        posed_functions! {
            impl[T: Entry] $plane {
                fn new(offset: Vector2<T> as matrix, angle: T as scalar) -> Self {
                    |ws| Pose::new(by_angle(ws, angle), offset)
                }
                fn rotation(angle: T as scalar) -> Self { |ws| by_angle(ws, angle) }
                fn translation(x: T as scalar, y: T as scalar) -> Self {
                    |ws| column_of(ws, &[x, y])
                }
            }

            impl[T: Entry] $space {
                fn new(offset: Vector3<T> as matrix, vector: Vector3<T> as matrix) -> Self {
                    |ws| Pose::new(by_scaled_axis(ws, vector), offset)
                }
                fn rotation(vector: Vector3<T> as matrix) -> Self {
                    |ws| by_scaled_axis(ws, vector)
                }
                fn translation(x: T as scalar, y: T as scalar, z: T as scalar) -> Self {
                    |ws| column_of(ws, &[x, y, z])
                }
            }
        }
    )*};
}
isometries!(na::Isometry2<T>, na::Isometry3<T>; na::IsometryMatrix2<T>, na::IsometryMatrix3<T>;);

posed_functions! {
    impl[T: Entry] UnitQuaternion<T> {
        fn from_quaternion(q: Quaternion<T> as matrix) -> Self { |ws| direction_of(ws, q) }
        fn from_rotation_matrix(rotation: &Rotation3<T> as matrix) -> Self {
            |_| Turn(Form::Matrix, rotation)
        }
        fn from(rotation: Rotation3<T> as pose) -> Self { |_| rotation }
    }

    impl[T: Entry] Rotation3<T> {
        fn from(q: UnitQuaternion<T> as pose) -> Self { |_| q }
    }

    impl[T: Entry] Rotation2<T> {
        fn new(angle: T as scalar) -> Self { |ws| by_angle(ws, angle) }
        fn from(turn: UnitComplex<T> as pose) -> Self { |_| turn }
    }

    impl[T: Entry] UnitComplex<T> {
        fn new(angle: T as scalar) -> Self { |ws| by_angle(ws, angle) }
        fn from(turn: Rotation2<T> as pose) -> Self { |_| turn }
        fn from_angle(angle: T as scalar) -> Self { |ws| by_angle(ws, angle) }
        fn from_cos_sin_unchecked(cos: T as scalar, sin: T as scalar) -> Self {
            |ws| column_of(ws, &[cos, sin])
        }
        fn from_rotation_matrix(rotation: &Rotation2<T> as matrix) -> Self {
            |_| Turn(Form::Matrix, rotation)
        }
    }

    impl[T: Entry, const D: usize] Rotation<T, D> {
        fn from_matrix_unchecked(matrix: SMatrix<T, D, D> as matrix) -> Self { |_| matrix }
    }

    impl[T: Entry] Matrix3<T> {
        fn from(rotation: Rotation3<T> as matrix) -> Self { |_| rotation }
        fn from(q: UnitQuaternion<T> as matrix) -> Self { |ws| r::matrix_of_quaternion(ws, q) }
    }

    impl[T: Entry] Matrix4<T> {
        fn from(turn: UnitQuaternion<T> as pose) -> Self { |ws| turn.homogeneous(ws, 3) }
        fn from(turn: Rotation3<T> as pose) -> Self { |ws| turn.homogeneous(ws, 3) }
        fn from(pose: na::Isometry3<T> as pose) -> Self { |ws| pose.homogeneous(ws, 3) }
    }

    impl[T: Entry, R: Single + AbstractRotation<T, D>, const D: usize] Isometry<T, R, D> {
        fn from_parts(translation: Translation<T, D> as pose, rotation: R as pose) -> Self {
            |ws| translation.after(ws, rotation)
        }
        fn from(translation: Translation<T, D> as matrix) -> Self { |_| translation }
        fn from(offset: SVector<T, D> as matrix) -> Self { |_| offset }
        fn rotation_wrt_point(turn: R as pose, centre: Point<T, D> as pose) -> Self {
            |ws| centre.after(ws, turn).after(ws, centre.inverse(ws))
        }
    }
}

/// The methods that every motion has, and then its own.
macro_rules! motion {
    ([$($generics:tt)*] $trait:ident for $type:ty, $size:expr; $($own:tt)*) => {
        posed_methods! {
            impl[$($generics)*] $trait for $type {
                fn inverse([&] a) -> $type { |ws| a.inverse(ws) }
                fn transform_point([&] a, point: &Point<T, $size> as pose) -> Point<T, $size> {
                    |ws| a.after(ws, point)
                }
                fn inverse_transform_point(
                    [&] a, point: &Point<T, $size> as pose
                ) -> Point<T, $size> {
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
            fn transform_vector([&] a, v: &SVector<T, $size> as pose) -> SVector<T, $size> {
                |ws| a.after(ws, v)
            }
            fn inverse_transform_vector([&] a, v: &SVector<T, $size> as pose) -> SVector<T, $size> {
                |ws| a.inverse(ws).after(ws, v)
            }
            $($own)*
        }
    };
}

pub(super) type Square<T, const D: usize> =
    OMatrix<T, DimNameSum<Const<D>, U1>, DimNameSum<Const<D>, U1>>;

motion! {
    [T: Entry, const D: usize] TranslationMotion for Translation<T, D>, D;
    fn to_homogeneous([&] a) -> Square<T, D>
    where [
        Const<D>: DimNameAdd<U1>,
        DefaultAllocator: Allocator<DimNameSum<Const<D>, U1>, DimNameSum<Const<D>, U1>>
    ] {
        |ws| a.homogeneous(ws, D)
    }
}

turning_motion! {
    [T: Entry, const D: usize] RotationMotion for Rotation<T, D>, D;
    fn matrix([&] a) -> &SMatrix<T, D, D> { |_| a }
    fn into_inner(a) -> SMatrix<T, D, D> { |_| a }
    fn transpose([&] a) -> Rotation<T, D> { |ws| a.inverse(ws) }
    fn to_homogeneous([&] a) -> Square<T, D>
    where [
        Const<D>: DimNameAdd<U1>,
        DefaultAllocator: Allocator<DimNameSum<Const<D>, U1>, DimNameSum<Const<D>, U1>>
    ] {
        |ws| a.homogeneous(ws, D)
    }
}

turning_motion! {
    [T: Entry] QuaternionMotion for UnitQuaternion<T>, 3;
    fn quaternion([&] a) -> &Quaternion<T> { |_| a }
    fn conjugate([&] a) -> UnitQuaternion<T> { |ws| a.inverse(ws) }
    fn to_rotation_matrix(a) -> Rotation3<T> { |_| a }
    fn to_homogeneous(a) -> Matrix4<T> { |ws| a.homogeneous(ws, 3) }
    fn rotation_to([&] a, b: &UnitQuaternion<T> as pose) -> UnitQuaternion<T> {
        |ws| b.after(ws, a.inverse(ws))
    }
    fn scaled_axis([&] a) -> Vector3<T> { |ws| r::quaternion_scaled_axis(ws, a.entries()) }
    fn axis([&] a) -> Option<Unit<Vector3<T>>> {
        |ws| direction_of(ws, r::quaternion_scaled_axis(ws, a.entries()))
    }
    fn powf([&] a, share: T as scalar) -> UnitQuaternion<T> {
        |ws| part_of(ws, r::quaternion_scaled_axis(ws, a.entries()), share)
    }
    fn slerp([&] a, b: &UnitQuaternion<T> as pose, share: T as scalar) -> UnitQuaternion<T> {
        |ws| slerp::<T, M>(ws, [a, b], share)
    }
    fn try_slerp(
        [&] a, b: &UnitQuaternion<T> as pose, share: T as scalar, _least: T as plain
    ) -> Option<UnitQuaternion<T>> {
        |ws| slerp::<T, M>(ws, [a, b], share)
    }
    fn nlerp([&] a, b: &UnitQuaternion<T> as matrix, share: T as scalar) -> UnitQuaternion<T> {
        |ws| direction_of(ws, blend(ws, a.entries(), b, share))
    }
    fn lerp([&] a, b: &UnitQuaternion<T> as matrix, share: T as scalar) -> Quaternion<T> {
        |ws| blend(ws, a.entries(), b, share)
    }
    fn append_axisangle_linearized([&] a, vector: &Vector3<T> as matrix) -> UnitQuaternion<T> {
        |ws| {
            let step = stacked(ws, vector, Operand::constant(Values::column_of(&[2.0])));
            direction_of(ws, r::quaternion_product(ws, step, a.entries()))
        }
    }
    fn ln([&] a) -> Quaternion<T> {
        |ws| stacked(
            ws,
            r::quaternion_scaled_axis(ws, a.entries()),
            Operand::constant(Values::column_of(&[0.0]))
        )
    }
}

posed_methods! {
    impl[T: Entry] SpaceRotation for Rotation3<T> {
        fn rotation_to([&] a, b: &Rotation3<T> as pose) -> Rotation3<T> {
            |ws| b.after(ws, a.inverse(ws))
        }
        fn axis([&] a) -> Option<Unit<Vector3<T>>> {
            |ws| direction_of(ws, matrix_scaled_axis::<T, M>(ws, a.entries()))
        }
        fn powf([&] a, share: T as scalar) -> Rotation3<T> {
            |ws| part_of(ws, matrix_scaled_axis::<T, M>(ws, a.entries()), share)
        }
        fn slerp([&] a, b: &Rotation3<T> as pose, share: T as scalar) -> Rotation3<T> {
            |ws| slerp::<T, M>(ws, [a, b], share)
        }
    }
}

turning_motion! {
    [T: Entry] ComplexMotion for UnitComplex<T>, 2;
    fn conjugate([&] a) -> UnitComplex<T> { |ws| a.inverse(ws) }
    fn to_rotation_matrix(a) -> Rotation2<T> { |_| a }
    fn to_homogeneous(a) -> Matrix3<T> { |ws| a.homogeneous(ws, 2) }
    fn rotation_to([&] a, b: &UnitComplex<T> as pose) -> UnitComplex<T> {
        |ws| b.after(ws, a.inverse(ws))
    }
}

turning_motion! {
    [
        T: Entry, R: Single + AbstractRotation<T, D>, const D: usize
    ] IsometryMotion for Isometry<T, R, D>, D;
    fn inv_mul([&] a, b: &Isometry<T, R, D> as pose) -> Isometry<T, R, D> {
        |ws| a.inverse(ws).after(ws, b)
    }
}

/// Methods that are a product of motions, assigned to the isometry.
macro_rules! isometry_updates {
    ($($name:ident($($argument:ident: $type:ty)?) = |$ws:ident, $this:ident| $body:expr;)*) => {
        #[rules(IsometryUpdates)]
        impl<T: Entry, R: Single + AbstractRotation<T, D>, const D: usize> Isometry<T, R, D> {$(
            fn $name<M: Mode>(
                &mut self,
                $($argument: &$type,)?
                call: Call<M, (ValMut<Rigid<M>>, $(each!($argument Grid<M>),)?)>,
            ) -> ((), (), Replay<((), $(unit!($argument),)?)>) {
                let ($ws, replay, ValMut(slot)) =
                    (&*call.cx, Replay::begin(&call.cx), call.shadows.0);
                let places = {
                    let $this = Posed::__pose(&*self, $ws, slot.get($ws));
                    $(let $argument = <$type as Posed>::__pose($argument, $ws, call.shadows.1);)?
                    <Self as Made>::__places($ws, $body)
                };
                self.$name($($argument)?);
                slot.set(Made::__shadow(&*self, $ws, places), $ws);
                ((), (), replay)
            }
        )*}
    };
}

isometry_updates! {
    inverse_mut() = |ws, a| a.inverse(ws);
    append_translation_mut(shift: Translation<T, D>) = |ws, a| shift.after(ws, a);
    append_rotation_mut(turn: R) = |ws, a| turn.after(ws, a);
    append_rotation_wrt_center_mut(turn: R) = |ws, a| Pose { shift: a.shift, ..turn.after(ws, a) };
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
