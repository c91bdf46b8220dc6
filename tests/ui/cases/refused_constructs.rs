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

macro_rules! square {
    ($x:expr) => {
        $x * $x
    };
}

#[differentiate]
fn macros(mut x: Vec<f64>) -> f64 {
    println!("{:?}", x.pop());
    let scale = x[0];
    macro_rules! scaled {
        ($y:expr) => {
            scale * $y
        };
    }
    square!(x[0]) + scaled!(2.0)
}

#[differentiate]
fn deciding_and_changing(mut x: Vec<f64>) -> f64 {
    let mut dropped = 0.0;
    x.retain(|value| {
        dropped += value;
        *value > 0.0
    });
    dropped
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

struct Triple(f64, f64, f64);

#[differentiate]
fn patterns(x: Result<f64, f64>, y: f64) -> f64 {
    let (Ok(value) | Err(value)) = x;
    let Triple(.., last) = Triple(1.0, 2.0, y);
    value * last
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
