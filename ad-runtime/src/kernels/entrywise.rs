//! Kernels that treat each entry alone. They visit the entries that every view's band holds.

use super::layout::mismatch;
use super::{Strided, View, ViewMut, vectorised};

/// `a * b`, except that zero times anything is zero: a zero cotangent contributes nothing.
#[inline]
pub fn strong_product(a: f64, b: f64) -> f64 {
    if (a == 0.0) | (b == 0.0) { 0.0 } else { a * b }
}

/// Replaces each entry of `dest` by `update(dest, a, b)`.
#[inline]
fn zip<T: Copy + Default>(
    dest: ViewMut,
    a: View<T>,
    b: View<T>,
    update: impl Fn(f64, T, T) -> f64,
) {
    for shape in [a.shape(), b.shape()] {
        if shape != dest.shape() {
            mismatch(dest.shape(), shape);
        }
    }
    if dest.layout().is_packed() && a.layout().is_packed() && b.layout().is_packed() {
        let (to, a, b) = (dest.pointer(0, 0), a.pointer(0, 0), b.pointer(0, 0));
        for index in 0..dest.count() {
            // SAFETY: each view has this many entries, with no gaps.
            unsafe { *to.add(index) = update(*to.add(index), *a.add(index), *b.add(index)) };
        }
        return;
    }
    let dest = dest.within(a.layout().band().and(b.layout().band()));
    let (down, across) = dest.layout().strides();
    let (dest, a, b) = if dest.rows() == 1 || (across == 1 && down > 1 && dest.cols() > 1) {
        (dest.transposed(), a.transposed(), b.transposed())
    } else {
        (dest, a, b)
    };
    let steps = [dest.layout(), a.layout(), b.layout()].map(|layout| layout.strides().0);
    for col in 0..dest.cols() {
        let rows = dest.layout().rows_of(col);
        let (to, a, b) = (
            dest.pointer(rows.start, col),
            a.pointer(rows.start, col),
            b.pointer(rows.start, col),
        );
        let run = |[to_step, a_step, b_step]: [usize; 3]| {
            for row in 0..rows.len() {
                // SAFETY: the entry is within the shape, which the three views share.
                unsafe {
                    let to = to.add(row * to_step);
                    *to = update(*to, *a.add(row * a_step), *b.add(row * b_step));
                }
            }
        };
        // Known steps let the loop vectorise, which only pays on a long column.
        match steps {
            _ if rows.len() < 8 => run(steps),
            [1, 1, 1] => run([1, 1, 1]),
            [1, 1, 0] => run([1, 1, 0]),
            [1, 0, 1] => run([1, 0, 1]),
            [1, 0, 0] => run([1, 0, 0]),
            _ => run(steps),
        }
    }
}

/// From this many entries, wider vectors repay the call that chooses them.
const LONG: usize = 24;

/// The step from each entry to the next, if there is one for all.
#[inline]
fn step(view: View) -> Option<usize> {
    let layout = view.layout();
    match (view.shape(), layout.strides()) {
        _ if !layout.is_whole() => None,
        ((_, 1), (down, _)) => Some(down),
        ((1, _), (_, across)) => Some(across),
        _ => layout.is_packed().then_some(1),
    }
}

/// Runs a loop over two views as over vectors, if they are such. It gets their steps.
#[inline(always)]
fn as_vectors<T>(a: View, b: View, run: impl FnOnce([usize; 2]) -> T) -> Option<T> {
    if a.shape() != b.shape() {
        mismatch(a.shape(), b.shape());
    }
    Some(match [step(a)?, step(b)?] {
        [1, 1] if a.count() >= LONG => vectorised(
            #[inline(always)]
            move || run([1, 1]),
        ),
        steps => run(steps),
    })
}

/// `dest += factor * source`, with [strong](strong_product) zeros.
pub fn add_scaled(dest: ViewMut, factor: f64, source: View) {
    if factor == 0.0 {
        return;
    }
    if !factor.is_finite() {
        let add = |row, col| dest.add(row, col, strong_product(factor, source.get(row, col)));
        return dest.layout().for_each(add);
    }
    let (to, from, count) = (dest.pointer(0, 0), source.pointer(0, 0), dest.count());
    let add = move |[to_step, from_step]: [usize; 2]| {
        for index in 0..count {
            // SAFETY: each view has this many entries, this far apart.
            unsafe { *to.add(index * to_step) += factor * *from.add(index * from_step) };
        }
    };
    if as_vectors(dest.view(), source, add).is_none() {
        zip(dest, source, source, |sum, term, _| sum + factor * term);
    }
}

/// The sum of the [strong](strong_product) products of two views' entries.
pub fn strong_dot(a: View, b: View) -> f64 {
    /// No addition then waits for the one before it.
    const LANES: usize = 8;
    let (left, right, count) = (a.pointer(0, 0), b.pointer(0, 0), a.count());
    let plain = as_vectors(
        a,
        b,
        #[inline(always)]
        move |[left_step, right_step]| {
            // SAFETY: each view has `count` entries, this far apart.
            let term =
                |at: usize| unsafe { *left.add(at * left_step) * *right.add(at * right_step) };
            let (mut sums, mut next) = ([0.0; LANES], 0);
            while count - next >= LANES {
                for (lane, sum) in sums.iter_mut().enumerate() {
                    *sum += term(next + lane);
                }
                next += LANES;
            }
            let [a, b, c, d, e, f, g, h] = sums;
            let mut sum = ((a + e) + (c + g)) + ((b + f) + (d + h));
            for at in next..count {
                sum += term(at);
            }
            sum
        },
    );
    plain.filter(|sum| !sum.is_nan()).unwrap_or_else(|| {
        let mut sum = 0.0;
        (a.layout()).for_each(|row, col| sum += strong_product(a.get(row, col), b.get(row, col)));
        sum
    })
}

/// `dest += factor * a * b`, entry by entry, with [strong](strong_product) zeros.
#[inline]
pub fn add_entrywise(dest: ViewMut, factor: f64, a: View, b: View) {
    zip(dest, a, b, |sum, a, b| sum + strong_product(a, factor * b));
}

pub fn assign<T: Copy + Default + Into<f64>>(dest: ViewMut, source: View<T>) {
    zip(dest, source, source, |_, entry, _| entry.into());
}

pub fn fill(dest: ViewMut, value: f64) {
    zip(dest, dest.view(), dest.view(), |_, _, _| value);
}

pub fn is_finite(view: View) -> bool {
    let view = if view.layout().strides().1 == 1 {
        view.transposed()
    } else {
        view
    };
    if view.layout().is_packed() && view.count() > 0 {
        // SAFETY: the entries fill this memory, which nothing changes during the call.
        return all_finite(unsafe { std::slice::from_raw_parts(view.pointer(0, 0), view.count()) });
    }
    let step = view.layout().strides().0;
    (0..view.cols()).all(|col| {
        let (start, rows) = (view.pointer(0, col), view.layout().rows_of(col));
        // SAFETY: the entry is within the shape.
        let entry = |row: usize| unsafe { *start.add(row * step) };
        // Not stopping early lets the loop vectorise.
        rows.fold(true, |finite, row| {
            finite & (entry(row).abs() < f64::INFINITY)
        })
    })
}

fn all_finite(floats: &[f64]) -> bool {
    vectorised(
        #[inline(always)]
        || {
            // Times zero, a finite float has no bit set but its sign, and any other is NaN.
            let mut bits = 0;
            for float in floats {
                bits |= (float * 0.0).to_bits();
            }
            f64::from_bits(bits) == 0.0
        },
    )
}
