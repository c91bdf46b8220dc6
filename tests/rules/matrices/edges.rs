//! Kinks, singular points, tangent types and memory.

use ad_runtime::{Differentiable, differentiate};
use nalgebra::{
    DMatrix, DMatrixView, DVector, Isometry3, Matrix3, Point3, RealField, UnitQuaternion, Vector3,
    dmatrix, dvector,
};

use super::harness::sample;
use crate::support::heap;

#[differentiate]
fn determinant(a: &DMatrix<f64>) -> f64 {
    a.determinant()
}

fn cofactors(a: &DMatrix<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(a.nrows(), a.ncols(), |i, j| {
        a.clone().remove_row(i).remove_column(j).determinant()
            * if (i + j) % 2 == 0 { 1.0 } else { -1.0 }
    })
}

#[test]
fn a_singular_determinant_has_its_cofactors_to_second_order() {
    for zero_rows in 0..=5 {
        let (mut a, direction) = (sample((5, 5), 0.4), sample((5, 5), 2.0));
        a.rows_mut(0, zero_rows).fill(0.0);
        assert!((determinant::grad(&a) - cofactors(&a)).amax() < 1e-12);
        let expected =
            (cofactors(&(&a + &direction * 1e-5)) - cofactors(&(&a - &direction * 1e-5))) / 2e-5;
        assert!((determinant::hvp(&a, &direction) - expected).amax() < 1e-7);
    }
}

#[differentiate(wrt(x))]
fn first_of_product(x: &DVector<f64>, a: &DMatrix<f64>) -> f64 {
    (a * x)[0]
}

#[test]
fn a_zero_cotangent_passes_nothing_through_a_nan() {
    for size in [3, 40] {
        let mut a = sample((size, size), 0.1);
        a[(1, 2)] = f64::NAN;
        assert_eq!(
            first_of_product::grad(&DVector::repeat(size, 1.0), &a),
            a.row(0).transpose()
        );
    }
}

#[differentiate]
fn overwrite(a: &DMatrix<f64>, beta: f64) -> f64 {
    let mut c = DMatrix::from_element(2, 2, f64::NAN);
    c.gemm(1.0, a, a, beta);
    c.trace()
}

#[test]
fn a_zero_beta_overwrites() {
    let a = dmatrix![1.0, 2.0; 3.0, 4.0];
    assert_eq!(overwrite::grad(&a, 0.0), (a.transpose() * 2.0, 0.0));
}

#[differentiate]
fn norm_and_max(v: &DVector<f64>) -> f64 {
    v.norm() + v.max() + v.amax()
}

#[test]
fn kinks_follow_the_conventions() {
    assert_eq!(norm_and_max::grad(&dvector![0.0, 0.0]), dvector![0.5, 0.5]);
}

#[differentiate(wrt(omega))]
fn turned(omega: Vector3<f64>, v: &Vector3<f64>) -> f64 {
    (UnitQuaternion::from_scaled_axis(omega) * v).x
}

#[test]
fn a_rotation_has_a_derivative_at_the_identity() {
    let v = Vector3::new(1.0, 2.0, 3.0);
    assert_eq!(turned::grad(Vector3::zeros(), &v), v.cross(&Vector3::x()));
}

#[differentiate]
fn energy<T: RealField + Copy>(m: &Matrix3<T>, v: &Vector3<T>) -> T {
    (m * v).dot(v) + v.norm_squared().scale(v.x)
}

#[test]
fn generic_code_differentiates_at_both_widths() {
    let (m, v) = (
        Matrix3::from_fn(|i, j| (3 * i + j) as f64),
        Vector3::new(1.0, -2.0, 0.5),
    );
    let expected = (
        v * v.transpose(),
        (m + m.transpose()) * v + v * 2.0 * v.x + Vector3::x() * v.norm_squared(),
    );
    assert_eq!(energy::grad(&m, &v), expected);
    assert_eq!(
        energy::grad(&m.cast::<f32>(), &v.cast::<f32>()),
        (expected.0.cast(), expected.1.cast())
    );
}

#[differentiate]
fn residual<T: nalgebra::ComplexField>(a: &DMatrix<T>, x: &DVector<T>) -> T::RealField {
    let mut y = x.clone();
    y.gemv_ad(T::one(), a, x, -T::one());
    y.norm_squared() + x.dotc(x).real()
}

#[test]
fn a_complex_field_is_enough_of_a_bound() {
    let (a, x) = (dmatrix![1.0, 2.0; 0.0, 3.0], dvector![1.0, -2.0]);
    let y = a.tr_mul(&x) - &x;
    assert_eq!(
        residual::grad(&a, &x),
        (&x * y.transpose() * 2.0, (&a * &y - &y + &x) * 2.0)
    );
}

#[test]
fn fixed_sizes_stay_off_the_heap() {
    let (m, v) = (Matrix3::<f64>::identity(), Vector3::new(1.0, -2.0, 0.5));
    assert_eq!(heap::once_warm(|| energy::grad(&m, &v)).bytes, 0);
}

#[differentiate]
fn squares(view: DMatrixView<f64>) -> f64 {
    view.norm_squared()
}

