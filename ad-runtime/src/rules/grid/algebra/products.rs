//! Products of matrices, beyond the plain one.

use crate::kernels::{Band, Strided};
use crate::number::{Mode, Number};
use crate::rules::grid::{Operand, Planes, PlanesMut, Sink};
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

/// `dest += sign * cross(a, b)`, for columns of three.
fn cross<N: Number>(dest: PlanesMut<N>, sign: f64, a: Planes<N>, b: Planes<N>) {
    let [a, b] = [a, b].map(|vector| [0, 1, 2].map(|row| vector.get(row, 0)));
    for (i, j, k) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
        dest.add(
            i,
            0,
            (a[j].scale(b[k]) - a[k].scale(b[j])) * N::constant(sign),
        );
    }
}

/// `out += cross(a, b)`, for rows or columns.
pub fn add_cross<M: Mode>(out: Sink<M>, a: Operand<M>, b: Operand<M>) {
    let (out, a, b) = if out.rows() == 1 {
        (out.transposed(), a.transposed(), b.transposed())
    } else {
        (out, a, b)
    };
    if let Some(dest) = out.forward() {
        cross(dest, 1.0, a.numbers(out.ws), b.numbers(out.ws));
    }
    out.reverse_into(a.place, b, |_, adjoints, seed, b| {
        cross(adjoints, -1.0, seed, b)
    });
    out.reverse_into(b.place, a, |_, adjoints, seed, a| {
        cross(adjoints, 1.0, seed, a)
    });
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
