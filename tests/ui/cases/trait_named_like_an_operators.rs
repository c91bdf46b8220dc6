//! `Add::add` would be taken for `+`.
use ad_runtime::differentiate;

trait Add {
    fn add(self, other: f64) -> f64;
}

impl Add for f64 {
    fn add(self, other: f64) -> f64 {
        self.hypot(other)
    }
}

#[differentiate]
fn in_quadrature(x: f64) -> f64 {
    Add::add(x, 1.0)
}

fn main() {}
