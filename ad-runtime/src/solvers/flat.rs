//! An objective as a function of a slice.

use std::borrow::{Borrow, BorrowMut};
use std::fmt::{self, Debug, Display};

use super::{Objective, Parameters};
use crate::Flatten;
use crate::tangent::view_mut;

/// Why an objective has no value or derivative at a point.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// It returned `None`, or an `Err` with this debug text.
    Refused(String),
    /// Its value or a derivative is NaN.
    NotANumber,
    /// The solver's vector does not have one entry for each float of the parameters.
    WrongLength {
        /// How many floats the parameters hold.
        expected: usize,
        /// The length of the solver's vector.
        found: usize,
    },
}

impl Failure {
    pub(super) fn refused(error: impl Debug) -> Self {
        Self::Refused(format!("{error:?}"))
    }

    pub(super) fn check(floats: &[f64]) -> Result<(), Self> {
        if floats.iter().any(|float| float.is_nan()) {
            Err(Self::NotANumber)
        } else {
            Ok(())
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(error) => write!(f, "the objective failed: {error}"),
            Self::NotANumber => f.write_str("the objective or its derivative is NaN"),
            Self::WrongLength { expected, found } => {
                write!(
                    f,
                    "the parameters hold {expected} floats, but the solver gave {found}"
                )
            }
        }
    }
}

impl std::error::Error for Failure {}

/// Parameters and a gradient that are overwritten for each evaluation, so that none allocates.
pub(super) struct Scratch<X: Parameters + ?Sized> {
    point: X::Owned,
    gradient: X::Tangent,
    pub dimension: usize,
}

impl<X: Parameters + ?Sized> Scratch<X> {
    pub fn new(shape: &X) -> Self {
        Self {
            point: shape.to_owned(),
            gradient: shape.zero_tangent(),
            dimension: shape.float_count(),
        }
    }

    pub fn move_to(&mut self, floats: &[f64]) -> Result<&X, Failure> {
        if floats.len() != self.dimension {
            return Err(Failure::WrongLength {
                expected: self.dimension,
                found: floats.len(),
            });
        }
        self.point.borrow_mut().copy_from_floats(floats);
        Ok(self.point.borrow())
    }

    /// The value, which is not NaN. The gradient may be.
    pub fn evaluate(
        &mut self,
        objective: &impl Objective<Input = X, Error: Debug>,
        floats: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, Failure> {
        self.move_to(floats)?;
        let into = view_mut::<X>(&mut self.gradient);
        let value = objective
            .__value_and_grad(self.point.borrow(), into)
            .map_err(Failure::refused)?;
        self.gradient.copy_to_floats(gradient);
        Failure::check(&[value]).map(|()| value)
    }
}
