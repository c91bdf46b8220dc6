//! An annotated function writes through a `&mut` field inside `assert!`.
use ad_runtime::*;

#[derive(Differentiable)]
struct Work<'a> {
    cells: &'a mut [f64],
}

#[differentiate]
fn normalise(v: &mut [f64]) -> bool {
    let s = v[0] + v[1];
    v[0] /= s;
    v[1] /= s;
    s > 0.0
}

#[differentiate]
fn share(work: Work<'_>) -> f64 {
    assert!(normalise(work.cells));
    work.cells[0]
}

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let mut cells = x.to_vec();
    share(Work { cells: &mut cells })
}

fn main() {}
