//! Methods and functions that copy elements to another array.

use nd::{ArcArray, CowArray, ShapeArg};

use super::common::*;
use crate::rules::clone::Original;

type Copied<Y, M> = Done<Y, Block<M>, ((),)>;

/// The rule of a method that gives the same elements in the same shape.
#[inline]
fn copied<A: Array, Y: Array, M: Mode>(
    array: A,
    call: Call<M, (Block<M>,)>,
    original: impl FnOnce(A) -> Y,
) -> Copied<Y, M> {
    let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
    let source = call.shadows.0.slots(ws, array.__shape());
    let value = original(array);
    let block = Block::copy_of(ws, &value, &source);
    (value, block, replay)
}

/// The shadow of `value`, which has the elements of `source`, read and written in this order.
fn reshaped<M: Mode>(
    ws: &Workspace,
    value: &impl Array,
    (source, order): (Slots<M>, nd::Order),
) -> Block<M> {
    let order = if order.is_row_major() {
        Major::Row
    } else {
        Major::Column
    };
    if !source.varies() {
        return Block::CONSTANT;
    }
    let (block, out) = Block::fresh(ws, &value.__axes().in_order(order));
    out.reshaped(source.axes.in_order(order))
        .add(ws, 1.0, &source);
    block
}

fn order_of(shape: &(impl ShapeArg + Clone)) -> nd::Order {
    shape
        .clone()
        .into_shape_and_order()
        .1
        .unwrap_or(nd::Order::RowMajor)
}

rules_in!(owned impl<'a, T: Float, A: Viewed<Element = T> + ?Sized> Original<&'a A> {
    fn to_owned<M: Mode>(self, call: Call<M, (Block<M>,)>) -> Copied<nd::Array<T, A::Dim>, M> {
        copied(self.0, call, |array| array.__view().to_owned())
    }
});

// A `CowArray` gets slots of its own even while it borrows, since a write would copy it unseen.
reading!(borrowing [T: Float, D: Dimension] D {
    fn as_standard_layout<M: Mode>(
        &self,
        call: Call<M, (Block<M>,)>,
    ) -> Copied<CowArray<'_, T, D>, M> {
        copied(self, call, |array| array.as_standard_layout())
    }

    fn to_shape<E: ShapeArg + Clone, M: Mode>(
        &self,
        shape: E,
        call: Call<M, (Block<M>, Ignored)>,
    ) -> Done<Result<CowArray<'_, T, E::Dim>, ShapeError>, Outcome<Block<M>>, ((), ())> {
        let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
        let source = (call.shadows.0.slots(ws, self.shape()), order_of(&shape));
        let value = self.to_shape(shape);
        let block = value.as_ref().map_or(Block::CONSTANT, |value| reshaped(ws, value, source));
        (value, Outcome::success(block), replay)
    }

    fn flatten<M: Mode>(&self, call: Call<M, (Block<M>,)>) -> Copied<CowArray<'_, T, Ix1>, M> {
        let (ws, replay, value) = (&*call.cx, Replay::begin(&call.cx), self.flatten());
        let source = (call.shadows.0.slots(ws, self.shape()), nd::Order::RowMajor);
        let block = reshaped(ws, &value, source);
        (value, block, replay)
    }

    fn select<M: Mode>(
        &self,
        axis: Axis,
        indices: &[usize],
        call: Call<M, (Block<M>, Ignored, Ignored)>,
    ) -> Done<nd::Array<T, D>, Block<M>, ((), (), ())>
    where
        D: RemoveAxis,
    {
        let (ws, replay, value) = (&*call.cx, Replay::begin(&call.cx), self.select(axis, indices));
        let source = call.shadows.0.slots(ws, self.shape());
        let block = Block::defined(ws, &value, source.varies(), |out| {
            out.select(ws, &source, axis.0, indices);
        });
        (value, block, replay)
    }
});

reading!(of_vectors [T: Float] Ix1 {
    fn to_vec<M: Mode>(&self, call: Call<M, (Block<M>,)>) -> Done<Vec<T>, Seq<Real<M>>, ((),)> {
        let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
        (self.to_vec(), call.shadows.0.slots(ws, self.shape()).to_seq(ws), replay)
    }
});

