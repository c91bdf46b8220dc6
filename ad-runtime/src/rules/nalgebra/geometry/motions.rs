//! The rarer constructors and methods of rotations, translations and isometries.

use na::{
    AbstractRotation, DimNameSum, Isometry, Matrix3, Point, Quaternion, Rotation3, Translation,
    Unit, UnitQuaternion, Vector3,
};

use super::super::common::*;
use super::{IsometryShadow, Made, MadeBy, Posed, Single, overlap};
use crate::protocol::ValMut;
use crate::rules::grid::{Form, Pose, Turn, rotations as r};

pub mod prelude {
    pub use super::{IsometryUpdates as _, QuaternionMotion as _, SpaceRotation as _};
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

posed_functions! {
    impl[T: Entry] UnitQuaternion<T> {
        fn from_rotation_matrix(rotation: &Rotation3<T> as matrix) -> Self {
            |_| Turn(Form::Matrix, rotation)
        }
        fn from(rotation: Rotation3<T> as pose) -> Self { |_| rotation }
    }

    impl[T: Entry, R: Single + AbstractRotation<T, D>, const D: usize] Isometry<T, R, D> {
        fn rotation_wrt_point(turn: R as pose, centre: Point<T, D> as pose) -> Self {
            |ws| centre.after(ws, turn).after(ws, centre.inverse(ws))
        }
    }
}

pub(super) type Sides<const D: usize> = DimNameSum<Const<D>, U1>;
pub(super) type Square<T, const D: usize> = OMatrix<T, Sides<D>, Sides<D>>;

posed_methods! {
    impl[T: Entry] QuaternionMotion for UnitQuaternion<T> {
        fn axis([&] a) -> Option<Unit<Vector3<T>>> {
            |ws| direction_of(ws, r::quaternion_scaled_axis(ws, a.entries()))
        }
        fn powf([&] a, share: T as scalar) -> UnitQuaternion<T> {
            |ws| part_of(ws, r::quaternion_scaled_axis(ws, a.entries()), share)
        }
        fn try_slerp(
            [&] a, b: &UnitQuaternion<T> as pose, share: T as scalar, _least: T as plain
        ) -> Option<UnitQuaternion<T>> {
            |ws| slerp::<T, M>(ws, [a, b], share)
        }
        fn append_axisangle_linearized([&] a, vector: &Vector3<T> as matrix) -> UnitQuaternion<T> {
            |ws| {
                let step = stacked(ws, vector, Operand::constant(Values::column_of(&[2.0])));
                direction_of(ws, r::quaternion_product(ws, step, a.entries()))
            }
        }
    }
}

posed_methods! {
    impl[T: Entry] SpaceRotation for Rotation3<T> {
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

/// Methods that are a product of motions, assigned to the isometry.
macro_rules! isometry_updates {
    ($($name:ident($($argument:ident: $type:ty)?) = |$ws:ident, $this:ident| $body:expr;)*) => {
        #[rules(IsometryUpdates)]
        impl<T: Entry, R: Single + Kinded + AbstractRotation<T, D>, const D: usize>
            Isometry<T, R, D>
        {$(
            fn $name<M: Mode>(
                &mut self,
                $($argument: &$type,)?
                call: Call<M, (
                    ValMut<IsometryShadow<Grid<M, R::Kind>, M, D>>,
                    $(each!($argument Grid<M>),)?
                )>,
            ) -> ((), (), Replay<((), $(unit!($argument),)?)>) {
                let ($ws, replay, ValMut(slot)) =
                    (&*call.cx, Replay::begin(&call.cx), call.shadows.0);
                let (old, lowered) = slot.get($ws).lower(true, $ws);
                $ws.defer(move |ws| slot.deposit(lowered.pull(ws, ((), ())), ws));
                let places = {
                    let $this = Posed::__pose(&*self, $ws, old);
                    $(let $argument = <$type as Posed>::__pose($argument, $ws, call.shadows.1);)?
                    <Self as Made>::__places($ws, $body)
                };
                self.$name($($argument)?);
                let (new, raised) = <<Self as Listed>::Shadow<M>>::raise(
                    Made::__shadow(&*self, $ws, places),
                    $ws,
                );
                slot.set(new, $ws);
                $ws.defer(move |ws| _ = raised.pull(ws, slot.withdraw(ws)));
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
