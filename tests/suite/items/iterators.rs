//! Iterators and `AsRef` slices as arguments and results.

use ad_runtime::{Differentiable, differentiate};

use super::check_all_modes;

const POINT: [f64; 5] = [0.9, -0.6, 1.3, 0.2, 0.7];

#[differentiate]
fn dot<'a>(a: impl IntoIterator<Item = &'a f64>, b: impl IntoIterator<Item = &'a f64>) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| a * b).sum()
}

#[differentiate]
fn horner<I>(terms: I, t: f64) -> f64
where
    I: DoubleEndedIterator<Item = (f64, f64)> + ExactSizeIterator + Clone,
{
    let weight = terms.clone().map(|(_, weight)| weight).sum::<f64>() / terms.len() as f64;
    terms.rev().fold(0.0, |sum, (term, _)| sum * t + term) * weight
}

#[differentiate]
fn take_two(values: &mut impl Iterator<Item = f64>) -> f64 {
    let first = values.next().unwrap();
    first * values.take(1).sum::<f64>().sin()
}

#[differentiate]
fn scale<'a>(values: impl Iterator<Item = &'a mut f64>, factor: f64) {
    for value in values {
        *value *= factor;
    }
}

#[differentiate]
fn norm(values: impl AsRef<[f64]>) -> f64 {
    dot(values.as_ref(), values.as_ref()).sqrt()
}

#[differentiate]
fn passes(x: &[f64]) -> f64 {
    let mut y = x.to_vec();
    scale(y.iter_mut().skip(1), x[0]);
    let mut sines = y.iter().map(|y| y.sin());
    let taken = take_two(&mut sines) - take_two(&mut sines);
    let mixed = x.iter().zip([1.0, 2.0, 3.0]).map(|(x, w)| (x * x, w));
    taken * dot(&y, &[1.0, 2.0]) + dot(&[x[1], x[2]], x.iter().rev()) * horner(mixed, x[4])
        - norm([x[0], x[3]]) * norm(&y)
}

#[test]
fn iterators_and_collections_are_arguments() {
    check_all_modes!(passes, POINT);
}

#[differentiate]
fn differences(x: &[f64]) -> impl DoubleEndedIterator<Item = f64> + '_ {
    x.windows(2).map(|pair| pair[1] - pair[0])
}

#[differentiate]
fn damped(values: impl Iterator<Item = f64>, rate: f64) -> impl Iterator<Item = (usize, f64)> {
    values
        .enumerate()
        .map(move |(i, value)| (i, value * rate.powi(i as i32)))
}

#[differentiate]
fn negatives(x: &[f64]) -> impl Iterator<Item = usize> {
    x.iter()
        .enumerate()
        .filter(|(_, x)| **x < 0.0)
        .map(|(i, _)| i)
}

#[differentiate]
fn returns(x: &[f64]) -> f64 {
    let mut total = 0.0;
    for (i, value) in damped(differences(x).rev(), x[0]).skip(1) {
        total += (value + x[i]).sin();
    }
    total + negatives(x).map(|i| x[i] * x[i]).sum::<f64>()
}

#[test]
fn lazy_iterators_are_results() {
    check_all_modes!(returns, POINT);
}

#[differentiate]
fn boxes(x: &[f64]) -> f64 {
    let (a, b) = (x[0], x[1]);
    let square: Box<dyn Fn(f64) -> f64> = Box::new(|t| t * t);
    let steps: Vec<Box<dyn Fn(f64) -> f64>> =
        vec![Box::new(move |t| a * t), Box::new(|t| t.sin()), shifted(b)];
    steps.iter().fold(square(x[2]), |value, step| step(value))
}

#[differentiate]
fn shifted(by: f64) -> Box<dyn Fn(f64) -> f64> {
    if by < 0.0 {
        Box::new(move |t| t.exp() + by)
    } else {
        Box::new(move |t| t - by)
    }
}

#[test]
fn a_box_gives_its_closure_a_signature() {
    check_all_modes!(boxes, POINT);
}

#[derive(ad_runtime::Differentiable)]
struct Powers {
    base: f64,
    term: f64,
}

#[differentiate]
impl Iterator for Powers {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        self.term *= self.base;
        (self.term.abs() > 0.01).then_some(self.term)
    }
}

#[differentiate]
fn sums_a_series(x: &[f64]) -> f64 {
    let mut powers = Powers {
        base: x[1],
        term: x[0],
    };
    let mut total: f64 = powers.by_ref().take(2).product();
    for term in &mut powers {
        total += term.sin();
    }
    let fresh = Powers {
        base: x[3],
        term: powers.term + x[2],
    };
    total * fresh.zip(x).map(|(term, x)| term * x).sum::<f64>()
}

#[test]
fn an_own_iterator_has_the_adaptors() {
    check_all_modes!(sums_a_series, POINT);
}

#[differentiate]
fn nested(values: &mut impl Iterator<Item = f64>) -> f64 {
    match values.next() {
        Some(value) => (value + nested(values)).sin(),
        None => 0.0,
    }
}

#[differentiate]
fn recurses(x: &[f64]) -> f64 {
    nested(&mut x.iter().map(|x| x * x))
}

#[test]
fn a_borrowed_iterator_may_go_to_a_recursive_call() {
    check_all_modes!(recurses, POINT);
}

#[derive(Clone, Copy, Differentiable)]
struct Mass {
    weight: f64,
    place: f64,
}

#[differentiate]
fn torque(masses: impl Iterator<Item = Mass>) -> f64 {
    masses.map(|mass| mass.weight * mass.place).sum()
}

#[differentiate]
fn lever<'a>(mut masses: impl DoubleEndedIterator<Item = &'a Mass> + Clone) -> f64 {
    torque(masses.clone().copied()) * masses.next_back().unwrap().place
}

#[differentiate]
fn balances(x: &[f64]) -> f64 {
    let mass = |&place: &f64| Mass {
        weight: place.cos(),
        place,
    };
    let masses: Vec<_> = x.iter().map(mass).collect();
    lever(masses.iter()) + torque(x.iter().skip(1).map(mass))
}

#[test]
fn the_items_may_be_structs() {
    check_all_modes!(balances, [0.9, -0.6, 1.3]);
}

/// It gives another answer each time.
#[derive(Clone, Copy)]
struct Restless<'a>(&'a std::cell::Cell<u8>);

impl From<Restless<'_>> for f64 {
    fn from(Restless(calls): Restless<'_>) -> Self {
        calls.replace(calls.get() + 1).into()
    }
}

impl AsRef<[f64]> for Restless<'_> {
    fn as_ref(&self) -> &[f64] {
        &[1.0, 2.0, 3.0][f64::from(*self) as usize..]
    }
}

#[differentiate]
fn by_float(x: f64, factor: impl Into<f64> + Copy) -> f64 {
    x * factor.into() * factor.into()
}

#[differentiate]
fn by_slice(x: f64, factors: impl AsRef<[f64]>) -> f64 {
    x * factors.as_ref()[0] * factors.as_ref()[0]
}

#[differentiate(wrt(x))]
fn converts(x: f64, as_slice: bool) -> f64 {
    let calls = std::cell::Cell::new(0);
    match as_slice {
        true => by_slice(x, Restless(&calls)),
        false => by_float(x, Restless(&calls)),
    }
}

#[test]
#[should_panic(expected = "another answer each time")]
fn a_slice_must_be_the_same_each_time() {
    converts::grad(1.0, true);
}

#[test]
#[should_panic(expected = "another answer each time")]
fn a_float_must_be_the_same_each_time() {
    converts::grad(1.0, false);
}
