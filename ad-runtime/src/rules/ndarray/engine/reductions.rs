//! Products and variances, of a whole array or of its lanes.

use super::term::Saved;
use super::{Major, Slots, Term};
use crate::number::{Heading, Number, Rule};
use crate::rules::float::rule;
use crate::rules::support::*;

#[derive(Clone, Copy)]
pub enum Statistic {
    Product,
    /// With so many degrees of freedom taken off.
    Variance(f64),
    Deviation(f64),
}

impl Statistic {
    /// The statistic of `lane`. Its partials go to the end of `partials`.
    fn of<N: Number>(self, lane: &[N], partials: &mut Vec<N>) -> N {
        let (start, constant) = (partials.len(), N::constant);
        let (Self::Variance(ddof) | Self::Deviation(ddof)) = self else {
            // The factors before times those after, which is exact where some are zero.
            let (mut before, mut after) = (constant(1.0), constant(1.0));
            for &factor in lane {
                partials.push(before);
                before = before * factor;
            }
            for (partial, &factor) in partials[start..].iter_mut().zip(lane).rev() {
                (*partial, after) = (*partial * after, after * factor);
            }
            return before;
        };
        let (count, dof) = (lane.len() as f64, constant(lane.len() as f64 - ddof));
        // Measuring from an element leaves no rounding where all are equal.
        let shifted = lane.iter().map(|&x| x - lane[0]);
        let mean = shifted.clone().fold(N::ZERO, N::add) / constant(count);
        partials.extend(shifted.map(|x| x - mean));
        let deviations = &mut partials[start..];
        let variance = deviations.iter().fold(N::ZERO, |sum, &x| sum + x * x) / dof;
        let (mut result, mut weight) = (variance, constant(2.0) / dof);
        if let Self::Deviation(_) = self {
            if variance.value() == 0.0 {
                return deviation_at_origin(deviations, dof.value());
            }
            result = N::apply::<rule::sqrt, 1>([variance]);
            weight = weight * rule::sqrt::partial(0, [variance], result);
        }
        deviations.iter_mut().for_each(|x| *x = x.scale(weight));
        result
    }
}

/// A norm of the `deviations`, whose values are all zero. Each is replaced by its partial.
fn deviation_at_origin<N: Number>(deviations: &mut [N], dof: f64) -> N {
    let (heading, mut norm) = (Heading::of(deviations.iter().copied()), N::ZERO);
    for deviation in deviations {
        let partial = heading.partial(*deviation) * N::constant(dof.sqrt().recip());
        norm.accumulate(deviation.select(partial));
        *deviation = partial;
    }
    norm
}

/// Writes the statistic of each lane along `axis`, or of all elements, to the new slots `out`.
pub fn reduce<M: Mode>(
    ws: &Workspace,
    out: &Slots<M>,
    statistic: Statistic,
    term: &Term<M>,
    axis: Option<usize>,
) {
    let (axes, count) = (term.axes(), term.axes().count());
    if count == 0 {
        return;
    }
    let (layout, len) = match axis {
        Some(axis) => (axes.by_lanes(axis), axes[axis].len),
        None => (axes.packed(), count),
    };
    let (saved, mut partials) = (term.save_as(ws, layout), Vec::with_capacity(count));
    let lanes = saved.read(ws);
    let results = ws.store.keep(count / len, |lane| {
        statistic.of(&lanes[lane * len..][..len], &mut partials)
    });
    out.set_perturbations(ws, &Saved::new(results, out.axes.in_order(Major::Row)));
    let out = axis.map_or_else(|| out.clone(), |axis| out.with_axis(axis));
    out.defer_weighted(
        ws,
        &term.slots,
        &Saved::new(ws.store.copy(&partials), saved.axes),
    );
}
