//! Factorisations whose factors are themselves wanted.

use std::array::from_fn;

use super::{Operand, Place, Planes, PlanesMut, Values};
use crate::kernels::{self, Band, Strided};
use crate::number::{Mode, Number};
use crate::workspace::Workspace;

/// The derivative of a matrix's `K` factors, both ways, in terms of the factors alone.
pub trait Factorisation<const K: usize>: Copy + 'static {
    /// Whether the matrix is symmetric, and read from its lower triangle. The methods see all of
    /// it.
    const IS_SYMMETRIC: bool = false;

    /// Whether a second derivative must see cotangents that are all zero, to tell if they were
    /// used.
    const WATCHES_SEEDS: bool = false;

    /// How the factors change when the matrix changes by `slope`.
    fn push<'w, N: Number>(
        self,
        ws: &'w Workspace,
        factors: [Planes<N>; K],
        slope: Planes<N>,
    ) -> [PlanesMut<'w, N>; K];

    /// The matrix's cotangent, given those of the factors.
    fn pull<'w, N: Number>(
        self,
        ws: &'w Workspace,
        factors: [Planes<N>; K],
        seeds: [Planes<N>; K],
    ) -> PlanesMut<'w, N>;
}

/// The factors of `matrix`, whose `values` are known, each with new slots.
pub fn factored<'w, M: Mode, F: Factorisation<K>, const K: usize>(
    ws: &'w Workspace,
    matrix: Place<M>,
    rule: F,
    values: [Values; K],
) -> [Operand<'w, M>; K] {
    let factors =
        values.map(|values| Planes::<M::Number>::constant(values.wide(ws)).to_scratch(ws));
    let places = values.map(|values| match matrix.varies() {
        true => Place::<M>::fresh(ws, values.shape()),
        false => Place::constant(values.shape()),
    });
    if let Some(perturbations) = matrix.perturbations(ws) {
        lift(ws, rule, factors, perturbations.read());
        for (place, factor) in places.iter().zip(factors) {
            place
                .perturbations(ws)
                .into_iter()
                .for_each(|dest| dest.add_scaled(1.0, factor.read()));
        }
    }
    let saved = factors.map(PlanesMut::saved);
    ws.defer(move |ws| {
        let Some(adjoints) = matrix.adjoints(ws) else {
            return;
        };
        let seeds = places.map(|place| {
            place
                .adjoints(ws)
                .expect("the factors vary with the matrix")
                .read()
        });
        let is_watched = F::WATCHES_SEEDS && M::Number::WORDS > 1;
        if !is_watched && seeds.iter().all(|seed| seed.is_zero()) {
            return;
        }
        let pulled = rule
            .pull(ws, saved.map(|factor| factor.read(ws)), seeds)
            .read();
        if F::IS_SYMMETRIC {
            adjoints.within(Band::LOWER).add_scaled(1.0, pulled);
            adjoints
                .within(Band::below(1))
                .add_scaled(1.0, pulled.transposed());
        } else {
            adjoints.add_scaled(1.0, pulled);
        }
    });
    from_fn(|index| Operand {
        place: places[index],
        values: Values::Double(factors[index].read().value()),
        lasting: true,
    })
}

/// Fills in the factors' perturbations, from the innermost out. The words from `known` to twice
/// that are the derivatives of the words before them, along one more direction.
fn lift<N: Number, F: Factorisation<K>, const K: usize>(
    ws: &Workspace,
    rule: F,
    factors: [PlanesMut<N>; K],
    matrix: Planes<N>,
) {
    let copy_plane = |to: PlanesMut<N>, to_word, from: Planes<N>, from_word| {
        if let (Some(to), Some(from)) = (to.plane(to_word), from.plane(from_word)) {
            kernels::assign(to, from);
        }
    };
    for known in (0..N::WORDS.ilog2()).map(|level| 1 << level) {
        let slope = PlanesMut::zeros(ws, matrix.shape());
        for word in 0..known {
            copy_plane(slope, word, matrix, known + word);
            if F::IS_SYMMETRIC {
                copy_plane(
                    slope.within(Band::above(1)),
                    word,
                    matrix.transposed(),
                    known + word,
                );
            }
        }
        let changes = rule.push(ws, factors.map(PlanesMut::read), slope.read());
        for (factor, change) in factors.into_iter().zip(changes) {
            (0..known).for_each(|word| copy_plane(factor, known + word, change.read(), word));
        }
    }
}
