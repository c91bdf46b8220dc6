//! Finding the shadow of what borrows from an array.

use super::{Array, Block, Holder};
use crate::rules::iter::{Given, Slot, Source};
use crate::rules::support::*;
use crate::workspace::Address;

/// Maps the memory of an array to its slots. It is also the shadow of rows, windows and the like.
#[derive(Clone, Copy)]
pub struct Lens<M: Mode> {
    seq: Seq<Real<M>>,
    /// The address that the first slot stands for. If it is [`LISTED`], addresses do not tell the
    /// items apart, and `seq` starts a list of their shadows.
    origin: usize,
}

/// No float lies at an odd address.
const LISTED: usize = 1;

impl<M: Mode> Lens<M> {
    #[inline]
    pub fn mirroring<T>(seq: Seq<Real<M>>, origin: *const T) -> Self {
        let origin = if seq.is_null() { 0 } else { origin.addr() };
        Self { seq, origin }
    }

    /// A lens that finds each item by its position.
    pub fn listing<S: Shadow>(shadows: Seq<S>) -> Self {
        Self {
            seq: Seq::new(shadows.start, shadows.slots()),
            origin: LISTED,
        }
    }

    #[inline]
    pub fn is_listed(self) -> bool {
        self.origin == LISTED
    }

    /// For a method that visits the items in an order of its own.
    #[inline]
    #[track_caller]
    pub fn assert_unlisted(self) {
        if self.is_listed() {
            overlapping();
        }
    }

    #[inline]
    fn listed<S: Shadow>(self, position: usize) -> At<S> {
        assert!(position < self.seq.slots());
        Seq::new(self.seq.start, self.seq.slots()).at(position)
    }

    /// Which slot stands for an element. All do for a constant.
    #[inline]
    fn index<T>(self, element: *const T) -> usize {
        let index = element.addr().wrapping_sub(self.origin) / size_of::<T>().max(1);
        if index < self.seq.slots() {
            return index;
        }
        assert!(self.seq.is_null(), "an array has moved unseen");
        0
    }

    #[inline]
    pub fn element<T>(self, element: &T, position: usize) -> At<Real<M>> {
        match self.is_listed() {
            true => self.listed(position),
            false => self.seq.at(self.index(element)),
        }
    }

    #[inline]
    pub fn slice<T>(self, slice: &[T]) -> Seq<Real<M>> {
        let start = slice.first().map_or(0, |first| self.index(first));
        self.seq.slice(start..start + slice.len())
    }

    /// The block of an array that lies in this memory.
    #[inline]
    pub fn block<A: Array + ?Sized>(self, ws: &Workspace, array: &A, holder: Holder) -> Block<M> {
        let first = if array.__is_empty() {
            0
        } else {
            self.index(array.__pointer())
        };
        let strides = array.__strides();
        Block::new(
            ws,
            (self.seq, first),
            (strides.len(), |axis: usize| strides[axis]),
            holder,
        )
    }

    #[inline]
    pub fn view<A: Array>(self, ws: &Workspace, view: &A, position: usize) -> Block<M> {
        match self.is_listed() {
            true => self.listed(position).get(ws),
            false => self.block(ws, view, Holder::Viewer),
        }
    }
}

impl<M: Mode> Shadow for Lens<M> {
    type Cot = ();
    type Activity = Yes;
    const CONSTANT: Self = Self {
        seq: Seq::CONSTANT,
        origin: 0,
    };
    const WORDS: usize = 3;
    no_cotangent!();

    #[inline]
    fn load(ws: &Workspace, at: Address) -> Self {
        Self {
            seq: Seq::load(ws, at),
            origin: ws.arena.get_count(at.offset(2)),
        }
    }

    #[inline]
    fn store(self, ws: &Workspace, at: Address) {
        self.seq.store(ws, at);
        ws.arena.set_count(at.offset(2), self.origin);
    }
}

impl<M: Mode> Value for Lens<M> {}
impl<M: Mode> Leaf for Lens<M> {}

