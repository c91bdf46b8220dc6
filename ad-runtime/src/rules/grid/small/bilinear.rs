//! Products. Each lists its terms, from which both directions follow.

use super::{Care, Frame, Operation, Pair, PairMut};
use crate::number::Number;
use crate::shadow::{No, Yes};

type Shape = (usize, usize);

/// `result[to] += sign * a[left] * b[right]`, as `(to, sign, left, right)`.
type Term = (usize, i8, usize, usize);

/// A function that is linear in each of two operands.
pub trait Bilinear: Copy + 'static {
    const LARGEST: usize = usize::MAX - 1;
    const IS_CUBIC: bool = false;

    fn terms(shapes: [Shape; 2], add: impl FnMut(Term));
}

/// A product whose operands have these shapes, and vary or not.
#[derive(Clone, Copy)]
pub(super) struct Factors {
    pub shapes: [Shape; 2],
    pub varies: [bool; 2],
    pub care: Care,
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn add_signed<N: Number>(sum: &mut N, sign: i8, term: N) {
    *sum = if sign < 0 { *sum - term } else { *sum + term };
}

impl Factors {
    /// `result += B(a, b)`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add<B: Bilinear, N: Number>(self, result: &mut [N], a: &[N], b: &[N]) {
        B::terms(
            self.shapes,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |(to, sign, left, right)| {
                let term = self.care.product(a[left], b[right], self.varies);
                add_signed(&mut result[to], sign, term);
            },
        );
    }

    /// Adds the cotangent of `a` in `B(a, b)`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_left<B: Bilinear, N: Number>(self, into: &mut [N], seed: &[N], b: &[N]) {
        B::terms(
            self.shapes,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |(to, sign, left, right)| {
                add_signed(&mut into[left], sign, self.care.times(seed[to], b[right]));
            },
        );
    }

    /// Adds the cotangent of `b` in `B(a, b)`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_right<B: Bilinear, N: Number>(self, into: &mut [N], seed: &[N], a: &[N]) {
        B::terms(
            self.shapes,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |(to, sign, left, right)| {
                add_signed(&mut into[right], sign, self.care.times(seed[to], a[left]));
            },
        );
    }
}

impl<N> Frame<'_, N, 2> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn factors(&self) -> Factors {
        Factors {
            shapes: self.shapes,
            varies: self.varies,
            care: self.care,
        }
    }
}

impl<B: Bilinear> Operation<2> for B {
    const LARGEST: usize = B::LARGEST;
    const IS_CUBIC: bool = B::IS_CUBIC;
    type SavesOperands = Yes;
    type SavesResult = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn evaluate<N: Number>(self, frame: Frame<N, 2>, [result, _]: PairMut<N>) {
        (frame.factors()).add::<B, N>(result, frame.entries(0), frame.entries(1));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope(self, frame: Frame<f64, 2>, slopes: [Pair<f64>; 2], [result, _]: PairMut<f64>) {
        if frame.varies[0] {
            (frame.factors()).add::<B, f64>(result, slopes[0][0], frame.entries(1));
        }
        if frame.varies[1] {
            (frame.factors()).add::<B, f64>(result, frame.entries(0), slopes[1][0]);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<N: Number>(self, frame: Frame<N, 2>, [seed, _]: Pair<N>, into: [PairMut<N>; 2]) {
        let (factors, [[a, _], [b, _]]) = (frame.factors(), into);
        factors.add_left::<B, N>(a, seed, frame.entries(1));
        factors.add_right::<B, N>(b, seed, frame.entries(0));
    }
}

macro_rules! bilinear {
    ($(
        $(#[$doc:meta])*
        $name:ident $(up to $largest:literal)? = |$shapes:pat_param, $add:ident| $terms:expr;
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        pub struct $name;

        impl Bilinear for $name {
            $(
                const LARGEST: usize = $largest;
                const IS_CUBIC: bool = true;
            )?

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn terms($shapes: [Shape; 2], mut $add: impl FnMut(Term)) {
                $terms
            }
        }
    )*};
}

bilinear! {
    /// The matrix product. The kernels are quicker on larger matrices.
    Product up to 9 = |[(rows, depth), (_, cols)], add| for col in 0..cols {
        for k in 0..depth {
            for row in 0..rows {
                add((row + rows * col, 1, row + rows * k, k + depth * col));
            }
        }
    };

    /// `transpose(a) * b`.
    TransposedProduct up to 9 = |[(depth, rows), (_, cols)], add| for col in 0..cols {
        for row in 0..rows {
            for k in 0..depth {
                add((row + rows * col, 1, k + depth * row, k + depth * col));
            }
        }
    };

    Dot = |[(rows, cols), _], add| for index in 0..rows * cols {
        add((0, 1, index, index));
    };

    Entrywise = |[(rows, cols), _], add| for index in 0..rows * cols {
        add((index, 1, index, index));
    };

    /// A matrix and a scalar, in either order.
    Multiple = |[a, b], add| for index in 0..a.0 * a.1 * b.0 * b.1 {
        add(if matches!(b, (1, 1)) { (index, 1, index, 0) } else { (index, 1, 0, index) });
    };

    Cross = |_, add| for i in 0..3 {
        let (j, k) = ((i + 1) % 3, (i + 2) % 3);
        add((i, 1, j, k));
        add((i, -1, k, j));
    };

    /// The product of quaternions: `(aw bv + bw av + av × bv, aw bw - av · bv)`.
    Hamilton = |_, add| {
        add((3, 1, 3, 3));
        for i in 0..3 {
            add((i, 1, 3, i));
            add((i, 1, i, 3));
            add((3, -1, i, i));
        }
        Cross::terms([(3, 1); 2], add);
    };

    /// The product of complex numbers.
    Complex = |_, add| {
        add((0, 1, 0, 0));
        add((0, -1, 1, 1));
        add((1, 1, 0, 1));
        add((1, 1, 1, 0));
    };
}
