//! The methods that take an `Option` by value.

use super::{Both, Cases, Unchanged};
use crate::rules::support::*;

queries!(OptionQueries [T] Option<T> {
    fn is_some(&)() -> bool;
    fn is_none(&)() -> bool;
});

#[rules(OptionRules)]
impl<T> Option<T> {
    fn is_some_and<M: Mode, A: Shadow, B: Shadow>(
        self,
        predicate: impl FnOnce(T) -> bool,
        _: Call<M, (Cases<A, B>, Inert)>,
    ) -> (bool, Inert, Nothing<(), (Both<A, B>, ())>) {
        hand_to_predicate::<T, A>();
        (self.is_some_and(predicate), Inert::CONSTANT, Nothing::NEW)
    }

    fn is_none_or<M: Mode, A: Shadow, B: Shadow>(
        self,
        predicate: impl FnOnce(T) -> bool,
        _: Call<M, (Cases<A, B>, Inert)>,
    ) -> (bool, Inert, Nothing<(), (Both<A, B>, ())>) {
        hand_to_predicate::<T, A>();
        (self.is_none_or(predicate), Inert::CONSTANT, Nothing::NEW)
    }

    fn filter<M: Mode, A: Shadow>(
        self,
        predicate: impl FnOnce(&T) -> bool,
        call: Call<M, (Cases<A>, Inert)>,
    ) -> (Option<T>, Outcome<A>, Unchanged<A, Inert, 2>) {
        let value = self.filter(predicate);
        let payload = if value.is_some() {
            call.shadows.0.0
        } else {
            A::CONSTANT
        };
        (value, Outcome::success(payload), ToReceiver(Same::NEW))
    }

    fn unwrap_or_else<M: Mode, A: Join<R>, R: Shadow>(
        self,
        default: impl FnOnce() -> T,
        call: Call<M, (Cases<A>, Callback<(), R, M>)>,
    ) -> (T, A::Joined, Recorded<Cot<A::Joined>, (Both<A>, ())>) {
        let mut run = call.shadows.1.at_most_once(call.cx);
        let value = self.unwrap_or_else(|| run.call((), default));
        let ((shadow, chosen), ran) = (
            choose(!run.ran(), call.shadows.0.0, run.shadow, &call.cx),
            run.pullback,
        );
        let pullback = call.cx.record(move |ws, seed| {
            let (payload, result) = chosen.pull(ws, seed);
            ((payload, ()), ran.pull(ws, result))
        });
        (value, shadow, pullback)
    }

    fn map_or_else<U, M: Mode, A: Shadow, D: Shadow, R: Join<D>>(
        self,
        default: impl FnOnce() -> U,
        function: impl FnOnce(T) -> U,
        call: Call<M, (Cases<A>, Callback<(), D, M>, Callback<(A,), R, M>)>,
    ) -> (U, R::Joined, Recorded<Cot<R::Joined>, (Both<A>, (), ())>) {
        let (Cases(payload, _), none, some) = call.shadows;
        let (mut none, mut some) = (none.at_most_once(call.cx), some.at_most_once(call.cx));
        let value = self.map_or_else(
            || none.call((), default),
            |value| some.call((payload,), || function(value)),
        );
        let (shadow, chosen) = choose(some.ran(), some.shadow, none.shadow, &call.cx);
        let (none, some) = (none.pullback, some.pullback);
        let pullback = call.cx.record(move |ws, seed| {
            let (result, fallback) = chosen.pull(ws, seed);
            ((some.pull(ws, result).0, ()), none.pull(ws, fallback), ())
        });
        (value, shadow, pullback)
    }

    fn or<M: Mode, A: Join<D>, D: Shadow>(
        self,
        other: Option<T>,
        call: Call<M, (Cases<A>, Cases<D>)>,
    ) -> (
        Option<T>,
        Outcome<A::Joined>,
        Recorded<Both<A::Joined>, (Both<A>, Both<D>)>,
    ) {
        let (shadow, chosen) = choose(self.is_some(), call.shadows.0.0, call.shadows.1.0, &call.cx);
        let pullback = call.cx.record(move |ws, (seed, ())| {
            let (first, second) = chosen.pull(ws, seed);
            ((first, ()), (second, ()))
        });
        (self.or(other), Outcome::success(shadow), pullback)
    }

    fn inspect<M: Mode, A: Shadow>(
        self,
        function: impl FnOnce(&T),
        call: Call<M, (Cases<A>, Inert)>,
    ) -> (Option<T>, Outcome<A>, Unchanged<A, Inert, 2>) {
        (
            self.inspect(function),
            Outcome::success(call.shadows.0.0),
            ToReceiver(Same::NEW),
        )
    }

