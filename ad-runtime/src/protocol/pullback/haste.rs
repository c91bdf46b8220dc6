//! One test for NaN, in place of a guard on each product.
//!
//! A zero cotangent must give zero whatever it is multiplied by. A plain product differs from that
//! only by being NaN, and a NaN reaches the results. So reverse code that only computes runs
//! *hastily*, with plain products, and again with care if a result is NaN.
//!
//! Only rustc knows whether a callee's pullback only computes. A [`Tally`] asks it, and comes down
//! to a constant.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::Pullback;
use crate::number::{Cotangent, Mode, Number, quick_product};
use crate::protocol::{ArrayShadow, Filled, Step, pull_into};
use crate::rare::rarely;
use crate::workspace::{Cx, Lane, Workspace};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// Without guards. Whoever chose it tests the results.
    Hasty,
    Careful,
}

macro_rules! products {
    ($($(#[$doc:meta])* $name:ident $careful:ident;)*) => {$(
        $(#[$doc])*
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn $name<N: Number>(self, seed: N, partial: N) -> N {
            if const { can_hasten::<N>() } && matches!(self, Self::Hasty) {
                return quick_product(seed, partial, [true; 2]);
            }
            seed.$careful(partial)
        }
    )*};
}

impl Pace {
    products! {
        /// `*`, which has a guard on dual numbers.
        times mul;
        /// [`Number::scale`]
        scale scale;
        /// [`Number::select`]
        select select;
    }

    /// [`over`](crate::protocol::over)
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn over<N: Number>(self, seed: N, divisor: N) -> N {
        self.scale(seed, N::constant(1.0) / divisor)
    }
}

const fn can_hasten<N: Number>() -> bool {
    N::HAS_PLANES && N::WORDS <= 2
}

/// Fewer guards cost less than the test.
const WORTHWHILE: u32 = 2;

/// Results of more bytes are not worth testing and copying.
const LARGEST: usize = 2048;

/// Calls that nest deeper than this are taken to have effects, which ends a recursion.
const DEEPEST: u8 = 8;

/// What the guards of some reverse code cost, if all that it does is compute and pop.
#[derive(Clone, Copy)]
pub struct Tally {
    /// A mask counts one, and a branch two.
    cost: u32,
    depth: u8,
    is_pure: bool,
}

impl Tally {
    const EMPTY: Self = Self {
        cost: 0,
        depth: 0,
        is_pure: true,
    };

    /// For code that reads or writes adjoints in the arena, or is unknown.
    pub const IMPURE: Self = Self {
        is_pure: false,
        ..Self::EMPTY
    };

    /// Counts products: plain ones, those of `scale` and those of `select`.
    #[inline(always)]
    #[must_use]
    pub fn products<N: Number>(mut self, [plain, masked, tested]: [u32; 3]) -> Self {
        self.cost = self.cost.saturating_add(match N::WORDS {
            1 => masked + 2 * tested,
            _ => 2 * (plain + masked + tested),
        });
        self
    }

    #[inline(always)]
    #[must_use]
    pub fn pure_if(mut self, is_pure: bool) -> Self {
        self.is_pure &= is_pure;
        self
    }

    #[inline(always)]
    #[must_use]
    pub fn pullback<P: Pullback>(self, _: Lane<P>) -> Self {
        P::tally(self)
    }

    #[inline(always)]
    #[must_use]
    pub fn path<S: Step>(self, _: Lane<S>) -> Self {
        S::tally(self)
    }

    #[inline(always)]
    #[must_use]
    pub fn field<W, C: Pullback, const V: u64, const N: u64>(
        self,
        _: Lane<Filled<W, C, V, N>>,
    ) -> Self {
        C::tally(self)
    }

    #[inline(always)]
    #[must_use]
    pub fn array<M: Mode, S: ArrayShadow<M>>(self, _: Lane<S>) -> Self {
        self.pure_if(S::IS_BY_VALUE)
    }
}

/// Whether the code that `tally` describes is to be tried hastily.
#[inline(always)]
pub fn is_hastened<M: Mode>(tally: impl FnOnce(Tally) -> Tally) -> bool {
    if const { !can_hasten::<M::Number>() } {
        return false;
    }
    let Tally { cost, is_pure, .. } = tally(Tally::EMPTY);
    is_pure && cost >= WORTHWHILE
}

/// Runs reverse code, hastily first if it [`is_hastened`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn hasten<M: Mode, T: Cotangent>(
    is_hastened: bool,
    ws: &Workspace,
    run: impl FnOnce(&Workspace, Pace) -> T + Copy,
) -> T {
    if const { can_hasten::<M::Number>() && size_of::<T>() <= LARGEST } && is_hastened {
        return try_hastily(ws, run);
    }
    run(ws, Pace::Careful)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn try_hastily<T: Cotangent>(ws: &Workspace, run: impl FnOnce(&Workspace, Pace) -> T + Copy) -> T {
    let mark = ws.stack.mark();
    let results = run(ws, Pace::Hasty);
    if !results.has_nan() {
        return results;
    }
    rarely(move || {
        // SAFETY: only generated code has a workspace, and it hastens nothing that pushes.
        unsafe { ws.stack.rewind(mark) };
        run(ws, Pace::Careful)
    })
}

/// Whether a deposit must come before the rest of some code, which may take it from the arena.
#[inline(always)]
fn is_urgent<S: Step>(is_hastened: bool) -> bool {
    !is_hastened && !S::tally(Tally::EMPTY).is_pure
}

/// [`pull_into`] inside code that may be hastened. What goes to the arena leaves the root alone.
#[inline]
pub fn pull_early<S: Step>(ws: &Workspace, is_hastened: bool, steps: S, seed: S::Inner) {
    if is_urgent::<S>(is_hastened) {
        assert!(
            !S::PULLS_OUTWARDS,
            "cannot differentiate this subscript, which was taken for a slice's"
        );
        pull_into(steps, ws, &mut { S::Outer::ZERO }, seed);
    }
}

/// The same after that code, unless [`pull_early`] has done it.
#[inline]
pub fn pull_late<S: Step>(
    ws: &Workspace,
    is_hastened: bool,
    steps: S,
    root: &mut S::Outer,
    seed: S::Inner,
) {
    if !is_urgent::<S>(is_hastened) {
        pull_into(steps, ws, root, seed);
    }
}

/// As a [`Backward`](super::Backward), for a closure that takes a [`Pace`]. A `T` tallies it.
#[derive(Clone, Copy)]
pub struct Paced<D, R, F: Copy, T, M>(MaybeUninit<F>, PhantomData<(D, R, T, M)>);

/// `tally` must capture nothing.
#[inline]
pub fn paced<M: Mode, D, R, F, T>(_: Cx<M>, _: T, closure: F) -> Paced<D, R, F, T, M>
where
    T: FnOnce(Tally) -> Tally + Copy,
    F: FnOnce(&Workspace, D, Pace) -> R + Copy,
{
    let kept = match M::RECORDS {
        true => MaybeUninit::new(closure),
        false => MaybeUninit::uninit(),
    };
    Paced(kept, PhantomData)
}

impl<D: Cotangent, R: Cotangent, F, T, M: Mode> Paced<D, R, F, T, M>
where
    T: FnOnce(Tally) -> Tally + Copy + 'static,
    F: FnOnce(&Workspace, D, Pace) -> R + Copy + 'static,
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run(self, ws: &Workspace, seed: D, pace: Pace) -> R {
        if const { M::RECORDS } {
            // SAFETY: in such a mode it was kept.
            unsafe { self.0.assume_init()(ws, seed, pace) }
        } else {
            unreachable!("only a mode that records runs pullbacks")
        }
    }

    #[inline]
    fn hurry(self, ws: &Workspace, seed: D) -> R {
        self.run(ws, seed, Pace::Hasty)
    }
}

impl<D: Cotangent, R: Cotangent, F, T, M: Mode> Pullback for Paced<D, R, F, T, M>
where
    T: FnOnce(Tally) -> Tally + Copy + 'static,
    F: FnOnce(&Workspace, D, Pace) -> R + Copy + 'static,
{
    type Seed = D;
    type Inputs = R;

    #[inline(always)]
    fn tally(outer: Tally) -> Tally {
        if !outer.is_pure || outer.depth == DEEPEST {
            return Tally::IMPURE;
        }
        const { assert!(size_of::<T>() == 0) };
        // SAFETY: `paced` was given one, and it is `Copy` and has no bytes.
        let tally: T = unsafe { std::mem::zeroed() };
        let depth = outer.depth;
        let inner = tally(Tally {
            depth: depth + 1,
            ..outer
        });
        Tally { depth, ..inner }
    }

    #[inline]
    fn pull(self, ws: &Workspace, seed: D) -> R {
        hasten::<M, R>(
            is_hastened::<M>(Self::tally),
            ws,
            #[cfg_attr(not(debug_assertions), inline(always))]
            move |ws, pace| self.run(ws, seed, pace),
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, seed: D, pace: Pace) -> R {
        if const { can_hasten::<M::Number>() } && matches!(pace, Pace::Hasty) {
            return self.hurry(ws, seed);
        }
        self.pull(ws, seed)
    }
}

/// Implements `tally`, for a pullback or a step that does nothing but run these pullbacks, and
/// `products` of these numbers. That may hold only if a condition after `=>` does.
macro_rules! only_computes {
    ($($inner:ty),* $(; $number:ty: $products:expr)? $(=> $is_pure:expr)?) => {
        #[inline(always)]
        fn tally(tally: $crate::protocol::Tally) -> $crate::protocol::Tally {
            $(let tally = <$inner>::tally(tally);)*
            tally $(.products::<$number>($products))? $(.pure_if($is_pure))?
        }
    };
}
pub(crate) use only_computes;
