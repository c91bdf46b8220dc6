//! Panics, reentry, threads, and pullbacks that run late or never.

use std::panic::catch_unwind;

use ad_runtime::{differentiate, release_workspace};

use crate::support::wave;

#[differentiate(wrt(x))]
fn chained(x: &[f64], hook: &dyn Fn(usize) -> f64) -> f64 {
    let mut state = vec![1.0];
    for i in 0..x.len() {
        state.push((state[i] * x[i]).cos() + hook(i));
    }
    state[x.len()]
}

fn quiet(_: usize) -> f64 {
    0.0
}

#[test]
fn a_panic_leaves_nothing_behind() {
    let x = wave(50);
    let before = chained::grad(&x, &quiet);
    let failing = |i| if i == 30 { panic!("stop") } else { 0.0 };
    assert!(catch_unwind(|| chained::grad(&x, &failing)).is_err());
    assert_eq!(chained::grad(&x, &quiet), before);
}

#[test]
fn an_entry_point_may_run_inside_another() {
    let (x, other) = (wave(20), wave(300));
    let inner = chained::grad(&other, &quiet);
    let reentering = |_| {
        assert_eq!(chained::grad(&other, &quiet), inner);
        release_workspace();
        0.0
    };
    assert_eq!(chained::grad(&x, &reentering), chained::grad(&x, &quiet));
}

#[test]
fn threads_do_not_share_working_memory() {
    std::thread::scope(|scope| {
        for n in 1..=4 {
            let (x, want) = (wave(40 * n), chained::grad(&wave(40 * n), &quiet));
            scope.spawn(move || (0..50).for_each(|_| assert_eq!(chained::grad(&x, &quiet), want)));
        }
    });
}

#[test]
fn pullbacks_run_in_any_order_or_not_at_all() {
    let points = [wave(5), wave(400), wave(9)];
    let [first, dropped, last] = points.each_ref().map(|x| chained::vjp(x, &quiet).1);
    drop(dropped);
    assert_eq!(first(1.0), chained::grad(&points[0], &quiet));
    assert_eq!(last(1.0), chained::grad(&points[2], &quiet));
}

#[test]
fn a_pullback_outlives_the_differentiated_arguments() {
    let mut x = wave(30);
    let want = chained::grad(&x, &quiet);
    let (_, pullback) = chained::vjp(&x, &quiet);
    x.fill(f64::NAN);
    drop(x);
    assert_eq!(pullback(1.0), want);
}
