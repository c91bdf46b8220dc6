//! Making arrays and views from floats, sequences, iterators and closures.

use nd::{ShapeBuilder, StrideShape};

use super::common::*;
use crate::rules::iter::{Collect, Consume, Iterate, Slot, Source};

/// The shadow of `value`, which lies in the memory at `origin` whose slots are `seq`.
#[inline]
fn within<A: Array, E: Shadow, M: Mode>(
    ws: &Workspace,
    value: &A,
    (seq, origin): (Seq<E>, *const A::Element),
) -> Block<M> {
    let floats = Seq::new(seq.start, seq.slots() * E::WORDS / Real::<M>::WORDS);
    Lens::mirroring(floats.with_lasting(seq.is_lasting()), origin).block(ws, value, A::HOLDER)
}

type Shaped<Y> = Result<Y, ShapeError>;

#[rules]
impl<T: Float, D: Dimension, S: DataOwned<Elem = T> + Data> ArrayBase<S, D> {
    fn from_shape_vec<Z: Into<StrideShape<D>>, M: Mode>(
        shape: Z,
        elements: Vec<T>,
        call: Call<M, (Ignored, Seq<Real<M>>)>,
    ) -> (Shaped<Self>, Outcome<Block<M>>, Nothing<((), ()), ((), ())>) {
        let memory = (call.shadows.1, elements.as_ptr());
        let value = Self::from_shape_vec(shape, elements);
        let block = value
            .as_ref()
            .map_or(Block::CONSTANT, |value| within(&call.cx, value, memory));
        (value, Outcome::success(block), Nothing::NEW)
    }

    fn from_elem<Z: ShapeBuilder<Dim = D>, M: Mode>(
        shape: Z,
        element: T,
        call: Call<M, (Ignored, Factor<M>)>,
    ) -> (Self, Block<M>, Replay<((), ())>) {
        let (replay, value) = (Replay::begin(&call.cx), Self::from_elem(shape, element));
        let block = Block::copy_of(
            &call.cx,
            &value,
            &Term::scalar(call.shadows.1, &element).slots,
        );
        (value, block, replay)
    }

    fn from_shape_fn<Z: ShapeBuilder<Dim = D>, F, A: Shadow, R: Entry<M>, M: Mode>(
        shape: Z,
        mut function: F,
        call: Call<M, (Ignored, Callback<(A,), R, M>)>,
    ) -> (Self, Block<M>, Replay<((), ())>)
    where
        F: FnMut(D::Pattern) -> T,
    {
        let (cx, replay, shape) = (
            call.cx,
            Replay::begin(&call.cx),
            shape.into_shape_with_order(),
        );
        let mut results = Results::<R>::new(&cx, shape.size());
        let mut visits = Visits::new(cx, call.shadows.1);
        let value = Self::from_shape_fn(shape, |index| {
            let sources = (Slot(At::<A>::CONSTANT),);
            visits.visit((sources, results.take()), || function(index))
        });
        visits.end();
        let block = results.block(&cx, &value);
        (value, block, replay)
    }
}

/// Constructors of vectors that take the memory of a `Vec`.
macro_rules! from_vectors {
    ($($name:ident [$($generics:tt)*] $dim:ty: $row:ty => $shadow:ty;)*) => {$(
        #[rules]
        impl<T: Float, $($generics)*> nd::Array<T, $dim> {
            fn $name<M: Mode>(
                rows: Vec<$row>,
                call: Call<M, (Seq<$shadow>,)>,
            ) -> (Self, Block<M>, Nothing<(), ((),)>) {
                let memory = (call.shadows.0, rows.as_ptr().cast());
                let value = Self::$name(rows);
                let block = within(&call.cx, &value, memory);
                (value, block, Nothing::NEW)
            }
        }
    )*};
}

from_vectors! {
    from_vec [] Ix1: T => Real<M>;
    from [] Ix1: T => Real<M>;
    from [const N: usize] Ix2: [T; N] => [Real<M>; N];
    from [const N: usize, const P: usize] nd::Ix3: [[T; N]; P] => [[Real<M>; N]; P];
}

#[rules]
impl<T: Float + num_traits::Float> nd::Array<T, Ix1> {
    fn linspace<M: Mode>(
        start: T,
        end: T,
        len: usize,
        call: Call<M, (Factor<M>, Factor<M>, Ignored)>,
    ) -> (Self, Block<M>, Replay<((), (), ())>) {
        let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
        let value = Self::linspace(start, end, len);
        let ends = [
            (Term::scalar(call.shadows.0, &start), 1.0),
            (Term::scalar(call.shadows.1, &end), 0.0),
        ];
        let block = Block::defined(ws, &value, ends.iter().any(|end| end.0.varies()), |out| {
            for (end, first) in &ends {
                let shares = nd::Array1::linspace(*first, 1.0 - first, len);
                add_products(ws, out, [end, &Term::constant(&shares)]);
            }
        });
        (value, block, replay)
    }
}

#[rules]
impl<T: Float> nd::Array<T, Ix1> {
    fn from_iter<I: IntoIterator<Item = T>, H: Iterate<I, M, Item: Coerce<Real<M>>>, M: Mode>(
        elements: I,
        call: Call<M, (Raw<H>,)>,
    ) -> (Self, Block<M>, ToReceiver<Then<H::Back, Deferred>, 1>) {
        let (items, back) = call.shadows.0.0.iterate(elements, call.cx);
        let (value, block, deferred) =
            <Self as Consume<Collect, _, _, M>>::__consume(items, call.cx);
        (value, block, ToReceiver(Then(back, deferred)))
    }
}

