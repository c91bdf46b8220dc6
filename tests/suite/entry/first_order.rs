//! `grad`, `vjp`, `jvp` and their forms.

use ad_runtime::differentiate;

use crate::support::heap::{self, Usage};
use crate::support::wave;

#[differentiate(wrt(w, bias))]
fn affine(w: &[f64], data: &[f64], bias: f64) -> f64 {
    let mut sum = bias;
    for i in 0..w.len() {
        sum += w[i] * data[i];
    }
    sum * sum
}

#[test]
fn several_parameters_give_a_tuple() {
    let (w, data) = ([1.0, 2.0], [3.0, -1.0]);
    assert_eq!(affine::grad(&w, &data, 1.0), (vec![12.0, -4.0], 4.0));
    assert_eq!(affine::value_and_grad(&w, &data, 1.0).0, 4.0);
    assert_eq!(affine::vjp(&w, &data, 1.0).1(0.5), (vec![6.0, -2.0], 2.0));
    assert_eq!(affine::jvp(&w, &data, 1.0, &[1.0, 0.0], &1.0), (4.0, 16.0));
    assert_eq!(
        affine::hvp(&w, &data, 1.0, &[0.0, 0.0], &1.0),
        (vec![6.0, -2.0], 2.0)
    );
}

#[test]
fn into_forms_overwrite() {
    let (w, data) = ([1.0, 2.0], [3.0, -1.0]);
    let (mut dw, mut dbias, mut dy) = ([f64::NAN; 2], f64::NAN, f64::NAN);
    assert_eq!(
        affine::value_and_grad_into(&w, &data, 1.0, &mut dw, &mut dbias),
        4.0
    );
    assert_eq!((dw, dbias), ([12.0, -4.0], 4.0));
    affine::vjp_into(&w, &data, 1.0, &0.5, &mut dw, &mut dbias);
    assert_eq!((dw, dbias), ([6.0, -2.0], 2.0));
    affine::hvp_into(&w, &data, 1.0, &[1.0, 0.0], &0.0, &mut dw, &mut dbias);
    assert_eq!((dw, dbias), ([18.0, -6.0], 6.0));
    affine::jvp_into(&w, &data, 1.0, &[1.0, 0.0], &1.0, &mut dy);
    assert_eq!(dy, 16.0);
}

#[test]
fn into_forms_allocate_nothing_once_warm() {
    let (w, data, mut dw, mut scalar) = (wave(500), wave(500), vec![0.0; 500], 0.0);
    let usage = heap::once_warm(|| {
        affine::value_and_grad_into(&w, &data, 1.0, &mut dw, &mut scalar);
        affine::vjp_into(&w, &data, 1.0, &0.5, &mut dw, &mut scalar);
        affine::hvp_into(&w, &data, 1.0, &data, &0.0, &mut dw, &mut scalar);
        affine::jvp_into(&w, &data, 1.0, &data, &1.0, &mut scalar)
    });
    assert_eq!(usage, Usage::NONE);
}

#[test]
#[should_panic(expected = "the direction holds 1 floats")]
fn a_direction_must_have_the_shape_of_its_parameter() {
    affine::jvp(&[1.0, 2.0], &[3.0, -1.0], 1.0, &[1.0], &1.0);
}

#[differentiate]
fn scalar(a: f64, b: f32) -> f64 {
    (a * f64::from(b)).sin()
}

#[test]
fn a_scalar_function_never_touches_the_heap() {
    let usage = heap::first_call(|| {
        let first = (scalar::grad(0.5, 2.0), scalar::vjp(0.5, 2.0).1(1.0));
        (
            first,
            scalar::jvp(0.5, 2.0, &1.0, &0.0),
            scalar::hvp(0.5, 2.0, &1.0, &0.0),
        )
    });
    assert_eq!(usage, Usage::NONE);
}

#[derive(Debug, PartialEq)]
struct Empty;

