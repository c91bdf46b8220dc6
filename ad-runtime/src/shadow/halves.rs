//! Shadows that have two parts.

use super::{At, Cot, Fixed, Inert, Lasting, Outcome, Shadow};

/// The shadow of a pair, an `Option` or a `Result`, which may be a constant as a whole.
pub trait Halves: Shadow {
    type First: Shadow;
    type Second: Shadow;

    fn halves(self) -> (Self::First, Self::Second);
    fn whole(first: Cot<Self::First>, second: Cot<Self::Second>) -> Self::Cot;

    #[inline]
    fn slots(slot: At<Self>) -> (At<Self::First>, At<Self::Second>) {
        (At::new(slot.0), At::new(slot.0.offset(Self::First::WORDS)))
    }
}

macro_rules! halves {
    ($($shadow:ty),*) => {$(
        impl<A: Shadow, B: Shadow> Halves for $shadow {
            type First = A;
            type Second = B;

            #[inline]
            fn halves(self) -> (A, B) {
                (self.0, self.1)
            }

            #[inline]
            fn whole(first: A::Cot, second: B::Cot) -> Self::Cot {
                (first, second)
            }
        }
    )*};
}
halves!((A, B), Outcome<A, B>);

impl<L: Lasting> Halves for Fixed<L> {
    type First = Inert;
    type Second = Inert;

    #[inline]
    fn halves(self) -> (Inert, Inert) {
        Shadow::CONSTANT
    }

    #[inline]
    fn whole((): (), (): ()) {}
}
