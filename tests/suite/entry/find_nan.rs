//! The option `find_nan`.

use std::panic::{UnwindSafe, catch_unwind};

use ad_runtime::differentiate;

fn report<T>(work: impl FnOnce() -> T + UnwindSafe) -> String {
    let panic = catch_unwind(work).err().expect("nothing was found");
    *panic.downcast().unwrap()
}

const DISTANCE: u32 = line!() + 5;

#[differentiate(find_nan)]
fn distance(x: &[f64]) -> f64 {
    let squares: f64 = x.iter().map(|x| x * x).sum();
    squares.sqrt() + x[0].ln_1p()
}

#[test]
fn names_the_step_and_its_line() {
    let found = report(|| distance::grad(&[0.0, 0.0]));
    let want = format!("the derivative of `sqrt` at {}:{DISTANCE}:13", file!());
    assert!(found.ends_with(&want), "{found}");
    assert_eq!(distance::grad(&[0.0, 2.0]), [1.0, 1.0]);
}

#[differentiate]
fn roots(x: &[f64]) -> Vec<f64> {
    x.iter().map(|x| x.sqrt()).collect()
}

#[differentiate(find_nan)]
mod watched {
    pub fn total(x: &[f64]) -> f64 {
        super::roots(x).iter().sum()
    }

    pub fn clipped(x: f64) -> f64 {
        let mut total = 0.0;
        for _ in ad_runtime::checkpointed(0..2) {
            total += x.max(0.0).sqrt();
        }
        total
    }
}

#[test]
fn names_the_call_of_a_function_without_the_option() {
    let found = report(|| watched::total::grad(&[1.0, 0.0]));
    assert!(
        found.contains("of `roots` at") && !found.contains("then"),
        "{found}"
    );
}

#[test]
fn an_infinity_that_is_stopped_is_no_fault() {
    assert_eq!(watched::clipped::grad(-1.0), 0.0);
    assert!(report(|| watched::clipped::grad(0.0)).contains("`sqrt`"));
}
