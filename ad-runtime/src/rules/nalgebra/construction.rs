//! The constructors of owned matrices.

use super::common::*;
use super::maps::call_into;
use crate::kernels::Layout;
use crate::protocol::{Closure, Then};
use crate::rules::grid::small::ByRows;
use crate::rules::grid::{InArena, Kind, Recast};

/// The dimensions that a constructor's arguments stand for. `given` has one for each that is not in
/// the type, or none where the number of `entries` decides.
pub(super) fn dimensions<R: Dim, C: Dim>(given: &[usize], entries: usize) -> (R, C) {
    let (rows, cols) = match (R::try_to_usize(), C::try_to_usize(), given) {
        (_, _, &[rows, cols]) => (rows, cols),
        (Some(rows), Some(cols), _) | (Some(rows), None, &[cols]) | (None, Some(cols), &[rows]) => {
            (rows, cols)
        }
        (Some(rows), None, _) => (rows, entries / rows),
        (None, Some(cols), _) => (entries / cols, cols),
        (None, None, _) => unreachable!("a dynamic matrix is given both dimensions"),
    };
    (R::from_usize(rows), C::from_usize(cols))
}

/// Calls `$rules!` with each way to give a constructor its dimensions.
macro_rules! for_each_arity {
    ($rules:ident) => {
        $rules!([] |entries| dimensions::<R, C>(&[], entries));
        $rules!([count: usize] |entries| dimensions::<R, C>(&[count], entries));
        $rules!([rows: usize, cols: usize] |entries| dimensions::<R, C>(&[rows, cols], entries));
    };
}
pub(super) use for_each_arity;

/// Declares constructors from one argument, which `$generic` builds from.
macro_rules! constructors {
    ($dimensions:tt |$entries:ident| $shape:expr; $(
        $name:ident $generic:ident(
            $argument:ident: $type:ty as $kind:ident, $len:expr
        ) |$out:ident| $body:expr;
    )*) => {
        $(constructors!(@ $dimensions |$entries| $shape; $name $generic($argument: $type as $kind, $len) |$out| $body);)*
    };
    (@ [$($dimension:ident: $dimension_type:ty),*] |$entries:ident| $shape:expr;
        $name:ident $generic:ident(
            $argument:ident: $type:ty as $kind:ident, $len:expr
        ) |$out:ident| $body:expr
    ) => {
        #[rules]
        impl<T: Entry, R: Dim, C: Dim> OMatrix<T, R, C>
        where
            DefaultAllocator: Allocator<R, C>,
        {
            fn $name<M: Mode>(
                $($dimension: $dimension_type,)*
                $argument: $type,
                call: Call<M, ($(ignored!($dimension),)* taken!($kind),)>,
            ) -> (Self, Grid<M>, Replay<($(unit!($dimension),)* (),)>) {
                let $entries = $len;
                let ((rows, cols), (.., taken)) = ($shape, call.shadows);
                let value = Self::$generic(rows, cols, $argument);
                let $argument = taken.bind(&$argument);
                Replay::begin(&call.cx).matrix(
                    &call.cx, value, $argument.varies(), |$out: Sink<M>| $body
                )
            }
        }
    };
}

/// The pullback of [`copy_of_slots`]. `I` has a `()` for each of the rule's inputs.
pub(super) type FromSlots<I, K, M> = Then<Replay<I>, Recast<M, InArena, K>>;

/// The rule of a new matrix whose entries have the slots `source`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn copy_of_slots<Y: Kinded, I, M: Mode>(
    ws: &Workspace,
    value: Y,
    source: Place<M>,
) -> (Y, Grid<M, Y::Kind>, FromSlots<I, Y::Kind, M>) {
    finish_copy(ws, Replay::begin(ws), value, source)
}

/// The same, where `source` has been written since `replay` began.
#[cfg_attr(not(debug_assertions), inline(always))]
fn finish_copy<Y: Kinded, I, M: Mode>(
    ws: &Workspace,
    replay: Replay<I>,
    value: Y,
    source: Place<M>,
) -> (Y, Grid<M, Y::Kind>, FromSlots<I, Y::Kind, M>) {
    let (value, grid, replay) = if const { Y::Kind::IS_SMALL } {
        (value, Grid::new(source, Keeping::Borrowed), replay)
    } else {
        replay.matrix(ws, value, source.varies(), |out| out.add(1.0, source))
    };
    let (grid, back) = grid.recast(ws);
    (value, grid, Then(replay, back))
}

