//! Fields that take room only in some modes, or for some kinds of matrix.

/// An `Option` whose variant is known from its type.
pub trait Optional<T>: Copy + 'static {
    fn of(value: T) -> Self;
    fn get(self) -> Option<T>;
}

impl<T: Copy + 'static> Optional<T> for (T,) {
    #[inline(always)]
    fn of(value: T) -> Self {
        (value,)
    }

    #[inline(always)]
    fn get(self) -> Option<T> {
        Some(self.0)
    }
}

impl<T> Optional<T> for () {
    #[inline(always)]
    fn of(_: T) {}

    #[inline(always)]
    fn get(self) -> Option<T> {
        None
    }
}
