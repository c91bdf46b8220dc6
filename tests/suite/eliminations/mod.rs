//! Each elimination, seen through `explain()` and through the bytes that are really stored.

mod batches;
mod edges;
mod haste;
mod left_out;
mod loops;
mod sums;
mod workloads;

use ad_runtime::matrix::LowerTriangular;
use ad_runtime::{Explanation, differentiate};

use crate::support::heap::{self, Usage};
use crate::support::{assert_close, finite_differences, wave};

/// No recurrence lands on the edge of a branch from here.
const X: f64 = 0.317;

/// The source text of what is saved on each iteration of some loop.
fn saved_in_loops(explanation: &Explanation) -> Vec<&str> {
    let in_loops = explanation.saved().iter().filter(|s| s.loop_depth() > 0);
    in_loops.map(|saved| saved.text()).collect()
}

/// What a long loop takes from the heap, in bytes an iteration. The stack grows by doubling, so this is
/// up to twice what it holds.
fn bytes_per_iteration(gradient: fn(f64, usize) -> f64) -> usize {
    const ITERATIONS: usize = 100_000;
    heap::first_call(|| gradient(X, ITERATIONS)).bytes / ITERATIONS
}

/// Checks both gradients of a recurrence, and gives both explanations.
macro_rules! explain_both {
    ($name:ident) => {{
        use workloads::$name::{off, on};
        let want = finite_differences(|x| on(x[0], 10), &[X]);
        assert_close(&[on::grad(X, 10)], &want, 1e-8);
        assert_close(&[off::grad(X, 10)], &want, 1e-8);
        (on::explain(), off::explain())
    }};
}

#[test]
fn single_block() {
    use workloads::single_block::{off, on};

    assert_eq!(on::explain().blocks(), 1);
    assert_eq!(on::explain().block_stack_pushes(), 0);
    assert_eq!(heap::first_call(|| on::grad(X, 2.0)), Usage::NONE);
    assert_eq!(on::grad(0.0, 2.0), (2.5, 0.0));
    assert_eq!(off::grad(0.0, 2.0), (2.5, 0.0));
}

#[test]
fn entry_block() {
    let (on, off) = explain_both!(entry_block);
    assert_eq!(on.block_stack_pushes(), 0, "{on}");
    assert_eq!(off.block_stack_pushes(), 1, "{off}");
    assert_eq!(bytes_per_iteration(workloads::entry_block::on::grad), 0);
    assert_ne!(bytes_per_iteration(workloads::entry_block::off::grad), 0);
}

#[test]
fn sole_exit() {
    let (on, off) = explain_both!(sole_exit);
    assert_eq!(on.block_stack_pushes(), 1, "{on}");
    assert_eq!(off.block_stack_pushes(), 2, "{off}");
}

#[test]
fn single_predecessor() {
    let (on, off) = explain_both!(single_predecessor);
    assert_eq!(on.block_stack_pushes(), 2, "{on}");
    assert_eq!(off.block_stack_pushes(), 3, "{off}");
}

#[test]
fn unique_successors() {
    let (on, off) = explain_both!(unique_successors);
    assert_eq!(on.block_stack_pushes(), 1, "{on}");
    assert_eq!(off.block_stack_pushes(), 2, "{off}");
}

#[test]
fn a_branch_outside_any_loop_is_a_local() {
    #[differentiate]
    fn huber(r: f64) -> f64 {
        if r.abs() > 1.0 {
            return r.abs() - 0.5;
        }
        if r == 0.0 { 0.0 } else { 0.5 * r * r }
    }

    assert_eq!(huber::explain().block_stack_pushes(), 0);
    assert_eq!(heap::first_call(|| huber::grad(X)), Usage::NONE);
    assert_eq!([X, -2.0].map(huber::grad), [X, -1.0]);
}

#[test]
fn counted_loops() {
    let (on, off) = explain_both!(counted_loops);
    assert_eq!(on.block_stack_pushes(), 0, "{on}");
    assert!(saved_in_loops(&on).is_empty(), "{on}");
    assert_eq!(off.block_stack_pushes(), 1, "{off}");
    assert_eq!(bytes_per_iteration(workloads::counted_loops::on::grad), 0);
    assert_ne!(bytes_per_iteration(workloads::counted_loops::off::grad), 0);
}

#[test]
fn no_pullback() {
    let (on, off) = explain_both!(no_pullback);
    assert!(saved_in_loops(&on).is_empty(), "{on}");
    assert!(!saved_in_loops(&off).is_empty(), "{off}");
    assert_eq!(bytes_per_iteration(workloads::no_pullback::on::grad), 0);
    assert_ne!(bytes_per_iteration(workloads::no_pullback::off::grad), 0);
}

#[test]
fn inline_literals() {
    use workloads::inline_literals as workload;

    let (on, off) = explain_both!(inline_literals);
    assert!(saved_in_loops(&on).is_empty(), "{on}");
    assert!(!saved_in_loops(&off).is_empty(), "{off}");
    assert!(bytes_per_iteration(workload::on::grad) < bytes_per_iteration(workload::off::grad));
}

#[test]
fn no_tangent() {
    use workloads::{no_tangent, survey};

    let (short, long) = (survey(8), survey(100_000));
    let gradient = no_tangent::grad(&short);
    assert_close(&[gradient.scale], &[0.3048 * 12.0], 1e-15);
    assert_eq!(size_of_val(&gradient.name) + size_of_val(&gradient.unit), 0);
    assert_eq!(
        heap::first_call(|| no_tangent::grad(&long)),
        heap::first_call(|| no_tangent::grad(&short)),
    );
}

