//! `Zip`, whose shadow is a lens for each part.

use nd::iter::Indices;
use nd::{IntoNdProducer, NdProducer, Zip};

use super::common::*;
use super::iteration::elements;
use crate::rules::iter::{Slot, Source, Streaming};

mod parts {
    use super::*;

    /// The shadow of a `P` that goes into a `Zip`.
    #[diagnostic::on_unimplemented(message = "a `Zip` over `{P}` has no derivative")]
    pub trait Part<P, M: Mode>: Shadow<Cot = ()> {
        type Lens: Shadow<Cot = ()>;

        /// The lens, inside a `Deferred`, and whether it lists its items.
        fn lens(self, producer: &mut P, ws: &Workspace) -> (Self::Lens, bool);
    }

    impl<P, L: Lasting, M: Mode> Part<P, M> for Fixed<L> {
        type Lens = Inert;

        #[inline]
        fn lens(self, _: &mut P, _: &Workspace) -> (Inert, bool) {
            (INERT, false)
        }
    }

    /// An array of labels, say, that is written beside differentiated ones.
    impl<P, L: Lasting, M: Mode> Part<P, M> for Mut<Fixed<L>> {
        type Lens = Inert;

        #[inline]
        fn lens(self, _: &mut P, _: &Workspace) -> (Inert, bool) {
            (INERT, false)
        }
    }

    macro_rules! parts {
        ($(
            [$($generics:tt)*] $shadow:ty, $producer:ty,
            |$this:pat_param, $value:pat_param, $ws:pat_param| $lens:expr;
        )*) => {$(
            impl<$($generics)*, M: Mode> Part<$producer, M> for $shadow {
                type Lens = Lens<M>;

                #[inline]
                fn lens(self, $value: &mut $producer, $ws: &Workspace) -> (Lens<M>, bool) {
                    let $this = self;
                    let lens: Lens<M> = $lens;
                    (lens, lens.is_listed())
                }
            }
        )*};
    }

    parts! {
        [P] Lens<M>, P, |lens, _, _| lens;
        [P] Streaming, Stream<Borrows<P, M>>, |_, stream, _| stream.0.lens();
        [P: Array] Block<M>, P, |block, array, ws| elements(ws, array, block);
        [P: ArrayMut] Mut<Block<M>>, P,
            |pointer, array, ws| Target(pointer.place()).open(ws, array).lens(array);
        [P: std::ops::Deref<Target: AsRef<[T]>> + IntoNdProducer<Item: std::ops::Deref<Target = T>>, T]
        Seq<Real<M>>, P, |seq, slice, _| Lens::mirroring(seq, (**slice).as_ref().as_ptr());
        [P: std::ops::Deref<Target: AsRef<[T]>> + IntoNdProducer<Item: std::ops::Deref<Target = T>>, T]
        Mut<Seq<Real<M>>>, P, |pointer, slice, ws| {
            let slice = (**slice).as_ref();
            Lens::mirroring(pointer.place().open(slice.len(), ws), slice.as_ptr())
        };
    }

    /// The shadow of a `Zip` of the parts `P`.
    pub trait Lenses<P>: Shadow {
        type All;

        fn all(self) -> Self::All;
    }
}
use parts::{Lenses, Part};

/// Only along one axis does `Zip` promise an order, by which a list could be read.
#[inline]
#[track_caller]
fn lens_of<P: IntoNdProducer, H: Part<P, M>, M: Mode>(
    ws: &Workspace,
    producer: &mut P,
    shadow: H,
) -> H::Lens {
    let (lens, is_listed) = shadow.lens(producer, ws);
    if is_listed && P::Dim::NDIM != Some(1) {
        overlapping();
    }
    lens
}

#[rules]
impl<Q: NdProducer<Dim = D>, D: Dimension> Zip<(Q,), D> {
    fn from<P: IntoNdProducer<Dim = D, Output = Q, Item = Q::Item>, H: Part<P, M>, M: Mode>(
        mut producer: P,
        call: Call<M, (Raw<H>,)>,
    ) -> (Self, (H::Lens,), Replay<((),), ((),)>) {
        let replay = Replay::begin(&call.cx);
        let lens = lens_of(&call.cx, &mut producer, call.shadows.0.0);
        (Zip::from(producer), (lens,), replay)
    }
}

