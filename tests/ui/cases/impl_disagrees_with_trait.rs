use ad_runtime::{Differentiable, differentiate};

#[differentiate]
trait Penalty {
    #[differentiate(wrt(r))]
    fn cost(&self, r: f64) -> f64;
}

#[derive(Differentiable)]
struct Square(f64);

#[differentiate]
impl Penalty for Square {
    fn cost(&self, r: f64) -> f64 {
        self.0 * r * r
    }
}

fn main() {}
