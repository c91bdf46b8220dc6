//! The shadow of a matrix or a view, and its passage between the kinds.

use super::direct::Handle;
use super::kind::{If, Unless};
use super::{InArena, Keeping, Kind, Place};
use crate::inlined;
use crate::kernels::Layout;
use crate::number::{Cotangent, Mode, Number};
use crate::optional::Optional;
use crate::protocol::{Convert, Pullback, only_computes};
use crate::shadow::{At, Concrete, Real, Shadow, Sharing, Value, Yes};
use crate::workspace::{Address, Slot, Workspace};

/// A type has the shadow of its own [`Kind`]. A temporary may have either: statements take and
/// give `Grid<M>` for a matrix of any size.
#[derive(Clone, Copy)]
pub struct Grid<M: Mode, K: Kind = InArena>(pub(super) K::Shadow<M>);

impl<M: Mode, K: Kind> Shadow for Grid<M, K> {
    type Cot = K::Numbers<M::Number>;
    type Activity = Yes;
    const CONSTANT: Self = Self(Shadow::CONSTANT);
    const WORDS: usize = K::Shadow::<M>::WORDS;

    /// One test of the address serves all the entries of a small matrix.
    #[inline]
    fn load(ws: &Workspace, at: Address) -> Self {
        if const { !K::IS_SMALL } {
            return Self(Shadow::load(ws, at));
        }
        let mut grid = Self::CONSTANT;
        if const { Self::HAS_DATA }
            && let Some(slot) = ws.arena.slot(at, Self::WORDS)
        {
            let reals = K::reals(&mut grid.0);
            for index in 0..reals.len() {
                let words = &slot[index * Real::<M>::WORDS + Real::<M>::ADJOINT_WORDS..];
                let word = |word: usize| word.checked_sub(1).map_or(0.0, |word| words[word].get());
                reals[index] = Real::of(Number::from_words(&word, 0));
            }
        }
        grid
    }

    #[inline]
    fn store(mut self, ws: &Workspace, at: Address) {
        if const { !K::IS_SMALL } {
            self.0.store(ws, at);
        } else if const { Self::HAS_DATA }
            && let Some(slot) = ws.arena.slot(at, Self::WORDS)
        {
            for (index, real) in K::reals(&mut self.0).iter().enumerate() {
                let words = &slot[index * Real::<M>::WORDS + Real::<M>::ADJOINT_WORDS..];
                let number = real.number(&0.0_f64);
                (1..M::Number::WORDS).for_each(|word| words[word - 1].set(number.word(word)));
            }
        }
    }

    #[inline]
    fn add(slot: &Slot, cot: Self::Cot) {
        K::Shadow::<M>::add(slot, cot);
    }

    #[inline]
    fn take(slot: &Slot) -> Self::Cot {
        K::Shadow::<M>::take(slot)
    }

    #[inline]
    fn duplicate(self, sharing: Sharing, ws: &Workspace) -> Self {
        match K::IS_SMALL {
            true => self,
            false => Self(self.0.duplicate(sharing, ws)),
        }
    }

    #[inline]
    fn with_lasting(mut self, lasting: bool) -> Self {
        if let Some(block) = K::block(&mut self.0) {
            *block = block.with_lasting(lasting);
        }
        self
    }
}

impl<M: Mode, K: Kind> Value for Grid<M, K> {}
impl<M: Mode, K: Kind> Concrete for Grid<M, K> {}

