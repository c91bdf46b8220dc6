//! Sums that are fused however they are spelled, and look-alikes that must stay right.

use ad_runtime::{Differentiable, differentiate};
use nalgebra::DVector;

use crate::items::check_all_modes;
use crate::support::{assert_close, finite_differences, heap, wave};

struct Data {
    samples: Vec<f64>,
}

#[derive(Differentiable)]
struct Model {
    weights: Vec<f64>,
}

#[differentiate]
impl Model {
    fn predict(&self, at: f64) -> f64 {
        (self.weights[0] * at + self.weights[1]).sin()
    }

    fn penalty(&self) -> f64 {
        self.weights.iter().map(|w| w * w).sum()
    }

    /// These two have names that elsewhere only share their receiver.
    fn magnitude(mut self) -> f64 {
        self.weights[0] = self.weights[1];
        self.penalty()
    }

    fn normalize(&mut self) {
        self.weights[0] /= self.weights[1];
    }
}

/// Checks the gradient, and that it saves nothing for each sample.
macro_rules! assert_fused {
    ($function:ident) => {
        let (x, samples) = (wave(3), wave(30_000));
        let data = Data { samples };
        let want = finite_differences(|x| $function(x, &data), &x);
        assert_close(&$function::grad(&x, &data), &want, 1e-6);
        let first = heap::first_call(|| $function::grad(&x, &data));
        assert!(first.bytes < 16_000, "{first:?}");
    };
}

#[test]
fn a_mean_is_fused() {
    #[differentiate(wrt(x))]
    fn mean(x: &[f64], data: &Data) -> f64 {
        let total: f64 = data.samples.iter().map(|at| (x[0] * at).cos()).sum();
        total / (2 * data.samples.len()) as f64
    }
    assert_fused!(mean);
}

#[test]
fn a_fold_or_an_assignment_that_adds_is_fused() {
    #[differentiate(wrt(x))]
    #[allow(clippy::assign_op_pattern, reason = "the spelling is what is tested")]
    fn sums(x: &[f64], data: &Data) -> f64 {
        let mut total = 0.0;
        for at in &data.samples {
            total = total - 1e-4 * (x[1] * at).cos();
        }
        total + (data.samples.iter()).fold(0.0, |sum, at| 1e-4 * (x[0] * at).cos() + sum)
    }
    assert_fused!(sums);
}

#[test]
fn a_sum_is_fused_before_a_method_that_shares_what_it_read() {
    #[differentiate(wrt(x))]
    fn of_a_struct(x: &[f64], data: &Data) -> f64 {
        let weights = x.to_vec();
        let (mut model, mut loss) = (Model { weights }, 0.0);
        model.normalize();
        for &at in &data.samples {
            loss += 1e-4 * model.predict(at);
        }
        loss + model.penalty()
    }
    assert_fused!(of_a_struct);

    #[differentiate(wrt(x))]
    fn of_a_vector(x: &[f64], data: &Data) -> f64 {
        let (weights, mut loss) = (DVector::from_column_slice(x), 0.0);
        for &at in &data.samples {
            loss += 1e-4 * (weights[0] * at).cos();
        }
        loss + weights.norm_squared()
    }
    assert_fused!(of_a_vector);
}

#[test]
fn a_sum_over_a_grid_saves_one_row_at_most() {
    const WIDTH: usize = 40;

    #[differentiate(wrt(x))]
    fn curvature(x: &[f64], rounds: usize) -> f64 {
        let mut total = 0.0;
        for round in 0..rounds {
            let row = 1 + round % 2;
            for column in 1..WIDTH - 1 {
                let at = row * WIDTH + column;
                let bend = x[at - 1] + x[at + 1] + x[at - WIDTH] + x[at + WIDTH] - 4.0 * x[at];
                total += bend * bend * (column as f64).cos();
            }
        }
        total
    }

    #[differentiate]
    fn of_two_rows(x: &[f64]) -> f64 {
        curvature(x, 2)
    }
    let x = wave(4 * WIDTH);
    check_all_modes!(of_two_rows, x);
    assert_close(&curvature::grad(&x, 2), &of_two_rows::grad(&x), 1e-12);
    let first = heap::first_call(|| curvature::grad(&x, 1000));
    assert!(first.bytes < 32_000, "{first:?}");
}

