//! The chain rule through [`Constraint::project`], for a solver whose vector holds all the floats.

use crate::number::{Dual, Number};
use crate::tangent::{Constraint, Constraints};

/// `floats`, moving along one of them.
fn along<N: Number>(floats: &[N], moving: usize) -> Vec<Dual<N>> {
    let dual = |(index, &float)| Dual::new(float, N::constant(f64::from(index == moving)));
    floats.iter().enumerate().map(dual).collect()
}

/// The gradient by the floats `at`, from the `gradient` by their projection.
fn pulled<N: Number>(constraint: Constraint, at: &[N], gradient: &[f64]) -> Vec<N> {
    let partial = |moving| {
        let mut floats = along(at, moving);
        constraint.project(&mut floats);
        let terms = gradient.iter().zip(floats);
        terms.fold(N::ZERO, |sum, (&weight, float)| {
            sum + float.slope.select(N::constant(weight))
        })
    };
    (0..at.len()).map(partial).collect()
}

impl Constraints {
    /// Turns a gradient by the projection of `at` into one by `at`.
    pub(super) fn pull(&self, at: &[f64], gradient: &mut [f64]) {
        for (run, constraint) in &self.runs {
            let pulled = pulled(*constraint, &at[run.clone()], &gradient[run.clone()]);
            gradient[run.clone()].copy_from_slice(&pulled);
        }
    }

    /// The same for a Hessian `h`: `transpose(j) * h * j` for the projection's Jacobian `j`, plus
    /// the projection's own curvature, weighted by the `gradient` by the projection.
    pub(super) fn pull_hessian(&self, at: &[f64], gradient: &[f64], hessian: &mut [Vec<f64>]) {
        hessian.iter_mut().for_each(|row| self.pull(at, row));
        for col in 0..at.len() {
            let mut column: Vec<f64> = hessian.iter().map(|row| row[col]).collect();
            self.pull(at, &mut column);
            for (row, entry) in hessian.iter_mut().zip(column) {
                row[col] = entry;
            }
        }
        for (run, constraint) in &self.runs {
            for (moving, row) in hessian[run.clone()].iter_mut().enumerate() {
                let moved = along(&at[run.clone()], moving);
                let curvature = pulled(*constraint, &moved, &gradient[run.clone()]);
                for (entry, term) in row[run.clone()].iter_mut().zip(curvature) {
                    *entry += term.slope;
                }
            }
        }
    }
}
