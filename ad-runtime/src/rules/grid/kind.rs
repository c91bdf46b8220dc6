//! Where the derivatives of a matrix are kept, as a type.
//!
//! Code may be generic over the storage, and so over the kind. Its twin then has the bounds
//! [`Stored`] and [`Size`], and each rule picks its path with a constant.

use super::Block;
use crate::inlined;
use crate::number::{Cotangent, Mode, Number};
use crate::optional::Optional;
use crate::shadow::{No, Real, Shadow, Yes};

pub trait Kind: Copy + 'static {
    /// The shape of a [`Small`] matrix. Any other has no entries by value.
    const SHAPE: (usize, usize);
    const IS_SMALL: bool;
    type IsSmall: Flag;
    type Shadow<M: Mode>: Shadow<Cot = Self::Numbers<M::Number>>;
    type Numbers<N: Number>: Cotangent;

    /// The shadows that are held by value, column after column.
    fn reals<M: Mode>(shadow: &mut Self::Shadow<M>) -> &mut [Real<M>];
    fn numbers<N: Number>(numbers: &mut Self::Numbers<N>) -> &mut [N];
    fn block<M: Mode>(shadow: &mut Self::Shadow<M>) -> Option<&mut Block<M>>;
}

/// The shadow is a handle to slots in the arena: for a size that only run time knows, and for a
/// view that writes.
#[derive(Clone, Copy)]
pub struct InArena;

impl Kind for InArena {
    const SHAPE: (usize, usize) = (0, 0);
    const IS_SMALL: bool = false;
    type IsSmall = No;
    type Shadow<M: Mode> = Block<M>;
    type Numbers<N: Number> = ();

    #[inline]
    fn reals<M: Mode>(_: &mut Block<M>) -> &mut [Real<M>] {
        &mut []
    }

    #[inline]
    fn numbers<N: Number>((): &mut ()) -> &mut [N] {
        &mut []
    }

    #[inline]
    fn block<M: Mode>(block: &mut Block<M>) -> Option<&mut Block<M>> {
        Some(block)
    }
}

/// The shadow is that of an array of columns, and the cotangent travels by value.
#[derive(Clone, Copy)]
pub struct Small<const ROWS: usize, const COLS: usize>;

impl<const ROWS: usize, const COLS: usize> Kind for Small<ROWS, COLS> {
    const SHAPE: (usize, usize) = (ROWS, COLS);
    const IS_SMALL: bool = true;
    type IsSmall = Yes;
    type Shadow<M: Mode> = [[Real<M>; ROWS]; COLS];
    type Numbers<N: Number> = [[N; ROWS]; COLS];

    #[inline(always)]
    fn reals<M: Mode>(shadow: &mut Self::Shadow<M>) -> &mut [Real<M>] {
        inlined::flattened_mut(shadow)
    }

    #[inline(always)]
    fn numbers<N: Number>(numbers: &mut Self::Numbers<N>) -> &mut [N] {
        inlined::flattened_mut(numbers)
    }

    #[inline]
    fn block<M: Mode>(_: &mut Self::Shadow<M>) -> Option<&mut Block<M>> {
        None
    }
}

/// A matrix crate's storage.
#[diagnostic::on_unimplemented(
    message = "a matrix with the storage `{Self}` cannot be differentiated here",
    note = "in generic code, name `Storage`, or `DefaultAllocator: Allocator<R, C>` for this \
            shape, among the function's own bounds"
)]
pub trait Stored {
    type Kind: Kind;
}

/// A matrix crate's number of rows or columns.
#[diagnostic::on_unimplemented(
    message = "a view with the dimension `{Self}` cannot be differentiated here",
    note = "name this dimension in a bound `DefaultAllocator: Allocator<..>` of the function"
)]
pub trait Size {
    /// The kind of a matrix with this many rows.
    type By<Cols: Size>: Kind;
    /// The kind of a matrix with this many columns.
    type Of<const ROWS: usize>: Kind;
}

/// A `bool` in the type system that decides whether a field takes room.
pub trait Flag: Copy + 'static {
    const IS_SET: bool;
    type Then<T: Copy + 'static>: Optional<T>;
    type Else<T: Copy + 'static>: Optional<T>;
}

pub type If<F, T> = <F as Flag>::Then<T>;
pub type Unless<F, T> = <F as Flag>::Else<T>;

impl Flag for Yes {
    const IS_SET: bool = true;
    type Then<T: Copy + 'static> = (T,);
    type Else<T: Copy + 'static> = ();
}

impl Flag for No {
    const IS_SET: bool = false;
    type Then<T: Copy + 'static> = ();
    type Else<T: Copy + 'static> = (T,);
}
