//! The roles that an argument of an entry point can have.

use std::marker::PhantomData;

use super::crossing::{Crosses, Drain, Sink, Source, WayBack};
use crate::number::{Mode, Number};
use crate::shadow::{At, Constant, Mut, Shadow};
use crate::tangent::Differentiable;
use crate::tangent::hidden::{Entered, Life};
use crate::workspace::Workspace;

/// An argument in its role, or a tuple of them, for a twin that wants the shadow `S`.
pub trait Argument<M, S: Shadow> {
    type Value;
    type Exit: Exit<S>;

    /// `life` says whether the differentiated arguments outlive the reverse pass.
    #[track_caller]
    fn enter(self, life: Life, ws: &Workspace) -> (Self::Value, S, Self::Exit);
}

/// What is left to do for an argument after the reverse pass.
pub trait Exit<S: Shadow>: Sized {
    type Gradient;

    fn gather(&mut self, cot: S::Cot, ws: &Workspace);
    fn finish(self) -> Self::Gradient;

    #[inline]
    fn leave(mut self, cot: S::Cot, ws: &Workspace) -> Self::Gradient {
        self.gather(cot, ws);
        self.finish()
    }
}

/// A constant passed by value or by `&mut`.
pub struct Given<T>(pub T);

/// A constant passed by shared reference, which outlives the reverse pass.
pub struct Lent<T>(pub T);

/// A `&mut` buffer that starts as a constant.
pub struct Scratch<T>(pub T);

/// A differentiated argument, with the tangent of `K`, its direction, and its gradient's sink.
pub struct Wrt<K: ?Sized, T, D, G>(T, D, G, PhantomData<K>);

impl<K: ?Sized, T, D, G> Wrt<K, T, D, G> {
    #[inline]
    pub fn new(value: T, direction: D, gradient: G) -> Self {
        Self(value, direction, gradient, PhantomData)
    }
}

pub struct NoGradient;

impl<S: Shadow> Exit<S> for NoGradient {
    type Gradient = ();

    #[inline]
    fn gather(&mut self, _: S::Cot, _: &Workspace) {}

    #[inline]
    fn finish(self) {}
}

macro_rules! without_gradient {
    ($($role:ident [$($generics:tt)*] $shadow:ty, |$ws:pat_param| $make:expr;)*) => {$(
        impl<T, M, $($generics)*> Argument<M, $shadow> for $role<T> {
            type Value = T;
            type Exit = NoGradient;

            #[inline]
            fn enter(self, _: Life, $ws: &Workspace) -> (T, $shadow, NoGradient) {
                (self.0, $make, NoGradient)
            }
        }
    )*};
}

without_gradient! {
    Given [] Constant, |_| Constant::CONSTANT;
    Lent [] Constant, |_| Constant::CONSTANT.with_lasting(true);
    Scratch [S: Shadow] Mut<S>, |ws| At::fresh(ws).borrow();
}

pub struct Gathering<K: Differentiable + ?Sized, M, S: Shadow, G> {
    entered: Entered<M>,
    way_back: WayBack<K, M, S>,
    into: G,
}

impl<K, T, D: Source<K>, G: Sink<K>, M: Mode, S: Shadow> Argument<M, S> for Wrt<K, T, D, G>
where
    K: Crosses<T, M, S> + ?Sized,
{
    type Value = T;
    type Exit = Gathering<K, M, S, G::Open>;

    #[inline]
    fn enter(self, life: Life, ws: &Workspace) -> (T, S, Self::Exit) {
        let Self(value, direction, gradient, _) = self;
        let made = direction.make(|| K::zero(&value));
        let (shadow, entered) = K::enter(&value, direction.lend(made.as_ref()), life, ws);
        let into = gradient.open_for_gradient::<T, M, S>(&value);
        (
            value,
            shadow,
            Gathering {
                entered,
                way_back: K::WAY_BACK,
                into,
            },
        )
    }
}

impl<K: Differentiable + ?Sized, M: Mode, S: Shadow, G: Drain<K>> Exit<S>
    for Gathering<K, M, S, G>
{
    type Gradient = G::Output;

    #[inline]
    fn gather(&mut self, cot: S::Cot, ws: &Workspace) {
        // The gradient itself at first order, and its derivative along the direction at second.
        let word = M::Number::WORDS / 2;
        self.into.fill_gradient(
            |into| (self.way_back.gather)(self.entered, cot, word, into, ws),
            |len| self.entered.adjoints(len, ws),
        );
    }

    #[inline]
    fn finish(self) -> G::Output {
        self.into.finish()
    }
}

macro_rules! tuple_arguments {
    () => {};
    ($($part:ident $shadow:ident $index:tt)*) => {
        impl<M, $($shadow: Shadow, $part: Argument<M, $shadow>),*> Argument<M, ($($shadow,)*)>
            for ($($part,)*) {
            type Value = ($($part::Value,)*);
            type Exit = ($($part::Exit,)*);

            #[inline]
            fn enter(
                self, life: Life, ws: &Workspace
            ) -> (Self::Value, ($($shadow,)*), Self::Exit) {
                let parts = ($(self.$index.enter(life, ws),)*);
                (($(parts.$index.0,)*), ($(parts.$index.1,)*), ($(parts.$index.2,)*))
            }
        }

        impl<$($shadow: Shadow, $part: Exit<$shadow>),*> Exit<($($shadow,)*)> for ($($part,)*) {
            type Gradient = ($($part::Gradient,)*);

            #[inline]
            fn gather(&mut self, cot: ($($shadow::Cot,)*), ws: &Workspace) {
                $(self.$index.gather(cot.$index, ws);)*
            }

            #[inline]
            fn finish(self) -> Self::Gradient {
                ($(self.$index.finish(),)*)
            }
        }
    };
}
for_each_tuple!(tuple_arguments);
