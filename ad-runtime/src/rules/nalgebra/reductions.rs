//! Sums, means, variances, products and extremes, of a whole matrix or along one axis.

use na::RowOVector;

use super::common::*;

/// A sink's entries each gather a row, a column or the whole of `a`. This is how many that is.
fn gathered<M: Mode>(out: Sink<M>, a: Operand<M>) -> f64 {
    (a.count() / out.count().max(1)).max(1) as f64
}

fn add_sum<M: Mode>(out: Sink<M>, a: Operand<M>) {
    out.summing(a).add_operand(1.0, a);
}

fn add_mean<M: Mode>(out: Sink<M>, a: Operand<M>) {
    out.summing(a).add_operand(gathered(out, a).recip(), a);
}

fn add_variance<M: Mode>(out: Sink<M>, a: Operand<M>) {
    let mean = Operand::computed(out.ws, out.shape(), |mean| add_mean(mean, a));
    let centred = Operand::computed(out.ws, a.shape(), |centred| {
        centred.add_operand(1.0, a);
        centred.add_operand(-1.0, mean.repeated(a.shape()));
    });
    out.summing(a)
        .add_squares(gathered(out, a).recip(), centred);
}

/// Multiplies the rows together by halves, so that a zero factor needs no care.
fn product_of_rows<'a, M: Mode>(ws: &'a Workspace, mut a: Operand<'a, M>) -> Operand<'a, M> {
    while a.rows() > 1 {
        let (pairs, rows) = (a.rows() / 2, a.rows());
        a = Operand::computed(ws, (rows - pairs, a.cols()), |next| {
            next.row_range(0..pairs).add_entrywise(
                1.0,
                a.row_range(0..pairs),
                a.row_range(pairs..2 * pairs),
            );
            next.row_range(pairs..rows - pairs)
                .add_operand(1.0, a.row_range(2 * pairs..rows));
        });
    }
    a
}

/// The product of the entries that each entry of `out` gathers.
pub(super) fn add_running_product<'a, M: Mode>(out: Sink<'a, M>, mut a: Operand<'a, M>) {
    if a.count() == 0 {
        return;
    }
    if out.rows() == 1 {
        a = product_of_rows(out.ws, a);
    }
    if out.cols() == 1 {
        a = product_of_rows(out.ws, a.transposed()).transposed();
    }
    out.add_operand(1.0, a);
}

macro_rules! along_axes {
    ($($whole:ident $rows:ident $rows_tr:ident $columns:ident = $statement:ident;)*) => {
        reading_rules! {
            impl[T: Entry, R: Dim, C: Dim, S: RawStorage<T, R, C>] ReductionRules for Matrix<T, R, C, S> {$(
                fn $whole(a) -> scalar T { |out| $statement(out, a) }
                fn $rows(a) -> matrix RowOVector<T, C> where [DefaultAllocator: Allocator<U1, C>] {
                    |out| $statement(out, a)
                }
                fn $rows_tr(a) -> matrix OVector<T, C> where [DefaultAllocator: Allocator<C>] {
                    |out| $statement(out.transposed(), a)
                }
                fn $columns(a) -> matrix OVector<T, R> where [DefaultAllocator: Allocator<R>] {
                    |out| $statement(out, a)
                }
            )*}
        }
    };
}

along_axes! {
    sum row_sum row_sum_tr column_sum = add_sum;
    mean row_mean row_mean_tr column_mean = add_mean;
    variance row_variance row_variance_tr column_variance = add_variance;
    product row_product row_product_tr column_product = add_running_product;
}

/// Shares the derivative evenly among the entries whose `measure` is the `extreme`. The measure is
/// the entry or its absolute value.
pub(super) fn add_extreme<M: Mode>(
    out: Sink<M>,
    a: Operand<M>,
    extreme: f64,
    measure: fn(f64) -> f64,
) {
    let for_each_tie = |visit: &mut dyn FnMut(usize, usize, f64)| {
        a.layout().for_each(|row, col| {
            let entry = a.values.get(row, col);
            if measure(entry) == extreme || (entry.is_nan() && extreme.is_nan()) {
                visit(row, col, entry);
            }
        });
    };
    let mut ties = 0.0;
    for_each_tie(&mut |_, _, _| ties += 1.0);
    for_each_tie(&mut |row, col, entry| {
        let slope = match entry {
            0.0 => (measure(1.0) - measure(-1.0)) / 2.0,
            _ => measure(entry.signum()) * entry.signum(),
        };
        out.add(slope / ties, a.place.entry(row, col));
    });
}

reading_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: RawStorage<T, R, C>] ExtremeRules for Matrix<T, R, C, S> {
        fn max(a) -> scalar T { |out, y| add_extreme(out, a, y.wide(), |x| x) }
        fn min(a) -> scalar T { |out, y| add_extreme(out, a, y.wide(), |x| x) }
        fn amax(a) -> scalar T { |out, y| add_extreme(out, a, y.wide(), f64::abs) }
        fn amin(a) -> scalar T { |out, y| add_extreme(out, a, y.wide(), f64::abs) }
        fn camax(a) -> scalar T { |out, y| add_extreme(out, a, y.wide(), f64::abs) }
        fn camin(a) -> scalar T { |out, y| add_extreme(out, a, y.wide(), f64::abs) }
    }
}

constant_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: RawStorage<T, R, C>] QueryRules for Matrix<T, R, C, S> {
        fn len() -> usize;
        fn is_empty() -> bool;
        fn nrows() -> usize;
        fn ncols() -> usize;
        fn shape() -> (usize, usize);
        fn shape_generic() -> (R, C);
        fn strides() -> (usize, usize);
        fn is_square() -> bool;
        fn iamax_full() -> (usize, usize);
        fn is_identity(eps: T) -> bool;
    }
}

constant_rules! {
    impl[T: Entry, D: Dim, S: RawStorage<T, D>] VectorQueryRules for Vector<T, D, S> {
        fn imax() -> usize;
        fn imin() -> usize;
        fn iamax() -> usize;
        fn iamin() -> usize;
    }
}

macro_rules! located_extremes {
    ($($name:ident)*) => {
        #[rules(LocatedExtremes)]
        impl<T: Entry, D: Dim, S: RawStorage<T, D>> Vector<T, D, S> {$(
            /// The derivative goes to the entry that is named, tie or not.
            fn $name<M: Mode>(
                &self,
                call: Call<M, (Grid<M>,)>,
            ) -> ((usize, T), (Inert, Real<M>), ReplayFrom<(Inert, Real<M>), ((),)>) {
                let value = self.$name();
                let slot = call.shadows.0.place(self.shape()).at(value.0, 0);
                Replay::begin(&call.cx).reading(&call.cx, value, At::new(slot.0))
            }
        )*}
    };
}
located_extremes!(argmax argmin);