#[test]
fn a_method_that_is_only_named_like_one_that_shares_may_overwrite() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let weights = x.to_vec();
        // Its type is out of sight.
        let mut model = Some(Model { weights }).into_iter().next().unwrap();
        model.normalize();
        let total: f64 = (0..4).map(|at| model.predict(at as f64)).sum();
        total + model.magnitude()
    }
    check_all_modes!(f, wave(3));
}

#[test]
fn a_method_of_another_crate_may_normalize_in_place() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let (stiffness, rest) = (x[0], x[1]);
        let mut spring = ad_workspace::Spring { stiffness, rest };
        spring.normalize();
        spring.energy(x[2])
    }
    check_all_modes!(f, [1.5, 0.5, 2.0]);
}

#[test]
fn one_field_of_an_array_may_be_shared_while_another_is_borrowed_mutably() {
    #[derive(Differentiable)]
    struct Weighted {
        model: Model,
        weight: f64,
    }

    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let model = Model {
            weights: x.to_vec(),
        };
        let mut all = [Weighted {
            model,
            weight: x[0],
        }];
        let weight = &mut all[0].weight;
        *weight *= all[0].model.penalty();
        *weight += all[0].model.penalty();
        all[0].weight
    }
    check_all_modes!(f, wave(3));
}

#[test]
fn a_sum_that_changes_inside_its_own_term_is_overwritten() {
    #[differentiate]
    #[allow(clippy::assign_op_pattern, reason = "the spelling is what is tested")]
    fn f(x: &[f64]) -> f64 {
        let (mut total, mut twice) = (x[0], x[1]);
        for &v in x {
            total = total + {
                total *= v;
                total.sin()
            };
            let before = twice;
            for _ in 0..2 {
                twice = before + v * twice;
            }
            twice = v - twice;
        }
        total * twice
    }
    check_all_modes!(f, wave(4));
}

#[test]
fn a_vector_that_is_zipped_with_each_row_is_copied_once() {
    #[differentiate]
    fn product(x: &[f64]) -> f64 {
        let (vector, matrix) = x.split_at(x.len().isqrt() - 1);
        let weights: Vec<f64> = vector.iter().map(|v| v.sin()).collect();
        let (model, mut total) = (Model { weights }, 0.0);
        for row in matrix.chunks_exact(vector.len()) {
            let sum: f64 = row.iter().zip(&model.weights).map(|(a, b)| a * b).sum();
            total += sum.cos();
        }
        total * total
    }
    check_all_modes!(product, wave(25));
    let x = wave(200 * 200);
    let first = heap::first_call(|| product::grad(&x));
    let unzipped = heap::first_call(|| of_all::grad(&x));
    assert!(
        first.bytes < unzipped.bytes + 2 * size_of_val(&x[..]) / 3,
        "{first:?} {unzipped:?}"
    );

    #[differentiate]
    fn of_all(x: &[f64]) -> f64 {
        let copy = x[..200].to_vec();
        (x.iter().sum::<f64>() + copy.iter().sum::<f64>()).powi(2)
    }
}

#[test]
fn an_iterator_outlives_the_reference_that_it_was_made_from() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let (mut left, right) = x.split_at(3);
        let mut total = 0.0;
        for _ in 0..2 {
            let pairs = left.iter().zip({
                left = right;
                x
            });
            total += pairs.map(|(a, b)| a * a * b).sum::<f64>();
        }
        total.sin()
    }
    check_all_modes!(f, wave(6));
}