#[rules]
impl<Q: NdProducer<Dim = D>, D: Dimension + Copy> Zip<(Indices<D>, Q), D> {
    fn indexed<P: IntoNdProducer<Dim = D, Output = Q, Item = Q::Item>, H: Part<P, M>, M: Mode>(
        mut producer: P,
        call: Call<M, (Raw<H>,)>,
    ) -> (Self, (Inert, H::Lens), Replay<((),), ((), ())>) {
        let replay = Replay::begin(&call.cx);
        let lens = lens_of(&call.cx, &mut producer, call.shadows.0.0);
        (Zip::indexed(producer), (INERT, lens), replay)
    }
}

macro_rules! each {
    ($any:tt $($what:tt)*) => { $($what)* };
}

/// The shadow of what the lens `L` finds for the producer `P`.
type Found<L, P> = <<L as Finder<<P as NdProducer>::Item>>::Source as Source>::Shadow;

/// The rules that consume a `Zip` of so many parts.
macro_rules! consumers {
    ($module:ident $parallel:ident $($part:ident $lens:ident $item:ident $index:tt)*) => {
        impl<$($part,)* L: Lasting> Lenses<($($part,)*)> for Fixed<L> {
            type All = ($(each!($part Inert),)*);

            #[inline]
            fn all(self) -> Self::All {
                Shadow::CONSTANT
            }
        }

        impl<$($part, $lens: Shadow,)*> Lenses<($($part,)*)> for ($($lens,)*) {
            type All = Self;

            #[inline]
            fn all(self) -> Self {
                self
            }
        }

        rules_in!($module impl<$($part: NdProducer<Dim = D>,)* D: Dimension> Zip<($($part,)*), D> {
            fn for_each<H, $($lens: Finder<$part::Item>,)* R: Shadow, M: Mode>(
                self,
                mut function: impl FnMut($($part::Item),*),
                call: Call<M, (Val<H>, Callback<($(Found<$lens, $part>,)*), R, M>)>,
            ) -> Done<(), (), (H::Cot, ())>
            where
                H: Lenses<($($part,)*), All = ($($lens,)*)>,
            {
                let (cx, replay, lenses) = (call.cx, Replay::begin(&call.cx), call.shadows.0.0.all());
                let (mut visits, mut count) = (Visits::new(cx, call.shadows.1), 0);
                self.for_each(#[inline(always)] |$($item),*| {
                    let sources = ($(lenses.$index.find(&$item, count, &cx),)*);
                    count += 1;
                    visits.visit((sources, At::CONSTANT), inlined!(function($($item),*)));
                });
                visits.end();
                ((), (), replay)
            }

            fn fold<B: Shadowed<M, Shadow = A>, A: Shadow, H, $($lens: Finder<$part::Item>,)* C: Answer, M: Mode>(
                self,
                start: B,
                mut function: impl FnMut(B, $($part::Item),*) -> B,
                call: Call<M, (Val<H>, InSlot<A>, Mapper<(A, $(Found<$lens, $part>,)*), A, M, C>)>,
            ) -> (B, A, ReplayFrom<A, (H::Cot, (), ())>)
            where
                H: Lenses<($($part,)*), All = ($($lens,)*)>,
            {
                let (cx, replay, lenses) = (call.cx, Replay::begin(&call.cx), call.shadows.0.0.all());
                let (InSlot(total), mut count) = (call.shadows.1, 0);
                let mut visits = Visits::of(cx, call.shadows.2);
                let value = self.fold(start, #[inline(always)] |so_far, $($item),*| {
                    let sources = (Slot(total), $(lenses.$index.find(&$item, count, &cx),)*);
                    count += 1;
                    visits.visit((sources, total), inlined!(function(so_far, $($item),*)))
                });
                visits.end();
                replay.reading(&cx, value, total)
            }
        });

        #[cfg(feature = "rayon")]
        rules_in!($parallel impl<$($part: NdProducer<Dim = D>,)* D: Dimension> Zip<($($part,)*), D> {
            fn par_for_each<H, $($lens: Finder<$part::Item> + Sync,)* R: Shadow, M: Mode>(
                self,
                function: impl Fn($($part::Item),*) + Send + Sync,
                call: Call<M, (Val<H>, Callback<($(Found<$lens, $part>,)*), R, M>)>,
            ) -> Done<(), (), (H::Cot, ())>
            where
                H: Lenses<($($part,)*), All = ($($lens,)*)>,
                $($part: Send, $part::Item: Send,)*
            {
                let (replay, (Val(shadow), callback)) = (Replay::begin(&call.cx), call.shadows);
                let lenses = shadow.all();
                if $(lenses.$index.is_listed())||* {
                    overlapping();
                }
                let items = rayon::iter::IntoParallelIterator::into_par_iter(self);
                crate::rules::rayon::for_each_item(call.cx, items, |($($item,)*), cx| {
                    let sources = ($(lenses.$index.find(&$item, 0, &cx),)*);
                    visit(cx, callback, (sources, At::CONSTANT), || function($($item),*));
                });
                ((), (), replay)
            }
        });
    };
}