impl<T: Float, H: Source<Shadow: Coerce<Real<M>>>, M: Mode> Consume<Collect, T, H, M>
    for nd::Array<T, Ix1>
{
    type Shadow = Block<M>;
    type Pullback = Deferred;

    fn __consume(items: impl Iterator<Item = (T, H)>, cx: Cx<M>) -> (Self, Block<M>, Deferred) {
        let items = items.map(|(value, source)| (value, source.converted::<Real<M>>()));
        let (elements, seq, deferred) = <Vec<T> as Consume<Collect, _, _, M>>::__consume(items, cx);
        let memory = (seq, elements.as_ptr());
        let value = Self::from_vec(elements);
        let block = within(&cx, &value, memory);
        (value, block, deferred)
    }
}

#[rules]
impl<T: Float + num_traits::Zero> nd::Array<T, Ix2> {
    fn from_diag<A: Viewed<Element = T, Dim = Ix1>, M: Mode>(
        diagonal: &A,
        call: Call<M, (Block<M>,)>,
    ) -> (Self, Block<M>, Replay<((),)>) {
        let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
        let value = Self::from_diag(&diagonal.__view());
        let source = call.shadows.0.slots(ws, diagonal.__shape());
        let block = Block::defined(ws, &value, source.varies(), |out| {
            out.reshaped(value.diag().__axes()).add(ws, 1.0, &source);
        });
        (value, block, replay)
    }
}

#[rules]
impl<'a, T: Float, D: Dimension> ArrayView<'a, T, D> {
    fn from_shape<Z: Into<StrideShape<D>>, M: Mode>(
        shape: Z,
        elements: &'a [T],
        call: Call<M, (Ignored, Seq<Real<M>>)>,
    ) -> (Shaped<Self>, Outcome<Block<M>>, Nothing<((), ()), ((), ())>) {
        let (value, memory) = (
            Self::from_shape(shape, elements),
            (call.shadows.1, elements.as_ptr()),
        );
        let block = value
            .as_ref()
            .map_or(Block::CONSTANT, |value| within(&call.cx, value, memory));
        (value, Outcome::success(block), Nothing::NEW)
    }

    fn from<S: Data<Elem = T>, M: Mode>(
        array: &'a ArrayBase<S, D>,
        call: Call<M, (Block<M>,)>,
    ) -> (Self, Block<M>, Nothing<(), ((),)>) {
        (
            array.view(),
            call.shadows.0.held_by(Holder::Viewer),
            Nothing::NEW,
        )
    }
}

#[rules]
impl<'a, T: Float, D: Dimension> ArrayViewMut<'a, T, D> {
    fn from_shape<Z: Into<StrideShape<D>>, M: Mode>(
        shape: Z,
        elements: &'a mut [T],
        call: Call<M, (Ignored, SliceMut<Real<M>>)>,
    ) -> (Shaped<Self>, Outcome<Block<M>>, Nothing<((), ()), ((), ())>) {
        let memory = (
            call.shadows.1.0.open(elements.len(), &call.cx),
            elements.as_ptr(),
        );
        let value = Self::from_shape(shape, elements);
        let block = value
            .as_ref()
            .map_or(Block::CONSTANT, |value| within(&call.cx, value, memory));
        (value, Outcome::success(block), Nothing::NEW)
    }
}

/// Views of a whole sequence.
macro_rules! from_sequences {
    ($([$($generics:tt)*] $sequence:ty;)*) => {$(
        #[rules]
        impl<'a, T: Float, $($generics)*> ArrayView<'a, T, Ix1> {
            fn from<M: Mode>(
                elements: &'a $sequence,
                call: Call<M, (Seq<Real<M>>,)>,
            ) -> (Self, Block<M>, Nothing<(), ((),)>) {
                let value = nd::aview1(elements);
                (value, within(&call.cx, &value, (call.shadows.0, value.as_ptr())), Nothing::NEW)
            }
        }
    )*};
}

from_sequences! {
    [] [T];
    [] Vec<T>;
    [const N: usize] [T; N];
}

/// The shadow of `value`, which has copied a sequence in its order.
fn copy_of<E: Shadow, M: Mode>(ws: &Workspace, value: &impl Array, seq: Seq<E>) -> Block<M> {
    Block::copy_of(ws, value, &Slots::new(At::new(seq.start), value.__axes()))
}

/// Each version has these functions, and only their results tell which is meant.
#[rules(from("ndarray::free_functions::"))]
impl Free {
    fn aview1<'a, T: Float, M: Mode>(
        elements: &'a [T],
        call: Call<M, (Seq<Real<M>>,)>,
    ) -> (ArrayView<'a, T, Ix1>, Block<M>, Nothing<(), ((),)>) {
        let value = nd::aview1(elements);
        (
            value,
            within(&call.cx, &value, (call.shadows.0, value.as_ptr())),
            Nothing::NEW,
        )
    }

    fn arr1<T: Float, M: Mode>(
        elements: &[T],
        call: Call<M, (Seq<Real<M>>,)>,
    ) -> (nd::Array<T, Ix1>, Block<M>, Replay<((),)>) {
        let (replay, value) = (Replay::begin(&call.cx), nd::arr1(elements));
        let block = copy_of(&call.cx, &value, call.shadows.0);
        (value, block, replay)
    }

    fn arr2<T: Float, const N: usize, M: Mode>(
        rows: &[[T; N]],
        call: Call<M, (Seq<[Real<M>; N]>,)>,
    ) -> (nd::Array<T, Ix2>, Block<M>, Replay<((),)>) {
        let (replay, value) = (Replay::begin(&call.cx), nd::arr2(rows));
        let block = copy_of(&call.cx, &value, call.shadows.0);
        (value, block, replay)
    }
}
