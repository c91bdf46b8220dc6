//! The slots, values and saved numbers that loops over an extent reach.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::Extent;
use crate::inlined;
use crate::kernels::{self, Layout, Strided, View, ViewMut};
use crate::number::{Mode, Number};
use crate::rules::grid::{Operand, Place, Values};
use crate::shadow::{Real, Shadow};
use crate::workspace::{Address, Workspace};

/// A [`Place`] with no band, less its shape.
#[derive(Clone, Copy)]
pub struct Handle<M> {
    pub start: Address,
    pub strides: [u32; 2],
    mode: PhantomData<M>,
}

impl<M: Mode> Place<M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn handle(self) -> Handle<M> {
        debug_assert!(self.layout.is_whole());
        let (down, across) = self.layout.strides();
        Handle {
            start: self.start,
            strides: [down as u32, across as u32],
            mode: PhantomData,
        }
    }
}

impl<M: Mode> Handle<M> {
    pub const NULL: Self = Self {
        start: Address::NULL,
        strides: [0; 2],
        mode: PhantomData,
    };

    /// The slots, until the next allocation in the arena; `None` for a constant or an empty matrix.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn cells<E: Extent>(self, ws: &Workspace, extent: E) -> Option<Cells<'_, M, E>> {
        let (rows, cols) = extent.get();
        let (down, across) = (self.strides[0] as usize, self.strides[1] as usize);
        let last = rows.checked_sub(1)? * down + cols.checked_sub(1)? * across;
        let words = ws.arena.slot(self.start, (last + 1) * Real::<M>::WORDS)?;
        Some(Cells {
            words,
            strides: (down, across),
            extent,
            mode: PhantomData,
        })
    }

    /// The same slots, known to have no gaps: loops over them then need no strides.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn packed(self, extent: impl Extent) -> Self {
        Self {
            strides: [1, extent.get().0 as u32],
            ..self
        }
    }
}

/// Slots whose bounds have been checked once for all.
#[derive(Clone, Copy)]
pub struct Cells<'w, M, E> {
    words: &'w [Cell<f64>],
    strides: (usize, usize),
    extent: E,
    mode: PhantomData<M>,
}

impl<'w, M: Mode, E: Extent> Cells<'w, M, E> {
    /// A loop over the same extent loses the check.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slot(self, row: usize, col: usize) -> &'w [Cell<f64>] {
        assert!(row < self.extent.get().0 && col < self.extent.get().1);
        let first = self.extent.offset(self.strides, row, col) * Real::<M>::WORDS;
        // SAFETY: the words reach to the last slot of the extent.
        unsafe { self.words.get_unchecked(first..first + Real::<M>::WORDS) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn adjoint(self, row: usize, col: usize) -> M::Number {
        M::Number::from_words(&|word| self.slot(row, col)[word].get(), 0)
    }

    /// Returns the adjoint and leaves zero.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn withdraw(self, row: usize, col: usize) -> M::Number {
        M::Number::from_words(&|word| inlined::take(&self.slot(row, col)[word]), 0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn deposit(self, row: usize, col: usize, term: M::Number) {
        Real::<M>::add(self.slot(row, col), term);
    }

    /// The slot's perturbation, on `value`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn perturbed(self, row: usize, col: usize, value: f64) -> M::Number {
        let words = &self.slot(row, col)[Real::<M>::ADJOINT_WORDS..];
        M::Number::from_words(
            &|word| {
                if word == 0 {
                    value
                } else {
                    words[word - 1].get()
                }
            },
            0,
        )
    }

    /// Gives the slot the perturbation of `number`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn perturb(self, row: usize, col: usize, number: M::Number) {
        for (word, cell) in self.slot(row, col)[Real::<M>::ADJOINT_WORDS..]
            .iter()
            .enumerate()
        {
            cell.set(number.word(word + 1));
        }
    }

    /// Adds `factor` times `weights` to the adjoints.
    ///
    /// # Safety
    ///
    /// As for [`Numbers::reader`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn deposit_multiple(self, factor: M::Number, weights: Numbers<M::Number>) {
        let extent = self.extent;
        // SAFETY: by the caller's promise.
        let weight = unsafe { weights.reader(extent) };
        if const { M::Number::WORDS > 1 || E::IS_FIXED } {
            extent.for_each(|row, col| self.deposit(row, col, factor.select(weight(row, col))));
        } else if extent.entries() <= FEW && factor.value().is_normal() {
            extent.for_each(|row, col| self.deposit(row, col, factor * weight(row, col)));
        } else {
            // SAFETY: by the caller's promise.
            kernels::add_scaled(self.view(), factor.value(), unsafe { weights.view(extent) });
        }
    }

    /// The sum of the adjoints times `weights`.
    ///
    /// # Safety
    ///
    /// As for [`Numbers::reader`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn weighted_total(self, weights: Numbers<M::Number>) -> M::Number {
        let extent = self.extent;
        // SAFETY: by the caller's promise.
        unsafe {
            if const { M::Number::WORDS == 1 && !E::IS_FIXED } {
                return Number::constant(kernels::strong_dot(
                    self.view().view(),
                    weights.view(extent),
                ));
            }
            let weight = weights.reader(extent);
            total(extent, |row, col| {
                self.adjoint(row, col).select(weight(row, col))
            })
        }
    }

    /// The adjoints of a first-order pass.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn view(self) -> ViewMut<'w> {
        let layout = Layout::with_strides(
            self.extent.get(),
            [self.strides.0 as u32, self.strides.1 as u32],
        );
        // SAFETY: the words are cells, and reach to the last slot.
        unsafe { ViewMut::from_view(View::from_raw(self.words.as_ptr().cast(), layout)) }
    }
}

