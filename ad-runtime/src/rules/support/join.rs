//! A result that comes from either of two values, as in `unwrap_or` and `chain`.

use crate::number::Cotangent;
use crate::protocol::{Coerce, Pace, Pullback, only_computes};
use crate::shadow::{Answer, Cot, Shadow};
use crate::workspace::Workspace;

/// The shadow that both `Self` and `B` convert to: the first of them that is active. Unlike the
/// canonical shadow, it exists for a value that is partly foreign.
pub trait Join<B: Shadow>: Shadow {
    type Joined: Shadow;
    type Left: Pullback<Seed = Cot<Self::Joined>, Inputs = Self::Cot>;
    type Right: Pullback<Seed = Cot<Self::Joined>, Inputs = B::Cot>;

    fn left(self, ws: &Workspace) -> (Self::Joined, Self::Left);
    fn right(other: B, ws: &Workspace) -> (Self::Joined, Self::Right);
}

pub type Joined<A, B> = <A as Join<B>>::Joined;

impl<A: Coerce<J>, B: Coerce<J>, J: Shadow> Join<B> for A
where
    A: Shadow<Activity: Answer<Choose<A, B> = J>>,
{
    type Joined = J;
    type Left = A::Back;
    type Right = B::Back;

    #[inline]
    fn left(self, ws: &Workspace) -> (J, A::Back) {
        self.coerce(ws)
    }

    #[inline]
    fn right(other: B, ws: &Workspace) -> (J, B::Back) {
        other.coerce(ws)
    }
}

/// The reverse of [`choose`].
#[derive(Clone, Copy)]
pub enum Chosen<A: Join<B>, B: Shadow> {
    Left(A::Left),
    Right(A::Right),
}

impl<A: Join<B>, B: Shadow> Pullback for Chosen<A, B> {
    type Seed = Cot<A::Joined>;
    type Inputs = (A::Cot, B::Cot);
    only_computes!(A::Left, A::Right);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, seed: Self::Seed, pace: Pace) -> Self::Inputs {
        match self {
            Self::Left(back) => (back.pull_at(ws, seed, pace), B::Cot::ZERO),
            Self::Right(back) => (A::Cot::ZERO, back.pull_at(ws, seed, pace)),
        }
    }
}

#[inline]
pub fn choose<A: Join<B>, B: Shadow>(
    takes_left: bool,
    left: A,
    right: B,
    ws: &Workspace,
) -> (A::Joined, Chosen<A, B>) {
    if takes_left {
        let (shadow, back) = left.left(ws);
        (shadow, Chosen::Left(back))
    } else {
        let (shadow, back) = A::right(right, ws);
        (shadow, Chosen::Right(back))
    }
}
