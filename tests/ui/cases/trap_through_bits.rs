//! A float becomes an integer by `to_bits`, has its sign bit flipped, and becomes a float again.
use ad_runtime::differentiate;

pub type Data = ();
pub fn data() -> Data {}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, -0.6], vec![-1.1, 0.4]]
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], _data: &Data) -> f64 {
    let bits: u64 = (x[0] * x[1]).to_bits();
    let negated = f64::from_bits(bits ^ (1 << 63));
    negated.exp() + x[0].sin()
}

fn main() {}
