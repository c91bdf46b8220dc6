//! A callee writes an active value through a `&mut` parameter that it treats as a constant.
use ad_runtime::differentiate;

pub type Data = ();
pub fn data() -> Data {}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, -0.6], vec![-1.1, 0.4]]
}

#[differentiate(wrt(a))]
fn measure(a: f64, log: &mut Vec<f64>) -> f64 {
    log.push(a * a * a);
    a.sin()
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], _data: &Data) -> f64 {
    let mut log = Vec::new();
    let total = measure(x[0], &mut log) * measure(x[1], &mut log);
    total + log[0] * log[1]
}

fn main() {}
