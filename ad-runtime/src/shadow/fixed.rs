//! The shadows of values that carry no derivative.

use super::{No, Shadow, Yes, never_stored};

/// The shadow of a constant of any type.
#[derive(Clone, Copy)]
pub struct Fixed<L>(pub(crate) L);

/// A constant about which nothing more is known.
pub type Inert = Fixed<()>;

/// A constant that may be [lasting](Lasting): the shadow of a parameter outside `wrt`.
pub type Constant = Fixed<bool>;

/// Whether the memory behind a shared reference stays alive and unchanged until the reverse pass
/// ends. A rule may then keep a pointer to it in place of a copy. It says nothing about a value
/// that is passed by value or by `&mut`.
pub trait Lasting: Copy + 'static {
    fn get(self) -> bool;
    fn new(lasting: bool) -> Self;
    const NOT: Self;
}

impl Lasting for () {
    const NOT: () = ();

    #[inline]
    fn get(self) -> bool {
        false
    }

    #[inline]
    fn new(_: bool) {}
}

impl Lasting for bool {
    const NOT: bool = false;

    #[inline]
    fn get(self) -> bool {
        self
    }

    #[inline]
    fn new(lasting: bool) -> bool {
        lasting
    }
}

impl<L: Lasting> Shadow for Fixed<L> {
    type Activity = No;
    const CONSTANT: Self = Self(L::NOT);
    never_stored!();

    #[inline]
    fn lasts(self) -> bool {
        self.0.get()
    }

    #[inline]
    fn with_lasting(self, lasting: bool) -> Self {
        Self(L::new(lasting))
    }
}

/// The shadow of the bits or text of an active value. It converts to nothing, so the value can be
/// printed and compared, and cannot come back as a float.
#[derive(Clone, Copy)]
pub struct Lost;

impl Shadow for Lost {
    type Activity = Yes;
    const CONSTANT: Self = Lost;
    never_stored!();
}

impl super::Leaf for Lost {}
