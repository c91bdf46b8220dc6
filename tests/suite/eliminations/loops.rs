//! The loop passes, on loops long enough to reach the code that only long ones run.

#![allow(
    clippy::needless_range_loop,
    reason = "index loops are what the passes work on"
)]

use std::cell::Cell;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ad_runtime::differentiate;

use crate::support::{assert_close, finite_differences, heap, wave};

/// Checks the gradient and the Hessian's first column, on each side of every threshold.
macro_rules! check {
    ($function:ident) => {
        for n in [3, 31, 34, 65, 66, 131] {
            let x = wave(n);
            let want = finite_differences($function, &x);
            assert_close(&$function::grad(&x), &want, 1e-8);
            assert_close(&$function::vjp(&x).1(1.0), &want, 1e-8);

            let mut first = vec![0.0; n];
            first[0] = 1.0;
            let want = finite_differences(|x| $function::grad(x)[0], &x);
            assert_close(&$function::hvp(&x, &first), &want, 1e-7);
        }
    };
}

#[differentiate]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn wide_loops_keep_totals_and_stencils_right() {
    #[differentiate]
    fn diffused(x: &[f64]) -> f64 {
        let (rate, source) = (x[0], x[1] * x[2]);
        let mut next = vec![0.0; x.len()];
        for i in 1..x.len() - 1 {
            next[i] = x[i] + rate * (x[i - 1] * x[i + 1] - x[i]) + source;
        }
        let weights = vec![0.5; x.len()];
        (dot(&next, x) + dot(&weights, &next)).sin()
    }
    check!(diffused);
}

#[test]
fn a_wide_loop_passes_nothing_through_an_unused_infinity() {
    #[differentiate(wrt(x))]
    fn first_only(x: &[f64], factors: &[f64]) -> f64 {
        let (scale, mut products) = (x[0], vec![0.0; x.len()]);
        for i in 0..x.len() {
            products[i] = scale * x[i] * factors[i];
        }
        products[0] + dot(x, factors).min(0.0)
    }
    for n in [4, 100] {
        let (mut factors, mut want) = (vec![f64::INFINITY; n], vec![0.0; n]);
        (factors[0], want[0]) = (3.0, 12.0);
        assert_eq!(first_only::grad(&vec![2.0; n], &factors), want);
    }
}

#[test]
fn a_nest_keeps_each_slice_once() {
    #[differentiate]
    fn layer(x: &[f64]) -> f64 {
        let (n, mut total) = (x.len(), 0.0);
        let input: Vec<f64> = x.iter().map(|v| v.sin()).collect();
        for i in 0..n {
            let mut z = if i % 2 == 0 { input[i] } else { 0.25 };
            for j in 0..i {
                z += x[j] * input[j] * z.cos() / 8.0;
            }
            total += z * z;
        }
        total.ln()
    }
    check!(layer);

    let explanation = layer::explain();
    let mut slices = explanation
        .saved()
        .iter()
        .filter(|s| s.text() == "input[..]");
    assert!(
        slices.clone().count() > 0 && slices.all(|s| s.loop_depth() == 0),
        "{explanation}"
    );
}

#[test]
fn a_column_of_a_large_matrix_is_not_kept_with_all_its_rows() {
    #[differentiate(wrt(a))]
    fn corner(a: &[f64], width: usize) -> f64 {
        let mut total = 0.0;
        for i in 0..8 {
            for j in 0..2 {
                total += a[i * width + j] * a[i * width + j];
            }
        }
        total
    }
    let a = wave(80_000);
    // The adjoints and the gradient. `vjp` may not borrow `a`, so a span would be a third copy.
    let first = heap::first_call(|| corner::vjp(&a, 10_000).1(1.0));
    assert!(first.bytes < 2 * 8 * a.len() + 24_000, "{first:?}");
}

#[test]
fn a_counter_is_followed_through_a_nest() {
    #[differentiate]
    fn packed(x: &[f64]) -> f64 {
        let (n, mut out) = (x.len(), vec![0.0; 6 * x.len() + 2]);
        let mut m = 1;
        for i in 1..n {
            out[m] += x[i - 1];
            for j in 0..2 {
                for k in 0..3 {
                    m += 1;
                    out[m] += x[i] * x[j] * x[k] * m as f64 / 64.0;
                }
            }
            out[m] *= x[0];
        }
        dot(&out, &out)
    }
    check!(packed);
}

#[test]
fn an_idle_iteration_leaves_nothing_behind() {
    #[differentiate]
    fn power(x: f64, n: usize) -> f64 {
        if n == 0 { 1.0 } else { x * power(x, n - 1) }
    }

    #[differentiate]
    fn within_cutoff(x: &[f64]) -> f64 {
        let (scale, mut total) = (power(x[0], 2), 0.0);
        for i in 0..x.len() {
            let r = power(x[i], 3);
            if r > 0.1 {
                continue;
            }
            total += scale * r;
        }
        total
    }
    check!(within_cutoff);
}

