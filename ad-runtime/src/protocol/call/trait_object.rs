//! Calling the twin of a trait's method, which must fit in a vtable and so cannot be generic.
//!
//! The call site fills the variant of a [`Virtual`] that belongs to its mode. The trait's
//! `_derivative_of_name` hands that, as an untyped [`CallFrame`], to the impl's `__answer_name`,
//! which runs the twin of that mode and writes back the result's shadow and pullback. An impl
//! without the attribute leaves the call frame unanswered.
//!
//! Signatures name their shadows by *stand-ins*: types whose canonical shadow they are in any mode.

use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::closure::Closure;
use super::{AcceptAll, Call, Finish, Passing, Ties};
use crate::number::{Cotangent, First, Mode, Second, Tangential, Tracing, one_direction};
use crate::protocol::convert::Read;
use crate::protocol::pullback::{Pullback, Recorded, Same, Then};
use crate::shadow::{Answer, At, Cot, Float, Mut, Opaque, Real, Shadow, ShadowOf, Shadowed};
use crate::workspace::{Cx, Workspace};

/// A type that has a shadow in every mode that can cross a vtable.
#[diagnostic::on_unimplemented(
    message = "`{Self}` holds or stands beside a differentiated value, but is not differentiable",
    note = "derive `Differentiable` for it, or leave the parameter out of `wrt(..)`"
)]
pub trait Modal:
    Shadowed<First> + Shadowed<Tangential> + Shadowed<Second> + Shadowed<Tracing>
{
}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> Modal for T where
    T: Shadowed<First> + Shadowed<Tangential> + Shadowed<Second> + Shadowed<Tracing>
{
}

/// The bound that twins add to a generic float.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be differentiated: only `f64` and `f32` can"
)]
pub trait ModalFloat:
    Float
    + Shadowed<First, Shadow = Real<First>>
    + Shadowed<Tangential, Shadow = Real<Tangential>>
    + Shadowed<Second, Shadow = Real<Second>>
    + Shadowed<Tracing, Shadow = Real<Tracing>>
{
}

impl ModalFloat for f64 {}
impl ModalFloat for f32 {}

/// The stand-in of `&T`.
pub struct Reads<T: ?Sized>(PhantomData<T>);

impl<M: Mode, T: Shadowed<M> + ?Sized> Shadowed<M> for Reads<T> {
    type Shadow = T::Shadow;
}

/// The stand-in of `&mut T`.
pub struct Changes<T>(PhantomData<T>);

impl<M: Mode, T: Shadowed<M>> Shadowed<M> for Changes<T> {
    type Shadow = Mut<T::Shadow>;
}

/// The stand-in of a closure.
pub struct Calls<A, R>(PhantomData<(A, R)>);

impl<M: Mode, A: Shadowed<M>, R: Shadowed<M>> Shadowed<M> for Calls<A, R> {
    type Shadow = Closure<A::Shadow, R::Shadow, M>;
}

/// A call in one mode, with arguments `A` and result `R`.
pub enum Stage<M, A: Shadow, R: Shadow> {
    /// With a seed, the pullback is wanted at once.
    Asked(Cx<M>, A, Option<R::Cot>),
    Recorded(R, Recorded<R::Cot, A::Cot>),
    Pulled(R, A::Cot),
}

/// One of four things, by mode.
pub enum ByMode<F, T, S, G> {
    First(F),
    Tangential(T),
    Second(S),
    Tracing(G),
}

type StageOf<M, A, R> = Stage<M, ShadowOf<A, M>, ShadowOf<R, M>>;

type CallOf<M, A> = Call<M, ShadowOf<A, M>>;

type Exchange<A, R> = ByMode<
    StageOf<First, A, R>,
    StageOf<Tangential, A, R>,
    StageOf<Second, A, R>,
    StageOf<Tracing, A, R>,
>;

/// `value`, if it is a `B`. The optimiser knows which.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(in crate::protocol) fn cast<A: 'static, B: 'static>(value: A) -> Result<B, A> {
    let mut slot = Some(value);
    match (&mut slot as &mut dyn Any).downcast_mut::<Option<B>>() {
        Some(found) => Ok(found.take().expect("the slot was just filled")),
        None => Err(slot.expect("the slot was just filled")),
    }
}

