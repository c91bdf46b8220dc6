//! What an operation on small matrices is written against.

use crate::number::{Cotangent, Dual, Number, quick_product};
use crate::rules::float::rule;
use crate::rules::grid::kind::Flag;

/// The numbers of a value, column after column. Only an isometry has a second part.
pub type Pair<'a, N> = [&'a [N]; 2];
pub type PairMut<'a, N> = [&'a mut [N]; 2];

pub(super) const FEW: usize = 16;

/// Runs a body for each of up to three indices, with no loop.
macro_rules! each_operand {
    ($count:expr, |$index:ident| $body:expr) => {{
        each_operand!(@ $count, 0, $index, $body);
        each_operand!(@ $count, 1, $index, $body);
        each_operand!(@ $count, 2, $index, $body);
    }};
    (@ $count:expr, $position:literal, $index:ident, $body:expr) => {
        if const { $count > $position } {
            let $index = std::convert::identity::<usize>($position);
            $body;
        }
    };
}
pub(super) use each_operand;

/// A function of `K` operands.
pub trait Operation<const K: usize>: Copy + 'static {
    /// With more rows or columns than this in any matrix, the rule runs its statements.
    const LARGEST: usize = usize::MAX - 1;
    /// Whether it heeds [`Frame::care`], and so may have to run twice.
    const MULTIPLIES: bool = true;
    /// Whether it has a [`slope`](Self::slope).
    const HAS_SLOPE: bool = true;
    /// Whether its work is in proportion to rows, depth and columns, and not to the entries.
    const IS_CUBIC: bool = false;
    type SavesOperands: Flag;
    type SavesResult: Flag;

    /// Adds the result to zeros. Only its perturbations are used.
    fn evaluate<N: Number>(self, frame: Frame<N, K>, result: PairMut<N>);

    /// Adds the derivative of the result along one direction to zeros, with quick products and no
    /// branch. By default that evaluates dual numbers, for parts of up to [`FEW`] entries.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope(self, frame: Frame<f64, K>, slopes: [Pair<f64>; K], [first, second]: PairMut<f64>) {
        let (mut numbers, mut operands) = ([[[Dual::ZERO; FEW]; 2]; K], [[&[][..]; 2]; K]);
        each_operand!(K, |operand| each_operand!(2, |part| {
            let (values, slopes) = (frame.operands[operand][part], slopes[operand][part]);
            for index in 0..values.len() {
                numbers[operand][part][index] = Dual::new(values[index], slopes[index]);
            }
        }));
        each_operand!(K, |operand| each_operand!(2, |part| {
            operands[operand][part] = &numbers[operand][part][..slopes[operand][part].len()];
        }));
        let frame = Frame {
            operands,
            shapes: frame.shapes,
            varies: frame.varies,
            result: &[],
            result_shape: frame.result_shape,
            care: frame.care,
        };
        let [mut one, mut other] = [[Dual::ZERO; FEW]; 2];
        self.evaluate(frame, [&mut one[..first.len()], &mut other[..second.len()]]);
        for index in 0..first.len() {
            first[index] = one[index].slope;
        }
        for index in 0..second.len() {
            second[index] = other[index].slope;
        }
    }

    /// Adds the cotangents of all the operands to zeros. To save which vary would cost more.
    fn pull<N: Number>(self, frame: Frame<N, K>, seed: Pair<N>, cotangents: [PairMut<N>; K]);
}

/// What an operation reads. In the reverse pass, what it did not save is zero, and all vary.
#[derive(Clone, Copy)]
pub struct Frame<'a, N, const K: usize> {
    pub operands: [Pair<'a, N>; K],
    /// The rows and columns of each operand's first part.
    pub shapes: [(usize, usize); K],
    pub varies: [bool; K],
    /// In the forward pass it has the original's values, and no perturbations.
    pub result: &'a [N],
    pub result_shape: (usize, usize),
    pub care: Care,
}

impl<'a, N, const K: usize> Frame<'a, N, K> {
    /// The entries of an operand of one part.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn entries(&self, operand: usize) -> &'a [N] {
        self.operands[operand][0]
    }
}

/// How to multiply. Zero times anything must be zero in a derivative, but a test of each product
/// costs more than the product. So an operation runs quickly, and again with care if that gave NaN.
#[derive(Clone, Copy)]
pub enum Care {
    Quick,
    Forward,
    Reverse,
}

impl Care {
    /// Whether quick products of these numbers differ from careful ones.
    pub const fn has_shortcut<N: Number>() -> bool {
        N::HAS_PLANES && N::WORDS <= 1 + N::DIRECTIONS
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn times<N: Number>(self, a: N, b: N) -> N {
        self.product(a, b, [true; 2])
    }

    /// `a * b`, where a factor that does not vary has no perturbation.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn product<N: Number>(self, a: N, b: N, varies: [bool; 2]) -> N {
        if const { Self::has_shortcut::<N>() } && matches!(self, Self::Quick) {
            return quick_product(a, b, varies);
        }
        match self {
            Self::Forward => {
                let varying = u8::from(varies[0]) | u8::from(varies[1]) << 1;
                N::lift_varying::<rule::mul, 2>(a.value() * b.value(), [a, b], varying)
            }
            Self::Quick | Self::Reverse => a.select(b),
        }
    }
}
