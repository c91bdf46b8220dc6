//! Values and shadows whose floats can be listed.

use super::PairMut;
use crate::inlined;
use crate::number::{Cotangent, Mode, Number};
use crate::protocol::{Each, Pullback, Same};
use crate::rules::grid::{Dense, Grid, InArena, Kind, Parts, Recast, Values};
use crate::shadow::{Cot, Float, Inert, Outcome, Real, Shadow};
use crate::workspace::Workspace;

/// A value of one or two matrices, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is differentiated here as if it were a matrix of `f64` or `f32`"
)]
pub trait Listed {
    type Shadow<M: Mode>: Listing<M>;

    fn __parts(&self) -> [Option<Values<'_>>; 2];
}

/// One matrix.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is differentiated here as if it were a matrix of `f64` or `f32`"
)]
pub trait Kinded: Dense + Listed {
    type Kind: Kind;
}

impl<T: Float, const LEN: usize> Listed for [T; LEN] {
    type Shadow<M: Mode> = [Real<M>; LEN];

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn __parts(&self) -> [Option<Values<'_>>; 2] {
        [Some(Values::column_of(self)), None]
    }
}

impl<T: Float, const ROWS: usize, const COLS: usize> Listed for [[T; ROWS]; COLS] {
    type Shadow<M: Mode> = [[Real<M>; ROWS]; COLS];

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn __parts(&self) -> [Option<Values<'_>>; 2] {
        [Some(Values::column_of(inlined::flattened(self))), None]
    }
}

impl<T: Float> Listed for T {
    type Shadow<M: Mode> = Real<M>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn __parts(&self) -> [Option<Values<'_>>; 2] {
        [Some(Values::column_of(std::slice::from_ref(self))), None]
    }
}

/// Stands for an argument that the result does not vary with.
impl Listed for () {
    type Shadow<M: Mode> = Inert;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn __parts(&self) -> [Option<Values<'_>>; 2] {
        [None; 2]
    }
}

impl<V: Listed> Listed for Option<V> {
    type Shadow<M: Mode> = Outcome<V::Shadow<M>>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn __parts(&self) -> [Option<Values<'_>>; 2] {
        self.as_ref().map_or([None; 2], V::__parts)
    }
}

/// The shadow of a [`Listed`] value.
pub trait Listing<M: Mode>: Shadow<Cot = <Self as Listing<M>>::Numbers<M::Number>> {
    /// The rows and columns of the first part.
    const SHAPE: (usize, usize);
    /// The most rows or columns of any part, or `usize::MAX` if one is in the arena.
    const LARGEST: usize;
    /// One number for each float.
    type Numbers<N: Number>: Cotangent;
    /// The shadow that statements have for the same value.
    type InArena: Shadow;
    type Lowered: Pullback<Seed = Cot<Self::InArena>, Inputs = Self::Cot>;
    type Raised: Pullback<Seed = Self::Cot, Inputs = Cot<Self::InArena>>;

