//! Methods that call a closure on each element or lane.

use super::common::*;
use super::iteration::{elements, listed};
use super::views::StandIn;
use crate::rules::iter::{Given, Slot};

/// The slot of an element of any type. Only an array of floats has one that is not null.
#[inline]
fn entry<E: Shadow, T, M: Mode>(lens: Lens<M>, element: &T, position: usize) -> At<E> {
    match E::WORDS {
        0 => At::CONSTANT,
        _ => At::new(lens.element(element, position).0),
    }
}

/// The body of `map` or `mapv`, which gives `$function` each element as `$argument`.
macro_rules! map {
    ($this:ident, $call:ident, |$element:ident| $function:ident($argument:expr)) => {{
        let (cx, replay, (Val(shadow), Mapper(callback, ..))) =
            ($call.cx, Replay::begin(&$call.cx), $call.shadows);
        let (lens, mut function) = (elements(&cx, $this, shadow.block()), $function);
        let mut results = Results::<R>::new(&cx, $this.len());
        let mut partials = Partials::new(&cx, if C::YES { 0 } else { $this.len() });
        let mut visits = Visits::new(cx, callback);
        let value = $this.map(
            #[inline(always)]
            |$element| {
                // At first order, a call that is reversed at once has no use for the slots.
                let (source, result) = match const { C::YES || perturbs::<M>() } {
                    true => (entry(lens, $element, results.count()), results.take()),
                    false => (At::CONSTANT, At::CONSTANT),
                };
                let invoke = inlined!(function($argument));
                if const { C::YES } {
                    visits.visit(((Slot(source),), result), invoke)
                } else {
                    partials.visit(cx, callback, (source, result), invoke)
                }
            },
        );
        let block = results.block(&cx, &value);
        if const { C::YES } {
            visits.end();
        } else {
            let [out, source] = [block, shadow.block()].map(|at| at.slots(&cx, value.shape()));
            partials.defer(&cx, &out, &source);
        }
        (value, R::array(block), replay)
    }};
}

// These also read constant arrays of other types, such as labels and masks.
reading!(mapping [T, D: Dimension] D {
    fn map<'a, B, H: Entries<M>, R: Entry<M>, C: Answer, M: Mode>(
        &'a self,
        function: impl FnMut(&'a T) -> B,
        call: Call<M, (Val<H>, Mapper<(H::Entry,), R, M, C>)>,
    ) -> Done<nd::Array<B, D>, R::Array, ((), ())>
    where
        T: 'a,
    {
        map!(self, call, |element| function(element))
    }

    fn mapv<B, H: Entries<M>, R: Entry<M>, C: Answer, M: Mode>(
        &self,
        function: impl FnMut(T) -> B,
        call: Call<M, (Val<H>, Mapper<(H::Entry,), R, M, C>)>,
    ) -> Done<nd::Array<B, D>, R::Array, ((), ())>
    where
        T: Copy,
    {
        map!(self, call, |element| function(*element))
    }

    fn fold<'a, B: Shadowed<M, Shadow = A>, A: Shadow, H: Entries<M>, C: Answer, M: Mode>(
        &'a self,
        start: B,
        function: impl FnMut(B, &'a T) -> B,
        call: Call<M, (Val<H>, InSlot<A>, Mapper<(A, H::Entry), A, M, C>)>,
    ) -> (B, A, ReplayFrom<A, ((), (), ())>)
    where
        T: 'a,
    {
        let (cx, replay, (Val(shadow), InSlot(total), mapper)) =
            (call.cx, Replay::begin(&call.cx), call.shadows);
        let (lens, mut function, mut count) = (elements(&cx, self, shadow.block()), function, 0);
        let mut visits = Visits::of(cx, mapper);
        let step = std::convert::identity(#[inline(always)] |so_far, element: &'a T| {
            let sources = (Slot(total), Slot(entry(lens, element, count)));
            count += 1;
            visits.visit((sources, total), inlined!(function(so_far, element)))
        });
        let value = match lens.is_listed() {
            true => self.iter().fold(start, step),
            false => self.fold(start, step),
        };
        visits.end();
        replay.reading(&cx, value, total)
    }

    fn for_each<'a, H: Entries<M>, R: Shadow, M: Mode>(
        &'a self,
        function: impl FnMut(&'a T),
        call: Call<M, (Val<H>, Callback<(H::Entry,), R, M>)>,
    ) -> Done<(), (), ((), ())>
    where
        T: 'a,
    {
        let (cx, replay, (Val(shadow), callback)) = (call.cx, Replay::begin(&call.cx), call.shadows);
        let (lens, mut function, mut count) = (elements(&cx, self, shadow.block()), function, 0);
        let mut visits = Visits::new(cx, callback);
        let step = |element: &'a T| {
            let sources = (Slot(entry(lens, element, count)),);
            count += 1;
            visits.visit((sources, At::CONSTANT), inlined!(function(element)));
        };
        match lens.is_listed() {
            true => self.iter().for_each(step),
            false => self.for_each(step),
        }
        visits.end();
        ((), (), replay)
    }
});