/// The numbers of an operand, until the next allocation in the arena.
#[derive(Clone, Copy)]
pub struct Reader<'a, M, E> {
    values: Values<'a>,
    cells: Option<Cells<'a, M, E>>,
    extent: E,
}

impl<'a, M: Mode> Operand<'a, M> {
    /// The operand must have this extent, and no band.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn reader<E: Extent>(self, ws: &'a Workspace, extent: E) -> Reader<'a, M, E> {
        assert!(self.values.shape() == extent.get());
        debug_assert!(self.values.layout().is_whole());
        let cells = if const { M::Number::WORDS > 1 } {
            self.place.handle().cells(ws, extent)
        } else {
            None
        };
        Reader {
            values: self.values,
            cells,
            extent,
        }
    }
}

impl<M: Mode, E: Extent> Reader<'_, M, E> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(self, row: usize, col: usize) -> M::Number {
        assert!(row < self.extent.get().0 && col < self.extent.get().1);
        // SAFETY: the values have this extent.
        let value = unsafe {
            match self.values {
                Values::Double(view) => *view.pointer(row, col),
                Values::Single(view) => f64::from(*view.pointer(row, col)),
            }
        };
        match self.cells {
            Some(cells) if const { M::Number::WORDS > 1 } => cells.perturbed(row, col, value),
            _ => M::Number::constant(value),
        }
    }
}

/// A matrix saved for the reverse pass, less its shape.
#[derive(Clone, Copy)]
pub struct Numbers<N> {
    start: NonNull<N>,
    pub strides: [u32; 2],
}

/// So few entries are quicker to copy than to borrow or share, and to loop over than to hand to a
/// kernel.
const FEW: usize = 36;

impl<N: Number> Numbers<N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn computed(
        ws: &Workspace,
        extent: impl Extent,
        entry: impl Fn(usize, usize) -> N,
    ) -> Self {
        let (rows, start) = (extent.get().0, ws.store.reserve::<N>(extent.entries()));
        // SAFETY: there is room for each entry.
        extent.for_each(|row, col| unsafe { start.add(row + col * rows).write(entry(row, col)) });
        Self {
            start,
            strides: [1, rows as u32],
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of<M: Mode<Number = N>, E: Extent>(
        ws: &Workspace,
        extent: E,
        operand: Operand<M>,
    ) -> Self {
        if const { N::WORDS > 1 } || (E::IS_FIXED || !operand.lasting) && extent.entries() <= FEW {
            let reader = operand.reader(ws, extent);
            return Self::computed(ws, extent, |row, col| reader.get(row, col));
        }
        Self::of_values(ws, extent.get(), operand)
    }

    /// For a first-order pass.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of_values<M: Mode>(ws: &Workspace, extent: (usize, usize), operand: Operand<M>) -> Self {
        let view = operand.save_values(ws).read(ws).value();
        assert!(view.shape() == extent && view.layout().is_whole());
        let (down, across) = view.layout().strides();
        let start = NonNull::new(view.pointer(0, 0).cast_mut()).expect("a view is never null");
        Self {
            start: start.cast(),
            strides: [down as u32, across as u32],
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn strides<E: Extent>(self, extent: E) -> (usize, usize) {
        if E::IS_FIXED && extent.entries() <= FEW {
            (1, extent.get().0)
        } else {
            (self.strides[0] as usize, self.strides[1] as usize)
        }
    }

    /// # Safety
    ///
    /// They must have been saved with this extent, or one that it [runs over](super::Run), in a
    /// workspace that is still alive.
    #[inline]
    pub unsafe fn reader<E: Extent>(self, extent: E) -> impl Fn(usize, usize) -> N + Copy {
        let strides = self.strides(extent);
        move |row, col| {
            assert!(row < extent.get().0 && col < extent.get().1);
            // SAFETY: by the caller's promise, the entry is one that was saved.
            unsafe { self.start.add(extent.offset(strides, row, col)).read() }
        }
    }

    /// The numbers of a first-order pass.
    ///
    /// # Safety
    ///
    /// As for [`reader`](Self::reader), during `'w`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn view<'w>(self, extent: impl Extent) -> View<'w> {
        // SAFETY: by the caller's promise, and a number starts with its value.
        unsafe {
            View::from_raw(
                self.start.as_ptr().cast(),
                Layout::new(extent.get(), self.strides(extent)),
            )
        }
    }
}

/// The sum of `term` over an extent.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn total<N: Number>(extent: impl Extent, mut term: impl FnMut(usize, usize) -> N) -> N {
    let mut sum = N::ZERO;
    extent.for_each(|row, col| sum.accumulate(term(row, col)));
    sum
}
