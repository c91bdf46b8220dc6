//! Closed ranges, which are counted as the others are.

use ad_runtime::differentiate;

crate::support::check!(
    reaches_the_largest_integer,
    may_be_empty,
    counts_down,
    fills_a_triangle
);

#[differentiate]
fn reaches_the_largest_integer(x: &[f64]) -> f64 {
    let mut level = x[0];
    for shade in 252..=u8::MAX {
        level = level.sin() * x[usize::from(shade - 250)];
    }
    for offset in -2..=i8::MAX {
        level += x[1] * f64::from(offset) * 1e-3;
    }
    level * level
}

#[differentiate]
fn may_be_empty(x: &[f64]) -> f64 {
    let rows = [x.to_vec(), x.to_vec()];
    let mut total = x[0];
    for row in 0..4 {
        for k in row..=1 {
            total = total.cos() + rows[row][k] * x[k];
        }
    }
    total
}

#[differentiate]
fn counts_down(x: &[f64]) -> f64 {
    let mut spread = x.to_vec();
    for k in (0..=3).rev() {
        spread[k + 2] += x[0] * spread[k];
        spread[k] *= spread[k + 1];
    }
    (1..=5).map(|k| spread[k] * spread[k - 1]).sum()
}

#[differentiate]
fn fills_a_triangle(x: &[f64]) -> f64 {
    let (mut packed, mut next) = (vec![0.0; 21], 0);
    for i in 0..6 {
        for j in 0..=i {
            packed[next] = x[i] * x[j];
            next += 1;
        }
    }
    let squares: Vec<f64> = (4..=20).map(|k| packed[k] * packed[k]).collect();
    squares[0] + squares[7] * squares[16]
}

#[test]
fn a_closed_range_saves_nothing_in_each_iteration() {
    #[differentiate]
    fn neighbours(x: &[f64], last: usize) -> f64 {
        let total: f64 = (1..=last).map(|k| x[k] * x[k - 1]).sum();
        total.sin()
    }
    let explanation = neighbours::explain();
    assert!(explanation.saved().iter().all(|it| it.loop_depth() == 0));
}