/// The shadow of `value`, which keeps the `columns` of each row of each matrix in `source`.
fn banded<M: Mode>(
    ws: &Workspace,
    value: &impl Array,
    source: &Slots<M>,
    columns: impl Fn(isize) -> (isize, isize),
) -> Block<M> {
    Block::defined(ws, value, source.varies(), |out| {
        let [.., rows, cols] = *value.__shape() else {
            return out.add(ws, 1.0, source);
        };
        let down = source.axes.len() - 2;
        for row in 0..rows {
            let (start, end) = columns(row as isize);
            let [start, end] = [start, end].map(|col| col.clamp(0, cols as isize) as usize);
            let part = |all: &Slots<M>| all.part(down, row..row + 1).part(down + 1, start..end);
            part(out).add(ws, 1.0, &part(source));
        }
    })
}

macro_rules! triangles {
    ($($name:ident |$diagonal:ident| $columns:expr;)*) => {
        reading!(triangles [T: Float + num_traits::Zero, D: Dimension] D {$(
            fn $name<M: Mode>(
                &self,
                offset: isize,
                call: Call<M, (Block<M>, Ignored)>,
            ) -> Done<nd::Array<T, D>, Block<M>, ((), ())> {
                let (ws, replay, value) = (&*call.cx, Replay::begin(&call.cx), self.$name(offset));
                let block = banded(ws, &value, &call.shadows.0.slots(ws, self.shape()), |row| {
                    let $diagonal = row.saturating_add(offset);
                    $columns
                });
                (value, block, replay)
            }
        )*});
    };
}

triangles! {
    triu |diagonal| (diagonal, isize::MAX);
    tril |diagonal| (0, diagonal.saturating_add(1));
}

since_0_17! {
    reading!(differences [T: Float + std::ops::Sub<Output = T> + num_traits::Zero, D: Dimension] D {
        fn diff<M: Mode>(
            &self,
            order: usize,
            axis: Axis,
            call: Call<M, (Block<M>, Ignored, Ignored)>,
        ) -> Done<nd::Array<T, D>, Block<M>, ((), (), ())> {
            let (ws, replay, value) = (&*call.cx, Replay::begin(&call.cx), self.diff(order, axis));
            let source = call.shadows.0.slots(ws, self.shape());
            let block = Block::defined(ws, &value, source.varies(), |out| {
                if order == 0 {
                    return out.add(ws, 1.0, &source);
                }
                // The binomial coefficients, with the sign of each step back.
                let (len, mut weight) = (value.len_of(axis), 1.0);
                for back in 0..=order {
                    let start = order - back;
                    out.add(ws, weight, &source.part(axis.0, start..start + len));
                    weight *= -(start as f64) / (back + 1) as f64;
                }
            });
            (value, block, replay)
        }
    });
}

rules_in!(stored impl<T: Float, D: Dimension, S: Data<Elem = T>> ArrayBase<S, D> {
    fn to_shared<M: Mode>(&self, call: Call<M, (Block<M>,)>) -> Copied<ArcArray<T, D>, M> {
        copied(self, call, |array| array.to_shared())
    }

    fn into_owned<M: Mode>(self, call: Call<M, (Block<M>,)>) -> Copied<nd::Array<T, D>, M> {
        copied(self, call, |array| array.into_owned())
    }

    fn into_shared<M: Mode>(self, call: Call<M, (Block<M>,)>) -> Copied<ArcArray<T, D>, M>
    where
        S: DataOwned,
    {
        copied(self, call, |array| array.into_shared())
    }

    fn into_flat<M: Mode>(self, call: Call<M, (Block<M>,)>) -> Copied<ArrayBase<S, Ix1>, M>
    where
        S: DataOwned,
    {
        let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
        let source = (call.shadows.0.slots(ws, self.shape()), nd::Order::RowMajor);
        let value = self.into_flat();
        let block = reshaped(ws, &value, source);
        (value, block, replay)
    }

    fn into_shape_clone<E: ShapeArg + Clone, M: Mode>(
        self,
        shape: E,
        call: Call<M, (Block<M>, Ignored)>,
    ) -> Done<Result<ArrayBase<S, E::Dim>, ShapeError>, Outcome<Block<M>>, ((), ())>
    where
        S: DataOwned,
    {
        let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
        let source = (call.shadows.0.slots(ws, self.shape()), order_of(&shape));
        let value = self.into_shape_clone(shape);
        let block = value.as_ref().map_or(Block::CONSTANT, |value| reshaped(ws, value, source));
        (value, Outcome::success(block), replay)
    }
});

