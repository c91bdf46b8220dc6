//! Similarities, of which rigid motions, points, directions, rotations and translations are special
//! cases.
//!
//! All of it is inlined into each rule, where the forms and shapes are constants and fold away.

use super::algebra::multiple_of;
use super::{Operand, rotations as r};
use crate::kernels::Strided;
use crate::number::Mode;
use crate::rules::float::rule;
use crate::workspace::Workspace;

/// How a rotation is held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Matrix,
    Quaternion,
    Complex,
}

#[derive(Clone, Copy)]
pub struct Turn<'a, M>(pub Form, pub Operand<'a, M>);

impl<'a, M: Mode> Turn<'a, M> {
    /// The same rotation's entries in another form.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn as_form(self, ws: &'a Workspace, form: Form) -> Operand<'a, M> {
        match (self.0, form) {
            (Form::Quaternion, Form::Matrix) => r::matrix_of_quaternion(ws, self.1),
            (Form::Complex, Form::Matrix) => r::matrix_of_complex(ws, self.1),
            (Form::Matrix, Form::Quaternion) => r::quaternion_of_matrix(ws, self.1),
            (Form::Matrix, Form::Complex) => self.1.column(0),
            _ => self.1,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn turning(self, ws: &'a Workspace, vectors: Operand<M>) -> Operand<'a, M> {
        match self.0 {
            Form::Matrix => Operand::computed(ws, vectors.shape(), |out| {
                out.add_product(1.0, self.1, vectors)
            }),
            Form::Quaternion => r::quaternion_turning(ws, self.1, vectors),
            Form::Complex => r::complex_product(ws, self.1, vectors),
        }
    }

    /// Where the forms differ, the result takes the one that is not a matrix.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn after(self, ws: &'a Workspace, first: Self) -> Self {
        let form = if self.0 == Form::Matrix {
            first.0
        } else {
            self.0
        };
        let (second, first) = (self.as_form(ws, form), first.as_form(ws, form));
        match form {
            Form::Quaternion => Self(form, r::quaternion_product(ws, second, first)),
            _ => Self(form, Self(form, second).turning(ws, first)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn inverse(self, ws: &'a Workspace) -> Self {
        Self(
            self.0,
            match self.0 {
                Form::Matrix => Operand::computed(ws, self.1.shape(), |out| {
                    out.add_operand(1.0, self.1.transposed())
                }),
                Form::Quaternion => r::quaternion_conjugate(ws, self.1),
                Form::Complex => r::complex_conjugate(ws, self.1),
            },
        )
    }
}

/// What a motion does to the origin.
#[derive(Clone, Copy)]
pub enum Shift<'a, M> {
    None,
    /// A point or a translation.
    To(Operand<'a, M>),
    /// A vector, or any plain matrix, which translations leave alone.
    Direction(Operand<'a, M>),
}

/// A scaling, a rotation and then a shift.
#[derive(Clone, Copy)]
pub struct Pose<'a, M> {
    pub scale: Option<Operand<'a, M>>,
    pub turn: Option<Turn<'a, M>>,
    pub shift: Shift<'a, M>,
}

impl<'a, M: Mode> From<Turn<'a, M>> for Pose<'a, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from(turn: Turn<'a, M>) -> Self {
        Self {
            turn: Some(turn),
            ..Self::IDENTITY
        }
    }
}

impl<'a, M: Mode> From<Operand<'a, M>> for Pose<'a, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from(entries: Operand<'a, M>) -> Self {
        Self {
            shift: Shift::To(entries),
            ..Self::IDENTITY
        }
    }
}

impl<'a, M: Mode> Pose<'a, M> {
    pub const IDENTITY: Self = Self {
        scale: None,
        turn: None,
        shift: Shift::None,
    };

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(turn: Turn<'a, M>, shift: Operand<'a, M>) -> Self {
        Self {
            scale: None,
            turn: Some(turn),
            shift: Shift::To(shift),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn translation(self) -> Option<Operand<'a, M>> {
        match self.shift {
            Shift::None => None,
            Shift::To(entries) | Shift::Direction(entries) => Some(entries),
        }
    }

    /// The entries of a pose that has only one part.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn entries(self) -> Operand<'a, M> {
        self.translation()
            .or(self.turn.map(|turn| turn.1))
            .expect("a pose has a part")
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn turning(self, ws: &'a Workspace, vectors: Operand<'a, M>) -> Operand<'a, M> {
        let vectors = self.scaling(ws, vectors);
        match self.turn {
            Some(turn) => turn.turning(ws, vectors),
            None => vectors,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scaling(self, ws: &'a Workspace, entries: Operand<'a, M>) -> Operand<'a, M> {
        match self.scale {
            Some(scale) => multiple_of(ws, scale, entries),
            None => entries,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn moving(self, ws: &'a Workspace, point: Operand<'a, M>) -> Operand<'a, M> {
        match (self.turn, self.translation()) {
            (_, None) => self.turning(ws, point),
            (Some(Turn(Form::Quaternion, q)), Some(offset)) => {
                r::quaternion_moving(ws, q, self.scaling(ws, point), offset)
            }
            (_, Some(offset)) => {
                let point = self.turning(ws, point);
                Operand::computed(ws, point.shape(), |out| {
                    out.add_operand(1.0, offset);
                    out.add_operand(1.0, point);
                })
            }
        }
    }

    /// `self * first`.
    /// Scales and rotations multiply, and the shift is that of `first`, moved by `self`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn after(self, ws: &'a Workspace, first: Self) -> Self {
        let shift = match first.shift {
            Shift::None => self.shift,
            Shift::Direction(vectors) => Shift::Direction(self.turning(ws, vectors)),
            Shift::To(point) => Shift::To(self.moving(ws, point)),
        };
        let turn = match (self.turn, first.turn) {
            (Some(second), Some(first)) => Some(second.after(ws, first)),
            (second, first) => second.or(first),
        };
        let scale = match first.scale {
            Some(scale) => Some(self.scaling(ws, scale)),
            None => self.scale,
        };
        Self { scale, turn, shift }
    }

    /// `x -> s r x + t` is undone by `x -> inverse(r) x / s - inverse(r) t / s`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn inverse(self, ws: &'a Workspace) -> Self {
        let mut back = Self::IDENTITY;
        if let Some(scale) = self.scale {
            back.scale = Some(Operand::computed(ws, (1, 1), |out| {
                out.add_mapped::<rule::recip, 1>([scale])
            }));
        }
        if let Some(turn) = self.turn {
            back.turn = Some(turn.inverse(ws));
        }
        if let Some(offset) = self.translation() {
            let opposite =
                Operand::computed(ws, offset.shape(), |out| out.add_operand(-1.0, offset));
            back.shift = Shift::To(back.turning(ws, opposite));
        }
        back
    }

    /// The homogeneous matrix, in `size` dimensions. Only its derivative is filled in.
    pub fn homogeneous(self, ws: &'a Workspace, size: usize) -> Operand<'a, M> {
        let matrix = self
            .turn
            .map(|turn| self.scaling(ws, turn.as_form(ws, Form::Matrix)));
        Operand::computed(ws, (size + 1, size + 1), |out| {
            if let Some(matrix) = matrix {
                out.block((0, 0), (size, size)).add_operand(1.0, matrix);
            }
            if let Some(offset) = self.translation() {
                out.block((0, size), (size, 1)).add_operand(1.0, offset);
            }
        })
    }
}
