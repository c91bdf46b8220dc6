//! One file for each eval: its objective, written plainly, and the functions that a message can name.

mod ba;
mod det;
mod gmm;
mod hello;
mod ht;
mod kmeans;
mod llsq;
mod lse;
mod lstm;
mod ode;
mod particle;
mod saddle;

use serde_json::Value;

use crate::runs::{Error, Outcome};

/// The mode of one of two nested derivatives.
#[derive(Clone, Copy)]
enum Mode {
    Forward,
    Reverse,
}

/// The outer and the inner mode, for which the two letters of a function's name stand.
fn nested_modes(function: &str) -> Option<(Mode, Mode)> {
    let mode = |letter| match letter {
        b'f' => Some(Mode::Forward),
        b'r' => Some(Mode::Reverse),
        _ => None,
    };
    match *function.as_bytes() {
        [outer, inner] => mode(outer).zip(mode(inner)),
        _ => None,
    }
}

/// Takes a function's name and its input.
pub type Eval = fn(&str, &Value) -> Result<Outcome, Error>;

pub fn find(module: &str) -> Result<Eval, Error> {
    Ok(match module {
        "ba" => ba::evaluate,
        "det" => det::evaluate,
        "gmm" => gmm::evaluate,
        "hello" => hello::evaluate,
        "ht" => ht::evaluate,
        "kmeans" => kmeans::evaluate,
        "llsq" => llsq::evaluate,
        "lse" => lse::evaluate,
        "lstm" => lstm::evaluate,
        "ode" => ode::evaluate,
        "particle" => particle::evaluate,
        "saddle" => saddle::evaluate,
        _ => return Err(format!("unknown module `{module}`").into()),
    })
}

fn unknown(function: &str) -> Result<Outcome, Error> {
    Err(format!("unknown function `{function}`").into())
}

fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

/// The rows of the matrix `name`, end to end, once its shape is checked.
fn flatten(name: &str, rows: &[Vec<f64>], height: usize, width: usize) -> Result<Vec<f64>, Error> {
    let fits = rows.len() == height && rows.iter().all(|row| row.len() == width);
    require(fits, &format!("`{name}` should be {height} x {width}"))?;
    Ok(rows.concat())
}

fn rows(flat: &[f64], height: usize) -> Vec<&[f64]> {
    let width = flat.len() / height;
    (0..height).map(|i| &flat[i * width..][..width]).collect()
}
