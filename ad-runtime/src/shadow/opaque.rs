//! The shadow of a value whose type the code does not know.

use std::any::TypeId;

use super::{At, Leaf, Shadow, Sharing, Value, Yes, no_cotangent};
use crate::workspace::{Address, Workspace};

/// The shadow of `dyn Trait`, of a generic parameter, and of `self` in a trait's method: the slot
/// of the concrete shadow, with enough about its type to check it on the way back.
#[derive(Clone, Copy)]
pub struct Opaque {
    slot: Address,
    fingerprint: usize,
}

#[inline]
fn fingerprint<S: 'static>() -> usize {
    struct Last(u64);
    impl std::hash::Hasher for Last {
        fn finish(&self) -> u64 {
            self.0
        }

        #[inline]
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes
                .iter()
                .fold(self.0, |sum, &byte| sum.rotate_left(8) ^ u64::from(byte));
        }
    }
    let mut hasher = Last(0);
    std::hash::Hash::hash(&TypeId::of::<S>(), &mut hasher);
    hasher.0 as usize
}

impl Opaque {
    #[inline]
    pub fn hide<S: Shadow>(slot: At<S>) -> Self {
        Self {
            slot: slot.0,
            fingerprint: fingerprint::<S>(),
        }
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        self.slot.is_null()
    }

    /// The slot that was hidden, which is null for a constant.
    #[inline]
    #[track_caller]
    pub fn reveal<S: Shadow>(self) -> At<S> {
        assert!(
            self.is_constant() || self.fingerprint == fingerprint::<S>(),
            "a differentiated value reached a trait's method that treats all or part of `self` as \
             a constant; add `self` to its `wrt(..)`, or bind the value with its type written out"
        );
        At::new(self.slot)
    }
}

impl Shadow for Opaque {
    type Cot = ();
    type Activity = Yes;
    const CONSTANT: Self = Self {
        slot: Address::NULL,
        fingerprint: 0,
    };
    const WORDS: usize = 2;
    no_cotangent!();

    #[inline]
    fn load(ws: &Workspace, at: Address) -> Self {
        Self {
            slot: ws.arena.get_address(at),
            fingerprint: ws.arena.get_count(at.offset(1)),
        }
    }

    #[inline]
    fn store(self, ws: &Workspace, at: Address) {
        ws.arena.set_address(at, self.slot);
        ws.arena.set_count(at.offset(1), self.fingerprint);
    }

    fn duplicate(self, sharing: Sharing, _: &Workspace) -> Self {
        assert!(
            self.is_constant() || sharing.is_everything(),
            "cannot differentiate a copy of a value of unknown type"
        );
        self
    }
}

impl Value for Opaque {}
impl Leaf for Opaque {}
