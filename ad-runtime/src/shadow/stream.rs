//! The value of an active iterator. `rules/iter` has its methods.

/// An iterator that knows the shadows of its items. `I` yields `(value, source)` pairs.
#[derive(Clone, Debug)]
pub struct Stream<I>(pub I);
