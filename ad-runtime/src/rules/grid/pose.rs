//! Rigid motions, of which points, directions, rotations and translations are special cases.

use super::{Operand, rotations as r};
use crate::kernels::Strided;
use crate::number::Mode;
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
    pub fn as_form(self, ws: &'a Workspace, form: Form) -> Operand<'a, M> {
        match (self.0, form) {
            (Form::Quaternion, Form::Matrix) => r::matrix_of_quaternion(ws, self.1),
            (Form::Complex, Form::Matrix) => r::matrix_of_complex(ws, self.1),
            (Form::Matrix, Form::Quaternion) => r::quaternion_of_matrix(ws, self.1),
            (Form::Matrix, Form::Complex) => self.1.column(0),
            _ => self.1,
        }
    }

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

/// A rotation and then a shift.
#[derive(Clone, Copy)]
pub struct Pose<'a, M> {
    pub turn: Option<Turn<'a, M>>,
    pub shift: Shift<'a, M>,
}

impl<'a, M: Mode> From<Turn<'a, M>> for Pose<'a, M> {
    fn from(turn: Turn<'a, M>) -> Self {
        Self {
            turn: Some(turn),
            shift: Shift::None,
        }
    }
}

impl<'a, M: Mode> From<Operand<'a, M>> for Pose<'a, M> {
    fn from(entries: Operand<'a, M>) -> Self {
        Self {
            turn: None,
            shift: Shift::To(entries),
        }
    }
}

impl<'a, M: Mode> Pose<'a, M> {
    pub fn new(turn: Turn<'a, M>, shift: Operand<'a, M>) -> Self {
        Self {
            turn: Some(turn),
            shift: Shift::To(shift),
        }
    }

    pub fn translation(self) -> Option<Operand<'a, M>> {
        match self.shift {
            Shift::None => None,
            Shift::To(entries) | Shift::Direction(entries) => Some(entries),
        }
    }

    /// The entries of a pose that has only one part.
    pub fn entries(self) -> Operand<'a, M> {
        self.translation()
            .or(self.turn.map(|turn| turn.1))
            .expect("a pose has a part")
    }

    /// `self * first`.
    pub fn after(self, ws: &'a Workspace, first: Self) -> Self {
        let turned = |entries| self.turn.map_or(entries, |turn| turn.turning(ws, entries));
        let shift = match (self.translation(), first.shift) {
            (_, Shift::None) => self.shift,
            (_, Shift::Direction(vectors)) => Shift::Direction(turned(vectors)),
            (None, Shift::To(point)) => Shift::To(turned(point)),
            (Some(offset), Shift::To(point)) => {
                let point = turned(point);
                let add = |out: super::Sink<M>| {
                    [offset, point]
                        .into_iter()
                        .for_each(|term| out.add_operand(1.0, term))
                };
                Shift::To(Operand::computed(ws, point.shape(), add))
            }
        };
        let turn = match (self.turn, first.turn) {
            (Some(second), Some(first)) => Some(second.after(ws, first)),
            (second, first) => second.or(first),
        };
        Self { turn, shift }
    }

    pub fn inverse(self, ws: &'a Workspace) -> Self {
        let turn = self.turn.map(|turn| turn.inverse(ws));
        let shift = self.translation().map_or(Shift::None, |offset| {
            let back = Operand::computed(ws, offset.shape(), |out| out.add_operand(-1.0, offset));
            Shift::To(turn.map_or(back, |turn| turn.turning(ws, back)))
        });
        Self { turn, shift }
    }

    /// The homogeneous matrix, in `size` dimensions. Only its derivative is filled in.
    pub fn homogeneous(self, ws: &'a Workspace, size: usize) -> Operand<'a, M> {
        let matrix = self.turn.map(|turn| turn.as_form(ws, Form::Matrix));
        Operand::computed(ws, (size + 1, size + 1), |out| {
            matrix
                .into_iter()
                .for_each(|matrix| out.block((0, 0), (size, size)).add_operand(1.0, matrix));
            self.translation()
                .into_iter()
                .for_each(|offset| out.block((0, size), (size, 1)).add_operand(1.0, offset));
        })
    }
}
