//! An active value is parked in a thread-local `Cell` and fetched by code that sees no argument.
use ad_runtime::differentiate;
use std::cell::Cell;

pub type Data = ();
pub fn data() -> Data {}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, -0.6], vec![-1.1, 0.4]]
}

thread_local! {
    static PARKED: Cell<f64> = const { Cell::new(0.0) };
}

fn parked() -> f64 {
    PARKED.get()
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], _data: &Data) -> f64 {
    PARKED.with(|slot| slot.set(x[0] * x[1]));
    parked().exp() + x[0].sin()
}

fn main() {}
