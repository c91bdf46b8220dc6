//! A function pointer, in a variable named like an annotated function, takes an active value.
use ad_runtime::differentiate;

pub type Data = fn(f64) -> f64;
pub fn data() -> Data {
    |a| a * a * a
}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, -0.6], vec![-1.1, 0.4]]
}

#[differentiate]
fn curve(a: f64) -> f64 {
    a.sin()
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], data: &Data) -> f64 {
    let first = curve(x[0]);
    let curve = *data;
    first * curve(x[1])
}

fn main() {}
