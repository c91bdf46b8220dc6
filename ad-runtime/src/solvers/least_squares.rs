//! The adapter for `levenberg-marquardt`.

use std::borrow::{Borrow, BorrowMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use levenberg_marquardt::LeastSquaresProblem;
use nalgebra_v0_34::storage::Owned;
use nalgebra_v0_34::{DMatrix, DVector, Dyn};

use super::chart::Chart;
use super::{Parameters, Residuals};
use crate::Flatten;

/// Residuals as a problem for `levenberg-marquardt`.
///
/// The search keeps unit vectors and rotations valid: the solver's own vector has one entry for
/// each way in which they can move. Read the solution with [`parameters`](Self::parameters).
///
/// An `Err` or a `None` ends the search with `TerminationReason::User`. The solver shortens a step
/// that meets a NaN, and the search ends in the same way if the step has become too short to
/// matter.
pub struct LeastSquares<R: Residuals<Input: Parameters>> {
    residuals: R,
    chart: Chart,
    coordinates: DVector<f64>,
    point: <R::Input as ToOwned>::Owned,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// What the latest step found, until the solver asks for it.
    pending: Option<Option<DVector<f64>>>,
    /// The norm of the latest residuals.
    misfit: f64,
    accepted: Option<Accepted>,
}

/// The latest point whose Jacobian was asked for, which the solver does whenever it accepts a step.
struct Accepted {
    coordinates: DVector<f64>,
    /// The norms of the Jacobian's columns.
    slopes: DVector<f64>,
    residual_count: usize,
    misfit: f64,
}

impl Accepted {
    /// Whether a step to `trial` is too short to change the fit. If even that meets a NaN, the
    /// search is at the edge of the domain, where the solver would take its shrinking steps for
    /// convergence.
    fn is_beside(&self, trial: &DVector<f64>) -> bool {
        (trial - &self.coordinates).abs().dot(&self.slopes) <= 1e-6 * self.misfit
    }
}

impl<R: Residuals<Input: Parameters>> LeastSquares<R> {
    /// A search that begins at `start`.
    pub fn new(residuals: R, start: &R::Input) -> Self {
        let chart = Chart::around(start);
        let mut problem = Self {
            residuals,
            coordinates: chart.start().into(),
            chart,
            point: start.to_owned(),
            progress: Mutex::default(),
        };
        // The start itself may be invalid.
        problem.move_to(&problem.params());
        problem
    }

    /// Where the search has got to. After a step that failed, this is the point before it, which
    /// the solver's report describes.
    pub fn parameters(&self) -> &R::Input {
        self.point.borrow()
    }

    #[track_caller]
    fn move_to(&mut self, coordinates: &DVector<f64>) {
        let (expected, found) = (self.chart.dimension(), coordinates.len());
        assert!(
            expected == found,
            "the parameters have {expected} coordinates, but the solver gave {found}"
        );
        self.coordinates.copy_from(coordinates);
        let floats = self.chart.floats(coordinates.as_slice());
        self.point.borrow_mut().copy_from_floats(&floats);
    }

    fn evaluate(&self) -> Option<DVector<f64>> {
        let residuals = DVector::from(self.residuals.__residuals(self.parameters())?);
        self.progress().misfit = residuals.norm();
        Some(residuals)
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<R: Residuals<Input: Parameters>> LeastSquaresProblem<f64, Dyn, Dyn> for LeastSquares<R> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    /// The solver does not take back a step that ends the search, so that is done here.
    fn set_params(&mut self, coordinates: &DVector<f64>) {
        self.move_to(coordinates);
        let mut found = self.evaluate();
        let retreat = self.progress().accepted.as_ref().and_then(|accepted| {
            found.take_if(|found| found.sum().is_nan() && accepted.is_beside(coordinates));
            let goes_on = found.as_ref().map(DVector::len) == Some(accepted.residual_count);
            (!goes_on).then(|| accepted.coordinates.clone())
        });
        if let Some(coordinates) = retreat {
            self.move_to(&coordinates);
        }
        self.progress().pending = Some(found);
    }

    fn params(&self) -> DVector<f64> {
        self.coordinates.clone()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        let pending = self.progress().pending.take();
        pending.unwrap_or_else(|| self.evaluate())
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        let by_floats = self.residuals.__jacobian(self.parameters())?;
        let columns = self.chart.pull(self.coordinates.as_slice(), &by_floats);
        let matrix = DMatrix::from_vec(by_floats.nrows(), self.coordinates.len(), columns);
        let mut progress = self.progress();
        progress.accepted = Some(Accepted {
            coordinates: self.params(),
            slopes: DVector::from_fn(matrix.ncols(), |col, _| matrix.column(col).norm()),
            residual_count: matrix.nrows(),
            misfit: progress.misfit,
        });
        Some(matrix)
    }
}
