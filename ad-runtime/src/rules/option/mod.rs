//! `Option`, `Result`, and the methods of `bool` that make an `Option`.

mod combinators;
mod in_place;
mod result;

pub use combinators::{
    BoolRules, NestedOptionRules, OptionOfResultRules, OptionQueries, OptionRules,
};
pub use in_place::{OptionInPlace, OptionOfReference};
pub use result::{ResultQueries, ResultRules};

use super::support::*;
use crate::protocol::Pace;
use crate::protocol::only_computes;

/// The shadows of the success and the failure, read through every pointer.
pub struct Cases<A, B = Inert>(pub A, pub B);

/// Puts the cotangents of [`Halves`] together again.
#[derive(Clone, Copy)]
pub struct Rejoined<S>(std::marker::PhantomData<S>);

impl<S: Halves> Pullback for Rejoined<S> {
    type Seed = (Cot<S::First>, Cot<S::Second>);
    type Inputs = S::Cot;
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, (first, second): Self::Seed) -> S::Cot {
        S::whole(first, second)
    }
}

impl<S: Peel<Core = H>, H: Halves<First = A, Second = B>, A, B> Accept<S> for Cases<A, B> {
    type Back = Then<S::Back, Rejoined<H>>;

    #[inline]
    fn accept(shadow: S, ws: &Workspace) -> (Self, Self::Back) {
        let (core, back) = shadow.peel(ws);
        let (success, failure) = core.halves();
        (
            Self(success, failure),
            Then(back, Rejoined(std::marker::PhantomData)),
        )
    }
}

/// The cotangent of an `Option` or a `Result`.
type Both<A, B = Inert> = (Cot<A>, Cot<B>);

/// The pullback of a twin with `N` parameters that takes the payload.
type Unwrapped<A, B, const N: usize> = ToReceiver<Success<Cot<A>, Cot<B>>, N>;

/// The pullback of a twin with `N` parameters whose result has the receiver's shadow.
type Unchanged<A, B, const N: usize> = ToReceiver<Same<Both<A, B>>, N>;

/// The pullback of `unwrap_or`.
#[derive(Clone, Copy)]
pub struct Defaulted<A: Join<D>, B, D: Shadow>(Chosen<A, D>, std::marker::PhantomData<B>);