impl<F: 'static, T: 'static, S: 'static, G: 'static> ByMode<F, T, S, G> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(in crate::protocol) fn of<X: 'static>(value: X) -> Self {
        let found = (cast(value).map(Self::First))
            .or_else(|value| cast(value).map(Self::Tangential))
            .or_else(|value| cast(value).map(Self::Second))
            .or_else(|value| cast(value).map(Self::Tracing));
        found.unwrap_or_else(|_| unreachable!("no other mode gets as far as a vtable"))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take<X: 'static>(self) -> X {
        let found = match self {
            Self::First(value) => cast(value).ok(),
            Self::Tangential(value) => cast(value).ok(),
            Self::Second(value) => cast(value).ok(),
            Self::Tracing(value) => cast(value).ok(),
        };
        found.expect("a call is answered in its own mode")
    }
}

/// The last parameter of the twin of a trait's method.
pub struct Virtual<A: Modal, R: Modal> {
    question:
        ByMode<CallOf<First, A>, CallOf<Tangential, A>, CallOf<Second, A>, CallOf<Tracing, A>>,
    result: PhantomData<R>,
    /// Whether no derivative goes in, so that the plain method will do.
    is_constant: bool,
}

/// The shadows of a call's arguments.
pub trait Arguments: Shadow {
    const FIRST_IS_ACTIVE: bool;
    const OTHERS_ARE_ACTIVE: bool;

    /// Whether the first is an [`Opaque`] that turns out to hide a constant.
    fn first_is_constant(self) -> bool;
}

impl<M: Mode, S: Arguments, A, R> Passing<M, S> for Virtual<A, R>
where
    A: Modal + Shadowed<M, Shadow: Arguments + AcceptAll<S>>,
    R: Modal + Shadowed<M>,
{
    type Back = <ShadowOf<A, M> as AcceptAll<S>>::Back;

    #[inline]
    fn pass(shadows: S, cx: Cx<M>) -> (Self, Self::Back) {
        let (shadows, back) = ShadowOf::<A, M>::accept_all(shadows, &cx);
        let is_constant =
            !S::OTHERS_ARE_ACTIVE && (!S::FIRST_IS_ACTIVE || shadows.first_is_constant());
        one_direction::<M>();
        let question = ByMode::of(Call { cx, shadows });
        (
            Self {
                question,
                result: PhantomData,
                is_constant,
            },
            back,
        )
    }
}

/// The twin of a generic method takes the mode too, as a call site expects of every generic twin.
impl<M: Mode, S: Shadow, C: Passing<M, S>> Passing<M, S> for (C, PhantomData<M>) {
    type Back = C::Back;

    #[inline]
    fn pass(shadows: S, cx: Cx<M>) -> (Self, C::Back) {
        let (call, back) = C::pass(shadows, cx);
        ((call, PhantomData), back)
    }
}

/// A [`Stage`] whose type is hidden, so that an impl need not repeat its trait's shadows.
pub struct CallFrame(TypeId, NonNull<()>);

impl<A: Modal, R: Modal> Virtual<A, R> {
    /// Has `answer`, the method `name` of the type `T`, run the twin.
    ///
    /// Each mode gets its own copy of `answer`, in which the stage never leaves the registers.
    ///
    /// # Safety
    ///
    /// `answer` must not keep the call frame.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub unsafe fn ask<T: ?Sized, Y>(
        self,
        name: &'static str,
        answer: impl FnOnce(CallFrame) -> Y,
    ) -> Replied<Y, A, R> {
        macro_rules! ask {
            ($($mode:ident)*) => {
                match self.question {$(
                    ByMode::$mode(Call { cx, shadows }) => {
                        let mut stage = StageOf::<$mode, A, R>::Asked(cx, shadows, None);
                        // SAFETY: by the caller's promise.
                        let value = unsafe { stage.send::<T, Y>(self.is_constant, name, answer) };
                        Replied(value, ByMode::$mode(stage))
                    }
                )*}
            };
        }
        ask!(First Tangential Second Tracing)
    }
}

