//! A regression problem, and NIST's file format for one.

use crate::models::Model;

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

/// Where every file has these things, counting lines from one.
const NAME_LINE: usize = 2;
const FIRST_PARAMETER_LINE: usize = 41;
const FIRST_OBSERVATION_LINE: usize = 61;

impl Problem {
    /// Starts from the second of the file's two starting points.
    pub fn parse(text: &str) -> Result<Problem, String> {
        let lines: Vec<&str> = text.lines().collect();
        let line = |number: usize| lines.get(number - 1).copied().unwrap_or_default();

        let name = (line(NAME_LINE).strip_prefix("Dataset Name:"))
            .and_then(|rest| rest.split_whitespace().next())
            .ok_or(format!(
                "line {NAME_LINE}: expected `Dataset Name:` and a name"
            ))?;
        let (model, parameters) =
            Model::of(name).ok_or(format!("line {NAME_LINE}: no model is known for `{name}`"))?;

        let (mut start, mut certified) = (Vec::new(), Vec::new());
        for number in (FIRST_PARAMETER_LINE..).take(parameters) {
            let [_, second, value, deviation] = (line(number).split_once('='))
                .and_then(|(_, rest)| numbers(rest))
                .ok_or(format!(
                    "line {number}: expected a parameter, `=` and four numbers"
                ))?;
            start.push(second);
            certified.push(Estimate { value, deviation });
        }

        let mut observations = Vec::new();
        for number in (FIRST_OBSERVATION_LINE..=lines.len()).filter(|&n| !line(n).trim().is_empty())
        {
            let [y, x] = numbers(line(number))
                .ok_or(format!("line {number}: expected two numbers, y and x"))?;
            observations.push((x, y));
        }
        if observations.len() <= parameters {
            let end = lines.len();
            return Err(format!(
                "line {end}: the file ends with too few observations to fit"
            ));
        }
        Ok(Problem {
            model,
            start,
            certified,
            observations,
        })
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

    fn file_with(number: usize, replacement: &str) -> String {
        let mut lines = vec![""; 63];
        lines[1] = "Dataset Name:  DanWood  (DanWood.dat)";
        lines[40..42].copy_from_slice(&["b1 = 1 2 3.0E0 0.5", "b2 = 5 6 7.0E0 0.25"]);
        lines[60..].copy_from_slice(&["10 1", "20 2", "30E0 3"]);
        lines[number - 1] = replacement;
        lines.join("\n")
    }

    #[test]
    fn a_file_is_read() {
        let problem = Problem::parse(&file_with(1, "A title")).unwrap();
        assert_eq!(problem.model, Model::Power);
        assert_eq!(problem.start, [2.0, 6.0]);
        assert_eq!(problem.certified[1].deviation, 0.25);
        assert_eq!(problem.observations[2], (3.0, 30.0));
    }

    #[test]
    fn a_complaint_names_its_line() {
        for (number, replacement) in [
            (2, "Dataset Name: Unheard"),
            (2, ""),
            (42, "b2 = 5 6 seven 0.25"),
            (62, "20 2 2"),
            (62, "NaN 2"),
            (63, " "),
        ] {
            let error = Problem::parse(&file_with(number, replacement)).unwrap_err();
            assert!(error.starts_with(&format!("line {number}: ")), "{error}");
        }
    }
}
