//! Products and solves for any scalar type, which go to the kernels when it is `f64`.

use std::any::TypeId;
use std::cell::Cell;
use std::marker::PhantomData;

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Matrix, OMatrix, RawStorage, RealField};

use crate::kernels::{self, Band, Layout, Pivots, Strided, View, ViewMut};

/// A view of a nalgebra matrix that may have a band, or be transposed.
pub(super) struct Entries<'a, T> {
    start: *const T,
    layout: Layout,
    borrow: PhantomData<&'a T>,
}

impl<T> Clone for Entries<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Entries<'_, T> {}

impl<T> Strided for Entries<'_, T> {
    fn layout(self) -> Layout {
        self.layout
    }

    unsafe fn relaid(self, change: impl Fn(Layout) -> (usize, Layout)) -> Self {
        let (offset, layout) = change(self.layout);
        Self {
            start: self.start.wrapping_add(offset),
            layout,
            ..self
        }
    }
}

impl<'a, T: RealField> Entries<'a, T> {
    pub(super) fn of<R: Dim, C: Dim>(
        matrix: &'a Matrix<T, R, C, impl RawStorage<T, R, C>>,
    ) -> Self {
        let layout = Layout::new(matrix.shape(), matrix.strides());
        Self {
            start: matrix.as_ptr(),
            layout,
            borrow: PhantomData,
        }
    }

    pub(super) fn get(self, row: usize, col: usize) -> T {
        if self.layout.holds(row, col) {
            // SAFETY: `holds` checked the shape, and the matrix is borrowed.
            unsafe { &*self.start.add(self.layout.offset(row, col)) }.clone()
        } else {
            T::zero()
        }
    }

    /// The kernels' view, where they apply: a diagonal gains nothing from them.
    fn for_kernels(self) -> Option<View<'a>> {
        let applies =
            TypeId::of::<T>() == TypeId::of::<f64>() && self.layout.band() != Band::DIAGONAL;
        // SAFETY: the entries are `f64`, and the matrix is borrowed.
        applies.then(|| unsafe { View::from_raw(self.start.cast(), self.layout) })
    }
}

fn for_kernels<T: RealField, R: Dim, C: Dim>(matrix: &mut OMatrix<T, R, C>) -> ViewMut<'_>
where
    DefaultAllocator: Allocator<R, C>,
{
    assert!(TypeId::of::<T>() == TypeId::of::<f64>());
    let layout = Layout::packed(matrix.shape());
    // SAFETY: `T` was just seen to be `f64`.
    let floats = unsafe { &mut *(std::ptr::from_mut(matrix.as_mut_slice()) as *mut [f64]) };
    ViewMut::new(Cell::from_mut(floats).as_slice_of_cells(), layout)
}

/// `dest += a * b`.
pub(super) fn add_product<T: RealField, R: Dim, C: Dim>(
    dest: &mut OMatrix<T, R, C>,
    a: Entries<T>,
    b: Entries<T>,
) where
    DefaultAllocator: Allocator<R, C>,
{
    if let (Some(a), Some(b)) = (a.for_kernels(), b.for_kernels()) {
        return kernels::add_product(for_kernels(dest), 1.0, a, b);
    }
    b.layout.for_each(|inner, col| {
        let weight = b.get(inner, col);
        for row in a.layout.rows_of(inner) {
            dest[(row, col)] += a.get(row, inner) * weight.clone();
        }
    });
}

/// Replaces `x` by `inverse(a) * x`, where `a` is a triangle with no zero on its diagonal.
pub(super) fn solve_triangular<T: RealField, R: Dim, C: Dim>(
    a: Entries<T>,
    x: &mut OMatrix<T, R, C>,
) where
    DefaultAllocator: Allocator<R, C>,
{
    if let Some(a) = a.for_kernels() {
        return kernels::solve_triangular(a, Pivots::Stored, for_kernels(x));
    }
    let is_upper = a.layout.band() == Band::UPPER;
    for col in 0..x.ncols() {
        for step in (0..a.rows()).map(|step| if is_upper { a.rows() - 1 - step } else { step }) {
            x[(step, col)] /= a.get(step, step);
            let solved = x[(step, col)].clone();
            for row in a.layout.rows_of(step).filter(|&row| row != step) {
                x[(row, col)] -= a.get(row, step) * solved.clone();
            }
        }
    }
}
