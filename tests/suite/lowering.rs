//! Shapes of code that lowering and the loop passes must get right, beyond the corpus.

use ad_runtime::differentiate;

use crate::support::{assert_close, finite_differences};

/// A test of each function's gradient against finite differences, at points of either sign.
macro_rules! checked {
    ($($test:ident: $function:ident,)*) => {$(
        #[test]
        fn $test() {
            for x in [[0.9, -0.6, 1.3, 0.25], [-1.1, 0.4, -0.7, 0.8]] {
                let (value, gradient) = $function::value_and_grad(&x);
                assert_eq!(value, $function(&x));
                assert_close(&gradient, &finite_differences($function, &x), 1e-8);
            }
        }
    )*};
}

checked! {
    a_local_stays_constant_unless_the_callee_differentiates_it: lends_constants,
    a_variable_is_constant_until_it_is_first_given_an_active_value: fills_then_adds,
    a_deferred_variable_forgets_the_last_turn: defers_in_a_loop,
    nested_sums_with_exits_and_factors_fuse: nested_sums,
    a_buffer_changed_after_an_inner_sum_keeps_its_adjoints: changes_after_inner_sum,
    a_branch_joins_pointers_and_foreign_values: joins,
    a_closure_called_on_constants_may_use_plain_functions: calls_closure_on_constants,
}

#[differentiate(wrt(a))]
fn tick(a: f64, clock: &mut f64, log: &mut Vec<f64>) -> f64 {
    *clock += 0.5;
    log.push(*clock);
    a.sin() * *clock
}

#[differentiate]
fn lends_constants(x: &[f64]) -> f64 {
    let (mut clock, mut log) = (0.0, Vec::new());
    tick(x[0], &mut clock, &mut log) * tick(x[1], &mut clock, &mut log) * clock * log[0]
}

fn raise(values: &mut [f64]) {
    values.iter_mut().for_each(|value| *value += 2.0);
}

#[differentiate]
fn fills_then_adds(x: &[f64]) -> f64 {
    let mut buffer = vec![0.0; x.len()];
    raise(&mut buffer);
    buffer[0] += x[0] * x[1];
    buffer[0] * buffer[1]
}

#[differentiate]
#[allow(clippy::needless_late_init, clippy::needless_range_loop)]
fn defers_in_a_loop(x: &[f64]) -> f64 {
    let mut total = 0.0;
    for i in 0..3 {
        let mut pair;
        pair = vec![1.0, 2.0];
        if i == 1 {
            pair[0] = x[i];
        }
        total += pair[0] * pair[1] * x[3];
    }
    total
}

#[differentiate]
fn nested_sums(x: &[f64]) -> f64 {
    let (mut gain, mut loss) = (0.0, 0.0);
    for i in 0..x.len() {
        let scaled = x[i] * x[0];
        for j in 0..i {
            let gap = scaled - x[j];
            if gap > 1.0 {
                continue;
            }
            gain += gap * gap;
            for k in 1..x.len() {
                loss -= x[k] * x[k - 1] * gap;
                if k == j {
                    break;
                }
            }
        }
        loss += scaled.sin();
    }
    2.0 * gain - loss / x.len() as f64
}

#[differentiate]
fn changes_after_inner_sum(x: &[f64]) -> f64 {
    let mut total = 0.0;
    for i in 0..3 {
        let mut values = x.to_vec();
        values[i] *= x[0];
        for j in (0..3).rev() {
            total += values[j] * x[j];
        }
        values[0] = values[1] * 2.0;
        total += values[0] * values[0];
    }
    total
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

fn weight(side: Side) -> f64 {
    if side == Side::Left { 2.0 } else { 3.0 }
}

#[differentiate]
fn joins(x: &[f64]) -> f64 {
    let (mut a, mut b) = (x[0], x[1]);
    let (value, side) = if a > 0.0 {
        (a * b, Side::Left)
    } else {
        (x[2], Side::Right)
    };
    *if a < b { &mut a } else { &mut b } *= value;
    a * b * weight(side)
}

fn kernel(t: f64) -> f64 {
    t.cos()
}

#[differentiate]
fn calls_closure_on_constants(x: &[f64]) -> f64 {
    let wave = |t: f64| x[0] * kernel(t);
    wave(0.5) * wave(1.5) * x[1]
}

#[differentiate]
fn rescued(x: &[f64]) -> f64 {
    let mut total = 0.0;
    for &value in x {
        total += 2.0 * (1.0 / (1.0 + value.exp() * value));
    }
    total
}

#[test]
fn a_fused_sum_keeps_the_mask_behind_a_division() {
    assert_eq!(rescued::value_and_grad(&[800.0]), (0.0, vec![0.0]));
}

mod hidden {
    use ad_runtime::{Differentiable, differentiate};

    trait Turns {
        fn sin(self) -> f64;
    }

    impl Turns for &f64 {
        fn sin(self) -> f64 {
            f64::sin(*self * std::f64::consts::TAU)
        }
    }

    #[derive(Differentiable)]
    struct Phase(f64);

    #[differentiate]
    fn wave(Phase(turns): &Phase) -> f64 {
        turns.sin()
    }

    #[test]
    #[should_panic(expected = "`sin` here is not the standard method")]
    fn a_trait_that_hides_a_float_method_is_noticed_on_an_untyped_receiver() {
        wave::grad(&Phase(0.1));
    }
}