/// Stops a method that visits a [listed](Lens::listing) array in an order of its own.
#[cold]
#[track_caller]
pub fn overlapping() -> ! {
    panic!(
        "cannot differentiate this use of a parameter whose elements overlap, as a broadcast's \
         do; call `to_owned` on it first"
    )
}

/// What an iterator or a `Zip` takes from an array.
#[diagnostic::on_unimplemented(message = "an array that yields `{Self}` has no derivative")]
pub trait Item<M: Mode> {
    type Source: Source;

    fn __source(&self, lens: Lens<M>, position: usize, ws: &Workspace) -> Self::Source;
}

impl<T: Float, M: Mode> Item<M> for &T {
    type Source = Slot<Real<M>>;

    #[inline]
    fn __source(&self, lens: Lens<M>, position: usize, _: &Workspace) -> Self::Source {
        Slot(lens.element(*self, position))
    }
}

impl<T: Float, M: Mode> Item<M> for &mut T {
    type Source = Given<Mut<Real<M>>>;

    #[inline]
    fn __source(&self, lens: Lens<M>, position: usize, _: &Workspace) -> Self::Source {
        Given(lens.element(&**self, position).borrow())
    }
}

/// An element with its index.
impl<I, V: Item<M>, M: Mode> Item<M> for (I, V) {
    type Source = (Given<Inert>, V::Source);

    #[inline]
    fn __source(&self, lens: Lens<M>, position: usize, ws: &Workspace) -> Self::Source {
        (Given(INERT), self.1.__source(lens, position, ws))
    }
}

/// A lens, or the shadow of a constant that yields anything.
pub trait Finder<V>: Shadow<Cot = ()> {
    type Source: Source;

    fn find(self, item: &V, position: usize, ws: &Workspace) -> Self::Source;

    /// Whether it needs the position.
    #[inline]
    fn is_listed(self) -> bool {
        false
    }
}

impl<V: Item<M>, M: Mode> Finder<V> for Lens<M> {
    type Source = V::Source;

    #[inline]
    fn find(self, item: &V, position: usize, ws: &Workspace) -> V::Source {
        item.__source(self, position, ws)
    }

    #[inline]
    fn is_listed(self) -> bool {
        Lens::is_listed(self)
    }
}

impl<V, L: Lasting> Finder<V> for Fixed<L> {
    type Source = Given<Inert>;

    #[inline]
    fn find(self, _: &V, _: usize, _: &Workspace) -> Given<Inert> {
        Given(INERT)
    }
}

/// Pairs the items of an array's iterator with their sources.
#[derive(Clone)]
pub struct Borrows<I, M: Mode> {
    pub items: I,
    lens: Lens<M>,
    /// That of the next item from the front.
    position: usize,
    cx: Cx<M>,
}

impl<I, M: Mode> Borrows<I, M> {
    #[inline]
    pub fn new(items: I, lens: Lens<M>, cx: Cx<M>) -> Self {
        Self {
            items,
            lens,
            position: 0,
            cx,
        }
    }

    /// The lens of the items that are left.
    pub fn lens(&self) -> Lens<M> {
        if self.position > 0 {
            self.lens.assert_unlisted();
        }
        self.lens
    }

    #[inline]
    fn sourced<V: Item<M>>(&self, item: V, position: usize) -> (V, V::Source) {
        let source = item.__source(self.lens, position, &self.cx);
        (item, source)
    }
}

impl<I: Iterator<Item = V>, V: Item<M>, M: Mode> Iterator for Borrows<I, M> {
    type Item = (V, V::Source);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let item = self.items.next()?;
        self.position += 1;
        Some(self.sourced(item, self.position - 1))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.items.size_hint()
    }
}

impl<I, V: Item<M>, M: Mode> DoubleEndedIterator for Borrows<I, M>
where
    I: DoubleEndedIterator<Item = V> + ExactSizeIterator,
{
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let item = self.items.next_back()?;
        Some(self.sourced(item, self.position + self.items.len()))
    }
}

impl<I: ExactSizeIterator<Item = V>, V: Item<M>, M: Mode> ExactSizeIterator for Borrows<I, M> {}
