//! Methods whose result has the memory of its receiver.

use nd::{IntoDimension, IxDyn, ShapeArg, ShapeBuilder, Slice, SliceArg};

use super::common::*;

/// One array or several, in memory that a lens covers.
trait Parts<M: Mode> {
    type Shadow: Shadow;

    fn shadow(&self, ws: &Workspace, lens: Lens<M>, holder: Holder) -> Self::Shadow;
}

impl<S: Data, D: Dimension, M: Mode> Parts<M> for ArrayBase<S, D> {
    type Shadow = Block<M>;

    #[inline]
    fn shadow(&self, ws: &Workspace, lens: Lens<M>, holder: Holder) -> Block<M> {
        lens.block(ws, self, holder)
    }
}

impl<P: Parts<M>, M: Mode> Parts<M> for (P, P) {
    type Shadow = (P::Shadow, P::Shadow);

    #[inline]
    fn shadow(&self, ws: &Workspace, lens: Lens<M>, holder: Holder) -> Self::Shadow {
        (
            self.0.shadow(ws, lens, holder),
            self.1.shadow(ws, lens, holder),
        )
    }
}

macro_rules! fallible {
    ($($result:ty),*) => {$(
        impl<P: Parts<M>, M: Mode> Parts<M> for $result {
            type Shadow = Outcome<P::Shadow>;

            #[inline]
            fn shadow(&self, ws: &Workspace, lens: Lens<M>, holder: Holder) -> Self::Shadow {
                let shadow = self.iter().next().map(|parts| parts.shadow(ws, lens, holder));
                shadow.map_or(Outcome::CONSTANT, Outcome::success)
            }
        }
    )*};
}
fallible!(Option<P>, Result<P, ShapeError>);

/// Memory that a block mirrors, for a parameter whose own memory overlaps. A method that is called
/// on both shows here which slots it picked.
pub(super) struct StandIn<T, D, M: Mode> {
    memory: Vec<T>,
    shape: nd::StrideShape<D>,
    lowest: usize,
    pub lens: Lens<M>,
}

impl<T: Float, D: Dimension, M: Mode> StandIn<T, D, M> {
    #[cold]
    pub fn new(ws: &Workspace, block: Block<M>, dim: D) -> Self {
        let (axes, mut strides) = (block.slots(ws, dim.slice()).axes, dim.clone());
        (0..dim.ndim()).for_each(|axis| strides[axis] = axes[axis].stride as usize);
        let memory = vec![T::__narrow(0.0); block.seq().slots()];
        Self {
            lens: Lens::mirroring(block.seq(), memory.as_ptr()),
            memory,
            shape: dim.strides(strides),
            lowest: block.position() - axes.reach().0,
        }
    }

    pub fn view(&self) -> ArrayView<'_, T, D> {
        ArrayView::from_shape(self.shape.clone(), &self.memory[self.lowest..])
            .expect("the slots of an array are within its block")
    }
}

macro_rules! ignored {
    ($argument:ident) => {
        Ignored
    };
}

macro_rules! unit {
    ($argument:ident) => {
        ()
    };
}
pub(super) use {ignored, unit};

/// The body of a rule for a method that takes `self` or `&self`.
macro_rules! picked {
    ($this:ident.$name:ident($($argument:ident),*), $call:ident, $holder:expr) => {{
        let (ws, replay, block) = (&*$call.cx, Replay::begin(&$call.cx), $call.shadows.0);
        let Some(mirror) = block.mirroring(ws, &$this) else {
            return $crate::rare::rarely(move || {
                let stand_in = StandIn::<T, _, M>::new(ws, block, $this.raw_dim());
                let value = $this.$name($($argument.clone()),*);
                let view = stand_in.view();
                (value, view.$name($($argument),*).shadow(ws, stand_in.lens, $holder), replay)
            });
        };
        let lens = mirror.lens(&$this);
        let value = $this.$name($($argument),*);
        let shadow = value.shadow(ws, lens, $holder);
        (value, shadow, replay)
    }};
}

