//! The shadows of tuples, arrays, `Option` and `Result`: their parts, side by side.

use super::{Answer, Concrete, Cot, Inert, No, Shadow, Sharing, Value};
use crate::inlined;
use crate::number::Cotangent;
use crate::workspace::{Address, Slot, Workspace};

macro_rules! any_active {
    () => { No };
    ($first:ident $($rest:ident)*) => { <$first::Activity as Answer>::Or<any_active!($($rest)*)> };
}

macro_rules! tuple_shadow {
    ($($part:ident $other:ident $index:tt)*) => {
        #[allow(unused_variables, unused_mut, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($part: Shadow),*> Shadow for ($($part,)*) {
            type Cot = ($($part::Cot,)*);
            type Activity = any_active!($($part)*);
            const CONSTANT: Self = ($($part::CONSTANT,)*);
            const WORDS: usize = 0 $(+ $part::WORDS)*;
            const LENDS_MUTABLY: bool = false $(|| $part::LENDS_MUTABLY)*;
            const ACTIVE_PARTS: u32 = 0 $(| ($part::Activity::YES as u32) << $index)*;

            #[inline]
            fn load(ws: &Workspace, mut at: Address) -> Self {
                ($($part::load(ws, advance::<$part>(&mut at)),)*)
            }

            #[inline]
            fn store(self, ws: &Workspace, mut at: Address) {
                $(self.$index.store(ws, advance::<$part>(&mut at));)*
            }

            #[inline]
            fn add(mut slot: &Slot, cot: Self::Cot) {
                $($part::add(split::<$part>(&mut slot), cot.$index);)*
            }

            #[inline]
            fn take(mut slot: &Slot) -> Self::Cot {
                ($($part::take(split::<$part>(&mut slot)),)*)
            }

            #[inline]
            fn duplicate(self, sharing: Sharing, ws: &Workspace) -> Self {
                ($(self.$index.duplicate(sharing.part($index), ws),)*)
            }

            #[inline]
            fn with_lasting(self, lasting: bool) -> Self {
                ($(self.$index.with_lasting(lasting),)*)
            }
        }

        impl<$($part: Shadow),*> Value for ($($part,)*) {}
        impl<$($part: Shadow),*> Concrete for ($($part,)*) {}
    };
}
for_each_tuple!(tuple_shadow);

#[inline]
fn advance<S: Shadow>(at: &mut Address) -> Address {
    std::mem::replace(at, at.offset(S::WORDS))
}

#[inline]
fn split<'w, S: Shadow>(slot: &mut &'w Slot) -> &'w Slot {
    let (first, rest) = slot.split_at(S::WORDS);
    *slot = rest;
    first
}

impl<S: Shadow, const N: usize> Shadow for [S; N] {
    type Cot = [S::Cot; N];
    type Activity = S::Activity;
    const CONSTANT: Self = [S::CONSTANT; N];
    const WORDS: usize = N * S::WORDS;
    const LENDS_MUTABLY: bool = S::LENDS_MUTABLY;

    #[inline]
    fn load(ws: &Workspace, mut at: Address) -> Self {
        inlined::from_fn(|_| S::load(ws, advance::<S>(&mut at)))
    }

    #[inline]
    fn store(self, ws: &Workspace, mut at: Address) {
        for part in &self {
            part.store(ws, advance::<S>(&mut at));
        }
    }

    #[inline]
    fn add(slot: &Slot, cot: Self::Cot) {
        let whole = &slot[..Self::WORDS];
        for (index, &part) in cot.iter().enumerate() {
            S::add(&whole[index * S::WORDS..][..S::WORDS], part);
        }
    }

    #[inline]
    fn take(slot: &Slot) -> Self::Cot {
        let (mut cots, whole) = (Self::Cot::ZERO, &slot[..Self::WORDS]);
        for (index, cot) in cots.iter_mut().enumerate() {
            *cot = S::take(&whole[index * S::WORDS..][..S::WORDS]);
        }
        cots
    }

    #[inline]
    fn duplicate(self, sharing: Sharing, ws: &Workspace) -> Self {
        self.map(|part| part.duplicate(sharing.part(0), ws))
    }

    #[inline]
    fn with_lasting(mut self, lasting: bool) -> Self {
        for part in &mut self {
            *part = part.with_lasting(lasting);
        }
        self
    }
}

impl<S: Shadow, const N: usize> Value for [S; N] {}
impl<S: Shadow, const N: usize> Concrete for [S; N] {}

/// The shadow of an `Option` or a `Result`: that of `Some` or `Ok`, then that of `Err`. It has no
/// tag, since the value knows which it is; the other half is a constant.
#[derive(Clone, Copy)]
pub struct Outcome<A, B = Inert>(pub A, pub B);

impl<A: Shadow, B: Shadow> Outcome<A, B> {
    #[inline]
    pub fn success(payload: A) -> Self {
        Self(payload, B::CONSTANT)
    }

    #[inline]
    pub fn failure(payload: B) -> Self {
        Self(A::CONSTANT, payload)
    }
}

impl<A: Shadow, B: Shadow> Shadow for Outcome<A, B> {
    type Cot = Cot<(A, B)>;
    type Activity = <(A, B) as Shadow>::Activity;
    const CONSTANT: Self = Self(A::CONSTANT, B::CONSTANT);
    const WORDS: usize = <(A, B)>::WORDS;
    const LENDS_MUTABLY: bool = <(A, B)>::LENDS_MUTABLY;

    #[inline]
    fn load(ws: &Workspace, at: Address) -> Self {
        let (success, failure) = Shadow::load(ws, at);
        Self(success, failure)
    }

    #[inline]
    fn store(self, ws: &Workspace, at: Address) {
        (self.0, self.1).store(ws, at);
    }

    #[inline]
    fn add(slot: &Slot, cot: Self::Cot) {
        <(A, B)>::add(slot, cot);
    }

    #[inline]
    fn take(slot: &Slot) -> Self::Cot {
        <(A, B)>::take(slot)
    }

    #[inline]
    fn duplicate(self, sharing: Sharing, ws: &Workspace) -> Self {
        let (success, failure) = (self.0, self.1).duplicate(sharing, ws);
        Self(success, failure)
    }

    #[inline]
    fn with_lasting(self, lasting: bool) -> Self {
        Self(self.0.with_lasting(lasting), self.1.with_lasting(lasting))
    }
}

impl<A: Shadow, B: Shadow> Value for Outcome<A, B> {}
impl<A: Shadow, B: Shadow> Concrete for Outcome<A, B> {}
