//! Products and inverses of rotations, translations and isometries, and the images of points and
//! vectors. The formulas are those of a [`Pose`](crate::rules::grid::Pose).

use std::marker::PhantomData;

use super::operation::FEW;
use super::turning::{Turning, add};
use super::{Frame, Operation, Pair, PairMut};
use crate::number::Number;
use crate::rules::grid::Form;
use crate::rules::grid::rotations::{matrix_of_complex, matrix_of_quaternion};
use crate::shadow::{No, Yes};

/// The most rows or columns of a part.
const LARGEST: usize = 4;

/// What the entries of a type stand for.
#[derive(Clone, Copy)]
pub enum Role {
    /// A vector, or any plain matrix, which translations leave alone.
    Direction,
    Position,
    Turn(Form),
    /// A rotation, and then a translation.
    Rigid(Form),
    Similar,
}

impl Role {
    #[cfg_attr(not(debug_assertions), inline(always))]
    const fn form(self) -> Option<Form> {
        match self {
            Self::Turn(form) | Self::Rigid(form) => Some(form),
            _ => None,
        }
    }

    /// Puts the rotation first and the translation second. It is its own inverse.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn arrange<T>(self, [first, second]: [T; 2]) -> [T; 2] {
        match self {
            Self::Direction | Self::Position => [second, first],
            _ => [first, second],
        }
    }
}

/// A [`Role`] as a type.
pub trait Figure: Copy + Default + 'static {
    const ROLE: Role;
}

pub mod figure {
    use super::{Figure, Form, Role};

    macro_rules! figures {
        ($($name:ident = $role:expr;)*) => {$(
            #[derive(Clone, Copy, Default)]
            pub struct $name;

            impl Figure for $name {
                const ROLE: Role = $role;
            }
        )*};
    }

    figures! {
        Direction = Role::Direction;
        Position = Role::Position;
        Matrix = Role::Turn(Form::Matrix);
        Quaternion = Role::Turn(Form::Quaternion);
        Complex = Role::Turn(Form::Complex);
        Similar = Role::Similar;
    }

    #[derive(Clone, Copy, Default)]
    pub struct Rigid<Turn>(Turn);

    impl<Turn: Figure> Figure for Rigid<Turn> {
        const ROLE: Role = match Turn::ROLE {
            Role::Turn(form) => Role::Rigid(form),
            _ => Role::Similar,
        };
    }
}

/// Room for a rotation, and for a translation or a plain matrix.
struct Spare<N>([N; FEW], [N; FEW]);

impl<N: Number> Spare<N> {
    const ZERO: Self = Self([N::ZERO; FEW], [N::ZERO; FEW]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn like(&mut self, [turn, shift]: Pair<N>) -> PairMut<'_, N> {
        [&mut self.0[..turn.len()], &mut self.1[..shift.len()]]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(&self, [turn, shift]: Pair<N>) -> Pair<'_, N> {
        [&self.0[..turn.len()], &self.1[..shift.len()]]
    }

    /// The opposite of a translation.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn opposite(shift: &[N]) -> [N; LARGEST] {
        let mut opposite = [N::ZERO; LARGEST];
        for index in 0..shift.len() {
            opposite[index] = -shift[index];
        }
        opposite
    }
}

