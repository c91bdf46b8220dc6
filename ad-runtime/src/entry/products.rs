//! The entry points that run the function once: gradients, and the Jacobian's products with one
//! vector.

use super::crossing::{Nowhere, Sink, Source, Tangent};
use super::driver::{Differentiated, Scored, TargetShadow};
use super::function::{Arguments, Entry, Opened, Wrapped};
use super::result::Envelope;
use super::suspended::Suspended;
use crate::number::{First, Tangential};
use crate::protocol::Pullback;
use crate::tangent::Differentiable;
use crate::tangent::hidden::{
    Boundary, Entered, Life, Shape, View, add_seed, view, view_mut, write_slope,
};
use crate::workspace::Workspace;

/// The value and the gradient.
///
/// # Safety
///
/// As for [`Entry::enter`].
#[inline]
#[track_caller]
unsafe fn gradient<F: Scored<First>, G: Sink<F::Inputs, First>>(
    arguments: Arguments<F>,
    sink: G,
) -> Opened<F, (F::Value, G::Output)> {
    let ws = Workspace::new::<First>();
    let mut from = Entered::<First>::next(&ws).walk(0, &ws);
    let shadows = Source::<_, First>::enter(Nowhere, &arguments.0, &ws);
    let open = sink.open(&arguments.0);
    // SAFETY: by the caller's promise, and the arguments outlive this function.
    let (value, cot) = unsafe { F::reverse(arguments, shadows, &ws) }?;
    Ok((value, G::fill(open, cot, &mut from)))
}

macro_rules! gradients {
    ($($name:ident -> $result:ty, $pick:expr;)*) => {$(
        pub struct $name;

        impl<F: Scored<First>, G> Entry<F, G, Wrapped<F, $result>> for $name
        where
            G: Sink<F::Inputs, First>,
        {
            #[inline]
            unsafe fn enter(arguments: Arguments<F>, sink: G) -> Wrapped<F, $result> {
                // SAFETY: by the caller's promise.
                let both = unsafe { gradient::<F, G>(arguments, sink) };
                F::Envelope::wrap(both.map($pick))
            }
        }
    )*};
}

gradients! {
    Grad -> G::Output, |both| both.1;
    ValueAndGrad -> (F::Value, G::Output), |both| both;
    ValueAndGradInto -> F::Value, |both| both.0;
}

pub struct Vjp;

impl<F, G> Entry<F, G, Wrapped<F, (F::Value, Suspended<Tangent<F::Target>, G::Output>)>> for Vjp
where
    F: Differentiated<First>,
    G: Sink<F::Inputs, First, Open: 'static>,
{
    #[inline]
    unsafe fn enter(
        arguments: Arguments<F>,
        sink: G,
    ) -> Wrapped<F, (F::Value, Suspended<Tangent<F::Target>, G::Output>)> {
        let ws = Workspace::new::<First>();
        #[cfg(feature = "_arrays")]
        ws.lent.is_suspended.set(true);
        let entered = Entered::<First>::next(&ws);
        let shadows = arguments.0.__enter(None, Life::Nothing, &ws);
        let open = sink.open(&arguments.0);
        let look = |target: &F::Target, shadow| (Shape::of(target), shadow);
        // SAFETY: by the caller's promise, and only shared constants are marked as lasting.
        let ran = unsafe { F::forward(arguments, shadows, &ws, look) };
        F::Envelope::wrap(ran.map(|(value, (shape, target), back)| {
            let pullback = Suspended::new(ws, move |ws, seed| {
                let seed = view::<F::Target>(&seed);
                let seed = add_seed::<F::Target, First>(shape, target, seed, ws);
                G::fill(open, back.pull(ws, seed), &mut entered.walk(0, ws))
            });
            (value, pullback)
        }))
    }
}

pub struct VjpInto;

impl<F, G> Entry<F, (&View<F::Target>, G), Wrapped<F, F::Value>> for VjpInto
where
    F: Differentiated<First>,
    G: Sink<F::Inputs, First>,
{
    #[inline]
    unsafe fn enter(
        arguments: Arguments<F>,
        (seed, sink): (&View<F::Target>, G),
    ) -> Wrapped<F, F::Value> {
        let ws = Workspace::new::<First>();
        let mut from = Entered::<First>::next(&ws).walk(0, &ws);
        let shadows = arguments.0.__enter(None, Life::Borrows, &ws);
        let open = sink.open(&arguments.0);
        let look = |target: &F::Target, shadow| (Shape::of(target), shadow);
        // SAFETY: by the caller's promise, and the arguments outlive this function.
        F::Envelope::wrap(match unsafe { F::forward(arguments, shadows, &ws, look) } {
            Ok((value, (shape, target), back)) => {
                let seed = add_seed::<F::Target, First>(shape, target, seed, &ws);
                G::fill(open, back.pull(&ws, seed), &mut from);
                Ok(value)
            }
            Err(failure) => Err(failure),
        })
    }
}

/// The value, and what `read` makes of the target's derivative along `direction`.
///
/// # Safety
///
/// As for [`Entry::enter`].
#[inline]
#[track_caller]
unsafe fn slope<F: Differentiated<Tangential>, T>(
    arguments: Arguments<F>,
    direction: impl Source<F::Inputs, Tangential>,
    read: impl FnOnce(&F::Target, TargetShadow<F, Tangential>, &Workspace) -> T,
) -> Opened<F, (F::Value, T)> {
    let ws = Workspace::new::<Tangential>();
    let shadows = direction.enter(&arguments.0, &ws);
    let look = |target: &F::Target, shadow| read(target, shadow, &ws);
    // SAFETY: by the caller's promise, and this mode runs no pullbacks.
    let (value, slope, _) = unsafe { F::forward(arguments, shadows, &ws, look) }?;
    Ok((value, slope))
}

pub struct Jvp;

impl<F, D> Entry<F, D, Wrapped<F, (F::Value, Tangent<F::Target>)>> for Jvp
where
    F: Differentiated<Tangential>,
    D: Source<F::Inputs, Tangential>,
{
    #[inline]
    unsafe fn enter(
        arguments: Arguments<F>,
        direction: D,
    ) -> Wrapped<F, (F::Value, Tangent<F::Target>)> {
        let read = |target: &F::Target, shadow, ws: &Workspace| {
            let mut tangent = target.zero_tangent();
            F::Target::__slope(shadow, view_mut::<F::Target>(&mut tangent), ws);
            tangent
        };
        // SAFETY: by the caller's promise.
        F::Envelope::wrap(unsafe { slope::<F, _>(arguments, direction, read) })
    }
}

pub struct JvpInto;

impl<F, D> Entry<F, (D, &mut View<F::Target>), Wrapped<F, F::Value>> for JvpInto
where
    F: Differentiated<Tangential>,
    D: Source<F::Inputs, Tangential>,
{
    #[inline]
    unsafe fn enter(
        arguments: Arguments<F>,
        (direction, into): (D, &mut View<F::Target>),
    ) -> Wrapped<F, F::Value> {
        let read = |target: &F::Target, shadow, ws: &Workspace| {
            write_slope::<_, Tangential>(target, shadow, into, ws);
        };
        // SAFETY: by the caller's promise.
        let both = unsafe { slope::<F, _>(arguments, direction, read) };
        F::Envelope::wrap(both.map(|(value, ())| value))
    }
}
