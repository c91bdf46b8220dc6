//! Sums, means, variances, products and extremes, of a whole matrix or along one axis.

use crate::kernels::Strided;
use crate::number::Mode;
use crate::rules::grid::{Operand, Sink};
use crate::workspace::Workspace;

/// A sink's entries each gather a row, a column or the whole of `a`. This is how many that is.
fn gathered<M: Mode>(out: Sink<M>, a: Operand<M>) -> f64 {
    (a.count() / out.count().max(1)).max(1) as f64
}

pub fn add_sum<M: Mode>(out: Sink<M>, a: Operand<M>) {
    out.summing(a).add_operand(1.0, a);
}

pub fn add_mean<M: Mode>(out: Sink<M>, a: Operand<M>) {
    out.summing(a).add_operand(gathered(out, a).recip(), a);
}

pub fn add_variance<M: Mode>(out: Sink<M>, a: Operand<M>) {
    let mean = Operand::computed(out.ws, out.shape(), |mean| add_mean(mean, a));
    let centred = Operand::computed(out.ws, a.shape(), |centred| {
        centred.add_operand(1.0, a);
        centred.add_operand(-1.0, mean.repeated(a.shape()));
    });
    out.summing(a)
        .add_squares(gathered(out, a).recip(), centred);
}

/// Multiplies the rows together by halves, so that a zero factor needs no care.
fn product_of_rows<'a, M: Mode>(ws: &'a Workspace, mut a: Operand<'a, M>) -> Operand<'a, M> {
    while a.rows() > 1 {
        let (pairs, rows) = (a.rows() / 2, a.rows());
        a = Operand::computed(ws, (rows - pairs, a.cols()), |next| {
            next.row_range(0..pairs).add_entrywise(
                1.0,
                a.row_range(0..pairs),
                a.row_range(pairs..2 * pairs),
            );
            next.row_range(pairs..rows - pairs)
                .add_operand(1.0, a.row_range(2 * pairs..rows));
        });
    }
    a
}

/// The product of the entries that each entry of `out` gathers.
pub fn add_running_product<'a, M: Mode>(out: Sink<'a, M>, mut a: Operand<'a, M>) {
    if a.count() == 0 {
        return;
    }
    if out.rows() == 1 {
        a = product_of_rows(out.ws, a);
    }
    if out.cols() == 1 {
        a = product_of_rows(out.ws, a.transposed()).transposed();
    }
    out.add_operand(1.0, a);
}

/// Shares the derivative evenly among the entries whose `measure` is the `extreme`. The measure is
/// the entry or its absolute value.
pub fn add_extreme<M: Mode>(out: Sink<M>, a: Operand<M>, extreme: f64, measure: fn(f64) -> f64) {
    let for_each_tie = |visit: &mut dyn FnMut(usize, usize, f64)| {
        a.layout().for_each(|row, col| {
            let entry = a.values.get(row, col);
            if measure(entry) == extreme || (entry.is_nan() && extreme.is_nan()) {
                visit(row, col, entry);
            }
        });
    };
    let mut ties = 0.0;
    for_each_tie(&mut |_, _, _| ties += 1.0);
    for_each_tie(&mut |row, col, entry| {
        let slope = match entry {
            0.0 => (measure(1.0) - measure(-1.0)) / 2.0,
            _ => measure(entry.signum()) * entry.signum(),
        };
        out.add(slope / ties, a.place.entry(row, col));
    });
}
