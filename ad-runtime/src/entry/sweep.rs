//! Jacobians and Hessians: one run of the function for each column or bundle of them, or one for all the rows.

use std::cell::{Cell, RefCell};

use super::crossing::{Crosses, Drain, Sink, Source};
use super::custom::MissingRule;
use super::jacobian::Jacobian;
use crate::number::{Bundle, Mode, Number, broken_ties, narrow_steps};
use crate::shadow::Shadow;
use crate::tangent::hidden::{View, view_mut};
use crate::tangent::{Differentiable, Flatten};
use crate::workspace::Workspace;

/// The mode of a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Forward,
    /// Forward, along several neighbouring axes.
    Bundled,
    Reverse,
}

impl Way {
    fn axes(self) -> usize {
        match self {
            Self::Bundled => Bundle::DIRECTIONS,
            Self::Forward | Self::Reverse => 1,
        }
    }
}

struct Progress<'a> {
    way: Way,
    /// The floats of the directions, unless they are a unit vector.
    given: Option<&'a [f64]>,
    /// Which float of the directions, or of the seed, is one.
    axis: Cell<usize>,
    /// How many floats of them this run has asked for.
    asked: Cell<usize>,
    /// The derivatives of all runs, end to end.
    found: RefCell<Vec<f64>>,
    missing: MissingRule,
}

/// The source of one run's directions or seeds, and the sink of its derivatives.
#[derive(Clone, Copy)]
pub struct Sweep<'a>(&'a Progress<'a>);

impl Sweep<'_> {
    pub fn way(self) -> Way {
        self.0.way
    }

    /// Fills `tangent` with the floats from `first` on.
    fn write(self, first: usize, tangent: &mut impl Flatten) {
        let floats = first..first + tangent.float_count();
        match self.0.given {
            Some(given) => tangent.copy_from_floats(&given[floats]),
            None => {
                // Each axis of the run gets its number, from 1: with one axis, that is a unit vector.
                let number = |index: usize| match index.checked_sub(self.0.axis.get()) {
                    Some(past) if past < self.0.way.axes() => (past + 1) as f64,
                    _ => 0.0,
                };
                tangent.copy_from_floats(&floats.map(number).collect::<Vec<_>>());
            }
        }
    }
}

impl<K: Differentiable + ?Sized> Source<K> for Sweep<'_> {
    fn make(&self, zero: impl FnOnce() -> K::Tangent) -> Option<K::Tangent> {
        let (mut tangent, first) = (zero(), self.0.asked.get());
        self.0.asked.set(first + tangent.float_count());
        self.write(first, &mut tangent);
        Some(tangent)
    }

    /// Lets the run go on past a missing custom rule, since the other way may not need it.
    fn watch(&self, ws: &Workspace) {
        ws.owned.keep(self.0.missing.clone());
    }

    fn has_more(&self) -> bool {
        self.0.axis.get() + 1 < self.0.asked.get() && self.0.missing.0.get().is_none()
    }

    fn advance(&self, seed: &mut K::Tangent) {
        self.0.axis.update(|axis| axis + 1);
        self.write(0, seed);
    }
}

impl<'a, K: Differentiable + ?Sized> Sink<K> for Sweep<'a> {
    type Open = (K::Tangent, Self);

    fn open<T, M: Mode, S: Shadow>(self, value: &T) -> Self::Open
    where
        K: Crosses<T, M, S>,
    {
        (K::zero(value), self)
    }
}

impl<K: Differentiable<Tangent = G> + ?Sized, G: Flatten> Drain<K> for (G, Sweep<'_>) {
    type Output = ();

    fn fill(&mut self, write: impl FnOnce(&mut View<K>)) {
        let (tangent, Sweep(progress)) = self;
        write(view_mut::<K>(tangent));
        tangent.__read(&mut *progress.found.borrow_mut());
    }

    fn finish(self) {}
}

/// One run of the function. It returns false if the function gave `None` or an error.
type Run<'a> = &'a mut dyn FnMut(Sweep) -> bool;

const UNSTEADY: &str = "a Jacobian or a Hessian differentiates its function several times, \
                        but the runs gave results of different kinds or sizes";

impl Progress<'_> {
    fn new(way: Way) -> Self {
        Self {
            way,
            given: None,
            axis: Cell::new(0),
            asked: Cell::new(0),
            found: RefCell::default(),
            missing: MissingRule::default(),
        }
    }

    /// Runs along `axis`, and returns the lengths of the unit vector and of the derivative.
    fn step(&self, axis: usize, run: Run) -> Option<(usize, usize)> {
        let before = self.found.borrow().len();
        self.axis.set(axis);
        self.asked.set(0);
        run(Sweep(self)).then(|| (self.asked.get(), self.found.borrow().len() - before))
    }

    /// Runs along the axes after the first, in bundles while that is `widest` and pays. Every run must
    /// have the given lengths.
    #[track_caller]
    fn finish(mut self, lengths: (usize, usize), widest: Way, run: Run) -> Vec<f64> {
        let mut axis = 1;
        while axis < lengths.0 {
            // A bundle costs up to as much as two columns.
            self.way = if lengths.0 - axis > 1 {
                widest
            } else {
                Way::Forward
            };
            let expected = (lengths.0, lengths.1 * self.way.axes());
            assert!(self.step(axis, run) == Some(expected), "{UNSTEADY}");
            axis += self.way.axes();
        }
        if let Some(message) = self.missing.0.get() {
            panic!("{message}");
        }
        let mut found = self.found.into_inner();
        found.truncate(lengths.0 * lengths.1);
        found
    }
}