#[differentiate]
fn checked(x: &[f64]) -> Result<f64, Empty> {
    if x.is_empty() {
        return Err(Empty);
    }
    Ok(x[0] * x[0])
}

#[differentiate]
fn with_extra(x: f64) -> Option<(f64, (f64, &'static str))> {
    if x > 0.0 {
        Some((x * x, (x.ln(), "positive")))
    } else {
        None
    }
}

#[test]
fn results_and_options_pass_through() {
    assert_eq!(checked::grad(&[3.0]), Ok(vec![6.0]));
    assert_eq!(checked::value_and_grad(&[]), Err(Empty));
    assert_eq!(checked::jvp(&[3.0], &[2.0]), Ok((9.0, 12.0)));
    assert_eq!(
        checked::vjp(&[3.0]).map(|(_, pullback)| pullback(2.0)),
        Ok(vec![12.0])
    );
    assert_eq!(
        checked::hessian(&[3.0]).map(|hessian| hessian[(0, 0)]),
        Ok(2.0)
    );
    assert_eq!(checked::jacobian(&[]), Err(Empty));
    assert_eq!(
        with_extra::value_and_grad(1.0),
        Some(((1.0, (0.0, "positive")), 2.0))
    );
    assert_eq!(with_extra::grad(-1.0), None);
}

#[differentiate(wrt(state), scratch(work))]
fn in_place(state: &mut Vec<f64>, work: &mut Vec<f64>, calls: &mut usize) -> f64 {
    *calls += 1;
    work.push(state[0] * state[1]);
    state[0] = work[0] * work[1];
    state.push(1.0);
    state[0]
}

#[test]
fn mutable_arguments_end_as_after_the_plain_call() {
    let (mut state, mut work, mut calls) = (vec![2.0, 3.0], vec![5.0], 0);
    assert_eq!(
        in_place::grad(&mut state, &mut work, &mut calls),
        [15.0, 10.0]
    );
    assert_eq!(
        (state, work, calls),
        (vec![30.0, 3.0, 1.0], vec![5.0, 6.0], 1)
    );
}

#[differentiate(wrt(y), out(dy))]
fn pendulum(y: &[f64], dy: &mut [f64]) {
    dy[0] = y[1];
    dy[1] = -y[0] * y[0];
}

#[differentiate(out(sum, product))]
fn two_buffers(a: f64, b: f64, sum: &mut f64, product: &mut [f64]) -> Result<(), Empty> {
    *sum += a + b;
    product[1] = a * b;
    Ok(())
}

#[test]
fn out_buffers_are_the_result() {
    let (y, mut dy) = ([3.0, 2.0], [f64::NAN; 2]);
    assert_eq!(
        pendulum::jvp(&y, &mut dy, &[1.0, 0.5]),
        ((), vec![0.5, -6.0])
    );
    assert_eq!(dy, [2.0, -9.0]);
    assert_eq!(pendulum::vjp(&y, &mut dy).1(vec![1.0, 2.0]), [-12.0, 1.0]);
    assert_eq!(pendulum::jacobian(&y, &mut dy)[(1, 0)], -6.0);

    let (mut sum, mut product) = (1.0, [7.0; 2]);
    let slopes = two_buffers::jvp(2.0, 3.0, &mut sum, &mut product, &1.0, &0.0);
    assert_eq!(slopes, Ok(((), (1.0, vec![0.0, 3.0]))));
    assert_eq!((sum, product), (6.0, [7.0, 6.0]));
}

#[test]
fn an_explanation_prints_what_it_counts() {
    let explanation = scalar::explain();
    let text = explanation.to_string();
    assert!(text.starts_with("blocks: 1\n"), "{text}");
    assert!(
        text.contains(&format!("values saved: {}", explanation.saved().len())),
        "{text}"
    );
    assert!(
        explanation
            .saved()
            .iter()
            .all(|saved| text.contains(saved.reason()))
    );
}
