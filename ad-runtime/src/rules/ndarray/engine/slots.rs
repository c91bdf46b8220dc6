//! The statements that the rules of arrays are written in.
//!
//! Each broadcasts its operands against each other, the destination included, which then adds up
//! what falls on one slot. Each defers its reverse, so a `Deferred` must be open.

use std::any::TypeId;
use std::cell::Cell;
use std::ops::Range;

use super::axes::{Panel, panels, walk};
use super::term::Saved;
use super::{Axes, Major, strips};
use crate::number::Number;
use crate::rules::support::*;

/// The slot of each element of an array, or null for a constant.
#[derive(Clone)]
pub struct Slots<M: Mode> {
    first: At<Real<M>>,
    pub axes: Axes,
}

/// Whether the forward pass has perturbations to compute.
pub const fn perturbs<M: Mode>() -> bool {
    M::Number::WORDS > 1
}

impl<M: Mode> Slots<M> {
    #[inline]
    pub fn new(first: At<Real<M>>, axes: Axes) -> Self {
        Self { first, axes }
    }

    /// One slot, as an array with no axes.
    #[inline]
    pub fn scalar(slot: At<Real<M>>) -> Self {
        Self::new(slot, Axes::default())
    }

    /// The slots of a sequence of `len` floats.
    pub fn of_seq(seq: Seq<Real<M>>, len: usize) -> Self {
        Self::new(seq.at(0), Axes::new(&[len], |_| 1))
    }

    /// New slots, laid out so.
    pub fn fresh(ws: &Workspace, axes: Axes) -> Self {
        let (before, span) = axes.reach();
        Self::new(Seq::fresh(span, ws).at(before), axes)
    }

    #[inline]
    pub fn varies(&self) -> bool {
        !self.first.0.is_null()
    }

    #[inline]
    pub fn at(&self, offset: isize) -> At<Real<M>> {
        match self.varies() {
            true => shifted(self.first, offset),
            false => At::CONSTANT,
        }
    }

    /// The slot of each element, the last index running fastest.
    pub fn iter(&self) -> impl Iterator<Item = At<Real<M>>> {
        self.axes.offsets().map(|offset| self.at(offset))
    }

    /// The same first slot, with other axes.
    pub fn reshaped(&self, axes: Axes) -> Self {
        Self::new(self.first, axes)
    }

    pub fn with_axis(&self, axis: usize) -> Self {
        self.reshaped(self.axes.with_axis(axis))
    }

    /// Those whose index along `axis` is in `range`.
    pub fn part(&self, axis: usize, range: Range<usize>) -> Self {
        let first = match range.is_empty() {
            true => self.first,
            false => self.at(range.start as isize * self.axes[axis].stride),
        };
        Self::new(first, self.axes.with_len(axis, range.len()))
    }

    /// Adds `term` to the perturbation at `offset`.
    #[inline]
    pub(super) fn perturb(&self, ws: &Workspace, offset: isize, term: M::Number) {
        let slot = self.at(offset);
        slot.set(Real::of(slot.get(ws).number(&0.0_f64) + term), ws);
    }

    /// `self += factor * source`. The two must not overlap.
    pub fn add(&self, ws: &Workspace, factor: f64, source: &Self) {
        if !source.varies() {
            return;
        }
        let weight = M::Number::constant(factor);
        if perturbs::<M>() {
            walk([&self.axes, &source.axes], |[to, from]| {
                let term = source.at(from).get(ws).number(&0.0_f64);
                self.perturb(
                    ws,
                    to,
                    if factor == 1.0 {
                        term
                    } else {
                        term.select(weight)
                    },
                );
            });
        }
        if !M::RECORDS {
            return;
        }
        let (out, from) = (self.first, source.first);
        panels([&self.axes, &source.axes, &Axes::default()], &mut |panel| {
            ws.defer(move |ws| match factor.is_finite() && factor != 0.0 {
                true => pull(ws, &panel, [out, from], &[weight], |seed, _| seed * weight),
                false => pull(ws, &panel, [out, from], &[weight], M::Number::select),
            });
        });
    }

    /// Fills these new slots with the layers of `source` that `indices` pick along `axis`.
    pub fn select(&self, ws: &Workspace, source: &Self, axis: usize, indices: &[usize]) {
        if indices.is_empty() {
            return;
        }
        let (out, from) = (self.first, source.first);
        let strides = [self, source].map(|slots| slots.axes[axis].stride);
        let kept = ws.store.keep(indices.len(), |at| indices[at] as f64);
        let layers = [self, source].map(|slots| slots.axes.with_len(axis, 1));
        panels(layers.each_ref(), &mut |panel| {
            let for_each_pair = move |ws: &Workspace, visit: fn(&Workspace, [At<Real<M>>; 2])| {
                // SAFETY: they were kept by this call.
                for (to, &index) in (0..).zip(unsafe { kept.read(&ws.store) }) {
                    let out = shifted(out, to * strides[0]);
                    let from = shifted(from, index as isize * strides[1]);
                    panel.run(panel.inner.strides, |[own, other]| {
                        visit(ws, [shifted(out, own), shifted(from, other)]);
                    });
                }
            };
            if perturbs::<M>() {
                for_each_pair(ws, |ws, [out, from]| out.set(from.get(ws), ws));
            }
            ws.defer(move |ws| {
                for_each_pair(ws, |ws, [out, from]| from.deposit(out.withdraw(ws), ws));
            });
        });
    }

