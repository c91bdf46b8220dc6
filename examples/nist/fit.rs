//! The Levenberg-Marquardt method, on exact Jacobians.

use nalgebra::{DMatrix, DVector};

use crate::models::residuals;
use crate::problem::{Estimate, Problem};

pub fn fit(problem: &Problem) -> Result<Vec<Estimate>, String> {
    let mut current = Linearisation::at(problem, DVector::from_column_slice(&problem.start))
        .ok_or("the model or its Jacobian is degenerate at the starting point")?;
    let mut damping = 1e-3;
    for _ in 0..2000 {
        let trial = Linearisation::at(problem, &current.b + current.step(damping));
        match trial.filter(|trial| trial.improves_on(&current)) {
            Some(trial) => (current, damping) = (trial, damping / 5.0),
            None if damping > 1e12 => return Ok(current.estimates()),
            None => damping = (damping * 4.0).max(1e-16),
        }
    }
    Err("the fit did not converge".into())
}

/// The problem near `b`, with the Jacobian factored as `U S V^T D`, where `D` has its columns' norms.
struct Linearisation {
    b: DVector<f64>,
    cost: f64,
    freedom: usize,
    singular_values: DVector<f64>,
    /// `D^-1 V`.
    directions: DMatrix<f64>,
    /// `U^T r`: the part of the residuals that a step could remove.
    removable: DVector<f64>,
}

impl Linearisation {
    fn at(problem: &Problem, b: DVector<f64>) -> Option<Linearisation> {
        let (r, jacobian) =
            residuals::value_and_jacobian(b.as_slice(), problem.model, &problem.observations);
        let (r, jacobian): (_, DMatrix<f64>) = (DVector::from_vec(r), jacobian.into());
        let scales = jacobian.column_iter().map(|column| column.norm().recip());
        let scales = DMatrix::from_diagonal(&DVector::from_iterator(b.len(), scales));
        let scaled = jacobian * &scales;
        if !scaled.iter().chain(&r).all(|entry| entry.is_finite()) {
            return None;
        }
        let svd = scaled.svd(true, true);
        Some(Linearisation {
            cost: r.norm_squared(),
            freedom: r.len() - b.len(),
            singular_values: svd.singular_values,
            directions: scales * svd.v_t?.transpose(),
            removable: svd.u?.tr_mul(&r),
            b,
        })
    }

    fn step(&self, damping: f64) -> DVector<f64> {
        let length = |s: f64, r: f64| -s * r / (s * s + damping);
        &self.directions * self.singular_values.zip_map(&self.removable, length)
    }

    /// Near the minimum, changes in the cost drown in rounding while the parameters still lack half
    /// their digits. From there on the gradient judges.
    fn improves_on(&self, other: &Linearisation) -> bool {
        if (self.cost - other.cost).abs() > 1e-10 * other.cost {
            self.cost < other.cost
        } else {
            self.removable.norm() < other.removable.norm()
        }
    }

    /// The deviations are the roots of the diagonal of `s^2 (J^T J)^-1`.
    fn estimates(&self) -> Vec<Estimate> {
        let noise = (self.cost / self.freedom as f64).sqrt();
        let estimate = |(i, &value): (usize, &f64)| {
            let row = self.directions.row(i).transpose();
            let deviation = noise * row.component_div(&self.singular_values).norm();
            Estimate { value, deviation }
        };
        self.b.iter().enumerate().map(estimate).collect()
    }
}
