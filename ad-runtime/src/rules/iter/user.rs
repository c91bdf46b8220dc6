//! A user's impl of `Sum`, `Product` or `FromIterator`, whose twin draws the items itself.

use super::interface::Parked;
use super::{Stream, Streaming};
use crate::rules::support::*;

/// What generated impls of [`Consume`](super::Consume) name.
pub mod gathering {
    pub use super::super::gather::{Collect, Consume, Product, Sum};
    pub use super::super::source::Source;
    pub use super::through_twin;
}

#[inline]
#[track_caller]
pub fn through_twin<I, M: Mode, Y, R: Shadow, P: Pullback<Seed = R::Cot>>(
    items: I,
    cx: Cx<M>,
    twin: impl FnOnce(Stream<I>, Call<M, (Parked<Streaming>,)>) -> (Y, R, P),
) -> (Y, R, Recorded<R::Cot, ()>) {
    let shadows = (Parked(At::CONSTANT),);
    let (value, shadow, pullback) = twin(Stream(items), Call { cx, shadows });
    (
        value,
        shadow,
        cx.record(move |ws, seed| _ = pullback.pull(ws, seed)),
    )
}
