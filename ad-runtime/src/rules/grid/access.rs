//! Single entries: `a[(i, j)]`, `a[k]`, and coordinates such as `v.x` and `m.m12`.

use super::kind::{If, Unless};
use super::{Dense, Grid, InArena, Keeping, Kind, Place, Replay, Target};
use crate::kernels::{Layout, Strided};
use crate::number::{Cotangent, Mode};
use crate::optional::Optional;
use crate::protocol::{
    Held, Locate, Name, Project, Pullback, Step, Subscript, key, only_computes, simple_step,
};
use crate::shadow::{At, No, Real, Shadow};
use crate::workspace::Workspace;

#[diagnostic::on_unimplemented(message = "indexing a matrix by `{Self}` has no derivative")]
pub trait Position: Copy {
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

/// The position of an entry of a small matrix, counting column after column.
#[cfg_attr(not(debug_assertions), inline(always))]
fn offset<K: Kind>(position: impl Position) -> usize {
    let ((rows, cols), (row, col)) = (K::SHAPE, position.among(K::SHAPE.0));
    if row < rows && col < cols {
        row + rows * col
    } else {
        usize::MAX
    }
}

/// The slot of that entry.
#[cfg_attr(not(debug_assertions), inline(always))]
fn slot_within<M: Mode, K: Kind>(matrix: At<Grid<M, K>>, offset: usize) -> At<Real<M>> {
    match offset < K::SHAPE.0 * K::SHAPE.1 {
        true => At::new(matrix.0.offset(offset * Real::<M>::WORDS)),
        false => At::CONSTANT,
    }
}

/// What names an entry. A name takes no room in a pullback.
pub trait Offset: Copy + 'static {
    fn get<K: Kind>(self) -> usize;
}

impl Offset for usize {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn get<K: Kind>(self) -> usize {
        self
    }
}

/// The step to an entry that is read: its offset in a small matrix, and its slot in any other.
#[derive(Clone, Copy)]
pub struct EntryStep<M: Mode, K: Kind, P: Offset>(
    If<K::IsSmall, P>,
    Unless<K::IsSmall, At<Real<M>>>,
);

impl<M: Mode, K: Kind, P: Offset> EntryStep<M, K, P> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(
        mut grid: Grid<M, K>,
        offset: P,
        in_arena: impl FnOnce(Grid<M>) -> At<Real<M>>,
        ws: &Workspace,
    ) -> (Held<Real<M>>, Self) {
        let (real, slot) = if const { K::IS_SMALL } {
            let real = K::reals(&mut grid.0).get(offset.get::<K>());
            (real.copied().unwrap_or(Real::CONSTANT), At::CONSTANT)
        } else {
            let slot = grid.in_arena().map_or(At::CONSTANT, in_arena);
            (slot.get(ws), slot)
        };
        (Held(real), Self(Optional::of(offset), Optional::of(slot)))
    }
}

impl<M: Mode, K: Kind, P: Offset> Step for EntryStep<M, K, P> {
    type Outer = K::Numbers<M::Number>;
    type Inner = M::Number;
    only_computes!(=> K::IS_SMALL);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn within(self, ws: &Workspace, outer: &mut Self::Outer, action: impl FnOnce(&mut M::Number)) {
        let mut seed = M::Number::ZERO;
        action(&mut seed);
        if let Some(offset) = self.0.get() {
            K::numbers(outer)[offset.get::<K>()].accumulate(seed);
        } else if let Some(slot) = self.1.get() {
            slot.deposit(seed, ws);
        }
    }
}

/// The reverse of getting a matrix in the arena ready to be written.
#[derive(Clone, Copy)]
pub struct Opened<K: Kind>(Unless<K::IsSmall, Replay<()>>);

impl<K: Kind> Step for Opened<K> {
    type Outer = ();
    type Inner = ();
    only_computes!(=> K::IS_SMALL);

    #[inline]
    fn within(self, ws: &Workspace, (): &mut (), action: impl FnOnce(&mut ())) {
        action(&mut ());
        if let Some(replay) = self.0.get() {
            replay.pull(ws, ());
        }
    }
}

