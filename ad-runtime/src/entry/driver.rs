//! One run of a twin, in a workspace of its own.
//!
//! # Safety
//!
//! Each driver takes a `twin`, which must call a twin once and keep no copy of its context.

#![allow(clippy::missing_safety_doc, clippy::type_complexity)]

use super::argument::{Argument, Exit};
use super::crossing::{Crosses, Drain, Drained, Sink, Source, WayBack};
use super::result::{Objective, Opens, Reading};
use crate::number::{First, Mode, Number};
use crate::protocol::{Call, Pullback};
use crate::shadow::{Cot, Shadow};
use crate::tangent::Differentiable;
use crate::tangent::hidden::{Life, Shape, View, view};
use crate::workspace::{Recording, Workspace};

type Gradient<A, M, S> = <<A as Argument<M, S>>::Exit as Exit<S>>::Gradient;

const SEED: &str = "the tangent of the result";

#[inline]
#[track_caller]
unsafe fn run<M: Mode, A: Argument<M, S>, S: Shadow, T>(
    arguments: A,
    twin: impl FnOnce(A::Value, Call<M, S>) -> T,
    life: Life,
    ws: &Workspace,
) -> (T, A::Exit) {
    let (values, shadows, exit) = arguments.enter(life, ws);
    // SAFETY: the context dies with this call, and each run of the pullback finds the workspace as
    // the twin left it.
    let cx = unsafe { ws.context() };
    (twin(values, Call { cx, shadows }), exit)
}

/// The value and the gradient, or in the second-order mode, the Hessian-vector product.
#[inline]
#[track_caller]
pub unsafe fn gradient<E, M: Mode, A: Argument<M, S>, S: Shadow, R, RS: Shadow, P>(
    arguments: A,
    twin: impl FnOnce(A::Value, Call<M, S>) -> (R, RS, P),
) -> Result<(E::Payload, Gradient<A, M, S>), E::Failure>
where
    E: Opens<R, RS, Payload: Objective<E::Shadow>>,
    P: Pullback<Seed = RS::Cot, Inputs = S::Cot>,
{
    let ws = Workspace::new::<M>();
    // SAFETY: by the caller's promise, and the arguments outlive this function.
    let ((result, shadow, pullback), exit) = unsafe { run(arguments, twin, Life::Borrows, &ws) };
    let (value, _) = E::open(result, shadow)?;
    let cotangents = pullback.pull(&ws, E::seed(E::Payload::unit_seed()));
    Ok((value, exit.leave(cotangents, &ws)))
}

/// The value. In forward mode, its derivative along the arguments' directions goes to `slope`. In
/// reverse, the pullback of each seed goes to the arguments' sinks.
#[inline]
#[track_caller]
pub unsafe fn product<E, K, M: Mode, A: Argument<M, S>, S: Shadow, R, RS: Shadow, P, G: Sink<K>>(
    arguments: A,
    twin: impl FnOnce(A::Value, Call<M, S>) -> (R, RS, P),
    seeds: impl Source<K>,
    slope: G,
) -> Result<(E::Value, Drained<K, G>), E::Failure>
where
    E: Reading<R, RS>,
    K: Crosses<E::Target, M, E::Shadow> + ?Sized,
    P: Pullback<Seed = RS::Cot, Inputs = S::Cot>,
{
    let ws = Workspace::new::<M>();
    seeds.watch(&ws);
    // SAFETY: by the caller's promise, and the arguments outlive this function.
    let ((result, shadow, pullback), mut exit) =
        unsafe { run(arguments, twin, Life::Borrows, &ws) };
    let (value, (slope, seeded)) = E::read(result, shadow, |target, shadow| {
        seeds.note(|| K::answer(target));
        let mut slope = slope.open::<_, M, E::Shadow>(target);
        if M::RECORDS {
            let made = seeds.make(|| K::zero(target));
            return (slope, Some((K::shape(target), shadow, made)));
        }
        for direction in 0..M::Number::DIRECTIONS {
            ws.direction.set(direction);
            slope.fill(|into| K::slope(target, shadow, into, &ws));
        }
        (slope, None)
    })?;
    if M::RECORDS
        && let Some((shape, shadow, mut made)) = seeded
    {
        let recording = seeds.has_more().then(|| Recording::of(&ws));
        loop {
            let seed = seeds
                .lend(made.as_ref())
                .expect("a reverse pass has a seed");
            shape.check(seed, SEED);
            let seed = E::seed((K::WAY_BACK.seed)(shadow, seed, &ws));
            exit.gather(pullback.pull(&ws, seed), &ws);
            let (Some(recording), Some(made), true) = (&recording, &mut made, seeds.has_more())
            else {
                break;
            };
            recording.restore(&ws);
            seeds.advance(made);
        }
    }
    Ok((value, slope.finish()))
}

/// A forward pass that waits for its seed. Its type mentions no lifetime of the arguments.
pub struct Suspended<K: Differentiable + ?Sized, T: Shadow, P: Pullback, X, S> {
    ws: Workspace,
    shape: Shape,
    target: T,
    way_back: WayBack<K, First, T>,
    widen: fn(Cot<T>) -> P::Seed,
    pullback: P,
    exit: X,
    arguments: std::marker::PhantomData<S>,
}

/// The value, and what its pullback needs. That must not outlive the arguments that are `Lent`.
#[inline]
#[track_caller]
pub unsafe fn record<E, K, A: Argument<First, S>, S: Shadow, R, RS: Shadow, P>(
    arguments: A,
    twin: impl FnOnce(A::Value, Call<First, S>) -> (R, RS, P),
) -> Result<(E::Value, Suspended<K, E::Shadow, P, A::Exit, S>), E::Failure>
where
    E: Reading<R, RS>,
    K: Crosses<E::Target, First, E::Shadow> + ?Sized,
    P: Pullback<Seed = RS::Cot, Inputs = S::Cot>,
{
    let ws = Workspace::new::<First>();
    // SAFETY: by the caller's promise, and only what is `Lent` is marked as lasting.
    let ((result, shadow, pullback), exit) = unsafe { run(arguments, twin, Life::Nothing, &ws) };
    let (value, (shape, target)) =
        E::read(result, shadow, |target, shadow| (K::shape(target), shadow))?;
    let suspended = Suspended {
        ws,
        shape,
        target,
        way_back: K::WAY_BACK,
        widen: E::seed,
        pullback,
        exit,
        arguments: std::marker::PhantomData,
    };
    Ok((value, suspended))
}

impl<K, T: Shadow, P, X: Exit<S>, S: Shadow> Suspended<K, T, P, X, S>
where
    K: Differentiable + ?Sized,
    P: Pullback<Inputs = S::Cot>,
{
    #[inline]
    pub fn pull(self, seed: &K::Tangent) -> X::Gradient {
        let seed: &View<K> = view::<K>(seed);
        self.shape.check(seed, SEED);
        let seed = (self.widen)((self.way_back.seed)(self.target, seed, &self.ws));
        self.exit
            .leave(self.pullback.pull(&self.ws, seed), &self.ws)
    }
}

#[inline]
pub fn value_only<Y, G>((value, _): (Y, G)) -> Y {
    value
}

#[inline]
pub fn derivative_only<Y, G>((_, derivative): (Y, G)) -> G {
    derivative
}
