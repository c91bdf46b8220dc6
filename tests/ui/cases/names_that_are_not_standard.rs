//! Lowering would put the standard meaning in the place of each of these.
use ad_runtime::differentiate;

macro_rules! vec {
    ($($value:expr),*) => { std::vec![$(2.0 * $value),*] };
}

#[differentiate]
fn doubled(x: f64) -> f64 {
    vec![x, x][0]
}

macro_rules! println {
    ($value:expr) => { $value };
}

#[differentiate]
fn echoed(x: f64) -> f64 {
    let echo: f64 = println!(x);
    echo
}

#[differentiate]
fn drop(height: &mut f64) {
    *height *= 0.5;
}

#[differentiate]
fn hidden(rate: f64) -> f64 {
    let doubled = {
        #[allow(non_upper_case_globals)]
        const rate: f64 = 2.0;
        rate
    };
    doubled * rate
}

fn main() {}