reading!(along_axes [T: Float, D: RemoveAxis] D {
    fn map_axis<'a, B, R: Entry<M>, M: Mode>(
        &'a self,
        axis: Axis,
        function: impl FnMut(ArrayView<'a, T, Ix1>) -> B,
        call: Call<M, (Block<M>, Ignored, Callback<(Block<M>,), R, M>)>,
    ) -> Done<nd::Array<B, D::Smaller>, R::Array, ((), (), ())> {
        let (cx, replay, (block, _, callback)) = (call.cx, Replay::begin(&call.cx), call.shadows);
        let lens = block.mirroring(&cx, self).map_or_else(
            || {
                let stand_in = StandIn::<T, D, M>::new(&cx, block, self.raw_dim());
                listed(&cx, stand_in.lens, stand_in.view().lanes(axis))
            },
            |mirror| mirror.lens(self),
        );
        let (dim, mut function) = (self.raw_dim().remove_axis(axis), function);
        let mut results = Results::<R>::new(&cx, dim.size());
        let mut visits = Visits::new(cx, callback);
        let mut step = |lane: ArrayView<'a, T, Ix1>| {
            let sources = (Given(lens.view(&cx, &lane, results.count())),);
            visits.visit((sources, results.take()), inlined!(function(lane)))
        };
        let value = match lens.is_listed() {
            true => {
                let mapped = self.lanes(axis).into_iter().map(&mut step).collect();
                nd::Array::from_shape_vec(dim, mapped).expect("each lane has a result")
            }
            false => self.map_axis(axis, &mut step),
        };
        visits.end();
        let block = results.block(&cx, &value);
        (value, R::array(block), replay)
    }

    fn fold_axis<B: Float, C: Answer, M: Mode>(
        &self,
        axis: Axis,
        start: B,
        function: impl FnMut(&B, &T) -> B,
        call: Call<M, (Block<M>, Ignored, Factor<M>, Mapper<(Real<M>, Real<M>), Real<M>, M, C>)>,
    ) -> Done<nd::Array<B, D::Smaller>, Block<M>, ((), (), (), ())> {
        let (cx, replay, (block, _, factor, mapper)) =
            (call.cx, Replay::begin(&call.cx), call.shadows);
        let mut value = nd::Array::from_elem(self.raw_dim().remove_axis(axis), start);
        let ((result, totals), mut function) = (Block::fresh(&cx, &value.__axes()), function);
        totals.add(&cx, 1.0, &Term::scalar(factor, &start).slots);
        let distinct;
        let (array, block) = match block.mirroring(&cx, self) {
            Some(mirror) => (self.view(), mirror),
            None => {
                distinct = self.map(|element| *element);
                (distinct.view(), Block::copy_of(&cx, &distinct, &block.slots(&cx, self.shape())))
            }
        };
        let (totals, lens, mut visits) = (result.lens(&value), block.lens(&array), Visits::of(cx, mapper));
        for layer in array.axis_iter(axis) {
            for (so_far, element) in value.iter_mut().zip(layer) {
                let total = totals.element(so_far, 0);
                let sources = (Slot(total), Slot(lens.element(element, 0)));
                *so_far = visits.visit((sources, total), inlined!(function(so_far, element)));
            }
        }
        visits.end();
        (value, result, replay)
    }
});

/// The rule of `mapv_inplace`, on the opened `block`.
#[inline]
#[track_caller]
fn replace_each<T: Float, D: Dimension, C: Answer, M: Mode>(
    cx: Cx<M>,
    (mut array, block): (ArrayViewMut<T, D>, Block<M>),
    mut function: impl FnMut(T) -> T,
    Mapper(callback, ..): Mapper<(Real<M>,), Real<M>, M, C>,
) {
    let lens = block.lens(&array);
    if C::YES && !block.varies() {
        written_into_constant();
    }
    if let Some(elements) = array.as_slice_memory_order_mut().filter(|_| !C::YES) {
        let (seq, mut partials) = (lens.slice(elements), Partials::new(&cx, elements.len()));
        for (index, element) in elements.iter_mut().enumerate() {
            let slots = (seq.at(index), seq.at(index));
            *element = partials.visit(cx, callback, slots, inlined!(function(*element)));
        }
        return partials.defer_in_place(&cx, &block.slots(&cx, array.shape()));
    }
    let mut visits = Visits::new(cx, callback);
    array.map_inplace(
        #[inline(always)]
        |element| {
            let slot = lens.element(element, 0);
            *element = visits.visit(((Slot(slot),), slot), inlined!(function(*element)));
        },
    );
    visits.end();
}