    fn reals(&mut self) -> PairMut<'_, Real<M>>;
    fn parts<N: Number>(numbers: &mut Self::Numbers<N>) -> PairMut<'_, N>;
    fn lower(self, varies: bool, ws: &Workspace) -> (Self::InArena, Self::Lowered);
    fn raise(shadow: Self::InArena, ws: &Workspace) -> (Self, Self::Raised);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn floats(value: &impl Listed) -> Self::Numbers<f64> {
        let (mut floats, values) = (Cotangent::ZERO, value.__parts());
        let [first, second] = Self::parts(&mut floats);
        read(first, values[0], Self::SHAPE.0);
        read(second, values[1], usize::MAX);
        floats
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn read(into: &mut [f64], values: Option<Values>, rows: usize) {
    let Some(values) = values else { return };
    for index in 0..into.len() {
        into[index] = values.get(index % rows, index / rows);
    }
}

pub(super) const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

impl<M: Mode, K: Kind> Listing<M> for Grid<M, K> {
    const SHAPE: (usize, usize) = K::SHAPE;
    const LARGEST: usize = match K::IS_SMALL {
        true => larger(K::SHAPE.0, K::SHAPE.1),
        false => usize::MAX,
    };
    type Numbers<N: Number> = K::Numbers<N>;
    type InArena = Grid<M>;
    type Lowered = Recast<M, K, InArena>;
    type Raised = Recast<M, InArena, K>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reals(&mut self) -> PairMut<'_, Real<M>> {
        [K::reals(&mut self.0), &mut []]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn parts<N: Number>(numbers: &mut Self::Numbers<N>) -> PairMut<'_, N> {
        [K::numbers(numbers), &mut []]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lower(self, varies: bool, ws: &Workspace) -> (Grid<M>, Self::Lowered) {
        if const { K::IS_SMALL } && !varies {
            return (Shadow::CONSTANT, Recast::idle());
        }
        self.recast(ws)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn raise(grid: Grid<M>, ws: &Workspace) -> (Self, Self::Raised) {
        grid.recast(ws)
    }
}

/// Implements [`Listing`] for a shadow that statements take as it is.
macro_rules! plain_listing {
    ([$($size:ident)*] $shadow:ty, $numbers:ty, $len:expr, |$part:pat_param| $listed:expr) => {
        impl<M: Mode, $(const $size: usize),*> Listing<M> for $shadow {
            const SHAPE: (usize, usize) = ($len, 1);
            const LARGEST: usize = $len;
            type Numbers<N: Number> = $numbers;
            type InArena = Self;
            type Lowered = Same<Self::Cot>;
            type Raised = Same<Self::Cot>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn reals(&mut self) -> PairMut<'_, Real<M>> {
                let $part = self;
                [$listed, &mut []]
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn parts<N: Number>($part: &mut Self::Numbers<N>) -> PairMut<'_, N> {
                [$listed, &mut []]
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn lower(self, _: bool, _: &Workspace) -> (Self, Self::Lowered) {
                (self, Same::NEW)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn raise(shadow: Self, _: &Workspace) -> (Self, Self::Raised) {
                (shadow, Same::NEW)
            }
        }
    };
}
plain_listing!([] Real<M>, N, 1, |only| std::slice::from_mut(only));
plain_listing!([LEN] [Real<M>; LEN], [N; LEN], LEN, |array| array);
plain_listing!(
    [ROWS COLS] [[Real<M>; ROWS]; COLS], [[N; ROWS]; COLS], ROWS * COLS,
    |array| inlined::flattened_mut(array)
);
plain_listing!([] Inert, (), 0, |_| &mut []);

/// Implements [`Listing`] for a shadow of two parts, which `$halves` reaches.
macro_rules! paired_listing {
    (
        [$($generics:tt)*] $shadow:ty => $in_arena:ty,
        |$this:ident| $halves:expr, |$first:ident, $second:ident| $whole:expr
    ) => {
        impl<M: Mode, A: Listing<M>, B: Listing<M>, $($generics)*> Listing<M> for $shadow {
            const SHAPE: (usize, usize) = A::SHAPE;
            const LARGEST: usize = larger(A::LARGEST, B::LARGEST);
            type Numbers<N: Number> = (A::Numbers<N>, B::Numbers<N>);
            type InArena = $in_arena;
            type Lowered = Each<(A::Lowered, B::Lowered)>;
            type Raised = Each<(A::Raised, B::Raised)>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn reals(&mut self) -> PairMut<'_, Real<M>> {
                let $this = self;
                side_by_side($halves.0.reals(), $halves.1.reals())
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn parts<N: Number>(numbers: &mut Self::Numbers<N>) -> PairMut<'_, N> {
                side_by_side(A::parts(&mut numbers.0), B::parts(&mut numbers.1))
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn lower(self, varies: bool, ws: &Workspace) -> (Self::InArena, Self::Lowered) {
                let $this = self;
                let ($first, before) = $halves.0.lower(varies, ws);
                let ($second, after) = $halves.1.lower(varies, ws);
                ($whole, Each((before, after)))
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn raise($this: Self::InArena, ws: &Workspace) -> (Self, Self::Raised) {
                let ($first, before) = A::raise($halves.0, ws);
                let ($second, after) = B::raise($halves.1, ws);
                ($whole, Each((before, after)))
            }
        }
    };
}

paired_listing!(
    [] Outcome<A, B> => Outcome<A::InArena, B::InArena>,
    |this| this, |first, second| Outcome(first, second)
);
paired_listing!(
    [Names: Copy + 'static] Parts<Names, (A, B)> => Parts<Names, (A::InArena, B::InArena)>,
    |this| this.0, |first, second| Parts::new((first, second))
);

/// The first two parts. No operation applies to a value that has more.
#[cfg_attr(not(debug_assertions), inline(always))]
fn side_by_side<'a, T>(first: PairMut<'a, T>, [third, _]: PairMut<'a, T>) -> PairMut<'a, T> {
    match first {
        [first, []] => [first, third],
        both => both,
    }
}
