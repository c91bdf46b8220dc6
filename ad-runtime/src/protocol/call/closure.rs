//! Closures that take or capture active values.
//!
//! The value stays a real closure with the user's signature, so it still meets the user's bounds.
//! Shadows and the pullback travel beside the call, through a mailbox that the caller opens and
//! the closure's body answers. Active variables that it captures live in the arena.

use std::any::TypeId;
use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::adaptor::peel_to_self;
use crate::number::{Cotangent, Mode};
use crate::protocol::checks::assumption::Observing;
use crate::protocol::convert::{Coerce, Convert, FromConstant, Read};
use crate::protocol::place::{Held, Star, simple_step};
use crate::protocol::pullback::{Pullback, Recorded, Same, Then};
use crate::rare::rarely;
use crate::shadow::{Answer, At, Boxed, Mut, No, Shadow, Yes, never_stored};
use crate::workspace::{Cx, Lane, Scope, Workspace};

/// The shadow of a closure whose arguments have the shadows `A` (a tuple) and whose result has `R`.
///
/// `C` says whether it captures anything active. If not, plain code may call it too.
#[derive(Clone, Copy)]
pub struct Closure<A, R, M, C = Yes>(PhantomData<fn(A, M, C) -> R>);

impl<A: Shadow, R: Shadow, M: Mode, C: Answer> Shadow for Closure<A, R, M, C> {
    type Activity = C;
    const CONSTANT: Self = Self(PhantomData);
    // It may now outlive an iteration of a loop, and with it the slots that it has captured.
    never_stored!(|ws| if C::YES {
        ws.arena.pin();
    });
}

peel_to_self!([A: Shadow, R: Shadow, M: Mode, C: Answer] Closure<A, R, M, C>);
simple_step!(Project [
    A: Shadow, R: Shadow, M: Mode, C: Answer
] Closure<A, R, M, C>, Star => Held<Self>, No,
    |this, _, _| Held(this));
simple_step!(Locate [
    A: Shadow, R: Shadow, M: Mode, C: Answer
] Closure<A, R, M, C>, Star => At<Self>, No,
    |slot, _, _| slot);

impl<A: Shadow, R: Shadow, M: Mode> crate::shadow::Leaf for Closure<A, R, M> {}

macro_rules! from_constant {
    ($($source:ty),*) => {$(
        impl<A: Shadow, R: Shadow, M: Mode> FromConstant<$source> for Closure<A, R, M> {}
    )*};
}
from_constant!(Closure<A, R, M, No>, Mut<Closure<A, R, M, No>>, Boxed<Closure<A, R, M, No>>);

/// Generated code gives `Box::new(|t| ..)` and `&mut |t| ..` the shadow of the closure, which holds
/// nothing.
macro_rules! behind_pointer {
    ($($pointer:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<A: Shadow, R: Shadow, M: Mode> Convert<$pointer<Self>> for Closure<A, R, M> {
            type Back = Same<()>;

            #[inline]
            fn convert(self, ws: &Workspace) -> ($pointer<Self>, Same<()>) {
                ($pointer::new(At::holding(self, ws).0), Same::NEW)
            }
        }
    )*};
}
behind_pointer!(Mut Boxed);

impl<A: Shadow, R: Shadow, M: Mode> FromConstant<Closure<A, R, M, No>> for Mut<Closure<A, R, M>> {}

macro_rules! through_pointer {
    ($($pointer:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S, A: Shadow, R: Shadow, M: Mode> Convert<Closure<A, R, M>> for $pointer<S>
        where
            S: Coerce<Closure<A, R, M>>,
        {
            type Back = Then<Read<S>, S::Back>;

            #[inline]
            fn convert(self, ws: &Workspace) -> (Closure<A, R, M>, Self::Back) {
                let (closure, back) = self.place().get(ws).coerce(ws);
                (closure, Then(Read(self.place()), back))
            }
        }
    )*};
}
through_pointer!(Mut Boxed);

/// Its address is that of its own type's id, by which a closure knows whether it is meant.
#[repr(C)]
struct CallFrame<A: Shadow, R: Shadow, M> {
    id: TypeId,
    cx: Cx<M>,
    arguments: A,
    /// A bit for each argument that is no constant where the closure is called.
    active: u32,
    answer: Cell<Option<Answered<A, R>>>,
    /// With a seed, the closure reverses itself at once, and leaves its arguments' cotangents here.
    at_once: Option<AtOnce<A, R>>,
}

