//! What the macro refuses from the syntax alone. Each function reports all its mistakes.
#![allow(unused_parens)]
use std::fmt::Write;

use ad_runtime::differentiate;

fn read(text: &str) -> f64 {
    text.parse().unwrap()
}

#[differentiate]
fn through_text(x: f64) -> f64 {
    let mut text = String::new();
    write!(text, "{x}").unwrap();
    let trimmed = text.trim();
    read(&text) + read(trimmed)
}

macro_rules! double {
    ($x:expr) => {
        $x *= 2.0
    };
}

#[differentiate]
fn macros(mut x: Vec<f64>) -> f64 {
    assert!(x.len() > 1, "{:?}", x.pop());
    double!(x[0]);
    let scale = x[0];
    macro_rules! scaled {
        ($y:expr) => {
            scale * $y
        };
    }
    scaled!(2.0)
}

#[differentiate]
fn deciding_and_changing(mut x: Vec<f64>) -> f64 {
    let mut compared = 0.0;
    x.sort_by(|a, b| {
        compared += a;
        a.total_cmp(b)
    });
    compared
}

#[differentiate]
fn unsafety(x: f64) -> f64 {
    let pointer = &raw const x;
    unsafe { std::mem::transmute::<f64, [f32; 2]>(x)[0] as f64 + *pointer }
}

#[differentiate]
fn asynchronous(x: f64) -> f64 {
    let _later = async { x * x };
    let _closure = async || x;
    x
}

#[rustfmt::skip]
#[differentiate]
fn nested_too_deeply(x: f64) -> f64 {
    2.0 * ((((((((((((((((((((((((((((((((((((((((((((((((((
    ((((((((((((((((((((((((((((((((((((((((((((((((((1.0 + x
    ))))))))))))))))))))))))))))))))))))))))))))))))))
    ))))))))))))))))))))))))))))))))))))))))))))))))))
}

fn main() {}
