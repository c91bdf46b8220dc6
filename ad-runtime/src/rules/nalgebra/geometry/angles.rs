//! The angles of rotations, and the motions that lie between two others.

use na::{Rotation2, Rotation3, Unit, UnitComplex, UnitQuaternion, Vector3};

use super::super::common::*;
use super::motions::{blend, by_angle, matrix_scaled_axis, slerp};
use super::{Made, MadeBy, Posed};
use crate::kernels::Layout;
use crate::rules::grid::{Form, Pose, Turn, rotations as r};

pub mod prelude {
    pub use super::{
        AxisOfMatrix as _, AxisOfQuaternion as _, ComplexAngles as _, ComplexBlend as _,
        EulerOfMatrix as _, EulerOfQuaternion as _, PlaneAngles as _, PlaneBlend as _,
        PlaneIsometryBlend as _, PlaneMatrixIsometryBlend as _, SpaceAngles as _,
        SpaceIsometryBlend as _, SpaceMatrixIsometryBlend as _,
    };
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
    ($(
        $trait:ident $type:ty, $form:ident, |$ws:ident, $a:ident, $y:ident| $angle:expr;
        $(+ $name:ident;)?
    )*) => {$(
        reading_rules! {
            impl[T: Entry] $trait for $type {
                fn angle_to(from, to: &$type as matrix) -> scalar T {
                    |out, $y| {
                        let ($ws, $a) = (out.ws, between(out.ws, Form::$form, from, to));
                        out.add(1.0, $angle.place);
                    }
                }
                $(
                    fn $name($a) -> scalar T {
                        |out, $y| out.add(1.0, { let $ws = out.ws; $angle }.place)
                    }
                )?
            }
        }
    )*};
}

angles! {
    ComplexAngles UnitComplex<T>, Complex, |ws, a, _y| r::complex_angle(ws, a);
    PlaneAngles Rotation2<T>, Matrix, |ws, a, _y| r::complex_angle(ws, a.column(0));
    + angle;
    SpaceAngles Rotation3<T>, Matrix, |ws, a, y| r::matrix_angle(ws, a, y.wide(), epsilon::<T>());
    + angle;
}

type Angles<M> = (Real<M>, Real<M>, Real<M>);

macro_rules! euler_angles {
    ($($trait:ident $type:ty, $form:ident;)*) => {$(
        #[rules($trait)]
        impl<T: Entry> $type {
            fn euler_angles<M: Mode>(
                &self, call: Call<M, (Grid<M>,)>
            ) -> ((T, T, T), Angles<M>, ReplayFrom<Angles<M>, ((),)>) {
                let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
                let slots = Turn(Form::$form, call.shadows.0.with(self)).as_form(ws, Form::Matrix);
                // nalgebra's own entries decide whether the gimbal is locked.
                let (rotation, epsilon) = (Rotation3::from(*self), epsilon::<T>());
                let matrix = Operand::new(slots.place, rotation.__values());
                let angles = r::matrix_euler_angles(ws, matrix, Operand::number(&epsilon));
                replay.reading(ws, self.euler_angles(), At::new(angles.place.at(0, 0).0))
            }
        }
    )*};
}
euler_angles!(EulerOfQuaternion UnitQuaternion<T>, Quaternion; EulerOfMatrix Rotation3<T>, Matrix;);

type AxisAndAngle<M> = Outcome<(Grid<M>, Real<M>)>;

macro_rules! axes_and_angles {
    ($($trait:ident $type:ty, $scaled_axis:expr;)*) => {$(
        #[rules($trait)]
        impl<T: Entry> $type {
            fn axis_angle<M: Mode>(
                &self,
                call: Call<M, (Grid<M>,)>,
            ) -> (
                Option<(Unit<Vector3<T>>, T)>, AxisAndAngle<M>, ReplayFrom<AxisAndAngle<M>, ((),)>
            ) {
                let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
                let vector = $scaled_axis(ws, call.shadows.0.with(self));
                let vector = stretched(ws, vector, self.angle().wide());
                let axis = Grid::new(direction_of(ws, vector).place, Keeping::Inline);
                let slot = At::holding(Outcome::success((axis, Real::CONSTANT)), ws);
                let angle = Place::new(slot.0.offset(Grid::<M>::WORDS), Layout::packed((1, 1)));
                Sink::new(ws, angle).add(1.0, norm(ws, vector).place);
                replay.reading(ws, self.axis_angle(), slot)
            }
        }
    )*};
}
axes_and_angles! {
    AxisOfQuaternion UnitQuaternion<T>, r::quaternion_scaled_axis;
    AxisOfMatrix Rotation3<T>, matrix_scaled_axis::<T, M>;
}

/// The given `share` of a turn of the plane.
fn plane_part<'a, M: Mode>(ws: &'a Workspace, pose: Pose<'a, M>, share: Operand<M>) -> Turn<'a, M> {
    let turn = pose
        .turn
        .expect("it is a rotation")
        .as_form(ws, Form::Complex);
    by_angle(ws, multiple_of(ws, share, r::complex_angle(ws, turn)))
}

/// `a * (b / a)^share`. At a half turn rounding decides the way round, so the angle is nalgebra's.
fn plane_slerp<'a, T: Entry, M: Mode>(
    ws: &'a Workspace,
    ends: [Pose<'a, M>; 2],
    share: Operand<M>,
) -> Turn<'a, M> {
    let [a, b] = ends.map(|end| {
        end.turn
            .expect("it is a rotation")
            .as_form(ws, Form::Complex)
    });
    let narrow = |z: Operand<M>| {
        let [cos, sin] = [0, 1].map(|row| T::__narrow(z.values.get(row, 0)));
        UnitComplex::from_cos_sin_unchecked(cos, sin)
    };
    let slot = r::complex_angle(ws, between(ws, Form::Complex, a, b)).place;
    let angle = [narrow(a).angle_to(&narrow(b))];
    let angle = Operand::new(slot, Values::column_of(&angle));
    let part = by_angle(ws, multiple_of(ws, share, angle));
    Turn(Form::Complex, r::complex_product(ws, a, part.1))
}

macro_rules! blends {
    (
        turns { $($trait:ident $type:ty;)* } isometries {
            $($other:ident $isometry:ty, $slerp:ident;)*
        }
    ) => {
        $(posed_methods! {
            impl[T: Entry] $trait for $type {
                fn powf([&] a, share: T as scalar) -> $type { |ws| plane_part(ws, a, share) }
                fn slerp([&] a, b: &$type as pose, share: T as scalar) -> $type {
                    |ws| plane_slerp::<T, M>(ws, [a, b], share)
                }
            }
        })*
        $(posed_methods! {
            impl[T: Entry] $other for $isometry {
                fn lerp_slerp([&] a, b: &$isometry as pose, share: T as scalar) -> $isometry {
                    |ws| Pose::new(
                        $slerp::<T, M>(ws, [a, b], share),
                        blend(ws, a.entries(), b.entries(), share)
                    )
                }
            }
        })*
    };
}

blends! {
    turns {
        ComplexBlend UnitComplex<T>;
        PlaneBlend Rotation2<T>;
    }
    isometries {
        PlaneIsometryBlend na::Isometry2<T>, plane_slerp;
        PlaneMatrixIsometryBlend na::IsometryMatrix2<T>, plane_slerp;
        SpaceIsometryBlend na::Isometry3<T>, slerp;
        SpaceMatrixIsometryBlend na::IsometryMatrix3<T>, slerp;
    }
}
