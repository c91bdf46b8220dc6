//! The methods of `Result` that `Option` has in another form, or not at all.

use super::{Both, Cases, Unchanged};
use crate::rules::support::*;

queries!(ResultQueries [T, E] Result<T, E> {
    fn is_ok(&)() -> bool;
    fn is_err(&)() -> bool;
});

#[rules(ResultRules)]
impl<T, E> Result<T, E> {
    fn is_ok_and<M: Mode, A: Shadow, B: Shadow>(
        self,
        predicate: impl FnOnce(T) -> bool,
        _: Call<M, (Cases<A, B>, Inert)>,
    ) -> (bool, Inert, Nothing<(), (Both<A, B>, ())>) {
        hand_to_predicate::<T, A>();
        (self.is_ok_and(predicate), Inert::CONSTANT, Nothing::NEW)
    }

    fn ok<M: Mode, A: Shadow, B: Shadow>(
        self,
        call: Call<M, (Cases<A, B>,)>,
    ) -> (
        Option<T>,
        Outcome<A>,
        ToReceiver<Wrapped<Success<A::Cot, B::Cot>>, 1>,
    ) {
        (
            self.ok(),
            Outcome::success(call.shadows.0.0),
            ToReceiver(Wrapped(Success::NEW)),
        )
    }

    fn err<M: Mode, A: Shadow, B: Shadow>(
        self,
        call: Call<M, (Cases<A, B>,)>,
    ) -> (Option<E>, Outcome<B>, Recorded<Both<B>, (Both<A, B>,)>) {
        let pullback = call.cx.record(|_, (seed, ())| ((A::Cot::ZERO, seed),));
        (self.err(), Outcome::success(call.shadows.0.1), pullback)
    }

    fn unwrap_err<M: Mode, A: Shadow, B: Shadow>(
        self,
        call: Call<M, (Cases<A, B>,)>,
    ) -> (E, B, Recorded<B::Cot, (Both<A, B>,)>)
    where
        T: std::fmt::Debug,
    {
        (
            self.unwrap_err(),
            call.shadows.0.1,
            call.cx.record(|_, seed| ((A::Cot::ZERO, seed),)),
        )
    }

    fn as_ref<M: Mode, A: Shadow, B: Shadow>(
        &self,
        call: Call<M, (Cases<A, B>,)>,
    ) -> (Result<&T, &E>, Outcome<A, B>, Unchanged<A, B, 1>) {
        let (Cases(success, failure),) = call.shadows;
        (
            self.as_ref(),
            Outcome(success, failure),
            ToReceiver(Same::NEW),
        )
    }

    fn inspect<M: Mode, A: Shadow, B: Shadow>(
        self,
        function: impl FnOnce(&T),
        call: Call<M, (Cases<A, B>, Inert)>,
    ) -> (Result<T, E>, Outcome<A, B>, Unchanged<A, B, 2>) {
        let Cases(success, failure) = call.shadows.0;
        (
            self.inspect(function),
            Outcome(success, failure),
            ToReceiver(Same::NEW),
        )
    }

    fn inspect_err<M: Mode, A: Shadow, B: Shadow>(
        self,
        function: impl FnOnce(&E),
        call: Call<M, (Cases<A, B>, Inert)>,
    ) -> (Result<T, E>, Outcome<A, B>, Unchanged<A, B, 2>) {
        let Cases(success, failure) = call.shadows.0;
        (
            self.inspect_err(function),
            Outcome(success, failure),
            ToReceiver(Same::NEW),
        )
    }

    fn as_mut<M: Mode, A: Shadow, B: Shadow>(
        &mut self,
        call: Call<M, (ValMut<Outcome<A, B>>,)>,
    ) -> (
        Result<&mut T, &mut E>,
        Outcome<Mut<A>, Mut<B>>,
        Outer<((), ()), 1>,
    ) {
        let (success, failure) = Halves::slots(call.shadows.0.0);
        (
            self.as_mut(),
            Outcome(success.borrow(), failure.borrow()),
            no_flow(),
        )
    }