impl<M: Mode, K: Kind> Grid<M, K> {
    /// The handle, unless the matrix is small.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn in_arena(mut self) -> Option<Grid<M>> {
        K::block(&mut self.0).map(|block| Grid(*block))
    }

    /// Adds the perturbations of a small matrix to those in a slot.
    #[inline]
    pub fn add_to(mut self, slot: At<Self>, ws: &Workspace) {
        if const { M::Number::WORDS > 1 } {
            let mut total = slot.get(ws);
            for (sum, term) in K::reals(&mut total.0).iter_mut().zip(K::reals(&mut self.0)) {
                *sum = Real::of(sum.number(&0.0_f64) + term.number(&0.0_f64));
            }
            slot.set(total, ws);
        }
    }

    /// The shadow of the same matrix in another kind.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn recast<To: Kind>(mut self, ws: &Workspace) -> (Grid<M, To>, Recast<M, K, To>) {
        let (mut result, mut slots) = (Grid::<M, To>::CONSTANT, Handle::NULL);
        let mut block = self.in_arena().unwrap_or(Shadow::CONSTANT);
        if const { K::IS_SMALL && To::IS_SMALL } {
            inlined::copy(To::reals(&mut result.0), K::reals(&mut self.0));
        } else if const { K::IS_SMALL } {
            let place = Place::fresh(ws, K::SHAPE);
            self.store(ws, place.start);
            (block, slots) = (Grid::new(place, Keeping::Inline), place.handle());
        } else if const { To::IS_SMALL } {
            slots = block.place(To::SHAPE).handle();
            if const { M::Number::WORDS > 1 }
                && let Some(cells) = slots.cells(ws, To::SHAPE)
            {
                for (index, real) in To::reals(&mut result.0).iter_mut().enumerate() {
                    *real =
                        Real::of(cells.perturbed(index % To::SHAPE.0, index / To::SHAPE.0, 0.0));
                }
            }
        }
        if let Some(result) = To::block(&mut result.0) {
            *result = block.0;
        }
        (result, Recast::new(slots))
    }
}

#[diagnostic::do_not_recommend]
impl<M: Mode, K: Kind, To: Kind> Convert<Grid<M, To>> for Grid<M, K> {
    type Back = Recast<M, K, To>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn convert(self, ws: &Workspace) -> (Grid<M, To>, Self::Back) {
        self.recast(ws)
    }
}

/// The reverse of [`Grid::recast`], which is empty unless a matrix entered or left the arena.
#[derive(Clone, Copy)]
pub struct Recast<M: Mode, From: Kind, To: Kind> {
    written: If<From::IsSmall, Unless<To::IsSmall, Address>>,
    read: Unless<From::IsSmall, If<To::IsSmall, Handle<M>>>,
}

impl<M: Mode, From: Kind, To: Kind> Recast<M, From, To> {
    /// For a constant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn idle() -> Self {
        Self::new(Handle::NULL)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new(slots: Handle<M>) -> Self {
        Self {
            written: Optional::of(Optional::of(slots.start)),
            read: Optional::of(Optional::of(slots)),
        }
    }
}

impl<M: Mode, From: Kind, To: Kind> Pullback for Recast<M, From, To> {
    type Seed = To::Numbers<M::Number>;
    type Inputs = From::Numbers<M::Number>;
    only_computes!(=> From::IS_SMALL == To::IS_SMALL);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull(self, ws: &Workspace, mut seed: Self::Seed) -> Self::Inputs {
        let (mut inputs, seed) = (Self::Inputs::ZERO, To::numbers(&mut seed));
        if const { From::IS_SMALL && To::IS_SMALL } {
            inlined::copy(From::numbers(&mut inputs), seed);
        } else if const { From::IS_SMALL } {
            if let Some(start) = self.written.get().and_then(Optional::get) {
                inputs = At::<Grid<M, From>>::new(start).withdraw(ws);
            }
        } else if const { To::IS_SMALL }
            && let Some(slots) = self.read.get().and_then(Optional::get)
            && let Some(cells) = slots.cells(ws, To::SHAPE)
        {
            for (index, &term) in seed.iter().enumerate() {
                cells.deposit(index % To::SHAPE.0, index / To::SHAPE.0, term);
            }
        }
        inputs
    }
}

impl<M: Mode, K: Kind> At<Grid<M, K>> {
    /// The slot of a handle through which statements change this matrix. That of a small matrix is
    /// a view of this slot.
    #[inline]
    pub fn handle(self, ws: &Workspace) -> At<Grid<M>> {
        if const { K::IS_SMALL } {
            let place = Place::new(self.0, Layout::packed(K::SHAPE));
            At::holding(Grid::new(place, Keeping::Borrowed), ws)
        } else {
            At::new(self.0)
        }
    }
}

/// Stands in for a matrix whose storage is an `impl Trait`, and so has no name.
pub struct AnyMatrix;

impl<M: Mode> crate::shadow::Shadowed<M> for AnyMatrix {
    type Shadow = Grid<M>;
}
