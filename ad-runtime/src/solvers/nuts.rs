//! The adapter for `nuts-rs`.

use std::collections::HashMap;
use std::fmt::Debug;

use nuts_rs::{CpuLogpFunc, CpuMathError, HasDims, LogpError, rand::Rng};

use super::flat::{Failure, Scratch};
use super::{Objective, Parameters};
use crate::tangent::Constraints;

/// An objective as a log density for `nuts-rs`.
///
/// An `Err`, a `None` or a NaN is a recoverable error, which the sampler counts as a divergence.
pub struct LogDensity<O: Objective<Input: Parameters>> {
    objective: O,
    scratch: Scratch<O::Input>,
}

impl<O: Objective<Input: Parameters>> LogDensity<O> {
    /// `shape` gives the lengths, the variants and the constants of the parameters.
    ///
    /// # Panics
    ///
    /// If the parameters hold a unit vector, a rotation or an affine map. Their floats are not
    /// free, and a density over them depends on a measure that only the model can choose.
    #[track_caller]
    pub fn new(objective: O, shape: &O::Input) -> Self {
        assert!(
            Constraints::of(shape).runs.is_empty(),
            "cannot sample a unit vector, a rotation or an affine map; sample free floats, build \
             it from them in the closure, and add the logarithm of that map's Jacobian determinant"
        );
        Self {
            objective,
            scratch: Scratch::new(shape),
        }
    }
}

impl LogpError for Failure {
    fn is_recoverable(&self) -> bool {
        !matches!(self, Self::WrongLength { .. })
    }
}

impl<O: Objective<Input: Parameters>> HasDims for LogDensity<O> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        // The sampler's own vectors have the first name, and a stored `Vec<f64>` the second.
        let size = |name: &str| (name.to_owned(), self.scratch.dimension as u64);
        ["unconstrained_parameter", "dim"].map(size).into()
    }
}

impl<O: Objective<Input: Parameters, Error: Debug>> CpuLogpFunc for LogDensity<O> {
    type LogpError = Failure;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        self.scratch.dimension
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        let value = self.scratch.evaluate(&self.objective, position, gradient)?;
        Failure::check(gradient).map(|()| value)
    }

    fn expand_vector<R: Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}
