//! Shadows that point to a slot in the arena.

use std::marker::PhantomData;

use super::{Answer, Shadow, Sharing, no_cotangent};
use crate::depth::descend;
use crate::number::Cotangent;
use crate::workspace::{Address, Workspace};

macro_rules! pointer {
    ($(#[$doc:meta])* $name:ident { $($extra:item)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<S>(pub Address, PhantomData<fn() -> S>);

        impl<S: Shadow> $name<S> {
            #[inline]
            pub const fn new(address: Address) -> Self {
                Self(address, PhantomData)
            }
        }

        impl<S: Shadow> Shadow for $name<S> {
            type Cot = ();
            type Activity = S::Activity;
            const CONSTANT: Self = Self::new(Address::NULL);
            const WORDS: usize = S::Activity::YES as usize;
            no_cotangent!();

            #[inline]
            fn load(ws: &Workspace, at: Address) -> Self {
                if S::Activity::YES { Self::new(ws.arena.get_address(at)) } else { Self::CONSTANT }
            }

            #[inline]
            fn store(self, ws: &Workspace, at: Address) {
                if S::Activity::YES {
                    ws.arena.set_address(at, self.0);
                }
            }

            $($extra)*
        }
    };
}

pointer! {
    /// A place: the slot of a variable, field or element. As an argument's shadow, it stays as it
    /// is for as long as the argument is borrowed.
    At {}
}

pointer! {
    /// The shadow of `&mut T`.
    Mut {
        const LENDS_MUTABLY: bool = S::Activity::YES;
    }
}

pointer! {
    /// The shadow of `Box<T>`.
    Boxed {
        const LENDS_MUTABLY: bool = S::LENDS_MUTABLY;

        fn duplicate(self, sharing: Sharing, ws: &Workspace) -> Self {
            if self.0.is_null() || sharing.is_everything() {
                return self;
            }
            let contents = descend(|| self.place().get(ws).duplicate(sharing.part(0), ws));
            let copy = At::holding(contents, ws);
            ws.defer(move |ws| self.place().deposit(copy.withdraw(ws), ws));
            Self::new(copy.0)
        }
    }
}

impl<S: Shadow> At<S> {
    /// A new slot, which holds a constant.
    #[inline]
    pub fn fresh(ws: &Workspace) -> Self {
        if S::WORDS == 0 {
            Self::CONSTANT
        } else {
            Self::new(ws.arena.allocate(S::WORDS))
        }
    }

    /// A new slot that holds `shadow`. The reverse is [`withdraw`](Self::withdraw).
    #[inline]
    pub fn holding(shadow: S, ws: &Workspace) -> Self {
        let slot = Self::fresh(ws);
        shadow.store(ws, slot.0);
        slot
    }

    /// The reverse is [`deposit`](Self::deposit).
    #[inline]
    pub fn get(self, ws: &Workspace) -> S {
        S::load(ws, self.0)
    }

    /// The reverse is [`withdraw`](Self::withdraw).
    #[inline]
    #[track_caller]
    pub fn set(self, shadow: S, ws: &Workspace) {
        if S::WORDS > 0 && self.0.is_null() {
            written_into_constant();
        }
        shadow.store(ws, self.0);
    }

    #[inline]
    pub fn deposit(self, cot: S::Cot, ws: &Workspace) {
        if let Some(slot) = ws.arena.slot(self.0, S::WORDS) {
            S::add(slot, cot);
        }
    }

    #[inline]
    pub fn withdraw(self, ws: &Workspace) -> S::Cot {
        match ws.arena.slot(self.0, S::WORDS) {
            Some(slot) => S::take(slot),
            None => Cotangent::ZERO,
        }
    }

    #[inline]
    pub fn place(self) -> Self {
        self
    }

    #[inline]
    pub fn borrow(self) -> Mut<S> {
        Mut::new(self.0)
    }
}

impl<S: Shadow> Mut<S> {
    #[inline]
    pub fn place(self) -> At<S> {
        At::new(self.0)
    }
}

impl<S: Shadow> Boxed<S> {
    #[inline]
    pub fn place(self) -> At<S> {
        At::new(self.0)
    }
}

impl<S: Shadow> At<Boxed<S>> {
    /// The slot of the box's contents, ready to be written: a constant box gets one here.
    #[inline]
    pub fn open(self, ws: &Workspace) -> At<S> {
        let mut contents = self.get(ws).place();
        if contents.0.is_null() && !self.0.is_null() {
            contents = At::fresh(ws);
            self.set(Boxed::new(contents.0), ws);
        }
        contents
    }
}

#[cold]
#[track_caller]
pub(crate) fn written_into_constant() -> ! {
    panic!(
        "a differentiated value is written through a `&mut` to a constant, which would lose its \
         derivative; borrow the variable in the differentiated function itself, or name the \
         parameter in `wrt(..)` or `scratch(..)`"
    )
}
