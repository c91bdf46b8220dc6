//! ndarray's arrays as differentiated values.
use ad_runtime::differentiate;
use ndarray::Array1;

#[differentiate]
fn as_a_parameter(x: &Array1<f64>) -> f64 {
    x.dot(x)
}

#[differentiate]
fn built(x: &[f64]) -> f64 {
    Array1::from_vec(x.to_vec()).sum()
}

#[differentiate(wrt(k))]
fn scaled(k: f64, x: &Array1<f64>) -> f64 {
    (x * k).sum()
}

#[differentiate]
fn written(k: f64) -> f64 {
    let mut x = Array1::<f64>::zeros(2);
    x[0] = k;
    x.sum()
}

fn main() {
    as_a_parameter::grad(&Array1::zeros(2));
}
