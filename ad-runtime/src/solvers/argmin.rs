//! The adapter for `argmin`.

use std::fmt::Debug;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use argmin::core::{
    CostFunction, Error, Executor, Gradient, Hessian, OptimizationResult, Solver, State,
    TerminationReason,
};

use super::flat::{Failure, Scratch};
use super::{Objective, Parameters};
use crate::tangent::Constraints;

/// An objective as a problem for `argmin`, whose parameter and gradient are `Vec<f64>` and whose
/// Hessian is `Vec<Vec<f64>>`.
///
/// Asking for the cost and the gradient at one point takes one evaluation. An `Err`, a `None` or a
/// NaN becomes an `argmin` error that holds a [`Failure`]. Some solvers swallow it, so start them
/// with [`run`](Self::run).
///
/// The objective sees a point as `copy_from_floats` reads it, with unit vectors and rotations made
/// valid, and the derivatives include that step.
pub struct Argmin<O: Objective<Input: Parameters>> {
    objective: O,
    constraints: Constraints,
    latest: Mutex<Latest<O::Input>>,
    /// That of the latest request. It outlives the problem, which a solver drops when it swallows
    /// one.
    failure: Arc<Mutex<Option<Failure>>>,
}

struct Latest<X: Parameters + ?Sized> {
    scratch: Scratch<X>,
    point: Vec<f64>,
    /// `None` until an evaluation at `point` has succeeded.
    value: Option<f64>,
    gradient: Vec<f64>,
}

impl<O: Objective<Input: Parameters, Error: Debug>> Argmin<O> {
    /// `shape` gives the lengths, the variants and the constants of the parameters.
    pub fn new(objective: O, shape: &O::Input) -> Self {
        let scratch = Scratch::new(shape);
        let gradient = vec![0.0; scratch.dimension];
        let latest = Mutex::new(Latest {
            scratch,
            point: Vec::new(),
            value: None,
            gradient,
        });
        Self {
            objective,
            constraints: Constraints::of(shape),
            latest,
            failure: Arc::default(),
        }
    }

    /// Runs `solver` from the state that `configure` sets up.
    ///
    /// # Errors
    ///
    /// Those of `Executor::run`, and the [`Failure`] that made the solver give up. L-BFGS on its
    /// own returns `Ok` then, with the last point that it accepted.
    pub fn run<S: Solver<Self, I>, I: State>(
        self,
        solver: S,
        configure: impl FnOnce(I) -> I,
    ) -> Result<OptimizationResult<Self, S, I>, Error> {
        let failure = Arc::clone(&self.failure);
        let result = Executor::new(self, solver).configure(configure).run()?;
        match (result.state.get_termination_reason(), lock(&failure).take()) {
            (Some(TerminationReason::SolverExit(_)), Some(failure)) => Err(failure.into()),
            _ => Ok(result),
        }
    }

    /// Runs `work` on the latest evaluation, and remembers if it fails.
    fn attempt<Y>(
        &self,
        work: impl FnOnce(&mut Latest<O::Input>) -> Result<Y, Failure>,
    ) -> Result<Y, Error> {
        let result = work(&mut lock(&self.latest));
        *lock(&self.failure) = result.as_ref().err().cloned();
        Ok(result?)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // An evaluation that panicked has left no value behind.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<X: Parameters + ?Sized> Latest<X> {
    fn at(
        &mut self,
        objective: &impl Objective<Input = X, Error: Debug>,
        point: &[f64],
    ) -> Result<f64, Failure> {
        let bits = |float: &f64| float.to_bits();
        if let Some(value) = self.value
            && self.point.iter().map(bits).eq(point.iter().map(bits))
        {
            return Ok(value);
        }
        self.value = None;
        point.clone_into(&mut self.point);
        let value = self
            .scratch
            .evaluate(objective, point, &mut self.gradient)?;
        Ok(*self.value.insert(value))
    }
}

impl<O: Objective<Input: Parameters, Error: Debug>> CostFunction for Argmin<O> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, point: &Vec<f64>) -> Result<f64, Error> {
        self.attempt(|latest| latest.at(&self.objective, point))
    }
}

impl<O: Objective<Input: Parameters, Error: Debug>> Gradient for Argmin<O> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, point: &Vec<f64>) -> Result<Vec<f64>, Error> {
        self.attempt(|latest| {
            latest.at(&self.objective, point)?;
            let mut gradient = latest.gradient.clone();
            self.constraints.pull(point, &mut gradient);
            Failure::check(&gradient).map(|()| gradient)
        })
    }
}

impl<O: Objective<Input: Parameters, Error: Debug>> Hessian for Argmin<O> {
    type Param = Vec<f64>;
    type Hessian = Vec<Vec<f64>>;

    fn hessian(&self, point: &Vec<f64>) -> Result<Vec<Vec<f64>>, Error> {
        self.attempt(|latest| {
            let matrix = self.objective.__hessian(latest.scratch.move_to(point)?);
            let matrix = matrix.map_err(Failure::refused)?;
            let row = |row| (0..matrix.ncols()).map(|col| matrix[(row, col)]).collect();
            let mut rows: Vec<Vec<f64>> = (0..matrix.nrows()).map(row).collect();
            if !self.constraints.runs.is_empty() {
                latest.at(&self.objective, point)?;
                self.constraints
                    .pull_hessian(point, &latest.gradient, &mut rows);
            }
            rows.iter().try_for_each(|row| Failure::check(row))?;
            Ok(rows)
        })
    }
}
