//! Small functions of the standard library, in forms that are inlined early.
//!
//! The originals land in a codegen unit of their own, and so are inlined only at link time. By then
//! LLVM has left a rule's loops rolled and its arrays in memory. To find such calls, profile a build
//! with `-C lto=off`.

use std::cell::Cell;
use std::mem::MaybeUninit;

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn from_fn<T: Copy, const N: usize>(mut element: impl FnMut(usize) -> T) -> [T; N] {
    let mut array = [MaybeUninit::uninit(); N];
    for index in 0..N {
        array[index] = MaybeUninit::new(element(index));
    }
    // SAFETY: each element has been written.
    unsafe { (&raw const array).cast::<[T; N]>().read() }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn map<T: Copy, U: Copy, const N: usize>(array: [T; N], image: impl Fn(T) -> U) -> [U; N] {
    from_fn(
        #[cfg_attr(not(debug_assertions), inline(always))]
        |index| image(array[index]),
    )
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn flattened<T, const N: usize>(rows: &[[T; N]]) -> &[T] {
    // SAFETY: arrays have no padding. Any number of elements without a size may be read.
    unsafe { std::slice::from_raw_parts(rows.as_ptr().cast(), rows.len().wrapping_mul(N)) }
}

#[cfg(feature = "_matrices")]
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn flattened_mut<T, const N: usize>(rows: &mut [[T; N]]) -> &mut [T] {
    // SAFETY: as for `flattened`.
    unsafe { std::slice::from_raw_parts_mut(rows.as_mut_ptr().cast(), rows.len().wrapping_mul(N)) }
}

#[cfg(feature = "_matrices")]
#[cfg_attr(not(debug_assertions), inline(always))]
#[expect(clippy::manual_memcpy, reason = "this replaces `copy_from_slice`")]
pub fn copy<T: Copy>(into: &mut [T], from: &[T]) {
    assert!(into.len() == from.len());
    for index in 0..into.len() {
        into[index] = from[index];
    }
}

#[inline]
pub fn take(cell: &Cell<f64>) -> f64 {
    cell.replace(0.0)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn starts_with(text: &str, start: &str) -> bool {
    text.len() >= start.len() && text.as_bytes()[..start.len()] == *start.as_bytes()
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn ends_with(text: &str, end: &str) -> bool {
    text.len() >= end.len() && text.as_bytes()[text.len() - end.len()..] == *end.as_bytes()
}
