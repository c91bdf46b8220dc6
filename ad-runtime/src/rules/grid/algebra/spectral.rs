//! Matrices rebuilt from their eigenvalues or singular values, with the slots of any ties among
//! them.

use super::product_of;
use crate::kernels::Strided;
use crate::number::Mode;
use crate::rules::float::rule;
use crate::rules::grid::{Operand, Place, Sink, Values, scratch};
use crate::workspace::Workspace;

fn zeros<M: Mode>(ws: &Workspace, ties: Place<M>) -> Operand<'_, M> {
    Operand::new(ties, Values::Double(scratch(ws, ties.shape(), 1).view()))
}

/// `out += left * (diagonal(values) + ties) * right`.
pub fn add_recomposed<M: Mode>(
    out: Sink<M>,
    [left, values, right]: [Operand<M>; 3],
    ties: Option<Place<M>>,
) {
    let (ws, size) = (out.ws, values.rows());
    let core = Operand::computed(ws, (size, size), |core| {
        core.diagonal().add_operand(1.0, values);
        if let Some(ties) = ties {
            core.add_operand(1.0, zeros(ws, ties));
        }
    });
    out.add_product(1.0, product_of(ws, left, core), right);
}

/// The inverse of `diagonal(values) + ties` among the values above `least`, and zero elsewhere.
pub fn inverse_core<'a, M: Mode>(
    ws: &'a Workspace,
    values: Operand<M>,
    ties: Option<Place<M>>,
    least: f64,
) -> Operand<'a, M> {
    let (size, value) = (values.rows(), |index| values.values.get(index, 0));
    Operand::computed(ws, (size, size), |core| {
        for index in (0..size).filter(|&index| value(index) > least) {
            core.entry(index, index)
                .add_mapped::<rule::recip, 1>([values.row(index)]);
        }
        if let Some(ties) = ties {
            let weights = scratch(ws, (size, size), 1);
            weights.layout().for_each(|i, j| {
                if value(i) > least && value(j) > least {
                    weights.set(i, j, (value(i) * value(j)).recip());
                }
            });
            core.add_entrywise(
                -1.0,
                zeros(ws, ties),
                Operand::constant(Values::Double(weights.view())),
            );
        }
    })
}
