//! An active value passes through a function and a method that carry no attribute.
use ad_runtime::differentiate;

pub type Data = Gain;
pub fn data() -> Data {
    Gain(1.5)
}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, -0.6], vec![-1.1, 0.4]]
}

pub struct Gain(f64);

impl Gain {
    fn apply(&self, a: f64) -> f64 {
        self.0 * a.sin()
    }
}

fn cube(a: f64) -> f64 {
    a * a * a
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], data: &Data) -> f64 {
    // The argument is constant on the first turn only.
    let (mut carried, mut total) = (0.5, 0.0);
    for i in 0..3 {
        total += cube(carried) + data.apply(carried);
        carried = x[i % 2];
    }
    total + x[0] * x[1]
}

fn main() {}
