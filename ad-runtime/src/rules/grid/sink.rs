//! The statements that matrix rules are written in.

use super::direct::{
    Extent, Fixed, Numbers, defer_copy, defer_small_product, defer_total, defer_weighted,
    numbers_at,
};
use super::{Operand, Place, Planes, PlanesMut, Values};
use crate::kernels::{self, Layout, Strided, ViewMut};
use crate::number::{Mode, Number, Rule};
use crate::workspace::Workspace;

/// Up to this many entries, plain loops are done before a kernel has been set up.
const SMALL: usize = 64;

/// Runs `$body` with an extent for `$shape`, which is fixed for a scalar.
macro_rules! with_extent {
    ($shape:expr, |$extent:ident| $body:expr) => {
        match $shape {
            (1, 1) => with_extent!(@ Fixed::<1, 1>, $extent, $body),
            $extent => $body,
        }
    };
    (@ $fixed:expr, $extent:ident, $body:expr) => {{
        let $extent = $fixed;
        $body
    }};
}

/// A matrix that statements add to. Each defers its reverse, so a [`Replay`](super::Replay) must
/// be open. A statement's sources must not overlap its sink.
#[derive(Clone, Copy)]
pub struct Sink<'a, M> {
    pub ws: &'a Workspace,
    pub place: Place<M>,
    /// Present for an intermediate result. A rule's own value comes from the original function.
    values: Option<ViewMut<'a>>,
}

impl<'a, M: Mode> Sink<'a, M> {
    #[inline]
    pub fn new(ws: &'a Workspace, place: Place<M>) -> Self {
        Self {
            ws,
            place,
            values: None,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn with_values(ws: &'a Workspace, shape: (usize, usize)) -> Self {
        let values = PlanesMut::<f64>::zeros(ws, shape).plane(0);
        Self {
            ws,
            place: Place::fresh(ws, shape),
            values,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn into_operand(self) -> Operand<'a, M> {
        let values = Values::Double(self.values.expect("an intermediate has values").view());
        Operand {
            place: self.place,
            values,
            lasting: true,
        }
    }

    /// The planes that the forward pass must compute: none, for most rules at first order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn forward(self) -> Option<PlanesMut<'a, M::Number>> {
        match self.place.perturbations(self.ws) {
            Some(perturbations) => Some(perturbations.with_value(self.values)),
            // SAFETY: there is no second plane.
            None => self
                .values
                .map(|values| unsafe { PlanesMut::new(Some(values), None) }),
        }
    }

    /// Defers `reverse(ws, source's adjoints, this sink's adjoints, saved)`, if `source` varies.
    #[inline(never)]
    pub fn reverse_into(
        self,
        source: Place<M>,
        saved: Operand<M>,
        reverse: impl FnOnce(&Workspace, PlanesMut<M::Number>, Planes<M::Number>, Planes<M::Number>)
        + Copy,
    ) {
        let place = self.place;
        if M::RECORDS && source.varies() {
            saved.save(self.ws).defer(self.ws, move |ws, saved| {
                if let (Some(adjoints), Some(seed)) = (source.adjoints(ws), place.adjoints(ws)) {
                    reverse(ws, adjoints, seed.read(), saved);
                }
            });
        }
    }

    /// `self += factor * source`, where only the source's derivative is known.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add(self, factor: f64, source: Place<M>) {
        assert!(
            self.values.is_none(),
            "an intermediate needs its sources' values"
        );
        if let (Some(dest), Some(source)) = (self.forward(), source.perturbations(self.ws)) {
            dest.add_scaled(factor, source.read());
        }
        self.defer_sum(factor, source);
    }

    /// `self += factor * source`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_operand(self, factor: f64, source: Operand<M>) {
        if let Some(dest) = self.forward() {
            dest.add_scaled(factor, source.numbers(self.ws));
        }
        self.defer_sum(factor, source.place);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn defer_sum(self, factor: f64, source: Place<M>) {
        let place = self.place;
        if !M::RECORDS || !source.varies() {
            return;
        }
        if self.is_small_beside(source) && factor.is_finite() && factor != 0.0 {
            return with_extent!(place.shape(), |extent| defer_copy(
                self.ws,
                extent,
                place.handle(),
                source.handle(),
                factor
            ));
        }
        self.ws.defer(move |ws| {
            if let (Some(adjoints), Some(seed)) = (source.adjoints(ws), place.adjoints(ws)) {
                adjoints.add_scaled(factor, seed.read());
            }
        });
    }

    #[inline]
    fn is_small_beside(self, other: impl Strided) -> bool {
        self.count() <= SMALL && self.is_whole_beside(other)
    }

    #[inline]
    fn is_whole_beside(self, other: impl Strided) -> bool {
        self.shape() == other.shape() && self.layout().is_whole() && other.layout().is_whole()
    }

    /// `self += factor * a * b`, entry by entry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_entrywise(self, factor: f64, a: Operand<M>, b: Operand<M>) {
        if let Some(dest) = self.forward() {
            dest.add_entrywise(factor, a.numbers(self.ws), b.numbers(self.ws));
        }
        self.defer_entrywise(factor, a.place, b);
        self.defer_entrywise(factor, b.place, a);
    }

