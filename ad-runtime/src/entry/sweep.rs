//! Jacobians and Hessians: a run for each column or bundle of them, or one for all the rows.
//!
//! A first run goes along the *probe*, a direction that moves every input. The others must give
//! its value, and their columns must add up to its derivative, which shows a change of order even
//! among equal values.

use std::cell::{Cell, RefCell};

use super::agreement::{Answer, Disagreement, agree, fits_probe, probe};
use super::crossing::{Crosses, Drain, Sink, Source};
use super::custom::MissingRule;
use super::jacobian::Jacobian;
use super::result::Objective;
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

#[derive(Clone, Copy)]
enum Direction<'a> {
    /// Unit vectors.
    Axes,
    Probe,
    Given(&'a [f64]),
}

struct Progress<'a> {
    way: Way,
    direction: Direction<'a>,
    /// Which float of the directions, or of the seed, is one.
    axis: Cell<usize>,
    /// How many floats of them this run has asked for.
    asked: Cell<usize>,
    /// The derivatives of all runs, end to end.
    found: RefCell<Vec<f64>>,
    /// What the latest run returned.
    answer: RefCell<Answer>,
    missing: MissingRule,
}

/// The source of one run's directions or seeds, and the sink of its derivatives.
#[derive(Clone, Copy)]
pub struct Sweep<'a>(&'a Progress<'a>);

