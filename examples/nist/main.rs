//! Fits a nonlinear regression from NIST's Statistical Reference Datasets, and prints the parameters
//! and their standard deviations beside the certified ones.
//!
//! ```sh
//! cargo run --release --example nist -- path/to/Misra1a.dat
//! ```
//!
//! With no path it fits a problem of its own, whose answer is known in closed form.

mod fit;
mod models;
mod problem;

use std::process::ExitCode;

use problem::Problem;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), String> {
    let problem = match std::env::args_os().nth(1) {
        None => Problem::built_in(),
        Some(path) => std::fs::read(&path)
            .map_err(|error| error.to_string())
            .and_then(|bytes| Problem::parse(&String::from_utf8_lossy(&bytes)))
            .map_err(|error| format!("{}: {error}", path.display()))?,
    };
    let estimates = fit::fit(&problem)?;
    println!(
        "{:?}, {} observations",
        problem.model,
        problem.observations.len()
    );
    println!("{:13}{:>18}{:>18}  digits", "", "fitted", "certified");
    for (i, (got, want)) in estimates.iter().zip(&problem.certified).enumerate() {
        print_row(&format!("b{}", i + 1), got.value, want.value);
        print_row("  deviation", got.deviation, want.deviation);
    }
    Ok(())
}

fn print_row(label: &str, got: f64, want: f64) {
    println!(
        "{label:13}{got:18.10e}{want:18.10e}{:8.1}",
        digits(got, want)
    );
}

/// How many leading digits agree, of the eleven that are certified.
fn digits(got: f64, want: f64) -> f64 {
    (-((got - want) / want).abs().log10()).clamp(0.0, 11.0)
}

#[test]
fn the_built_in_problem_is_solved_to_ten_digits() {
    let problem = Problem::built_in();
    for (got, want) in fit::fit(&problem).unwrap().iter().zip(&problem.certified) {
        assert!(digits(got.value, want.value) >= 10.0);
        assert!(digits(got.deviation, want.deviation) >= 10.0);
    }
}