    /// Defers `source += factor * self * other` on the adjoints, entry by entry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn defer_entrywise(self, factor: f64, source: Place<M>, other: Operand<M>) {
        if !M::RECORDS || !source.varies() {
            return;
        }
        if !self.is_small_beside(source) || !self.is_small_beside(other) {
            return self.reverse_into(source, other, move |_, adjoints, seed, other| {
                adjoints.add_entrywise(factor, seed, other)
            });
        }
        let factor = M::Number::constant(factor);
        with_extent!(self.shape(), |extent| {
            let entry = other.reader(self.ws, extent);
            let weights =
                Numbers::computed(self.ws, extent, |row, col| entry.get(row, col) * factor);
            // SAFETY: the extent is the same.
            unsafe {
                defer_weighted(
                    self.ws,
                    extent,
                    self.place.handle(),
                    source.handle(),
                    weights,
                )
            };
        });
    }

    /// `self += factor * a * a`, entry by entry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_squares(self, factor: f64, a: Operand<M>) {
        if let Some(dest) = self.forward() {
            let a = a.numbers(self.ws);
            dest.add_entrywise(factor, a, a);
        }
        self.defer_entrywise(2.0 * factor, a.place, a);
    }

    /// `self += scalar * a`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_multiple(self, scalar: Operand<M>, a: Operand<M>) {
        if !scalar.varies() {
            self.add_operand(scalar.scalar(), a);
        } else if M::Number::WORDS == 1 && self.is_whole_beside(a) {
            self.add_operand(scalar.scalar(), a);
            let (extent, scalar) = (a.shape(), scalar.place.at(0, 0));
            let weights = Numbers::of(self.ws, extent, a);
            // SAFETY: the extent is the same.
            unsafe { defer_total(self.ws, extent, self.place.handle(), scalar, weights) };
        } else {
            self.add_entrywise(1.0, scalar.repeated(a.shape()), a);
        }
    }

    /// `self += factor * a * b`. By the product rule, the cotangents are `factor` times
    /// `seed * transpose(b)` and `transpose(a) * seed`.
    pub fn add_product(self, factor: f64, a: Operand<M>, b: Operand<M>) {
        if let Some(dest) = self.forward() {
            dest.add_product(self.ws, factor, a.numbers(self.ws), b.numbers(self.ws));
        }
        let is_small = a.count() * b.cols() <= kernels::SMALL_PRODUCT
            && (a.cols(), self.shape()) == (b.rows(), (a.rows(), b.cols()))
            && self.layout().is_whole()
            && a.layout().is_whole()
            && b.layout().is_whole();
        if const { M::Number::WORDS == 1 } && is_small {
            return defer_small_product(self.ws, self.place, factor, a, b);
        }
        self.defer_product(factor, a.place, b);
        self.transposed()
            .defer_product(factor, b.place.transposed(), a.transposed());
    }

    /// Defers `left += factor * self * transpose(right)` on the adjoints.
    #[inline]
    fn defer_product(self, factor: f64, left: Place<M>, right: Operand<M>) {
        self.reverse_into(left, right, move |ws, adjoints, seed, right| {
            adjoints.add_product(ws, factor, seed, right.transposed());
        });
    }

    /// `self += scalar * a * b`.
    pub fn add_scaled_product(self, scalar: Operand<M>, a: Operand<M>, b: Operand<M>) {
        let scaled = |operand| {
            Operand::computed(self.ws, Operand::shape(operand), |out| {
                out.add_multiple(scalar, operand)
            })
        };
        if !scalar.varies() {
            self.add_product(scalar.scalar(), a, b);
        } else if a.count() < b.count() {
            self.add_product(1.0, scaled(a), b);
        } else {
            self.add_product(1.0, a, scaled(b));
        }
    }

    /// `self += R(operands)`, entry by entry. None may have a band.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add_mapped<R: Rule<K>, const K: usize>(self, operands: [Operand<M>; K]) {
        with_extent!(self.shape(), |extent| self
            .add_mapped_over::<R, K>(extent, &operands));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add_mapped_over<R: Rule<K>, const K: usize>(
        self,
        extent: impl Extent,
        operands: &[Operand<M>; K],
    ) {
        let (ws, result) = (self.ws, self.place.handle());
        let mut readers = [operands[0].reader(ws, extent); K];
        for (reader, operand) in readers.iter_mut().zip(operands).skip(1) {
            *reader = operand.reader(ws, extent);
        }
        if let Some(dest) = self.forward() {
            extent.for_each(|row, col| {
                dest.add(
                    row,
                    col,
                    M::Number::apply::<R, K>(numbers_at(&readers, row, col)),
                )
            });
        }
        for (index, operand) in operands.iter().enumerate() {
            if M::RECORDS && operand.varies() {
                let partials = Numbers::computed(ws, extent, |row, col| {
                    let numbers = numbers_at(&readers, row, col);
                    R::partial(index, numbers, M::Number::apply::<R, K>(numbers))
                });
                // SAFETY: the extent is the same.
                unsafe { defer_weighted(ws, extent, result, operand.place.handle(), partials) };
            }
        }
    }

    /// Makes the entries constants.
    pub fn clear(self) {
        let place = self.place;
        if let Some(dest) = self.forward() {
            dest.clear();
        }
        self.ws
            .defer(move |ws| place.adjoints(ws).into_iter().for_each(PlanesMut::clear));
    }

    /// Overwrites the entries with those of `source`.
    pub fn assign(self, source: Place<M>) {
        self.clear();
        self.add(1.0, source);
    }

    /// Overwrites the entries with what `define` adds up, which may read the old ones.
    pub fn replace(self, define: impl FnOnce(Self)) {
        let new = Place::fresh(self.ws, self.shape()).within(self.layout().band());
        define(Self::new(self.ws, new));
        self.assign(new);
    }

    /// `self *= scalar`, as BLAS does it: with zero, old entries that are not finite play no part.
    pub fn rescale(self, old: Operand<M>, scalar: Operand<M>) {
        if scalar.scalar() == 0.0
            && !(scalar.varies() && kernels::is_finite(old.values.wide(self.ws)))
        {
            self.clear();
        } else if scalar.varies() || scalar.scalar() != 1.0 {
            self.replace(|new| new.add_multiple(scalar, old));
        }
    }

    /// A sink of one entry, seen as many: statements on it add up all of theirs.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn summing(self, like: impl Strided) -> Self {
        self.repeated(like.shape())
    }
}

impl<M: Mode> Strided for Sink<'_, M> {
    #[inline]
    fn layout(self) -> Layout {
        self.place.layout()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn relaid(self, change: impl Fn(Layout) -> (usize, Layout)) -> Self {
        // SAFETY: by the caller's promise.
        unsafe {
            let values = self.values.map(|values| values.relaid(&change));
            Self {
                place: self.place.relaid(&change),
                values,
                ..self
            }
        }
    }
}
