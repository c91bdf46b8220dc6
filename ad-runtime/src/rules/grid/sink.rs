//! The statements that matrix rules are written in.

use super::{Operand, Place, Planes, PlanesMut, Values};
use crate::kernels::{self, Layout, Strided, ViewMut};
use crate::number::{Mode, Number, Rule};
use crate::workspace::Workspace;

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

    pub(super) fn with_values(ws: &'a Workspace, shape: (usize, usize)) -> Self {
        let values = PlanesMut::<f64>::zeros(ws, shape).plane(0);
        Self {
            ws,
            place: Place::fresh(ws, shape),
            values,
        }
    }

    pub(super) fn into_operand(self) -> Operand<'a, M> {
        let values = Values::Double(self.values.expect("an intermediate has values").view());
        Operand {
            place: self.place,
            values,
            lasting: true,
        }
    }

    /// The planes that the forward pass must compute: none, for most rules at first order.
    #[inline]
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
        let is_flat = place.shape() == source.shape()
            && place.layout.is_packed()
            && source.layout.is_packed();
        if M::Number::WORDS == 1 && is_flat && factor.is_finite() && factor != 0.0 {
            // The commonest statement, with a third of the record and none of the set-up.
            let (from, to, len) = (place.start, source.start, place.count());
            return self.ws.defer(move |ws| {
                if let (Some(from), Some(to)) =
                    (ws.arena.window(from, len), ws.arena.window(to, len))
                {
                    to.iter()
                        .zip(from)
                        .for_each(|(to, from)| to.set(to.get() + factor * from.get()));
                }
            });
        }
        self.ws.defer(move |ws| {
            if let (Some(adjoints), Some(seed)) = (source.adjoints(ws), place.adjoints(ws)) {
                adjoints.add_scaled(factor, seed.read());
            }
        });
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
        if !self.defer_small_weights(source, other, |entry| factor * entry) {
            self.reverse_into(source, other, move |_, adjoints, seed, other| {
                adjoints.add_entrywise(factor, seed, other)
            });
        }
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
        if scalar.varies() {
            self.add_entrywise(1.0, scalar.repeated(a.shape()), a);
        } else {
            self.add_operand(scalar.scalar(), a);
        }
    }

    /// `self += factor * a * b`.
    #[inline]
    pub fn add_product(self, factor: f64, a: Operand<M>, b: Operand<M>) {
        if let Some(dest) = self.forward() {
            dest.add_product(self.ws, factor, a.numbers(self.ws), b.numbers(self.ws));
        }
        self.defer_product(factor, a.place, b);
        self.transposed()
            .defer_product(factor, b.place.transposed(), a.transposed());
    }

    /// Defers `left += factor * self * transpose(right)` on the adjoints.
    #[inline]
    fn defer_product(self, factor: f64, left: Place<M>, right: Operand<M>) {
        if !self.defer_small_product(factor, left, right) {
            self.reverse_into(left, right, move |ws, adjoints, seed, right| {
                adjoints.add_product(ws, factor, seed, right.transposed());
            });
        }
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

    /// `self += R(operands)`, entry by entry.
    pub fn add_mapped<R: Rule<K>, const K: usize>(self, operands: [Operand<M>; K]) {
        let (place, layout) = (self.place, self.layout());
        if let Some(dest) = self.forward() {
            let numbers = operands.map(|operand| operand.numbers(self.ws));
            layout.for_each(|row, col| {
                dest.add(
                    row,
                    col,
                    M::Number::apply::<R, K>(numbers.map(|plane| plane.get(row, col))),
                );
            });
        }
        let sources = operands.map(|operand| operand.place);
        if !M::RECORDS || !sources.iter().any(|source| source.varies()) {
            return;
        }
        let saved = operands.map(|operand| operand.save(self.ws));
        self.ws.defer(move |ws| {
            let Some(seeds) = place.adjoints(ws) else {
                return;
            };
            let adjoints = sources.map(|source| source.adjoints(ws));
            layout.for_each(|row, col| {
                let numbers = saved.map(|saved| saved.read(ws).get(row, col));
                let (seed, result) = (seeds.get(row, col), M::Number::apply::<R, K>(numbers));
                for (index, adjoints) in adjoints.iter().enumerate() {
                    if let Some(adjoints) = adjoints {
                        adjoints.add(row, col, seed.select(R::partial(index, numbers, result)));
                    }
                }
            });
        });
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
    #[inline]
    pub fn summing(self, like: impl Strided) -> Self {
        self.repeated(like.shape())
    }
}

impl<M: Mode> Strided for Sink<'_, M> {
    #[inline]
    fn layout(self) -> Layout {
        self.place.layout()
    }

    #[inline]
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
