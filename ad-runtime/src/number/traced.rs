//! A number whose perturbation names a node of the thread's expression [graph](super::graph).

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::graph::{self, Node, Operation};
use super::{Cotangent, Number, Rule};

/// A value, and the node that says how it depends on the variables.
///
/// The node does not fix the value: a cast to `f32` keeps the one and rounds the other.
#[derive(Clone, Copy, Debug)]
pub struct Traced {
    pub value: f64,
    pub node: Node,
}

impl Traced {
    /// A new independent variable.
    pub fn variable(value: f64) -> Self {
        Self::moving(value, 0.0)
    }

    /// A variable with this slope along the graph's direction.
    pub fn moving(value: f64, slope: f64) -> Self {
        graph::push(Operation::Variable(slope), value, &[], 0)
    }

    /// A variable of an inner derivative, which the outer ones see as `self`.
    #[must_use]
    pub fn renamed(self) -> Self {
        graph::push(Operation::Variable(0.0), self.value, &[self], 1)
    }

    /// A float that stands for the node in a tangent, until [`Node::redeem`].
    pub fn ticket(self) -> f64 {
        self.node.ticket()
    }

    pub fn is_constant(self) -> bool {
        self.node == Node::CONSTANT
    }

    fn is_exactly(self, value: f64) -> bool {
        self.is_constant() && self.value == value
    }

    /// The square root, with the derivatives of `sqrt`.
    #[must_use]
    pub(super) fn root(self) -> Self {
        graph::apply(Operation::Root, self.value.sqrt(), &[self], 1)
    }

    #[inline(never)]
    fn product(self, other: Self, value: f64) -> Self {
        match (self.is_exactly(1.0), other.is_exactly(1.0)) {
            (true, _) => other,
            (_, true) => self,
            _ => graph::apply(Operation::Product, value, &[self, other], 0b11),
        }
    }
}

impl Add for Traced {
    type Output = Self;

    #[inline(never)]
    fn add(self, other: Self) -> Self {
        let value = self.value + other.value;
        match (self.is_zero(), other.is_zero()) {
            (true, _) => Self::join(value, other.node),
            (_, true) => Self::join(value, self.node),
            _ => graph::apply(Operation::Sum, value, &[self, other], 0b11),
        }
    }
}

impl Sub for Traced {
    type Output = Self;

    #[inline(never)]
    fn sub(self, other: Self) -> Self {
        let value = self.value - other.value;
        graph::apply(Operation::Difference, value, &[self, other], 0b11)
    }
}

impl Neg for Traced {
    type Output = Self;

    #[inline(never)]
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl Mul for Traced {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        self.product(other, self.value * other.value)
    }
}

impl Div for Traced {
    type Output = Self;

    #[inline(never)]
    fn div(self, other: Self) -> Self {
        let value = self.value / other.value;
        graph::apply(Operation::Quotient, value, &[self, other], 0b11)
    }
}

impl Cotangent for Traced {
    const ZERO: Self = Self {
        value: f64::ZERO,
        node: Node::CONSTANT,
    };

    #[inline]
    fn accumulate(&mut self, other: Self) {
        *self = *self + other;
    }

    fn all_finite(self) -> bool {
        self.value.is_finite()
    }

    fn has_nan(&self) -> bool {
        self.value.is_nan()
    }
}

impl Number for Traced {
    type Perturbation = Node;
    const UNPERTURBED: Node = Node::CONSTANT;
    type IfPerturbed<U: Copy + 'static> = (U,);
    const WORDS: usize = 2;
    const HAS_PLANES: bool = false;
    const IS_TRACED: bool = true;
    const LEANS: bool = true;

    fn order() -> usize {
        graph::order()
    }

    #[inline]
    fn join(value: f64, node: Node) -> Self {
        Self { value, node }
    }

    fn entering(ticket: f64) -> Node {
        Node::redeem(ticket)
    }

    fn leaving(self, _: usize) -> f64 {
        self.ticket()
    }

    #[inline]
    fn perturbation(self) -> Node {
        self.node
    }

    #[inline]
    fn value(self) -> f64 {
        self.value
    }

    #[inline]
    fn word(self, index: usize) -> f64 {
        match index {
            0 => self.value,
            _ => self.node.word(),
        }
    }

    #[inline]
    fn from_words(word: &impl Fn(usize) -> f64, first: usize) -> Self {
        Self::join(word(first), Node::from_word(word(first + 1)))
    }

    fn lean(self) -> f64 {
        graph::lean(self.node)
    }

    fn length_at_origin(parts: impl Iterator<Item = Self>) -> Self {
        let squares = parts.fold(Self::ZERO, |sum, part| sum + part * part);
        if graph::breaks_ties() {
            squares.root()
        } else {
            Self::ZERO
        }
    }

    fn share_at_origin(self, length: Self) -> Self {
        self / length
    }

    fn scale(self, partial: Self) -> Self {
        self.product(partial, self.value.scale(partial.value))
    }

    fn select(self, partial: Self) -> Self {
        self.product(partial, self.value.select(partial.value))
    }

    #[inline]
    fn lift_varying<R: Rule<K>, const K: usize>(
        value: f64,
        operands: [Self; K],
        varying: u8,
    ) -> Self {
        graph::apply(const { Operation::of::<R, K>() }, value, &operands, varying)
    }
}
