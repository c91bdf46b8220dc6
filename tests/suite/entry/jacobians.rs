//! `jacobian` and `hessian`.

use ad_runtime::{DifferentiableFn, Jacobian, differentiable, differentiable_fn, differentiate};
use nalgebra::{DMatrix, Matrix2, Matrix3, Vector2};

use crate::support::heap::{Usage, once_warm};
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
    for (outputs, inputs) in [(20, 2), (2, 20), (3, 3), (0, 3), (0, 20), (3, 0)] {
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

#[test]
fn a_small_jacobian_takes_one_run() {
    for (inputs, expected_runs) in [(1, 1), (3, 1), (8, 1), (9, 1), (16, 1), (17, 4), (26, 5)] {
        let (x, runs) = (wave(inputs), std::cell::Cell::new(0));
        let jacobian = mixture::jacobian(&x, 20, &runs);
        assert_eq!(runs.get(), expected_runs);
        for i in 0..20 {
            let want = finite_differences(|x| mixture(x, 20, &runs)[i], &x);
            assert_close(&row(&jacobian, i), &want, 1e-8);
        }
    }
}

#[test]
fn a_bundle_spans_parameters_and_keeps_to_the_table_of_kinks() {
    #[differentiate(derivative = cube_slope)]
    fn cube(x: f64) -> f64 {
        x * x * x
    }
    fn cube_slope(x: f64) -> f64 {
        3.0 * x * x
    }

    #[differentiate]
    fn mixed(a: f64, pair: (f32, [f64; 2]), rest: &[f64]) -> [f64; 4] {
        let (b, [zero, c]) = (f64::from(pair.0), pair.1);
        let product: f64 = rest.iter().product();
        [
            a / b,
            zero.sqrt() + c,
            (zero - 1.0).max(0.0).sqrt() - cube(c),
            product,
        ]
    }
    let jacobian: DMatrix<f64> = mixed::jacobian(3.0, (2.0, [0.0, 5.0]), &[7.0]).into();
    let want = [
        [0.5, -0.75, 0.0, 0.0, 0.0],
        [0.0, 0.0, f64::INFINITY, 1.0, 0.0],
        [0.0, 0.0, 0.0, -75.0, 0.0],
        [0.0, 0.0, 0.0, 0.0, 1.0],
    ];
    assert_eq!(jacobian, DMatrix::from_row_slice(4, 5, want.as_flattened()));
}

#[test]
fn what_carries_one_direction_gets_a_run_for_each_column() {
    #[differentiate]
    trait Warp {
        #[differentiate(wrt(x))]
        fn warp(&self, x: f64) -> f64;
    }
    #[differentiate]
    impl Warp for u8 {
        #[differentiate(wrt(x))]
        fn warp(&self, x: f64) -> f64 {
            x * x
        }
    }
    #[differentiate(wrt(x))]
    fn squares(x: &[f64], way: u8, stored: &DifferentiableFn<dyn Fn(f64) -> f64>) -> Vec<f64> {
        let square = |x: &f64| match way {
            0 => way.warp(*x),
            1 => stored(*x),
            _ => (Vector2::new(*x, 0.0).transpose() * Vector2::new(*x, 1.0))[0],
        };
        x.iter().map(square).collect()
    }
    let stored: DifferentiableFn<dyn Fn(f64) -> f64> = differentiable_fn!(|x: f64| x * x);
    for way in 0..3 {
        let jacobian: DMatrix<f64> = squares::jacobian(&[1.0, 2.0, 3.0], way, &stored).into();
        assert_eq!(jacobian, Matrix3::from_diagonal(&[2.0, 4.0, 6.0].into()));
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

#[test]
fn the_value_may_borrow_from_a_mut_argument() {
    #[differentiate]
    fn scaled(row: &mut [f64]) -> &mut f64 {
        row[0] *= row[1];
        &mut row[0]
    }
    #[differentiate]
    fn scaled_if_long(row: &mut [f64]) -> Option<&mut f64> {
        if row.len() < 2 {
            None
        } else {
            Some(scaled(row))
        }
    }
    let mut x = [2.0, 3.0];
    let (value, jacobian) = scaled::value_and_jacobian(&mut x);
    assert_eq!((*value, row(&jacobian, 0)), (6.0, vec![3.0, 2.0]));
    assert_eq!(
        row(&scaled_if_long::jacobian(&mut x).unwrap(), 0),
        [3.0, 6.0]
    );
}

#[test]
#[should_panic(expected = "a 1 x 3 matrix has no entry (1, 0)")]
fn each_index_is_checked() {
    let _ = consuming::jacobian(vec![2.0, 3.0], &mut 1.0)[(1, 0)];
}

#[test]
fn a_matrix_or_a_block_of_it_becomes_one_of_fixed_size() {
    let hessian = consuming::hessian(vec![2.0, 3.0], &mut 5.0);
    let whole = Matrix3::from(&hessian);
    assert_eq!(whole.as_slice(), hessian.as_slice());
    let block: Matrix2<f64> = hessian.block(1, 0);
    assert_eq!(block, Matrix2::new(30.0, 20.0, 9.0, 12.0));
    let message = |panic: Box<dyn std::any::Any + Send>| *panic.downcast::<String>().unwrap();
    let outside = std::panic::catch_unwind(|| hessian.block::<Matrix2<f64>>(0, 2));
    assert!(message(outside.unwrap_err()).contains("3 x 3 matrix has no 2 x 2 block at (0, 2)"));
    let other = std::panic::catch_unwind(|| Matrix2::from(&hessian));
    assert!(message(other.unwrap_err()).contains("3 x 3 matrix cannot become a 2 x 2 one"));
}

#[differentiate(wrt(x), out(y))]
fn chained(x: &[f64], y: &mut [f64]) -> Option<usize> {
    for (i, y) in y.iter_mut().enumerate() {
        *y += x.get(i + 1)? * x[i].sin();
    }
    Some(y.len())
}

/// Its inputs' adjoints lie in nested blocks, which gathering zeroes.
#[differentiate(wrt(points))]
fn energy(points: &[[f64; 2]], runs: &std::cell::Cell<usize>) -> f64 {
    runs.set(runs.get() + 1);
    let mut total = 0.0;
    for pair in points.windows(2) {
        total += (pair[0][0] * pair[1][1]).sin() + pair[0][1].abs() * pair[1][0].powi(2);
    }
    total
}

#[test]
fn the_into_forms_take_their_shape_from_the_call_and_allocate_nothing() {
    let mut matrix = Jacobian::default();
    for (outputs, inputs) in [(4, 5), (19, 20), (2, 20)] {
        let (x, mut y) = (wave(inputs), vec![0.0; outputs]);
        let usage = once_warm(|| {
            y.fill(1.0);
            assert_eq!(
                chained::jacobian_into(&x, &mut y, &mut matrix),
                Some(outputs)
            );
        });
        assert_eq!(usage, Usage::NONE);
        assert_eq!((matrix.nrows(), matrix.ncols()), (outputs, inputs));
        for i in 0..outputs {
            let mut want = vec![0.0; inputs];
            (want[i], want[i + 1]) = (x[i + 1] * x[i].cos(), x[i].sin());
            assert_close(&row(&matrix, i), &want, 1e-15);
            assert_eq!(y[i], 1.0 + x[i + 1] * x[i].sin());
        }
    }
    let before = matrix.clone();
    assert_eq!(
        chained::jacobian_into(&[1.0; 2], &mut [0.0; 2], &mut matrix),
        None
    );
    assert_eq!(matrix, before);
}

#[test]
fn a_hessian_in_bundles_has_the_columns_of_hvp() {
    let (mut hessian, runs) = (Jacobian::default(), std::cell::Cell::new(0));
    for (size, expected_runs) in [(4, 1), (14, 1), (20, 4)] {
        let x = Vec::from_iter(wave(size).into_iter().map(|x| x + 2.0));
        let points = x.as_chunks::<2>().0;
        runs.set(0);
        let value = energy::hessian_into(points, &runs, &mut hessian);
        assert_eq!((runs.get(), value), (expected_runs, energy(points, &runs)));
        let usage = once_warm(|| energy::hessian_into(points, &runs, &mut hessian));
        assert_eq!(usage, Usage::NONE);
        for axis in 0..size {
            let unit = Vec::from_iter((0..size).map(|index| f64::from(index == axis)));
            let (gradient, column) = energy::grad_and_hvp(points, &runs, unit.as_chunks().0);
            assert_close(&row(&hessian, axis), column.as_flattened(), 1e-14);
            assert_eq!(gradient, energy::grad(points, &runs));
            assert_eq!(column, energy::hvp(points, &runs, unit.as_chunks().0));
        }
    }
}

#[test]
fn a_closure_has_the_same_entry_points() {
    let f = differentiable!(|a: f64, b: &[f64; 2], c: f64| a * b[0] * b[1] + c * c);
    let mut matrix = Jacobian::default();
    assert_eq!(f.jacobian_into(2.0, &[3.0, 4.0], 5.0, &mut matrix), 49.0);
    assert_eq!(matrix.as_slice(), [12.0, 8.0, 6.0, 10.0]);
    assert_eq!(f.hessian_into(2.0, &[3.0, 4.0], 5.0, &mut matrix), 49.0);
    assert_eq!(row(&matrix, 0), [0.0, 4.0, 3.0, 0.0]);
    let (gradient, product) = f.grad_and_hvp(2.0, &[3.0, 4.0], 5.0, &1.0, &[0.0; 2], &1.0);
    assert_eq!(gradient, (12.0, [8.0, 6.0], 10.0));
    assert_eq!(product, (0.0, [4.0, 3.0], 2.0));
}

#[differentiate]
fn damped_roots(x: &[f64]) -> Vec<f64> {
    x.iter().map(|y| x[0] * y.sqrt()).collect()
}

#[test]
fn a_zero_factor_stops_an_infinite_slope_in_a_bundle_too() {
    for n in [3, 20] {
        let mut x = vec![0.0; n];
        x[1] = 4.0;
        let mut expected = vec![0.0; n * n];
        expected[1] = 2.0;
        assert_eq!(damped_roots::jacobian(&x).as_slice(), expected);
    }
}

#[test]
fn so_does_the_top_of_a_cosine() {
    #[differentiate]
    fn ripple(x: [f64; 2]) -> [f64; 2] {
        let (_, cosine) = x[0].sqrt().sin_cos();
        [cosine * x[1], x[1].sin()]
    }
    let along = |direction| ripple::jvp([0.0, 0.5], &direction).1;
    let columns = [along([1.0, 0.0]), along([0.0, 1.0])];
    assert_eq!(columns[1], [1.0, 0.5_f64.cos()]);
    assert_eq!(
        ripple::jacobian([0.0, 0.5]).as_slice(),
        columns.as_flattened()
    );
}
