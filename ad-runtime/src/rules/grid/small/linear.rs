//! Linear operations. Each lists its terms, from which both directions follow.

use super::{Frame, Operation, Pair, PairMut};
use crate::number::Number;
use crate::shadow::No;

type Shape = (usize, usize);

/// `result[to] += weight * operands[operand][from]`, as `(to, weight, operand, from)`.
type Term = (usize, f64, usize, usize);

#[cfg_attr(not(debug_assertions), inline(always))]
fn weighted<N: Number>(weight: f64, number: N) -> N {
    match weight {
        1.0 => number,
        -1.0 => -number,
        _ => number * N::constant(weight),
    }
}

/// Declares operations: `Name { fields } = |self, operands' shapes, result's shape, add| terms;`.
/// Each serves any number of operands, and ignores those that no term names.
macro_rules! linear {
    ($(
        $(#[$doc:meta])*
        $name:ident $([$sign:ident])? $(($field:ty))?
            = |$this:pat_param, $shapes:pat_param, $result:pat_param, $add:ident| $terms:expr;
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        pub struct $name $(<const $sign: i8>)? $((pub $field))?;

        impl $(<const $sign: i8>)? $name $(<$sign>)? {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn terms(self, $shapes: &[Shape], $result: Shape, mut $add: impl FnMut(Term)) {
                let $this = self;
                $terms
            }
        }

        impl<$(const $sign: i8,)? const K: usize> Operation<K> for $name $(<$sign>)? {
            const MULTIPLIES: bool = false;
            type SavesOperands = No;
            type SavesResult = No;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn evaluate<N: Number>(self, frame: Frame<N, K>, [result, _]: PairMut<N>) {
                self.terms(
                    &frame.shapes,
                    frame.result_shape,
                    #[cfg_attr(not(debug_assertions), inline(always))]
                    |(to, weight, operand, from)| if frame.varies[operand] {
                        result[to].accumulate(weighted(weight, frame.entries(operand)[from]));
                    },
                );
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn slope(self, frame: Frame<f64, K>, operands: [Pair<f64>; K], result: PairMut<f64>) {
                self.evaluate(Frame { operands, ..frame }, result);
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn pull<N: Number>(self, frame: Frame<N, K>, seed: Pair<N>, into: [PairMut<N>; K]) {
                self.terms(
                    &frame.shapes,
                    frame.result_shape,
                    #[cfg_attr(not(debug_assertions), inline(always))]
                    |(to, weight, operand, from)| {
                        into[operand][0][from].accumulate(weighted(weight, seed[0][to]));
                    },
                );
            }
        }
    )*};
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn count((rows, cols): Shape) -> usize {
    rows * cols
}

linear! {
    /// `a + SIGN * b`.
    Sum[SIGN] = |_, _, result, add| for index in 0..count(result) {
        add((index, 1.0, 0, index));
        add((index, SIGN.into(), 1, index));
    };

    /// `SIGN * a`, as far as both have entries.
    Signed[SIGN] = |_, shapes, result, add| for index in 0..count(result).min(count(shapes[0])) {
        add((index, SIGN.into(), 0, index));
    };

    Transpose = |_, _, (rows, cols), add| for col in 0..cols {
        for row in 0..rows {
            add((row + rows * col, 1.0, 0, col + cols * row));
        }
    };

    /// The block that starts at this row and column. It goes by the entries of the whole, whose
    /// cotangents then stay in registers wherever the block lies.
    Cut(Shape) = |Self((top, left)), shapes, (rows, cols), add| for from in 0..count(shapes[0]) {
        let row = (from % shapes[0].0).wrapping_sub(top);
        let col = (from / shapes[0].0).wrapping_sub(left);
        if row < rows && col < cols {
            add((row + rows * col, 1.0, 0, from));
        }
    };

    /// The entries of `a` and then those of `b`, or with a negative sign the other way round.
    Stack[SIGN] = |_, shapes, _, add| {
        let [top, bottom] = if SIGN < 0 { [1, 0] } else { [0, 1] };
        for index in 0..count(shapes[top]) {
            add((index, 1.0, top, index));
        }
        for index in 0..count(shapes[bottom]) {
            add((count(shapes[top]) + index, 1.0, bottom, index));
        }
    };

    /// The rows that the digits of the constant name in base 3, lowest first.
    Swizzle[ROWS] = |_, _, (rows, _), add| for row in 0..rows {
        add((row, 1.0, 0, Self::row(row)));
    };

    Total = |_, shapes, _, add| for index in 0..count(shapes[0]) {
        add((0, 1.0, 0, index));
    };

    Trace = |_, shapes, _, add| for row in 0..shapes[0].0 {
        add((0, 1.0, 0, row + shapes[0].0 * row));
    };

    Diagonal = |_, _, (rows, _), add| for row in 0..rows {
        add((row, 1.0, 0, row + rows * row));
    };

    /// A larger matrix that has `a` in its top left corner, or with a negative sign its top right.
    Corner[SIGN] = |_, shapes, (rows, cols), add| for from in 0..count(shapes[0]) {
        let first = if SIGN < 0 { cols - shapes[0].1 } else { 0 };
        add((from % shapes[0].0 + rows * (first + from / shapes[0].0), 1.0, 0, from));
    };

    /// The matrix that multiplies by `a ×`.
    CrossMatrix = |_, _, _, add| for i in 0..3 {
        let (j, k) = ((i + 1) % 3, (i + 2) % 3);
        add((k + 3 * j, 1.0, 0, i));
        add((j + 3 * k, -1.0, 0, i));
    };
}

impl<const ROWS: i8> Swizzle<ROWS> {
    /// Where an entry of the result comes from.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn row(index: usize) -> usize {
        ROWS as usize / [1, 3, 9][index] % 3
    }
}