#[test]
fn a_fused_sum_borrows_what_was_computed_before_it() {
    #[differentiate(wrt(x))]
    fn projections(x: &[f64], rows: &[Vec<f64>]) -> f64 {
        let weights: Vec<f64> = x.iter().map(|v| v.exp()).collect();
        let mut total = 0.0;
        for row in rows {
            total += dot(&weights, &weights) * row[0];
        }
        total + dot(&weights, x)
    }
    let (x, rows) = (wave(50), vec![vec![0.5]; 20_000]);
    let want: Vec<_> = x
        .iter()
        .map(|v| 2e4 * (2.0 * v).exp() + v.exp() * (1.0 + v))
        .collect();
    assert_close(&projections::grad(&x, &rows), &want, 1e-11);
    let first = heap::first_call(|| projections::grad(&x, &rows));
    assert!(first.bytes < 16_000, "{first:?}");
}

#[test]
fn a_sum_inside_a_fused_one_saves_nothing() {
    #[differentiate(wrt(x))]
    fn spread(x: &[f64], counts: &[usize]) -> f64 {
        let (sigma, mut total) = (x[1].exp(), 0.0);
        for &count in counts {
            if count == 0 {
                continue;
            }
            let weight = x[0] * x[0];
            let inner: f64 = (0..count).map(|i| (x[i % 3] * 0.5).sin()).sum();
            total -= weight * inner;
        }
        0.5 * total / (sigma * sigma)
    }
    let (x, counts) = (wave(3), [30_000, 0, 7]);
    let want = finite_differences(|x| spread(x, &counts), &x);
    assert_close(&spread::grad(&x, &counts), &want, 1e-7);
    let first = heap::first_call(|| spread::grad(&x, &counts));
    assert!(first.bytes < 16_000, "{first:?}");
}

#[test]
fn an_inner_sum_has_the_cotangent_of_its_own_iteration() {
    #[differentiate]
    fn weighted(x: &[f64]) -> f64 {
        let (scale, mut total) = (x[0].cos(), 0.0);
        for i in 0..x.len() {
            let (own, row) = (x[i].sin(), vec![x[i], x[0] * x[1]]);
            let mut sum = own;
            for j in 0..2 {
                sum += row[j] * x[j] * own;
            }
            total += sum * own / 3.0;
        }
        total * scale
    }
    check!(weighted);

    #[differentiate]
    fn sometimes_dropped(x: &[f64]) -> f64 {
        let mut total = 0.0;
        'rows: for i in 0..x.len() {
            let (mut first, mut second) = (0.0, 0.0);
            for j in 0..3 {
                first += x[i] * x[j];
            }
            if i % 2 == 0 {
                total += first;
            }
            for j in 0..3 {
                second += x[i] * x[j].sin();
                if i + j == 3 {
                    continue 'rows;
                }
            }
            total += second;
        }
        total
    }
    check!(sometimes_dropped);

    #[differentiate]
    fn overwritten_after(x: &[f64]) -> f64 {
        let mut total = 0.0;
        for i in 0..x.len() {
            let mut row = x[i.min(x.len() - 2)..].to_vec();
            let sum: f64 = row.iter().map(|v| v * v).sum();
            row[0] = x[1];
            total += sum + row[0] * row[1];
        }
        total
    }
    check!(overwritten_after);

    #[differentiate]
    fn in_one_branch(x: &[f64]) -> f64 {
        let mut total = x[0];
        if x.len() > 33 {
            let sum: f64 = x.iter().map(|v| v.sin()).sum();
            if x.len() > 65 {
                return total * total;
            }
            total += 2.0 * sum;
        }
        if x.len() != 34 {
            total -= x.iter().map(|v| v.cos()).sum::<f64>();
        }
        total
    }
    check!(in_one_branch);
}

#[test]
fn a_stencil_under_branches_keeps_all_that_it_reads() {
    #[differentiate]
    fn edges(x: &[f64]) -> f64 {
        let (n, u) = (x.len(), x.iter().map(|v| v.sin()).collect::<Vec<f64>>());
        let mut total = 0.0;
        for row in 0..2 {
            for i in 0..n / 2 {
                let at = row * (n / 2) + i;
                if i > 0 && i % 5 != 4 {
                    total += u[at - 1] * u[at];
                }
                if row == 1 && i < 2 {
                    total += u[i + 1] * total.cos();
                }
            }
        }
        total.sin()
    }
    check!(edges);
}

#[test]
fn a_sum_is_not_fused_before_a_callee_overwrites_what_it_read() {
    #[differentiate]
    fn overwrite(mut values: Vec<f64>) -> f64 {
        values[0] = values[1];
        dot(&values, &values)
    }

    #[differentiate]
    fn consumed(x: &[f64]) -> f64 {
        let (values, mut total) = (x.to_vec(), 0.0);
        for i in 0..values.len() {
            total += values[i] * values[i];
        }
        let moved = (values, 1);
        total + overwrite(moved.0)
    }
    check!(consumed);

    #[differentiate]
    fn captured(x: &[f64]) -> f64 {
        let (mut values, mut total) = (x.to_vec(), 0.0);
        values.swap(0, 1);
        for i in 0..x.len() {
            total += values[i] * values[i];
        }
        let finish = || overwrite(values);
        total + finish()
    }
    check!(captured);
}

