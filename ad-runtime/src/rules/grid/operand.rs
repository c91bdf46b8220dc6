//! A matrix's values joined with its place.

use std::any::TypeId;

use super::direct::Extent;
use super::planes::copy;
use super::{Place, Planes, Saved, Sink};
use crate::kernels::{Layout, Strided, View};
use crate::number::Mode;
use crate::shadow::Float;
use crate::workspace::Workspace;

/// Where a value keeps its entries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    /// Within itself, so it may be `Copy`.
    Inline,
    Heap,
    /// It is a view.
    Borrowed,
}

/// A value that is a matrix of floats underneath, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is differentiated here as if it were a matrix of `f64` or `f32`"
)]
pub trait Dense {
    const IS_REFERENCE: bool = false;
    type Extent: Extent;

    fn __extent(&self) -> Self::Extent;
    fn __values(&self) -> Values<'_>;
    fn __keeping(&self) -> Keeping;
}

macro_rules! through_pointer {
    ($($pointer:ty, $is_reference:expr;)*) => {$(
        impl<D: Dense + ?Sized> Dense for $pointer {
            const IS_REFERENCE: bool = $is_reference;
            type Extent = D::Extent;

            #[inline]
            fn __extent(&self) -> D::Extent {
                D::__extent(self)
            }

            #[inline]
            fn __values(&self) -> Values<'_> {
                D::__values(self)
            }

            #[inline]
            fn __keeping(&self) -> Keeping {
                D::__keeping(self)
            }
        }
    )*};
}
through_pointer!(&D, true; &mut D, false; Box<D>, false;);

/// The entries of a user's matrix.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    Double(View<'a>),
    Single(View<'a, f32>),
}

impl<'a> Values<'a> {
    /// # Safety
    ///
    /// Every entry of the shape must be readable, and stay unchanged, for `'a`.
    #[inline]
    pub unsafe fn from_raw<T: Float>(start: *const T, layout: Layout) -> Self {
        if TypeId::of::<T>() == TypeId::of::<f64>() {
            // SAFETY: by the caller's promise, and the type was just checked.
            Self::Double(unsafe { View::from_raw(start.cast(), layout) })
        } else {
            assert!(TypeId::of::<T>() == TypeId::of::<f32>());
            // SAFETY: as above.
            Self::Single(unsafe { View::from_raw(start.cast(), layout) })
        }
    }

