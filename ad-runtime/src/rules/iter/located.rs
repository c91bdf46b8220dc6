//! Streams whose sources follow from the position of the item.

use super::Stream;
use super::source::{Given, PartMut, Slot, Source};
use crate::rules::support::*;

/// Finds the source of the item at a position.
pub trait Locator: Copy {
    type Source: Source;

    fn source(self, position: usize) -> Self::Source;
}

/// Pairs the items of `I` with the sources that `L` finds.
#[derive(Debug)]
pub struct Located<I, L> {
    pub(super) values: I,
    pub(super) locator: L,
    /// The position of the next item from the front.
    position: usize,
}

impl<I, L> Located<I, L> {
    #[inline]
    pub fn new(values: I, locator: L) -> Self {
        Self {
            values,
            locator,
            position: 0,
        }
    }
}

impl<I, L> Stream<Located<I, L>> {
    #[inline]
    pub fn located(values: I, locator: L) -> Self {
        Self(Located::new(values, locator))
    }
}

/// Only for `Copy` items: two clones of one that owns a buffer would share its slots.
impl<I: Iterator<Item: Copy> + Clone, L: Copy> Clone for Located<I, L> {
    #[inline]
    fn clone(&self) -> Self {
        Self {
            values: self.values.clone(),
            ..*self
        }
    }
}

impl<I: Iterator, L: Locator> Iterator for Located<I, L> {
    type Item = (I::Item, L::Source);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let value = self.values.next()?;
        self.position += 1;
        Some((value, self.locator.source(self.position - 1)))
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        let value = self.values.nth(skipped)?;
        self.position += skipped + 1;
        Some((value, self.locator.source(self.position - 1)))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.values.size_hint()
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator, L: Locator> DoubleEndedIterator for Located<I, L> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let value = self.values.next_back()?;
        Some((
            value,
            self.locator.source(self.position + self.values.len()),
        ))
    }

    #[inline]
    fn nth_back(&mut self, skipped: usize) -> Option<Self::Item> {
        let value = self.values.nth_back(skipped)?;
        Some((
            value,
            self.locator.source(self.position + self.values.len()),
        ))
    }
}

impl<I: ExactSizeIterator, L: Locator> ExactSizeIterator for Located<I, L> {}

/// The elements of a sequence, by value or by shared reference.
#[derive(Clone, Copy)]
pub struct Slots<E>(pub Seq<E>);

impl<E: Shadow> Locator for Slots<E> {
    type Source = Slot<E>;

    #[inline]
    fn source(self, position: usize) -> Slot<E> {
        Slot(self.0.at(position))
    }
}

/// The elements of an open sequence, by `&mut`.
#[derive(Clone, Copy)]
pub struct SlotsMut<E>(pub Seq<E>);

impl<E: Shadow> Locator for SlotsMut<E> {
    type Source = Given<Mut<E>>;

    #[inline]
    fn source(self, position: usize) -> Self::Source {
        Given(self.0.at(position).borrow())
    }
}

/// Runs of `size` elements that start `step` apart. The last may be cut short.
#[derive(Clone, Copy)]
pub struct Parts<E> {
    pub seq: Seq<E>,
    pub step: usize,
    pub size: usize,
}

impl<E: Shadow> Locator for Parts<E> {
    type Source = Given<Seq<E>>;

    #[inline]
    fn source(self, position: usize) -> Self::Source {
        let start = position * self.step;
        Given(
            self.seq
                .slice(start..start.saturating_add(self.size).min(self.seq.slots())),
        )
    }
}

/// [`Parts`] of an open sequence, by `&mut`.
#[derive(Clone, Copy)]
pub struct PartsMut<E>(pub Parts<E>);

impl<E: Shadow> Locator for PartsMut<E> {
    type Source = PartMut<E>;

    #[inline]
    fn source(self, position: usize) -> PartMut<E> {
        PartMut(self.0.source(position).0)
    }
}

/// Runs of `size` elements, counted from the end.
#[derive(Clone, Copy)]
pub struct PartsFromEnd<E> {
    pub seq: Seq<E>,
    pub size: usize,
}

impl<E: Shadow> Locator for PartsFromEnd<E> {
    type Source = Given<Seq<E>>;

    #[inline]
    fn source(self, position: usize) -> Self::Source {
        let end = self.seq.slots().saturating_sub(position * self.size);
        Given(self.seq.slice(end.saturating_sub(self.size)..end))
    }
}

/// Overlapping arrays of `N` elements.
#[derive(Clone, Copy)]
pub struct Arrays<E, const N: usize>(pub Seq<E>);

impl<E: Shadow, const N: usize> Locator for Arrays<E, N> {
    type Source = Slot<[E; N]>;

    #[inline]
    fn source(self, position: usize) -> Self::Source {
        Slot(At::new(self.0.at(position).0))
    }
}

/// The same source for every item.
#[derive(Clone, Copy)]
pub struct Always<S>(pub S);

impl<S: Source> Locator for Always<S> {
    type Source = S;

    #[inline]
    fn source(self, _: usize) -> S {
        self.0
    }
}

/// Pairs the runs that `I` cuts a sequence into with what is left of its slots.
pub struct Runs<I, E>(pub I, pub Seq<E>);

impl<'a, T: 'a, I: Iterator<Item = &'a [T]>, E: Shadow> Iterator for Runs<I, E> {
    type Item = (&'a [T], Given<Seq<E>>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (run, rest) = (self.0.next()?, self.1);
        self.1 = rest.slice(run.len()..rest.slots());
        Some((run, Given(rest.slice(0..run.len()))))
    }
}
