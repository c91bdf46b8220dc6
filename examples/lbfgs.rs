//! Fits a struct of parameters by maximum likelihood, with argmin's L-BFGS.
//!
//! Run it with `cargo run --release --features solvers --example lbfgs`.

use ad_runtime::solvers::Argmin;
use ad_runtime::{Differentiable, Flatten, differentiable, differentiate};
use argmin::core::{Error, State};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;

/// A trend and a few harmonics, under Gaussian noise.
#[derive(Clone, Debug, Differentiable)]
struct Seasonal {
    level: f64,
    slope: f64,
    harmonics: Vec<f64>,
    log_noise: f64,
    #[differentiable(skip)]
    period: f64,
}

#[differentiate]
impl Seasonal {
    #[differentiate(wrt(self))]
    fn predict(&self, t: f64) -> f64 {
        let phase = std::f64::consts::TAU * t / self.period;
        let mut y = self.level + self.slope * t;
        for (index, amplitude) in self.harmonics.iter().enumerate() {
            y += amplitude * ((index + 1) as f64 * phase).sin();
        }
        y
    }

    /// The mean negative log likelihood, less a constant.
    #[differentiate(wrt(self))]
    fn loss(&self, samples: &[(f64, f64)]) -> f64 {
        let errors = samples.iter().map(|&(t, y)| (self.predict(t) - y).powi(2));
        let mean = errors.sum::<f64>() / samples.len() as f64;
        self.log_noise + 0.5 * mean * (-2.0 * self.log_noise).exp()
    }
}

fn truth() -> Seasonal {
    Seasonal {
        level: 2.0,
        slope: 0.5,
        harmonics: vec![1.0, -0.4],
        log_noise: -2.0,
        period: 0.25,
    }
}

fn fit() -> Result<Seasonal, Error> {
    let mut model = truth();
    let sample = |i: i32| {
        let (t, noise) = (f64::from(i) / 500.0, 2_f64.sqrt() * f64::from(i * i).sin());
        (t, model.predict(t) + model.log_noise.exp() * noise)
    };
    let samples: Vec<_> = (0..500).map(sample).collect();

    let loss = differentiable!(|model: &Seasonal| model.loss(&samples));
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), 7).with_tolerance_grad(1e-6)?;
    let start = vec![0.0; model.float_count()];
    let result =
        Argmin::new(loss, &model).run(solver, |state| state.param(start).max_iters(200))?;
    println!("{} iterations", result.state.get_iter());
    let best = result.state.get_best_param();
    model.copy_from_floats(best.ok_or(Error::msg("no step was taken"))?);
    Ok(model)
}

fn main() -> Result<(), Error> {
    println!("fit:   {:.3?}\ntruth: {:.3?}", fit()?, truth());
    Ok(())
}

#[test]
fn the_fit_is_near_the_truth() {
    let fit = fit().unwrap();
    for (found, wanted) in fit.to_floats().iter().zip(truth().to_floats()) {
        assert!((found - wanted).abs() < 0.07, "{fit:?}");
    }
}
