//! On any type but a primitive, `+=` runs its left side first.
use std::ops::AddAssign;

use ad_runtime::{Differentiable, differentiate};

#[derive(Clone, Copy, Differentiable)]
struct Mass(f64);

#[differentiate]
impl AddAssign for Mass {
    fn add_assign(&mut self, other: Mass) {
        self.0 += other.0;
    }
}

fn advance(cursor: &mut usize) -> usize {
    *cursor += 1;
    *cursor - 1
}

#[differentiate(wrt(masses))]
fn slot<'a>(masses: &'a mut [Mass; 2], cursor: &mut usize) -> &'a mut Mass {
    &mut masses[advance(cursor)]
}

#[differentiate]
fn merged(mut masses: [Mass; 2]) -> f64 {
    let (original, mut cursor) = (masses, 0);
    *slot(&mut masses, &mut cursor) += original[advance(&mut cursor)];
    masses[0].0
}

fn main() {}