/// Declares a constructor from a slice, whose slots `$arranged` gives the matrix's shape.
macro_rules! from_slices {
    (
        [$($dimension:ident: $dimension_type:ty),*] |$entries:ident| $shape:expr;
        $name:ident $generic:ident |$place:ident, $wanted:ident| $arranged:expr
    ) => {
        #[rules]
        impl<T: Entry, R: Dim, C: Dim> OMatrix<T, R, C>
        where
            DefaultAllocator: Allocator<R, C>,
            Owned<T, R, C>: Stored,
        {
            fn $name<M: Mode>(
                $($dimension: $dimension_type,)*
                data: &[T],
                call: Call<M, ($(ignored!($dimension),)* Seq<Real<M>>,)>,
            ) -> (
                Self,
                Grid<M, <Self as Kinded>::Kind>,
                FromSlots<($(unit!($dimension),)* (),), <Self as Kinded>::Kind, M>,
            ) {
                let $entries = data.len();
                let ((rows, cols), (.., seq)) = ($shape, call.shadows);
                let value = Self::$generic(rows, cols, data);
                let ($place, $wanted) = (Place::of_seq(seq, value.len()), value.shape());
                copy_of_slots(&call.cx, value, $arranged)
            }
        }
    };
}

macro_rules! from_data {
    ($dimensions:tt |$entries:ident| $shape:expr) => {
        from_data!($dimensions |$entries| $shape; from_element repeat from_diagonal_element from_partial_diagonal
            from_column_slice from_row_slice from_vec from_fn);
    };
    ([$($dimension:ident: $dimension_type:ty),*] |$entries:ident| $shape:expr;
        $element:ident $repeat:ident $diagonal:ident $partial:ident $columns:ident $rows:ident $vec:ident $function:ident
    ) => {
        constructors! {
            [$($dimension: $dimension_type),*] |$entries| $shape;
            $element from_element_generic(x: T as scalar, 0)
                |out| out.add(1.0, x.place.repeated(out.shape()));
            $repeat repeat_generic(x: T as scalar, 0)
                |out| out.add(1.0, x.place.repeated(out.shape()));
            $diagonal from_diagonal_element_generic(x: T as scalar, 0) |out| {
                out.diagonal().add(1.0, x.place.repeated(out.diagonal().shape()));
            };
            $partial from_partial_diagonal_generic(x: &[T] as slice, 0) |out| {
                out.diagonal().row_range(0..x.rows()).add(1.0, x.place);
            };
        }

        from_slices! {
            [$($dimension: $dimension_type),*] |$entries| $shape;
            $columns from_column_slice_generic |place, shape| place.reshaped(shape)
        }
        from_slices! {
            [$($dimension: $dimension_type),*] |$entries| $shape;
            $rows from_row_slice_generic
                |place, shape| place.reshaped((shape.1, shape.0)).transposed()
        }

        #[rules]
        impl<T: Entry, R: Dim, C: Dim> OMatrix<T, R, C>
        where
            DefaultAllocator: Allocator<R, C>,
        {
            fn $vec<M: Mode>(
                $($dimension: $dimension_type,)*
                data: Vec<T>,
                call: Call<M, ($(ignored!($dimension),)* Seq<Real<M>>,)>,
            ) -> (Self, Grid<M>, Nothing<(), ($(unit!($dimension),)* (),)>) {
                let $entries = data.len();
                let ((rows, cols), (.., seq)) = ($shape, call.shadows);
                let value = Self::from_vec_generic(rows, cols, data);
                let grid = adopted(seq, &value);
                (value, grid, Nothing::NEW)
            }

            fn $function<F: FnMut(usize, usize) -> T, M: Mode>(
                $($dimension: $dimension_type,)*
                function: F,
                call: Call<M, ($(ignored!($dimension),)* Closure<(Inert, Inert), Real<M>, M>,)>,
            ) -> (Self, Grid<M>, Replay<($(unit!($dimension),)* (),)>) {
                let $entries = 0;
                let ((rows, cols), (.., closure), mut function) = ($shape, call.shadows, function);
                let (cx, replay) = (call.cx, Replay::begin(&call.cx));
                let place = Place::fresh(&cx, (rows.value(), cols.value()));
                let value = Self::from_fn_generic(rows, cols, |row, col| {
                    call_into(
                        cx,
                        (closure, Shadow::CONSTANT),
                        place.at(row, col),
                        |_, _| {},
                        || function(row, col)
                    )
                });
                let grid = Grid::new(place, value.__keeping());
                (value, grid, replay)
            }
        }
    };
}

for_each_arity!(from_data);
from_data!([rows: R, cols: C] |_entries| (rows, cols); from_element_generic repeat_generic
    from_diagonal_element_generic from_partial_diagonal_generic from_column_slice_generic
    from_row_slice_generic from_vec_generic from_fn_generic);

