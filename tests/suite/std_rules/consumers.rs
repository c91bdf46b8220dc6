//! Consumers. Chains are bound with `let`, so that the macro cannot write them as loops.

use std::collections::VecDeque;

use ad_runtime::differentiate;

use super::mix;

crate::support::check!(
    totals,
    fallible_totals,
    picks,
    questions,
    folds,
    fallible_folds,
    collects,
    splits
);

#[differentiate]
fn totals(x: &[f64]) -> f64 {
    let (plain, mapped, none) = (x.iter(), x.iter().map(|a| a.sin() * x[0]), x[..0].iter());
    let sum: f64 =
        plain.clone().sum::<f64>() * mapped.clone().sum::<f64>() + none.clone().sum::<f64>();
    sum + plain.product::<f64>() * none.product::<f64>() + mapped.product::<f64>()
}

#[differentiate]
fn product(x: &[f64]) -> f64 {
    let factors = x.iter();
    factors.product()
}

#[test]
fn a_product_is_exact_when_factors_are_zero() {
    assert_eq!(product::grad(&[2.0, 0.0, 3.0]), [0.0, 6.0, 0.0]);
    assert_eq!(product::grad(&[2.0, 0.0, 0.0]), [0.0; 3]);
    assert_eq!(
        product::hvp(&[2.0, 0.0, 0.0], &[0.0, 1.0, 0.0]),
        [0.0, 0.0, 2.0]
    );
}

#[differentiate]
fn logarithm(a: f64) -> Result<f64, f64> {
    if a > -1.0 { Ok(a.ln_1p()) } else { Err(a * a) }
}

#[differentiate]
fn fallible_totals(x: &[f64]) -> f64 {
    let logarithms = x.iter().rev().map(|&a| logarithm(a));
    let sum: Result<f64, f64> = logarithms.clone().sum();
    let product: Option<f64> = logarithms.clone().map(|l| l.ok()).product();
    let all: Result<Vec<f64>, f64> = logarithms.collect();
    sum.unwrap_or_else(|e| e * x[1])
        + product.unwrap_or(x[2]) * all.map_or_else(|e| e, |all| mix(&all))
}

#[differentiate]
fn picks(x: &[f64]) -> f64 {
    let squares = x.iter().map(|a| a * a);
    mix(&[
        squares.clone().max_by(f64::total_cmp).unwrap(),
        squares.clone().min_by(f64::total_cmp).unwrap(),
        *x.iter().max_by_key(|a| (**a * 7.3) as i32).unwrap(),
        *x.iter().min_by_key(|a| (**a * 7.3) as i32).unwrap(),
        *x.iter().find(|a| **a < 0.0).unwrap(),
        *x.iter().rfind(|a| **a > 0.6).unwrap(),
        *x.iter().nth_back(2).unwrap(),
        x.iter().find_map(|a| (*a > 1.0).then(|| a * x[0])).unwrap(),
        squares.last().unwrap(),
    ])
}

#[differentiate]
fn questions(x: &[f64]) -> f64 {
    let mut scale = 1.0;
    let count = x.iter().map(|a| scale *= a).count();
    let squares = x.iter().map(|a| a * a);
    let first = squares.clone().position(|s| s < 0.3).unwrap();
    let last = squares.clone().rposition(|s| s > 1.0).unwrap();
    let largest = squares.clone().map(|s| s as usize).max().unwrap();
    let flags = usize::from(squares.clone().all(|s| s < 2.0)) + usize::from(squares.is_sorted());
    scale * x[first] * x[last] * (count + largest + flags) as f64
}

#[differentiate]
fn folds(x: &[f64]) -> f64 {
    let items = x.iter().copied();
    let horner = items.clone().fold(0.5, |sum, a| sum * x[0] + a);
    let history = items.clone().fold(vec![horner], |mut history, a| {
        history.push(history[history.len() - 1] * a);
        history
    });
    let mut total = items.clone().reduce(|a, b| a.sin() * b).unwrap();
    items.for_each(|a| total += total * a);
    total + mix(&history)
}

#[differentiate]
fn fallible_folds(x: &[f64]) -> f64 {
    let mut items = x.iter().rev();
    let folded = items
        .clone()
        .try_fold(x[1], |sum, &a| logarithm(a).map(|l| sum * l + 0.1));
    let mut total = 0.5;
    let stopped = items.try_for_each(|&a| {
        total = total * logarithm(a)? + 0.2;
        Ok::<(), f64>(())
    });
    folded.unwrap_or_else(|e| e * x[2]) * total + stopped.err().unwrap_or(0.0)
}

#[differentiate]
fn collects(x: &[f64]) -> f64 {
    let squares = x.iter().map(|a| a * a);
    let boxed: Box<[f64]> = squares.clone().collect();
    let deque: VecDeque<f64> = squares.clone().filter(|s| *s > 0.1).collect();
    let many = (0..50).filter(|i| i % 5 > 0).map(|i| x[i % 6] * 0.1);
    let many: Vec<f64> = many.collect();
    let indices: Vec<usize> = squares.map(|s| s as usize).collect();
    mix(&boxed) * deque[1] + mix(&many[..12]) * many[39] * x[indices[2]]
}

#[differentiate]
fn splits(x: &[f64]) -> f64 {
    let (sines, squares): (Vec<f64>, Vec<f64>) = x.iter().map(|a| (a.sin(), a * a)).unzip();
    let (indices, copies): (Vec<usize>, Vec<f64>) = x.iter().copied().enumerate().unzip();
    let (positive, negative): (Vec<f64>, Vec<f64>) = x.iter().partition(|a| **a > 0.0);
    mix(&sines) * mix(&squares) + mix(&positive) * mix(&negative) + copies[indices[3]]
}
