//! One small program for each thing that a design limited to loops over floats could not carry.

use std::collections::VecDeque;

use ad_runtime::{Differentiable, differentiate};
use nalgebra::DMatrix;
use num_traits::Float;

use crate::support::{assert_close, finite_differences, wave};

/// Checks the value and the gradient of a function whose first parameter is `wrt`.
macro_rules! check {
    ($function:ident, $n:expr $(, $constant:expr)*) => {
        let x = wave($n);
        let (value, gradient) = $function::value_and_grad(&x $(, $constant)*);
        assert_close(&[value], &[$function(&x $(, $constant)*)], 1e-14);
        let differences = finite_differences(|x| $function(x $(, $constant)*), &x);
        assert_close(&gradient, &differences, 1e-9);
    };
}

#[test]
fn a_foreign_type_by_mutable_reference() {
    #[differentiate(wrt(x))]
    fn weigh(x: f64, weights: &mut VecDeque<u8>) -> f64 {
        weights.rotate_left(1);
        x * x * f64::from(weights[0])
    }

    #[differentiate(wrt(x))]
    fn total(x: &[f64], weights: &mut VecDeque<u8>) -> f64 {
        weigh(x[0], weights) * weigh(x[1], weights)
    }

    let mut weights = VecDeque::from([1, 2, 3]);
    assert_eq!(total::grad(&[1.0, 2.0], &mut weights), [48.0, 24.0]);
    assert_eq!(weights, [3, 1, 2]);
}

#[test]
fn an_iterator_chain() {
    #[differentiate(wrt(x))]
    fn chain(x: &[f64], labels: &[u8]) -> f64 {
        x.iter()
            .zip(labels)
            .skip(1)
            .filter(|(_, label)| **label != 0)
            .map(|(v, label)| v.sin() * f64::from(*label))
            .sum()
    }

    check!(chain, 5, &[1, 2, 0, 3, 1]);
}

#[test]
fn a_capturing_closure_passed_to_a_function() {
    #[differentiate]
    fn midpoint_rule(f: impl Fn(f64) -> f64, end: f64) -> f64 {
        let mut total = 0.0;
        for k in 0..8 {
            total += f(end * (f64::from(k) + 0.5) / 8.0);
        }
        total * end / 8.0
    }

    #[differentiate]
    fn integral(x: &[f64]) -> f64 {
        let rate = x[0] * x[1];
        midpoint_rule(|t| (rate * t).exp() * x[1], x[2])
    }

    check!(integral, 3);
}

#[test]
fn a_reference_held_in_a_struct() {
    #[derive(Differentiable)]
    struct Window<'a> {
        values: &'a [f64],
        gain: f64,
    }

    #[differentiate]
    impl Window<'_> {
        fn spread(&self) -> f64 {
            self.gain * (self.values[1] - self.values[0]).powi(2)
        }
    }

    #[differentiate]
    fn windowed(x: &[f64]) -> f64 {
        let window = Window {
            values: &x[1..],
            gain: x[0] * x[1],
        };
        window.spread()
    }

    check!(windowed, 3);
}

#[test]
fn a_function_generic_over_float() {
    #[differentiate]
    fn length<T: Float>(x: &[T]) -> T {
        let mut total = T::one();
        for &v in x {
            total = total + v * v;
        }
        total.sqrt()
    }

    assert_close(
        &length::grad(&[2.0_f64, -2.0]),
        &[2.0 / 3.0, -2.0 / 3.0],
        1e-15,
    );
    let single: Vec<f32> = length::grad(&[1.0_f32, 1.0, -1.0]);
    assert_eq!(single, [0.5, 0.5, -0.5]);
}

#[test]
fn recursion() {
    #[differentiate]
    fn halves(x: &[f64]) -> f64 {
        if x.len() == 1 {
            return x[0];
        }
        let middle = x.len() / 2;
        halves(&x[..middle]) * halves(&x[middle..]).cos()
    }

    check!(halves, 7);
}

#[test]
fn a_call_through_a_trait_object() {
    #[differentiate]
    trait Activation {
        #[differentiate(wrt(z))]
        fn apply(&self, z: f64) -> f64;
    }

    struct Tanh;
    struct Power(i32);

    #[differentiate]
    impl Activation for Tanh {
        #[differentiate(wrt(z))]
        fn apply(&self, z: f64) -> f64 {
            z.tanh()
        }
    }

    #[differentiate]
    impl Activation for Power {
        #[differentiate(wrt(z))]
        fn apply(&self, z: f64) -> f64 {
            z.powi(self.0)
        }
    }

    #[differentiate(wrt(x))]
    fn network(x: &[f64], layers: &[Box<dyn Activation>]) -> f64 {
        let mut signal = x[0];
        for layer in layers {
            signal = layer.apply(signal + x[1]);
        }
        signal
    }

    let layers: [Box<dyn Activation>; 2] = [Box::new(Tanh), Box::new(Power(3))];
    check!(network, 2, &layers);
}

#[test]
fn a_matrix_view() {
    #[differentiate]
    fn corner(x: &[f64]) -> f64 {
        let matrix = DMatrix::from_column_slice(3, 3, x);
        let block = matrix.view((1, 0), (2, 2));
        block.norm_squared() * matrix.column(2).dot(&matrix.column(0))
    }

    check!(corner, 9);
}

#[test]
fn jvp_and_hvp_of_rosenbrock() {
    #[differentiate]
    fn rosenbrock(x: &[f64]) -> f64 {
        let mut total = 0.0;
        for i in 1..x.len() {
            total += 100.0 * (x[i] - x[i - 1].powi(2)).powi(2) + (1.0 - x[i - 1]).powi(2);
        }
        total
    }

    let (x, direction) = (wave(6), [0.5, -1.0, 2.0, 0.0, 0.25, -3.0]);
    let (mut slope, mut product) = (0.0, [0.0; 6]);
    for i in 1..6 {
        let (a, b, da, db) = (x[i - 1], x[i], direction[i - 1], direction[i]);
        slope += 200.0 * (b - a * a) * (db - 2.0 * a * da) - 2.0 * (1.0 - a) * da;
        product[i - 1] += (1200.0 * a * a - 400.0 * b + 2.0) * da - 400.0 * a * db;
        product[i] += 200.0 * db - 400.0 * a * da;
    }
    let (value, jvp) = rosenbrock::jvp(&x, &direction);
    assert_eq!(value, rosenbrock(&x));
    assert_close(&[jvp], &[slope], 1e-13);
    assert_close(&rosenbrock::hvp(&x, &direction), &product, 1e-13);
}

#[test]
fn calls_into_another_crate() {
    use ad_workspace::{Spring, softplus as smooth};

    #[differentiate]
    fn stretched(x: &[f64]) -> f64 {
        let mut lengths = x[2..].to_vec();
        ad_workspace::vectors::scale(&mut lengths, x[0]);
        let spring = Spring {
            stiffness: smooth(x[1]),
            rest: 0.1,
        };
        spring.energy(lengths[0]) + spring.energy(lengths[1])
    }

    check!(stretched, 4);
    assert_close(&[smooth::grad(0.0)], &[0.5], 1e-15);
}