/// The shadow of a matrix that took over a `Vec`, whose slots it keeps.
pub(super) fn adopted<M: Mode>(seq: Seq<Real<M>>, value: &impl Dense) -> Grid<M> {
    let shape = value.__values().shape();
    Grid::new(
        Place::of_seq(seq, shape.0 * shape.1).reshaped(shape),
        value.__keeping(),
    )
}

/// The slots of a matrix of this shape whose columns are `vectors`, inside a `Deferred`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn side_by_side<M: Mode, K: Kind>(
    ws: &Workspace,
    vectors: Seq<Grid<M, K>>,
    (rows, cols): (usize, usize),
    as_column: impl Fn(Grid<M>) -> Place<M>,
) -> Place<M> {
    // The slots of small vectors lie so already.
    if K::IS_SMALL || vectors.is_null() {
        return Place::new(vectors.start, Layout::packed((rows, cols)));
    }
    let out = Sink::new(ws, Place::fresh(ws, (rows, cols)));
    for col in 0..cols {
        let vector = vectors.get(col, ws).in_arena().expect("it is not small");
        out.column(col).add(1.0, as_column(vector));
    }
    out.place
}

#[rules]
impl<T: Entry, R: Dim, C: Dim> OMatrix<T, R, C>
where
    DefaultAllocator: Allocator<R, C>,
    Owned<T, R, C>: Stored,
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from_columns<S: RawStorage<T, R> + Stored, M: Mode>(
        columns: &[Vector<T, R, S>],
        call: Call<M, (Seq<Grid<M, S::Kind>>,)>,
    ) -> (
        Self,
        Grid<M, <Self as Kinded>::Kind>,
        FromSlots<((),), <Self as Kinded>::Kind, M>,
    ) {
        let (ws, replay, value) = (
            &*call.cx,
            Replay::begin(&call.cx),
            Self::from_columns(columns),
        );
        let (rows, cols) = value.shape();
        let place = side_by_side(ws, call.shadows.0, (rows, cols), |it| it.place((rows, 1)));
        finish_copy(ws, replay, value, place)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from_rows<S: RawStorage<T, U1, C> + Stored, M: Mode>(
        rows: &[Matrix<T, U1, C, S>],
        call: Call<M, (Seq<Grid<M, S::Kind>>,)>,
    ) -> (
        Self,
        Grid<M, <Self as Kinded>::Kind>,
        FromSlots<((),), <Self as Kinded>::Kind, M>,
    ) {
        let (ws, replay, value) = (&*call.cx, Replay::begin(&call.cx), Self::from_rows(rows));
        let (rows, cols) = value.shape();
        let as_column = |row: Grid<M>| row.place((1, cols)).transposed();
        let place = side_by_side(ws, call.shadows.0, (cols, rows), as_column);
        finish_copy(ws, replay, value, place.transposed())
    }
}

#[rules]
impl<T: Entry, D: Dim> OMatrix<T, D, D>
where
    DefaultAllocator: Allocator<D, D>,
{
    fn from_diagonal<S: RawStorage<T, D>, M: Mode>(
        diagonal: &Vector<T, D, S>,
        call: Call<M, (Grid<M>,)>,
    ) -> (Self, Grid<M>, Replay<((),)>) {
        let (value, source) = (
            Self::from_diagonal(diagonal),
            call.shadows.0.place(diagonal.shape()),
        );
        Replay::begin(&call.cx).matrix(&call.cx, value, source.varies(), |out| {
            out.diagonal().add(1.0, source);
            if let Some(ties) = call.shadows.0.ties() {
                out.add(1.0, ties);
            }
        })
    }
}

/// `new` takes the entries row by row.
macro_rules! from_entries {
    () => {};
    ($($entry:ident $other:ident $index:tt)*) => {
        #[rules]
        impl<T: Float + na::Scalar, const R: usize, const C: usize> na::SMatrix<T, R, C> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[allow(non_snake_case, reason = "the names come from the table of tuples")]
            fn new<M: Mode>(
                $($entry: T,)*
                call: Call<M, ($(each!($entry Real<M>),)*)>,
            ) -> (
                Self,
                Grid<M, Small<R, C>>,
                ByRows<M::Number, ($(each!($entry M::Number),)*), R, C, 0>,
            ) {
                let entries = [$($entry),*];
                let (grid, pullback) = ByRows::rule(&[$(call.shadows.$index),*]);
                (Self::from_fn(|row, col| entries[row * C + col]), grid, pullback)
            }
        }
    };
}
for_each_tuple!(from_entries);
