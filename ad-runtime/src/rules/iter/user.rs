//! A user's impl of `Sum`, `Product` or `FromIterator`, whose twin takes the items in a `Vec`.

use super::gather::{Collect, Consume};
use super::source::Source;
use crate::rules::support::*;

/// What generated impls of [`Consume`] name.
pub mod gathering {
    pub use super::super::gather::{Collect, Consume, Product, Sum};
    pub use super::super::source::Source;
    pub use super::through_vec;
}

#[inline]
#[track_caller]
pub fn through_vec<V, S: Source, E: Shadow, M: Mode, Y, R: Shadow, P>(
    items: impl Iterator<Item = (V, S)>,
    cx: Cx<M>,
    twin: impl FnOnce(Vec<V>, Call<M, (Seq<E>,)>) -> (Y, R, P),
) -> (Y, R, Recorded<R::Cot, ()>)
where
    Seq<S::Shadow>: Coerce<Seq<E>>,
    P: Pullback<Seed = R::Cot>,
{
    let (values, seq, collecting) = <Vec<V> as Consume<Collect, V, S, M>>::__consume(items, cx);
    let (seq, converting) = seq.coerce(&cx);
    let (value, shadow, pullback) = twin(
        values,
        Call {
            cx,
            shadows: (seq,),
        },
    );
    let pullback = cx.record(move |ws, seed| {
        pullback.pull(ws, seed);
        converting.pull(ws, ());
        collecting.run(ws);
    });
    (value, shadow, pullback)
}
