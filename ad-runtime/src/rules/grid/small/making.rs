//! The pullbacks of constructors that only arrange their arguments.

use std::marker::PhantomData;

use crate::number::{Cotangent, Mode, Number};
use crate::protocol::{Pullback, Same, only_computes};
use crate::rules::grid::{Grid, Small};
use crate::rules::support::ToReceiver;
use crate::shadow::{Cot, Real, Shadow};
use crate::workspace::Workspace;

/// The pullback of a function whose result has the shadow `S` of its only argument.
pub type Unchanged<S> = ToReceiver<Same<Cot<S>>, 1>;

#[inline]
pub fn unchanged<C>() -> ToReceiver<Same<C>, 1> {
    ToReceiver(Same::NEW)
}

/// The pullback of a pair that is made of a `B` and then an `A`.
#[derive(Clone, Copy)]
pub struct Swapped<A, B>(PhantomData<(A, B)>);

impl<A, B> Swapped<A, B> {
    pub const NEW: Self = Self(PhantomData);
}

impl<A: Cotangent, B: Cotangent> Pullback for Swapped<A, B> {
    type Seed = (A, B);
    type Inputs = (B, A);
    only_computes!();

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull(self, _: &Workspace, (a, b): (A, B)) -> (B, A) {
        (b, a)
    }
}

/// The pullback of a matrix that is given its entries row by row, starting at row `FIRST`. They
/// have the tuple of cotangents `Inputs`.
#[derive(Clone, Copy)]
pub struct ByRows<N, Inputs, const ROWS: usize, const COLS: usize, const FIRST: usize>(
    PhantomData<(N, Inputs)>,
);

impl<N, Inputs, const ROWS: usize, const COLS: usize, const FIRST: usize>
    ByRows<N, Inputs, ROWS, COLS, FIRST>
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn rule<M: Mode>(entries: &[Real<M>]) -> (Grid<M, Small<ROWS, COLS>>, Self) {
        let mut grid = Grid::<M, Small<ROWS, COLS>>::CONSTANT;
        for index in 0..entries.len() {
            *Self::entry(&mut grid.0, index) = entries[index];
        }
        (grid, Self(PhantomData))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn entry<E>(columns: &mut [[E; ROWS]; COLS], index: usize) -> &mut E {
        &mut columns[index % COLS][(index / COLS + FIRST) % ROWS]
    }
}

macro_rules! by_rows {
    () => {};
    (@ $any:tt) => { N };
    ($($entry:ident $other:ident $index:tt)*) => {
        impl<N: Number, const ROWS: usize, const COLS: usize, const FIRST: usize> Pullback
            for ByRows<N, ($(by_rows!(@ $entry),)*), ROWS, COLS, FIRST>
        {
            type Seed = [[N; ROWS]; COLS];
            type Inputs = ($(by_rows!(@ $entry),)*);
            only_computes!();

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn pull(self, _: &Workspace, mut seed: Self::Seed) -> Self::Inputs {
                ($(*Self::entry(&mut seed, $index),)*)
            }
        }
    };
}
for_each_tuple!(by_rows);
