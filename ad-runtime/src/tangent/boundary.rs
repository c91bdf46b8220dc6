//! Moving derivatives between tangents and shadows, at an entry point.
//!
//! | | going in | coming out |
//! | --- | --- | --- |
//! | forward | [`enter`] with a direction | [`write_slope`] |
//! | reverse | [`add_seed`] | [`Entered::gather`] |
//!
//! A gradient is with respect to an argument's value on entry, but the function may move the value
//! and overwrite the addresses stored in its slots. Blocks of adjoints never move, though, and
//! `enter` lays them end to end. So [`Gather`] finds them again from the tangent's shape alone.

use std::cell::Cell;
use std::marker::PhantomData;

use super::flatten::Shape;
use super::{Differentiable, View, view, view_mut};
use crate::number::Mode;
use crate::shadow::{At, Cot, Real, Seq, Shadow, ShadowOf, Shadowed};
use crate::workspace::{Address, Workspace};

/// Every tangent given to these methods already has the value's shape.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not differentiable",
    note = "derive `Differentiable` for it, or make it a constant: leave a parameter out of \
            `wrt(..)`, and mark a field `#[differentiable(skip)]`",
    note = "the types of nalgebra, ndarray and num-complex need ad-runtime's feature of that name"
)]
pub trait Boundary<M: Mode>: Differentiable + Shadowed<M> {
    /// Set for a bare sequence of floats, whose gradient need not be zeroed before it is written.
    const __FLAT: Option<Flat<Self::Tangent>> = None;
    /// The same for a sequence of these.
    const __FLAT_ALL: Option<Flat<Vec<Self::Tangent>>> = None;

    /// The shadow of an argument. What it allocates must follow from the shape alone.
    fn __enter(&self, direction: Option<&View<Self>>, life: Life, ws: &Workspace) -> Self::Shadow;

    /// Writes the gradient. It asks `from` for the blocks of `__enter`, in the same order.
    fn __gather(cot: Cot<Self::Shadow>, into: &mut View<Self>, from: &mut Gather<'_>);

    /// Writes the perturbations of a result.
    fn __slope(shadow: Self::Shadow, into: &mut View<Self>, ws: &Workspace);

    /// Adds `seed` to the adjoints of a result, and returns the part that travels by value.
    fn __seed(shadow: Self::Shadow, seed: &View<Self>, ws: &Workspace) -> Cot<Self::Shadow>;

    // The same for the elements of a sequence, where floats have faster loops.

    #[inline]
    fn __enter_all(
        values: &[Self],
        directions: Option<&[Self::Tangent]>,
        seq: Seq<Self::Shadow>,
        life: Life,
        ws: &Workspace,
    ) where
        Self: Sized,
    {
        for (index, value) in values.iter().enumerate() {
            let direction = directions.map(|all| view::<Self>(&all[index]));
            seq.at(index).set(value.__enter(direction, life, ws), ws);
        }
    }

    #[inline]
    fn __gather_all(seq: Seq<Self::Shadow>, into: &mut [Self::Tangent], from: &mut Gather<'_>) {
        for (index, tangent) in into.iter_mut().enumerate() {
            let cot = seq.at(index).withdraw(from.ws);
            Self::__gather(cot, view_mut::<Self>(tangent), from);
        }
    }

    #[inline]
    fn __slope_all(seq: Seq<Self::Shadow>, into: &mut [Self::Tangent], ws: &Workspace) {
        for (index, tangent) in into.iter_mut().enumerate() {
            Self::__slope(seq.get(index, ws), view_mut::<Self>(tangent), ws);
        }
    }

    #[inline]
    fn __seed_all(seq: Seq<Self::Shadow>, seeds: &[Self::Tangent], ws: &Workspace) {
        for (index, seed) in seeds.iter().enumerate() {
            let slot = seq.at(index);
            slot.deposit(Self::__seed(slot.get(ws), view::<Self>(seed), ws), ws);
        }
    }
}

/// Makes a gradient from its first-order adjoints.
pub type Flat<G> = fn(&[Cell<f64>]) -> G;

/// What stays alive and unchanged until the reverse pass ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Life {
    Nothing,
    /// What the value's shared references point to.
    Borrows,
    /// The value itself, which is behind such a reference.
    Whole,
}