/// `x -> r x + t` is undone by `x -> inverse(r) x + inverse(r) (-t)`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn invert<N: Number>(turning: Option<Turning>, result: PairMut<N>, [turn, shift]: Pair<N>) {
    let (opposite, [back, offset]) = (&Spare::opposite(shift)[..shift.len()], result);
    let Some(turning) = turning else {
        return add(offset, opposite);
    };
    turning.add_inverse(back, turn);
    if !shift.is_empty() {
        turning.add_turned(offset, [back, opposite], [true; 2]);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn pull_inverse<N: Number>(turning: Option<Turning>, into: PairMut<N>, a: Pair<N>, seed: Pair<N>) {
    let ([by_turn, by_shift], [turn, shift]) = (into, a);
    let Some(turning) = turning else {
        return add(by_shift, &Spare::opposite(seed[1]));
    };
    let (mut back, mut pulled) = (Spare::ZERO, Spare::ZERO);
    add(&mut pulled.0, seed[0]);
    if !shift.is_empty() {
        turning.add_inverse(&mut back.0, turn);
        let operands = [back.read(a)[0], &Spare::opposite(shift)[..shift.len()]];
        turning.pull_turned(pulled.like(a), operands, seed[1]);
        add(by_shift, &Spare::opposite(pulled.read(a)[1]));
    }
    turning.add_inverse(by_turn, pulled.read(a)[0]);
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn turning<N, const K: usize>(frame: &Frame<N, K>, operand: usize, role: Role) -> Option<Turning> {
    Some(Turning {
        form: role.form()?,
        rows: frame.shapes[operand].0,
        care: frame.care,
    })
}

/// The inverse of an `A`.
#[derive(Clone, Copy, Default)]
pub struct Inverted<A>(PhantomData<A>);

impl<A: Figure> Operation<1> for Inverted<A> {
    const LARGEST: usize = match A::ROLE {
        Role::Similar => 0,
        _ => LARGEST,
    };
    const MULTIPLIES: bool = matches!(A::ROLE, Role::Rigid(_));
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 1>, result: PairMut<N>) {
        let (role, [a]) = (A::ROLE, frame.operands);
        invert(
            turning(&frame, 0, role),
            role.arrange(result),
            role.arrange(a),
        );
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 1>, seed: Pair<N>, [into]: [PairMut<N>; 1]) {
        let (role, [a]) = (A::ROLE, frame.operands);
        let (into, a, seed) = (role.arrange(into), role.arrange(a), role.arrange(seed));
        pull_inverse(turning(&frame, 0, role), into, a, seed);
    }
}

/// The `Y` that is an `A` to the power `P` after a `B` to the power `Q`. Each power is 1 or -1.
#[derive(Clone, Copy, Default)]
pub struct Composed<A, B, Y, const P: i8, const Q: i8>(PhantomData<(A, B, Y)>);

impl<A: Figure, B: Figure, Y, const P: i8, const Q: i8> Composed<A, B, Y, P, Q> {
    /// Whether the translation of the `A` has any effect.
    const SHIFTS: bool = !matches!(B::ROLE, Role::Direction);

    /// One operand to its power, which `spare` holds if that is an inverse.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn factor<'a, N: Number>(
        frame: &Frame<'a, N, 2>,
        operand: usize,
        spare: &'a mut Spare<N>,
    ) -> Pair<'a, N> {
        let (role, power) = if operand == 0 {
            (A::ROLE, P)
        } else {
            (B::ROLE, Q)
        };
        let parts = role.arrange(frame.operands[operand]);
        if power > 0 {
            return parts;
        }
        invert(turning(frame, operand, role), spare.like(parts), parts);
        spare.read(parts)
    }

    /// The reverse of [`factor`](Self::factor).
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_factor<N: Number>(
        frame: &Frame<N, 2>,
        operand: usize,
        seed: &Spare<N>,
        into: PairMut<N>,
    ) {
        let (role, power) = if operand == 0 {
            (A::ROLE, P)
        } else {
            (B::ROLE, Q)
        };
        let (parts, into) = (role.arrange(frame.operands[operand]), role.arrange(into));
        if power > 0 {
            add(into[0], seed.read(parts)[0]);
            add(into[1], seed.read(parts)[1]);
        } else {
            pull_inverse(turning(frame, operand, role), into, parts, seed.read(parts));
        }
    }
}

