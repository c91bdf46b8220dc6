//! An inner `vjp`, whose pullback is a closure that depends on the inputs and on its seed.

use super::{Answer, Inner, Keeps, Nests, Run, Spread, Traceable, again};
use crate::entry::agreement::Disagreement;
use crate::entry::crossing::{Sink, Tangent};
use crate::entry::function::{Entry, Wrapped};
use crate::entry::ports::floats;
use crate::entry::products::Vjp;
use crate::entry::result::Envelope;
use crate::entry::splice::{Splice, pairs};
use crate::entry::suspended::Suspended;
use crate::number::{Cotangent, First, Mode, graph};
use crate::protocol::{Closure, Pullback, Untied, backward};
use crate::shadow::{Shadow, ShadowOf};
use crate::tangent::Flatten;
use crate::tangent::hidden::Boundary;

type Seed<F> = Tangent<<F as crate::entry::function::Described>::Target>;

impl<F, G, M: Mode> Nests<F, G, M> for Vjp
where
    F: Traceable<Inputs: Boundary<First>, Value: Boundary<M>>,
    G: Sink<F::Inputs, First, Output: Boundary<M> + 'static>,
    Self: Entry<F, G, Wrapped<F, (F::Value, Suspended<Seed<F>, G::Output>)>>,
    Seed<F>: Boundary<M>,
{
    type Payload = (F::Value, Box<dyn FnOnce(Seed<F>) -> G::Output>);
    type Shadow = (
        ShadowOf<F::Value, M>,
        Closure<(ShadowOf<Seed<F>, M>,), ShadowOf<G::Output, M>, M>,
    );
    type Returned<Y, S, P> = Untied<Y, S, P>;

    fn returned<Y, S, P>(value: Y, shadow: S, pullback: P) -> Untied<Y, S, P> {
        Untied(value, shadow, pullback)
    }

    unsafe fn answer<X: Boundary<M>, K: Keeps<X, X::Shadow>>(
        inner: Inner<X, K, M>,
        sink: G,
    ) -> Answer<F, Self::Payload, Self::Shadow, X::Shadow>
    where
        F: Spread<X>,
    {
        let cx = inner.cx;
        let splice = Splice::open(&inner.parameters, inner.shadows, cx);
        let inputs = floats(&inner.parameters).to_vec();
        let arguments = F::arguments(inner.parameters);
        // SAFETY: by the caller's promise. The original, which borrows as much, has compiled too.
        let plain = unsafe { Self::enter(again::<F>(&arguments), sink) };
        let (value, pullback) = match F::Envelope::unwrap(plain) {
            Ok(both) => both,
            Err(failure) => return (Err(failure), splice.abandon()),
        };
        // SAFETY: by the caller's promise.
        let (run, results) = splice.record(1, |given| unsafe {
            let run = Run::of::<F>(again::<F>(&arguments), given);
            run.confirm::<F>(arguments);
            let results = [&run.outputs[..], given].concat();
            (run, results)
        });
        Disagreement::Shapes.unless(run.outputs.len() == value.float_count());

        // The closure captures a copy of the inputs, whose adjoints wait in the arena.
        let (piece, both) = (splice.piece(), (value, inputs));
        let ((shadow, captured), back) = splice.close(&both, results);
        cx.arena.pin();
        let (value, inputs) = both;
        let closure = Closure::CONSTANT;
        let twin = move |seed: Seed<F>| {
            // SAFETY: the frame is left below, and nothing keeps its context.
            let (frame, _lodging) = unsafe { Closure::enter(closure) };
            let (cx, (seed_shadow,)) = frame.open();
            let both = (inputs, seed);
            let splice = Splice::resume(piece, &both, (captured, seed_shadow), cx);
            let results = splice.record(1, |given| {
                let seeds = &given[run.inputs.len()..];
                graph::gradient(&pairs(&run.outputs, seeds), &run.inputs)
            });
            let gradient = pullback.into_closure()(both.1);
            let (shadow, back) = splice.close(&gradient, results);
            frame.leave(
                shadow,
                backward(cx, move |ws, seed| (back.pull(ws, seed).1,)),
            );
            gradient
        };
        let back = cx.record(move |ws, (seed, ())| back.pull(ws, (seed, Cotangent::ZERO)));
        (Ok((value, Box::new(twin))), ((shadow, closure), back))
    }
}
