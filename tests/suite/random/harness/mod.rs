//! The files that are copied beside the generated programs, and tests of them.

#[allow(dead_code, reason = "the generated programs use the rest")]
mod compare;
#[allow(dead_code, reason = "the generated programs use the rest")]
mod jet;

use compare::{Finding, Subject};

fn cubic() -> Subject {
    Subject {
        oracle: |c, x| c[0] * x[0] * x[0] * x[1],
        optimised: cubic_by_hand,
        unoptimised: cubic_by_hand,
        directional: Some((
            |c, x, d| c[0] * x[0] * (2.0 * x[1] * d[0] + x[0] * d[1]),
            |c, x, d| {
                let mut product = vec![0.0; x.len()];
                product[0] = 2.0 * c[0] * (x[1] * d[0] + x[0] * d[1]);
                product[1] = 2.0 * c[0] * x[0] * d[0];
                product
            },
        )),
    }
}

fn cubic_by_hand(c: &[f64], x: &[f64]) -> (f64, Vec<f64>) {
    let mut gradient = vec![0.0; x.len()];
    gradient[0] = 2.0 * c[0] * x[0] * x[1];
    gradient[1] = c[0] * x[0] * x[0];
    (c[0] * x[0] * x[0] * x[1], gradient)
}

#[test]
fn closed_forms_agree() {
    assert_eq!(cubic().examine(), Finding::Agrees);
}

#[test]
fn a_small_error_is_found() {
    let subject = Subject {
        optimised: |c, x| {
            let (value, mut gradient) = cubic_by_hand(c, x);
            gradient[1] *= 1.0 + 1e-8;
            (value, gradient)
        },
        ..cubic()
    };
    assert!(matches!(subject.examine(), Finding::Differs(_)));
}
