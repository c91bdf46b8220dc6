//! Ranges, which only compare.

use std::ops::{Range, RangeBounds, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

use super::support::*;

pub trait Interval<T>: RangeBounds<T> {}

impl<T> Interval<T> for Range<T> {}
impl<T> Interval<T> for RangeFrom<T> {}
impl<T> Interval<T> for RangeInclusive<T> {}
impl<T> Interval<T> for RangeTo<T> {}
impl<T> Interval<T> for RangeToInclusive<T> {}

queries!(RangeQueries [T: PartialOrd, R: Interval<T>] R {
    fn contains(&)(item: &T) -> bool;
});
