//! Sources and adaptors. Chains are bound with `let`, so that the macro cannot write them as loops.

use std::iter;

use ad_runtime::differentiate;

use super::mix;

crate::support::check!(
    positions,
    pairs,
    runs,
    mutable_runs,
    predicates,
    closures,
    flattens,
    lazily,
    peeks,
    clones_items,
    generators,
);

#[differentiate]
fn positions(x: &[f64]) -> f64 {
    let ends = x.iter().skip(1).take(4).rev().step_by(2);
    let mut v = Vec::from_iter(ends.copied());
    v.extend(x.iter().fuse().cycle().skip(4).take(5));
    mix(&v)
}

#[differentiate]
fn pairs(x: &[f64]) -> f64 {
    let weights = [0.5, 1.5, 2.5];
    let chain = weights
        .iter()
        .chain(x)
        .chain(&weights[1..])
        .zip(x.iter().rev().cycle())
        .enumerate();
    let mut total = 0.1;
    for (i, (a, b)) in chain {
        total = total * 0.5 + a * b * i as f64;
    }
    let zipped = iter::zip(weights, x).rev();
    for (w, a) in zipped {
        total += (w * a * total).sin();
    }
    total
}

#[differentiate]
fn runs(x: &[f64]) -> f64 {
    let exact = x.chunks_exact(4);
    let mut total = mix(exact.remainder());
    let runs = x
        .windows(3)
        .rev()
        .chain(x.chunks(4))
        .chain(exact)
        .chain(x.rchunks(4));
    for run in runs {
        total = total * 0.5 + mix(run);
    }
    let neighbours = x.array_windows::<2>();
    for [a, b] in neighbours {
        total += (total * a).sin() * b;
    }
    total
}

#[differentiate]
fn mutable_runs(x: &[f64]) -> f64 {
    let mut v = vec![0.5; 5];
    let elements = v.iter_mut().rev().zip(x);
    for (a, b) in elements {
        *a *= b;
    }
    let ragged = v.chunks_mut(2);
    for run in ragged {
        run[0] *= mix(run);
    }
    let exact = v.chunks_exact_mut(2).rev();
    exact.for_each(|run| run.swap(0, 1));
    mix(&v)
}

#[differentiate]
fn predicates(x: &[f64]) -> f64 {
    let positive = x.iter().filter(|a| **a > 0.0).rev();
    let middle = x
        .iter()
        .skip_while(|a| **a > 0.0)
        .inspect(|a| assert!(a.is_finite()))
        .take_while(|a| **a < 1.5);
    mix(&positive.chain(middle).copied().collect::<Vec<_>>())
}

#[differentiate]
fn closures(x: &[f64]) -> f64 {
    let roots = x.iter().filter_map(|a| (*a > 0.0).then(|| a.sqrt()));
    let small = x.iter().map_while(|a| (*a < 1.2).then_some(a * x[5]));
    let sums = (0..5).scan(x[5], |sum, i| {
        *sum = *sum * x[i] + 0.1;
        Some(*sum)
    });
    let squares = x.iter().map(|a| a * a);
    let all = roots
        .chain(small)
        .chain(sums)
        .chain(squares.clone().rev())
        .chain(squares);
    mix(&Vec::from_iter(all))
}

#[differentiate]
fn flattens(x: &[f64]) -> f64 {
    let rows = vec![x[..2].to_vec(), vec![], x[2..].to_vec()];
    let mut v = Vec::new();
    v.extend(rows.iter().flatten().rev());
    v.extend((0..3).flat_map(|i| x[..i].iter().map(move |a| a * x[i])));
    v.extend(x.iter().flat_map(|&a| [a, a * a]).skip(7));
    v.extend([Some(x[0]), None, Some(x[3])].into_iter().flatten());
    v.extend(rows.into_iter().flatten().skip(3));
    mix(&v)
}

#[differentiate]
fn lazily(x: &[f64]) -> f64 {
    let mut touched = 0.7;
    let mut lazy = x.iter().map(|a| {
        touched *= a.cos() + 0.5;
        touched * a
    });
    let picked = [
        lazy.nth(1).unwrap(),
        lazy.next_back().unwrap(),
        lazy.by_ref().take(1).last().unwrap(),
    ];
    let left = lazy.len();
    let any = lazy.any(|a| a < 100.0);
    mix(&picked) * touched * (left + usize::from(any)) as f64
}

#[differentiate]
fn peeks(x: &[f64]) -> f64 {
    let mut items = x.iter().map(|a| a * x[0]).peekable();
    let mut total = items.next_if(|a| *a > 1.0).unwrap_or(0.5);
    while let Some(a) = items.next() {
        total = total * 0.5 + a * items.peek().unwrap_or(&total);
    }
    total
}

#[differentiate]
fn clones_items(x: &[f64]) -> f64 {
    let rows = [x[..3].to_vec(), x[3..].to_vec()];
    let copies = rows
        .iter()
        .cloned()
        .chain(iter::repeat_n(x[..2].to_vec(), 2));
    let mut total = 0.0;
    for mut row in copies {
        row[0] *= row[1] + total;
        total += mix(&row);
    }
    total * mix(&rows.concat())
}

#[differentiate]
fn generators(x: &[f64]) -> f64 {
    let (mut power, mut left) = (x[2], 2);
    let mut v = Vec::from_iter(iter::once(x[0]).chain(iter::repeat(x[1]).take(2)));
    v.extend(iter::successors(Some(x[3]), |a| Some(a * x[4])).take(3));
    v.extend(iter::repeat_with(|| x[5] * x[0]).take(2));
    v.extend(iter::from_fn(|| {
        left -= 1;
        power *= x[1];
        (left >= 0).then_some(power)
    }));
    mix(&v) * power
}
