//! The floats of an array whose shadow travels by value, and whose cotangent is a local.
//!
//! An *entry* is named by its subscripts, outermost first. Reaching one needs no pullback, since
//! the reverse pass has the subscripts too.

use std::marker::PhantomData;

use arrayvec::ArrayVec;

use crate::inlined;
use crate::number::{Cotangent, Mode};
use crate::protocol::KeptFloats;
use crate::shadow::written_into_constant;
use crate::shadow::{At, Fixed, Float, Lasting, Mut, Real, Scalar, Seq, Shadow};
use crate::workspace::{Address, Cx, Lane, Workspace};

/// The shadow of a float, or of arrays of floats to any depth.
pub trait NestedShadow<M: Mode>: Shadow {
    fn entry(&self, at: &[usize]) -> Real<M>;
    fn set_entry(&mut self, at: &[usize], number: M::Number);
    /// `None` for a constant.
    fn adjoint<'c>(cot: &'c mut Self::Cot, at: &[usize]) -> Option<&'c mut M::Number>;
    /// The entry's slot, where that of the whole is at `start`.
    fn locate(start: Address, at: &[usize]) -> At<Real<M>>;
}

impl<M: Mode> NestedShadow<M> for Real<M> {
    #[inline]
    fn entry(&self, _: &[usize]) -> Self {
        *self
    }

    #[inline]
    fn set_entry(&mut self, _: &[usize], number: M::Number) {
        *self = Self::of(number);
    }

    #[inline]
    fn adjoint<'c>(cot: &'c mut M::Number, _: &[usize]) -> Option<&'c mut M::Number> {
        Some(cot)
    }

    #[inline]
    fn locate(start: Address, _: &[usize]) -> At<Self> {
        At::new(start)
    }
}

impl<M: Mode, L: Lasting> NestedShadow<M> for Fixed<L> {
    #[inline]
    fn entry(&self, _: &[usize]) -> Real<M> {
        Real::CONSTANT
    }

    fn set_entry(&mut self, _: &[usize], _: M::Number) {
        written_into_constant();
    }

    #[inline]
    fn adjoint<'c>((): &'c mut (), _: &[usize]) -> Option<&'c mut M::Number> {
        None
    }

    #[inline]
    fn locate(_: Address, _: &[usize]) -> At<Real<M>> {
        At::CONSTANT
    }
}

impl<M: Mode, S: NestedShadow<M>, const N: usize> NestedShadow<M> for [S; N] {
    #[inline]
    fn entry(&self, at: &[usize]) -> Real<M> {
        self[at[0]].entry(&at[1..])
    }

    #[inline]
    fn set_entry(&mut self, at: &[usize], number: M::Number) {
        self[at[0]].set_entry(&at[1..], number);
    }

    #[inline]
    fn adjoint<'c>(cot: &'c mut Self::Cot, at: &[usize]) -> Option<&'c mut M::Number> {
        S::adjoint(&mut cot[at[0]], &at[1..])
    }

    #[inline]
    fn locate(start: Address, at: &[usize]) -> At<Real<M>> {
        S::locate(start.offset(at[0] * S::WORDS), &at[1..])
    }
}

/// A float, or arrays of floats to any depth.
pub trait NestedFloats: Copy + 'static {
    type Float: Scalar;
    const COUNT: usize;

    fn flatten(values: &[Self]) -> &[Self::Float];
    /// How many floats come before the entry.
    fn offset(at: &[usize]) -> usize;
    fn float(&self, at: &[usize]) -> f64;

    /// A copy that is made float by float. One that is made as a block tends to stay in memory,
    /// where the loads of the next copy straddle its stores, and stall.
    #[inline]
    #[must_use]
    fn piecewise(&self) -> Self {
        *self
    }
}

impl<T: Float> NestedFloats for T {
    type Float = T;
    const COUNT: usize = 1;

    #[inline]
    fn flatten(values: &[T]) -> &[T] {
        values
    }

