//! Hand tracking: how far measured points lie from a skinned model of a posed hand.
//!
//! The pose is a rotation vector, a translation, and four angles for each of five fingers.

use ad_runtime::{Jacobian, differentiate};
use serde::Deserialize;
use serde_json::{Value, json};

use super::ba::rotate;
use super::{require, unknown};
use crate::runs::{Error, Outcome, Runs};

const POSE: usize = 26;

#[derive(Deserialize)]
struct Model {
    /// A parent comes before its children, and the root has a negative one.
    parents: Vec<isize>,
    base_relatives: Vec<[[f64; 4]; 4]>,
    inverse_base_absolutes: Vec<[[f64; 4]; 4]>,
    base_positions: Vec<[f64; 4]>,
    /// For each vertex, the share of each bone.
    weights: Vec<Vec<f64>>,
    triangles: Vec<[usize; 3]>,
    is_mirrored: bool,
}

#[derive(Deserialize)]
struct Data {
    model: Model,
    correspondences: Vec<usize>,
    points: Vec<[f64; 3]>,
}

#[differentiate]
fn compose(a: &[[f64; 4]; 4], b: &[[f64; 4]; 4]) -> [[f64; 4]; 4] {
    let mut product = [[0.0; 4]; 4];
    for i in 0..4 {
        for j in 0..4 {
            product[i][j] =
                a[i][0] * b[0][j] + a[i][1] * b[1][j] + a[i][2] * b[2][j] + a[i][3] * b[3][j];
        }
    }
    product
}

/// The turn at a bone's joint: about x, and at a knuckle then about z.
#[differentiate(wrt(theta))]
fn joint(theta: &[f64], bone: usize) -> [[f64; 4]; 4] {
    // After the wrist, each finger has a fixed bone and three that move.
    let (bend, spread): (f64, f64) = if (1..=20).contains(&bone) {
        let first = 6 + (bone - 1) / 4 * 4;
        match (bone - 1) % 4 {
            0 => (0.0, 0.0),
            1 => (theta[first], theta[first + 1]),
            link => (theta[first + link], 0.0),
        }
    } else {
        (0.0, 0.0)
    };
    let (sx, cx, sz, cz) = (bend.sin(), bend.cos(), spread.sin(), spread.cos());
    [
        [cz, -sz * cx, sz * sx, 0.0],
        [sz, cz * cx, -cz * sx, 0.0],
        [0.0, sx, cx, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ]
}

#[differentiate(wrt(theta))]
fn vertices(theta: &[f64], model: &Model) -> Vec<[f64; 3]> {
    let mut absolutes: Vec<[[f64; 4]; 4]> = Vec::new();
    let mut transforms = Vec::new();
    for (bone, &parent) in model.parents.iter().enumerate() {
        let relative = compose(&model.base_relatives[bone], &joint(theta, bone));
        let absolute = if parent < 0 {
            relative
        } else {
            compose(&absolutes[parent as usize], &relative)
        };
        transforms.push(compose(&absolute, &model.inverse_base_absolutes[bone]));
        absolutes.push(absolute);
    }

    let mut posed = Vec::with_capacity(model.base_positions.len());
    for (base, shares) in model.base_positions.iter().zip(&model.weights) {
        let mut at = [0.0; 3];
        for (bone, &share) in shares.iter().enumerate() {
            if share != 0.0 {
                for i in 0..3 {
                    let row = transforms[bone][i];
                    at[i] += share
                        * (row[0] * base[0]
                            + row[1] * base[1]
                            + row[2] * base[2]
                            + row[3] * base[3]);
                }
            }
        }
        if model.is_mirrored {
            at[0] = -at[0];
        }
        let turned = rotate([theta[0], theta[1], theta[2]], at);
        posed.push([
            turned[0] + theta[3],
            turned[1] + theta[4],
            turned[2] + theta[5],
        ]);
    }
    posed
}

/// Each point is matched with a vertex.
#[differentiate(wrt(theta))]
fn vertex_errors(theta: &[f64], data: &Data) -> Vec<f64> {
    let posed = vertices(theta, &data.model);
    let mut errors = Vec::with_capacity(3 * data.points.len());
    for (point, &vertex) in data.points.iter().zip(&data.correspondences) {
        for j in 0..3 {
            errors.push(point[j] - posed[vertex][j]);
        }
    }
    errors
}

/// Each point is matched with the place `us[i] + shift` in a triangle. No error depends on another
/// point's place, so the two columns of `shift` hold the derivatives by all of `us`.
#[differentiate(wrt(shift, theta))]
fn surface_errors(shift: [f64; 2], theta: &[f64], us: &[[f64; 2]], data: &Data) -> Vec<f64> {
    let posed = vertices(theta, &data.model);
    let mut errors = Vec::with_capacity(3 * data.points.len());
    for (i, point) in data.points.iter().enumerate() {
        let [a, b, c] = data.model.triangles[data.correspondences[i]];
        let (u, v) = (us[i][0] + shift[0], us[i][1] + shift[1]);
        for j in 0..3 {
            errors
                .push(point[j] - (u * posed[a][j] + v * posed[b][j] + (1.0 - u - v) * posed[c][j]));
        }
    }
    errors
}

fn by_rows(jacobian: Jacobian) -> Value {
    let row = |i| (0..jacobian.ncols()).map(|j| jacobian[(i, j)]).collect();
    json!((0..jacobian.nrows()).map(row).collect::<Vec<Vec<f64>>>())
}

#[derive(Deserialize)]
struct Input {
    theta: [f64; POSE],
    data: Data,
    us: Vec<[f64; 2]>,
    #[serde(flatten)]
    runs: Runs,
}

pub fn evaluate(function: &str, input: &Value) -> Result<Outcome, Error> {
    let Input {
        theta,
        data,
        us,
        runs,
    } = Input::deserialize(input)?;
    let matched = data.points.len() == data.correspondences.len();
    require(matched, "each point should have one correspondence")?;
    match (function, us.is_empty()) {
        ("objective", true) => Ok(runs.measure(|| vertex_errors(&theta, &data))),
        ("objective", false) => Ok(runs.measure(|| surface_errors([0.0; 2], &theta, &us, &data))),
        ("jacobian", true) => {
            Ok(runs.measure_then(|| vertex_errors::jacobian(&theta, &data), by_rows))
        }
        ("jacobian", false) => Ok(runs.measure_then(
            || surface_errors::jacobian([0.0; 2], &theta, &us, &data),
            by_rows,
        )),
        _ => unknown(function),
    }
}
