//! A second copy of a loop, for when the types that the macro cannot see are floats and slices.
//!
//! The copy holds the user's code unchanged, so it compiles for any types. So do these functions,
//! through which the copy reads that code's values. Each read also names a [`Guard`], and the copy
//! runs only if all of them hold. They depend on types alone, so the optimiser drops the other copy.

use std::any::Any;
use std::marker::PhantomData;

use crate::number::{Cotangent, Mode};
use crate::protocol::pullback::{Pullback, only_computes};
use crate::shadow::{Answer, At, Boxed, Mut, Real, Scalar, Seq, Shadow};
use crate::workspace::{Address, Lane, Workspace};

pub trait Guard {
    fn holds() -> bool;
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn is_met<G: Guard>(_: Lane<G>) -> bool {
    G::holds()
}

#[cold]
fn unguarded() -> ! {
    unreachable!("a loop that is specialised to floats has run on other types")
}

/// Whether the types are the same, but for their lifetimes.
#[cfg_attr(not(debug_assertions), inline(always))]
fn same<A: ?Sized, B: ?Sized>() -> bool {
    typeid::of::<A>() == typeid::of::<B>()
}

/// `T` is a float, or a reference to one.
pub struct IsFloat<T: ?Sized>(PhantomData<T>);

macro_rules! floats {
    ($($float:ty),*) => {
        impl<T: ?Sized> Guard for IsFloat<T> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn holds() -> bool {
                $(same::<T, $float>())||*
            }
        }

        /// The float that a value is, under the guard [`IsFloat`].
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn as_float<T: ?Sized>(value: &T) -> f64 {
            $(if same::<T, $float>() {
                // SAFETY: it has that type, and a reference in it lives as long as `value` does.
                return unsafe { &*std::ptr::from_ref(value).cast::<$float>() }.wide();
            })*
            unguarded()
        }
    };
}
floats!(f64, &f64, f32, &f32, &mut f64, &mut f32, &&f64, &&f32);

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn expect_float<T: ?Sized>(_: Lane<IsFloat<T>>, _: &T) {}

/// `T` is `usize`.
pub struct IsIndex<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> Guard for IsIndex<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn holds() -> bool {
        same::<T, usize>()
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn expect_index<T: ?Sized>(_: Lane<IsIndex<T>>, _: &T) {}

/// The `usize` that a value is, under the guard [`IsIndex`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn as_index<T: ?Sized>(value: &T) -> usize {
    if !same::<T, usize>() {
        unguarded();
    }
    // SAFETY: it has that type.
    unsafe { *std::ptr::from_ref(value).cast() }
}

/// The element of whatever is no slice.
pub enum NoElement {}

/// `T` is the element of a real slice.
pub struct IsSlice<T>(PhantomData<T>);

impl<T> Guard for IsSlice<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn holds() -> bool {
        !same::<T, NoElement>()
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn expect_slice<T>(_: Lane<IsSlice<T>>, _: &[T]) {}

/// What a `usize` indexes as a slice. Other types may index in their own way, even if they
/// dereference to one.
pub trait SliceLike {
    type Element;

    fn elements(&self) -> &[Self::Element];
}

macro_rules! slice_like {
    ($([$($generics:tt)*] $value:ty => $element:ty, |$this:ident| $elements:expr;)*) => {$(
        impl<$($generics)*> SliceLike for $value {
            type Element = $element;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn elements(&self) -> &[$element] {
                let $this = self;
                $elements
            }
        }
    )*};
}
slice_like! {
    [T] [T] => T, |slice| slice;
    [T] Vec<T> => T, |vec| vec;
    [T, const N: usize] [T; N] => T, |array| array;
    [S: SliceLike + ?Sized] &S => S::Element, |pointer| S::elements(pointer);
    [S: SliceLike + ?Sized] &mut S => S::Element, |pointer| S::elements(pointer);
    [S: SliceLike + ?Sized] Box<S> => S::Element, |pointer| S::elements(pointer);
}

/// `MaybeSlice(&place).__elements()` is the slice, or else one of [`NoElement`].
pub struct MaybeSlice<'a, S: ?Sized>(pub &'a S);

impl<'a, S: SliceLike + ?Sized> MaybeSlice<'a, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn __elements(&self) -> &'a [S::Element] {
        self.0.elements()
    }
}

impl<'a, T> MaybeSlice<'_, std::slice::Iter<'a, T>> {
    /// What an iterator has left, which it does not lend but has been lent.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn __remaining(&self) -> &'a [T] {
        self.0.as_slice()
    }
}

type Reals<M> = Seq<Real<M>>;

/// What is left of the methods of [`MaybeSlice`] where it holds no slice, or no matrix.
pub trait NotASlice {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn __rows(&self) -> usize {
        0
    }