#[test]
fn the_tangent_of_a_view_is_an_owned_matrix() {
    let a = sample((4, 5), 0.0);
    assert_eq!(
        squares::grad(a.view((1, 1), (2, 3))),
        a.view((1, 1), (2, 3)) * 2.0
    );
}

#[differentiate]
fn spread(points: &[Point3<f64>]) -> f64 {
    points[0].x * points[1].y + (points[0] - points[1]).norm_squared() + points[0].z
}

#[test]
fn reading_coordinates_leaves_the_gradient_where_it_was() {
    let gradient = spread::grad(&[Point3::new(1.0, 2.0, 3.0), Point3::new(0.0, 5.0, 3.0)]);
    assert_eq!(
        gradient,
        [Vector3::new(7.0, -6.0, 1.0), Vector3::new(-2.0, 7.0, 0.0)]
    );
}

#[differentiate]
fn height(pose: &Isometry3<f64>) -> f64 {
    (pose * Point3::new(1.0, 0.0, 0.0)).z
}

#[test]
fn a_step_renormalises_a_rotation() {
    let mut pose = Isometry3::new(Vector3::zeros(), Vector3::new(0.1, 0.2, 0.3));
    let (before, gradient) = height::value_and_grad(&pose);
    assert_eq!(gradient.1, Vector3::z());
    pose.step_along(&gradient, -0.1);
    assert!(height(&pose) < before && (pose.rotation.coords.norm() - 1.0).abs() < 1e-15);
}

#[differentiate]
fn iterated(entries: &[f64], steps: usize) -> f64 {
    let a = DMatrix::from_column_slice(100, 100, entries);
    let mut x = DVector::repeat(100, 1.0);
    for _ in 0..steps {
        x = &a * x * 0.1;
    }
    x.sum()
}

#[test]
fn a_matrix_applied_in_a_loop_is_saved_once() {
    let a = sample((100, 100), 0.0);
    let (usage, one_copy) = (
        heap::first_call(|| iterated::grad(a.as_slice(), 200)),
        8 * a.len(),
    );
    assert!(usage.bytes < 100 * one_copy, "{usage:?}");
}

#[differentiate]
fn limited<T: RealField + Copy>(x: T, low: T, high: T) -> T {
    x.clamp(low, high)
}

#[test]
fn a_real_field_clamps_between_any_bounds() {
    let (crossed, open) = ((1.0, (0.0, 1.0, 0.0)), (0.5, (1.0, 0.0, 0.0)));
    assert_eq!(limited::value_and_grad(0.5, 1.0, 0.0), crossed);
    assert_eq!(limited::value_and_grad(0.5, 0.0, f64::NAN), open);
}

#[differentiate(wrt(rate))]
fn tumbled(rate: f64, steps: usize) -> f64 {
    let (mut spin, mut pose) = (Vector3::new(1.0, 0.0, rate), Isometry3::identity());
    for _ in 0..steps {
        spin += Vector3::z().cross(&spin) * rate;
        pose *= UnitQuaternion::new(spin * rate);
        spin.z += rate
            * (Matrix3::identity() + spin.cross_matrix())
                .try_inverse()
                .unwrap()
                .m12;
    }
    (pose * spin).y
}

#[test]
fn forward_mode_keeps_nothing_for_each_step() {
    let [short, long] = [2000, 6000].map(|steps| heap::peak(|| tumbled::jvp(1e-4, steps, &1.0)));
    assert!(long <= short + 4096, "{short} bytes, and then {long}");
}

#[test]
fn a_multiple_passes_nothing_through_an_unused_infinity() {
    #[differentiate(wrt(k, y))]
    fn first_of(k: f64, mut y: DVector<f64>, x: &DVector<f64>) -> f64 {
        y.axpy(k, x, 1.0);
        y[0] + (x * k)[0] + 0.0_f64.max(-y.dot(x))
    }
    for len in [3, 9, 40] {
        let mut x = DVector::from_element(len, 2.0);
        x[len - 1] = f64::INFINITY;
        let (by_k, by_y) = first_of::grad(0.5, DVector::from_element(len, 1.0), &x);
        assert_eq!((by_k, by_y[0], by_y.sum()), (4.0, 1.0, 1.0));
    }
}

#[test]
fn long_and_strided_vectors_have_the_cotangents_of_short_ones() {
    #[differentiate]
    fn f(k: f64, a: &DMatrix<f64>) -> f64 {
        let mut y = a.column(0).into_owned();
        y.axpy(k, &a.column(1), 1.0);
        (a.row(0) * k).dot(&a.row(1)) + y.norm_squared()
    }
    for len in [2, 8, 23, 24, 37, 70] {
        let (k, a) = (0.7, sample((len, len), 0.3));
        let y = a.column(0) + a.column(1) * k;
        let mut want = DMatrix::zeros(len, len);
        want.set_row(0, &(a.row(1) * k));
        want.set_row(1, &(a.row(0) * k));
        want.column_mut(0).axpy(2.0, &y, 1.0);
        want.column_mut(1).axpy(2.0 * k, &y, 1.0);
        let (by_k, by_a) = f::grad(k, &a);
        assert!((by_k - a.row(0).dot(&a.row(1)) - 2.0 * y.dot(&a.column(1))).abs() < 1e-11);
        assert!((by_a - want).amax() < 1e-12);
    }
}
