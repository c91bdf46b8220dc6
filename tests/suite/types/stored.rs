//! Closures that are kept in constant data, and called on differentiated values.

use ad_runtime::{DifferentiableFn, differentiable_fn, differentiate};

type Activation = DifferentiableFn<dyn Fn(f64) -> f64 + Send + Sync>;

#[differentiate]
fn cube(x: f64) -> f64 {
    x * x * x
}

#[differentiate(wrt(x))]
fn through(x: f64, layers: &[Activation]) -> f64 {
    let mut y = x;
    for layer in layers {
        y = layer(y);
    }
    y + layers[0](1.0)
}

#[test]
fn stored_closures_work_in_every_mode_and_in_plain_code() {
    let gain = 2.0;
    let layers: Vec<Activation> = vec![
        differentiable_fn!(move |x: f64| gain * x),
        differentiable_fn!(|x: f64| cube(x)),
    ];
    assert_eq!(through(1.0, &layers), 10.0);
    assert_eq!(through::value_and_grad(1.0, &layers), (10.0, 24.0));
    assert_eq!(through::jvp(1.0, &layers, &0.5), (10.0, 12.0));
    assert_eq!(through::hvp(1.0, &layers, &1.0), 48.0);
}

#[test]
#[allow(
    clippy::needless_borrow,
    reason = "a bare name would be taken for a function"
)]
fn one_stored_closure_may_call_another() {
    let inner: Activation = differentiable_fn!(|x: f64| x * x);
    let outer: Activation = differentiable_fn!(move |x: f64| 3.0 * (&inner)(x + 1.0));
    assert_eq!(through::grad(1.0, &[outer]), 12.0);
}

#[test]
fn a_stored_right_hand_side_reads_and_writes_slices() {
    type Rates = dyn Fn(usize, &[f64], &mut [f64]);

    #[derive(Clone, Debug)]
    struct Problem {
        rates: DifferentiableFn<Rates>,
    }

    #[differentiate(wrt(start))]
    fn euler(start: &[f64], problem: &Problem) -> f64 {
        let (mut y, mut dy) = (start.to_vec(), vec![0.0; 2]);
        for step in 0..2 {
            (problem.rates)(step, &y, &mut dy);
            y[0] += dy[0];
            y[1] += dy[1];
        }
        y[0]
    }

    let problem = Problem {
        rates: differentiable_fn!(|step: usize, y: &[f64], dy: &mut [f64]| {
            dy[0] = y[0] * y[1];
            dy[1] = step as f64 + 1.0;
        }),
    };
    // The result is a (1 + b) (2 + b).
    assert_eq!(euler::grad(&[2.0, 3.0], &problem.clone()), [20.0, 18.0]);
}
