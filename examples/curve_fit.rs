//! Fits a peak on a background with Levenberg-Marquardt, and plots it.
//!
//! Run it with `cargo run --release --features solvers --example curve_fit -- fit.svg`.

use std::error::Error;

use ad_runtime::solvers::LeastSquares;
use ad_runtime::{Differentiable, differentiable, differentiate};
use levenberg_marquardt::LevenbergMarquardt;
use plotters::prelude::*;

#[derive(Clone, Debug, Differentiable)]
struct Peak {
    height: f64,
    centre: f64,
    width: f64,
    background: f64,
}

#[differentiate(wrt(peak))]
fn curve(peak: &Peak, x: f64) -> f64 {
    peak.background + peak.height / (1.0 + ((x - peak.centre) / peak.width).powi(2))
}

#[differentiate(wrt(peak))]
fn residuals(peak: &Peak, points: &[(f64, f64)]) -> Vec<f64> {
    points.iter().map(|&(x, y)| curve(peak, x) - y).collect()
}

const TRUTH: Peak = Peak {
    height: 3.0,
    centre: 4.2,
    width: 0.8,
    background: 0.5,
};

fn points() -> Vec<(f64, f64)> {
    let point = |i: i32| {
        let x = f64::from(i) / 8.0;
        (x, curve(&TRUTH, x) + 0.15 * f64::from(i * i).sin())
    };
    (0..=80).map(point).collect()
}

fn fit(points: &[(f64, f64)]) -> Result<Peak, String> {
    let start = Peak {
        height: 1.0,
        centre: 5.0,
        width: 2.0,
        background: 0.0,
    };
    let misfit = differentiable!(|peak: &Peak| residuals(peak, points));
    let (solved, report) = LevenbergMarquardt::new().minimize(LeastSquares::new(misfit, &start));
    if !report.termination.was_successful() {
        return Err(format!("the fit stopped: {:?}", report.termination));
    }
    Ok(solved.parameters().clone())
}

fn plot(peak: &Peak, points: &[(f64, f64)]) -> Result<String, Box<dyn Error>> {
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (640, 400)).into_drawing_area();
        page.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&page)
            .margin(15)
            .x_label_area_size(30)
            .y_label_area_size(35)
            .build_cartesian_2d(0.0..10.0, 0.0..4.0)?;
        chart.configure_mesh().disable_mesh().draw()?;
        chart.draw_series(points.iter().map(|&at| Circle::new(at, 2, BLACK.filled())))?;
        let xs = (0..=400).map(|step| f64::from(step) / 40.0);
        chart.draw_series(LineSeries::new(xs.map(|x| (x, curve(peak, x))), RED))?;
        page.present()?;
    }
    Ok(svg)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (path, points) = (
        std::env::args().nth(1).unwrap_or("fit.svg".into()),
        points(),
    );
    let peak = fit(&points)?;
    std::fs::write(&path, plot(&peak, &points)?)?;
    println!("fit:   {peak:.3?}\ntruth: {TRUTH:.3?}\nThe plot is in {path}.");
    Ok(())
}

#[test]
fn the_fit_is_near_the_truth_and_the_plot_has_every_point() {
    use ad_runtime::Flatten;

    let peak = fit(&points()).unwrap();
    for (found, wanted) in peak.to_floats().iter().zip(TRUTH.to_floats()) {
        assert!((found - wanted).abs() < 0.1, "{peak:?}");
    }
    let svg = plot(&peak, &points()).unwrap();
    assert_eq!(svg.matches("<circle").count(), points().len());
    assert!(svg.contains("#FF0000") && svg.trim_end().ends_with("</svg>"));
}
