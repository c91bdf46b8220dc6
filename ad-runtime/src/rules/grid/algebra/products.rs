//! Products of matrices, beyond the plain one.

use crate::kernels::{Band, Strided};
use crate::number::Mode;
use crate::rules::grid::{Operand, Sink};
use crate::workspace::Workspace;

/// `out += kronecker(a, b)`, one statement for each entry of the smaller factor.
pub fn add_kronecker<M: Mode>(out: Sink<M>, a: Operand<M>, b: Operand<M>) {
    let (a, b) = (a.kept(out.ws), b.kept(out.ws));
    let (rows, cols) = b.shape();
    if a.count() <= b.count() || !a.layout().is_whole() {
        a.layout().for_each(|i, j| {
            out.block((i * rows, j * cols), b.shape())
                .add_multiple(a.entry(i, j), b)
        });
    } else {
        let skips = (rows.saturating_sub(1), cols.saturating_sub(1));
        b.layout().for_each(|i, j| {
            out.stepped((i, j), a.shape(), skips)
                .add_multiple(b.entry(i, j), a)
        });
    }
}

/// `out += scalar * a * b`, where `a` is symmetric and only its lower triangle is read.
pub fn add_symmetric_product<M: Mode>(
    out: Sink<M>,
    scalar: Operand<M>,
    a: Operand<M>,
    b: Operand<M>,
) {
    out.add_scaled_product(scalar, a.within(Band::LOWER), b);
    out.add_scaled_product(scalar, a.within(Band::below(1)).transposed(), b);
}

pub fn product_of<'a, M: Mode>(ws: &'a Workspace, a: Operand<M>, b: Operand<M>) -> Operand<'a, M> {
    Operand::computed(ws, (a.rows(), b.cols()), |out| out.add_product(1.0, a, b))
}

/// `out = alpha * a * b + beta * out`.
pub fn gemm<M: Mode>(out: Sink<M>, old: Operand<M>, [alpha, a, b, beta]: [Operand<M>; 4]) {
    out.rescale(old, beta);
    out.add_scaled_product(alpha, a, b);
}

pub fn multiple_of<'a, M: Mode>(
    ws: &'a Workspace,
    scalar: Operand<M>,
    a: Operand<M>,
) -> Operand<'a, M> {
    Operand::computed(ws, a.shape(), |out| out.add_multiple(scalar, a))
}

/// `out +=` the entries from `first` on of the full convolution of two columns.
pub fn add_convolution<M: Mode>(out: Sink<M>, a: Operand<M>, kernel: Operand<M>, first: isize) {
    let a = a.kept(out.ws);
    for lag in 0..kernel.rows() {
        let ahead = first - lag as isize;
        let (to, from) = ((-ahead).max(0) as usize, ahead.max(0) as usize);
        let len = out
            .rows()
            .saturating_sub(to)
            .min(a.rows().saturating_sub(from));
        if len > 0 {
            out.row_range(to..to + len)
                .add_multiple(kernel.row(lag), a.row_range(from..from + len));
        }
    }
}