    fn or_else<M: Mode, A: Join<R::First>, R: Halves<Second = Inert>>(
        self,
        other: impl FnOnce() -> Option<T>,
        call: Call<M, (Cases<A>, Callback<(), R, M>)>,
    ) -> (
        Option<T>,
        Outcome<A::Joined>,
        Recorded<Both<A::Joined>, (Both<A>, ())>,
    ) {
        let mut run = call.shadows.1.at_most_once(call.cx);
        let value = self.or_else(|| run.call((), other));
        let (shadow, chosen) = choose(
            !run.ran(),
            call.shadows.0.0,
            run.shadow.halves().0,
            &call.cx,
        );
        let ran = run.pullback;
        let pullback = call.cx.record(move |ws, (seed, ())| {
            let (first, second) = chosen.pull(ws, seed);
            ((first, ()), ran.pull(ws, R::whole(second, ())))
        });
        (value, Outcome::success(shadow), pullback)
    }

    fn ok_or<E, M: Mode, A: Shadow, B: Shadow>(
        self,
        error: E,
        call: Call<M, (Cases<A>, Raw<B>)>,
    ) -> (
        Result<T, E>,
        Outcome<A, B>,
        Recorded<Both<A, B>, (Both<A>, B::Cot)>,
    ) {
        let (Cases(payload, _), Raw(failure)) = call.shadows;
        let shadow = if self.is_some() {
            Outcome::success(payload)
        } else {
            Outcome::failure(failure)
        };
        (
            self.ok_or(error),
            shadow,
            call.cx
                .record(|_, (payload, failure)| ((payload, ()), failure)),
        )
    }

    fn ok_or_else<E, M: Mode, A: Shadow, R: Shadow>(
        self,
        error: impl FnOnce() -> E,
        call: Call<M, (Cases<A>, Callback<(), R, M>)>,
    ) -> (
        Result<T, E>,
        Outcome<A, R>,
        Recorded<Both<A, R>, (Both<A>, ())>,
    ) {
        let mut run = call.shadows.1.at_most_once(call.cx);
        let value = self.ok_or_else(|| run.call((), error));
        let ran = run.pullback;
        let pullback = call
            .cx
            .record(move |ws, (payload, failure)| ((payload, ()), ran.pull(ws, failure)));
        (value, Outcome(call.shadows.0.0, run.shadow), pullback)
    }

    fn zip<U, M: Mode, A: Shadow, D: Shadow>(
        self,
        other: Option<U>,
        call: Call<M, (Cases<A>, Cases<D>)>,
    ) -> (
        Option<(T, U)>,
        Outcome<(A, D)>,
        Recorded<Both<(A, D)>, (Both<A>, Both<D>)>,
    ) {
        let value = self.zip(other);
        let pair = if value.is_some() {
            (call.shadows.0.0, call.shadows.1.0)
        } else {
            Shadow::CONSTANT
        };
        (
            value,
            Outcome::success(pair),
            call.cx
                .record(|_, ((first, second), ())| ((first, ()), (second, ()))),
        )
    }
}

#[rules(NestedOptionRules)]
impl<T> Option<Option<T>> {
    fn flatten<M: Mode, A: Shadow>(
        self,
        call: Call<M, (Cases<A>,)>,
    ) -> (Option<T>, A, super::Unwrapped<A, Inert, 1>) {
        (self.flatten(), call.shadows.0.0, ToReceiver(Success::NEW))
    }
}

#[rules(OptionOfResultRules)]
impl<T, E> Option<Result<T, E>> {
    fn transpose<M: Mode, A: Halves>(
        self,
        call: Call<M, (Cases<A>,)>,
    ) -> (
        Result<Option<T>, E>,
        Outcome<Outcome<A::First>, A::Second>,
        Recorded<Both<Outcome<A::First>, A::Second>, (Both<A>,)>,
    ) {
        let (success, failure) = call.shadows.0.0.halves();
        let pullback = call
            .cx
            .record(|_, ((success, ()), failure)| ((A::whole(success, failure), ()),));
        (
            self.transpose(),
            Outcome(Outcome::success(success), failure),
            pullback,
        )
    }
}

#[rules(BoolRules)]
impl bool {
    fn then<T, M: Mode, R: Shadow>(
        self,
        make: impl FnOnce() -> T,
        call: Call<M, (Ignored, Callback<(), R, M>)>,
    ) -> (
        Option<T>,
        Outcome<R>,
        ToLast<Wrapped<Option<Recorded<R::Cot, ()>>>, 2>,
    ) {
        let mut run = call.shadows.1.at_most_once(call.cx);
        let value = self.then(|| run.call((), make));
        (
            value,
            Outcome::success(run.shadow),
            ToLast(Wrapped(run.pullback)),
        )
    }

    fn then_some<T, M: Mode, A: Shadow>(
        self,
        value: T,
        call: Call<M, (Ignored, Raw<A>)>,
    ) -> (Option<T>, Outcome<A>, ToLast<Wrapped<Same<A::Cot>>, 2>) {
        let payload = if self { call.shadows.1.0 } else { A::CONSTANT };
        (
            self.then_some(value),
            Outcome::success(payload),
            ToLast(Wrapped(Same::NEW)),
        )
    }
}
