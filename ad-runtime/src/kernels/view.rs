//! Borrowed matrices. They hold raw pointers, since the gaps in a view may be someone else's.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{Layout, Strided};

/// Entries to read.
#[derive(Clone, Copy)]
pub struct View<'a, T = f64> {
    start: NonNull<T>,
    layout: Layout,
    borrow: PhantomData<&'a Cell<T>>,
}

impl<'a, T: Copy + Default> View<'a, T> {
    /// # Safety
    ///
    /// Every entry of the shape must be readable for `'a`, and change only through a [`ViewMut`].
    #[inline]
    pub unsafe fn from_raw(start: *const T, layout: Layout) -> Self {
        Self {
            start: NonNull::new(start.cast_mut()).unwrap_or(NonNull::dangling()),
            layout,
            borrow: PhantomData,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(self, row: usize, col: usize) -> T {
        if self.layout.holds(row, col) {
            // SAFETY: `holds` checked the shape.
            unsafe { self.pointer(row, col).read() }
        } else {
            T::default()
        }
    }

    #[inline]
    pub fn pointer(self, row: usize, col: usize) -> *const T {
        self.start
            .as_ptr()
            .wrapping_add(self.layout.offset(row, col))
    }

    /// # Safety
    ///
    /// As for [`from_raw`](Self::from_raw), of the entries `offset` further on and for `'b`.
    #[inline]
    pub unsafe fn moved<'b>(self, offset: usize) -> View<'b, T> {
        // SAFETY: by the caller's promise.
        unsafe { View::from_raw(self.start.as_ptr().wrapping_add(offset), self.layout) }
    }
}

impl View<'_> {
    /// The same layout over what `copy` makes of the memory, if it has no gaps by rows or by
    /// columns. `copy` must not write through a [`ViewMut`] that overlaps this view.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn over_copy<'b>(self, copy: impl FnOnce(&[f64]) -> &'b [f64]) -> Option<View<'b>> {
        let len = self.count();
        let whole = Layout::new(self.shape(), self.layout.strides());
        let flipped = Layout::new(
            self.transposed().shape(),
            self.transposed().layout.strides(),
        );
        (whole.is_packed() || flipped.is_packed()).then(|| {
            // SAFETY: the entries fill this memory, which nothing changes during the call.
            let floats = copy(unsafe { std::slice::from_raw_parts(self.start.as_ptr(), len) });
            // SAFETY: the layout reaches no further than `len`.
            unsafe { View::from_raw(floats[..len].as_ptr(), self.layout) }
        })
    }
}

impl<T: Copy + Default> Strided for View<'_, T> {
    #[inline]
    fn layout(self) -> Layout {
        self.layout
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn relaid(self, change: impl Fn(Layout) -> (usize, Layout)) -> Self {
        let (offset, layout) = change(self.layout);
        // SAFETY: by the caller's promise, the entries are among the old.
        unsafe { Self::from_raw(self.start.as_ptr().wrapping_add(offset), layout) }
    }
}

/// Entries to write. Like a `&Cell`, it is shared: views may overlap.
#[derive(Clone, Copy)]
pub struct ViewMut<'a>(View<'a>);

impl<'a> ViewMut<'a> {
    #[inline]
    pub fn new(cells: &'a [Cell<f64>], layout: Layout) -> Self {
        assert!(layout.span() <= cells.len());
        // SAFETY: the entries lie among the cells.
        Self(unsafe { View::from_raw(cells.as_ptr().cast(), layout) })
    }

    /// # Safety
    ///
    /// The entries of `view` must be cells.
    #[inline]
    pub unsafe fn from_view(view: View<'a>) -> Self {
        Self(view)
    }

    #[inline]
    pub fn view(self) -> View<'a> {
        self.0
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(self, row: usize, col: usize) -> f64 {
        self.0.get(row, col)
    }

    #[inline]
    pub fn set(self, row: usize, col: usize, value: f64) {
        if self.0.layout.holds(row, col) {
            // SAFETY: `holds` checked the shape, and the entries are cells.
            unsafe { self.pointer(row, col).write(value) }
        }
    }

    #[inline]
    pub fn add(self, row: usize, col: usize, term: f64) {
        self.set(row, col, self.get(row, col) + term);
    }

    #[inline]
    pub(super) fn pointer(self, row: usize, col: usize) -> *mut f64 {
        self.0.pointer(row, col).cast_mut()
    }
}

impl Strided for ViewMut<'_> {
    #[inline]
    fn layout(self) -> Layout {
        self.0.layout
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn relaid(self, change: impl Fn(Layout) -> (usize, Layout)) -> Self {
        // SAFETY: by the caller's promise.
        Self(unsafe { self.0.relaid(change) })
    }
}
