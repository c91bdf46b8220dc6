//! What generated code needs to notice a trait's method that Rust reaches before an annotated
//! inherent one. None of it runs. The macro's `lower/checks/namesakes.rs` makes the calls.

use super::decoy::{Suspect, any};
use crate::protocol::call::gate::{ByShared, ByUnique, ByValue};

/// The name of a method, by its key.
pub struct Named<const KEY: u64>;

/// A receiver with an annotated inherent method of this name.
pub trait Declares<Name> {
    type Owner: ?Sized;
    /// How the receiver holds its owner.
    type Given;
    /// How the method takes it.
    type Taken;
}

impl<T: Declares<Named<KEY>> + ?Sized, const KEY: u64> Declares<Named<KEY>> for &T {
    type Owner = T::Owner;
    type Given = ByShared;
    type Taken = T::Taken;
}

impl<T: Declares<Named<KEY>> + ?Sized, const KEY: u64> Declares<Named<KEY>> for &mut T {
    type Owner = T::Owner;
    type Given = ByUnique;
    type Taken = T::Taken;
}

/// Of a receiver that is given one way and taken another.
pub trait Steps<'a, Owner> {
    /// The types of `self` that Rust tries first, filled up to two with `Idle`.
    type Earlier<Idle>;
}

macro_rules! steps {
    ($($given:ty, $taken:ty => $earlier:ty;)*) => {$(
        impl<'a, T: 'a> Steps<'a, T> for ($given, $taken) {
            type Earlier<Idle> = $earlier;
        }
    )*};
}

steps! {
    ByValue, ByShared => (T, Idle);
    ByValue, ByUnique => (T, &'a T);
    ByShared, ByValue => (&'a T, Idle);
    ByUnique, ByValue => (&'a mut T, Idle);
    ByUnique, ByShared => (&'a mut T, T);
}

impl<'a, T: Declares<Name, Owner: Sized>, Name> Suspect<T, Name>
where
    (T::Given, T::Taken): Steps<'a, T::Owner>,
{
    pub fn __earlier<Idle>(
        &self,
        _: Idle,
    ) -> <(T::Given, T::Taken) as Steps<'a, T::Owner>>::Earlier<Idle> {
        any()
    }
}
