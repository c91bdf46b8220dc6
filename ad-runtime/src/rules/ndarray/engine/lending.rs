//! Notes a twin's constant arrays as [lent](crate::workspace::Lent).

use std::ops::Range;

use super::Array;
use crate::shadow::{Constant, Shadow};
use crate::workspace::Workspace;

/// A constant parameter, or a reference to a field of one.
pub struct Lender<'a, T>(pub &'a T);

/// A shared reference to an array, or a view that cannot write.
///
/// # Safety
///
/// Nothing may change its elements for as long as its lifetime lasts.
pub unsafe trait SharesElements: Array {}

// SAFETY: the array is borrowed, and a float has no cell.
unsafe impl<A: Array + ?Sized> SharesElements for &A {}

impl<A: SharesElements> Lender<'_, A> {
    /// `parameter` is the shadow of the parameter.
    #[inline]
    pub fn __lend(&self, parameter: Constant, ws: &Workspace) {
        let lasts = parameter.lasts() && (A::IS_REFERENCE || !ws.lent.is_suspended.get());
        // What lies in a gap may be another view's to change.
        if lasts && ws.records() && is_packed(self.0) {
            // SAFETY: the elements fill these bytes, and last as the parameter does.
            unsafe { ws.lent.note(bytes_of(self.0)) };
        }
    }
}

pub trait LendsNothing {
    #[inline]
    fn __lend(&self, _: Constant, _: &Workspace) {}
}

impl<T> LendsNothing for Lender<'_, T> {}

/// From the lowest element to the end of the highest.
#[inline]
pub(super) fn bytes_of<A: Array>(array: &A) -> Range<usize> {
    let (before, span) = array.__axes().reach();
    let lowest = array.__pointer().wrapping_sub(before);
    lowest.addr()..lowest.wrapping_add(span).addr()
}

fn is_packed(array: &impl Array) -> bool {
    let axes = array.__axes();
    !axes.overlaps() && axes.reach().1 == axes.count()
}
