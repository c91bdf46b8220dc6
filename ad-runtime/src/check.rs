//! Comparing a gradient with finite differences.

use std::borrow::{Borrow, BorrowMut};
use std::fmt::{self, Debug, Display, Write};

use crate::tangent::hidden::{Reader, Shape};
use crate::{Differentiable, Flatten};

/// Compares `gradient` with finite differences of `function` around `at`.
///
/// The step is chosen for each partial, which takes from 7 to 49 calls of `function`. So check a
/// small instance, away from kinks.
///
/// ```
/// use ad_runtime::check_gradient;
///
/// let area = |sides: &Vec<f64>| sides[0] * sides[1];
/// check_gradient(area, &vec![2.0, 3.0], &vec![3.0, 2.0]).assert_within(1e-8);
///
/// let report = check_gradient(area, &vec![2.0, 3.0], &vec![3.0, 0.0]);
/// assert_eq!(report.worst_partial(), Some("[1]"));
/// ```
///
/// # Panics
///
/// If the gradient does not have the shape of `at`, or some floats of `at` are behind a shared
/// reference inside it.
#[track_caller]
pub fn check_gradient<T, Y>(
    mut function: impl FnMut(&T) -> Y,
    at: &T,
    gradient: &T::Tangent,
) -> GradientCheck
where
    T: Differentiable + ToOwned<Owned: BorrowMut<T>> + ?Sized,
    Y: Into<f64>,
{
    Shape::of(at).check(gradient, "the gradient");
    let (origin, claimed) = (at.to_floats(), gradient.to_floats());
    let centre = function(at).into();
    let precision = if size_of::<Y>() < size_of::<f64>() {
        f32::EPSILON.into()
    } else {
        f64::EPSILON
    };

    let (mut point, mut floats) = (at.to_owned(), origin.clone());
    let measure = |index: usize| {
        let sample = |x: f64| {
            floats.copy_from_slice(&origin);
            floats[index] = x;
            // A gradient is by the stored floats, so a rotation is not made valid again.
            point.borrow_mut().__write(&mut &floats[..]);
            // An `f32` has rounded the step.
            point.borrow().copy_to_floats(&mut floats);
            (floats[index], function(point.borrow()).into())
        };
        slope(sample, origin[index], centre, precision)
    };
    let measured: Vec<Estimate> = (0..origin.len()).map(measure).collect();

    let largest = measured
        .iter()
        .fold(0.0, |most, estimate| estimate.slope.abs().max(most));
    let errors =
        (measured.iter().zip(&claimed)).map(|(estimate, &claim)| estimate.error_of(claim, largest));
    let worst = errors
        .enumerate()
        .reduce(|worst, next| if next.1 > worst.1 { next } else { worst });
    GradientCheck {
        partials: origin.len(),
        worst: worst.map(|(index, error)| Partial {
            name: Namer::find(at, index),
            claimed: claimed[index],
            measured: measured[index].slope,
            error,
        }),
    }
}

/// What [`check_gradient`] found. Printed, it names the worst partial and gives both its values.
#[derive(Clone, Debug)]
#[must_use = "call `assert_within` to fail a test on a wrong gradient"]
pub struct GradientCheck {
    partials: usize,
    worst: Option<Partial>,
}

#[derive(Clone, Debug)]
struct Partial {
    name: String,
    claimed: f64,
    measured: f64,
    error: f64,
}

impl GradientCheck {
    /// The largest relative error of a partial, beyond what rounding explains. A partial below a
    /// thousandth of the largest is measured against that thousandth. A NaN makes it infinite.
    #[must_use]
    pub fn error(&self) -> f64 {
        self.worst.as_ref().map_or(0.0, |worst| worst.error)
    }

    /// Where that partial is, such as `layers[1].bias`, or `None` if there are no floats.
    #[must_use]
    pub fn worst_partial(&self) -> Option<&str> {
        self.worst.as_ref().map(|worst| worst.name.as_str())
    }

    /// # Panics
    ///
    /// With the report, if the [`error`](Self::error) is above `tolerance`. A right gradient of a
    /// smooth function meets `1e-6` in `f64`, and `1e-3` in `f32`.
    #[track_caller]
    pub fn assert_within(&self, tolerance: f64) {
        assert!(
            self.error() <= tolerance,
            "the gradient is not within {tolerance:e}: {self}"
        );
    }
}

