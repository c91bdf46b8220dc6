//! Single entries: `a[(i, j)]`, `a[k]`, and coordinates such as `v.x` and `m.m12`.

use super::{Dense, Grid, Keeping, Place, Replay, Target};
use crate::kernels::{Layout, Strided};
use crate::number::Mode;
use crate::protocol::{Computed, Held, Locate, Name, Project, Subscript, key, simple_step};
use crate::shadow::{At, No, Real, Shadow};
use crate::workspace::Workspace;

#[diagnostic::on_unimplemented(message = "indexing a matrix by `{Self}` has no derivative")]
pub trait Position {
    fn among(self, rows: usize) -> (usize, usize);
}

impl Position for (usize, usize) {
    #[inline]
    fn among(self, _: usize) -> (usize, usize) {
        self
    }
}

impl Position for usize {
    #[inline]
    fn among(self, rows: usize) -> (usize, usize) {
        if self < rows || rows == 0 {
            (self, 0)
        } else {
            (self % rows, self / rows)
        }
    }
}

/// Out of bounds is null, until the user's own expression panics.
#[inline]
fn entry<M: Mode>(place: Place<M>, position: impl Position) -> At<Real<M>> {
    let (row, col) = position.among(place.rows());
    if row < place.rows() && col < place.cols() {
        place.at(row, col)
    } else {
        At::CONSTANT
    }
}

simple_step!(Project [M: Mode, B: Dense, I: Position] Grid<M>, Subscript<&B, I, M>
    => At<Real<M>>, No,
    |grid, key, _| entry(grid.place(key.base.__values().shape()), key.index));
simple_step!(Locate [M: Mode, B: Dense, I: Position] Grid<M>, Subscript<&B, I, M>
    => At<Real<M>>, No,
    |slot, key, ws| slot.peek(ws).project(key, ws).0);

impl<M: Mode, B: Dense, I: Position> Locate<Subscript<&mut B, I, M>> for Grid<M> {
    type Part = At<Real<M>>;
    type Step = Computed<Replay<()>>;
    type Through = No;

    #[inline]
    fn locate(
        slot: At<Self>,
        key: Subscript<&mut B, I, M>,
        ws: &Workspace,
    ) -> (Self::Part, Self::Step) {
        let replay = Replay::begin(ws);
        (
            entry(Target(slot).open(ws, key.base), key.index),
            Computed(replay),
        )
    }
}

/// A write through a temporary, as in `a.row_mut(0)[1] = x`.
impl<M: Mode, B: Dense, I: Position> Project<Subscript<&mut B, I, M>> for Grid<M> {
    type Part = At<Real<M>>;
    type Step = Computed<Replay<()>>;
    type Through = No;

    #[inline]
    fn project(self, key: Subscript<&mut B, I, M>, ws: &Workspace) -> (Self::Part, Self::Step) {
        Self::locate(At::holding(self, ws), key, ws)
    }
}

/// The most rows and columns that have names.
const NAMED: usize = 6;

/// The name of one entry.
#[diagnostic::on_unimplemented(
    message = "this field of a differentiated matrix has no derivative",
    note = "use an index, a coordinate or `as_slice()`"
)]
pub trait Coordinate {
    const ROW: usize;
    /// `None` along a vector, which may be a row or a column.
    const COLUMN: Option<usize>;

    #[inline]
    fn of<M: Mode>(grid: Grid<M>) -> At<Real<M>> {
        let block = grid.block();
        match Self::COLUMN {
            Some(col) => entry(block, (Self::ROW, col)),
            None => entry(block, Self::ROW),
        }
    }
}

macro_rules! coordinates {
    ($($column:expr => $($name:ident)*;)*) => {$(coordinates!(@ $column, 0, $($name)*);)*};
    (@ $column:expr, $row:expr,) => {};
    (@ $column:expr, $row:expr, $name:ident $($rest:ident)*) => {
        impl Coordinate for Name<0, { key(stringify!($name)) }> {
            const ROW: usize = $row;
            const COLUMN: Option<usize> = $column;
        }
        coordinates!(@ $column, $row + 1, $($rest)*);
    };
}

coordinates! {
    None => x y z w a b;
    None => i j k;
    None => re im;
    Some(0) => m11 m21 m31 m41 m51 m61;
    Some(1) => m12 m22 m32 m42 m52 m62;
    Some(2) => m13 m23 m33 m43 m53 m63;
    Some(3) => m14 m24 m34 m44 m54 m64;
    Some(4) => m15 m25 m35 m45 m55 m65;
    Some(5) => m16 m26 m36 m46 m56 m66;
}

impl<M: Mode, const K: u64> Project<Name<0, K>> for Grid<M>
where
    Name<0, K>: Coordinate,
{
    type Part = At<Real<M>>;
    type Step = crate::protocol::Stay<()>;
    type Through = No;

    #[inline]
    fn project(self, _: Name<0, K>, _: &Workspace) -> (Self::Part, Self::Step) {
        (Name::<0, K>::of(self), Self::Step::NEW)
    }
}

/// A name comes with no value, and does not say whether it will be written. So the matrix is always
/// opened, and a constant gets a block that is large enough for any shape with such names.
impl<M: Mode, const K: u64> Locate<Name<0, K>> for Grid<M>
where
    Name<0, K>: Coordinate,
{
    type Part = At<Real<M>>;
    type Step = Computed<Replay<()>>;
    type Through = No;

    #[inline]
    fn locate(slot: At<Self>, _: Name<0, K>, ws: &Workspace) -> (Self::Part, Self::Step) {
        let replay = Replay::begin(ws);
        let blank = || {
            let (cols, across) = if Name::<0, K>::COLUMN.is_some() {
                (NAMED, NAMED)
            } else {
                (1, 1)
            };
            let start = Place::<M>::fresh(ws, (NAMED, cols)).start;
            Grid::new(
                Place::new(start, Layout::new((NAMED, cols), (1, across))),
                Keeping::Inline,
            )
        };
        (Name::<0, K>::of(slot.open_or(ws, blank)), Computed(replay))
    }
}

/// Fields that hold all the entries of a point, a quaternion, a translation or a matrix.
macro_rules! whole_fields {
    ($($name:literal)*) => {$(
        simple_step!(
            Project [M: Mode] Grid<M>,
            Name<0, { key($name) }> => Held<Self>,
            No,
            |grid, _, _| Held(grid)
        );
        simple_step!(
            Locate [M: Mode] Grid<M>, Name<0, { key($name) }> => At<Self>, No, |slot, _, _| slot
        );
    )*};
}
whole_fields!("coords" "vector" "data");
