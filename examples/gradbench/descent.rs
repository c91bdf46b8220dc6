//! The gradient descent that the evals particle and saddle prescribe.

/// A gradient or a step no longer than this ends the descent.
const TOLERANCE: f64 = 1e-5;

/// A step size that doubles after ten successes in a row, and halves after a failure.
pub struct Rate {
    pub size: f64,
    successes: u32,
}

impl Rate {
    pub const START: Rate = Rate {
        size: 1e-5,
        successes: 0,
    };

    pub fn succeed(&mut self) {
        self.successes = (self.successes + 1) % 10;
        if self.successes == 0 {
            self.size *= 2.0;
        }
    }

    pub fn fail(&mut self) {
        (self.size, self.successes) = (self.size / 2.0, 0);
    }

    /// Also if the slope is NaN, since no step can then succeed.
    pub fn is_finished(&self, slope: f64) -> bool {
        slope.is_nan() || slope <= TOLERANCE || self.size * slope <= TOLERANCE
    }
}

pub fn argmin<const N: usize>(
    f: impl Fn([f64; N]) -> f64,
    gradient: impl Fn([f64; N]) -> [f64; N],
    mut x: [f64; N],
) -> [f64; N] {
    let (mut value, mut slope, mut rate) = (f(x), gradient(x), Rate::START);
    while !rate.is_finished(slope.iter().map(|g| g * g).sum::<f64>().sqrt()) {
        let trial = std::array::from_fn(|i| x[i] - rate.size * slope[i]);
        let reached = f(trial);
        if reached < value {
            (x, value, slope) = (trial, reached, gradient(trial));
            rate.succeed();
        } else {
            rate.fail();
        }
    }
    x
}