type AtOnce<A, R> = (<R as Shadow>::Cot, Cell<<A as Shadow>::Cot>);

type Answered<A, R> = (R, Recorded<<R as Shadow>::Cot, <A as Shadow>::Cot>);

thread_local! {
    static MAILBOX: Cell<Option<NonNull<TypeId>>> = const { Cell::new(None) };
}

thread_local! {
    /// The mode and the workspace of the innermost [`observe`].
    static OBSERVER: Cell<Option<Observer>> = const { Cell::new(None) };
}

type Observer = (TypeId, NonNull<Workspace>);

/// Puts back the observer that was replaced.
struct Restore(Option<Observer>);

impl Drop for Restore {
    fn drop(&mut self) {
        OBSERVER.set(self.0);
    }
}

/// Runs a predicate or a message as it is written. It may call differentiated closures, which find
/// their captures through `cx`; nothing that they record is kept.
pub fn observe<Y, M: Mode>(cx: Cx<M>, code: impl Observing<Y>) -> Y {
    let _outer = Restore(OBSERVER.replace(Some((TypeId::of::<M>(), NonNull::from(&*cx)))));
    let progress = cx.progress();
    let value = code.run();
    cx.forget_records_since(&progress);
    value
}

#[inline(always)]
fn post(call_frame: Option<NonNull<TypeId>>) -> Option<NonNull<TypeId>> {
    // `with` is inlined too late. This key has no destructor, so it is always there.
    MAILBOX
        .try_with(|mailbox| mailbox.replace(call_frame))
        .unwrap_or(None)
}

/// Empties the mailbox even if the closure panics before it looks there.
struct Posted;

impl Drop for Posted {
    #[inline]
    fn drop(&mut self) {
        post(None);
    }
}

impl<A: Shadow, R: Shadow, M: Mode> CallFrame<A, R, M> {
    #[inline]
    fn new((arguments, active): (A, u32), cx: Cx<M>) -> Self {
        Self {
            id: TypeId::of::<Self>(),
            cx,
            arguments,
            active,
            answer: Cell::new(None),
            at_once: None,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn run<Y>(&self, invoke: impl FnOnce() -> Y) -> (Y, R, Recorded<R::Cot, A::Cot>) {
        let cx = self.cx;
        post(Some(NonNull::from(self).cast()));
        let _posted = Posted;
        let scope = (!M::RECORDS).then(|| Scope::open(&cx.arena));
        let value = invoke();
        let (shadow, pullback) = self.answer.get().expect(
            "a closure or function with no derivative was given a differentiated value; \
             write the closure inside the differentiated function",
        );
        if !M::RECORDS
            && let Some(scope) = scope
        {
            scope.close(&cx.arena, R::WORDS, |at| shadow.store(&cx, at));
        }
        (value, shadow, pullback)
    }
}

impl<A: Shadow, R: Shadow, M: Mode, C: Answer> Closure<A, R, M, C> {
    /// A new closure's shadow. The lanes let its body name the types.
    #[inline]
    pub fn new(_: Lane<A>, _: Lane<R>, _: C, _: Cx<M>) -> Self {
        Self::CONSTANT
    }

    /// Runs `invoke`, which must call the closure once and do nothing else.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn call<Y>(
        self,
        arguments: A,
        cx: Cx<M>,
        invoke: impl FnOnce() -> Y,
    ) -> (Y, R, Recorded<R::Cot, A::Cot>) {
        self.call_on((arguments, u32::MAX), cx, invoke)
    }

    /// The same, and its reverse from `seed`. Nothing goes on the stack, so that a simple closure
    /// comes down to its value and its slope.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn call_and_pull<Y>(
        self,
        (arguments, seed): (A, R::Cot),
        cx: Cx<M>,
        invoke: impl FnOnce() -> Y,
    ) -> (Y, R, A::Cot) {
        let mut call_frame = CallFrame::<A, R, M>::new((arguments, u32::MAX), cx);
        call_frame.at_once = M::RECORDS.then_some((seed, Cell::new(A::Cot::ZERO)));
        let (value, shadow, _) = call_frame.run(invoke);
        let cotangents = call_frame.at_once.map_or(A::Cot::ZERO, |it| it.1.get());
        (value, shadow, cotangents)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn call_on<Y>(
        self,
        (arguments, active): (A, u32),
        cx: Cx<M>,
        invoke: impl FnOnce() -> Y,
    ) -> (Y, R, Recorded<R::Cot, A::Cot>) {
        CallFrame::<A, R, M>::new((arguments, active), cx).run(invoke)
    }

    /// Whether the mailbox holds a call frame for this closure.
    #[inline]
    pub fn is_called(self) -> bool {
        MAILBOX.get().is_some_and(Self::is_addressee)
    }

    #[inline]
    fn is_addressee(call_frame: NonNull<TypeId>) -> bool {
        // SAFETY: the mailbox is emptied before its call frame dies.
        unsafe { call_frame.read() == TypeId::of::<CallFrame<A, R, M>>() }
    }

    /// Starts the closure's body.
    ///
    /// # Safety
    ///
    /// Neither the frame nor its context may be used after the lodging is dropped, which must be
    /// before the closure returns.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn enter(self) -> (Frame<A, R, M>, Lodging) {
        if let Some(call) = post(None).filter(|&it| Self::is_addressee(it)) {
            let call = call.cast::<CallFrame<A, R, M>>();
            // SAFETY: the call frame lives until `call` returns, which is after the closure does.
            let CallFrame { cx, at_once, .. } = unsafe { call.as_ref() };
            let call = Some((call, at_once.as_ref().map(NonNull::from)));
            return (Frame { cx: *cx, call }, Lodging(None));
        }
        let lodging = if C::YES {
            observed::<M>()
        } else {
            own_workspace::<M>()
        };
        // SAFETY: by the caller's promise. No pullback is run from either workspace.
        let cx = unsafe {
            match &*lodging {
                Host::Own(workspace) => workspace.context(),
                Host::Observers { workspace, .. } => workspace.as_ref().context(),
            }
        };
        (
            Frame { cx, call: None },
            Lodging(Some(ManuallyDrop::new(lodging))),
        )
    }
}

