//! An active value is stored in a field marked `skip`, and read back.
use ad_runtime::{Differentiable, differentiate};

pub type Data = ();
pub fn data() -> Data {}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, -0.6], vec![-1.1, 0.4]]
}

#[derive(Differentiable)]
struct Spring {
    stretch: f64,
    #[differentiable(skip)]
    stiffness: f64,
}

#[differentiate]
fn energy(spring: &Spring) -> f64 {
    spring.stiffness * spring.stretch * spring.stretch
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], _data: &Data) -> f64 {
    let mut spring = Spring {
        stretch: x[0],
        stiffness: 2.0,
    };
    let soft = energy(&spring);
    spring.stiffness *= x[1].exp();
    soft + energy(&spring)
}

fn main() {}
