//! A `retain` closure writes a differentiated value into a map of constants.
use ad_runtime::*;

use std::collections::BTreeMap;

#[derive(Differentiable)]
struct Particle {
    weight: f64,
}

#[differentiate]
impl Particle {
    fn decay(&mut self, rate: f64) -> bool {
        self.weight *= rate;
        self.weight > 0.01
    }
}

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let mut alive: BTreeMap<u8, Particle> = BTreeMap::from([(0, Particle { weight: 1.0 })]);
    alive.retain(|_, particle| particle.decay(x[0]));
    alive[&0].weight
}

fn main() {}
