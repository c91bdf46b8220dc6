//! The methods that an array has beyond those of a slice.

use crate::inlined;
use crate::protocol::only_computes;
use std::marker::PhantomData;

use super::support::*;

/// The shadows of an array's elements, by value.
pub struct Array<E, const N: usize>(pub [E; N]);

impl<S: Elements<Element = E> + Coerce<[E; N]>, E: Shadow, const N: usize> Accept<S>
    for Array<E, N>
{
    type Back = <S as Coerce<[E; N]>>::Back;

    #[inline]
    fn accept(shadow: S, ws: &Workspace) -> (Self, Self::Back) {
        let (elements, back) = shadow.coerce(ws);
        (Self(elements), back)
    }
}

/// The pullbacks of one call of a closure for each element, whose argument has the cotangent `C`.
type Calls<R, C, const N: usize> = Each<[Option<Then<Sole<C>, Recorded<Cot<R>, (C,)>>>; N]>;

/// Takes the cotangent of a closure's one argument out of its tuple.
#[derive(Clone, Copy)]
pub struct Sole<C>(PhantomData<C>);

impl<C: Cotangent> Pullback for Sole<C> {
    type Seed = (C,);
    type Inputs = C;
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, (seed,): (C,)) -> C {
        seed
    }
}

#[inline]
#[track_caller]
fn map<T, U, E: Shadow, R: Shadow, M: Mode, const N: usize>(
    values: [T; N],
    elements: [E; N],
    callback: Callback<(E,), R, M>,
    cx: Cx<M>,
    mut function: impl FnMut(T) -> U,
) -> ([U; N], [R; N], Calls<R, E::Cot, N>) {
    let (mut shadows, mut pullbacks, mut index) = ([R::CONSTANT; N], [None; N], 0);
    let values = values.map(|value| {
        let (value, shadow, pullback) = callback.call((elements[index],), cx, || function(value));
        (shadows[index], pullbacks[index]) = (shadow, Some(Then(Sole(PhantomData), pullback)));
        index += 1;
        value
    });
    (values, shadows, Each(pullbacks))
}

#[rules(ArrayRules)]
impl<T, const N: usize> [T; N] {
    fn map<U, M: Mode, E: Shadow, R: Shadow>(
        self,
        function: impl FnMut(T) -> U,
        call: Call<M, (Array<E, N>, Callback<(E,), R, M>)>,
    ) -> ([U; N], [R; N], ToReceiver<Calls<R, E::Cot, N>, 2>) {
        let (Array(elements), callback) = call.shadows;
        let (values, shadows, calls) = map(self, elements, callback, call.cx, function);
        (values, shadows, ToReceiver(calls))
    }

    fn each_ref<M: Mode, E: Shadow>(
        &self,
        call: Call<M, (Array<E, N>,)>,
    ) -> ([&T; N], [E; N], ToReceiver<Same<[E::Cot; N]>, 1>) {
        (self.each_ref(), call.shadows.0.0, ToReceiver(Same::NEW))
    }

    fn each_mut<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> ([&mut T; N], [Mut<E>; N], Outer<[(); N], 1>) {
        let seq = call.shadows.0.0.open(N, &call.cx);
        (
            self.each_mut(),
            inlined::from_fn(|index| seq.at(index).borrow()),
            no_flow(),
        )
    }

    fn as_slice<M: Mode, E: Shadow>(
        &self,
        call: Call<M, (Slice<E>,)>,
    ) -> (&[T], Seq<E>, Outer<(), 1>) {
        (self, call.shadows.0.0, no_flow())
    }

    fn as_mut_slice<M: Mode, E: Shadow>(
        &mut self,
        call: Call<M, (SliceMut<E>,)>,
    ) -> (&mut [T], Mut<Seq<E>>, Outer<(), 1>) {
        (self, call.shadows.0.0.borrow(), no_flow())
    }
}

#[rules(from("core::array::"))]
impl Free {
    fn from_fn<T, F: FnMut(usize) -> T, M: Mode, R: Shadow, const N: usize>(
        function: F,
        call: Call<M, (Callback<(Inert,), R, M>,)>,
    ) -> (
        [T; N],
        [R; N],
        ToReceiver<Then<Nothing<[(); N], ()>, Calls<R, (), N>>, 1>,
    ) {
        let indices = inlined::from_fn(|index| index);
        let (values, shadows, calls) =
            map(indices, Shadow::CONSTANT, call.shadows.0, call.cx, function);
        (values, shadows, ToReceiver(Then(Nothing::NEW, calls)))
    }
}

/// `[element; N]` as a function, so that it can have a rule.
#[inline]
pub fn repeat_array<T: Copy, const N: usize>(element: T) -> [T; N] {
    [element; N]
}

/// The reverse of [`repeat_array`].
#[derive(Clone, Copy)]
pub struct Repeated<C, const N: usize>(PhantomData<C>);

impl<C: Cotangent, const N: usize> Pullback for Repeated<C, N> {
    type Seed = [C; N];
    type Inputs = (C,);
    only_computes!();

    #[inline]
    fn pull(self, _: &Workspace, seed: [C; N]) -> (C,) {
        let mut sum = C::ZERO;
        seed.into_iter().for_each(|term| sum.accumulate(term));
        (sum,)
    }
}

#[rules]
impl Free {
    fn repeat_array<T: Copy, M: Mode, E: Shadow, const N: usize>(
        element: T,
        call: Call<M, (Raw<E>,)>,
    ) -> ([T; N], [E; N], Repeated<E::Cot, N>) {
        (
            [element; N],
            [call.shadows.0.0.with_lasting(false); N],
            Repeated(PhantomData),
        )
    }
}