impl Display for GradientCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Partial {
            name,
            claimed,
            measured,
            error,
        }) = &self.worst
        else {
            return f.write_str("there are no partials to check");
        };
        if name.is_empty() {
            f.write_str("the derivative")?;
        } else {
            write!(f, "the worst of {} partials, `{name}`,", self.partials)?;
        }
        write!(
            f,
            " is {claimed:.9e}, and finite differences give {measured:.9e} (relative error \
             {error:.1e})"
        )
    }
}

#[derive(Clone, Copy)]
struct Estimate {
    slope: f64,
    /// What rounding alone could add to it.
    noise: f64,
    /// That, and how far it is from the estimate with the step before.
    uncertainty: f64,
}

impl Estimate {
    fn error_of(self, claimed: f64, largest: f64) -> f64 {
        let excess = (claimed - self.slope).abs() - self.noise;
        if excess <= 0.0 {
            return 0.0;
        }
        let error = excess / claimed.abs().max(self.slope.abs()).max(1e-3 * largest);
        if error.is_nan() { f64::INFINITY } else { error }
    }

    /// A long step can jump over a narrow peak and look certain, so a shorter one that has settled
    /// on another answer also wins.
    fn beats(self, longer: Self) -> bool {
        let settled = self.uncertainty < 1e-3 * self.slope.abs();
        let disagrees =
            (self.slope - longer.slope).abs() > 4.0 * (self.uncertainty + longer.uncertainty);
        self.uncertainty < longer.uncertainty || (settled && disagrees)
    }
}

/// The best of central differences with ever shorter steps, each extrapolated with the one before.
/// `sample` returns the argument that it really used, and the function there.
fn slope(
    mut sample: impl FnMut(f64) -> (f64, f64),
    x: f64,
    centre: f64,
    precision: f64,
) -> Estimate {
    let mut best = Estimate {
        slope: f64::NAN,
        noise: 0.0,
        uncertainty: f64::INFINITY,
    };
    let (mut last_difference, mut last_slope) = (f64::NAN, f64::NAN);
    for shrinkings in 3..27 {
        let step = x.abs().max(1.0) * 0.25_f64.powi(shrinkings);
        let ((right, above), (left, below)) = (sample(x + step), sample(x - step));
        if right == left {
            break;
        }
        let difference = (above - below) / (right - left);
        let slope = difference + (difference - last_difference) / 15.0;
        let size = centre.abs().max(above.abs()).max(below.abs());
        let curvature = (above - 2.0 * centre + below) / (step * step);
        let noise = 4.0 * precision * (size / step + (x * curvature).abs());
        let uncertainty = noise + (slope - last_slope).abs();
        let estimate = Estimate {
            slope,
            noise,
            uncertainty,
        };
        if estimate.beats(best) {
            best = estimate;
        }
        if best.uncertainty < 1e-10 * best.slope.abs() {
            break;
        }
        (last_difference, last_slope) = (difference, slope);
    }
    if best.slope.abs() <= best.uncertainty {
        best.slope = 0.0;
    }
    best
}

/// Finds the path of fields and indices that leads to one float.
struct Namer {
    /// How many floats are still to be passed, or `None` once `path` is complete.
    before: Option<usize>,
    path: String,
}

impl Namer {
    fn find<T: Flatten + ?Sized>(value: &T, index: usize) -> String {
        let mut namer = Self {
            before: Some(index),
            path: String::new(),
        };
        value.__read(&mut namer);
        namer.path.trim_start_matches('.').to_owned()
    }

    fn descend(&mut self, label: fmt::Arguments<'_>, visit: impl FnOnce(&mut Self)) {
        if self.before.is_some() {
            let length = self.path.len();
            self.path
                .write_fmt(label)
                .expect("a `String` takes any text");
            visit(self);
            if self.before.is_some() {
                self.path.truncate(length);
            }
        }
    }
}

impl Reader for Namer {
    fn floats(&mut self, floats: &[f64]) {
        match floats {
            [_] => self.before = self.before.and_then(|before| before.checked_sub(1)),
            _ => self.elements(floats),
        }
    }

    fn part<T: Flatten + ?Sized>(&mut self, name: &str, value: &T) {
        self.descend(format_args!(".{name}"), |namer| value.__read(namer));
    }

    fn entry<T: Flatten + ?Sized>(&mut self, key: &dyn Debug, value: &T) {
        self.descend(format_args!("[{key:?}]"), |namer| value.__read(namer));
    }

    fn elements<T: Flatten>(&mut self, values: &[T]) {
        for (index, value) in values.iter().enumerate() {
            self.entry(&index, value);
        }
    }
}
