//! Checkpointed loops and functions.

use std::cell::Cell;

use ad_runtime::{Differentiable, checkpointed, differentiate};
use nalgebra::{DVector, Vector2};

use super::check_every_mode;
use crate::support::{assert_close, heap, wave};

const X: &[f64] = &[0.3, -0.7, 0.5];

#[differentiate(wrt(start, rate))]
fn diffuse(start: &[f64], rate: f64, steps: usize) -> f64 {
    let (mut u, n) = (start.to_vec(), start.len());
    for _ in checkpointed(0..steps) {
        let mut next = vec![0.0; n];
        for i in 1..n - 1 {
            next[i] = u[i] + rate * (u[i - 1] - 2.0 * u[i] + u[i + 1]);
        }
        u = next;
    }
    u.iter().map(|u| u * u).sum()
}

#[test]
fn forty_thousand_steps_take_under_four_megabytes() {
    // A sine keeps its shape, and shrinks by one factor each step.
    let angle = std::f64::consts::PI / 127.0;
    let start: Vec<_> = (0..128).map(|i| (angle * f64::from(i)).sin()).collect();
    let bend = 2.0 * angle.cos() - 2.0;
    let want = 63.5 * 80_000.0 * bend * (1.0 + 0.01 * bend).powi(79_999);
    let peak = heap::peak(|| assert_close(&[diffuse::grad(&start, 0.01, 40_000).1], &[want], 1e-9));
    assert!(peak < 4_000_000, "{peak} bytes");
}

#[derive(Clone, Differentiable)]
struct Pendulum {
    angle: f64,
    speed: f64,
    history: Vec<f64>,
}

/// It is not `Clone`, and need not be.
struct Setup {
    dt: f64,
}

#[differentiate]
impl Pendulum {
    fn stepped(mut self, gravity: f64, dt: f64) -> Self {
        self.speed -= dt * gravity * self.angle.sin();
        self.angle += dt * self.speed;
        self
    }

    #[differentiate(wrt(self))]
    fn swing(&mut self, setup: &Setup) {
        for _ in checkpointed(0..40) {
            self.angle += setup.dt * self.speed.cos();
            self.history.push(self.angle * self.speed);
        }
    }
}

#[differentiate(wrt(x))]
fn swinging(x: &[f64], setup: &Setup, targets: &[f64]) -> f64 {
    let mut state = Pendulum {
        angle: x[0],
        speed: x[1],
        history: Vec::new(),
    };
    let (mut loss, mut seen) = (0.0, 0_usize);
    for step in checkpointed(0..) {
        state = state.stepped(x[2], setup.dt);
        if step % 3 == 0 {
            continue;
        }
        loss += (state.angle - targets[seen]).powi(2) / step as f64;
        seen += 1;
        if seen == targets.len() {
            break;
        }
    }
    state.swing(setup);
    loss + state.history.iter().sum::<f64>()
}

#[test]
fn structs_a_running_loss_and_jumps() {
    check_every_mode!(swinging(X, &Setup { dt: 0.02 }, &wave(150)));
}

#[differentiate]
fn relax(u: &mut [f64], coupling: &[f64; 2]) {
    for _ in checkpointed(0..30) {
        let mean = u.iter().map(|u| u.sin() * coupling[0]).sum::<f64>();
        for u in u.iter_mut() {
            *u += 0.01 * (mean - coupling[1] * *u);
        }
    }
}

#[differentiate(checkpoint)]
fn mixed(mut rows: Vec<Vec<f64>>, weight: f64) -> Option<Vec<Vec<f64>>> {
    let mut last = rows.pop()?;
    relax(&mut last[1..], &[weight, rows[0][0]]);
    rows.insert(0, last);
    Some(rows)
}

#[differentiate]
fn nested(x: &[f64]) -> f64 {
    let (mut rows, mut coupling) = (vec![x.to_vec(), vec![0.5; 3]], [x[0], 0.2]);
    for _ in checkpointed((0..6).rev()) {
        rows = mixed(rows, coupling[0]).unwrap();
        coupling = [coupling[1], coupling[0] * rows[0][1]];
    }
    // The second runs must not see this.
    rows[1][0] *= coupling[0];
    rows[0][2] * rows[1][0] + rows[1][1]
}

#[test]
fn checkpoints_inside_checkpoints() {
    check_every_mode!(nested(X));
}

#[differentiate]
fn vectors(x: &[f64]) -> f64 {
    let (mut u, mut p) = (DVector::from_column_slice(x), Vector2::new(x[0], 1.0));
    for _ in checkpointed(0..60) {
        u = &u + u.component_mul(&u) * (0.01 * p.y);
        p += Vector2::new(-p.y, u[1]) * 0.02;
    }
    u.norm_squared() + p.x
}

#[test]
fn matrices_as_state() {
    check_every_mode!(vectors(X));
}

#[differentiate(checkpoint, wrt(x, decay))]
fn decayed<T: num_traits::Float>(x: &[T], decay: T, times: &[&[usize]]) -> T {
    let mut amount = x[0];
    for _ in 0..times[0][0] {
        amount = (amount * decay).cos() * x[1];
    }
    amount
}

#[differentiate(wrt(x))]
fn summed(x: &[f64], times: &[&[usize]]) -> f64 {
    let mut total = 0.0;
    for i in 0..x.len() {
        total += decayed(x, x[i], times);
    }
    total
}

#[test]
fn a_generic_function_in_a_sum() {
    check_every_mode!(summed(X, &[&[7]]));
}

#[test]
fn a_pullback_runs_the_code_again_after_the_arguments_are_gone() {
    let start = wave(8);
    let want = diffuse::grad(&start, 0.1, 100);
    let (_, pullback) = diffuse::vjp(&start, 0.1, 100);
    drop(start);
    assert_eq!(pullback(1.0), want);
    assert_eq!(diffuse::grad(&[1.0, 2.0], 0.1, 0), (vec![2.0, 4.0], 0.0));
}

#[differentiate(wrt(x))]
fn noisy(mut x: f64, source: &Cell<f64>) -> f64 {
    for _ in checkpointed(0..3) {
        x *= source.replace(source.get() + 1.0);
    }
    x
}

#[differentiate(wrt(x))]
fn shared_noise(mut x: f64, source: &std::rc::Rc<Cell<f64>>) -> f64 {
    for _ in checkpointed(0..3) {
        x *= source.replace(source.get() + 1.0);
    }
    x
}

#[test]
#[should_panic(expected = "gave other results when it ran again")]
fn a_cell_that_outlives_the_call_is_detected() {
    noisy::grad(1.0, &Cell::new(1.0));
}

#[test]
#[should_panic(expected = "gave other results when it ran again")]
fn state_that_a_clone_shares_is_detected() {
    shared_noise::grad(1.0, &Cell::new(1.0).into());
}

#[differentiate]
fn with_local_setup(x: &[f64]) -> f64 {
    swinging(x, &Setup { dt: 0.1 }, &[1.0])
}

#[test]
#[should_panic(expected = "checkpointed code uses `setup`, which may be gone")]
fn a_constant_that_neither_lasts_nor_clones_is_refused() {
    with_local_setup::grad(X);
}
