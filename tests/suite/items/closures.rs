//! `differentiable!`.

use ad_runtime::{Differentiable, differentiable, differentiate};

#[derive(Differentiable)]
struct Line {
    slope: f64,
    offset: f64,
}

#[differentiate]
impl Line {
    #[differentiate(wrt(self))]
    fn loss(&self, points: &[(f64, f64)]) -> f64 {
        let mut sum = 0.0;
        for (t, y) in points {
            sum += (self.slope * t + self.offset - y).powi(2);
        }
        sum
    }
}

#[test]
fn a_method_enters_through_a_closure() {
    let points = vec![(1.0, 1.0), (2.0, 1.0)];
    let objective = differentiable!(|line: &Line| line.loss(&points));
    let line = Line {
        slope: 1.0,
        offset: 1.0,
    };
    assert_eq!(
        objective.value_and_grad(&line),
        (
            5.0,
            LineTangent {
                slope: 10.0,
                offset: 6.0
            }
        )
    );
    let along_slope = LineTangent {
        slope: 1.0,
        offset: 0.0,
    };
    assert_eq!(objective.jvp(&line, &along_slope), (5.0, 10.0));
    assert_eq!(
        objective.hvp(&line, &along_slope),
        LineTangent {
            slope: 10.0,
            offset: 6.0
        }
    );
    assert_eq!(objective.hessian(&line)[(1, 1)], 4.0);
    assert_eq!(objective.vjp(&line).1(0.5).offset, 3.0);
    assert!(objective.explain().blocks() > 0);
}

#[differentiate(wrt(x, p), scratch(work))]
fn energy(x: &[f64], p: f64, work: &mut [f64]) -> f64 {
    work[0] = x[0] * p;
    work[0] * x[1]
}

#[test]
fn options_pick_the_parameters() {
    let (x, mut work) = ([2.0, 3.0], [0.0]);
    let by_p = differentiable!(wrt(p), scratch(work), |p: f64, n: i32, work: &mut [f64]| {
        energy(&x, p, work).powi(n)
    });
    assert_eq!(by_p.grad(0.5, 2, &mut work), 36.0);
    assert_eq!(work, [1.0]);
}

#[test]
fn captures_may_move_and_cross_threads() {
    let weights = Vec::from([2.0, 3.0]);
    let objective = differentiable!(move |x: &[f64]| weights[0] * x[0] + weights[1] * x[1] * x[1]);
    std::thread::scope(|scope| {
        for t in [1.0, 2.0] {
            let objective = &objective;
            scope.spawn(move || assert_eq!(objective.grad(&[0.0, t]), [2.0, 6.0 * t]));
        }
    });
}

#[derive(Debug, PartialEq)]
struct Negative;

#[differentiate]
fn root(x: f64) -> Result<f64, Negative> {
    if x < 0.0 { Err(Negative) } else { Ok(x.sqrt()) }
}

#[test]
fn the_kind_of_result_is_inferred() {
    let fallible = differentiable!(|x: f64| root(x));
    assert_eq!(
        (fallible.grad(4.0), fallible.grad(-1.0)),
        (Ok(0.25), Err(Negative))
    );

    let with_extra = differentiable!(|x: f64| (x * x, Negative));
    assert_eq!(with_extra.value_and_grad(3.0), ((9.0, Negative), 6.0));

    let vector = differentiable!(|x: &[f64]| vec![x[0] * x[1], x[1]]);
    assert_eq!(vector.jacobian(&[2.0, 3.0])[(0, 1)], 2.0);
}

fn slope_of<W: AsRef<[f64]>>(weights: W, t: f64) -> f64 {
    differentiable!(|t: f64| -> f64 { weights.as_ref()[0] * t * t }).grad(t)
}

#[test]
fn the_enclosing_function_may_be_generic() {
    assert_eq!(slope_of([3.0], 2.0), 12.0);
}

#[test]
fn a_macro_fragment_keeps_its_grouping() {
    macro_rules! times_x {
        ($x:ident, $factor:expr) => {
            differentiable!(|$x: f64| $x * $factor)
        };
    }
    assert_eq!(times_x!(x, x + 1.0).value_and_grad(2.0), (6.0, 5.0));
}
