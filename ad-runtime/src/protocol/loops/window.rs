//! Slices of floats in loops: their adjoints and perturbations, one by one or as a window.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::inlined;
use crate::number::{Cotangent, Mode, Number};
use crate::protocol::place::{Held, Path, Subslice};
use crate::shadow::{At, Fixed, Inert, Lasting, Mut, Real, Scalar, Seq, Shadow};
use crate::workspace::{Cx, Slot, Workspace};

/// The end of a path to a slice, a `Vec` or an array of floats in the arena.
#[diagnostic::on_unimplemented(
    message = "this is differentiated as a slice of floats, but is not one",
    note = "do not give another type the name `Vec`, `f64` or `f32`"
)]
pub trait Floats<M: Mode> {
    fn find(self, len: usize, ws: &Workspace) -> Seq<Real<M>>;
}

impl<M: Mode> Floats<M> for Held<Seq<Real<M>>> {
    #[inline]
    fn find(self, _: usize, _: &Workspace) -> Seq<Real<M>> {
        self.0
    }
}

impl<M: Mode> Floats<M> for Subslice<Real<M>> {
    #[inline]
    fn find(self, _: usize, _: &Workspace) -> Seq<Real<M>> {
        self.0
    }
}

impl<M: Mode> Floats<M> for At<Seq<Real<M>>> {
    // Also to read, since a loop finds its handles before it writes.
    #[inline]
    fn find(self, len: usize, ws: &Workspace) -> Seq<Real<M>> {
        self.open(len, ws)
    }
}

impl<M: Mode, const N: usize> Floats<M> for At<[Real<M>; N]> {
    #[inline]
    fn find(self, _: usize, _: &Workspace) -> Seq<Real<M>> {
        Seq::new(self.0, N)
    }
}

impl<M: Mode, const N: usize> Floats<M> for At<[Inert; N]> {
    #[inline]
    fn find(self, _: usize, _: &Workspace) -> Seq<Real<M>> {
        Seq::CONSTANT
    }
}

impl<M: Mode, S: Shadow> Floats<M> for Held<Mut<S>>
where
    At<S>: Floats<M>,
{
    #[inline]
    fn find(self, len: usize, ws: &Workspace) -> Seq<Real<M>> {
        self.0.place().find(len, ws)
    }
}

impl<M: Mode, S: Shadow> Floats<M> for At<Mut<S>>
where
    At<S>: Floats<M>,
{
    #[inline]
    fn find(self, len: usize, ws: &Workspace) -> Seq<Real<M>> {
        self.get(ws).place().find(len, ws)
    }
}

impl<M: Mode, L: Lasting> Floats<M> for Held<Fixed<L>> {
    #[inline]
    fn find(self, _: usize, _: &Workspace) -> Seq<Real<M>> {
        Seq::CONSTANT.with_lasting(self.0.lasts())
    }
}

macro_rules! constant_floats {
    ($($spot:ty),*) => {$(
        impl<M: Mode> Floats<M> for $spot {
            #[inline]
            fn find(self, _: usize, _: &Workspace) -> Seq<Real<M>> {
                Seq::CONSTANT
            }
        }
    )*};
}
constant_floats!(Held<Seq<Inert>>, At<Seq<Inert>>, Subslice<Inert>, At<Inert>);

#[inline]
pub fn handle<M: Mode, W, P: Floats<M>, B>(
    path: Path<W, P, B>,
    len: usize,
    cx: Cx<M>,
) -> Seq<Real<M>> {
    path.spot().find(len, &cx)
}

#[inline]
#[track_caller]
pub fn handle_to_write<M: Mode, W, P: Floats<M>, B>(
    path: Path<W, P, B>,
    len: usize,
    cx: Cx<M>,
) -> Seq<Real<M>> {
    let handle = handle(path, len, cx);
    if handle.is_null() && len > 0 {
        crate::shadow::written_into_constant();
    }
    handle
}

impl<M: Mode> Seq<Real<M>> {
    #[inline]
    pub fn load_element(self, index: usize, value: &impl Scalar, ws: &Workspace) -> M::Number {
        self.at(index).get(ws).number(value)
    }

    #[inline]
    pub fn store_element(self, index: usize, number: M::Number, ws: &Workspace) {
        Real::<M>::of(number).store(ws, self.at(index).0);
    }

    #[inline]
    pub fn add_to_element(self, index: usize, term: M::Number, ws: &Workspace) {
        self.store_element(index, self.load_element(index, &0.0_f64, ws) + term, ws);
    }

    #[inline]
    pub fn adjoint(self, index: usize, ws: &Workspace) -> Adjoint<'_, M> {
        Adjoint(self.at(index), ws)
    }

    /// The adjoints of `len` elements from `start`. Out of bounds there are none: the user's code
    /// is about to panic, or the loop has no iterations.
    #[inline]
    pub fn adjoints(self, start: usize, len: usize, ws: &Workspace) -> Adjoints<'_, M> {
        let fits = start <= self.slots() && len <= self.slots() - start;
        Adjoints(fits.then(|| Slots::new(self.at(start), len, ws)).flatten())
    }

    #[inline]
    pub fn perturbations(self, ws: &Workspace) -> Perturbations<'_, M> {
        Perturbations(
            Real::<M>::HAS_DATA
                .then(|| Slots::new(self.at(0), self.slots(), ws))
                .flatten(),
        )
    }
}

