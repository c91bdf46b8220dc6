//! A loop bound changes through a `&mut` field of a constant that is passed by value.
#![forbid(unsafe_code)]
use ad_runtime::*;

struct Mesh {
    cells: usize,
}
struct Context<'a> {
    mesh: &'a mut Mesh,
}

#[differentiate(wrt(x))]
fn refine(x: &[f64], context: Context<'_>) -> f64 {
    let mut s = x[0];
    for _ in 0..3 {
        for j in 0..context.mesh.cells {
            s = (s * x[j % 4]).sin() + 0.5;
        }
        context.mesh.cells += 1000;
    }
    s
}

#[differentiate]
fn f(x: &[f64]) -> f64 {
    refine(
        x,
        Context {
            mesh: &mut Mesh { cells: 1 },
        },
    )
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
