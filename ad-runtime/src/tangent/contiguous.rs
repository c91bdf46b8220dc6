//! Another crate's container, seen as the slice inside it.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::boundary::{Boundary, Gather, Life};
use super::flatten::Reader;
use super::{Differentiable, Flatten};
use crate::number::Mode;
use crate::protocol::Length;
use crate::shadow::{Seq, Shadowed};
use crate::workspace::Workspace;

/// Makes another crate's container differentiable, if it is a slice of `T` underneath.
///
/// It dereferences to that slice, so differentiated code can index it and call the methods of
/// slices, but not the container's own. Its tangent is a `Vec`.
///
/// ```
/// use ad_runtime::{Contiguous, Differentiable};
///
/// let mut state = Contiguous::new(Box::<[f64]>::from([1.0, 2.0]));
/// state.step_along(&vec![1.0, 0.0], 0.5);
/// assert_eq!(*state.into_inner(), [1.5, 2.0]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Contiguous<C, T = f64>(C, PhantomData<[T]>);

impl<C: AsRef<[T]> + AsMut<[T]>, T> Contiguous<C, T> {
    /// Wraps `container`, whose `as_ref` and `as_mut` must give the same elements.
    pub fn new(container: C) -> Self {
        Self(container, PhantomData)
    }

    /// The container.
    pub fn inner(&self) -> &C {
        &self.0
    }

    /// Gives the container back.
    pub fn into_inner(self) -> C {
        self.0
    }
}

impl<C: AsRef<[T]>, T> Deref for Contiguous<C, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.0.as_ref()
    }
}

impl<C: AsRef<[T]> + AsMut<[T]>, T> DerefMut for Contiguous<C, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        self.0.as_mut()
    }
}

impl<C: AsRef<[T]>, T> Length for Contiguous<C, T> {
    #[inline]
    fn length(&self) -> usize {
        self.len()
    }
}

impl<C, T: Shadowed<M>, M: Mode> Shadowed<M> for Contiguous<C, T> {
    type Shadow = Seq<T::Shadow>;
}

impl<C: AsRef<[T]> + AsMut<[T]>, T: Flatten> Flatten for Contiguous<C, T> {
    const __HAS_FLOATS: bool = T::__HAS_FLOATS;

    #[inline]
    fn __read(&self, reader: &mut impl Reader) {
        self[..].__read(reader);
    }

    #[inline]
    fn __write(&mut self, source: &mut &[f64]) {
        self[..].__write(source);
    }
}

super::sequence::tangent_of_slice!([C: AsRef<[T]> + AsMut<[T]>] Contiguous<C, T>);
