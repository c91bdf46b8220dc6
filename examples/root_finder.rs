//! Differentiates through a root finder by the implicit function theorem.
//!
//! Kepler's equation `f(e, orbit) = 0` gives a planet's eccentric anomaly `e` only by iteration.
//! Bisection has no useful derivative of its own, but at the root `de = -(df/dorbit) / (df/de)`.

use ad_runtime::{GradientCheck, check_gradient, differentiate};

/// `orbit` holds the eccentricity and the mean anomaly.
#[differentiate]
fn kepler(e: f64, orbit: [f64; 2]) -> f64 {
    e - orbit[0] * e.sin() - orbit[1]
}

#[differentiate(vjp = anomaly_vjp, jvp = anomaly_jvp)]
fn anomaly(orbit: [f64; 2]) -> f64 {
    let (mut low, mut high) = (orbit[1] - 1.0, orbit[1] + 1.0);
    for _ in 0..64 {
        let middle = low.midpoint(high);
        if kepler(middle, orbit) < 0.0 {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}

fn anomaly_vjp(orbit: [f64; 2]) -> (f64, impl Fn(f64) -> [f64; 2]) {
    let e = anomaly(orbit);
    let (by_e, by_orbit) = kepler::grad(e, orbit);
    (e, move |seed| {
        by_orbit.map(|partial| -seed * partial / by_e)
    })
}

fn anomaly_jvp(orbit: [f64; 2], direction: &[f64; 2]) -> (f64, f64) {
    let (e, pullback) = anomaly_vjp(orbit);
    let [a, b] = pullback(1.0);
    (e, a * direction[0] + b * direction[1])
}

/// The distance from the sun, in units of the semi-major axis.
#[differentiate]
fn distance(orbit: [f64; 2]) -> f64 {
    1.0 - orbit[0] * anomaly(orbit).cos()
}

const ORBIT: [f64; 2] = [0.6, 1.1];

fn check() -> GradientCheck {
    check_gradient(|orbit| distance(*orbit), &ORBIT, &distance::grad(ORBIT))
}

fn main() {
    let (r, gradient) = distance::value_and_grad(ORBIT);
    println!("distance {r:.6}, gradient {gradient:.6?}\n{}", check());
}

#[test]
fn both_rules_agree_with_finite_differences() {
    check().assert_within(1e-7);
    let (_, slope) = distance::jvp(ORBIT, &[0.0, 1.0]);
    assert!((slope - distance::grad(ORBIT)[1]).abs() < 1e-14);
}
