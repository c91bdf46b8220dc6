//! Shadows: what generated code carries beside each value that may be active.
//!
//! | value | shadow | its cotangent travels |
//! | --- | --- | --- |
//! | a constant of any type | [`Inert`], [`Constant`] | not at all |
//! | a float | [`Real`] | by value |
//! | a tuple, array, `Option`, `Result`, derived type | the same shape, all variants side by side | by value |
//! | `&T` | that of `T`: what a shared reference sees cannot change | as for `T` |
//! | a parameter `&T` that holds a long array | [`At`] | in the arena |
//! | `Vec<T>`, `[T]` | [`Seq`] | in the arena |
//! | `&mut T`, `Box<T>` | [`Mut`], [`Boxed`] | in the arena |
//! | `dyn Trait`, a generic type | [`Opaque`] | in the arena |
//!
//! Shadows are `Copy` and borrow nothing, so the user's borrows stay as written. Any shadow can
//! stand for a constant ([`Shadow::CONSTANT`]): its addresses are null until something writes
//! there.

mod aggregate;
mod canonical;
mod derived;
mod fixed;
mod float;
mod halves;
mod mixed;
mod opaque;
mod pointer;
mod real;
mod seq;
mod sharing;
mod stream;

pub use aggregate::Outcome;
pub use canonical::{
    Choose, Failing, IfWritten, Probe, ProbeFailure, ProbeForeign, ProbeResult, ProbeSuccess,
    ShadowOf, Shadowed, Succeeding, Written, WrittenForeign,
};
pub use derived::{
    Casting, Derived, Dropping, Shadowing, WithoutDrop, WithoutShadow, drops_quietly,
    is_shadowed_field,
};
pub use fixed::{Constant, Fixed, Inert, Lasting, Lost};
pub use float::Float;
pub use halves::Halves;
pub use mixed::{ProbeOneForeign, ProbeTwoForeign};
pub use opaque::Opaque;
pub(crate) use pointer::written_into_constant;
pub use pointer::{At, Boxed, Mut};
pub use real::{Real, Scalar};
pub use seq::{Room, Seq};
pub use sharing::Sharing;
pub use stream::Stream;

use crate::number::Cotangent;
use crate::workspace::{Address, Slot, Workspace};

pub type Cot<S> = <S as Shadow>::Cot;

pub trait Shadow: Copy + 'static {
    /// The part of the cotangent that travels by value.
    type Cot: Cotangent;
    type Activity: Answer;
    const CONSTANT: Self;
    /// The size of a slot in the arena, which holds the shadow and the by-value cotangent.
    const WORDS: usize;
    /// Whether the shadow is anything but zero-sized floats and constants, so that loading,
    /// storing and duplicating it take work.
    const HAS_DATA: bool = size_of::<Self>() > 0;
    /// Whether the value is or may hold a `&mut` to something active.
    const LENDS_MUTABLY: bool = false;
    /// Whether it is a float's, whose copy is just its words.
    const IS_REAL: bool = false;
    /// For a tuple, a bit for each part that may be active.
    const ACTIVE_PARTS: u32 = u32::MAX;

    fn load(ws: &Workspace, at: Address) -> Self;
    fn store(self, ws: &Workspace, at: Address);
    /// Adds to the cotangent in the slot that starts `slot`.
    fn add(slot: &Slot, cot: Self::Cot);
    /// Returns the slot's cotangent and zeroes it.
    fn take(slot: &Slot) -> Self::Cot;

    /// The shadow of a clone. By-value cotangents pass through unchanged; for each block that it
    /// copies, it defers the return of that block's adjoints.
    #[inline]
    #[must_use]
    fn duplicate(self, _: Sharing, _: &Workspace) -> Self {
        self
    }

    /// Whether this is the shadow of a [lasting](Lasting) constant.
    #[inline]
    fn lasts(self) -> bool {
        false
    }

    /// Marks the borrowed buffers of the value as [lasting](Lasting), or not.
    #[inline]
    #[must_use]
    fn with_lasting(self, _: bool) -> Self {
        self
    }
}

/// A shadow that is the value's own rather than a pointer to it. A constant can stand for one,
/// and a pointer can be read as one.
pub trait Value: Shadow {}

/// A [`Value`] whose type is known, and can be hidden behind [`Opaque`].
pub trait Concrete: Value {}

/// A shadow that converts to itself and has no parts to convert one by one.
pub trait Leaf: Shadow {}

/// A `bool` in the type system.
pub trait Answer: Copy + 'static {
    const YES: bool;
    const SELF: Self;
    type Or<B: Answer>: Answer;
    type Choose<IfYes, IfNo>;
}

#[derive(Clone, Copy, Default)]
pub struct Yes;

#[derive(Clone, Copy, Default)]
pub struct No;

impl Answer for Yes {
    const YES: bool = true;
    const SELF: Self = Yes;
    type Or<B: Answer> = Yes;
    type Choose<IfYes, IfNo> = IfYes;
}

impl Answer for No {
    const YES: bool = false;
    const SELF: Self = No;
    type Or<B: Answer> = B;
    type Choose<IfYes, IfNo> = IfNo;
}

/// Implements the arena methods of a shadow that takes no room there.
///
/// A value that holds addresses of its own passes what to do when it comes to live in the arena.
macro_rules! never_stored {
    () => {
        $crate::shadow::never_stored!(|_| {});
    };
    (|$ws:pat_param| $on_store:expr) => {
        type Cot = ();
        const WORDS: usize = 0;

        #[inline]
        fn load(_: &$crate::workspace::Workspace, _: $crate::workspace::Address) -> Self {
            Self::CONSTANT
        }

        #[inline]
        fn store(self, $ws: &$crate::workspace::Workspace, _: $crate::workspace::Address) {
            $on_store
        }

        $crate::shadow::no_cotangent!();
    };
}

/// Implements `add` and `take` for a shadow whose cotangent is `()`.
macro_rules! no_cotangent {
    () => {
        #[inline]
        fn add(_: &$crate::workspace::Slot, (): ()) {}

        #[inline]
        fn take(_: &$crate::workspace::Slot) {}
    };
}
pub(crate) use {never_stored, no_cotangent};
