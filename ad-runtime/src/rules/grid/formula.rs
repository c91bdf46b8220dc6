//! Small functions of a few entries, written once on numbers and differentiated by dual numbers,
//! unless they bring a reverse of their own.

use super::direct::Extent;
use super::{Operand, Place, Values};
use crate::inlined;
use crate::kernels::{Layout, Strided};
use crate::number::{Bundle, Cotangent, Dual, Mode, Number};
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
    let cotangents = cotangents::<F, _, I, O>(inputs, slots.map(|slot| !slot.0.is_null()), seeds);
    (0..I).for_each(|index| slots[index].deposit(cotangents[index], ws));
}

/// The cotangents of the inputs that vary.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn cotangents<F: Formula<I, O>, N: Number, const I: usize, const O: usize>(
    inputs: [N; I],
    varies: [bool; I],
    seeds: [N; O],
) -> [N; I] {
    if let Some(cotangents) =
        F::pull(inputs, seeds).or_else(|| by_bundle::<F, N, I, O>(inputs, seeds))
    {
        let mut sum = N::ZERO;
        for index in 0..I {
            sum.accumulate(cotangents[index]);
        }
        if sum.all_finite() {
            return cotangents;
        }
    }
    // Only the dual numbers know that a zero cotangent stops a NaN, and what to do at a kink.
    by_duals::<F, N, I, O>((inputs, varies, seeds))
}

/// At first order, one evaluation carries the slopes along all the inputs.
#[inline]
fn by_bundle<F: Formula<I, O>, N: Number, const I: usize, const O: usize>(
    inputs: [N; I],
    seeds: [N; O],
) -> Option<[N; I]> {
    if const { N::WORDS > 1 } {
        return None;
    }
    let axis = |index: usize| inlined::from_fn(|lane| f64::from(lane == index));
    let outputs = F::evaluate(inlined::from_fn(|index| {
        Bundle::<I>::join(inputs[index].value(), axis(index))
    }));
    let mut cotangents = [N::ZERO; I];
    for index in 0..O {
        let term = |slope| seeds[index] * N::constant(slope);
        cotangents.accumulate(inlined::map(outputs[index].perturbation(), term));
    }
    Some(cotangents)
}

#[inline(never)]
fn by_duals<F: Formula<I, O>, N: Number, const I: usize, const O: usize>(
    (inputs, varies, seeds): ([N; I], [bool; I], [N; O]),
) -> [N; I] {
    let mut cotangents = [N::ZERO; I];
    for varied in (0..I).filter(|&index| varies[index]) {
        let slope = |index| N::constant(f64::from(index == varied));
        let outputs = F::evaluate(inlined::from_fn(|index| {
            Dual::new(inputs[index], slope(index))
        }));
        for (seed, output) in seeds.iter().zip(&outputs) {
            cotangents[varied].accumulate(seed.select(output.slope));
        }
    }
    cotangents
}

/// Declares functions on operands: `fn name(operands) -> [rows; entries] = |their entries|
/// [results];`. A reverse may follow the results: `, pull |seeds| [cotangents]`. Each is also an
/// operation on small matrices, as the type of that name.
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
        #[allow(dead_code, reason = "some are only used as operations")]
        pub fn $name<'w, M: Mode>(ws: &'w Workspace, $($operand: Operand<M>),*) -> Operand<'w, M> {
            let mut inputs = $crate::rules::grid::Inputs::<M, { $name::INPUTS }>::NONE;
            $(inputs.push(ws, $operand);)*
            inputs.evaluated::<$name, $len>(ws, $rows)
        }

        #[derive(Clone, Copy, Default)]
        #[allow(non_camel_case_types, reason = "it is named like its function")]
        pub struct $name {}

        impl $name {
            const INPUTS: usize = [$(stringify!($input)),*].len();
        }

        impl $crate::rules::grid::Formula<{ $name::INPUTS }, $len> for $name {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn evaluate<N: Number>([$($input),*]: [N; $name::INPUTS]) -> [N; $len] {
                $body
            }

            formulas!(@pull $name [$($input),*] $len $($seeds, $pull)?);
        }

        formulas!(@operation $name { [$(stringify!($operand)),*].len() });
    )*};
    (@pull $name:ident $inputs:tt $len:literal) => {};
    (@pull $name:ident $inputs:tt $len:literal $seeds:pat_param, $pull:expr) => {
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[allow(unused_variables, reason = "a linear formula's reverse reads no input")]
        fn pull<N: Number>(
            $inputs: [N; $name::INPUTS],
            $seeds: [N; $len],
        ) -> Option<[N; $name::INPUTS]> {
            Some($pull)
        }
    };
    (@operation $name:ident $count:tt) => {
        const _: () = {
            use $crate::rules::grid::small::{Completed, Frame, Operation, Pair, PairMut};

            impl Operation<$count> for $name {
                const MULTIPLIES: bool = false;
                const HAS_SLOPE: bool = false;
                type SavesOperands = $crate::shadow::Yes;
                type SavesResult = $crate::shadow::No;

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn evaluate<N: Number>(self, frame: Frame<N, $count>, result: PairMut<N>) {
                    Completed(self, 0.0).evaluate(frame, result);
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn pull<N: Number>(
                    self,
                    frame: Frame<N, $count>,
                    seed: Pair<N>,
                    into: [PairMut<N>; $count],
                ) {
                    Completed(self, 0.0).pull(frame, seed, into);
                }
            }
        };
    };
}
pub(crate) use formulas;
