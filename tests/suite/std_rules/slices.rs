//! Borrowing, overwriting and reordering slices.

use ad_runtime::differentiate;

use super::mix;

crate::support::check!(
    elements,
    parts,
    chunks_as_arrays,
    mutable_elements,
    mutable_parts,
    copies,
    overwrites,
    rearranges,
    sorts,
    nested
);

#[differentiate]
fn elements(x: &[f64]) -> f64 {
    let missing = x.get(9).unwrap_or(&x[2]) * x[..0].last().unwrap_or(&x[3]);
    let found = x.partition_point(|&a| a > 5.0) + usize::from(x.contains(&7.0));
    x.first().unwrap() * x.last().unwrap()
        + x.get(1 + found).unwrap() * missing
        + mix(x.get(2..=4).unwrap())
}

#[differentiate]
fn parts(x: &[f64]) -> f64 {
    let (left, right) = x.split_at(2);
    let (first, rest) = right.split_first().unwrap();
    let (last, middle) = rest.split_last().unwrap();
    let (head, _) = x.split_at_checked(4).unwrap();
    mix(left) * first + mix(middle) * last + mix(head)
}

#[differentiate]
fn chunks_as_arrays(x: &[f64]) -> f64 {
    let (fours, rest) = x.as_chunks::<4>();
    let (pair, tail) = x.split_first_chunk::<2>().unwrap();
    let ends = x.first_chunk::<3>().unwrap()[2] * x.last_chunk::<2>().unwrap()[0];
    let mut v = x.to_vec();
    let (pairs, _) = v.as_chunks_mut::<2>();
    pairs[1][0] *= pairs[2][1];
    pairs.as_flattened_mut()[1] *= ends;
    mix(fours.as_flattened()) * mix(rest) + pair[1] * mix(tail) + mix(&v)
}

#[differentiate]
fn mutable_elements(x: &[f64]) -> f64 {
    let mut v = vec![0.5; 4];
    *v.first_mut().unwrap() *= x[0];
    *v.last_mut().unwrap() += x[1] * x[2];
    *v.get_mut(1).unwrap() = x[3];
    v.get_mut(1..).unwrap()[1] *= x[4];
    let [a, b] = v.get_disjoint_mut([3, 0]).unwrap();
    *a *= *b;
    mix(&v)
}

#[differentiate]
fn mutable_parts(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    let (left, right) = v.split_at_mut(3);
    let (first, rest) = left.split_first_mut().unwrap();
    let (last, others) = right.split_last_mut().unwrap();
    *first *= *last;
    rest[1] *= others[0];
    rest.swap_with_slice(others);
    *last = rest[0] * others[1];
    mix(&v)
}

#[differentiate]
fn copies(x: &[f64]) -> f64 {
    let mut twice = x[..2].repeat(2);
    twice[2] *= x[4];
    let mut joined = [&x[4..], &x[..1], &twice[..]].concat();
    joined[0] *= x[3];
    let mut owned = x[1..].to_owned();
    owned[0] *= x[0];
    mix(&twice) * mix(&joined) + mix(&owned) + mix(x)
}

#[differentiate]
fn overwrites(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    let mut total = mix(&v);
    v[..2].fill(total * x[0]);
    total += mix(&v);
    v[1..4].copy_from_slice(&x[3..]);
    total += mix(&v);
    v[3..5].copy_from_slice(&[0.1, 0.2]);
    v[..1].clone_from_slice(&x[2..3]);
    total += mix(&v);
    let mut power = x[1];
    v[2..4].fill_with(|| {
        power *= x[2];
        power
    });
    v[5..].fill(0.0);
    total * mix(&v)
}

#[differentiate]
fn rearranges(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    v.swap(0, 4);
    v.swap(1, 1);
    v[1..].reverse();
    let mut total = mix(&v);
    v.rotate_left(2);
    total += mix(&v);
    v[..5].rotate_right(1);
    v.copy_within(0..3, 1);
    total += mix(&v);
    v.copy_within(2.., 1);
    let mut pairs = [(x[0], x[1]), (x[2], x[3]), (x[4], 0.5)];
    pairs.rotate_left(1);
    pairs[..2].reverse();
    total * mix(&v) + pairs[0].0 * pairs[1].1 + pairs[2].0 * pairs[0].1
}

#[differentiate]
fn sorts(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    v.sort_by(f64::total_cmp);
    let mut total = mix(&v);
    v.sort_unstable_by(|a, b| b.abs().total_cmp(&a.abs()));
    total += mix(&v);
    v.sort_by_key(|a| *a > 0.0);
    total += mix(&v);
    v.sort_by_cached_key(|a| (a * 7.3) as i32 % 2);
    total += mix(&v);
    v.sort_unstable_by_key(|a| (a * -97.3) as i32);
    total += mix(&v);
    let (_, median, _) = v.select_nth_unstable_by(2, f64::total_cmp);
    total * *median
}

#[differentiate]
fn nested(x: &[f64]) -> f64 {
    let mut rows = vec![x[..2].to_vec(), x[2..].to_vec(), vec![0.5]];
    let before = rows.to_vec();
    rows.sort_by_key(|row| row.len());
    rows[1][0] *= x[5];
    rows.reverse();
    rows[1..].fill(vec![x[0], x[3]]);
    rows[1][1] *= x[2];
    mix(&rows.concat()) * mix(&before.concat())
}