    #[inline]
    pub fn column_of<T: Float>(slice: &'a [T]) -> Self {
        // SAFETY: the entries are those of the slice.
        unsafe { Self::from_raw(slice.as_ptr(), Layout::packed((slice.len(), 1))) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(self, row: usize, col: usize) -> f64 {
        match self {
            Self::Double(view) => view.get(row, col),
            Self::Single(view) => view.get(row, col).into(),
        }
    }

    /// The entries as `f64`, which is a copy if they were not.
    #[inline]
    pub fn wide(self, ws: &'a Workspace) -> View<'a> {
        match self {
            Self::Double(view) => view,
            Self::Single(view) => copy(ws, view),
        }
    }
}

impl Strided for Values<'_> {
    #[inline]
    fn layout(self) -> Layout {
        match self {
            Self::Double(view) => view.layout(),
            Self::Single(view) => view.layout(),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn relaid(self, change: impl Fn(Layout) -> (usize, Layout)) -> Self {
        // SAFETY: by the caller's promise.
        unsafe {
            match self {
                Self::Double(view) => Self::Double(view.relaid(change)),
                Self::Single(view) => Self::Single(view.relaid(change)),
            }
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn copy_to_keep<'w>(ws: &'w Workspace, view: View) -> View<'w> {
    // Fewer floats are not worth looking for among the recent copies. A matrix is often applied
    // again and again, to vectors that are much smaller.
    let worth_sharing = if view.rows().min(view.cols()) > 1 {
        64
    } else {
        512
    };
    let whole = view.over_copy(|floats| match floats.len() >= worth_sharing {
        true => ws.store.keep_shared(floats),
        // SAFETY: it is read from the store that keeps it.
        false => unsafe { ws.store.copy(floats).read(&ws.store) },
    });
    whole.unwrap_or_else(|| copy(ws, view))
}

/// What a statement reads.
#[derive(Clone, Copy)]
pub struct Operand<'a, M> {
    pub place: Place<M>,
    pub values: Values<'a>,
    /// Whether the values stay alive and unchanged until the reverse pass ends.
    pub(super) lasting: bool,
}

impl<'a, M: Mode> Operand<'a, M> {
    #[inline]
    pub fn new(place: Place<M>, values: Values<'a>) -> Self {
        Self {
            place,
            values,
            lasting: false,
        }
    }

    #[inline]
    pub fn constant(values: Values<'a>) -> Self {
        Self::new(Place::constant(values.shape()), values)
    }

    /// # Safety
    ///
    /// If `lasting`, the values must stay alive and unchanged until the reverse pass ends.
    #[inline]
    pub unsafe fn with_lasting(self, lasting: bool) -> Self {
        Self { lasting, ..self }
    }

    /// A constant scalar.
    #[inline]
    pub fn number(value: &'a f64) -> Self {
        Self::constant(Values::column_of(std::slice::from_ref(value)))
    }

    /// An intermediate result, whose value the statements in `define` compute too.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn computed(
        ws: &'a Workspace,
        shape: (usize, usize),
        define: impl FnOnce(Sink<'a, M>),
    ) -> Self {
        let sink = Sink::with_values(ws, shape);
        define(sink);
        sink.into_operand()
    }

    #[inline]
    pub fn varies(self) -> bool {
        self.place.varies()
    }

    /// The value of a scalar, which is a matrix of one entry.
    #[inline]
    pub fn scalar(self) -> f64 {
        self.values.get(0, 0)
    }

    /// The numbers, to read at once.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn numbers(self, ws: &'a Workspace) -> Planes<'a, M::Number> {
        let value = self.values.wide(ws);
        match self.place.perturbations(ws) {
            Some(perturbations) => perturbations.read().with_value(value),
            None => Planes::constant(value),
        }
    }

    /// The values, for the reverse pass. Lasting ones are not copied.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn save_values(self, ws: &Workspace) -> Saved<f64> {
        let value = match self.values {
            Values::Double(view) if self.lasting => view,
            Values::Double(view) => copy_to_keep(ws, view),
            Values::Single(view) => copy(ws, view),
        };
        // SAFETY: the values are in the store, or lasting.
        unsafe { Saved::new(Planes::constant(value)) }
    }

    /// The numbers, for the reverse pass.
    #[inline]
    pub fn save(self, ws: &Workspace) -> Saved<M::Number> {
        let value = self.save_values(ws).read(ws).value();
        let planes = match self.place.perturbations(ws) {
            Some(perturbations) => {
                let copy = perturbations.read().to_scratch(ws).read();
                copy.within(self.layout().band()).with_value(value)
            }
            None => Planes::constant(value),
        };
        // SAFETY: each plane is in the store, or lasting.
        unsafe { Saved::new(planes) }
    }

    /// The same operand with its values copied now, so that several statements share the copy.
    pub fn kept<'w>(self, ws: &'w Workspace) -> Operand<'w, M> {
        let value = self.save_values(ws).read(ws).value();
        Operand {
            place: self.place,
            values: Values::Double(value),
            lasting: true,
        }
    }
}

impl<M: Mode> Strided for Operand<'_, M> {
    #[inline]
    fn layout(self) -> Layout {
        self.place.layout()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn relaid(self, change: impl Fn(Layout) -> (usize, Layout)) -> Self {
        // SAFETY: by the caller's promise.
        let (place, values) = unsafe { (self.place.relaid(&change), self.values.relaid(&change)) };
        Self {
            place,
            values,
            ..self
        }
    }
}
