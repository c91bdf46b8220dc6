//! Predicates that also change something.

use std::collections::HashSet;

use ad_runtime::differentiate;

crate::support::check!(retains, takes_and_skips, finds, filters_and_inspects, ranks);

#[differentiate]
fn retains(x: &[f64]) -> f64 {
    let (mut kept, mut lost) = (x.to_vec(), 1.0);
    kept.retain(|value| {
        if *value < 0.0 {
            lost *= value;
        }
        *value >= 0.0
    });
    kept[0] * kept[1] * lost
}

#[differentiate]
fn takes_and_skips(x: &[f64]) -> f64 {
    let (mut taken, mut skipped) = (0.0, 0.0);
    let front: Vec<f64> = (x.iter().copied())
        .take_while(|value| {
            taken += value * value;
            taken < 2.5
        })
        .collect();
    let back: f64 = (x.iter())
        .skip_while(|&&value| {
            skipped += value.sin();
            value != x[1]
        })
        .product();
    front[1] * taken + back * skipped
}

#[differentiate]
fn finds(x: &[f64]) -> f64 {
    let mut passed = 0.0;
    let first = x.iter().find(|&&value| {
        passed += value.abs();
        passed > 1.6
    });
    let last = x.iter().rfind(|value: &&f64| {
        passed *= *value;
        **value < 0.0
    });
    first.unwrap() * last.unwrap() * passed
}

#[differentiate]
fn filters_and_inspects(x: &[f64]) -> f64 {
    let (mut seen, mut total) = (HashSet::new(), 0.0);
    let unique = x.iter().enumerate().filter(|(i, _)| seen.insert(i / 2));
    let third = unique.last().unwrap().1;
    let count = x.iter().inspect(|value| total += value.exp()).count();
    third * total * count as f64
}

#[differentiate]
fn ranks(x: &[f64]) -> f64 {
    let mut total = 0.0;
    let nearest = x.iter().min_by_key(|&&value| {
        total += value * value;
        (value.abs() * 7.3) as i64
    });
    nearest.unwrap() * total
}
