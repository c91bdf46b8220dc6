//! Reverse loops whose iterations are independent, on the widest vectors that the processor has.
//!
//! The instructions round alike at any width, so a gradient has the same bits on every machine.

use crate::number::{Cotangent, Mode};

/// How many partial sums a long loop keeps of each total. One would make every iteration wait for
/// the last, since the compiler may not reorder additions of floats.
const PARTIAL_SUMS: usize = 64;

/// Whether a loop has enough iterations to repay a call, and adding up partial sums.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stretch {
    Short,
    Long,
}

/// Runs a loop of this many iterations, which adds to the totals that it returns.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn widened<M: Mode, const K: usize>(
    iterations: usize,
    run: impl FnOnce(Stretch, usize) -> [M::Number; K],
) -> [M::Number; K] {
    if iterations < if K == 0 { 32 } else { PARTIAL_SUMS } {
        return run(Stretch::Short, iterations);
    }
    // The bound, which any loop that has run keeps to, shows that an index plus an offset cannot
    // wrap.
    long(
        #[cfg_attr(not(debug_assertions), inline(always))]
        move |stretch| run(stretch, iterations.min(usize::MAX / 2)),
    )
}

#[inline(never)]
fn long<T>(run: impl FnOnce(Stretch) -> T) -> T {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn on_avx2<T>(run: impl FnOnce(Stretch) -> T) -> T {
            run(Stretch::Long)
        }
        // SAFETY: the processor has the instructions.
        return unsafe { on_avx2(run) };
    }
    run(Stretch::Long)
}

impl Stretch {
    /// Has each iteration add its terms to `totals`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn sum<N: Cotangent, const K: usize>(
        self,
        iterations: usize,
        mut totals: [N; K],
        mut iteration: impl FnMut(usize, [N; K]) -> [N; K],
    ) -> [N; K] {
        if self == Self::Short {
            for index in 0..iterations {
                totals = iteration(index, totals);
            }
            return totals;
        }
        let mut partial = [[N::ZERO; K]; PARTIAL_SUMS];
        let mut first = 0;
        while first < iterations {
            let count = PARTIAL_SUMS.min(iterations - first);
            for (offset, sums) in partial[..count].iter_mut().enumerate() {
                // SAFETY: `offset` is below `iterations - first`. A bounds check left in the loop
                // would make the last few iterations of each block scalar.
                unsafe { std::hint::assert_unchecked(first + offset < iterations) };
                *sums = iteration(first + offset, *sums);
            }
            first += count;
        }
        let mut half = PARTIAL_SUMS / 2;
        while half > 0 {
            for index in 0..half {
                let other = partial[half + index];
                partial[index].accumulate(other);
            }
            half /= 2;
        }
        totals.accumulate(partial[0]);
        totals
    }
}
