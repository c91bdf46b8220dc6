//! First-order reverses on a few entries, where setting up a kernel would cost more than running it.
//!
//! Each says whether it applied. They are meant to be inlined into a rule, where the sizes of fixed
//! matrices are constants and the tests fold away.

use super::{Operand, Place, Sink};
use crate::kernels::{Strided, strong_product};
use crate::number::{Mode, Number};

const VECTOR: usize = 4;
const MATRIX: usize = 16;

impl<M: Mode> Sink<'_, M> {
    /// Defers `source += weight * self` on the adjoints, entry by entry. `weight` is given each
    /// entry of `values`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn defer_small_weights(
        self,
        source: Place<M>,
        values: Operand<M>,
        weight: impl Fn(f64) -> f64,
    ) -> bool {
        let len = source.count();
        if M::Number::WORDS > 1
            || len > MATRIX
            || source.shape() != self.shape()
            || source.shape() != values.shape()
        {
            return false;
        }
        let (Some(to), Some(from), Some(entries)) = (
            source.layout.step(),
            self.layout().step(),
            values.values.unrolled(),
        ) else {
            return false;
        };
        if source.varies() {
            let weight = |index: usize| weight(entries.get(index, 0));
            if len <= VECTOR {
                self.defer_weights::<VECTOR>(source, [to, from], weight);
            } else {
                self.defer_weights::<MATRIX>(source, [to, from], weight);
            }
        }
        true
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn defer_weights<const ROOM: usize>(
        self,
        source: Place<M>,
        steps: [u32; 2],
        weight: impl Fn(usize) -> f64,
    ) {
        let (to, from, len) = (source.start, self.place.start, source.count());
        let weights: [f64; ROOM] =
            std::array::from_fn(|index| if index < len { weight(index) } else { 0.0 });
        self.ws.defer(move |ws| {
            for (index, &weight) in weights.iter().enumerate().take(len) {
                let seed = ws.arena.get(from.offset(index * steps[1] as usize));
                ws.arena.add(
                    to.offset(index * steps[0] as usize),
                    strong_product(seed, weight),
                );
            }
        });
    }

    /// Defers `left += factor * self * transpose(right)` on the adjoints.
    #[inline]
    pub(super) fn defer_small_product(
        self,
        factor: f64,
        left: Place<M>,
        right: Operand<M>,
    ) -> bool {
        let ((rows, cols), inner, place) = (self.shape(), left.cols(), self.place);
        let is_dense = [self.layout(), left.layout, right.layout()]
            .iter()
            .all(|layout| layout.is_whole());
        let is_small = rows.max(cols).max(inner) <= VECTOR
            && (left.rows(), right.shape()) == (rows, (inner, cols));
        if M::Number::WORDS > 1 || !is_dense || !is_small {
            return false;
        }
        if M::RECORDS && left.varies() {
            let weights = self.ws.store.keep(inner * cols, |index| {
                factor * right.values.get(index % inner, index / inner)
            });
            self.ws.defer(move |ws| {
                // SAFETY: they were kept by this call.
                let weights = unsafe { weights.read(&ws.store) };
                for col in 0..place.cols() {
                    for row in 0..place.rows() {
                        let seed = ws.arena.get(place.at(row, col).0);
                        for (step, &weight) in weights[col * left.cols()..][..left.cols()]
                            .iter()
                            .enumerate()
                        {
                            ws.arena
                                .add(left.at(row, step).0, strong_product(seed, weight));
                        }
                    }
                }
            });
        }
        true
    }
}