#[test]
fn a_name_hidden_at_an_exit_is_not_taken_for_the_slice() {
    #[differentiate]
    fn hidden(x: &[f64]) -> f64 {
        let (other, mut total) = (vec![9.0; x.len()], 0.0);
        for i in 0..x.len() {
            total += x[i] * x[i];
            let x = &other;
            if i + 2 == x.len() {
                break;
            }
        }
        total.sqrt()
    }
    check!(hidden);

    #[differentiate]
    fn moved(x: &[f64]) -> f64 {
        let (values, mut total) = (x.to_vec(), 0.0);
        for i in 0..x.len() {
            total += values[i] * values[i];
            if i == 2 {
                return total * values.into_iter().sum::<f64>();
            }
        }
        total
    }
    check!(moved);
}

#[test]
fn a_span_leaves_out_a_load_that_is_not_repeated() {
    #[differentiate]
    fn with_an_unused_load(x: &[f64]) -> f64 {
        let n = x.len();
        let data: Vec<f64> = wave(n);
        let mut total: f64 = 0.0;
        for i in 0..n {
            let _unused = [x[n - 1].cos(), data[n - 1 - i] - (i as f64 * 0.25).floor()];
            total += x[i] * data[n - 1 - i] * (0.1 * total).cos();
        }
        total
    }
    check!(with_an_unused_load);
}

#[test]
fn a_sum_may_break_before_its_inner_loop() {
    #[differentiate]
    fn cut_short(x: &[f64]) -> f64 {
        let mut total = x[0];
        for (index, &value) in x.iter().enumerate() {
            if index > 2 {
                break;
            }
            for pair in x.chunks_exact(2) {
                total += pair[1] * pair[0] * value;
            }
        }
        total
    }
    check!(cut_short);
}

/// The macro sees no write, since there is none: the path leads somewhere else each time.
#[test]
fn a_field_that_is_read_before_a_loop_is_confirmed_in_it() {
    struct Stage {
        gain: f64,
    }
    struct Schedule([Stage; 2], Cell<usize>);

    impl Deref for Schedule {
        type Target = Stage;

        fn deref(&self) -> &Stage {
            &self.0[self.1.get()]
        }
    }

    #[differentiate(wrt(x))]
    fn amplified(x: f64, schedule: &Schedule) -> f64 {
        let mut y = x;
        for stage in 0..2 {
            schedule.1.set(stage);
            let gain: f64 = schedule.gain;
            y *= gain;
        }
        y
    }

    let schedule = Schedule([Stage { gain: 2.0 }, Stage { gain: 3.0 }], Cell::new(0));
    match catch_unwind(AssertUnwindSafe(|| amplified::grad(1.0, &schedule))) {
        Ok(slope) => assert_eq!(slope, 6.0),
        Err(panic) => {
            let message = panic.downcast_ref::<&str>().expect("a message");
            assert!(message.contains("a variable changed"), "{message}");
        }
    }
}

#[test]
fn a_counter_is_not_advanced_on_a_way_out_that_skips_its_step() {
    #[differentiate]
    fn stopped(x: &[f64]) -> f64 {
        let (mut y, mut m) = (1.0, 0);
        for i in 0..x.len() {
            if i + 2 < x.len() {
                m += 1;
            } else {
                y *= x[m];
                break;
            }
            y = 0.5 * y + x[m];
        }
        y
    }
    check!(stopped);
}

#[test]
fn a_second_derivative_reads_a_lasting_slice_after_the_arena_has_grown_and_shrunk() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let (doubled, mut total) = (x.iter().map(|v| 2.0 * v).collect::<Vec<f64>>(), 0.0);
        for turn in 0..2 {
            let mut y = dot(&doubled[turn..], x);
            for _ in 0..20 {
                let mut ballast = vec![0.0; 2000];
                ballast[turn] = y;
                y = 0.5 * ballast[turn] + 0.01 * dot(&doubled, &x[1..]);
            }
            total += 0.01 * y * y;
        }
        total
    }
    let (x, direction) = (wave(20), wave(20));
    let want = finite_differences(|x| dot(&f::grad(x), &direction), &x);
    assert_close(&f::hvp(&x, &direction), &want, 1e-7);
}

#[test]
fn subscripts_of_one_integer_save_only_that() {
    #[differentiate(wrt(x))]
    fn springs(x: &[f64], ends: &[(usize, usize)]) -> f64 {
        let mut y = 0.0;
        for &(a, b) in ends {
            y = x[2 * a] - x[2 * b] + x[2 * a + 1] - x[2 * b + 1] - y;
        }
        y.sin()
    }
    let (x, ends) = (wave(6), [(0, 2), (1, 0), (2, 2), (2, 1)]);
    let want = finite_differences(|x| springs(x, &ends), &x);
    assert_close(&springs::grad(&x, &ends), &want, 1e-8);
    assert_eq!(super::saved_in_loops(&springs::explain()).len(), 2);
}