impl<M: Mode> At<Real<M>> {
    /// That of the element which lies `index` after this one.
    #[inline]
    pub fn adjoint(self, index: usize, ws: &Workspace) -> Adjoint<'_, M> {
        Seq::new(self.0, 0).adjoint(index, ws)
    }

    /// Those of `len` elements from `start`, which the forward pass has reached.
    #[inline]
    pub fn adjoints(self, start: usize, len: usize, ws: &Workspace) -> Adjoints<'_, M> {
        let first = Seq::<Real<M>>::new(self.0, 0).at(start);
        let words = (ws.arena).slot(first.0, len.saturating_mul(Real::<M>::WORDS));
        Adjoints(words.map(|words| Slots(NonNull::from(words).cast(), len, PhantomData)))
    }
}

/// The slots of neighbouring elements. One test of an index serves all the words of its slot.
#[derive(Clone, Copy)]
struct Slots<'w, M>(NonNull<Cell<f64>>, usize, PhantomData<(&'w Slot, M)>);

impl<'w, M: Mode> Slots<'w, M> {
    #[inline]
    fn new(first: At<Real<M>>, len: usize, ws: &'w Workspace) -> Option<Self> {
        let words = ws
            .arena
            .window(first.0, len.saturating_mul(Real::<M>::WORDS))?;
        Some(Self(NonNull::from(words).cast(), len, PhantomData))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn at(self, index: usize) -> &'w Slot {
        assert!(index < self.1);
        let words = Real::<M>::WORDS;
        // SAFETY: `new` was given the words of that many slots.
        unsafe { std::slice::from_raw_parts(self.0.add(index * words).as_ptr(), words) }
    }
}

/// The slots of all the elements, or none if they are constants or the mode has no perturbations.
/// Its methods are those of the sequence, so that generated code can use either.
#[derive(Clone, Copy)]
pub struct Perturbations<'w, M>(Option<Slots<'w, M>>);

impl<M: Mode> Perturbations<'_, M> {
    /// Where word `word` of a number lies in its slot. Word 0, the value, is the user's.
    #[inline]
    fn place(word: usize) -> usize {
        Real::<M>::ADJOINT_WORDS + word - 1
    }

    #[inline]
    pub fn load_element(self, index: usize, value: &impl Scalar, _: &Workspace) -> M::Number {
        let Some(slots) = self.0.filter(|_| Real::<M>::HAS_DATA) else {
            return M::Number::constant(value.wide());
        };
        let slot = slots.at(index);
        let word = |word| match word {
            0 => value.wide(),
            _ => slot[Self::place(word)].get(),
        };
        M::Number::from_words(&word, 0)
    }

    #[inline]
    pub fn store_element(self, index: usize, number: M::Number, _: &Workspace) {
        if let Some(slots) = self.0 {
            let slot = slots.at(index);
            for word in 1..M::Number::WORDS {
                slot[Self::place(word)].set(number.word(word));
            }
        }
    }

    #[inline]
    pub fn add_to_element(self, index: usize, term: M::Number, ws: &Workspace) {
        self.store_element(index, self.load_element(index, &0.0_f64, ws) + term, ws);
    }
}

/// The adjoint of one element.
pub struct Adjoint<'w, M: Mode>(At<Real<M>>, &'w Workspace);

impl<M: Mode> Adjoint<'_, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add(self, term: M::Number) {
        self.0.deposit(term, self.1);
    }

    #[inline]
    pub fn take(self) -> M::Number {
        self.0.withdraw(self.1)
    }

    #[inline]
    pub fn get(self) -> M::Number {
        M::Number::from_words(&|word| self.1.arena.get(self.0.0.offset(word)), 0)
    }
}

/// The adjoints of neighbouring elements, or none if they are constants.
#[derive(Clone, Copy)]
pub struct Adjoints<'w, M>(Option<Slots<'w, M>>);

impl<M: Mode> Adjoints<'_, M> {
    #[inline]
    pub fn is_active(self) -> bool {
        self.0.is_some()
    }

    /// The same, without the bounds check at `index`. LLVM does not always see through one, and
    /// then leaves the whole loop scalar.
    ///
    /// # Safety
    ///
    /// `index` must be below the length that the window was opened with.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[must_use]
    pub unsafe fn reaching(self, index: usize) -> Self {
        if let Some(slots) = self.0 {
            // SAFETY: by the caller's promise.
            unsafe { std::hint::assert_unchecked(index < slots.1) };
        }
        self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add(self, index: usize, term: M::Number) {
        if let Some(slots) = self.0 {
            Real::<M>::add(slots.at(index), term);
        }
    }

    /// As [`add`](Self::add), with a load that is never merged with a neighbour's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_singly(self, index: usize, term: M::Number) {
        if const { M::Number::WORDS > 1 } {
            return self.add(index, term);
        }
        if let Some(slots) = self.0 {
            let adjoint = &slots.at(index)[0];
            // SAFETY: it is a cell, and no other thread has it.
            adjoint.set(unsafe { adjoint.as_ptr().read_volatile() } + term.value());
        }
    }

    #[inline]
    pub fn take(self, index: usize) -> M::Number {
        self.read(index, inlined::take)
    }

    #[inline]
    pub fn get(self, index: usize) -> M::Number {
        self.read(index, Cell::get)
    }

    #[inline]
    fn read(self, index: usize, read: impl Fn(&Cell<f64>) -> f64) -> M::Number {
        self.0.map_or(M::Number::ZERO, |slots| {
            let slot = slots.at(index);
            M::Number::from_words(&|word| read(&slot[word]), 0)
        })
    }
}

/// Moves a stencil's waiting adjoints on by one element, and returns the one that is complete.
#[inline]
pub fn shift<N: Number, const K: usize>(waiting: &mut [N; K]) -> N {
    let complete = waiting[0];
    *waiting = inlined::from_fn(|index| waiting.get(index + 1).copied().unwrap_or(N::ZERO));
    complete
}
