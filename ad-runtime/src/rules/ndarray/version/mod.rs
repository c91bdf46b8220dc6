//! The rules for one version of ndarray, which the parent module names `nd`.

/// The call of a user's closure. Only where it is inlined does the mailbox cost nothing.
macro_rules! inlined {
    ($call:expr) => {
        once(
            #[inline(always)]
            || $call,
        )
    };
}

/// Makes a closure `FnOnce` alone. Any other is called once through a shim that is not inlined.
#[inline(always)]
fn once<Y>(closure: impl FnOnce() -> Y) -> impl FnOnce() -> Y {
    closure
}

mod boundary;
mod construction;
mod copies;
mod elements;
mod functions;
mod growth;
mod iteration;
mod linalg;
mod maps;
mod operators;
#[cfg(feature = "rayon")]
mod parallel;
mod reductions;
mod updates;
mod views;
mod zip;

/// The extension traits that carry the rules of methods.
pub mod prelude {
    pub use super::copies::*;
    pub use super::elements::*;
    pub use super::functions::*;
    pub use super::growth::*;
    pub use super::iteration::*;
    pub use super::linalg::*;
    pub use super::maps::*;
    #[cfg(feature = "rayon")]
    pub use super::parallel::*;
    pub use super::reductions::*;
    pub use super::updates::*;
    pub use super::views::*;
    pub use super::zip::*;
}

/// What nearly every file of rules needs.
mod common {
    pub(super) use super::super::nd::{
        self, ArrayBase, ArrayView, ArrayViewMut, Axis, Data, DataMut, DataOwned, Dimension, Ix1,
        Ix2, RemoveAxis, ShapeError,
    };
    pub(super) use super::{Done, Viewed, once};
    pub(super) use crate::rules::grid::{Factor, Replay, ReplayFrom};
    pub(super) use crate::rules::ndarray::engine::*;
    pub(super) use crate::rules::support::*;
}

use common::*;

/// What a rule returns if all cotangents are in the arena. `I` has a `()` for each parameter.
pub type Done<Y, S, I> = (Y, S, Replay<I, Cot<S>>);

/// An array of this version, or a pointer to one.
pub trait Viewed: Array {
    type Dim: Dimension;

    fn __view(&self) -> ArrayView<'_, Self::Element, Self::Dim>;
}

macro_rules! through_pointer {
    ($($pointer:ty),*) => {$(
        impl<A: Viewed + ?Sized> Viewed for $pointer {
            type Dim = A::Dim;

            #[inline]
            fn __view(&self) -> ArrayView<'_, A::Element, A::Dim> {
                A::__view(self)
            }
        }
    )*};
}
through_pointer!(&A, &mut A, Box<A>);

macro_rules! array {
    ([$($generics:tt)*] $array:ty, $holder:expr) => {
        // SAFETY: these are what ndarray itself finds the elements by.
        unsafe impl<$($generics)*> Array for $array {
            type Element = T;
            const HOLDER: Holder = $holder;

            #[inline]
            fn __pointer(&self) -> *const T {
                self.as_ptr()
            }

            #[inline]
            fn __shape(&self) -> &[usize] {
                self.shape()
            }

            #[inline]
            fn __strides(&self) -> &[isize] {
                self.strides()
            }
        }

        impl<$($generics)*> Owning for $array {}

        impl<$($generics)*> Viewed for $array {
            type Dim = D;

            #[inline]
            fn __view(&self) -> ArrayView<'_, T, D> {
                self.view()
            }
        }
    };
}

// No trait tells the storages apart, and code may be generic over them.
array!(
    [T, D: Dimension, S: Data<Elem = T>] ArrayBase<S, D>,
    if std::mem::needs_drop::<S>() { Holder::Owner } else { Holder::Viewer }
);

// SAFETY: it borrows its elements as a shared reference does.
unsafe impl<T, D: Dimension> SharesElements for ArrayView<'_, T, D> {}

impl<D: Dimension, S: DataMut> ArrayMut for ArrayBase<S, D> {
    #[inline]
    fn __unshare(&mut self) {
        self.as_mut_ptr();
    }
}

since_0_17! {
    array!([T, D: Dimension] nd::ArrayRef<T, D>, Holder::Owner);

    impl<T, D: Dimension> ArrayMut for nd::ArrayRef<T, D> {
        #[inline]
        fn __unshare(&mut self) {}
    }
}