/// `None` if the function fails. It takes the cheaper way of those that its custom rules allow.
#[track_caller]
pub fn jacobian(mut widest: Way, run: Run) -> Option<Jacobian> {
    let (forward, narrow_before) = (Progress::new(Way::Forward), narrow_steps());
    let (inputs, outputs) = forward.step(0, run)?;
    if narrow_steps() != narrow_before {
        widest = Way::Forward;
    }
    let lacks_jvp = forward.missing.0.get().is_some();
    if inputs == 0 || outputs == 0 {
        return Some(Jacobian::from_columns(outputs, inputs, Vec::new()));
    }
    // Each further column costs about as much as a row, or as recording for the rows.
    if lacks_jvp || inputs - 1 > outputs + 1 {
        let reverse = Progress::new(Way::Reverse);
        let lengths = reverse.step(0, run);
        match reverse.missing.0.get() {
            Some(message) => assert!(!lacks_jvp, "{message}"),
            None => {
                assert!(lengths == Some((outputs, outputs * inputs)), "{UNSTEADY}");
                let rows = reverse.found.into_inner();
                return Some(Jacobian::from_rows(outputs, inputs, &rows));
            }
        }
    }
    Some(Jacobian::from_columns(
        outputs,
        inputs,
        forward.finish((inputs, outputs), widest, run),
    ))
}

/// `None` if the function fails.
pub fn hessian(run: Run) -> Option<Jacobian> {
    let (columns, ties_before) = (Progress::new(Way::Forward), broken_ties());
    let (inputs, _) = columns.step(0, run)?;
    let mut entries = columns.finish((inputs, inputs), Way::Forward, run);
    if broken_ties() != ties_before {
        entries = from_both_sides(inputs, entries, run);
    }
    Some(Jacobian::from_columns(inputs, inputs, entries))
}

/// The Hessian at a kink, where each axis has broken the ties in its own way. The mean over both ways
/// along each axis is symmetric unless kinks are nested, and changes nothing if the function is smooth.
fn from_both_sides(size: usize, mut entries: Vec<f64>, run: Run) -> Vec<f64> {
    for (axis, column) in entries.chunks_mut(size).enumerate() {
        let backwards = Vec::from_iter((0..size).map(|index| -f64::from(index == axis)));
        let other = along(&backwards, &mut |sweep| assert!(run(sweep), "{UNSTEADY}"));
        assert!(other.len() == size, "{UNSTEADY}");
        (column.iter_mut().zip(other)).for_each(|(entry, other)| *entry = entry.midpoint(-other));
    }
    let mean = |index: usize| entries[index].midpoint(entries[index % size * size + index / size]);
    (0..entries.len()).map(mean).collect()
}

/// The floats of the derivative that `run` finds along `direction`.
pub(super) fn along(direction: &[f64], run: &mut dyn FnMut(Sweep)) -> Vec<f64> {
    let progress = Progress {
        given: Some(direction),
        ..Progress::new(Way::Forward)
    };
    run(Sweep(&progress));
    progress.found.take()
}

/// The matrix of a function that has just succeeded.
#[track_caller]
pub fn swept(matrix: Option<Jacobian>) -> Jacobian {
    matrix.expect(UNSTEADY)
}

/// An argument passed by value, of which each run needs a copy.
#[diagnostic::on_unimplemented(
    message = "a Jacobian or a Hessian differentiates the function several times, so `{Self}` must be `Clone`",
    note = "or pass it by shared reference"
)]
pub trait Repeat {
    fn again(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Repeat for T {
    fn again(&self) -> T {
        self.clone()
    }
}

/// What a `&mut` argument points to, which each run must find as the first did.
#[diagnostic::on_unimplemented(
    message = "a Jacobian or a Hessian differentiates the function several times, so `{Self}` must be `Clone`",
    note = "each run starts from the value that the `&mut` argument had on entry"
)]
pub trait Restore {
    type Saved;

    fn save(&self) -> Self::Saved;
    fn restore(&mut self, saved: &Self::Saved);
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Restore for T {
    type Saved = T;

    fn save(&self) -> T {
        self.clone()
    }

    fn restore(&mut self, saved: &T) {
        self.clone_from(saved);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Restore for [T] {
    type Saved = Vec<T>;

    fn save(&self) -> Vec<T> {
        self.to_vec()
    }

    fn restore(&mut self, saved: &Vec<T>) {
        self.clone_from_slice(saved);
    }
}
