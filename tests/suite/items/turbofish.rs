//! Generic arguments that a call must spell out, since no argument has them in its type.

use ad_runtime::differentiate;
use num_traits::Float;

use super::check_all_modes;

const POINT: [f64; 3] = [0.9, -0.6, 1.3];
const DEGREE: usize = 4;

#[differentiate]
fn power<const N: usize>(x: f64) -> f64 {
    x.powi(N as i32)
}

#[differentiate]
fn shifted<T: Float, const BY: i32, const SQUARE: bool>(x: T) -> T {
    let moved = x + T::from(BY).unwrap();
    if SQUARE { moved * moved } else { moved }
}

#[differentiate]
fn moment<const N: usize>(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| power::<N>(value - 0.5)).sum()
}

#[differentiate]
fn with_constants(x: &[f64]) -> f64 {
    power::<3>(x[0]) * power::<DEGREE>(x[1])
        + power::<{ DEGREE + 1 }>(x[2])
        + shifted::<_, -2, true>(x[0]) * shifted::<f64, 1, false>(x[1])
        + moment::<3>(x.iter().copied())
}

#[test]
fn constants_reach_the_twin() {
    check_all_modes!(with_constants, POINT);
}

#[differentiate]
trait Link {
    fn inverse(eta: f64) -> f64;
    fn iterated<const TIMES: usize>(eta: f64) -> f64;
}

struct Log;

#[differentiate]
impl Link for Log {
    fn inverse(eta: f64) -> f64 {
        eta.exp()
    }

    fn iterated<const TIMES: usize>(eta: f64) -> f64 {
        (0..TIMES).fold(eta, |eta, _| 0.3 * Self::inverse(eta))
    }
}

struct Model;

#[differentiate]
impl Model {
    fn mean<L: Link>(eta: f64) -> f64 {
        L::inverse(eta) + L::iterated::<2>(eta)
    }
}

#[differentiate]
fn predicted<L: Link>(x: &[f64]) -> f64 {
    Model::mean::<L>(x[0] * x[1]) * x[2]
}

#[differentiate]
fn with_markers(x: &[f64]) -> f64 {
    predicted::<Log>(x)
}

#[test]
fn marker_types_reach_the_twin() {
    check_all_modes!(with_markers, POINT);
}

fn capped<T: Copy, const MOST: u32>(items: &[T]) -> f64 {
    items.len().min(MOST as usize) as f64
}

#[differentiate]
fn beside_functions_without_a_twin<const MOST: u32>(x: &[f64]) -> f64 {
    let (mut values, labels) = (x.to_vec(), vec![1_u8, 2, 3]);
    let both = (std::mem::take::<Vec<f64>>(&mut values), labels);
    let kept = std::convert::identity::<Vec<_>>(both.0);
    kept[0] * kept[1] * capped::<_, MOST>(&both.1) + kept[2] * capped::<u8, 5>(&both.1)
}

#[test]
fn rules_and_plain_functions_take_a_turbofish_too() {
    let gradient = beside_functions_without_a_twin::grad::<2>(&POINT);
    assert_eq!(gradient, [2.0 * POINT[1], 2.0 * POINT[0], 3.0]);
}
