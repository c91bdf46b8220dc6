//! `zip`, drawing the very items that the standard library's draws.
//!
//! When the right side runs out, the general `Zip` has drawn one more item from the left. It does
//! not if both sides have random access, or if both have a trusted length and it is being folded.
//! Those traits are private, and a stream has neither, so they are read from the names of the
//! types.

use std::any::type_name;
use std::cell::RefCell;

/// What the standard library knows of an iterator. Each implies those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Knowledge {
    Nothing,
    Length,
    RandomAccess,
}

/// The generic arguments in `list`, which ends at the `>` that closes it.
fn arguments(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut previous) = (0, ' ');
    let parts = list.split(move |letter| {
        match letter {
            '<' | '(' | '[' => depth += 1,
            '>' if previous == '-' => {}
            '>' | ')' | ']' => depth -= 1,
            _ => {}
        }
        previous = letter;
        letter == ',' && depth == 0
    });
    parts
        .map(str::trim_start)
        .filter(|part| !part.starts_with('\''))
}

fn knowledge(iterator: &str) -> Knowledge {
    use Knowledge::{Length, Nothing, RandomAccess};
    let (path, list) = iterator.split_once('<').unwrap_or((iterator, ""));
    let (module, name) = path.rsplit_once("::").unwrap_or_default();
    let argument = |index| arguments(list).nth(index).unwrap_or_default();
    let inner = |index| knowledge(argument(index));
    let is_one_of = |names: &str| names.split(' ').any(|known| known == name);
    match module {
        "core::slice::iter" if name.contains("Split") || name.starts_with("ChunkBy") => Nothing,
        "core::slice::iter" => RandomAccess,
        "core::ops::range" if name == "Range" => RandomAccess,
        "core::ops::range" | "core::option" | "core::result" | "core::array::iter" => Length,
        "alloc::vec::into_iter" | "alloc::vec::drain" => Length,
        _ if module.starts_with("alloc::collections::vec_deque::iter") => RandomAccess,
        _ if module.starts_with("core::iter::sources::") && !is_one_of("FromFn Successors") => {
            Length
        }
        _ if module.starts_with("core::iter::adapters::") => match name {
            "Map" | "Copied" | "Cloned" | "Enumerate" | "Fuse" => inner(0),
            "Skip" if inner(0) == RandomAccess => RandomAccess,
            "StepBy" if argument(0).starts_with("core::ops::range::Range<u") => Length,
            "Zip" => inner(0).min(inner(1)),
            "Chain" => inner(0).min(inner(1)).min(Length),
            "Rev" | "Take" | "Peekable" => inner(0).min(Length),
            _ => Nothing,
        },
        _ if module.starts_with("ad_runtime::rules::iter") => match name {
            "Adapted" if argument(1).starts_with("ad_runtime::rules::iter::adapt::Insp") => Nothing,
            "Adapted" | "Located" | "Stream" => inner(0),
            "Zipping" => inner(0).min(inner(1)),
            _ => Nothing,
        },
        _ => Nothing,
    }
}

/// [`knowledge`] of a type, by the address of its name. Loops ask for a few again and again.
#[cold]
fn knowledge_of(iterator: &'static str) -> Knowledge {
    thread_local!(
        static KNOWN: RefCell<Vec<(&'static str, Knowledge)>> = const { RefCell::new(Vec::new()) }
    );
    KNOWN.with_borrow_mut(|known| {
        let found = known.iter().find(|(name, _)| std::ptr::eq(*name, iterator));
        found.map(|found| found.1).unwrap_or_else(|| {
            known.push((iterator, knowledge(iterator)));
            known[known.len() - 1].1
        })
    })
}

/// Whether a draw from `I` plainly does nothing that can be seen. The optimiser works this out.
#[inline(always)]
fn walks_a_slice<I>() -> bool {
    let name = type_name::<I>();
    name.starts_with("ad_runtime::rules::iter::located::Located<core::slice::iter::Iter")
        || (name.starts_with("ad_runtime::rules::iter::adapt::Adapted<core::slice::iter::Iter")
            && name.ends_with("::Unsourced>"))
}

#[derive(Clone, Debug)]
pub struct Zipping<A, B>(pub A, pub B);

impl<A: Iterator, B: Iterator> Zipping<A, B> {
    /// The next pair. The left side is spared the last draw if `enough` is known of both.
    #[inline]
    fn draw(&mut self, enough: Knowledge) -> Option<(A::Item, B::Item)> {
        if !walks_a_slice::<A>() && self.1.size_hint().1 == Some(0) {
            // If the left side is empty too, what it draws is `None`.
            let draws =
                self.0.size_hint().1 == Some(0) || knowledge_of(type_name::<Self>()) < enough;
            if draws && self.0.next().is_some() {
                self.1.next();
            }
            return None;
        }
        Some((self.0.next()?, self.1.next()?))
    }
}

impl<A: Iterator, B: Iterator> Iterator for Zipping<A, B> {
    type Item = (A::Item, B::Item);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.draw(Knowledge::RandomAccess)
    }

    #[inline]
    fn fold<T, F: FnMut(T, Self::Item) -> T>(mut self, mut total: T, mut step: F) -> T {
        while let Some(pair) = self.draw(Knowledge::Length) {
            total = step(total, pair);
        }
        total
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let (left, right) = (self.0.size_hint(), self.1.size_hint());
        (left.0.min(right.0), left.1.into_iter().chain(right.1).min())
    }
}

impl<A, B> DoubleEndedIterator for Zipping<A, B>
where
    A: DoubleEndedIterator + ExactSizeIterator,
    B: DoubleEndedIterator + ExactSizeIterator,
{
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.len() == 0 && knowledge_of(type_name::<Self>()) == Knowledge::RandomAccess {
            return None;
        }
        std::iter::zip(&mut self.0, &mut self.1).next_back()
    }
}

impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zipping<A, B> {}

/// An iterator that the user folds and the macro's loop steps through. It ends with a real `fold`.
pub struct Folded<I>(Option<I>);

impl<I> Folded<I> {
    #[inline]
    pub fn new(iterator: I) -> Self {
        Self(Some(iterator))
    }
}

impl<I: Iterator> Iterator for Folded<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        match self.0.take_if(|iterator| iterator.size_hint().1 == Some(0)) {
            Some(finished) => finished.fold(None, |_, _| None),
            None => self.0.as_mut()?.next(),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.as_ref().map_or((0, Some(0)), I::size_hint)
    }
}
