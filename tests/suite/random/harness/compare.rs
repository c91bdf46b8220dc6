//! Compares the derivatives of one program with the oracle's.

use std::time::Duration;

use super::jet::{self, Jet, Sum};

/// Programs take milliseconds. This only keeps a loop that never ends from hanging the suite.
const PATIENCE: Duration = Duration::from_secs(120);

type Gradient = fn(&[f64], &[f64]) -> (f64, Vec<f64>);
type Directional<T> = fn(&[f64], &[f64], &[f64]) -> T;

/// Every function takes the constants, then the input.
pub struct Subject {
    pub oracle: fn(&[Jet], &[Jet]) -> Jet,
    pub optimised: Gradient,
    pub unoptimised: Gradient,
    /// `jvp` and `hvp`.
    pub directional: Option<(Directional<f64>, Directional<Vec<f64>>)>,
}

#[derive(Debug, PartialEq)]
pub enum Finding {
    Agrees,
    Overflows,
    Differs(String),
}

struct Point {
    c: Vec<f64>,
    x: Vec<f64>,
    direction: Vec<f64>,
}

impl Subject {
    /// The last line is the finding. A crash before the first is the oracle's.
    pub fn report(&self) {
        std::thread::spawn(|| {
            std::thread::sleep(PATIENCE);
            eprintln!("the program does not end");
            std::process::exit(1);
        });
        points().for_each(|point| drop(self.expected(&point)));
        println!("the oracle ran");
        match self.examine() {
            Finding::Agrees => println!("agrees"),
            Finding::Overflows => println!("overflows"),
            Finding::Differs(how) => println!("{how}"),
        }
    }

    pub fn examine(&self) -> Finding {
        let mut finding = Finding::Overflows;
        for point in points() {
            if let Some(expected) = self.expected(&point) {
                if let Err(how) = self.compare(&point, &expected) {
                    return Finding::Differs(format!("{how}, with {} inputs", point.x.len()));
                }
                finding = Finding::Agrees;
            }
        }
        finding
    }

    /// One run for each partial, unless something overflows.
    fn expected(&self, point: &Point) -> Option<Vec<Jet>> {
        let c: Vec<Jet> = point.c.iter().map(|&c| Jet::constant(c)).collect();
        let run = |i: usize| {
            let input = |j: usize| Jet::input(point.x[j], f64::from(i == j), point.direction[j]);
            let x: Vec<Jet> = (0..point.x.len()).map(input).collect();
            jet::without_overflow(|| (self.oracle)(&c, &x))
        };
        (0..point.x.len()).map(run).collect()
    }

    fn compare(&self, point: &Point, expected: &[Jet]) -> Result<(), String> {
        let Point { c, x, direction } = point;
        for (name, gradient) in [
            ("unoptimised", self.unoptimised),
            ("optimised", self.optimised),
        ] {
            let (value, gradient) = gradient(c, x);
            if value != expected[0].value {
                return Err(format!(
                    "{name} value is {value:e}, not {:e}",
                    expected[0].value
                ));
            }
            all_near(
                &format!("{name} gradient"),
                &gradient,
                expected.iter().map(|e| e.partial),
            )?;
        }
        if let Some((jvp, hvp)) = self.directional {
            all_near(
                "jvp",
                &[jvp(c, x, direction)],
                [expected[0].along].into_iter(),
            )?;
            all_near(
                "hvp",
                &hvp(c, x, direction),
                expected.iter().map(|e| e.mixed),
            )?;
        }
        Ok(())
    }
}

/// The lengths leave different remainders to a vectorised loop.
fn points() -> impl Iterator<Item = Point> {
    [4, 5, 6, 9, 19].into_iter().map(|n| {
        let wave = |rate: f64| {
            (0..n)
                .map(|i| (rate * f64::from(i + n * n)).sin())
                .collect()
        };
        Point {
            c: wave(2.3),
            x: wave(1.7),
            direction: wave(0.9),
        }
    })
}

fn all_near(
    what: &str,
    got: &[f64],
    want: impl ExactSizeIterator<Item = Sum>,
) -> Result<(), String> {
    if got.len() != want.len() {
        return Err(format!("{what} has {} entries", got.len()));
    }
    for (i, (got, want)) in got.iter().zip(want).enumerate() {
        let near = (got - want.total).abs() <= 1e-11 * want.magnitude + 1e-100;
        if !near {
            return Err(format!("{what}[{i}] is {got:e}, not {:e}", want.total));
        }
    }
    Ok(())
}