impl<M: Mode, K: Kind, B: Dense, I: Position> Project<Subscript<&B, I, M>> for Grid<M, K> {
    type Part = Held<Real<M>>;
    type Step = EntryStep<M, K, usize>;
    type Through = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn project(self, key: Subscript<&B, I, M>, ws: &Workspace) -> (Self::Part, Self::Step) {
        let in_arena = |grid: Grid<M>| entry(grid.place(key.base.__values().shape()), key.index);
        EntryStep::read(self, offset::<K>(key.index), in_arena, ws)
    }
}

simple_step!(Locate [M: Mode, K: Kind, B: Dense, I: Position] Grid<M, K>, Subscript<&B, I, M>
=> At<Real<M>>, No,
|slot, key, ws| if const { K::IS_SMALL } {
    slot_within(slot, offset::<K>(key.index))
} else {
    entry(slot.handle(ws).peek(ws).place(key.base.__values().shape()), key.index)
});

impl<M: Mode, K: Kind, B: Dense, I: Position> Locate<Subscript<&mut B, I, M>> for Grid<M, K> {
    type Part = At<Real<M>>;
    type Step = Opened<K>;
    type Through = No;

    #[inline]
    fn locate(
        slot: At<Self>,
        key: Subscript<&mut B, I, M>,
        ws: &Workspace,
    ) -> (Self::Part, Self::Step) {
        let opened = Opened(Optional::of(Replay::begin(ws)));
        if const { K::IS_SMALL } {
            return (slot_within(slot, offset::<K>(key.index)), opened);
        }
        let place = Target(slot.handle(ws)).open(ws, key.base);
        (entry(place, key.index), opened)
    }
}

/// A write through a temporary, as in `a.row_mut(0)[1] = x`.
impl<M: Mode, B: Dense, I: Position> Project<Subscript<&mut B, I, M>> for Grid<M> {
    type Part = At<Real<M>>;
    type Step = Opened<InArena>;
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

#[derive(Clone, Copy)]
pub struct Named<const KEY: u64>;

impl<const KEY: u64> Offset for Named<KEY>
where
    Name<0, KEY>: Coordinate,
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn get<K: Kind>(self) -> usize {
        Name::<0, KEY>::ROW + K::SHAPE.0 * Name::<0, KEY>::COLUMN.unwrap_or(0)
    }
}

impl<M: Mode, K: Kind, const KEY: u64> Project<Name<0, KEY>> for Grid<M, K>
where
    Name<0, KEY>: Coordinate,
{
    type Part = Held<Real<M>>;
    type Step = EntryStep<M, K, Named<KEY>>;
    type Through = No;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn project(self, _: Name<0, KEY>, ws: &Workspace) -> (Self::Part, Self::Step) {
        EntryStep::read(self, Named, Name::<0, KEY>::of, ws)
    }
}

/// A name comes with no value, and does not say whether it will be written. So a matrix in the
/// arena is opened, and a constant gets a block that is large enough for any shape with such names.
impl<M: Mode, K: Kind, const KEY: u64> Locate<Name<0, KEY>> for Grid<M, K>
where
    Name<0, KEY>: Coordinate,
{
    type Part = At<Real<M>>;
    type Step = Opened<K>;
    type Through = No;

    #[inline]
    fn locate(slot: At<Self>, _: Name<0, KEY>, ws: &Workspace) -> (Self::Part, Self::Step) {
        let opened = Opened(Optional::of(Replay::begin(ws)));
        if const { K::IS_SMALL } {
            return (slot_within(slot, Named::<KEY>.get::<K>()), opened);
        }
        let blank = || {
            let (cols, across) = if Name::<0, KEY>::COLUMN.is_some() {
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
        (
            Name::<0, KEY>::of(slot.handle(ws).open_or(ws, blank)),
            opened,
        )
    }
}

/// Fields that hold all the entries of a point, a quaternion, a translation or a matrix.
macro_rules! whole_fields {
    ($($name:literal)*) => {$(
        simple_step!(
            Project [M: Mode, K: Kind] Grid<M, K>,
            Name<0, { key($name) }> => Held<Self>,
            No,
            |grid, _, _| Held(grid)
        );
        simple_step!(
            Locate [M: Mode, K: Kind] Grid<M, K>,
            Name<0, { key($name) }> => At<Self>,
            No,
            |slot, _, _| slot
        );
    )*};
}
whole_fields!("coords" "vector" "data");
