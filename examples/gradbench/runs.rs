//! Running a function as often as a message asks, and timing each run.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub type Error = Box<dyn std::error::Error>;

pub struct Outcome {
    pub output: Value,
    pub timings: Vec<Duration>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Runs {
    min_runs: usize,
    min_seconds: f64,
}

impl Runs {
    pub fn measure<T: Serialize>(&self, run: impl FnMut() -> T) -> Outcome {
        self.measure_then(run, |result| json!(result))
    }

    /// `encode` turns the last result into the reply's shape, and is not timed.
    pub fn measure_then<T>(
        &self,
        mut run: impl FnMut() -> T,
        encode: impl FnOnce(T) -> Value,
    ) -> Outcome {
        let (mut timings, mut total) = (Vec::new(), Duration::ZERO);
        loop {
            let start = Instant::now();
            let result = black_box(black_box(&mut run)());
            let time = start.elapsed();
            timings.push(time);
            total += time;
            if timings.len() >= self.min_runs && total.as_secs_f64() >= self.min_seconds {
                let output = encode(result);
                return Outcome { output, timings };
            }
        }
    }
}