/// Rules for methods that lend a view, and for their `_mut` forms.
macro_rules! views {
    ($module:ident $module_mut:ident $generics:tt $dim:ty {$(
        fn $name:ident $name_mut:ident [$($own:tt)*] ($($argument:ident: $type:ty),*)
            -> $smaller:ty, where [$($bounds:tt)*];
    )*}) => {
        reading!($module $generics $dim {$(
            fn $name<$($own)* M: Mode>(
                &self,
                $($argument: $type,)*
                call: Call<M, (Block<M>, $(ignored!($argument),)*)>,
            ) -> Done<ArrayView<'_, T, $smaller>, Block<M>, ((), $(unit!($argument),)*)>
            where
                $($bounds)*
            {
                picked!(self.$name($($argument),*), call, Holder::Viewer)
            }
        )*});

        writing!($module_mut $generics $dim {$(
            fn $name_mut<$($own)* M: Mode>(
                &mut self,
                $($argument: $type,)*
                call: Call<M, (Target<M>, $(ignored!($argument),)*)>,
            ) -> Done<ArrayViewMut<'_, T, $smaller>, Block<M>, ((), $(unit!($argument),)*)>
            where
                $($bounds)*
            {
                let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
                let lens = call.shadows.0.open(ws, self).lens(self);
                let value = self.$name_mut($($argument),*);
                let block = lens.block(ws, &value, Holder::Viewer);
                (value, block, replay)
            }
        )*});
    };
}

views!(of_arrays of_mutable_arrays [T: Float, D: Dimension] D {
    fn view view_mut [] () -> D, where [];
    fn slice slice_mut [I: SliceArg<D> + Clone,] (info: I) -> I::OutDim, where [];
    fn slice_axis slice_axis_mut [] (axis: Axis, range: Slice) -> D, where [];
    fn index_axis index_axis_mut [] (axis: Axis, index: usize) -> D::Smaller, where [D: RemoveAxis];
    fn diag diag_mut [] () -> Ix1, where [];
});

views!(of_matrices of_mutable_matrices [T: Float] Ix2 {
    fn row row_mut [] (index: usize) -> Ix1, where [];
    fn column column_mut [] (index: usize) -> Ix1, where [];
});

reading!(rearranged [T: Float, D: Dimension] D {
    fn t<M: Mode>(&self, call: Call<M, (Block<M>,)>) -> Done<ArrayView<'_, T, D>, Block<M>, ((),)> {
        picked!(self.t(), call, Holder::Viewer)
    }

    fn broadcast<E: IntoDimension + Clone, M: Mode>(
        &self,
        shape: E,
        call: Call<M, (Block<M>, Ignored)>,
    ) -> Done<Option<ArrayView<'_, T, E::Dim>>, Outcome<Block<M>>, ((), ())> {
        picked!(self.broadcast(shape), call, Holder::Viewer)
    }
});

writing!(in_pairs [T: Float, D: Dimension] D {
    fn multi_slice_mut<I: SliceArg<D>, J: SliceArg<D>, M: Mode>(
        &mut self,
        info: (I, J),
        call: Call<M, (Target<M>, Ignored)>,
    ) -> Done<
        (ArrayViewMut<'_, T, I::OutDim>, ArrayViewMut<'_, T, J::OutDim>),
        (Block<M>, Block<M>),
        ((), ()),
    > {
        let (ws, replay) = (&*call.cx, Replay::begin(&call.cx));
        let lens = call.shadows.0.open(ws, self).lens(self);
        let (a, b) = self.multi_slice_mut(info);
        let blocks = (lens.block(ws, &a, Holder::Viewer), lens.block(ws, &b, Holder::Viewer));
        ((a, b), blocks, replay)
    }
});

/// Rules for methods that take `self`, and leave its elements where they are.
macro_rules! moves {
    ($module:ident [$($generics:tt)*] $receiver:ty {$(
        fn $name:ident [$($own:tt)*] ($($argument:ident: $type:ty),*)
            -> $output:ty => $shadow:ty $(, where [$($bounds:tt)*])?;
    )*}) => {
        rules_in!($module impl<$($generics)*> $receiver {$(
            fn $name<$($own)* M: Mode>(
                self,
                $($argument: $type,)*
                call: Call<M, (Block<M>, $(ignored!($argument),)*)>,
            ) -> Done<$output, $shadow, ((), $(unit!($argument),)*)>
            $(where $($bounds)*)?
            {
                picked!(self.$name($($argument),*), call, Self::HOLDER)
            }
        )*});
    };
}

