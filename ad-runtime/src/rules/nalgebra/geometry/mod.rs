//! Points, unit vectors, quaternions, rotations, translations and isometries.
//!
//! Each is seen as a [`Pose`], so that one rule serves every product of two of them.

#[macro_use]
mod syntax;

mod boundary;
mod motions;
mod operators;
mod points;

use na::{Complex, Isometry, OPoint, Quaternion, Rotation, Translation, Unit};

use super::common::*;
use crate::kernels::Layout;
use crate::rules::grid::{Form, Parts, Pose, Shift, Turn, named_parts};

pub mod prelude {
    pub use super::motions::prelude::*;
    pub use super::points::prelude::*;
}

/// What the entries of a type stand for.
#[derive(Clone, Copy)]
pub enum Role {
    Direction,
    Position,
    Turn(Form),
}

/// A type of one part, whose shadow is a [`Grid`].
pub trait Single: Dense {
    const ROLE: Role;
}

impl<T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>> Single for Matrix<T, R, C, S> {
    const ROLE: Role = Role::Direction;
}

impl<V: Single> Single for &V {
    const ROLE: Role = V::ROLE;
}

macro_rules! wrappers {
    ($([$($generics:tt)*] $type:ty $(where [$($bounds:tt)*])? = $role:expr, |$this:ident| $inner:expr;)*) => {$(
        impl<$($generics)*> Dense for $type $(where $($bounds)*)? {
            #[inline]
            fn __values(&self) -> Values<'_> {
                let $this = self;
                $inner.__values()
            }

            #[inline]
            fn __keeping(&self) -> Keeping {
                let $this = self;
                $inner.__keeping()
            }
        }

        impl<$($generics)*> Single for $type $(where $($bounds)*)? {
            const ROLE: Role = $role;
        }
    )*};
}

wrappers! {
    [T: Float + na::Scalar, D: DimName] OPoint<T, D> where [DefaultAllocator: Allocator<D>] = Role::Position, |point| point.coords;
    [T: Float, const D: usize] Translation<T, D> = Role::Position, |translation| translation.vector;
    [T: Float + na::Scalar, const D: usize] Rotation<T, D> = Role::Turn(Form::Matrix), |rotation| rotation.matrix();
    [T: Float] Quaternion<T> = Role::Turn(Form::Quaternion), |quaternion| quaternion.coords;
    [V: Single] Unit<V> = V::ROLE, |unit| AsRef::<V>::as_ref(unit);
}

impl<T: Float> Dense for Unit<Complex<T>> {
    #[inline]
    fn __values(&self) -> Values<'_> {
        // SAFETY: a `Complex` is `repr(C)`: its real part, and then its imaginary part.
        unsafe {
            Values::from_raw(
                std::ptr::from_ref::<Complex<T>>(self).cast::<T>(),
                Layout::packed((2, 1)),
            )
        }
    }

    #[inline]
    fn __keeping(&self) -> Keeping {
        Keeping::Inline
    }
}

impl<T: Float> Single for Unit<Complex<T>> {
    const ROLE: Role = Role::Turn(Form::Complex);
}

/// A value that can be seen as a pose.
pub trait Posed {
    type Shadow<M: Mode>: Shadow;

    fn __pose<M: Mode>(&self, shadow: Self::Shadow<M>) -> Pose<'_, M>;
}

/// A value that a rule can make from a pose, in two steps, since the operands are gone by the time
/// that the value exists.
pub trait Made {
    type Shadow<M: Mode>: Shadow;

    fn __places<'a, M: Mode>(ws: &'a Workspace, pose: Pose<'a, M>) -> [Place<M>; 2];
    fn __shadow<M: Mode>(&self, places: [Place<M>; 2]) -> Self::Shadow<M>;
}

impl<V: Single> Posed for V {
    type Shadow<M: Mode> = Grid<M>;

    #[inline]
    fn __pose<M: Mode>(&self, grid: Grid<M>) -> Pose<'_, M> {
        let entries = grid.with(self);
        match V::ROLE {
            Role::Direction => Pose {
                turn: None,
                shift: Shift::Direction(entries),
            },
            Role::Position => entries.into(),
            Role::Turn(form) => Turn(form, entries).into(),
        }
    }
}

impl<V: Single> Made for V {
    type Shadow<M: Mode> = Grid<M>;

    #[inline]
    fn __places<'a, M: Mode>(ws: &'a Workspace, pose: Pose<'a, M>) -> [Place<M>; 2] {
        let entries = match (V::ROLE, pose.turn) {
            (Role::Turn(form), Some(turn)) => turn.as_form(ws, form),
            _ => pose.entries(),
        };
        [entries.place; 2]
    }

    #[inline]
    fn __shadow<M: Mode>(&self, [place, _]: [Place<M>; 2]) -> Grid<M> {
        Grid::new(place, self.__keeping())
    }
}

impl<V: Made> Made for Option<V> {
    type Shadow<M: Mode> = Outcome<V::Shadow<M>>;

    fn __places<'a, M: Mode>(ws: &'a Workspace, pose: Pose<'a, M>) -> [Place<M>; 2] {
        V::__places(ws, pose)
    }

    fn __shadow<M: Mode>(&self, places: [Place<M>; 2]) -> Self::Shadow<M> {
        self.as_ref().map_or(Outcome::CONSTANT, |value| {
            Outcome::success(value.__shadow(places))
        })
    }
}

named_parts!(IsometryFields {
    rotation: 0,
    translation: 1
});

/// The shadow of an isometry.
pub type Rigid<M> = Parts<IsometryFields, (Grid<M>, Grid<M>)>;

macro_rules! posed_isometry {
    ($($type:ty),*) => {$(
        impl<T: Float, R: Single, const D: usize> Posed for $type {
            type Shadow<M: Mode> = Rigid<M>;

            #[inline]
            fn __pose<M: Mode>(&self, shadow: Rigid<M>) -> Pose<'_, M> {
                Pose { shift: self.translation.__pose(shadow.0.1).shift, ..self.rotation.__pose(shadow.0.0) }
            }
        }
    )*};
}
posed_isometry!(Isometry<T, R, D>, &Isometry<T, R, D>);

impl<T: Float, R: Single, const D: usize> Made for Isometry<T, R, D> {
    type Shadow<M: Mode> = Rigid<M>;

    #[inline]
    fn __places<'a, M: Mode>(ws: &'a Workspace, pose: Pose<'a, M>) -> [Place<M>; 2] {
        let rotation = pose.turn.map(|turn| R::__places(ws, turn.into())[0]);
        [rotation, pose.translation().map(|offset| offset.place)]
            .map(|place| place.unwrap_or(Place::constant((0, 0))))
    }

    #[inline]
    fn __shadow<M: Mode>(&self, places: [Place<M>; 2]) -> Rigid<M> {
        Parts::new(places.map(|place| Grid::new(place, Keeping::Inline)).into())
    }
}

/// The pullback of a rule that makes a `Y`, from inputs whose cotangents are `I`.
type MadeBy<Y, I, M> = Replay<I, crate::shadow::Cot<<Y as Made>::Shadow<M>>>;
