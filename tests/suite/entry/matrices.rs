//! `jacobian` and `hessian`.

use ad_runtime::{Jacobian, differentiate};
use nalgebra::DMatrix;

use crate::support::{assert_close, finite_differences, wave};

fn row(matrix: &Jacobian, index: usize) -> Vec<f64> {
    (0..matrix.ncols())
        .map(|column| matrix[(index, column)])
        .collect()
}

#[differentiate(wrt(x))]
#[allow(clippy::needless_range_loop)]
fn mixture(x: &[f64], outputs: usize, runs: &std::cell::Cell<usize>) -> Vec<f64> {
    runs.set(runs.get() + 1);
    let mut y = vec![0.0; outputs];
    for i in 0..outputs {
        for j in 0..x.len() {
            y[i] += (x[j] * (i + j + 1) as f64 * 0.1).sin() * x[0];
        }
    }
    y
}

#[test]
fn a_jacobian_takes_the_cheaper_way_for_its_shape() {
    for (outputs, inputs) in [(20, 2), (2, 20), (3, 3), (0, 3), (3, 0)] {
        let (x, runs) = (wave(inputs), std::cell::Cell::new(0));
        let (value, jacobian) = mixture::value_and_jacobian(&x, outputs, &runs);
        assert!(runs.get() <= outputs.min(inputs) + 2);
        assert_eq!(value, mixture(&x, outputs, &runs));
        assert_eq!((jacobian.nrows(), jacobian.ncols()), (outputs, inputs));
        for i in 0..outputs {
            let want = finite_differences(|x| mixture(x, outputs, &runs)[i], &x);
            assert_close(&row(&jacobian, i), &want, 1e-8);
        }
    }
}

#[differentiate]
fn consuming(x: Vec<f64>, scale: &mut f64) -> f64 {
    *scale *= x[0];
    *scale * x[1] * x[1]
}

#[test]
fn each_sweep_starts_from_the_arguments_on_entry() {
    let mut scale = 5.0;
    let hessian: DMatrix<f64> = consuming::hessian(vec![2.0, 3.0], &mut scale).into();
    let want = [0.0, 30.0, 9.0, 30.0, 20.0, 12.0, 9.0, 12.0, 0.0];
    assert_eq!(hessian, DMatrix::from_row_slice(3, 3, &want));
    assert_eq!(scale, 10.0);
}

#[differentiate(wrt(x))]
fn growing(x: &[f64], runs: &std::cell::Cell<usize>) -> Vec<f64> {
    runs.set(runs.get() + 1);
    vec![x[0] * x[1]; runs.get()]
}

#[test]
#[should_panic(expected = "results of different kinds or sizes")]
fn sweeps_must_agree_in_size() {
    growing::jacobian(&[1.0, 2.0], &std::cell::Cell::new(0));
}

#[test]
#[should_panic(expected = "a 1 x 3 matrix has no entry (1, 0)")]
fn each_index_is_checked() {
    let _ = consuming::jacobian(vec![2.0, 3.0], &mut 1.0)[(1, 0)];
}
