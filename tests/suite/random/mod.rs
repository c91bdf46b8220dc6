//! Random well-typed programs, each differentiated three ways: with every pass, with none, and by
//! running the same source on a number type that carries derivatives.
//!
//! `AD_RANDOM_SEED` (the first seed) and `AD_RANDOM_COUNT` choose other programs than the usual
//! ones. The worst failure is shrunk and printed, unless `AD_RANDOM_SHRINK` is `0`.

mod generator;
mod grammar;
mod harness;
mod program;
mod runner;
mod scope;
mod shrink;

use program::Program;
use runner::{Runner, Verdict};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| {
        text.parse()
            .unwrap_or_else(|_| panic!("{name} is `{text}`, which is not a whole number"))
    })
}

#[test]
fn derivatives_agree_with_the_oracle() {
    let first = setting("AD_RANDOM_SEED", 0);
    let seeds = first..first + setting("AD_RANDOM_COUNT", 60);
    let programs: Vec<Program> = seeds.clone().map(generator::generate).collect();

    let runner = Runner::new();
    let verdicts = runner.judge(&programs);
    let unjudged = verdicts
        .iter()
        .filter(|v| **v == Verdict::Overflows)
        .count();

    let mut failures: Vec<_> = seeds
        .zip(programs.iter().zip(&verdicts))
        .filter(|(_, (_, verdict))| verdict.is_failure())
        .collect();
    failures.sort_by_key(|(_, (program, verdict))| (verdict.rank(), program.lines().len()));
    for (seed, (_, verdict)) in &failures {
        println!("seed {seed}: {verdict:?}");
    }
    if let Some((seed, (program, verdict))) = failures.first() {
        let (program, verdict) = match setting("AD_RANDOM_SHRINK", 1) {
            0 => ((*program).clone(), (*verdict).clone()),
            _ => shrink::shrink(&runner, program, verdict),
        };
        panic!(
            "{} of {} programs fail. Seed {seed}: {verdict:?}\n\n{}",
            failures.len(),
            programs.len(),
            program.optimised()
        );
    }
    assert!(
        unjudged <= 1 + programs.len() / 10,
        "{unjudged} programs overflow at every point, and so test nothing"
    );
}

#[test]
fn a_seed_fixes_its_program() {
    assert_eq!(generator::generate(7), generator::generate(7));
    assert_ne!(generator::generate(7), generator::generate(8));
}
