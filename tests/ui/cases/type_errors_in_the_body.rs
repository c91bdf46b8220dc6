//! Mistakes that have nothing to do with differentiation get rustc's own messages.
use ad_runtime::differentiate;

#[differentiate]
fn mismatched(x: &[f64]) -> f64 {
    let count: usize = x[0];
    x[count]
}

#[differentiate]
fn mixes_numbers(x: &[f64]) -> f64 {
    x.iter().sum::<f64>() / x.len()
}

#[differentiate]
fn misspelled_variable(x: f64) -> f64 {
    let square = x * x;
    sqare + x
}

#[differentiate]
fn misspelled_method(x: f64) -> f64 {
    x.sqr() + 1.0
}

#[differentiate]
fn misspelled_function(x: f64) -> f64 {
    cube(x) + 1.0
}

#[differentiate]
fn too_few_arguments(x: f64) -> f64 {
    misspelled_method() + mismatched(x)
}

#[differentiate]
fn returns_nothing(x: f64) -> f64 {
    x.sin();
}

#[differentiate]
fn not_mutable(x: &[f64]) -> f64 {
    let total = 0.0;
    for value in x {
        total += value;
    }
    total
}

#[differentiate]
fn moved(x: Vec<f64>) -> f64 {
    let y = x;
    x[0] * y[0]
}

#[derive(ad_runtime::Differentiable)]
struct Spring {
    stiffness: f64,
}

#[differentiate]
fn misspelled_field(spring: &Spring) -> f64 {
    spring.stifness * 2.0
}

fn main() {}
