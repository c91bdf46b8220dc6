//! Code whose result depends on what runs first, or on how often it runs.

use ad_runtime::differentiate;

use super::check_all_modes;

const POINT: [f64; 4] = [0.9, -0.6, 1.3, 0.2];

#[differentiate]
fn damp(level: &mut f64, by: f64) -> f64 {
    *level *= 0.5 + 0.2 * by.sin();
    *level
}

#[differentiate]
fn overlapping_alternatives(x: &[f64]) -> f64 {
    let (mut level, mut total) = (5.0 + x[0], 0.0);
    for (index, &value) in x.iter().enumerate() {
        total += match (index % 2, index) {
            (0, _) | (_, 1..=2) if damp(&mut level, value) > 2.0 => level * value,
            (1, _) | (_, 3) if (level * value).exp() > 1.1 => level.sin(),
            _ => level * level,
        };
    }
    total
}

#[test]
fn a_guard_runs_for_each_alternative_that_matches() {
    check_all_modes!(overlapping_alternatives, POINT);
}

fn advance(cursor: &mut usize) -> usize {
    *cursor += 1;
    *cursor - 1
}

#[differentiate]
fn shared_cursor(x: &[f64]) -> f64 {
    let (mut sums, mut cursor) = (x.to_vec(), 0);
    sums[advance(&mut cursor)] += x[advance(&mut cursor)];
    sums[cursor] *= advance(&mut cursor) as f64;
    let mut counts = [1; 5];
    counts[cursor] += usize::from(sums[advance(&mut cursor)] > 0.0);
    sums.iter()
        .zip(counts)
        .map(|(sum, count)| sum.powi(count as i32 + 1))
        .sum()
}

#[test]
fn an_update_of_a_primitive_runs_its_right_side_first() {
    check_all_modes!(shared_cursor, POINT);
}
