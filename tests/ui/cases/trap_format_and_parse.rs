//! An active value, named only inside a format string, is printed exactly and parsed back.
use ad_runtime::differentiate;

pub type Data = ();
pub fn data() -> Data {}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, -0.6], vec![-1.1, 0.4]]
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], _data: &Data) -> f64 {
    let product = x[0] * x[1];
    let text = format!("{product:e}");
    let parsed: f64 = text.parse().unwrap();
    parsed.exp() + x[0].sin()
}

fn main() {}