impl<A: Join<D>, B: Shadow, D: Shadow> Pullback for Defaulted<A, B, D> {
    type Seed = Cot<A::Joined>;
    type Inputs = (Both<A, B>, D::Cot);
    only_computes!(Chosen<A, D>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull_at(self, ws: &Workspace, seed: Self::Seed, pace: Pace) -> Self::Inputs {
        let (payload, default) = self.0.pull_at(ws, seed, pace);
        ((payload, B::Cot::ZERO), default)
    }
}

/// Declares the twins that read the same for `Option` and for `Result`.
macro_rules! shared_rules {
    ($name:ident [$($generics:tt)*] $value:ty, $mapped:ty, $succeeds:ident, [$($debug:tt)*]) => {
        #[rules($name)]
        impl<$($generics)*> $value {
            fn unwrap<M: Mode, A: Shadow, B: Shadow>(
                self, call: Call<M, (Cases<A, B>,)>
            ) -> (T, A, Unwrapped<A, B, 1>)
            where
                $($debug)*
            {
                (self.unwrap(), call.shadows.0.0, ToReceiver(Success::NEW))
            }

            fn expect<M: Mode, A: Shadow, B: Shadow>(
                self,
                message: &str,
                call: Call<M, (Cases<A, B>, Ignored)>,
            ) -> (T, A, Unwrapped<A, B, 2>)
            where
                $($debug)*
            {
                (self.expect(message), call.shadows.0.0, ToReceiver(Success::NEW))
            }

            fn unwrap_or<M: Mode, A: Join<D>, B: Shadow, D: Shadow>(
                self,
                default: T,
                call: Call<M, (Cases<A, B>, Raw<D>)>,
            ) -> (T, A::Joined, Defaulted<A, B, D>) {
                let (Cases(payload, _), Raw(fallback)) = call.shadows;
                let (shadow, chosen) = choose(self.$succeeds(), payload, fallback, &call.cx);
                (self.unwrap_or(default), shadow, Defaulted(chosen, std::marker::PhantomData))
            }

            fn unwrap_or_default<M: Mode, A: Shadow, B: Shadow>(
                self,
                call: Call<M, (Cases<A, B>,)>,
            ) -> (T, A, Option<Unwrapped<A, B, 1>>)
            where
                T: Default,
            {
                let pullback = self.$succeeds().then_some(ToReceiver(Success::NEW));
                let shadow = pullback.map_or(A::CONSTANT, |_| call.shadows.0.0);
                (self.unwrap_or_default(), shadow, pullback)
            }

            fn map<U, M: Mode, A: Shadow, B: Shadow, R: Shadow>(
                self,
                function: impl FnOnce(T) -> U,
                call: Call<M, (Cases<A, B>, Callback<(A,), R, M>)>,
            ) -> ($mapped, Outcome<R, B>, Recorded<Both<R, B>, (Both<A, B>, ())>) {
                let (Cases(payload, failure), callback) = call.shadows;
                let mut run = callback.at_most_once(call.cx);
                let value = self.map(|value| run.call((payload,), || function(value)));
                let ran = run.pullback;
                let pullback = call.cx.record(
                    move |ws, (seed, failure)| ((ran.pull(ws, seed).0, failure), ())
                );
                (value, Outcome(run.shadow, failure), pullback)
            }

            fn map_or<U, M: Mode, A: Shadow, B: Shadow, D: Shadow, R: Join<D>>(
                self,
                default: U,
                function: impl FnOnce(T) -> U,
                call: Call<M, (Cases<A, B>, Raw<D>, Callback<(A,), R, M>)>,
            ) -> (U, R::Joined, Recorded<Cot<R::Joined>, (Both<A, B>, D::Cot, ())>) {
                let (Cases(payload, _), Raw(fallback), callback) = call.shadows;
                let mut run = callback.at_most_once(call.cx);
                let value = self.map_or(default, |value| run.call((payload,), || function(value)));
                let ((shadow, chosen), ran) =
                    (choose(run.ran(), run.shadow, fallback, &call.cx), run.pullback);
                let pullback = call.cx.record(move |ws, seed| {
                    let (result, fallback) = chosen.pull(ws, seed);
                    ((ran.pull(ws, result).0, B::Cot::ZERO), fallback, ())
                });
                (value, shadow, pullback)
            }

            fn and_then<U, M: Mode, A: Shadow, B: Shadow, R: Halves<Second: Join<B>>>(
                self,
                function: impl FnOnce(T) -> $mapped,
                call: Call<M, (Cases<A, B>, Callback<(A,), R, M>)>,
            ) -> (
                $mapped,
                Outcome<R::First, Joined<R::Second, B>>,
                Recorded<Both<R::First, Joined<R::Second, B>>, (Both<A, B>, ())>,
            ) {
                let (Cases(payload, failure), callback) = call.shadows;
                let mut run = callback.at_most_once(call.cx);
                let value = self.and_then(|value| run.call((payload,), || function(value)));
                let ((success, later), ran) = (run.shadow.halves(), run.pullback);
                let (failure, chosen) = choose(run.ran(), later, failure, &call.cx);
                let pullback = call.cx.record(move |ws, (success, failure)| {
                    let (later, failure) = chosen.pull(ws, failure);
                    ((ran.pull(ws, R::whole(success, later)).0, failure), ())
                });
                (value, Outcome(success, failure), pullback)
            }
        }
    };
}

shared_rules!(OptionPayloads [T] Option<T>, Option<U>, is_some, []);
shared_rules!(ResultPayloads [T, E] Result<T, E>, Result<U, E>, is_ok, [E: std::fmt::Debug]);
