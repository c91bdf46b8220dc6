//! Only the name of the method says what these closures do.
use ad_runtime::differentiate;

struct Solver;

impl Solver {
    fn find(&self, residual: impl Fn(f64) -> f64) -> [f64; 1] {
        [residual(0.0)]
    }

    fn min_by_key(&self, cost: impl Fn(f64) -> f64) -> [f64; 1] {
        [cost(0.0)]
    }
}

#[differentiate]
fn root(x: f64) -> f64 {
    let [root] = Solver.find(|_| x);
    let [least] = Solver.min_by_key(|_| x);
    root + least
}

fn main() {}
