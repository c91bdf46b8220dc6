//! A loop advances a constant clock through a `&mut` field.
#![forbid(unsafe_code)]
use ad_runtime::*;

struct Clock {
    t: f64,
}
struct Context<'a> {
    clock: &'a mut Clock,
}

#[differentiate(wrt(x))]
fn run(x: &[f64], context: Context<'_>) -> f64 {
    let mut s = 0.0;
    for _ in 0..3 {
        s += x[0] * x[1] * context.clock.t;
        context.clock.t += 0.5;
    }
    s
}

#[differentiate]
fn f(x: &[f64]) -> f64 {
    run(
        x,
        Context {
            clock: &mut Clock { t: 1.0 },
        },
    )
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
