//! A regression problem, and NIST's file format for one.

use crate::models::{Model, residuals};

#[derive(Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub deviation: f64,
}

#[derive(Debug)]
pub struct Problem {
    pub model: Model,
    pub start: Vec<f64>,
    pub certified: Vec<Estimate>,
    /// Pairs of `x` and `y`.
    pub observations: Vec<(f64, f64)>,
}

/// The lines of a file that are not blank, each with its number.
struct Lines<'a> {
    rest: std::vec::IntoIter<(usize, &'a str)>,
    last: usize,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        let all = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        Self {
            rest: Vec::from_iter(all.filter(|(_, line)| !line.is_empty())).into_iter(),
            last: text.lines().count().max(1),
        }
    }

    /// Goes on to the next line that starts with `label`, and reads what follows that.
    fn after<T>(
        &mut self,
        label: &str,
        expected: &str,
        read: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, String> {
        let found =
            (self.rest).find_map(|(number, line)| Some((number, line.strip_prefix(label)?)));
        let (number, rest) = found.ok_or(format!(
            "line {}: the file ends before `{label}`",
            self.last
        ))?;
        read(rest).ok_or(format!(
            "line {number}: expected {expected} after `{label}`"
        ))
    }
}

impl Problem {
    /// Starts from the second of the file's two starting points.
    pub fn parse(text: &str) -> Result<Problem, String> {
        let mut lines = Lines::of(text);
        let (model, parameters) = lines.after("Dataset Name:", "a known data set", |rest| {
            Model::of(rest.split_whitespace().next()?)
        })?;

        let (mut start, mut certified) = (Vec::new(), Vec::new());
        lines.after("Start 1", "nothing", |_| Some(()))?;
        for index in 1..=parameters {
            let [_, second, value, deviation] =
                lines.after(&format!("b{index}"), "`=` and four numbers", |rest| {
                    numbers(rest.trim_start().strip_prefix('=')?)
                })?;
            start.push(second);
            certified.push(Estimate { value, deviation });
        }
        let [squares] = lines.after("Residual Sum of Squares:", "a number", numbers)?;
        let count = lines.after(
            "Number of Observations:",
            "more than the parameters",
            |rest| rest.trim().parse().ok().filter(|&count| count > parameters),
        )?;

        lines.after("Data:", "nothing", |_| Some(()))?;
        let observation = |(number, line)| match numbers(line) {
            Some([y, x]) => Ok((x, y)),
            None => Err(format!("line {number}: expected two numbers, y and x")),
        };
        let problem = Problem {
            model,
            start,
            certified,
            observations: lines.rest.map(observation).collect::<Result<_, _>>()?,
        };
        let whole = problem.check_whole(count, squares);
        whole.map_err(|fault| format!("line {}: {fault}", lines.last))?;
        Ok(problem)
    }

    /// A file that is cut inside its last number has all its rows, but not its certified residuals.
    fn check_whole(&self, count: usize, certified_squares: f64) -> Result<(), String> {
        let found = self.observations.len();
        if found != count {
            return Err(format!(
                "the file ends after {found} observations, but promises {count}"
            ));
        }
        let answer = Vec::from_iter(self.certified.iter().map(|estimate| estimate.value));
        let residuals = residuals(&answer, self.model, &self.observations);
        let squares: f64 = residuals.iter().map(|residual| residual * residual).sum();
        if (squares - certified_squares).abs() <= 1e-9 * certified_squares {
            return Ok(());
        }
        Err(format!(
            "the certified parameters leave a sum of squares of {squares:e}, \
             not {certified_squares:e}: the file is cut short or changed"
        ))
    }

    /// `y = b1 x^b2`, measured twice at 1 and twice at e. The best curve passes through both means,
    /// 2 and 6, and the variance of each mean is 0.01.
    pub fn built_in() -> Problem {
        let e = std::f64::consts::E;
        Problem {
            model: Model::Power,
            start: vec![1.0, 2.0],
            certified: vec![
                Estimate {
                    value: 2.0,
                    deviation: 0.1,
                },
                Estimate {
                    value: 3f64.ln(),
                    deviation: f64::hypot(0.1 / 2.0, 0.1 / 6.0),
                },
            ],
            observations: vec![(1.0, 1.9), (1.0, 2.1), (e, 5.9), (e, 6.1)],
        }
    }
}

/// Exactly `N` finite numbers.
fn numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    let number = |word: &str| word.parse().ok().filter(|v: &f64| v.is_finite());
    let all: Option<Vec<f64>> = text.split_whitespace().map(number).collect();
    all?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `y = 3 x^2`, but for residuals of 1, 0 and 2.
    const FILE: &str = "\
Dataset Name:  DanWood  (DanWood.dat)
Data:          1 Response Variable
      Start 1  Start 2  Parameter  Standard Deviation
b1 =  1        2        3.0E0      0.5
b2 =  5        6        2.0E0      0.25

Residual Sum of Squares:   5.0E0
Number of Observations:    3
Data:  y  x
4      1
12     2
434E0  12";

    #[test]
    fn a_file_is_read() {
        let saved = format!("\u{feff}A title\n{FILE}\n\n").replace('\n', "\r\n");
        for text in [FILE, &saved] {
            let problem = Problem::parse(text).unwrap();
            assert_eq!(problem.model, Model::Power);
            assert_eq!(problem.start, [2.0, 6.0]);
            assert_eq!(problem.certified[1].deviation, 0.25);
            assert_eq!(problem.observations[2], (12.0, 434.0));
        }
    }

    #[test]
    fn a_file_that_is_cut_anywhere_is_refused() {
        for end in 0..FILE.len() {
            assert!(Problem::parse(&FILE[..end]).is_err(), "{}", &FILE[..end]);
        }
    }

    #[test]
    fn a_complaint_names_its_line() {
        for (number, old, new) in [
            (1, "DanWood", "Unheard"),
            (5, "2.0E0", "two"),
            (8, "    3\n", " 2\n"),
            (11, "12     2", "12 2 2"),
            (11, "12     2", "NaN 2"),
            (12, "12     2", ""),
            (13, "12     2", "12 2\n12 2"),
        ] {
            let error = Problem::parse(&FILE.replace(old, new)).unwrap_err();
            assert!(error.starts_with(&format!("line {number}: ")), "{error}");
        }
    }
}
