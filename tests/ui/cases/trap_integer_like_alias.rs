//! Aliases give `f64` the names of integers, so that casts and parameters look discrete.
use ad_runtime::differentiate;

pub type Data = ();
pub fn data() -> Data {}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, -0.6], vec![-1.1, 0.4]]
}

type Count = f64;
#[allow(non_camel_case_types)]
type u32 = f64;

#[differentiate]
fn grow(rate: f64, steps: u32) -> f64 {
    (rate * steps as f64).exp()
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], _data: &Data) -> f64 {
    let count = (3.0 * x[0]) as Count;
    let steps = x[1] as u32;
    grow(x[0], steps) + count as f64 * x[1]
}

fn main() {}
