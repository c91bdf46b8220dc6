//! Growing and shrinking a `Vec`, whose vacated slots are used again.

use ad_runtime::differentiate;

use super::mix;

crate::support::check!(
    from_the_back,
    grows_past_its_block,
    reuses_slots,
    inserts_and_removes,
    resizes,
    extends,
    splits,
    drains,
    filters,
    changes_form
);

#[differentiate]
fn grows_past_its_block(x: &[f64]) -> f64 {
    let mut v = x[..2].to_vec();
    let mut total = 0.0;
    for i in 0..40 {
        v.push((v[i] * x[i % 6]).cos());
        total += v[i / 2] * v[i + 2];
    }
    v.shrink_to_fit();
    total * v[41]
}

#[differentiate]
fn reuses_slots(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    let mut total = v.pop().unwrap();
    v.push(0.5);
    total *= mix(&v);
    v.truncate(2);
    v.push(total);
    total += mix(&v);
    v.clear();
    total *= v.pop().unwrap_or(x[1]);
    v.push(0.25);
    v.push(x[3]);
    total * mix(&v)
}

#[differentiate]
fn inserts_and_removes(x: &[f64]) -> f64 {
    let mut v = vec![0.5, 0.25];
    v.insert(1, x[0]);
    v.insert(0, x[1] * x[2]);
    v.insert(4, x[3]);
    let mut total = mix(&v) * v.remove(0);
    total += v.swap_remove(1) * mix(&v);
    total * v.swap_remove(2) + mix(&v)
}

#[differentiate]
fn resizes(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    let mut total = mix(&v);
    v.resize(2, x[5]);
    v.resize(4, total);
    total += mix(&v);
    v.resize_with(8, || x[0] * x[4]);
    let mut rows = vec![vec![x[1]; 2]; 2];
    rows.resize(4, v.clone());
    rows[0][1] *= x[2];
    rows[2][0] *= x[3];
    total * mix(&rows.concat())
}

#[differentiate]
fn extends(x: &[f64]) -> f64 {
    let mut v = vec![0.5];
    v.extend_from_slice(&x[..2]);
    v.extend(&x[4..]);
    v.extend(x.iter().map(|a| a * a).skip(4));
    v.extend([0.1, 0.2]);
    v.extend(Some(x[3]));
    let mut other = vec![x[2], x[2] * x[0]];
    v.append(&mut other);
    other.push(x[5]);
    mix(&v) * mix(&other)
}

#[differentiate]
fn splits(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    let mut tail = v.split_off(4);
    v.push(tail[1] * x[0]);
    tail.push(v[2]);
    mix(&v) * mix(&tail)
}

#[differentiate]
fn drains(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    let mut total = 1.0;
    for a in v.drain(1..3) {
        total = total * a + 0.3;
    }
    total += mix(&v);
    v.drain(..1);
    let rest: Vec<f64> = v.drain(1..).rev().collect();
    total * mix(&v) + mix(&rest)
}

#[differentiate]
fn filters(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    v.retain(|&a| a > -0.5);
    let mut total = mix(&v);
    v.insert(1, v[0]);
    v.dedup();
    total += mix(&v);
    v.dedup_by(|a, b| (*a - *b).abs() < 0.42);
    total += mix(&v);
    v.dedup_by_key(|a| *a > 0.0);
    total * mix(&v)
}

#[differentiate]
fn changes_form(x: &[f64]) -> f64 {
    let mut flat = vec![[x[0], x[1]], [x[2], 0.5]].into_flattened();
    flat.push(x[3]);
    flat.as_mut_slice()[0] *= x[4];
    let mut boxed = flat.into_boxed_slice();
    boxed[1] *= x[5];
    let mut again = boxed.into_vec();
    again.push(x[0]);
    mix(again.as_slice()) * mix(&Vec::from(&x[2..]))
}

#[differentiate(wrt(x))]
fn refills(x: &[f64], rounds: usize) -> f64 {
    let (mut buffer, mut total) = (x.to_vec(), 0.0);
    for round in 0..rounds {
        buffer.clear();
        buffer.extend_from_slice(x);
        total += buffer[round];
    }
    total
}

#[test]
fn a_cleared_buffer_keeps_its_adjoints() {
    let x = crate::support::wave(10_000);
    let heap = crate::support::heap::first_call(|| refills::grad(&x, 100));
    assert_eq!(refills::grad(&x, 100).iter().sum::<f64>(), 100.0);
    assert!(heap.bytes < 10 * size_of_val(&x[..]), "{heap:?}");
}

#[differentiate]
fn from_the_back(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    v.extend_from_within(1..3);
    v.retain_mut(|value| {
        *value *= x[0];
        *value < 1.0
    });
    let (rest, [a, b]) = v.split_last_chunk().unwrap();
    rest.iter().rfold(a * b, |total, value| total.sin() + value)
}
