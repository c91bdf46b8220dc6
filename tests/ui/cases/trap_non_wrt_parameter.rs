//! An active value is handed to a parameter that the callee treats as a constant.
use ad_runtime::differentiate;

pub type Data = ();
pub fn data() -> Data {}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, -0.6], vec![-1.1, 0.4]]
}

#[differentiate(wrt(value))]
fn weighted(value: f64, weights: &[f64]) -> f64 {
    value.sin() * weights[0] + value * weights[1] * weights[1]
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], _data: &Data) -> f64 {
    let mut weights = [0.5, 2.0];
    let first = weighted(x[0], &weights);
    weights[1] = x[1];
    first + weighted(x[0], &weights)
}

fn main() {}
