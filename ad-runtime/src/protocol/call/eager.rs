//! Calling a trait's method that returns a float and takes nothing differentiated but floats.
//!
//! Its pullback runs at once, with a seed of one, so the reverse pass needs no second indirect
//! call. At first order the question and the reply both fit in registers. The other modes pass
//! theirs on the stack.

use std::marker::PhantomData;

use super::trait_object::{Arguments, ByMode, CallFrame, Modal, Stage, cast};
use super::{AcceptAll, Expects, Finish, Passing};
use crate::number::{Cotangent, First, Mode, Number, Second, Tangential, Tracing, one_direction};
use crate::protocol::pullback::Pullback;
use crate::shadow::{Cot, Real, Shadow, ShadowOf, Shadowed};
use crate::workspace::{Cx, Lane, Workspace};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Question {
    First,
    /// No derivative goes in, so the plain method will do.
    FirstOnConstants,
    Tangential,
    Second,
    Tracing,
}

/// The last parameter of such a method's twin. `A` stands in for the arguments.
pub struct Eager<A>(Cx<()>, Question, PhantomData<A>);

/// The value, and at first order its partials.
pub struct Sloped<Y, A: Modal>(Y, Cot<ShadowOf<A, First>>);

/// The result's shadow, and a partial for each argument.
type Reply<M, S> = (Real<M>, Cot<S>);

impl<M: Mode, S: Arguments, A> Passing<M, S> for Eager<A>
where
    A: Modal + Shadowed<M, Shadow: Arguments + AcceptAll<S>>,
{
    type Back = <ShadowOf<A, M> as AcceptAll<S>>::Back;

    #[inline]
    fn pass(shadows: S, cx: Cx<M>) -> (Self, Self::Back) {
        let (shadows, back) = ShadowOf::<A, M>::accept_all(shadows, &cx);
        let is_constant = !S::FIRST_IS_ACTIVE && !S::OTHERS_ARE_ACTIVE;
        one_direction::<M>();
        let question = match ByMode::<Cx<First>, Cx<Tangential>, Cx<Second>, Cx<Tracing>>::of(cx) {
            ByMode::First(_) if is_constant => Question::FirstOnConstants,
            ByMode::First(_) => Question::First,
            ByMode::Tangential(_) => Question::Tangential,
            ByMode::Second(_) => Question::Second,
            ByMode::Tracing(_) => Question::Tracing,
        };
        if !matches!(question, Question::First | Question::FirstOnConstants) {
            cx.stack.push((shadows, is_constant));
        }
        // SAFETY: `ask` gives the context its mode back before anything uses it.
        (Self(unsafe { cx.in_mode() }, question, PhantomData), back)
    }
}

impl<A: Modal> Eager<A> {
    /// Has `answer`, the method `name` of the type `T`, run the twin and its pullback.
    ///
    /// # Safety
    ///
    /// `answer` must not keep the call frame, and nothing may have been pushed since `pass`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub unsafe fn ask<T: ?Sized, Y>(
        self,
        name: &'static str,
        answer: impl FnOnce(CallFrame) -> Y,
    ) -> Sloped<Y, A> {
        let Self(cx, question, _) = self;
        // SAFETY: by the caller's promise, and the question names the context's mode.
        let value = unsafe {
            match question {
                Question::Tangential => {
                    on_stack::<T, _, Tangential, ShadowOf<A, Tangential>>(cx, name, answer)
                }
                Question::Second => on_stack::<T, _, Second, ShadowOf<A, Second>>(cx, name, answer),
                Question::Tracing => {
                    on_stack::<T, _, Tracing, ShadowOf<A, Tracing>>(cx, name, answer)
                }
                Question::First | Question::FirstOnConstants => {
                    let asked = (Shadow::CONSTANT, question == Question::FirstOnConstants);
                    let (value, reply) = exchange::<T, _, First, ShadowOf<A, First>>(
                        cx.in_mode(),
                        asked,
                        name,
                        answer,
                    );
                    return Sloped(value, reply.1);
                }
            }
        };
        Sloped(value, Cotangent::ZERO)
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
unsafe fn exchange<T: ?Sized, Y, M: Mode, S: Shadow>(
    cx: Cx<M>,
    (shadows, is_constant): (S, bool),
    name: &'static str,
    answer: impl FnOnce(CallFrame) -> Y,
) -> (Y, Reply<M, S>) {
    let seed = M::RECORDS.then_some(M::Number::constant(1.0));
    let mut stage = Stage::<M, S, Real<M>>::Asked(cx, shadows, seed);
    // SAFETY: by the caller's promise.
    let value = unsafe { stage.send::<T, Y>(is_constant, name, answer) };
    let reply = match stage {
        Stage::Pulled(shadow, partials) => (shadow, partials),
        Stage::Recorded(shadow, _) => (shadow, Cotangent::ZERO),
        Stage::Asked(..) => (Shadow::CONSTANT, Cotangent::ZERO),
    };
    (value, reply)
}

/// Out of line, so that a first-order call saves no registers for it.
#[inline(never)]
#[track_caller]
unsafe fn on_stack<T: ?Sized, Y, M: Mode, S: Shadow>(
    cx: Cx<()>,
    name: &'static str,
    answer: impl FnOnce(CallFrame) -> Y,
) -> Y {
    // SAFETY: by the caller's promise, what `pass` pushed is on top.
    let (value, reply) =
        unsafe { exchange::<T, Y, M, S>(cx.in_mode(), cx.stack.pop(Lane::NEW), name, answer) };
    cx.stack.push(reply);
    value
}

#[diagnostic::do_not_recommend]
impl<Site: Expects<Y>, M: Mode, Y, A> Finish<Site, M> for Sloped<Y, A>
where
    A: Modal + Shadowed<M>,
    Slopes<M::Number, Cot<ShadowOf<A, M>>>: Pullback<Seed = M::Number>,
{
    type Value = Y;
    type Shadow = Real<M>;
    type Pullback = Slopes<M::Number, Cot<ShadowOf<A, M>>>;

    #[inline]
    fn finish(self, cx: Cx<M>) -> (Y, Real<M>, Self::Pullback) {
        let (shadow, partials): Reply<M, ShadowOf<A, M>> =
            match cast((Real::<First>::CONSTANT, self.1)) {
                Ok(reply) => reply,
                // SAFETY: only `ask` makes a `Sloped`, and in this mode it has just pushed the
                // reply.
                Err(_) => unsafe { cx.stack.pop(Lane::NEW) },
            };
        (self.0, shadow, Slopes(partials, PhantomData))
    }
}

/// The pullback of a float, from a tuple with a [`Partial`] for each argument.
#[derive(Clone, Copy)]
pub struct Slopes<N, P>(pub P, pub PhantomData<N>);

/// A number, or `()` for a constant.
pub trait Partial<N>: Cotangent {
    #[must_use]
    fn times(self, seed: N) -> Self;
}

impl<N: Number> Partial<N> for N {
    #[inline]
    fn times(self, seed: N) -> N {
        seed.select(self)
    }
}

impl<N: Number> Partial<N> for () {
    #[inline]
    fn times(self, _: N) {}
}

macro_rules! tuple_slopes {
    () => {};
    ($($part:ident $other:ident $index:tt)*) => {
        impl<N: Number, $($part: Partial<N>),*> Pullback for Slopes<N, ($($part,)*)> {
            type Seed = N;
            type Inputs = ($($part,)*);

            #[inline]
            fn pull(self, _: &Workspace, seed: N) -> Self::Inputs {
                ($(self.0.$index.times(seed),)*)
            }
        }
    };
}
for_each_tuple!(tuple_slopes);
