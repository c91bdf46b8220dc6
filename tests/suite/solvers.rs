//! Each adapter, with its real solver.

use std::sync::atomic::{AtomicUsize, Ordering};

use ad_runtime::solvers::{Argmin, Failure, LeastSquares, LogDensity};
use ad_runtime::{Differentiable, Flatten, differentiable, differentiate};
use argmin::core::{CostFunction, Executor, Gradient, Hessian, State};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use argmin::solver::trustregion::{Steihaug, TrustRegion};
use levenberg_marquardt::{LevenbergMarquardt, TerminationReason};
use nuts_rs::rand::{SeedableRng, rngs::StdRng};
use nuts_rs::{Chain, CpuLogpFunc, CpuMath, DiagNutsSettings, LogpError, Settings};

use crate::support::assert_close;

#[derive(Clone, Differentiable)]
struct Decay {
    height: f64,
    rate: f64,
}

const START: Decay = Decay {
    height: 1.0,
    rate: 1.0,
};

fn samples() -> Vec<(f64, f64)> {
    (0..10)
        .map(|step| 0.3 * f64::from(step))
        .map(|t| (t, 2.5 * (-0.7 * t).exp()))
        .collect()
}

#[differentiate(wrt(model))]
fn misfits(model: &Decay, samples: &[(f64, f64)]) -> Vec<f64> {
    samples
        .iter()
        .map(|(t, y)| model.height * (-model.rate * t).exp() - y)
        .collect()
}

#[differentiate]
fn rosenbrock(x: &[f64]) -> f64 {
    (1.0 - x[0]).powi(2) + 100.0 * (x[1] - x[0] * x[0]).powi(2)
}

/// An error below -1, and NaN between that and zero.
#[differentiate]
fn fragile(x: &[f64]) -> Result<f64, String> {
    if x[0] < -1.0 {
        Err("too low".to_owned())
    } else {
        Ok(x[0].ln() - x[0])
    }
}

#[test]
fn lbfgs_fits_a_struct() {
    let samples = samples();
    let loss = differentiable!(|model: &Decay| misfits(model, &samples)
        .iter()
        .map(|r| r * r)
        .sum::<f64>());
    let result = Executor::new(
        Argmin::new(loss, &START),
        LBFGS::new(MoreThuenteLineSearch::new(), 5),
    )
    .configure(|state| state.param(START.to_floats()).max_iters(100))
    .run()
    .unwrap();
    assert_close(result.state.get_best_param().unwrap(), &[2.5, 0.7], 1e-7);
}

#[test]
fn a_trust_region_uses_the_hessian() {
    let problem = Argmin::new(differentiable!(|x: &[f64]| rosenbrock(x)), &[0.0; 2]);
    assert_eq!(
        problem.hessian(&vec![1.0, 1.0]).unwrap(),
        [[802.0, -400.0], [-400.0, 200.0]]
    );
    let result = Executor::new(
        problem,
        TrustRegion::new(Steihaug::new().with_max_iters(10)),
    )
    .configure(|state| {
        state
            .param(vec![-1.2, 1.0])
            .max_iters(100)
            .target_cost(1e-20)
    })
    .run()
    .unwrap();
    assert_close(result.state.get_best_param().unwrap(), &[1.0, 1.0], 1e-7);
}

#[test]
fn one_evaluation_serves_the_cost_and_the_gradient() {
    let calls = AtomicUsize::new(0);
    let counted = differentiable!(|x: &f64| {
        calls.fetch_add(1, Ordering::Relaxed);
        x * x
    });
    let problem = Argmin::new(counted, &0.0);
    assert_eq!(problem.cost(&vec![3.0]).unwrap(), 9.0);
    assert_eq!(problem.gradient(&vec![3.0]).unwrap(), [6.0]);
    assert_eq!(calls.load(Ordering::Relaxed), 1);
    assert_eq!(problem.gradient(&vec![4.0]).unwrap(), [8.0]);
}

#[test]
fn failures_are_argmin_errors() {
    let problem = Argmin::new(differentiable!(|x: &[f64]| fragile(x)), &[1.0]);
    let failure = |point: Vec<f64>| {
        problem
            .cost(&point)
            .unwrap_err()
            .downcast::<Failure>()
            .unwrap()
    };
    assert_eq!(
        failure(vec![-2.0]).to_string(),
        "the objective failed: \"too low\""
    );
    assert_eq!(failure(vec![-0.5]), Failure::NotANumber);
    assert_eq!(
        failure(vec![]),
        Failure::WrongLength {
            expected: 1,
            found: 0
        }
    );
}

#[test]
fn levenberg_marquardt_fits_a_struct() {
    let samples = samples();
    let problem = LeastSquares::new(
        differentiable!(|model: &Decay| misfits(model, &samples)),
        &START,
    );
    let (solved, report) = LevenbergMarquardt::new().minimize(problem);
    assert!(report.termination.was_successful());
    assert_close(&solved.parameters().to_floats(), &[2.5, 0.7], 1e-12);
}

#[test]
fn failures_end_levenberg_marquardt() {
    let ending = |start: f64| {
        let problem = LeastSquares::new(differentiable!(|x: &[f64]| fragile(x)), &[start]);
        LevenbergMarquardt::new().minimize(problem).1.termination
    };
    assert!(matches!(ending(-2.0), TerminationReason::User(_)));
    assert!(matches!(ending(-0.5), TerminationReason::Numerical(_)));
}

#[test]
fn nuts_finds_the_moments_of_a_normal() {
    let density = differentiable!(|x: &[f64]| -0.5 * ((x[0] - 3.0) / 2.0).powi(2));
    let math = CpuMath::new(LogDensity::new(density, &[0.0]));
    let settings = DiagNutsSettings {
        num_tune: 300,
        ..DiagNutsSettings::default()
    };
    let mut chain = settings
        .new_chain(0, math, &mut StdRng::seed_from_u64(1))
        .unwrap();
    chain.set_position(&[0.0]).unwrap();
    let draws: Vec<f64> = (0..2300).map(|_| chain.draw().unwrap().0[0]).collect();
    let moment = |power| {
        draws[300..]
            .iter()
            .map(|x| (x - 3.0).powi(power))
            .sum::<f64>()
            / 2000.0
    };
    // Each bound is over four standard errors, for an effective sample size of 800.
    assert!(moment(1).abs() < 0.3 && (moment(2) - 4.0).abs() < 0.9);
}

#[test]
fn failures_are_divergences() {
    let mut density = LogDensity::new(differentiable!(|x: &[f64]| fragile(x)), &[1.0]);
    for position in [-2.0, -0.5] {
        assert!(
            density
                .logp(&[position], &mut [0.0])
                .unwrap_err()
                .is_recoverable()
        );
    }
}