writing!(in_place [T: Float, D: Dimension] D {
    fn mapv_inplace<C: Answer, M: Mode>(
        &mut self,
        function: impl FnMut(T) -> T,
        call: Call<M, (Target<M>, Mapper<(Real<M>,), Real<M>, M, C>)>,
    ) -> Done<(), (), ((), ())> {
        let (replay, block) = (Replay::begin(&call.cx), call.shadows.0.open(&call.cx, self));
        replace_each(call.cx, (self.view_mut(), block), function, call.shadows.1);
        ((), (), replay)
    }

    fn map_inplace<R: Shadow, M: Mode>(
        &mut self,
        function: impl FnMut(&mut T),
        call: Call<M, (Target<M>, Callback<(Mut<Real<M>>,), R, M>)>,
    ) -> Done<(), (), ((), ())> {
        let (cx, replay, mut function) = (call.cx, Replay::begin(&call.cx), function);
        let lens = call.shadows.0.open(&cx, self).lens(self);
        let mut visits = Visits::new(cx, call.shadows.1);
        self.map_inplace(#[inline(always)] |element| {
            let sources = (Given(lens.element(element, 0).borrow()),);
            visits.visit((sources, At::CONSTANT), inlined!(function(element)));
        });
        visits.end();
        ((), (), replay)
    }

    fn zip_mut_with<B: Viewed + ?Sized, H: Entries<M>, R: Shadow, M: Mode>(
        &mut self,
        other: &B,
        function: impl FnMut(&mut T, &B::Element),
        call: Call<M, (Target<M>, Val<H>, Callback<(Mut<Real<M>>, H::Entry), R, M>)>,
    ) -> Done<(), (), ((), (), ())> {
        let (cx, replay, (target, Val(shadow), callback)) =
            (call.cx, Replay::begin(&call.cx), call.shadows);
        let (lens, mut function) = (target.open(&cx, self).lens(self), function);
        let theirs = shadow.block().mirroring(&cx, other).unwrap_or_else(|| overlapping());
        let theirs = theirs.lens(other);
        let mut visits = Visits::new(cx, callback);
        self.zip_mut_with(&other.__view(), #[inline(always)] |own, their| {
            let sources = (Given(lens.element(own, 0).borrow()), Slot(entry(theirs, their, 0)));
            visits.visit((sources, At::CONSTANT), inlined!(function(own, their)));
        });
        visits.end();
        ((), (), replay)
    }

    fn accumulate_axis_inplace<R: Shadow, M: Mode>(
        &mut self,
        axis: Axis,
        function: impl FnMut(&T, &mut T),
        call: Call<M, (Target<M>, Ignored, Callback<(Real<M>, Mut<Real<M>>), R, M>)>,
    ) -> Done<(), (), ((), (), ())> {
        let (cx, replay, mut function) = (call.cx, Replay::begin(&call.cx), function);
        let lens = call.shadows.0.open(&cx, self).lens(self);
        let mut visits = Visits::new(cx, call.shadows.2);
        self.accumulate_axis_inplace(axis, #[inline(always)] |before, own| {
            let sources = (Slot(lens.element(before, 0)), Given(lens.element(own, 0).borrow()));
            visits.visit((sources, At::CONSTANT), inlined!(function(before, own)));
        });
        visits.end();
        ((), (), replay)
    }
});

rules_in!(by_value impl<T: Float, D: Dimension, S: DataMut<Elem = T>> ArrayBase<S, D> {
    fn mapv_into<C: Answer, M: Mode>(
        mut self,
        function: impl FnMut(T) -> T,
        call: Call<M, (Block<M>, Mapper<(Real<M>,), Real<M>, M, C>)>,
    ) -> Done<ArrayBase<S, D>, Block<M>, ((), ())> {
        let (replay, block) = (Replay::begin(&call.cx), call.shadows.0.opened(&call.cx, &mut self));
        replace_each(call.cx, (self.view_mut(), block), function, call.shadows.1);
        (self, block, replay)
    }
});
