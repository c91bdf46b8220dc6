//! Small functions of a few entries, written once on numbers and differentiated by dual numbers.

use std::array::from_fn;

use super::Operand;
use crate::kernels::Strided;
use crate::number::{Cotangent, Dual, Mode, Number};
use crate::workspace::Workspace;

/// A function from `I` numbers to `O`.
pub trait Formula<const I: usize, const O: usize>: 'static {
    fn evaluate<N: Number>(inputs: [N; I]) -> [N; O];
}

/// The result of `F`, in `rows` rows. Inputs and outputs are listed column after column.
pub fn evaluated<'w, F: Formula<I, O>, const I: usize, const O: usize, M: Mode>(
    ws: &'w Workspace,
    operands: &[Operand<M>],
    rows: usize,
) -> Operand<'w, M> {
    let mut entries = operands.iter().flat_map(|operand| {
        let positions =
            (0..operand.cols()).flat_map(|col| (0..operand.rows()).map(move |row| (row, col)));
        positions.map(|(row, col)| (operand.place.at(row, col), operand.values.get(row, col)))
    });
    let entries: [_; I] = from_fn(|_| {
        entries
            .next()
            .expect("a formula is given all of its inputs")
    });
    let (slots, inputs) = (
        entries.map(|(slot, _)| slot),
        entries.map(|(slot, value)| slot.get(ws).number(&value)),
    );
    Operand::computed(ws, (rows, O / rows), |out| {
        let (outputs, place) = (F::evaluate(inputs), out.place);
        if let Some(dest) = out.forward() {
            dest.set_each(|row, col| outputs[row + col * rows]);
        }
        ws.defer(move |ws| {
            let seeds: [M::Number; O] = from_fn(|index| place.nth(index).withdraw(ws));
            for varied in (0..I).filter(|&index| !slots[index].0.is_null()) {
                let slope = |index| M::Number::constant(f64::from(index == varied));
                let outputs = F::evaluate(from_fn(|index| Dual::new(inputs[index], slope(index))));
                let terms = seeds
                    .into_iter()
                    .zip(outputs)
                    .map(|(seed, output)| seed.select(output.slope));
                slots[varied].deposit(terms.fold(M::Number::ZERO, |sum, term| sum + term), ws);
            }
        });
    })
}

/// Declares functions on operands: `fn name(operands) -> [rows; entries] = |their entries| [results];`.
macro_rules! formulas {
    ($($(#[$doc:meta])* fn $name:ident($($operand:ident),*) -> [$rows:literal; $len:literal] = |$($input:ident),*| $body:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name<'w, M: Mode>(ws: &'w Workspace, $($operand: Operand<M>),*) -> Operand<'w, M> {
            const INPUTS: usize = [$(stringify!($input)),*].len();
            struct Body;
            impl $crate::rules::grid::Formula<INPUTS, $len> for Body {
                #[inline]
                fn evaluate<N: Number>([$($input),*]: [N; INPUTS]) -> [N; $len] {
                    $body
                }
            }
            $crate::rules::grid::evaluated::<Body, INPUTS, $len, M>(ws, &[$($operand),*], $rows)
        }
    )*};
}
pub(crate) use formulas;