    #[inline]
    fn offset(_: &[usize]) -> usize {
        0
    }

    #[inline]
    fn float(&self, _: &[usize]) -> f64 {
        self.wide()
    }
}

impl<V: NestedFloats, const N: usize> NestedFloats for [V; N] {
    type Float = V::Float;
    const COUNT: usize = N * V::COUNT;

    #[inline]
    fn flatten(values: &[Self]) -> &[V::Float] {
        V::flatten(inlined::flattened(values))
    }

    #[inline]
    fn offset(at: &[usize]) -> usize {
        at[0] * V::COUNT + V::offset(&at[1..])
    }

    #[inline]
    fn float(&self, at: &[usize]) -> f64 {
        self[at[0]].float(&at[1..])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn piecewise(&self) -> Self {
        let mut copy = *self;
        // A loop would become a block again.
        macro_rules! rows {
            ($($row:literal)*) => {$(
                if const { N > $row && N <= 6 } {
                    copy[$row % N] = self[$row % N].piecewise();
                }
            )*};
        }
        rows!(0 1 2 3 4 5);
        copy
    }
}

/// The shadow of a variable that is an array or borrows one.
pub trait ArrayShadow<M: Mode>: Shadow {
    /// All that the reverse pass needs to read the entries of a `V` again.
    type Copy<V: NestedFloats>: Snapshot<M>;
    const IS_BY_VALUE: bool;

    fn read_entry(&self, at: &[usize], ws: &Workspace) -> Real<M>;
    fn add_to(&self, cot: &mut Self::Cot, at: &[usize], term: M::Number, ws: &Workspace);
    /// The copy may leave out the rows after the first `rows`.
    fn copy<V: NestedFloats, const N: usize>(
        &self,
        values: &[V; N],
        rows: usize,
        cx: Cx<M>,
    ) -> Self::Copy<[V; N]>;
}

macro_rules! by_value {
    ($([$($generics:tt)*] $shadow:ty),*) => {$(
        impl<M: Mode, $($generics)*> ArrayShadow<M> for $shadow {
            type Copy<V: NestedFloats> = (V, Self);
            const IS_BY_VALUE: bool = true;

            #[inline]
            fn read_entry(&self, at: &[usize], _: &Workspace) -> Real<M> {
                self.entry(at)
            }

            #[inline]
            fn add_to(&self, cot: &mut Self::Cot, at: &[usize], term: M::Number, _: &Workspace) {
                if let Some(adjoint) = <Self as NestedShadow<M>>::adjoint(cot, at) {
                    adjoint.accumulate(term);
                }
            }

            #[inline]
            fn copy<V: NestedFloats, const N: usize>(
                &self,
                values: &[V; N],
                _: usize,
                _: Cx<M>,
            ) -> ([V; N], Self) {
                (values.piecewise(), *self)
            }
        }
    )*};
}
by_value!([S: NestedShadow<M>, const K: usize] [S; K], [L: Lasting] Fixed<L>);

impl<M: Mode, S: NestedShadow<M>, const K: usize> ArrayShadow<M> for Mut<[S; K]> {
    type Copy<V: NestedFloats> = KeptEntries<V, M>;
    const IS_BY_VALUE: bool = false;

    #[inline]
    fn read_entry(&self, at: &[usize], ws: &Workspace) -> Real<M> {
        <[S; 1]>::locate(self.0, at).get(ws)
    }

    #[inline]
    fn add_to(&self, (): &mut (), at: &[usize], term: M::Number, ws: &Workspace) {
        <[S; 1]>::locate(self.0, at).deposit(term, ws);
    }