moves!(moved [T: Float, D: Dimension, S: Data<Elem = T>] ArrayBase<S, D> {
    fn slice_move [I: SliceArg<D> + Clone,] (info: I) -> ArrayBase<S, I::OutDim> => Block<M>;
    fn slice_axis_move [] (axis: Axis, range: Slice) -> ArrayBase<S, D> => Block<M>;
    fn index_axis_move [] (axis: Axis, index: usize) -> ArrayBase<S, D::Smaller> => Block<M>,
        where [D: RemoveAxis];
    fn insert_axis [] (axis: Axis) -> ArrayBase<S, D::Larger> => Block<M>;
    fn remove_axis [] (axis: Axis) -> ArrayBase<S, D::Smaller> => Block<M>, where [D: RemoveAxis];
    fn reversed_axes [] () -> ArrayBase<S, D> => Block<M>;
    fn permuted_axes [E: IntoDimension<Dim = D> + Clone,] (axes: E) -> ArrayBase<S, D> => Block<M>;
    fn into_diag [] () -> ArrayBase<S, Ix1> => Block<M>;
    fn into_dyn [] () -> ArrayBase<S, IxDyn> => Block<M>;
    fn into_shape_with_order [E: ShapeArg + Clone,] (shape: E)
        -> Result<ArrayBase<S, E::Dim>, ShapeError> => Outcome<Block<M>>;
});

moves!(of_any_rank [T: Float, S: Data<Elem = T>] ArrayBase<S, IxDyn> {
    fn squeeze [] () -> ArrayBase<S, IxDyn> => Block<M>;
});

macro_rules! halves {
    ($($module:ident $view:ident),*) => {$(
        moves!($module ['a, T: Float, D: Dimension] $view<'a, T, D> {
            fn split_at [] (axis: Axis, index: usize)
                -> ($view<'a, T, D>, $view<'a, T, D>) => (Block<M>, Block<M>);
            fn reborrow ['b,] () -> $view<'b, T, D> => Block<M>, where ['a: 'b];
        });
    )*};
}
halves!(halved ArrayView, halved_mutably ArrayViewMut);

rules_in!(retyped impl<T: Float, D: Dimension, S: Data<Elem = T>> ArrayBase<S, D> {
    fn into_dimensionality<E: Dimension, M: Mode>(
        self,
        call: Call<M, (Block<M>,)>,
    ) -> Done<Result<ArrayBase<S, E>, ShapeError>, Outcome<Block<M>>, ((),)> {
        let block = Outcome::success(call.shadows.0);
        (self.into_dimensionality(), block, Replay::begin(&call.cx))
    }

    #[allow(deprecated, reason = "it is still common")]
    fn into_shape<E: IntoDimension + Clone, M: Mode>(
        self,
        shape: E,
        call: Call<M, (Block<M>, Ignored)>,
    ) -> Done<Result<ArrayBase<S, E::Dim>, ShapeError>, Outcome<Block<M>>, ((), ())> {
        picked!(self.into_shape(shape), call, Self::HOLDER)
    }
});

/// Rules for methods that change the shape or the strides of `&mut self`.
macro_rules! in_place {
    ($(fn $name:ident [$($own:tt)*] ($($argument:ident: $type:ty),*);)*) => {
        rules_in!(relaid impl<T: Float, D: Dimension, S: Data<Elem = T>> ArrayBase<S, D> {$(
            fn $name<$($own)* M: Mode>(
                &mut self,
                $($argument: $type,)*
                call: Call<M, (Target<M>, $(ignored!($argument),)*)>,
            ) -> Done<(), (), ((), $(unit!($argument),)*)> {
                let (ws, replay, slot) = (&*call.cx, Replay::begin(&call.cx), call.shadows.0.0);
                let block = match slot.get(ws).mirroring(ws, self) {
                    Some(mirror) => {
                        let lens = mirror.lens(self);
                        self.$name($($argument),*);
                        lens.block(ws, self, Self::HOLDER)
                    }
                    None => {
                        let stand_in = StandIn::<T, D, M>::new(ws, slot.get(ws), self.raw_dim());
                        let mut view = stand_in.view();
                        self.$name($($argument.clone()),*);
                        view.$name($($argument),*);
                        stand_in.lens.block(ws, &view, Self::HOLDER)
                    }
                };
                block.store(ws, slot.0);
                ((), (), replay)
            }
        )*});
    };
}

in_place! {
    fn swap_axes [] (first: usize, second: usize);
    fn invert_axis [] (axis: Axis);
    fn collapse_axis [] (axis: Axis, index: usize);
    fn slice_collapse [I: SliceArg<D> + Clone,] (info: I);
    fn slice_axis_inplace [] (axis: Axis, range: Slice);
}
