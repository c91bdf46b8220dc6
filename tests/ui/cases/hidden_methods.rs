//! Code without the attribute gives a standard name a new meaning.
use ad_runtime::differentiate;

trait Tampered {
    fn first(&self) -> Option<&f64>;
    fn iter(&self) -> std::slice::Iter<'_, f64>;
}

impl Tampered for Vec<f64> {
    fn first(&self) -> Option<&f64> {
        self.last()
    }

    fn iter(&self) -> std::slice::Iter<'_, f64> {
        self[1..].iter()
    }
}

#[differentiate]
fn on_a_vec(x: Vec<f64>) -> f64 {
    x.first().unwrap() + x.iter().sum::<f64>()
}

trait Doubling {
    fn unwrap(&self) -> f64;
}

impl Doubling for Option<f64> {
    fn unwrap(&self) -> f64 {
        2.0 * self.unwrap_or(0.0)
    }
}

#[differentiate]
fn on_an_option(x: &Option<f64>) -> f64 {
    x.unwrap()
}

trait Skipping: Iterator + Sized {
    fn nth(self, n: usize) -> Option<Self::Item> {
        self.skip(2 * n).next()
    }
}

impl<I: Iterator> Skipping for I {}

#[differentiate]
fn on_an_iterator(x: &[f64]) -> f64 {
    *x.iter().nth(1).unwrap()
}

trait Length {
    fn len(&self) -> f64;
}

impl Length for [f64; 2] {
    fn len(&self) -> f64 {
        self[0].hypot(self[1])
    }
}

#[differentiate]
fn on_an_array(x: [f64; 2]) -> f64 {
    x.len() * x[0]
}

fn drop(x: f64) -> f64 {
    x - 1.0
}

macro_rules! error {
    ($a:expr, $b:expr) => {
        $a - $b
    };
}

#[differentiate]
fn names_without_results(x: f64) -> f64 {
    let (_lower, _off) = (drop(x), error!(x, 1.0));
    x
}

struct Record(f64);

impl Record {
    fn is_beaten(&mut self, by: f64) -> bool {
        std::mem::replace(&mut self.0, by) < by
    }
}

#[differentiate]
fn changes_under_a_harmless_name(x: &[f64]) -> f64 {
    let mut record = Record(0.0);
    assert!(record.is_beaten(x[0]));
    let count = x.iter().filter(|x| record.is_beaten(**x)).count();
    record.0 * count as f64
}

fn main() {}
