//! `Option` and `Result`. The two points differ in sign, so each case takes both branches.

use ad_runtime::differentiate;

use super::mix;

crate::support::check!(
    inspected,
    defaults,
    option_closures,
    option_pairs,
    in_place,
    borrowed,
    results,
    result_closures
);

#[differentiate]
fn root(a: f64) -> Option<f64> {
    (a > 0.0).then(|| a.sqrt())
}

#[differentiate]
fn logarithm(a: f64) -> Result<f64, f64> {
    if a > 0.0 { Ok(a.ln()) } else { Err(a * a) }
}

#[differentiate]
fn defaults(x: &[f64]) -> f64 {
    let constant = Some(0.5_f64).filter(|_| x[0] > 0.0);
    mix(&[
        root(x[0]).unwrap_or(x[2]),
        root(x[1]).unwrap_or(0.3),
        root(x[4]).unwrap_or_default(),
        root(x[5]).unwrap_or_else(|| x[3] * x[2]),
        root(x[2]).expect("it is positive at both points"),
        constant.unwrap_or(x[3]),
        (x[0] > 0.0).then_some(x[1]).unwrap_or(x[4]),
    ])
}

#[differentiate]
fn option_closures(x: &[f64]) -> f64 {
    mix(&[
        root(x[0]).map(|r| r * x[1]).unwrap_or(0.1),
        root(x[1]).map_or(x[2], |r| r * x[3]),
        root(x[4]).map_or_else(|| x[0] * x[0], |r| r.sin()),
        root(x[2]).and_then(|r| root(r * x[5])).unwrap_or(0.2),
        root(x[0]).or_else(|| root(x[1])).unwrap(),
        root(x[3]).filter(|r| *r > 1.0).unwrap_or(x[1]),
        if root(x[0]).is_some_and(|r| r > 0.5) {
            x[2]
        } else {
            x[3]
        },
    ])
}

#[differentiate]
fn option_pairs(x: &[f64]) -> f64 {
    let (a, b) = root(x[0]).zip(root(x[2])).unwrap_or((x[1], 0.5));
    mix(&[
        a * b,
        root(x[4]).or(root(x[5])).unwrap(),
        root(x[2]).map(|r| root(r * x[0])).flatten().unwrap_or(x[3]),
        root(x[1]).ok_or(x[4]).unwrap_or_else(|e| e * x[0]),
        root(x[0])
            .ok_or_else(|| x[5] * x[1])
            .unwrap_or_else(|e| e * e),
        root(x[2])
            .map(|r| logarithm(r * x[0]))
            .transpose()
            .unwrap_or_else(|e| Some(e))
            .unwrap(),
    ])
}

#[differentiate]
fn in_place(x: &[f64]) -> f64 {
    let mut slot = root(x[0]);
    *slot.get_or_insert(x[1]) *= x[2];
    let first = slot.take().unwrap();
    *slot.get_or_insert_with(|| first * x[3]) += x[4];
    let second = slot.replace(x[5]).unwrap();
    if let Some(value) = slot.as_mut() {
        *value *= second;
    }
    let third = slot.unwrap();
    *slot.insert(x[0]) *= third;
    mix(&[first, second, third, slot.unwrap()])
}

#[differentiate]
fn borrowed(x: &[f64]) -> f64 {
    let mut rows = Some(x[..3].to_vec());
    let mut copy = rows.as_ref().cloned().unwrap();
    copy[0] *= x[3];
    rows.as_deref_mut().unwrap()[1] *= x[4];
    let mut total = mix(rows.as_deref().unwrap()) * mix(&copy) + x.last().copied().unwrap();
    for r in root(x[0]).iter().chain(&root(x[1])) {
        total *= r;
    }
    total
}

#[differentiate]
fn results(x: &[f64]) -> f64 {
    let mut result = logarithm(x[4]);
    match result.as_mut() {
        Ok(value) => *value *= x[0],
        Err(error) => *error += x[1],
    }
    mix(&[
        logarithm(x[0]).ok().unwrap_or(0.1),
        logarithm(x[0]).err().unwrap_or(0.2),
        logarithm(x[1]).unwrap_or(x[2]),
        logarithm(x[5]).unwrap_or_default(),
        logarithm(-x[3]).unwrap_err(),
        *result.as_ref().unwrap_or_else(|error| error),
    ])
}

#[differentiate]
fn result_closures(x: &[f64]) -> f64 {
    mix(&[
        logarithm(x[0])
            .map(|l| l * x[1])
            .map_err(|e| e * x[2])
            .unwrap_or_else(|e| e.sin()),
        logarithm(x[1])
            .and_then(|l| logarithm(l * x[0]))
            .unwrap_or_else(|e| e),
        logarithm(x[4]).or_else(|e| logarithm(e + x[3])).unwrap(),
        logarithm(x[5]).map_or_else(|e| e * x[0], |l| l * x[1]),
        logarithm(x[0]).map_or(x[3], |l| l * l),
    ])
}

#[differentiate]
fn inspected(x: &[f64]) -> f64 {
    let found = x
        .first()
        .inspect(|first| assert!(first.is_finite()))
        .ok_or(x[1]);
    let checked = found
        .inspect(|first| assert!(**first == x[0]))
        .inspect_err(|_| unreachable!());
    checked.unwrap().sin()
}