    fn __unless_matrix(&self) -> &'static [()] {
        &[]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn __read_floats<M: Mode, S: Shadow>(
        &self,
        guard: Lane<Fits<S, Reals<M>>>,
        shadow: S,
        ws: &Workspace,
    ) -> (Reals<M>, Recast<S, Reals<M>>) {
        read_as(guard, shadow, ws)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn __borrow_floats<M: Mode, S: Shadow>(
        &self,
        guard: Lane<Reaches<S, Reals<M>>>,
        shadow: S,
        ws: &Workspace,
    ) -> (Mut<Reals<M>>, Recast<S, Mut<Reals<M>>>) {
        borrow_as(guard, shadow, ws)
    }

    fn __elements(&self) -> &'static [NoElement] {
        &[]
    }

    fn __remaining(&self) -> &'static [NoElement] {
        &[]
    }
}

impl<S: ?Sized> NotASlice for MaybeSlice<'_, S> {}

/// An element that is taken for a float.
#[repr(transparent)]
pub struct MaybeFloat<T>(T);

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn as_floats<T>(elements: &[T]) -> &[MaybeFloat<T>] {
    // SAFETY: the wrapper is transparent.
    unsafe { &*(std::ptr::from_ref(elements) as *const [MaybeFloat<T>]) }
}

impl<T> Scalar for MaybeFloat<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn wide(&self) -> f64 {
        as_float(&self.0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn as_wide(values: &[Self]) -> Option<&[f64]> {
        // SAFETY: the wrapper is transparent, and holds an `f64`.
        same::<T, f64>().then(|| unsafe { &*(std::ptr::from_ref(values) as *const [f64]) })
    }
}

/// The shadow `S` can be read as a `T`: it is one, points to one, or is a constant's.
pub struct Fits<S, T>(PhantomData<(S, T)>);

impl<S: Shadow, T: Shadow> Guard for Fits<S, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn holds() -> bool {
        same::<S, T>() || !S::Activity::YES || Depth::of::<S, T>().is_some()
    }
}

/// The shadow `S` points to a `T`.
pub struct Reaches<S, T>(PhantomData<(S, T)>);

impl<S: Shadow, T: Shadow> Guard for Reaches<S, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn holds() -> bool {
        Depth::of::<S, T>().is_some()
    }
}

/// How many pointers lie before a shadow.
enum Depth {
    One,
    Two,
    /// The last is a box, which has no slot while it holds a constant.
    Boxed,
}

impl Depth {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of<S, T>() -> Option<Self> {
        if same::<S, Mut<T>>() {
            Some(Self::One)
        } else if same::<S, Mut<Mut<T>>>() {
            Some(Self::Two)
        } else {
            same::<S, Mut<Boxed<T>>>().then_some(Self::Boxed)
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn cast<A: Copy + 'static, B: Copy + 'static>(value: A) -> B {
    *(&value as &dyn Any)
        .downcast_ref()
        .unwrap_or_else(|| unguarded())
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn follow<S: Shadow, T: Shadow>(shadow: S, ws: &Workspace) -> At<T> {
    match Depth::of::<S, T>() {
        Some(Depth::One) => cast::<S, Mut<T>>(shadow).place(),
        Some(Depth::Two) => cast::<S, Mut<Mut<T>>>(shadow).place().get(ws).place(),
        Some(Depth::Boxed) => cast::<S, Mut<Boxed<T>>>(shadow).place().open(ws),
        None => unguarded(),
    }
}

/// Reads a shadow as a `T`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn read_as<T: Shadow, S: Shadow>(
    _: Lane<Fits<S, T>>,
    shadow: S,
    ws: &Workspace,
) -> (T, Recast<S, T>) {
    let (read, slot) = if same::<S, T>() {
        (cast(shadow), At::CONSTANT)
    } else if S::Activity::YES {
        let slot = follow::<S, T>(shadow, ws);
        (slot.get(ws), slot)
    } else {
        (T::CONSTANT.with_lasting(shadow.lasts()), At::CONSTANT)
    };
    (read, Recast(slot.0, PhantomData))
}

/// Borrows the `T` that a shadow points to.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn borrow_as<T: Shadow, S: Shadow>(
    _: Lane<Reaches<S, T>>,
    shadow: S,
    ws: &Workspace,
) -> (Mut<T>, Recast<S, Mut<T>>) {
    let slot = follow::<S, T>(shadow, ws);
    (slot.borrow(), Recast(Address::NULL, PhantomData))
}

/// The way back from [`read_as`], for a variable that the loop has assigned.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn write_as<T: Shadow, S: Shadow>(
    _: Lane<Fits<S, T>>,
    shadow: T,
    _: &Workspace,
) -> (S, Recast<T, S>) {
    (cast(shadow), Recast(Address::NULL, PhantomData))
}

/// The reverse of reading an `S` as a `T`, which was at this address if it was behind a pointer.
#[derive(Clone, Copy)]
pub struct Recast<S, T>(Address, PhantomData<(S, T)>);

impl<S: Shadow, T: Shadow> Pullback for Recast<S, T> {
    type Seed = T::Cot;
    type Inputs = S::Cot;
    only_computes!(=> same::<S, T>());

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull(self, ws: &Workspace, seed: T::Cot) -> S::Cot {
        if same::<S, T>() {
            return cast(seed);
        }
        At::<T>::new(self.0).deposit(seed, ws);
        Cotangent::ZERO
    }
}