impl Sweep<'_> {
    pub fn way(self) -> Way {
        self.0.way
    }

    /// Notes the value of a run at second order, and returns whether it had one.
    pub fn scored<S: Shadow, Y: Objective<S>, G, E>(self, result: Result<(Y, G), E>) -> bool {
        let note = |(value, _): (Y, G)| self.0.answer.borrow_mut().floats = vec![value.score()];
        result.map(note).is_ok()
    }

    /// Fills `tangent` with the floats from `first` on.
    fn write(self, first: usize, tangent: &mut impl Flatten) {
        let floats = first..first + tangent.float_count();
        match self.0.direction {
            Direction::Given(given) => tangent.copy_from_floats(&given[floats]),
            Direction::Probe => tangent.copy_from_floats(&floats.map(probe).collect::<Vec<_>>()),
            Direction::Axes => {
                // Each axis of the run gets its number, from 1: with one axis, that is a unit
                // vector.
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

    fn note(&self, answer: impl FnOnce() -> Answer) {
        self.0.answer.replace(answer());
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

/// How often the probe runs again before a misfit is put down to rounding. A function that picks
/// one of two orders at random gets through once in 2^16 times.
const REPEATS: usize = 16;

impl Progress<'_> {
    fn new(way: Way, direction: Direction<'_>) -> Progress<'_> {
        Progress {
            way,
            direction,
            axis: Cell::new(0),
            asked: Cell::new(0),
            found: RefCell::default(),
            answer: RefCell::default(),
            missing: MissingRule::default(),
        }
    }

    /// Runs along `axis`, and returns the lengths of the direction and of the derivative.
    fn step(&self, axis: usize, run: Run) -> Option<(usize, usize)> {
        let before = self.found.borrow().len();
        self.axis.set(axis);
        self.asked.set(0);
        run(Sweep(self)).then(|| (self.asked.get(), self.found.borrow().len() - before))
    }
}

/// The first run, along the probe, which the others are compared with.
struct Reference {
    inputs: usize,
    answer: Answer,
    slope: Vec<f64>,
    missing_rule: Option<&'static str>,
}

/// The floats of a matrix, and of a value from the runs that found it.
struct Swept {
    entries: Vec<f64>,
    /// The first that is not the reference's.
    other_value: Option<Vec<f64>>,
}

impl Reference {
    /// `None` if the function fails.
    fn take(run: Run) -> Option<Self> {
        let progress = Progress::new(Way::Forward, Direction::Probe);
        let (inputs, _) = progress.step(0, run)?;
        Some(Self {
            inputs,
            answer: progress.answer.take(),
            slope: progress.found.take(),
            missing_rule: progress.missing.0.get(),
        })
    }

    /// The value of the latest run, if it is not this one's.
    #[track_caller]
    fn other_value(&self, progress: &Progress) -> Option<Vec<f64>> {
        let Answer { shape, floats } = progress.answer.take();
        Disagreement::Shapes.unless(shape == self.answer.shape);
        (!agree(&self.answer.floats, &floats)).then_some(floats)
    }

    /// Runs along each axis, in bundles while that is `widest` and pays.
    #[track_caller]
    fn columns(&self, widest: Way, run: Run) -> Swept {
        let mut progress = Progress::new(widest, Direction::Axes);
        let (mut axis, mut other_value) = (0, None);
        while axis < self.inputs {
            // A bundle costs up to as much as two columns.
            if self.inputs - axis == 1 {
                progress.way = Way::Forward;
            }
            let lengths = (self.inputs, self.slope.len() * progress.way.axes());
            Disagreement::Shapes.unless(progress.step(axis, run) == Some(lengths));
            other_value = other_value.or(self.other_value(&progress));
            axis += progress.way.axes();
        }
        if let Some(message) = progress.missing.0.get() {
            panic!("{message}");
        }
        let mut entries = progress.found.take();
        entries.truncate(self.inputs * self.slope.len());
        Swept {
            entries,
            other_value,
        }
    }

    /// Reverses one run for each output, unless a custom rule is missing for that.
    #[track_caller]
    fn rows(&self, run: Run) -> Result<Swept, &'static str> {
        let (progress, outputs) = (
            Progress::new(Way::Reverse, Direction::Axes),
            self.slope.len(),
        );
        let lengths = progress.step(0, run);
        if let Some(message) = progress.missing.0.get() {
            return Err(message);
        }
        Disagreement::Shapes.unless(lengths == Some((outputs, outputs * self.inputs)));
        Ok(Swept {
            entries: progress.found.take(),
            other_value: self.other_value(&progress),
        })
    }

    /// The columns, once they are known to belong together.
    #[track_caller]
    fn checked_columns(&self, widest: Way, run: Run) -> Vec<f64> {
        let swept = self.columns(widest, run);
        if swept.other_value.is_some() || !fits_probe(&swept.entries, &self.slope) {
            let again = self.columns(widest, run);
            self.confirm(&swept, &again, run);
        }
        swept.entries
    }

    /// The Hessian at a kink, where each axis has broken the ties in its own way. The mean over
    /// both ways along each axis is symmetric unless kinks are nested, and changes nothing if the
    /// function is smooth.
    #[track_caller]
    fn with_both_sides(&self, mut entries: Vec<f64>, run: Run) -> Vec<f64> {
        let size = self.inputs;
        for (axis, column) in entries.chunks_mut(size.max(1)).enumerate() {
            let backwards = Vec::from_iter((0..size).map(|index| -f64::from(index == axis)));
            let progress = Progress::new(Way::Forward, Direction::Given(&backwards));
            Disagreement::Shapes.unless(progress.step(0, run) == Some((size, size)));
            Disagreement::Values.unless(self.other_value(&progress).is_none());
            for (entry, other) in column.iter_mut().zip(progress.found.take()) {
                *entry = entry.midpoint(-other);
            }
        }
        let mirrored = |index: usize| entries[index % size * size + index / size];
        let mean = |index: usize| entries[index].midpoint(mirrored(index));
        (0..entries.len()).map(mean).collect()
    }

    /// Panics unless each run gives again what it gave before. Runs that differ in their mode or
    /// direction may misfit innocently, through cancellation, a kink or an approximate rule.
    #[track_caller]
    fn confirm(&self, swept: &Swept, again: &Swept, run: Run) {
        let mut same_derivatives = agree(&swept.entries, &again.entries);
        let values = [swept, again].map(|swept| swept.other_value.as_deref().unwrap_or_default());
        Disagreement::Values.unless(agree(values[0], values[1]));
        for _ in 0..REPEATS {
            let progress = Progress::new(Way::Forward, Direction::Probe);
            Disagreement::Shapes.unless(progress.step(0, run).is_some());
            Disagreement::Values.unless(self.other_value(&progress).is_none());
            same_derivatives &= agree(&self.slope, &progress.found.take());
        }
        Disagreement::Derivatives.unless(same_derivatives);
    }

    /// Takes the cheaper way of those that the custom rules allow.
    #[track_caller]
    fn jacobian(&self, widest: Way, run: Run) -> Jacobian {
        let (inputs, outputs) = (self.inputs, self.slope.len());
        if inputs == 0 || outputs == 0 {
            return Jacobian::from_columns(outputs, inputs, Vec::new());
        }
        // Each column costs about as much as a row, or as recording for the rows.
        if self.missing_rule.is_some() || inputs > outputs + 2 {
            match self.rows(run) {
                Ok(swept) => {
                    if swept.other_value.is_some() {
                        let again = self.rows(run).unwrap_or_else(|message| panic!("{message}"));
                        self.confirm(&swept, &again, run);
                    }
                    return Jacobian::from_rows(outputs, inputs, &swept.entries);
                }
                Err(message) => assert!(self.missing_rule.is_none(), "{message}"),
            }
        }
        if inputs == 1 {
            return Jacobian::from_columns(outputs, inputs, self.slope.clone());
        }
        Jacobian::from_columns(outputs, inputs, self.checked_columns(widest, run))
    }
}

/// A Jacobian that waits for one more run to give the value, which may borrow from the arguments.
pub struct Unfinished {
    /// `None` if the function failed.
    found: Option<(Reference, Jacobian)>,
    last: Progress<'static>,
}

#[track_caller]
pub fn jacobian(widest: Way, run: Run) -> Unfinished {
    let narrow_before = narrow_steps();
    let mut unfinished = Unfinished {
        found: None,
        last: Progress::new(Way::Forward, Direction::Probe),
    };
    if let Some(reference) = Reference::take(run) {
        let is_narrow = narrow_steps() != narrow_before;
        let matrix = reference.jacobian(if is_narrow { Way::Forward } else { widest }, run);
        unfinished.found = Some((reference, matrix));
    }
    unfinished
}

impl Unfinished {
    pub fn last_run(&self) -> Sweep<'_> {
        Sweep(&self.last)
    }

    #[track_caller]
    pub fn finish<Y, E>(self, last: Result<(Y, ()), E>) -> Result<(Y, Jacobian), E> {
        match (last, self.found) {
            (Ok((value, ())), Some((reference, matrix))) => {
                Disagreement::Values.unless(reference.other_value(&self.last).is_none());
                Disagreement::Derivatives.unless(agree(&reference.slope, &self.last.found.take()));
                Ok((value, matrix))
            }
            (Err(failure), None) => Err(failure),
            _ => Disagreement::Shapes.raise(),
        }
    }
}

/// `None` if the function fails.
#[track_caller]
pub fn hessian(run: Run) -> Option<Jacobian> {
    let ties_before = broken_ties();
    let reference = Reference::take(run)?;
    let (size, mut entries) = (
        reference.inputs,
        reference.checked_columns(Way::Forward, run),
    );
    if broken_ties() != ties_before {
        entries = reference.with_both_sides(entries, run);
    }
    Some(Jacobian::from_columns(size, size, entries))
}

/// The failure of a function that has just failed.
#[track_caller]
pub fn failed_again<Y, E>(result: Result<Y, E>) -> Result<Jacobian, E> {
    match result {
        Ok(_) => Disagreement::Shapes.raise(),
        Err(failure) => Err(failure),
    }
}

/// The floats of the derivative that `run` finds along `direction`. It must return `value` again.
pub(super) fn along(direction: &[f64], value: f64, run: &mut dyn FnMut(Sweep) -> f64) -> Vec<f64> {
    let progress = Progress::new(Way::Forward, Direction::Given(direction));
    Disagreement::Values.unless(agree(&[value], &[run(Sweep(&progress))]));
    progress.found.take()
}
