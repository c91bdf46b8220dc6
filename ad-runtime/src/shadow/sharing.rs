//! What a clone has in common with its original.

/// Which parts of a type its clones point to rather than copy. Nothing can change such a part, so
/// the clones share its adjoints too.
#[derive(Clone, Copy)]
pub enum Sharing {
    Nothing,
    /// An `Rc`, an `Arc` or a shared reference.
    Everything,
    /// The sharing of each field by its position. The contents of a container are at position 0.
    Parts(fn(usize) -> Sharing),
}

impl Sharing {
    #[inline]
    #[must_use]
    pub fn part(self, position: usize) -> Self {
        match self {
            Self::Parts(part) => part(position),
            Self::Nothing | Self::Everything => self,
        }
    }

    #[inline]
    pub fn is_everything(self) -> bool {
        matches!(self, Self::Everything)
    }
}