#[cold]
#[track_caller]
fn unanswered(implementor: &str, name: &str) -> ! {
    panic!(
        "the method `{name}` of `{implementor}` is given a differentiated value, but has no \
         derivative: put #[differentiate] on that impl of the trait, and do not skip the method"
    )
}

type Opened<'a, A, R> = ByMode<
    &'a mut StageOf<First, A, R>,
    &'a mut StageOf<Tangential, A, R>,
    &'a mut StageOf<Second, A, R>,
    &'a mut StageOf<Tracing, A, R>,
>;

impl CallFrame {
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn open<A: Modal, R: Modal>(&mut self) -> Opened<'_, A, R> {
        macro_rules! open {
            ($($mode:ident)*) => {$(
                if self.0 == TypeId::of::<StageOf<$mode, A, R>>() {
                    // SAFETY: it has that type, and `ask` keeps it alive and untouched.
                    return ByMode::$mode(unsafe { self.1.cast().as_mut() });
                }
            )*};
        }
        open!(First Tangential Second Tracing);
        panic!(
            "an impl and its trait differentiate a method's parameters in different ways; \
             write their types as the trait does"
        )
    }
}

impl<M: Mode, A: Shadow, R: Shadow> Stage<M, A, R> {
    /// Has `answer`, the method `name` of the type `T`, reply. Only constants may go unanswered.
    ///
    /// # Safety
    ///
    /// `answer` must not keep the call frame.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(in crate::protocol) unsafe fn send<T: ?Sized, Y>(
        &mut self,
        is_constant: bool,
        name: &'static str,
        answer: impl FnOnce(CallFrame) -> Y,
    ) -> Y {
        let value = answer(CallFrame(
            TypeId::of::<Self>(),
            NonNull::from(&mut *self).cast(),
        ));
        if matches!(self, Self::Asked(..)) && !is_constant {
            unanswered(std::any::type_name::<T>(), name);
        }
        value
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn question(&self) -> (Cx<M>, A, Option<R::Cot>) {
        match *self {
            Self::Asked(cx, shadows, seed) => (cx, shadows, seed),
            _ => unreachable!("a call is answered once"),
        }
    }

    /// The call of a twin that takes the shadows as they are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn call(&self) -> (Call<M, A>, Same<A::Cot>) {
        let (cx, shadows, _) = self.question();
        (Call { cx, shadows }, Same::NEW)
    }

    /// The call of a twin that knows the type of `self`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn call_revealed<T: Reveal<A>>(&self) -> (Call<M, T>, T::Back) {
        let (cx, shadows, _) = self.question();
        let (shadows, back) = T::reveal(shadows, &cx);
        (Call { cx, shadows }, back)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn answer<Y, B, P>(&mut self, back: B, (value, shadow, pullback): (Y, R, P)) -> Y
    where
        B: Pullback<Inputs = A::Cot>,
        P: Pullback<Seed = R::Cot, Inputs = B::Seed>,
    {
        let ((cx, _, seed), pullback) = (self.question(), Then(back, pullback));
        *self = match seed {
            Some(seed) => Self::Pulled(shadow, pullback.pull(&cx, seed)),
            None => Self::Recorded(shadow, cx.erase(pullback)),
        };
        value
    }
}

/// `Self` is the concrete shadow of a receiver that was passed as `Hidden`, or a tuple that starts
/// so.
pub trait Reveal<Hidden: Shadow>: Shadow {
    type Back: Pullback<Seed = Self::Cot, Inputs = Hidden::Cot>;

    #[track_caller]
    fn reveal(hidden: Hidden, ws: &Workspace) -> (Self, Self::Back);
}

impl<S: Shadow> Reveal<Opaque> for S {
    type Back = Read<S>;

    #[inline]
    fn reveal(hidden: Opaque, ws: &Workspace) -> (S, Read<S>) {
        let slot = hidden.reveal::<S>();
        (slot.get(ws), Read(slot))
    }
}

impl<S: Shadow> Reveal<Mut<Opaque>> for Mut<S> {
    type Back = Same<()>;

