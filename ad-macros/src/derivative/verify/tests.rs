//! Each promise, broken by hand.

use super::{Stage, verify};
use crate::derivative::{Derivative, Expr, Intrinsic, Local, OfLoop, Order, Reversal};
use crate::derivative::{Statement, retain};
use crate::ir::LoopId;
use crate::passes::tests::derivative;

const LOOP: LoopId = LoopId(0);

const RECURRENCE: &str = "fn(x: f64, n: usize) -> f64 {
    let mut y = x;
    for _ in 0..n { y = y.sin(); }
    y
}";

/// What the verifier says once `spoil` has edited a sound derivative.
fn fault(function: &str, without: &str, spoil: impl FnOnce(&mut Derivative)) -> String {
    let mut derivative = derivative(function, &|pass| pass != without);
    spoil(&mut derivative);
    verify(&derivative, Stage::Scheduled).expect_err("the edit breaks a promise")
}

fn remove(derivative: &mut Derivative, is_removed: impl Fn(&Statement) -> bool) {
    derivative.each_code(&mut |code| retain(code, &mut |statement| !is_removed(statement)));
}

#[test]
fn a_pop_needs_its_push() {
    let fault = fault(RECURRENCE, "single_use", |derivative| {
        remove(derivative, |it| matches!(it, Statement::Push(_)));
    });
    assert!(fault.contains("is popped when None is on top"), "{fault}");
}

#[test]
fn a_push_needs_its_pop() {
    let fault = fault(RECURRENCE, "single_use", |derivative| {
        let record = Statement::Push(Local::Loop(LOOP, OfLoop::Record));
        derivative.loops[LOOP].frame.epilogue.push(record);
    });
    assert!(fault.contains("never popped"), "{fault}");
}

#[test]
fn calls_are_reversed_newest_first() {
    let fault = fault(
        "fn(x: f64) -> f64 { g(x) + h(x) }",
        "direct_adjoints",
        |derivative| {
            derivative
                .reverse
                .iter_mut()
                .for_each(|it| it.each_inner(&mut |code| code.reverse()));
        },
    );
    assert!(fault.contains("is popped when"), "{fault}");
}

#[test]
fn pushed_records_are_not_popped_oldest_first() {
    let fault = fault(RECURRENCE, "single_use", |derivative| {
        if let Reversal::Loop(_, order) = &mut derivative.loops[LOOP].reversal {
            *order = Order::Forwards;
        }
    });
    assert!(fault.contains("oldest first"), "{fault}");
}

#[test]
fn a_value_that_is_not_saved_cannot_be_read() {
    let fault = fault(RECURRENCE, "", |derivative| {
        for partial in derivative.record(Some(LOOP)) {
            derivative.stop_saving(partial);
        }
    });
    assert!(fault.contains("is used where it is not defined"), "{fault}");
}

#[test]
fn a_pointer_does_not_outlive_the_users_code_without_a_lock() {
    let fault = fault(RECURRENCE, "", |derivative| {
        remove(derivative, |it| {
            matches!(
                it.expr(),
                Some(Expr::Apply(Intrinsic::Lock(_) | Intrinsic::Unlock(_), _))
            )
        });
    });
    assert!(
        fault.contains("run0 is used after code that may have moved"),
        "{fault}"
    );
}

#[test]
fn a_lock_does_not_excuse_a_push_that_only_the_next_iteration_sees() {
    let fault = fault(RECURRENCE, "", |derivative| {
        let count = Local::Loop(LOOP, OfLoop::Count).into();
        derivative.loops[LOOP]
            .latch
            .push(Statement::Do(Intrinsic::Reserve.of([count])));
    });
    assert!(
        fault.contains("run0 is used after code that may have moved"),
        "{fault}"
    );
}