    /// The reverse alone of `self += weights * source`.
    pub(super) fn defer_weighted(&self, ws: &Workspace, source: &Self, weights: &Saved<M::Number>) {
        if !M::RECORDS || !source.varies() {
            return;
        }
        let (out, from, kept) = (self.first, source.first, weights.kept);
        panels(
            [&self.axes, &source.axes, &weights.axes],
            &mut |mut panel| {
                panel.offsets[2] += weights.first;
                ws.defer(move |ws| {
                    // SAFETY: the weights were kept by the call that is being reversed.
                    let weights = unsafe { kept.read(&ws.store) };
                    pull(ws, &panel, [out, from], weights, M::Number::select);
                });
            },
        );
    }

    /// The reverse alone of `self *= weights`.
    pub(super) fn defer_rescaled(&self, ws: &Workspace, weights: &Saved<M::Number>) {
        if !M::RECORDS || !self.varies() {
            return;
        }
        let (out, kept) = (self.first, weights.kept);
        panels([&self.axes, &weights.axes], &mut |mut panel| {
            panel.offsets[1] += weights.first;
            ws.defer(move |ws| {
                // SAFETY: as above.
                let weights = unsafe { kept.read(&ws.store) };
                if let Some(weights) = plain(weights) {
                    let (reach, mut panel) = (panel.reach(0), panel);
                    panel.offsets[0] -= reach.start;
                    return strips::rescale(&panel, window(ws, out, reach), weights);
                }
                panel.run(panel.inner.strides, |[at, weight]| {
                    let slot = window(ws, out, at..at + 1);
                    Real::<M>::add(slot, Real::<M>::take(slot).select(weights[weight as usize]));
                });
            });
        });
    }

    /// Gives each slot the perturbation of a number.
    pub(super) fn set_perturbations(&self, ws: &Workspace, numbers: &Saved<M::Number>) {
        if perturbs::<M>() {
            let read = numbers.reader(ws);
            walk([&self.axes, &numbers.axes], |[to, from]| {
                self.at(to).set(Real::of(read(from)), ws);
            });
        }
    }

    /// Makes constants of the elements, as overwriting them does.
    pub fn clear(&self, ws: &Workspace) {
        if perturbs::<M>() {
            walk([&self.axes], |[at]| self.at(at).set(Real::CONSTANT, ws));
        }
        let out = self.first;
        panels([&self.axes], &mut |panel| {
            ws.defer(move |ws| {
                panel.run(panel.inner.strides, |[at]| {
                    _ = shifted(out, at).withdraw(ws)
                });
            });
        });
    }

    /// `self = source`. The two must not overlap.
    pub fn assign(&self, ws: &Workspace, source: &Self) {
        self.clear(ws);
        self.add(ws, 1.0, source);
    }

    /// A copy that a `Vec` may own, where the last index runs fastest.
    pub fn to_seq(&self, ws: &Workspace) -> Seq<Real<M>> {
        if !self.varies() {
            return Seq::CONSTANT;
        }
        let seq = Seq::fresh(self.axes.count(), ws);
        Self::new(seq.at(0), self.axes.in_order(Major::Row)).add(ws, 1.0, self);
        seq
    }

    /// A copy in new slots, laid out so.
    pub fn copied(&self, ws: &Workspace, axes: Axes) -> Self {
        if !self.varies() {
            return Self::new(At::CONSTANT, axes);
        }
        let copy = Self::fresh(ws, axes);
        copy.add(ws, 1.0, self);
        copy
    }
}

#[inline]
fn shifted<M: Mode>(slot: At<Real<M>>, offset: isize) -> At<Real<M>> {
    At::new(slot.0.offset((offset * Real::<M>::WORDS as isize) as usize))
}

#[inline]
fn window<M: Mode>(ws: &Workspace, first: At<Real<M>>, reach: Range<isize>) -> &[Cell<f64>] {
    let (start, words) = (
        shifted(first, reach.start).0,
        reach.len() * Real::<M>::WORDS,
    );
    ws.arena.window(start, words).expect("the slots vary")
}

/// The same memory, if the numbers are plain floats.
#[inline]
pub(super) fn plain<N: Number>(numbers: &[N]) -> Option<&[f64]> {
    // SAFETY: the types are the same.
    (TypeId::of::<N>() == TypeId::of::<f64>())
        .then(|| unsafe { &*(std::ptr::from_ref(numbers) as *const [f64]) })
}

/// Adds `term(adjoint of out, weight)` to the adjoints of `source`.
#[inline]
fn pull<M: Mode>(
    ws: &Workspace,
    panel: &Panel<3>,
    [out, source]: [At<Real<M>>; 2],
    weights: &[M::Number],
    term: impl Fn(M::Number, M::Number) -> M::Number + Copy,
) {
    let (width, reach) = (Real::<M>::WORDS, [0, 1, 2].map(|array| panel.reach(array)));
    let [seeds, adjoints] = [(out, 0), (source, 1)].map(|(at, k)| window(ws, at, reach[k].clone()));
    let weights = &weights[reach[2].start as usize..reach[2].end as usize];
    let panel = Panel {
        offsets: std::array::from_fn(|array| panel.offsets[array] - reach[array].start),
        ..*panel
    };
    if let Some(weights) = plain(weights) {
        return strips::add_weighted(&panel, [seeds, adjoints], weights);
    }
    panel.run(panel.inner.strides, |offsets| {
        let [from, to, weight] = offsets.map(|offset| offset as usize);
        let (seed, slot) = (
            &seeds[from * width..][..width],
            &adjoints[to * width..][..width],
        );
        let seed = M::Number::from_words(&|word| seed[word].get(), 0);
        Real::<M>::add(slot, term(seed, weights[weight]));
    });
}
