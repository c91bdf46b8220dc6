//! Small functions of a few entries, written once on numbers and differentiated by dual numbers,
//! unless they bring a reverse of their own.

use std::array::from_fn;

use super::direct::Extent;
use super::{Operand, Place, Values};
use crate::kernels::{Layout, Strided};
use crate::number::{Cotangent, Dual, Mode, Number};
use crate::shadow::{At, Real, Shadow};
use crate::workspace::Workspace;

/// A function from `I` numbers to `O`.
pub trait Formula<const I: usize, const O: usize>: 'static {
    fn evaluate<N: Number>(inputs: [N; I]) -> [N; O];

    /// The inputs' cotangents, if there is a quicker way than one evaluation for each.
    #[inline]
    fn pull<N: Number>(_inputs: [N; I], _seeds: [N; O]) -> Option<[N; I]> {
        None
    }
}

/// The entries of a formula's operands, each listed column after column.
#[derive(Clone, Copy)]
pub struct Inputs<M: Mode, const I: usize> {
    slots: [At<Real<M>>; I],
    numbers: [M::Number; I],
    len: usize,
    varies: bool,
}

impl<M: Mode, const I: usize> Inputs<M, I> {
    pub const NONE: Self = Self {
        slots: Shadow::CONSTANT,
        numbers: Cotangent::ZERO,
        len: 0,
        varies: false,
    };

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push(&mut self, ws: &Workspace, operand: Operand<M>) {
        self.varies |= operand.varies();
        let numbers = operand.reader(ws, operand.shape());
        for col in 0..operand.cols() {
            for row in 0..operand.rows() {
                let (slot, index) = (
                    operand.place.at(row, col),
                    self.len + row + col * operand.rows(),
                );
                self.slots[index] = slot;
                self.numbers[index] = numbers.get(row, col);
            }
        }
        self.len += operand.count();
    }

    /// The result of `F`, in `rows` rows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn evaluated<F: Formula<I, O>, const O: usize>(
        self,
        ws: &Workspace,
        rows: usize,
    ) -> Operand<'_, M> {
        assert!(self.len == I, "a formula is given all of its inputs");
        let (Self { slots, numbers, .. }, shape) = (self, (rows, O / rows));
        let outputs = F::evaluate(numbers);
        let mut place = Place::constant(shape);
        if self.varies {
            place = Place::fresh(ws, shape);
            shape.for_each(|row, col| {
                Real::<M>::of(outputs[row + col * rows]).store(ws, place.at(row, col).0)
            });
            let result = At::<[Real<M>; O]>::new(place.start);
            ws.defer(move |ws| pull::<F, M, I, O>(ws, slots, numbers, result));
        }
        // SAFETY: they are read from the store that keeps them.
        let values = unsafe {
            ws.store
                .keep(O, |index| outputs[index].value())
                .read(&ws.store)
        };
        // SAFETY: the store keeps one for each entry.
        Operand {
            place,
            values: unsafe { Values::from_raw(values.as_ptr(), Layout::packed(shape)) },
            lasting: true,
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn pull<F: Formula<I, O>, M: Mode, const I: usize, const O: usize>(
    ws: &Workspace,
    slots: [At<Real<M>>; I],
    inputs: [M::Number; I],
    result: At<[Real<M>; O]>,
) {
    let mut seeds = [M::Number::ZERO; O];
    for (index, seed) in seeds.iter_mut().enumerate() {
        *seed = At::<Real<M>>::new(result.0.offset(index * Real::<M>::WORDS)).withdraw(ws);
    }
    let is_clean = |cotangents: &[M::Number; I]| {
        let sum = cotangents
            .iter()
            .fold(M::Number::ZERO, |sum, &term| sum + term);
        (0..M::Number::WORDS).all(|word| sum.word(word).is_finite())
    };
    // Only the dual numbers know that a zero cotangent stops a NaN, and what to do at a kink.
    match F::pull(inputs, seeds).filter(is_clean) {
        Some(cotangents) => (0..I).for_each(|index| slots[index].deposit(cotangents[index], ws)),
        None => pull_by_duals::<F, M, I, O>(ws, slots, inputs, seeds),
    }
}

#[inline(never)]
fn pull_by_duals<F: Formula<I, O>, M: Mode, const I: usize, const O: usize>(
    ws: &Workspace,
    slots: [At<Real<M>>; I],
    inputs: [M::Number; I],
    seeds: [M::Number; O],
) {
    for varied in (0..I).filter(|&index| !slots[index].0.is_null()) {
        let slope = |index| M::Number::constant(f64::from(index == varied));
        let outputs = F::evaluate(from_fn(|index| Dual::new(inputs[index], slope(index))));
        let terms = seeds
            .iter()
            .zip(&outputs)
            .map(|(seed, output)| seed.select(output.slope));
        slots[varied].deposit(terms.fold(M::Number::ZERO, |sum, term| sum + term), ws);
    }
}

/// Declares functions on operands: `fn name(operands) -> [rows; entries] = |their entries|
/// [results];`. A reverse may follow the results: `, pull |seeds| [cotangents]`.
macro_rules! formulas {
    ($(
        $(#[$doc:meta])*
        fn $name:ident(
            $($operand:ident),*
        ) -> [$rows:literal; $len:literal] = |$($input:ident),*| $body:expr
        $(, pull |$seeds:pat_param| $pull:expr)?;
    )*) => {$(
        $(#[$doc])*
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn $name<'w, M: Mode>(ws: &'w Workspace, $($operand: Operand<M>),*) -> Operand<'w, M> {
            const INPUTS: usize = [$(stringify!($input)),*].len();
            struct Body;
            impl $crate::rules::grid::Formula<INPUTS, $len> for Body {
                #[inline]
                fn evaluate<N: Number>([$($input),*]: [N; INPUTS]) -> [N; $len] {
                    $body
                }

                formulas!(@pull [$($input),*] $len $($seeds, $pull)?);
            }
            let mut inputs = $crate::rules::grid::Inputs::<M, INPUTS>::NONE;
            $(inputs.push(ws, $operand);)*
            inputs.evaluated::<Body, $len>(ws, $rows)
        }
    )*};
    (@pull $inputs:tt $len:literal) => {};
    (@pull $inputs:tt $len:literal $seeds:pat_param, $pull:expr) => {
        #[inline]
        #[allow(unused_variables, reason = "a linear formula's reverse reads no input")]
        fn pull<N: Number>($inputs: [N; INPUTS], $seeds: [N; $len]) -> Option<[N; INPUTS]> {
            Some($pull)
        }
    };
}
pub(crate) use formulas;
