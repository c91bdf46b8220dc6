//! Which side of a kink a derivative belongs to.
//!
//! A first derivative at a kink is a convention, such as 0 for `abs`. Differentiating that would
//! give `abs(x)` squared no curvature. So the second order is taken just beside the point, along
//! its direction, where every kink has a side. If the whole function is smooth, that is exact.
//!
//! A tie is *still* if the direction does not move it to first order, as that of `(x * x).abs()` at
//! 0. A dual number cannot tell its side, so it counts the tie and keeps the convention. In a
//! *trial* run each such partial wavers instead, which shows whether the result depends on it.

use std::cell::Cell;
use std::fmt::Debug;

use super::{Number, Rule};
use crate::rare::rarely;

/// What a dual number's slope says about a tie.
pub trait Ties: Copy + Debug + PartialEq + 'static {
    const BY_DIRECTION: bool;
}

/// Nothing: the slope is a first derivative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ByConvention;

/// It breaks the tie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ByDirection;

impl Ties for ByConvention {
    const BY_DIRECTION: bool = false;
}

impl Ties for ByDirection {
    const BY_DIRECTION: bool = true;
}

thread_local! {
    static BROKEN: Cell<u64> = const { Cell::new(0) };
    static STILL: Cell<u64> = const { Cell::new(0) };
    /// The latest draw of a trial, from 1 to 60. It is 0 outside one.
    static DRAW: Cell<u32> = const { Cell::new(0) };
}

/// Changes whenever a direction breaks a tie on this thread.
pub fn broken_ties() -> u64 {
    BROKEN.get()
}

#[inline]
pub(super) fn count_broken_tie() {
    BROKEN.set(BROKEN.get().wrapping_add(1));
}

/// Changes whenever a second derivative meets a still tie on this thread.
#[inline]
pub fn still_ties() -> u64 {
    STILL.get()
}

#[inline]
pub(super) fn count_still_tie() {
    STILL.set(STILL.get().wrapping_add(1));
}

/// Whether a partial is infinite where the value is not, as for `sqrt` at 0. An operand that does
/// not move there is a still tie too, since the result may move all the same.
#[inline]
pub(super) fn is_pole<R: Rule<K>, const K: usize>(value: f64, partial: f64) -> bool {
    // Without the test, a perturbation that nothing reads is not computed.
    let has_none = R::IS_PRODUCT || R::IS_INTEGER_POWER || R::HAS_BOUNDED_PARTIALS;
    !has_none && partial.is_infinite() && value.is_finite()
}

/// Runs `code` as a trial.
pub fn on_trial<T>(code: impl FnOnce() -> T) -> T {
    struct Outer(u32);

    impl Drop for Outer {
        fn drop(&mut self) {
            DRAW.set(self.0);
        }
    }

    let _outer = Outer(DRAW.replace(1));
    code()
}

/// Which amount a partial wavers by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Draw {
    /// A new one, so that two ties do not cancel.
    Fresh,
    /// What the last partial gained, as a loss. So the shares of `x.max(x)` still add up to 1.
    Opposite,
}

impl Draw {
    /// Less than a half, and 0 outside a trial.
    #[inline]
    pub(super) fn amount(self) -> f64 {
        rarely(move || self.next())
    }

    fn next(self) -> f64 {
        if DRAW.get() == 0 {
            return 0.0;
        } else if self == Self::Opposite {
            return -f64::from(DRAW.get()) / 128.0;
        }
        DRAW.set(DRAW.get() * 17 % 61);
        f64::from(DRAW.get()) / 128.0
    }
}

/// The floats whose order is that of `a` and `b`: their values, or in a tie, their leans.
#[inline]
pub fn ranks<N: Number>(a: N, b: N) -> (f64, f64) {
    if N::LEANS && a.value() == b.value() {
        std::hint::cold_path();
        ((a - b).lean(), 0.0)
    } else {
        (a.value(), b.value())
    }
}

/// The slope of `abs`: 1 or -1, and 0 at a zero that does not lean.
#[inline]
pub fn side<N: Number>(x: N) -> f64 {
    let (rank, _) = ranks(x, N::constant(0.0));
    if rank == 0.0 {
        N::waver(Draw::Fresh)
    } else {
        rank.signum()
    }
}

/// The way in which a vector leaves the origin, and so the gradient of its norm there.
#[derive(Clone, Copy)]
pub struct Heading<N> {
    length: N,
}

impl<N: Number> Heading<N> {
    /// `parts` are the vector's entries, whose values are all zero.
    #[inline]
    pub fn of(parts: impl IntoIterator<Item = N>) -> Self {
        Self {
            length: N::length_at_origin(parts.into_iter()),
        }
    }

    /// The partial of the norm by one of the entries. It is 0 if none of them leans.
    #[inline]
    pub fn partial(self, part: N) -> N {
        if self.length.is_zero() {
            N::constant(N::waver(Draw::Fresh))
        } else {
            part.share_at_origin(self.length)
        }
    }
}
