//! Rotations and poses that are given by directions.

use na::{Isometry3, IsometryMatrix3, Point3, Rotation3, U3, UnitQuaternion, Vector3};

use super::super::common::*;
use super::{Made, MadeBy};
use crate::rules::grid::{Form, Pose, Turn};

/// The rotation of the world, as a camera sees it. The form is taken
/// before the inverse, as nalgebra does, which decides a quaternion's sign.
fn looking<'a, M: Mode>(
    ws: &'a Workspace,
    form: Form,
    sign: f64,
    forward: Operand<M>,
    up: Operand<M>,
) -> Pose<'a, M> {
    Pose::from(Turn(form, facing(ws, sign, forward, up).as_form(ws, form))).inverse(ws)
}

/// The pose of the world, as a camera at `eye` sees it.
fn viewing<'a, M: Mode>(
    ws: &'a Workspace,
    form: Form,
    sign: f64,
    [eye, target, up]: [Operand<'a, M>; 3],
) -> Pose<'a, M> {
    looking(ws, form, sign, difference(ws, target, eye), up).after(ws, Pose::from(eye).inverse(ws))
}

macro_rules! frames {
    ($($rotation:ty, $pose:ty, $form:expr;)*) => {$(
        posed_functions! {
            impl[T: Entry, A: Storage<T, U3>, B: Storage<T, U3>] $rotation {
                fn rotation_between(a: &Vector<T, U3, A> as matrix, b: &Vector<T, U3, B> as matrix) -> Option<Self> {
                    |ws| turn_between(ws, a, b)
                }
                fn face_towards(forward: &Vector<T, U3, A> as matrix, up: &Vector<T, U3, B> as matrix) -> Self {
                    |ws| facing(ws, 1.0, forward, up)
                }
                fn look_at_lh(forward: &Vector<T, U3, A> as matrix, up: &Vector<T, U3, B> as matrix) -> Self {
                    |ws| looking(ws, $form, 1.0, forward, up)
                }
                fn look_at_rh(forward: &Vector<T, U3, A> as matrix, up: &Vector<T, U3, B> as matrix) -> Self {
                    |ws| looking(ws, $form, -1.0, forward, up)
                }
            }

            impl[T: Entry] $pose {
                fn face_towards(eye: &Point3<T> as matrix, target: &Point3<T> as matrix, up: &Vector3<T> as matrix) -> Self {
                    |ws| Pose::new(facing(ws, 1.0, difference(ws, target, eye), up), copy_of(ws, eye))
                }
                fn look_at_lh(eye: &Point3<T> as matrix, target: &Point3<T> as matrix, up: &Vector3<T> as matrix) -> Self {
                    |ws| viewing(ws, $form, 1.0, [eye, target, up])
                }
                fn look_at_rh(eye: &Point3<T> as matrix, target: &Point3<T> as matrix, up: &Vector3<T> as matrix) -> Self {
                    |ws| viewing(ws, $form, -1.0, [eye, target, up])
                }
            }
        }
    )*};
}

frames! {
    UnitQuaternion<T>, Isometry3<T>, Form::Quaternion;
    Rotation3<T>, IsometryMatrix3<T>, Form::Matrix;
}