impl<A: Figure, B: Figure, Y: Figure, const P: i8, const Q: i8> Operation<2>
    for Composed<A, B, Y, P, Q>
{
    /// Scalings, and products of rotations in two forms, are left to statements.
    const LARGEST: usize = match (A::ROLE, B::ROLE, A::ROLE.form(), B::ROLE.form()) {
        (Role::Similar, ..) | (_, Role::Similar, ..) => 0,
        (.., Some(first), Some(second)) if first as u8 != second as u8 => 0,
        _ => LARGEST,
    };
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 2>, result: PairMut<N>) {
        let (mut first, mut second) = (Spare::ZERO, Spare::ZERO);
        let (a, b) = (
            Self::factor(&frame, 0, &mut first),
            Self::factor(&frame, 1, &mut second),
        );
        let [turn, shift] = Y::ROLE.arrange(result);
        match turning(&frame, 0, A::ROLE) {
            Some(turning) => {
                match b[0] {
                    [] => add(turn, a[0]),
                    _ => turning.add_product(turn, [a[0], b[0]], frame.varies),
                }
                if !b[1].is_empty() {
                    turning.add_turned(shift, [a[0], b[1]], frame.varies);
                }
            }
            None => {
                add(turn, b[0]);
                add(shift, b[1]);
            }
        }
        if Self::SHIFTS {
            add(shift, a[1]);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 2>, seed: Pair<N>, [left, right]: [PairMut<N>; 2]) {
        let (mut first, mut second) = (Spare::ZERO, Spare::ZERO);
        let (a, b) = (
            Self::factor(&frame, 0, &mut first),
            Self::factor(&frame, 1, &mut second),
        );
        let ([turn, shift], mut by_a, mut by_b) = (Y::ROLE.arrange(seed), Spare::ZERO, Spare::ZERO);
        match turning(&frame, 0, A::ROLE) {
            Some(turning) => {
                match b[0] {
                    [] => add(&mut by_a.0, turn),
                    _ => turning.pull_product([&mut by_a.0, &mut by_b.0], [a[0], b[0]], turn),
                }
                if !b[1].is_empty() {
                    turning.pull_turned([&mut by_a.0, &mut by_b.1], [a[0], b[1]], shift);
                }
            }
            None => {
                add(&mut by_b.0, turn);
                add(&mut by_b.1, shift);
            }
        }
        if Self::SHIFTS {
            add(&mut by_a.1, shift);
        }
        Self::pull_factor(&frame, 0, &by_a, left);
        Self::pull_factor(&frame, 1, &by_b, right);
    }
}

/// The homogeneous matrix of a rotation or an isometry of the plane or of space.
#[derive(Clone, Copy, Default)]
pub struct Homogenised<A>(PhantomData<A>);

impl<A: Figure> Operation<1> for Homogenised<A> {
    const MULTIPLIES: bool = false;
    const HAS_SLOPE: bool = false;
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 1>, [result, _]: PairMut<N>) {
        let ([[turn, shift]], size) = (frame.operands, frame.result_shape.0 - 1);
        let mut matrix = [N::ZERO; 9];
        let into = [&mut matrix[..size * size], &mut []];
        match A::ROLE.form() {
            Some(Form::Quaternion) => matrix_of_quaternion {}.evaluate(frame, into),
            Some(Form::Complex) => matrix_of_complex {}.evaluate(frame, into),
            _ => add(into[0], turn),
        }
        for col in 0..size {
            add(
                &mut result[(size + 1) * col..],
                &matrix[size * col..][..size],
            );
        }
        add(&mut result[(size + 1) * size..], shift);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 1>, [seed, _]: Pair<N>, [into]: [PairMut<N>; 1]) {
        let (size, mut matrix) = (frame.result_shape.0 - 1, [N::ZERO; 9]);
        for col in 0..size {
            add(&mut matrix[size * col..], &seed[(size + 1) * col..][..size]);
        }
        add(into[1], &seed[(size + 1) * size..]);
        let seed = [&matrix[..size * size], &[]];
        match A::ROLE.form() {
            Some(Form::Quaternion) => matrix_of_quaternion {}.pull(frame, seed, [into]),
            Some(Form::Complex) => matrix_of_complex {}.pull(frame, seed, [into]),
            _ => add(into[0], seed[0]),
        }
    }
}
