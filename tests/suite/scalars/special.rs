//! The special functions, against mpmath.

use ad_runtime::differentiate;
use ad_runtime::special::{self, log_sum_exp, softplus};

use super::references;
use super::table::Case;

#[track_caller]
fn compare(case: &Case, arity: usize, row: &[f64]) {
    let (x, wanted) = row.split_at(arity);
    let (value, gradient) = (case.value_and_grad)(x);
    assert_eq!(value.to_bits(), (case.plain)(x).to_bits());
    let mut got = [&[value], &gradient[..]].concat();
    for (index, &partial) in gradient.iter().enumerate() {
        let axis: Vec<f64> = (0..arity).map(|other| f64::from(other == index)).collect();
        assert_eq!((case.jvp)(x, &axis), (value, partial));
        got.extend((case.hvp)(x, &axis));
    }
    assert_digits(x, &got, wanted);
}

/// Each number is compared on its own, however small it is beside the others.
#[track_caller]
fn assert_digits(x: &[f64], got: &[f64], wanted: &[f64]) {
    let agree = |(got, want): (&f64, &f64)| (got - want).abs() <= 1e-12 * want.abs();
    assert!(
        got.iter().zip(wanted).all(agree),
        "at {x:?}: {got:?} is not {wanted:?}"
    );
}

macro_rules! against_references {
    ($($name:ident $table:ident),*) => {$(
        #[test]
        fn $name() {
            let case = case!(|x| special::$name(x[0]));
            references::$table.iter().for_each(|row| compare(&case, 1, row));
        }
    )*};
}

against_references!(
    erf ERF, erfc ERFC, normal_cdf NORMAL_CDF, ln_normal_cdf LN_NORMAL_CDF,
    ln_gamma LN_GAMMA, digamma DIGAMMA, logistic LOGISTIC
);

#[test]
fn softplus_by_its_imported_name() {
    let case = case!(|x| softplus(x[0]));
    references::SOFTPLUS
        .iter()
        .for_each(|row| compare(&case, 1, row));
}

#[test]
fn ln_beta() {
    let case = case!(|x| special::ln_beta(x[0], x[1]));
    references::LN_BETA
        .iter()
        .for_each(|row| compare(&case, 2, row));
}

#[differentiate]
fn twice(function: impl Fn(f64) -> f64, x: f64) -> f64 {
    function(function(x))
}

rules! { |x|
    log_sum_exp_of_a_slice: log_sum_exp(x), [0.3, -1.2, 0.8], [2.0], [1.0, 1.0];
    log_sum_exp_of_an_array: log_sum_exp(&[x[0] * x[1], 0.5, x[1]]), [0.3, -1.2];
    passed_to_another_function: twice(softplus, x[0]), [0.3];
}

#[test]
fn log_sum_exp_of_two() {
    let case = case!(|x| log_sum_exp(x));
    for row in references::LOG_SUM_EXP {
        let (x, axes) = (&row[..2], [[1.0, 0.0], [0.0, 1.0]]);
        let (value, gradient) = (case.value_and_grad)(x);
        let hessian = axes.map(|axis| (case.hvp)(x, &axis)).concat();
        assert_digits(x, &[vec![value], gradient, hessian].concat(), &row[2..]);
        assert_digits(x, &axes.map(|axis| (case.jvp)(x, &axis).1), &row[3..5]);
    }
}

#[test]
fn log_sum_exp_at_the_extremes() {
    let at = case!(|x| log_sum_exp(x)).value_and_grad;
    let (infinity, nothing) = (f64::INFINITY, f64::NEG_INFINITY);
    assert_eq!(at(&[]), (nothing, vec![]));
    assert_eq!(at(&[nothing, nothing]), (nothing, vec![0.0, 0.0]));
    assert_eq!(at(&[nothing, 3.0]), (3.0, vec![0.0, 1.0]));
    assert_eq!(at(&[infinity, 3.0]), (infinity, vec![0.0, 0.0]));
    assert_eq!(at(&[1e300, 1e300]), (1e300, vec![0.5, 0.5]));
    assert!(at(&[1.0, f64::NAN, infinity]).0.is_nan());
}

#[test]
fn poles_and_bad_arguments() {
    assert!(special::digamma(0.0).is_nan() && special::digamma(-3.0).is_nan());
    assert!(special::ln_beta(-1.0, 2.0).is_nan() && special::ln_beta(f64::NAN, 2.0).is_nan());
    assert_eq!(special::ln_beta(0.0, 2.0), f64::INFINITY);
    assert_eq!(special::digamma(f64::INFINITY), f64::INFINITY);
    assert_eq!(special::ln_normal_cdf(f64::NEG_INFINITY), f64::NEG_INFINITY);
}
