//! A `while` loop that counts is a `for` loop, and one that only seems to is not.

use ad_runtime::differentiate;

use crate::items::check_all_modes;
use crate::support::wave;

#[test]
fn a_loop_that_counts_saves_nothing_and_leaves_its_counter_at_the_limit() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let (mut total, mut i) = (0.0, 1);
        while i < x.len() - 1 {
            let mut j = 0;
            while j <= i {
                total += x[i] * x[j];
                j += 1;
            }
            i += 1;
        }
        while i < 2 {
            total += x[i];
            i += 1;
        }
        total * total * x[i - 1]
    }
    for length in [2, 3, 7] {
        let point = wave(length);
        check_all_modes!(f, point);
    }
    let explanation = f::explain();
    let mut saved = explanation.saved().iter();
    assert!(saved.all(|it| it.loop_depth() < 2), "{explanation}");
}

#[test]
fn a_loop_may_move_its_counter_or_its_limit_or_skip_its_step() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let (mut total, mut i, mut end) = (0.3_f64, 0, x.len());
        while i < end {
            total = total.sin() + x[i];
            end -= 1;
            i += 1;
        }
        let (mut queue, mut i) = (vec![x[0]], 0);
        while i < queue.len() {
            if i < 3 {
                queue.push(queue[i] * x[i + 1]);
            }
            total = total.sin() + queue[i];
            i += 1;
        }
        let (mut i, mut tries) = (0, 0);
        while i < x.len() {
            total = total.sin() + x[i];
            tries += 1;
            if tries % 3 == 0 {
                continue;
            }
            i += 1;
        }
        let mut i = 0;
        while i < x.len() {
            total = total.sin() + x[i];
            i += i % 2;
            i += 1;
        }
        total
    }
    check_all_modes!(f, wave(6));
}
