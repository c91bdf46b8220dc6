//! Seeing a value or a tangent as a list of floats.

use std::fmt::{Debug, Display};

use super::{Constraint, Constraints};
use crate::shadow::Sharing;

/// A value or a tangent whose floats can be copied to and from a slice, which is how solvers and
/// Jacobians see it.
///
/// The order is that of fields and elements. A value and its tangent have the same order, and
/// integers, text and skipped fields have no place in it.
///
/// ```
/// use ad_runtime::Flatten;
///
/// let mut model = (vec![1.0, 2.0], 7_usize, Some(3.0_f32));
/// assert_eq!(model.to_floats(), [1.0, 2.0, 3.0]);
/// model.copy_from_floats(&[4.0, 5.0, 6.0]);
/// assert_eq!(model, (vec![4.0, 5.0], 7, Some(6.0)));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not differentiable",
    note = "derive `Differentiable` for it, or make it a constant: leave a parameter out of \
            `wrt(..)`, and mark a field `#[differentiable(skip)]`",
    note = "the types of nalgebra, ndarray and num-complex need ad-runtime's feature of that name"
)]
pub trait Flatten {
    /// How many floats there are.
    fn float_count(&self) -> usize {
        Shape::of(self).floats
    }

    /// The floats, in a new `Vec`.
    fn to_floats(&self) -> Vec<f64> {
        let mut floats = Vec::with_capacity(self.float_count());
        self.__read(&mut floats);
        floats
    }

    /// Copies the floats into `floats`.
    ///
    /// # Panics
    ///
    /// If its length is not [`float_count`](Self::float_count).
    #[track_caller]
    fn copy_to_floats(&self, mut floats: &mut [f64]) {
        check_length(self.float_count(), floats.len());
        self.__read(&mut floats);
    }

    /// Overwrites the floats, and keeps the shape. Those of a unit vector, a rotation or an affine
    /// map are then made valid, as the solvers' adapters do.
    ///
    /// # Panics
    ///
    /// If the length of `floats` is not [`float_count`](Self::float_count), or some of the value's
    /// floats are behind a shared reference.
    #[track_caller]
    fn copy_from_floats(&mut self, mut floats: &[f64]) {
        let constraints = Constraints::of(self);
        check_length(constraints.float_count, floats.len());
        if constraints.runs.is_empty() {
            self.__write(&mut floats);
        } else {
            self.__write(&mut &constraints.projected(floats)[..]);
        }
    }

    /// False if no value of the type holds a float, so that there is nothing to visit.
    #[doc(hidden)]
    const __HAS_FLOATS: bool = true;

    /// True if no hand-written `Clone` can be involved, so that a clone needs no checking.
    #[doc(hidden)]
    const __CLONES_EXACTLY: bool = !Self::__HAS_FLOATS;

    #[doc(hidden)]
    const __SHARING: Sharing = Sharing::Nothing;

    /// Shows `reader` the floats and the shape. A value and its tangent must show the same shape.
    #[doc(hidden)]
    fn __read(&self, reader: &mut impl Reader);

    /// Takes the floats from the front of `source`.
    #[doc(hidden)]
    fn __write(&mut self, source: &mut &[f64]);

    #[doc(hidden)]
    #[inline]
    fn __read_all(values: &[Self], reader: &mut impl Reader)
    where
        Self: Sized,
    {
        values.iter().for_each(|value| value.__read(reader));
    }

    #[doc(hidden)]
    #[inline]
    fn __write_all(values: &mut [Self], source: &mut &[f64])
    where
        Self: Sized,
    {
        values.iter_mut().for_each(|value| value.__write(source));
    }
}

#[track_caller]
fn check_length(floats: usize, slice: usize) {
    assert!(
        floats == slice,
        "the value holds {floats} floats, but the slice has length {slice}"
    );
}

#[doc(hidden)]
pub trait Reader: Sized {
    fn floats(&mut self, floats: &[f64]);

    /// A length, or the index of a variant.
    #[inline]
    fn extent(&mut self, _: usize) {}

    /// Comes before floats that are valid only together. A tangent has none.
    #[inline]
    fn constraint(&mut self, _: Constraint) {}

    /// A field, or a position in a tuple.
    #[inline]
    fn part<T: Flatten + ?Sized>(&mut self, _name: &str, value: &T) {
        value.__read(self);
    }

