use ad_runtime::differentiate;

#[differentiate(wrt(y))]
fn unknown_name(x: f64, n: i32) -> f64 {
    x.powi(n)
}

#[differentiate(wrt(a))]
fn part_of_a_pattern((a, b): (f64, f64)) -> f64 {
    a * b
}

#[differentiate(with_respect_to(x))]
fn unknown_option(x: f64) -> f64 {
    x
}

#[differentiate(wrt = x)]
fn no_parentheses(x: f64) -> f64 {
    x
}

#[differentiate(wrt(x), scratch(x))]
fn named_twice(x: &mut f64) -> f64 {
    *x
}

#[differentiate(out(y))]
fn not_a_buffer(x: f64, y: &[f64]) -> f64 {
    x * y[0]
}

struct Model;

#[differentiate(wrt(x))]
impl Model {}

fn main() {}
