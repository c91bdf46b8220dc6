//! The models, as their files state them. Nothing here knows about derivatives but the attribute.

use std::f64::consts::{PI, TAU};

use ad_runtime::differentiate;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Model {
    Bennett,
    Chwirut,
    Cycles,
    Eckerle,
    Kowalik,
    Peaks,
    Power,
    /// A ratio of two polynomials of this degree.
    Rational(usize),
    Richards,
    Roszman,
    Saturation,
}

impl Model {
    /// The model of a data set, and its number of parameters.
    pub fn of(data_set: &str) -> Option<(Model, usize)> {
        Some(match data_set {
            "Bennett5" => (Model::Bennett, 3),
            "BoxBOD" | "Misra1a" => (Model::Saturation, 2),
            "Chwirut1" | "Chwirut2" => (Model::Chwirut, 3),
            "DanWood" => (Model::Power, 2),
            "ENSO" => (Model::Cycles, 9),
            "Eckerle4" => (Model::Eckerle, 3),
            "Gauss1" | "Gauss2" | "Gauss3" => (Model::Peaks, 8),
            "Kirby2" => (Model::Rational(2), 5),
            "MGH09" => (Model::Kowalik, 4),
            "Rat43" => (Model::Richards, 4),
            "Roszman1" => (Model::Roszman, 4),
            "Hahn1" | "Thurber" => (Model::Rational(3), 7),
            _ => return None,
        })
    }
}

#[differentiate(wrt(b))]
pub fn residuals(b: &[f64], model: Model, observations: &[(f64, f64)]) -> Vec<f64> {
    observations
        .iter()
        .map(|&(x, y)| predict(b, model, x) - y)
        .collect()
}

#[differentiate(wrt(b))]
fn predict(b: &[f64], model: Model, x: f64) -> f64 {
    match model {
        Model::Bennett => b[0] * (b[1] + x).powf(-1.0 / b[2]),
        Model::Chwirut => (-b[0] * x).exp() / (b[1] + b[2] * x),
        Model::Cycles => {
            b[0] + cycle(x / 12.0, b[1], b[2])
                + cycle(x / b[3], b[4], b[5])
                + cycle(x / b[6], b[7], b[8])
        }
        Model::Eckerle => b[0] / b[1] * (-0.5 * ((x - b[2]) / b[1]).powi(2)).exp(),
        Model::Kowalik => b[0] * (x * x + x * b[1]) / (x * x + x * b[2] + b[3]),
        Model::Peaks => b[0] * (-b[1] * x).exp() + peak(&b[2..5], x) + peak(&b[5..8], x),
        Model::Power => b[0] * x.powf(b[1]),
        Model::Rational(degree) => {
            polynomial(&b[..=degree], x) / (1.0 + x * polynomial(&b[degree + 1..], x))
        }
        Model::Richards => b[0] / (1.0 + (b[1] - b[2] * x).exp()).powf(1.0 / b[3]),
        Model::Roszman => b[0] - b[1] * x - (b[2] / (x - b[3])).atan() / PI,
        Model::Saturation => -b[0] * (-b[1] * x).exp_m1(),
    }
}

#[differentiate]
fn cycle(turns: f64, even: f64, odd: f64) -> f64 {
    even * (TAU * turns).cos() + odd * (TAU * turns).sin()
}

/// `b` is the height, the centre and the width.
#[differentiate(wrt(b))]
fn peak(b: &[f64], x: f64) -> f64 {
    b[0] * (-((x - b[1]) / b[2]).powi(2)).exp()
}

#[differentiate(wrt(coefficients))]
fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, c| sum * x + c)
}