#[test]
fn known_slots() {
    use workloads::known_slots::{off, on};

    assert_eq!(on::grad(&wave(3)), [1.0, -1.0, 1.0]);
    assert_eq!(off::grad(&wave(3)), [1.0, -1.0, 1.0]);
    assert!(
        saved_in_loops(&on::explain()).is_empty(),
        "{}",
        on::explain()
    );
    assert!(
        !saved_in_loops(&off::explain()).is_empty(),
        "{}",
        off::explain()
    );
    let x = wave(100_000);
    assert!(heap::first_call(|| on::grad(&x)).bytes < heap::first_call(|| off::grad(&x)).bytes);
}

#[test]
fn single_use() {
    use workloads::single_use as workload;

    // The rate is needed on every iteration, and only what depends on `y` goes on the stack.
    let (on, _) = explain_both!(single_use);
    let stacked = saved_in_loops(&on);
    assert!(
        stacked.iter().all(|text| ["y", "1.0 - y"].contains(text)),
        "{on}"
    );
    assert!(bytes_per_iteration(workload::on::grad) <= 2 * stacked.len() * size_of::<f64>());

    // A stack that is reserved before the loop does not grow in steps.
    let allocations = |gradient: fn(f64, usize) -> f64, iterations| {
        heap::first_call(|| gradient(X, iterations)).allocations
    };
    let reserved = allocations(workload::on::grad, 1_000_000);
    assert_eq!(reserved, allocations(workload::on::grad, 100_000));
    assert!(reserved < allocations(workload::off::grad, 1_000_000));
}

#[test]
fn kron() {
    use workloads::kron::{off, on};

    let (diagonal, dense, weights) = (wave(20), wave(400), wave(160_000));
    let (mut d_diagonal, mut d_dense) = ([0.0; 20], [0.0; 400]);
    let warm = heap::once_warm(|| {
        on::value_and_grad_into(&diagonal, &dense, &weights, &mut d_diagonal, &mut d_dense)
    });
    assert_eq!(warm, heap::measure(|| on(&diagonal, &dense, &weights)));

    let mut want = ([0.0; 20], [0.0; 400]);
    for (j, entry) in (0..20).flat_map(|j| (0..400).map(move |entry| (j, entry))) {
        let weight = weights[((j * 20 + entry / 20) * 20 + j) * 20 + entry % 20];
        want.0[j] += weight * dense[entry];
        want.1[entry] += weight * diagonal[j];
    }
    assert_close(&d_diagonal, &want.0, 1e-12);
    assert_close(&d_dense, &want.1, 1e-12);
    assert_close(&off::grad(&diagonal, &dense, &weights).1, &want.1, 1e-12);

    let explanation = workloads::kron_into::explain();
    assert_eq!(explanation.block_stack_pushes(), 0, "{explanation}");
    let saved: Vec<_> = explanation
        .saved()
        .iter()
        .map(|s| (s.text(), s.loop_depth()))
        .collect();
    assert_eq!(
        saved,
        [("diagonal.len()", 0), ("diagonal[..]", 0), ("dense[..]", 0)]
    );

    // Beside the product and its adjoint, 8,000 runs of the inner loop leave nothing.
    let first = heap::first_call(|| on::grad(&diagonal, &dense, &weights));
    assert!(first.bytes < 2 * 8 * 160_000 + 24_000, "{first:?}");
}

#[test]
fn field_assignment() {
    use workloads::field_assignment as workload;

    let want = finite_differences(|x| workload(x[0], 10), &[X]);
    assert_close(&[workload::grad(X, 10)], &want, 1e-9);
    assert_eq!(
        heap::once_warm(|| workload::grad(X, 1000)),
        heap::measure(|| workload(X, 1000)),
    );
}

/// A test that a speed case allocates nothing once warm, and agrees with its hand-written gradient.
macro_rules! allocates_nothing {
    ($test:ident, $case:ident) => {
        #[test]
        fn $test() {
            use workloads::$case::{by_hand, data, objective, points};

            let (x, data) = (&points()[0], &data());
            let mut gradient = vec![0.0; x.len()];
            let warm = heap::once_warm(|| objective::value_and_grad_into(x, data, &mut gradient));
            assert_eq!(warm, Usage::NONE);
            assert_close(&gradient, &by_hand(x, data).1, 1e-14);
        }
    };
}
allocates_nothing!(small_unions, small_union);
allocates_nothing!(dynamic_dispatch, dynamic_dispatch);

#[test]
fn constant_operands() {
    use workloads::{affine_problem, constant_operands, constant_operands_by_hand};

    let (x, matrix, b) = affine_problem(1000);
    let want = constant_operands_by_hand(&x, &matrix, &b).1;
    let a = LowerTriangular::new(matrix);
    assert_close(
        constant_operands::grad(&x, &a, &b).as_slice(),
        want.as_slice(),
        1e-12,
    );
    let first = heap::first_call(|| constant_operands::value_and_grad(&x, &a, &b));
    assert!(first.bytes < 200_000, "{first:?}");
}

#[test]
fn a_sum_over_constant_rows_stores_none_of_them() {
    #[differentiate(wrt(w))]
    fn misfit(w: &[f64], rows: &[(f64, f64)]) -> f64 {
        rows.iter()
            .map(|(t, y)| (w[0] * t + w[1] - y).powi(2))
            .sum()
    }

    let rows = vec![(2.0, 1.0); 1_000_000];
    assert_eq!(misfit::grad(&[1.0, 0.5], &rows), [6e6, 3e6]);
    let first = heap::first_call(|| misfit::grad(&[1.0, 0.5], &rows));
    assert!(first.bytes < 200_000, "{first:?}");
}
