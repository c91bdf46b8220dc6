//! A closure that is called inside `println!` pushes records while a loop is writing its own.
#![forbid(unsafe_code)]
use ad_runtime::{check_gradient, differentiate};

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let rate = x[0];
    let simulate = |steps: usize| {
        let mut y = 1.0;
        for _ in 0..steps {
            y = (y * rate).sin();
        }
        y
    };
    let mut total = 0.0;
    for i in 0..x.len() {
        println!("step {i}: {}", simulate(100_000));
        total += x[i].sin();
    }
    total * total
}

pub fn check() {
    let x = [0.5, 1.0, 1.5, 2.0];
    check_gradient(f, &x[..], &f::grad(&x)).assert_within(1e-6);
}
