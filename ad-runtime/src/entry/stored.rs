//! A closure that is kept in constant data, and still has a derivative.
//!
//! It is called through the mailbox of [`Closure`]. Its letters are marked, and are posted only
//! where the callee's type is a [`DifferentiableFn`]. So a plain closure that merely calls one
//! cannot pass off that one's derivative as its own.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use super::closure::{Reply, Request};
use crate::number::Mode;
use crate::protocol::{
    ByMode, Call, Closure, Coerce, Invoke, OfReceiver, Pullback, Recorded, Then,
};
use crate::shadow::{No, Shadow, ShadowOf, Shadowed, never_stored};
use crate::workspace::{Cx, Workspace};

/// Takes the place of a `Box<dyn Fn(..)>` or a function pointer that is kept in constant data and
/// called on differentiated values. [`differentiable_fn!`](crate::differentiable_fn) makes one.
///
/// It is called as the closure would be, in plain code too. Clones share the closure.
///
/// ```
/// use ad_runtime::{DifferentiableFn, differentiable_fn, differentiate};
///
/// struct Layer {
///     activation: DifferentiableFn<dyn Fn(f64) -> f64>,
/// }
///
/// #[differentiate(wrt(w))]
/// fn output(w: f64, layer: &Layer) -> f64 {
///     (layer.activation)(3.0 * w)
/// }
///
/// let layer = Layer { activation: differentiable_fn!(|x: f64| x * x) };
/// assert_eq!(output::value_and_grad(1.0, &layer), (9.0, 18.0));
/// ```
pub struct DifferentiableFn<F: ?Sized>(Arc<F>);

impl<F: ?Sized> DifferentiableFn<F> {
    #[doc(hidden)]
    pub fn __new(closure: Arc<F>) -> Self {
        Self(closure)
    }
}

impl<F: ?Sized> Deref for DifferentiableFn<F> {
    type Target = F;

    #[inline]
    fn deref(&self) -> &F {
        &self.0
    }
}

impl<F: ?Sized> Clone for DifferentiableFn<F> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<F: ?Sized> fmt::Debug for DifferentiableFn<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DifferentiableFn").finish_non_exhaustive()
    }
}

/// A [`DifferentiableFn`] that captures nothing. It is `Copy`, and can stand in a `const`.
///
/// ```
/// use ad_runtime::{DifferentiableFnPtr, differentiable_fn, differentiate};
///
/// type Activation = DifferentiableFnPtr<fn(f64) -> f64>;
/// const SQUARE: Activation = differentiable_fn!(const |x: f64| x * x);
///
/// #[differentiate(wrt(w))]
/// fn output(w: f64, activation: Activation) -> f64 {
///     activation(3.0 * w)
/// }
///
/// assert_eq!(output::grad(1.0, SQUARE), 18.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct DifferentiableFnPtr<F>(F);

impl<F> DifferentiableFnPtr<F> {
    #[doc(hidden)]
    pub const fn __new(function: F) -> Self {
        Self(function)
    }
}

impl<F> Deref for DifferentiableFnPtr<F> {
    type Target = F;

    #[inline]
    fn deref(&self) -> &F {
        &self.0
    }
}

/// The shadow of a stored closure whose arguments have the shadows `A` and whose result has `R`.
#[derive(Clone, Copy)]
pub struct Stored<A, R>(PhantomData<(A, R)>);

impl<A: Shadow, R: Shadow> Shadow for Stored<A, R> {
    type Activity = No;
    const CONSTANT: Self = Self(PhantomData);
    never_stored!();
}

/// The closure as the mailbox knows it. The extra argument is the mark.
type Marked<A, R, M> = Closure<(A, Stored<A, R>), R, M, No>;

/// Adds the mark's empty cotangent to a pullback's inputs.
#[derive(Clone, Copy)]
struct Mark<P>(P);

impl<P: Pullback> Pullback for Mark<P> {
    type Seed = P::Seed;
    type Inputs = (P::Inputs, ());

    #[inline]
    fn pull(self, ws: &Workspace, seed: P::Seed) -> Self::Inputs {
        (self.0.pull(ws, seed), ())
    }
}

type Unmarked<R, A> = OfReceiver<Recorded<R, (A, ())>>;

impl<S: Coerce<A>, A: Shadow, R: Shadow, M: Mode> Invoke<S, M> for Stored<A, R> {
    type Shadow = R;
    type Pullback = Then<S::Back, Unmarked<R::Cot, A::Cot>>;