    fn map_err<F, M: Mode, A: Shadow, B: Shadow, R: Shadow>(
        self,
        function: impl FnOnce(E) -> F,
        call: Call<M, (Cases<A, B>, Callback<(B,), R, M>)>,
    ) -> (
        Result<T, F>,
        Outcome<A, R>,
        Recorded<Both<A, R>, (Both<A, B>, ())>,
    ) {
        let (Cases(success, failure), callback) = call.shadows;
        let mut run = callback.at_most_once(call.cx);
        let value = self.map_err(|error| run.call((failure,), || function(error)));
        let ran = run.pullback;
        let pullback = call
            .cx
            .record(move |ws, (success, seed)| ((success, ran.pull(ws, seed).0), ()));
        (value, Outcome(success, run.shadow), pullback)
    }

    fn unwrap_or_else<M: Mode, A: Join<R>, B: Shadow, R: Shadow>(
        self,
        default: impl FnOnce(E) -> T,
        call: Call<M, (Cases<A, B>, Callback<(B,), R, M>)>,
    ) -> (T, A::Joined, Recorded<Cot<A::Joined>, (Both<A, B>, ())>) {
        let (Cases(success, failure), callback) = call.shadows;
        let mut run = callback.at_most_once(call.cx);
        let value = self.unwrap_or_else(|error| run.call((failure,), || default(error)));
        let ((shadow, chosen), ran) = (
            choose(!run.ran(), success, run.shadow, &call.cx),
            run.pullback,
        );
        let pullback = call.cx.record(move |ws, seed| {
            let (success, result) = chosen.pull(ws, seed);
            ((success, ran.pull(ws, result).0), ())
        });
        (value, shadow, pullback)
    }

    fn map_or_else<U, M: Mode, A: Shadow, B: Shadow, D: Shadow, R: Join<D>>(
        self,
        default: impl FnOnce(E) -> U,
        function: impl FnOnce(T) -> U,
        call: Call<M, (Cases<A, B>, Callback<(B,), D, M>, Callback<(A,), R, M>)>,
    ) -> (U, R::Joined, Recorded<Cot<R::Joined>, (Both<A, B>, (), ())>) {
        let (Cases(success, failure), err, ok) = call.shadows;
        let (mut err, mut ok) = (err.at_most_once(call.cx), ok.at_most_once(call.cx));
        let value = self.map_or_else(
            |error| err.call((failure,), || default(error)),
            |value| ok.call((success,), || function(value)),
        );
        let (shadow, chosen) = choose(ok.ran(), ok.shadow, err.shadow, &call.cx);
        let (err, ok) = (err.pullback, ok.pullback);
        let pullback = call.cx.record(move |ws, seed| {
            let (result, fallback) = chosen.pull(ws, seed);
            ((ok.pull(ws, result).0, err.pull(ws, fallback).0), (), ())
        });
        (value, shadow, pullback)
    }

    fn or_else<F, M: Mode, A: Join<R::First>, B: Shadow, R: Halves>(
        self,
        other: impl FnOnce(E) -> Result<T, F>,
        call: Call<M, (Cases<A, B>, Callback<(B,), R, M>)>,
    ) -> (
        Result<T, F>,
        Outcome<A::Joined, R::Second>,
        Recorded<Both<A::Joined, R::Second>, (Both<A, B>, ())>,
    ) {
        let (Cases(success, failure), callback) = call.shadows;
        let mut run = callback.at_most_once(call.cx);
        let value = self.or_else(|error| run.call((failure,), || other(error)));
        let ((later, failure), ran) = (run.shadow.halves(), run.pullback);
        let (success, chosen) = choose(!run.ran(), success, later, &call.cx);
        let pullback = call.cx.record(move |ws, (success, failure)| {
            let (success, later) = chosen.pull(ws, success);
            ((success, ran.pull(ws, R::whole(later, failure)).0), ())
        });
        (value, Outcome(success, failure), pullback)
    }
}
