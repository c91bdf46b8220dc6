//! The adapter for `argmin`.

use std::fmt::Debug;
use std::sync::{Mutex, MutexGuard, PoisonError};

use argmin::core::{CostFunction, Error, Gradient, Hessian};

use super::flat::{Failure, Scratch};
use super::{Objective, Parameters};

/// An objective as a problem for `argmin`, whose parameter and gradient are `Vec<f64>` and whose
/// Hessian is `Vec<Vec<f64>>`.
///
/// Asking for the cost and the gradient at one point takes one evaluation. An `Err`, a `None` or a
/// NaN becomes an `argmin` error that holds a [`Failure`].
pub struct Argmin<O: Objective<Input: Parameters>> {
    objective: O,
    latest: Mutex<Latest<O::Input>>,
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
        Self { objective, latest }
    }

    fn lock(&self) -> MutexGuard<'_, Latest<O::Input>> {
        // An evaluation that panicked has left no value behind.
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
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
        Ok(self.lock().at(&self.objective, point)?)
    }
}

impl<O: Objective<Input: Parameters, Error: Debug>> Gradient for Argmin<O> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, point: &Vec<f64>) -> Result<Vec<f64>, Error> {
        let mut latest = self.lock();
        latest.at(&self.objective, point)?;
        Failure::check(&latest.gradient)?;
        Ok(latest.gradient.clone())
    }
}

impl<O: Objective<Input: Parameters, Error: Debug>> Hessian for Argmin<O> {
    type Param = Vec<f64>;
    type Hessian = Vec<Vec<f64>>;

    fn hessian(&self, point: &Vec<f64>) -> Result<Vec<Vec<f64>>, Error> {
        let matrix = self
            .objective
            .__hessian(self.lock().scratch.move_to(point)?);
        let matrix = matrix.map_err(Failure::refused)?;
        let row = |row| {
            let entries: Vec<f64> = (0..matrix.ncols())
                .map(|column| matrix[(row, column)])
                .collect();
            Failure::check(&entries)?;
            Ok(entries)
        };
        (0..matrix.nrows()).map(row).collect()
    }
}