    #[inline]
    fn copy<V: NestedFloats, const N: usize>(
        &self,
        values: &[V; N],
        rows: usize,
        cx: Cx<M>,
    ) -> KeptEntries<[V; N], M> {
        let floats = V::flatten(&values[..rows.min(N)]);
        let slots = Seq::<Real<M>>::new(self.0, floats.len());
        KeptEntries(slots.keep(floats, 0, floats.len(), cx), PhantomData)
    }
}

/// The numbers that an array held before a loop.
pub trait Snapshot<M: Mode>: Copy + 'static {
    /// # Safety
    ///
    /// As for [`KeptFloats::read`].
    unsafe fn read(&self, at: &[usize], ws: &Workspace) -> M::Number;
}

impl<M: Mode, V: NestedFloats, S: NestedShadow<M>> Snapshot<M> for (V, S) {
    #[inline]
    unsafe fn read(&self, at: &[usize], _: &Workspace) -> M::Number {
        self.1.entry(at).number(&self.0.float(at))
    }
}

#[derive(Clone, Copy)]
pub struct KeptEntries<V, M: Mode>(KeptFloats<M::Number>, PhantomData<V>);

impl<M: Mode, V: NestedFloats> Snapshot<M> for KeptEntries<V, M> {
    #[inline]
    unsafe fn read(&self, at: &[usize], ws: &Workspace) -> M::Number {
        // SAFETY: by the caller's promise.
        unsafe { self.0.read(&ws.store) }.at(V::offset(at))
    }
}

#[inline]
pub fn load_entry<M: Mode>(
    array: &impl ArrayShadow<M>,
    at: &[usize],
    value: &impl Scalar,
    cx: Cx<M>,
) -> M::Number {
    array.read_entry(at, &cx).number(value)
}

#[inline]
pub fn add_to_entry<M: Mode>(array: &mut impl NestedShadow<M>, at: &[usize], term: M::Number) {
    array.set_entry(at, array.entry(at).number(&0.0_f64) + term);
}

/// The adjoint of an entry of an array whose shadow is an `S`.
#[inline]
pub fn entry_adjoint<'c, M: Mode, S: NestedShadow<M>>(
    _: S,
    cot: &'c mut S::Cot,
    at: &[usize],
) -> &'c mut M::Number {
    S::adjoint(cot, at).expect("the forward pass has written to it")
}

/// An array whose elements a loop computes in order, as for `from_fn` and `map`.
pub struct Building<T, const N: usize>(ArrayVec<T, N>);

impl<T, const N: usize> Building<T, N> {
    #[inline]
    pub fn empty() -> Self {
        Self(ArrayVec::new())
    }

    #[inline]
    pub fn as_long_as<U>(_: &[U; N]) -> Self {
        Self::empty()
    }

    #[inline]
    pub fn __fixed_length(&self) -> FixedLength<N> {
        FixedLength
    }

    /// The shadow of the array, before its elements are known.
    #[inline]
    pub fn blank<E: Shadow>(&self) -> [E; N] {
        Shadow::CONSTANT
    }

    #[inline]
    pub fn push(&mut self, element: T) {
        self.0.push(element);
    }

    #[inline]
    pub fn finish(self) -> [T; N] {
        let whole = self.0.into_inner().ok();
        whole.expect("the loop has run once for each element")
    }
}

/// The length of an array, which takes no room in a pullback.
pub struct FixedLength<const N: usize>;

impl<const N: usize> FixedLength<N> {
    #[inline]
    pub fn get(self) -> usize {
        N
    }
}

#[inline]
pub fn fixed_length<const N: usize>(_: Lane<FixedLength<N>>) -> usize {
    N
}

pub trait OfFixedLength<const N: usize> {
    #[inline]
    fn __fixed_length(&self) -> FixedLength<N> {
        FixedLength
    }
}

impl<T, const N: usize> OfFixedLength<N> for [T; N] {}

/// Gives an element of an array its shadow. The reverse is [`take_element`].
#[inline]
pub fn put_element<E, const N: usize>(array: &mut [E; N], index: usize, element: E) {
    array[index] = element;
}

#[inline]
pub fn take_element<C: Cotangent, const N: usize>(cot: &mut [C; N], index: usize) -> C {
    cot[index].take()
}