/// The workspace of a closure that was not called through the mailbox. It stands apart from the
/// [`Frame`], which its destructor would keep in memory.
pub struct Lodging(Option<ManuallyDrop<Box<Host>>>);

impl Drop for Lodging {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(host) = self.0.take() {
            rarely(move || drop(ManuallyDrop::into_inner(host)));
        }
    }
}

#[expect(clippy::large_enum_variant, reason = "it is only ever boxed")]
enum Host {
    /// Plain code called the closure, on constants.
    Own(Workspace),
    /// Code inside [`observe`] called it, and will drop what is recorded.
    Observers {
        workspace: NonNull<Workspace>,
        _outer: Restore,
    },
}

/// The closure's own loops point into the workspace, so plain code in them must not find it too.
#[cold]
fn observed<M: Mode>() -> Box<Host> {
    let outer = Restore(OBSERVER.take());
    match outer.0 {
        Some((mode, workspace)) if mode == TypeId::of::<M>() => Box::new(Host::Observers {
            workspace,
            _outer: outer,
        }),
        _ => panic!("a closure that captures a differentiated value was called by plain code"),
    }
}

#[inline(never)]
fn own_workspace<M: Mode>() -> Box<Host> {
    Box::new(Host::Own(Workspace::new::<M>()))
}

/// One run of a closure's body.
pub struct Frame<A: Shadow, R: Shadow, M> {
    cx: Cx<M>,
    call: Option<Called<A, R, M>>,
}

type Called<A, R, M> = (NonNull<CallFrame<A, R, M>>, Option<NonNull<AtOnce<A, R>>>);

impl<A: Shadow, R: Shadow, M: Mode> Frame<A, R, M> {
    #[inline]
    fn call_frame(&self) -> Option<&CallFrame<A, R, M>> {
        // SAFETY: as in `enter`.
        self.call.map(|call| unsafe { call.0.as_ref() })
    }

    /// The context, and the shadows of the arguments.
    #[inline]
    pub fn open(&self) -> (Cx<M>, A) {
        (
            self.cx,
            self.call_frame().map_or(A::CONSTANT, |it| it.arguments),
        )
    }

