//! The methods that older versions of nalgebra lack.

use super::rules::common::*;

reading_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>] OneNorm for Matrix<T, R, C, S> {
        fn one_norm(a) -> scalar T {
            |out| {
                let sums = Operand::computed(
                    out.ws, (1, a.cols()), |sums| sums.summing(a).add_mapped::<rule::abs, 1>([a])
                );
                let largest =
                    (0..a.cols()).fold(0.0, |largest, col| sums.values.get(0, col).max(largest));
                add_extreme(out, sums, largest, Extreme::Greatest);
            }
        }
    }
}