    #[inline]
    #[track_caller]
    fn invoke<Y>(
        self,
        arguments: S,
        cx: Cx<M>,
        call: impl FnOnce() -> Y,
    ) -> (Y, R, Self::Pullback) {
        crate::number::one_direction::<M>();
        let (arguments, back) = arguments.coerce(&cx);
        let (value, shadow, pullback) = Marked::CONSTANT.call((arguments, self), cx, call);
        (value, shadow, Then(back, OfReceiver(pullback)))
    }
}

/// The body of a stored closure: runs `by_mode` in the mode that the mailbox asks for, or plainly.
#[inline]
pub fn answer_stored<Y, A1, A2, A3, A4, R1, R2, R3, R4, P1, P2, P3, P4, Form>(
    by_mode: impl FnOnce(
        Request<A1, A2, A3, A4>,
    ) -> Reply<Y, (R1, P1), (R2, P2), (R3, P3), (R4, P4), Form>,
) -> Y
where
    A1: Shadow,
    A2: Shadow,
    A3: Shadow,
    A4: Shadow,
    R1: Shadow,
    R2: Shadow,
    R3: Shadow,
    R4: Shadow,
    P1: Pullback<Seed = R1::Cot, Inputs = A1::Cot>,
    P2: Pullback<Seed = R2::Cot, Inputs = A2::Cot>,
    P3: Pullback<Seed = R3::Cot, Inputs = A3::Cot>,
    P4: Pullback<Seed = R4::Cot, Inputs = A4::Cot>,
{
    macro_rules! answer_in {
        ($($variant:ident $method:ident $arguments:ident $result:ident;)*) => {$(
            let closure = Marked::<$arguments, $result, crate::number::$variant>::CONSTANT;
            if closure.is_called() {
                // SAFETY: the frame is left below, and the twin does not keep its context.
                let (frame, _lodging) = unsafe { closure.enter() };
                let (cx, (shadows, _)) = frame.open();
                let (value, shadow, pullback) =
                    by_mode(Some(ByMode::$variant(Call { cx, shadows }))).$method();
                frame.leave(shadow, Mark(pullback));
                return value;
            }
        )*};
    }
    answer_in! {
        First first A1 R1;
        Tangential tangential A2 R2;
        Second second A3 R3;
        Tracing tracing A4 R4;
    }
    by_mode(None).0
}

/// A [`DifferentiableFn`], or a pointer to one.
pub trait HoldsStored {
    type Closure: ?Sized;
}

impl<F: ?Sized> HoldsStored for DifferentiableFn<F> {
    type Closure = F;
}

impl<F> HoldsStored for DifferentiableFnPtr<F> {
    type Closure = F;
}

macro_rules! through_pointers {
    ($($pointer:ty),*) => {$(
        impl<T: HoldsStored + ?Sized> HoldsStored for $pointer {
            type Closure = T::Closure;
        }
    )*};
}
through_pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>);

/// The canonical shadows of a closure that is called with the shadows `S`. Their number picks the
/// impl, which infers the types `Parameters`.
pub trait StoredSignature<S, Parameters, M> {
    type Shadow: Shadow;
}

macro_rules! signature {
    ($($part:ident $parameter:ident $index:tt)*) => {
        impl<F, Y, M: Mode, $($part, $parameter: Shadowed<M>),*>
            StoredSignature<($($part,)*), ($($parameter,)*), M> for F
        where
            F: Fn($($parameter),*) -> Y + ?Sized,
            Y: Shadowed<M>,
        {
            type Shadow = Stored<($(ShadowOf<$parameter, M>,)*), Y::Shadow>;
        }
    };
}
for_each_tuple!(signature);

/// The type of a value that is called. `__shadow` gives the shadow to call it through: an inherent
/// method beats that of [`OtherCallee`].
pub struct CalleeType<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> CalleeType<T> {
    #[inline]
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

impl<T: HoldsStored + ?Sized> CalleeType<T> {
    #[inline]
    pub fn __shadow<Own, S, Parameters, M>(
        self,
        _: Own,
        _: S,
        _: Cx<M>,
    ) -> <T::Closure as StoredSignature<S, Parameters, M>>::Shadow
    where
        T::Closure: StoredSignature<S, Parameters, M>,
    {
        Shadow::CONSTANT
    }
}

pub trait OtherCallee: Sized {
    #[inline]
    fn __shadow<Own, S, M>(self, own: Own, _: S, _: Cx<M>) -> Own {
        own
    }
}

impl<T: ?Sized> OtherCallee for CalleeType<T> {}