    /// Whether the caller may have passed an active value for one of `parameters`, a bit each.
    #[inline]
    pub fn has_active(&self, parameters: u32) -> bool {
        self.call_frame()
            .is_some_and(|it| it.active & parameters != 0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn leave(self, shadow: R, pullback: impl Pullback<Seed = R::Cot, Inputs = A::Cot>) {
        let (Some(call_frame), Some((_, at_once))) = (self.call_frame(), self.call) else {
            return;
        };
        // SAFETY: it lies in the call frame.
        let recorded = match at_once.map(|it| unsafe { it.as_ref() }) {
            Some((seed, cotangents)) => {
                cotangents.set(pullback.pull(&self.cx, *seed));
                Recorded::SPENT
            }
            None => self.cx.erase(pullback),
        };
        call_frame.answer.set(Some((shadow, recorded)));
    }
}

/// Calling a variable, whose shadow is `Self`, on arguments whose shadows are `S`.
#[diagnostic::on_unimplemented(
    message = "this closure or function pointer is given a differentiated value, but has no \
               derivative",
    label = "a constant, whose code the macro has not seen",
    note = "if it is stored, change its type from `Box<dyn Fn(f64) -> f64>` or `fn(f64) -> f64` to \
            `DifferentiableFn<dyn Fn(f64) -> f64>`, and make it with `differentiable_fn!(|x: f64| \
            ..)`",
    note = "if it is a parameter, name it in `wrt(..)`, and write the closure in differentiated \
            code"
)]
pub trait Invoke<S: Shadow, M>: Shadow {
    type Shadow: Shadow;
    type Pullback: Pullback<Seed = <Self::Shadow as Shadow>::Cot, Inputs = S::Cot>;

    fn invoke<Y>(
        self,
        arguments: S,
        cx: Cx<M>,
        call: impl FnOnce() -> Y,
    ) -> (Y, Self::Shadow, Self::Pullback);
}

impl<S: Coerce<A>, A: Shadow, R: Shadow, M: Mode, C: Answer> Invoke<S, M> for Closure<A, R, M, C> {
    type Shadow = R;
    type Pullback = Then<S::Back, Recorded<R::Cot, A::Cot>>;

    #[inline]
    #[track_caller]
    fn invoke<Y>(
        self,
        arguments: S,
        cx: Cx<M>,
        call: impl FnOnce() -> Y,
    ) -> (Y, R, Self::Pullback) {
        let (arguments, back) = arguments.coerce(&cx);
        let (value, shadow, pullback) = self.call_on((arguments, S::ACTIVE_PARTS), cx, call);
        (value, shadow, Then(back, pullback))
    }
}

macro_rules! invoke_pointer {
    ($($pointer:ident)*) => {$(
        impl<S: Shadow, F: Invoke<S, M>, M: Mode> Invoke<S, M> for $pointer<F> {
            type Shadow = F::Shadow;
            type Pullback = F::Pullback;

            #[inline]
            #[track_caller]
            fn invoke<Y>(
                self, arguments: S, cx: Cx<M>, call: impl FnOnce() -> Y
            ) -> (Y, F::Shadow, F::Pullback) {
                F::CONSTANT.invoke(arguments, cx, call)
            }
        }
    )*};
}
invoke_pointer!(Mut Boxed);

#[diagnostic::on_unimplemented(
    message = "this closure or function pointer is given a differentiated value, but has no \
               derivative",
    label = "a constant, whose code the macro has not seen",
    note = "if it is stored, change its type from `Box<dyn Fn(f64) -> f64>` or `fn(f64) -> f64` to \
            `DifferentiableFn<dyn Fn(f64) -> f64>`, and make it with `differentiable_fn!(|x: f64| \
            ..)`",
    note = "if it is a parameter, name it in `wrt(..)`, and write the closure in differentiated \
            code"
)]
pub trait OnConstants {}

impl OnConstants for No {}

impl<S: Shadow<Activity: OnConstants>, L: crate::shadow::Lasting, M> Invoke<S, M>
    for crate::shadow::Fixed<L>
{
    type Shadow = crate::shadow::Inert;
    type Pullback = crate::protocol::pullback::Nothing<(), S::Cot>;

    #[inline]
    fn invoke<Y>(
        self,
        arguments: S,
        _: Cx<M>,
        call: impl FnOnce() -> Y,
    ) -> (Y, Self::Shadow, Self::Pullback) {
        super::gate::plain(call(), arguments)
    }
}

/// Captured by a `move` closure that changes its own active state, so that it is not `Copy`: two
/// copies would share one slot.
pub struct Unique;