    /// The value that a map holds for `key`.
    #[inline]
    fn entry<T: Flatten + ?Sized>(&mut self, _key: &dyn Debug, value: &T) {
        value.__read(self);
    }

    /// What a pointer leads to, which several values may share.
    #[inline]
    fn shared<T: Flatten + ?Sized>(&mut self, target: &T) {
        target.__read(self);
    }

    #[inline]
    fn elements<T: Flatten>(&mut self, values: &[T]) {
        T::__read_all(values, self);
    }
}

impl Reader for Vec<f64> {
    #[inline]
    fn floats(&mut self, floats: &[f64]) {
        self.extend_from_slice(floats);
    }
}

impl Reader for &mut [f64] {
    #[inline]
    fn floats(&mut self, floats: &[f64]) {
        let (front, rest) = std::mem::take(self).split_at_mut(floats.len());
        front.copy_from_slice(floats);
        *self = rest;
    }
}

/// A 64-bit hash, which lets two things be compared without walking them side by side.
#[derive(Clone, Copy, Default, PartialEq)]
struct Digest(u64);

impl Digest {
    #[inline]
    fn absorb(&mut self, word: u64) {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let product = u128::from((self.0 ^ word).wrapping_add(ODD)) * u128::from(ODD);
        self.0 = product as u64 ^ (product >> 64) as u64;
    }
}

/// A digest of a value for a comparison with its clone.
struct Likeness(Digest, Depth);

#[derive(Clone, Copy)]
enum Depth {
    /// What is shared counts by its address.
    Shallow,
    Deep,
}

impl Reader for Likeness {
    #[inline]
    fn floats(&mut self, floats: &[f64]) {
        // One digest would wait for each product in turn.
        let (groups, rest) = floats.as_chunks::<4>();
        if !groups.is_empty() {
            let mut lanes = [self.0; 4];
            for group in groups {
                (0..4).for_each(|lane| lanes[lane].absorb(group[lane].to_bits()));
            }
            lanes.iter().for_each(|lane| self.0.absorb(lane.0));
        }
        rest.iter().for_each(|float| self.0.absorb(float.to_bits()));
    }

    #[inline]
    fn extent(&mut self, extent: usize) {
        self.0.absorb(extent as u64);
    }

    #[inline]
    fn shared<T: Flatten + ?Sized>(&mut self, target: &T) {
        match self.1 {
            Depth::Shallow => {
                self.extent(std::ptr::from_ref(target).addr());
                self.extent(size_of_val(target));
            }
            Depth::Deep => target.__read(self),
        }
    }
}

/// Whether two values have the same shape and bits, which tells a plain `Clone` from one that
/// computes.
#[inline]
pub fn same_floats<T: Flatten + ?Sized>(a: &T, b: &T) -> bool {
    let digest = |value: &T, depth| {
        let mut likeness = Likeness(Digest::default(), depth);
        value.__read(&mut likeness);
        likeness.0
    };
    let agree = |depth| digest(a, depth) == digest(b, depth);
    agree(Depth::Shallow) || agree(Depth::Deep)
}

/// The lengths and variants of a value, in a form that outlives it and takes no heap.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Shape {
    floats: usize,
    extents: Digest,
}

impl Shape {
    #[inline]
    /// The shape of `value`.
    pub fn of<T: Flatten + ?Sized>(value: &T) -> Self {
        let mut shape = Self::default();
        value.__read(&mut shape);
        shape
    }

    /// Panics unless `tangent`, which the message calls `name`, has this shape.
    #[inline]
    #[track_caller]
    pub fn check<T: Flatten + ?Sized>(self, tangent: &T, name: impl Display) {
        let found = Self::of(tangent);
        if found != self {
            mismatch(self.floats, found.floats, &name);
        }
    }
}

#[cold]
#[track_caller]
fn mismatch(expected: usize, found: usize, name: &dyn Display) -> ! {
    assert!(
        expected == found,
        "{name} holds {found} floats, but the value it belongs to holds {expected}"
    );
    panic!(
        "{name} and its value both hold {found} floats, but their lengths, keys or variants differ"
    )
}

impl Reader for Shape {
    #[inline]
    fn floats(&mut self, floats: &[f64]) {
        self.floats += floats.len();
    }

    #[inline]
    fn extent(&mut self, extent: usize) {
        self.extents.absorb(extent as u64);
    }
}