    #[inline]
    fn reveal(pointer: Mut<Opaque>, ws: &Workspace) -> (Self, Same<()>) {
        let mut hidden = pointer.place().get(ws);
        if hidden.is_constant() && !pointer.0.is_null() {
            // The object has been a constant so far, and gets a slot for what the method writes.
            hidden = Opaque::hide(At::<S>::fresh(ws));
            pointer.place().set(hidden, ws);
        }
        (hidden.reveal::<S>().borrow(), Same::NEW)
    }
}

/// Runs a pullback on the first of a tuple of cotangents, and passes on the others.
#[derive(Clone, Copy)]
pub struct OnFirst<P, Others>(P, PhantomData<Others>);

macro_rules! tuple_arguments {
    () => {
        impl Arguments for () {
            const FIRST_IS_ACTIVE: bool = false;
            const OTHERS_ARE_ACTIVE: bool = false;

            fn first_is_constant(self) -> bool {
                true
            }
        }
    };
    ($first:ident $revealed:ident $zero:tt $($part:ident $cot:ident $index:tt)*) => {
        impl<$first: Shadow, $($part: Shadow),*> Arguments for ($first, $($part,)*) {
            const FIRST_IS_ACTIVE: bool = $first::Activity::YES;
            const OTHERS_ARE_ACTIVE: bool = false $(|| $part::Activity::YES)*;

            #[inline]
            fn first_is_constant(self) -> bool {
                cast(self.0).is_ok_and(Opaque::is_constant)
            }
        }

        impl<$first: Shadow, $revealed: Reveal<$first>, $($part: Shadow),*> Reveal<(
            $first, $($part,)*
        )>
            for ($revealed, $($part,)*)
        {
            type Back = OnFirst<$revealed::Back, ($($part::Cot,)*)>;

            #[inline]
            fn reveal(hidden: ($first, $($part,)*), ws: &Workspace) -> (Self, Self::Back) {
                let (first, back) = $revealed::reveal(hidden.0, ws);
                ((first, $(hidden.$index,)*), OnFirst(back, PhantomData))
            }
        }

        impl<P: Pullback, $($cot: Cotangent),*> Pullback for OnFirst<P, ($($cot,)*)> {
            type Seed = (P::Seed, $($cot,)*);
            type Inputs = (P::Inputs, $($cot,)*);

            #[inline]
            fn pull(self, ws: &Workspace, seed: Self::Seed) -> Self::Inputs {
                (self.0.pull(ws, seed.0), $(seed.$index,)*)
            }
        }
    };
}
for_each_tuple!(tuple_arguments);

/// What the twin of a trait's method returns.
pub struct Replied<Y, A: Modal, R: Modal>(Y, Exchange<A, R>);

#[diagnostic::do_not_recommend]
impl<Site: Ties<Y>, M: Mode, Y, A, R> Finish<Site, M> for Replied<Y, A, R>
where
    A: Modal + Shadowed<M>,
    R: Modal + Shadowed<M>,
{
    type Value = Y;
    type Shadow = ShadowOf<R, M>;
    type Pullback = Recorded<Cot<ShadowOf<R, M>>, Cot<ShadowOf<A, M>>>;

    #[inline]
    fn finish(self, cx: Cx<M>) -> (Y, Self::Shadow, Self::Pullback) {
        match self.1.take::<StageOf<M, A, R>>() {
            Stage::Recorded(shadow, pullback) => (self.0, shadow, pullback),
            _ => (self.0, Shadow::CONSTANT, cx.record(|_, _| Cotangent::ZERO)),
        }
    }
}

/// Which parameters of a method are differentiated, one bit each.
pub struct Varying<const MASK: u32>;

#[diagnostic::on_unimplemented(
    message = "this method is not differentiated as its trait declares it",
    label = "its `wrt(..)`, `scratch(..)`, `out(..)` or `skip` differs from the trait's",
    note = "give it the same `#[differentiate(..)]` that it has in the trait"
)]
pub trait Agrees<Declared> {}

#[diagnostic::do_not_recommend]
impl<T> Agrees<T> for T {}

/// The bound has a second impl so that rustc reports it, rather than a mismatch of types.
#[diagnostic::do_not_recommend]
impl<const MASK: u32> Agrees<()> for Varying<MASK> {}

#[inline]
pub fn agree<Declared, Own: Agrees<Declared>>(_: Declared, _: Own) {}
