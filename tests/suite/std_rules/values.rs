//! Arrays, pointers, `std::mem`, clones and conversions.

use std::rc::Rc;
use std::{array, mem};

use ad_runtime::{Differentiable, differentiate};

use super::mix;

crate::support::check!(
    arrays,
    boxes,
    shared,
    exchanges,
    clones,
    conversions,
    fallible_conversions
);

#[differentiate]
fn arrays(x: &[f64]) -> f64 {
    let mut a: [f64; 3] = array::from_fn(|i| x[i] * x[i + 1]);
    let scaled = [1.0, 2.0].map(|c: f64| c * x[4]);
    let [first, _, last] = a.each_mut();
    *first *= *last;
    a.as_mut_slice()[1] += x[5];
    let repeated = [x[3]; 2];
    mix(&a.map(f64::sin)) * mix(scaled.as_slice()) + mix(&repeated) * a.each_ref()[1]
}

#[differentiate]
fn boxes(x: &[f64]) -> f64 {
    let mut boxed = Box::new(x[0] * x[1]);
    let copy = boxed.clone();
    *boxed.as_mut() *= x[2];
    let slice: Box<[f64]> = x[3..].into();
    boxed.as_ref() * *copy + mix(&slice)
}

#[differentiate]
fn shared(x: &[f64]) -> f64 {
    let first = Rc::new(x.to_vec());
    let (second, third) = (Rc::clone(&first), first.clone());
    first[0] * mix(&second) + third[1] * mix(first.as_ref())
}

#[differentiate]
fn exchanges(x: &[f64]) -> f64 {
    let (mut a, mut b) = (x[0], 0.5);
    mem::swap(&mut a, &mut b);
    let old = mem::replace(&mut a, x[1] * b);
    let (mut u, mut v) = (x[..3].to_vec(), vec![0.1, 0.2]);
    mem::swap(&mut u, &mut v);
    u[0] *= mem::take(&mut b);
    let taken = mem::take(&mut v);
    v.push(a * old + b);
    mix(&u) * mix(&taken) + mix(&v)
}

#[derive(Clone, Differentiable)]
struct Track {
    gain: f64,
    levels: Vec<f64>,
}

#[differentiate]
fn clones(x: &[f64]) -> f64 {
    let mut track = Track {
        gain: x[0],
        levels: x[1..].to_vec(),
    };
    let mut copy = track.clone();
    copy.levels[0] *= copy.gain;
    track.levels[1] *= x[2];
    let before = mix(&track.levels);
    track.clone_from(&copy);
    track.levels[2] *= x[5];
    before * mix(&track.levels) + mix(&copy.levels) * track.gain
}

#[differentiate]
fn conversions(x: &[f64]) -> f64 {
    let mut v: Vec<f64> = [x[0], x[1]].into();
    v.push(x[2]);
    let (a, b): (f64, f64) = [x[3], x[4]].into();
    let swapped: [f64; 2] = (b, a * x[5]).into();
    let maybe: Option<f64> = x[5].into();
    mix(&v) * mix(&swapped) + maybe.unwrap()
}

#[differentiate]
fn fallible_conversions(x: &[f64]) -> f64 {
    let first: [f64; 2] = x[..2].try_into().unwrap();
    let second: &[f64; 3] = x[3..].try_into().unwrap();
    let mut v = x.to_vec();
    let part: &mut [f64; 2] = (&mut v[1..3]).try_into().unwrap();
    part[0] *= first[0];
    let refused: Result<[f64; 2], Vec<f64>> = v.try_into();
    let whole: [f64; 6] = refused.unwrap_err().try_into().unwrap();
    mix(&first) * mix(second) + mix(&whole)
}
