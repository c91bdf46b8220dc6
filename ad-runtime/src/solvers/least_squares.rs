//! The adapter for `levenberg-marquardt`.

use std::borrow::{Borrow, BorrowMut};

use levenberg_marquardt::LeastSquaresProblem;
use nalgebra_v0_34::storage::Owned;
use nalgebra_v0_34::{DMatrix, DVector, Dyn};

use super::{Parameters, Residuals};
use crate::Flatten;

/// Residuals as a problem for `levenberg-marquardt`.
///
/// An `Err` or a `None` ends the search with `TerminationReason::User`, and a NaN with `Numerical`.
pub struct LeastSquares<R: Residuals<Input: Parameters>> {
    residuals: R,
    point: <R::Input as ToOwned>::Owned,
}

impl<R: Residuals<Input: Parameters>> LeastSquares<R> {
    /// A search that begins at `start`.
    pub fn new(residuals: R, start: &R::Input) -> Self {
        Self {
            residuals,
            point: start.to_owned(),
        }
    }

    /// Where the search has got to.
    pub fn parameters(&self) -> &R::Input {
        self.point.borrow()
    }
}

impl<R: Residuals<Input: Parameters>> LeastSquaresProblem<f64, Dyn, Dyn> for LeastSquares<R> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, floats: &DVector<f64>) {
        self.point.borrow_mut().copy_from_floats(floats.as_slice());
    }

    fn params(&self) -> DVector<f64> {
        self.parameters().to_floats().into()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        self.residuals
            .__residuals(self.parameters())
            .map(DVector::from)
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        let matrix = self.residuals.__jacobian(self.parameters())?;
        Some(DMatrix::from_fn(
            matrix.nrows(),
            matrix.ncols(),
            |row, column| matrix[(row, column)],
        ))
    }
}
