//! What generated code needs to notice a trait that hides a method of a `Vec`, an `Option` or an
//! iterator. None of it runs. The macro's `lower/checks/hiding.rs` explains the decoys.

use std::marker::PhantomData;

use crate::protocol::call::gate::{ByShared, ByUnique, ByValue};
use crate::shadow::Stream;

pub struct OfSlice;
pub struct OfVec;
pub struct OfIterator;
pub struct OfOption;
pub struct OfArray;

/// A receiver on which the methods of the family `F` can be hidden.
pub trait Hideable<F> {
    /// The type that has the decoy.
    type StandIn;
}

macro_rules! hideable {
    ($($family:ty: [$($generics:tt)*] $receiver:ty => $stand_in:ty;)*) => {$(
        impl<$($generics)*> Hideable<$family> for $receiver {
            type StandIn = $stand_in;
        }
    )*};
}

hideable! {
    F: [F] Unhidden => Self;
    OfSlice: [T] Vec<T> => Self;
    OfSlice: [T] Box<[T]> => Self;
    OfSlice: [T, const N: usize] [T; N] => Self;
    OfSlice: [T: Hideable<OfSlice>] &T => T::StandIn;
    OfSlice: [T: Hideable<OfSlice>] &mut T => T::StandIn;
    OfVec: [T] Vec<T> => Self;
    OfIterator: [I] Stream<I> => Self;
    OfOption: [T] &Option<T> => Self;
    OfOption: ['a, T] &'a mut Option<T> => &'a Option<T>;
    OfArray: [T, const N: usize] &[T; N] => Self;
}

/// The result of a decoy, and the stand-in of any other receiver.
pub struct Unhidden;

pub struct Suspect<T: ?Sized, F>(PhantomData<T>, F);

impl<T: ?Sized, F> Suspect<T, F> {
    pub fn of(_: &T, family: F) -> Self {
        Self(PhantomData, family)
    }
}

impl<T: Hideable<F>, F> Suspect<T, F> {
    pub fn __stand_in(&self) -> T::StandIn {
        any()
    }
}

pub trait Unsuspected {
    fn __stand_in(&self) -> Unhidden {
        Unhidden
    }

    fn __earlier<Idle>(&self, _: Idle) -> (Idle, Idle) {
        any()
    }
}

impl<T: ?Sized, F> Unsuspected for Suspect<T, F> {}

/// A receiver on which no annotated trait hides the method. Such a trait brings its own twin.
pub struct Twinless<T>(T);

impl<T> Twinless<T> {
    pub fn suspect(self) -> T {
        self.0
    }
}

macro_rules! has_twin {
    ($($how:ty)*) => {$(
        impl $how {
            pub fn suspect(self) -> Unhidden {
                Unhidden
            }
        }
    )*};
}
has_twin!(ByShared ByUnique ByValue);

pub fn any<T>() -> T {
    unreachable!("decoys are called only in dead code")
}

#[diagnostic::on_unimplemented(
    message = "this method of a trait hides the standard one of the same name, and has no \
               derivative",
    label = "the receiver depends on a differentiated parameter",
    note = "give the trait's method another name, and put `#[differentiate]` on the trait and its \
            impl"
)]
pub trait Standard {}

#[diagnostic::do_not_recommend]
impl Standard for Unhidden {}

pub fn unhidden(_: impl Standard) {}