impl Life {
    /// The life of what a shared reference points to.
    #[inline]
    #[must_use]
    pub fn shared(self) -> Self {
        if self == Self::Nothing {
            self
        } else {
            Self::Whole
        }
    }
}

/// Walks the blocks of an argument after the reverse pass.
pub struct Gather<'a> {
    pub(crate) ws: &'a Workspace,
    /// Which word of each adjoint is wanted: 0 for a gradient, 1 for a Hessian-vector product.
    pub word: usize,
    next: Address,
}

impl Gather<'_> {
    /// What `Seq::fresh(len)` gave.
    #[inline]
    pub fn seq<E: Shadow>(&mut self, len: usize) -> Seq<E> {
        if E::WORDS == 0 {
            return Seq::CONSTANT;
        }
        let seq = Seq::new(self.next.offset(1), len);
        self.next = seq.at(len).0;
        seq
    }

    /// The adjoints of a [flat](Boundary::__FLAT) argument of this length.
    #[inline]
    pub fn adjoints<M: Mode>(&mut self, len: usize) -> &[Cell<f64>] {
        let start = self.seq::<Real<M>>(len).start;
        let adjoints = self.ws.arena.window(start, len);
        adjoints.expect("an argument has adjoints")
    }

    /// Passes over an allocation that holds no adjoints.
    #[inline]
    pub fn skip(&mut self, words: usize) {
        self.next = self.next.offset(words);
    }

    /// What `At::fresh` gave.
    #[inline]
    pub fn slot<S: Shadow>(&mut self) -> At<S> {
        if S::WORDS == 0 {
            return At::CONSTANT;
        }
        let slot = At::new(self.next);
        self.next = self.next.offset(S::WORDS);
        slot
    }
}

/// Where the blocks of an argument lie. It names no type of the user's, so it borrows nothing.
#[derive(Clone, Copy)]
pub struct Entered<M> {
    first: Address,
    mode: PhantomData<M>,
}

/// The shadow to pass with `value`, which is the argument itself (a `&[f64]`, not a `[f64]`).
/// `life` is [`Life::Borrows`] if its shared references outlive the reverse pass.
#[inline]
#[track_caller]
pub fn enter<T: Boundary<M> + ?Sized, M: Mode>(
    value: &T,
    direction: Option<&View<T>>,
    life: Life,
    ws: &Workspace,
) -> (ShadowOf<T, M>, Entered<M>) {
    if let Some(direction) = direction {
        Shape::of(value).check(direction, "the direction");
    }
    let entered = Entered::next(ws);
    (value.__enter(direction, life, ws), entered)
}

impl<M: Mode> Entered<M> {
    /// Where the argument that enters next will lie.
    #[inline]
    pub fn next(ws: &Workspace) -> Self {
        Self {
            first: ws.arena.end(),
            mode: PhantomData,
        }
    }

    /// Starts to gather `word` of the adjoints.
    #[inline]
    pub fn walk(self, word: usize, ws: &Workspace) -> Gather<'_> {
        let next = self.first;
        Gather { ws, word, next }
    }

    /// Overwrites `into`, which was given the argument's shape before the call, with `word` of the
    /// adjoints. It may zero them.
    #[inline]
    pub fn gather<T: Boundary<M> + ?Sized>(
        self,
        cot: Cot<ShadowOf<T, M>>,
        word: usize,
        into: &mut View<T>,
        ws: &Workspace,
    ) {
        T::__gather(cot, into, &mut self.walk(word, ws));
    }
}

/// Overwrites `into` with the forward derivative of a result.
#[inline]
#[track_caller]
pub fn write_slope<T: Boundary<M> + ?Sized, M: Mode>(
    value: &T,
    shadow: ShadowOf<T, M>,
    into: &mut View<T>,
    ws: &Workspace,
) {
    value.__fit(into);
    T::__slope(shadow, into, ws);
}

/// Starts a reverse pass from a result of the given `shape`, and returns its pullback's seed.
#[inline]
#[track_caller]
pub fn add_seed<T: Boundary<M> + ?Sized, M: Mode>(
    shape: Shape,
    shadow: ShadowOf<T, M>,
    seed: &View<T>,
    ws: &Workspace,
) -> Cot<ShadowOf<T, M>> {
    shape.check(seed, "the tangent of the result");
    T::__seed(shadow, seed, ws)
}
