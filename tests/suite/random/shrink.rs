//! Makes a failing program short enough to read.

use super::program::Program;
use super::runner::{Runner, Verdict};

/// Deletes each statement, last first, that the program can lose and still fail in the same way.
pub fn shrink(runner: &Runner, program: &Program, verdict: &Verdict) -> (Program, Verdict) {
    let mut smallest = (program.clone(), verdict.clone());
    for start in (0..program.lines().len()).rev() {
        let follows_attribute = start > 0 && program.lines()[start - 1].starts_with('#');
        let Some(lines) = smallest.0.statement(start).filter(|_| !follows_attribute) else {
            continue;
        };
        let candidate = smallest.0.without(lines);
        let outcome = runner.judge(std::slice::from_ref(&candidate)).remove(0);
        if outcome.rank() == verdict.rank() {
            smallest = (candidate, outcome);
        }
    }
    smallest
}