/// The rules that add a part to it, as `map_collect` does too.
macro_rules! extenders {
    ($module:ident $($part:ident $lens:ident $item:ident $index:tt)*) => {
        rules_in!($module impl<$($part: NdProducer<Dim = D>,)* D: Dimension> Zip<($($part,)*), D> {
            fn and<P: IntoNdProducer<Dim = D>, H, $($lens: Shadow,)* G: Part<P, M>, M: Mode>(
                self,
                mut producer: P,
                call: Call<M, (Val<H>, Raw<G>)>,
            ) -> Done<Zip<($($part,)* P::Output), D>, ($($lens,)* G::Lens), (H::Cot, ())>
            where
                H: Lenses<($($part,)*), All = ($($lens,)*)>,
            {
                let (replay, lenses) = (Replay::begin(&call.cx), call.shadows.0.0.all());
                let lens = lens_of(&call.cx, &mut producer, call.shadows.1.0);
                (self.and(producer), ($(lenses.$index,)* lens), replay)
            }

            fn and_broadcast<'a, P, T, E: Dimension, H, $($lens: Shadow,)* G: Part<P, M>, M: Mode>(
                self,
                mut producer: P,
                call: Call<M, (Val<H>, Raw<G>)>,
            ) -> Done<Zip<($($part,)* ArrayView<'a, T, D>), D>, ($($lens,)* G::Lens), (H::Cot, ())>
            where
                P: IntoNdProducer<Dim = E, Output = ArrayView<'a, T, E>, Item = &'a T>,
                H: Lenses<($($part,)*), All = ($($lens,)*)>,
            {
                let (replay, lenses) = (Replay::begin(&call.cx), call.shadows.0.0.all());
                let (lens, is_listed) = call.shadows.1.0.lens(&mut producer, &call.cx);
                if is_listed {
                    overlapping();
                }
                (self.and_broadcast(producer), ($(lenses.$index,)* lens), replay)
            }

            fn map_collect<B, H, $($lens: Finder<$part::Item>,)* R: Entry<M>, C: Answer, M: Mode>(
                self,
                mut function: impl FnMut($($part::Item),*) -> B,
                call: Call<M, (Val<H>, Mapper<($(Found<$lens, $part>,)*), R, M, C>)>,
            ) -> Done<nd::Array<B, D>, R::Array, (H::Cot, ())>
            where
                H: Lenses<($($part,)*), All = ($($lens,)*)>,
            {
                let (cx, (Val(shadow), mapper)) = (call.cx, call.shadows);
                let (replay, lenses) = (Replay::begin(&cx), shadow.all());
                let (mut results, mut visits) = (Results::<R>::new(&cx, self.size()), Visits::of(cx, mapper));
                let value = self.map_collect(#[inline(always)] |$($item),*| {
                    let sources = ($(lenses.$index.find(&$item, results.count(), &cx),)*);
                    visits.visit((sources, results.take()), inlined!(function($($item),*)))
                });
                visits.end();
                let block = results.block(&cx, &value);
                (value, R::array(block), replay)
            }
        });
    };
}

macro_rules! arities {
    ([$($done:tt)*] ($($consumers:ident)*) [$($last:tt)*]) => {
        consumers!($($consumers)* $($done)* $($last)*);
    };
    ([$($done:tt)*] ($($consumers:ident)*) $extenders:ident [$($next:tt)*] $($rest:tt)*) => {
        consumers!($($consumers)* $($done)* $($next)*);
        extenders!($extenders $($done)* $($next)*);
        arities!([$($done)* $($next)*] $($rest)*);
    };
}

arities!([]
    (of_one across_one) onto_one [P0 L0 a 0]
    (of_two across_two) onto_two [P1 L1 b 1]
    (of_three across_three) onto_three [P2 L2 c 2]
    (of_four across_four) onto_four [P3 L3 d 3]
    (of_five across_five) onto_five [P4 L4 e 4]
    (of_six across_six) [P5 L5 f 5]
);