/// The memory of `array`, and its slots.
#[track_caller]
fn raw_parts<T, D: Dimension, M: Mode>(
    ws: &Workspace,
    (array, block): (nd::Array<T, D>, Block<M>),
) -> ((Vec<T>, Option<usize>), Seq<Real<M>>) {
    let (source, axes) = (block.slots(ws, array.shape()), array.__axes());
    let (memory, first) = array.into_raw_vec_and_offset();
    assert!(
        memory.len() == axes.count(),
        "cannot differentiate the memory of an array that has been sliced; call `to_owned` on it \
         first"
    );
    let seq = Seq::fresh(memory.len(), ws);
    Slots::new(seq.at(first.unwrap_or(0)), axes).add(ws, 1.0, &source);
    ((memory, first), seq)
}

rules_in!(raw impl<T: Float, D: Dimension> nd::Array<T, D> {
    fn into_raw_vec_and_offset<M: Mode>(
        self,
        call: Call<M, (Block<M>,)>,
    ) -> Done<(Vec<T>, Option<usize>), (Seq<Real<M>>, Inert), ((),)> {
        let replay = Replay::begin(&call.cx);
        let (value, seq) = raw_parts(&call.cx, (self, call.shadows.0));
        (value, (seq, INERT), replay)
    }

    fn into_raw_vec<M: Mode>(
        self,
        call: Call<M, (Block<M>,)>,
    ) -> Done<Vec<T>, Seq<Real<M>>, ((),)> {
        let replay = Replay::begin(&call.cx);
        let (value, seq) = raw_parts(&call.cx, (self, call.shadows.0));
        (value.0, seq, replay)
    }
});

/// The shadow of `value`, which has these parts one after another along `axis`.
fn joined<M: Mode>(
    ws: &Workspace,
    value: &impl Array,
    Axis(axis): Axis,
    parts: impl Iterator<Item = Slots<M>> + Clone,
) -> Block<M> {
    Block::defined(ws, value, parts.clone().any(|part| part.varies()), |out| {
        let mut start = 0;
        for part in parts {
            let end = start + part.axes[axis].len;
            out.part(axis, std::mem::replace(&mut start, end)..end)
                .add(ws, 1.0, &part);
        }
    })
}

type Joined<T, D> = Result<nd::Array<T, D>, ShapeError>;

#[rules(from("ndarray::stacking::"))]
impl Free {
    fn concatenate<T: Float, D: RemoveAxis, M: Mode>(
        axis: Axis,
        arrays: &[ArrayView<'_, T, D>],
        call: Call<M, (Ignored, Seq<Block<M>>)>,
    ) -> (Joined<T, D>, Outcome<Block<M>>, Replay<((), ()), ((), ())>) {
        let (ws, replay, value) = (
            &*call.cx,
            Replay::begin(&call.cx),
            nd::concatenate(axis, arrays),
        );
        let parts = (arrays.iter().enumerate())
            .map(|(index, array)| call.shadows.1.get(index, ws).slots(ws, array.shape()));
        let block = value
            .as_ref()
            .map_or(Block::CONSTANT, |value| joined(ws, value, axis, parts));
        (value, Outcome::success(block), replay)
    }

    fn stack<T: Float, D: Dimension<Larger: RemoveAxis>, M: Mode>(
        axis: Axis,
        arrays: &[ArrayView<'_, T, D>],
        call: Call<M, (Ignored, Seq<Block<M>>)>,
    ) -> (
        Joined<T, D::Larger>,
        Outcome<Block<M>>,
        Replay<((), ()), ((), ())>,
    ) {
        let (ws, replay, value) = (&*call.cx, Replay::begin(&call.cx), nd::stack(axis, arrays));
        let parts = arrays.iter().enumerate().map(|(index, array)| {
            call.shadows
                .1
                .get(index, ws)
                .slots(ws, array.shape())
                .with_axis(axis.0)
        });
        let block = value
            .as_ref()
            .map_or(Block::CONSTANT, |value| joined(ws, value, axis, parts));
        (value, Outcome::success(block), replay)
    }
}
