use std::array;

use ad_runtime::{Differentiable, differentiate};

use crate::support::check;

const LONG: usize = 40;

#[differentiate]
fn product<const N: usize, const K: usize>(a: &[[f64; K]; N], b: &[[f64; N]; K]) -> [[f64; N]; N] {
    let mut c = [[0.0; N]; N];
    for i in 0..N {
        for j in 0..N {
            for k in 0..K {
                c[i][j] += a[i][k] * b[k][j];
            }
            c[i][j] *= c[0][0];
        }
    }
    c
}

#[differentiate]
fn head(table: &[f64; LONG], count: usize) -> f64 {
    let mut y = table.iter().zip([0.5, 2.0]).map(|(t, w)| t * t * w).sum();
    for k in 0..count {
        y = table[k] * table[k] - y;
    }
    y
}

#[differentiate]
fn entries_by_value_and_in_the_arena(x: &[f64]) -> f64 {
    let a = [[x[0], x[1], 0.5], [x[2], x[3], x[4]]];
    let mut c = product(&a, &array::from_fn(|i| [x[i], x[i + 3]]));
    let before = c;
    for i in 0..2 {
        c[i][1 - i] = before[i][i] * c[1 - i][i];
        c[i][i] -= c[i].iter().map(|v| v.sin()).sum::<f64>();
    }
    let mut table = [0.1; LONG];
    let mut rows = vec![[x[5]; 3]; x.len().min(2)];
    let mut long = [x[0]; 50];
    for i in 1..3 {
        table[i] = table[i - 1] * x[i];
        rows[1][i] *= rows[0][i - 1] + long[i - 1];
        long[i] = long[i + 1] * rows[1][i];
    }
    let early = head(&table, 3);
    table[1] = x[4];
    c.iter().map(|row| row[0] * row[1]).sum::<f64>() + early * head(&table, 2) + long[2]
}

#[derive(Clone, Differentiable)]
struct Cell {
    mass: f64,
    history: Vec<f64>,
}

#[differentiate]
fn arrays_from_closures(x: &[f64]) -> f64 {
    let mut drawn = 0.0;
    let cells: [Cell; 3] = array::from_fn(|i| {
        drawn += x[i];
        Cell {
            mass: drawn,
            history: vec![x[i + 3]; i + 1],
        }
    });
    let labelled = cells.map(|cell| (cell.mass * cell.history[0], "label"));
    let signs = [x[0], x[1]].map(|v| v > 0.0);
    let narrow: [f32; 2] = array::from_fn(|i| if x[i] > 9.0 { 1.0 } else { 0.25 });
    let mut total = if signs[0] { drawn } else { -drawn };
    for scaled in [x[2], x[3]].map(f64::exp) {
        total *= scaled * f64::from(narrow[1]);
    }
    total + labelled[1].0 * labelled[2].0
}

#[test]
fn a_product_of_small_matrices_saves_only_its_operands() {
    #[differentiate]
    fn apply(a: &[[f64; 3]; 3], v: [f64; 3]) -> [f64; 3] {
        array::from_fn(|i| a[i].iter().zip(v).map(|(a, v)| a * v).sum::<f64>())
    }
    let explanation = apply::explain();
    assert!(explanation.saved().iter().all(|it| it.loop_depth() < 2));
}

#[differentiate(wrt(x))]
fn through_references(x: &[f64], weights: &[f64; 3]) -> f64 {
    let mut rows = vec![[x[0]; 3]; x.len() / 2];
    let (sin, cos) = x[1].sin_cos();
    for row in &mut rows {
        for i in 0..3 {
            row[i] *= weights[i] * sin + cos;
        }
    }
    rows.iter().map(|row| row[0] * row[2]).sum()
}

#[differentiate]
fn an_array_behind_a_reference_is_indexed_as_a_slice(x: &[f64]) -> f64 {
    through_references(x, &[0.5, 2.0, -1.0])
}

#[differentiate]
fn scaled(v: &[f64; 3], factor: f64) -> [f64; 3] {
    v.map(|part| factor * part)
}

#[differentiate]
fn a_borrowed_array_is_mapped(x: &[f64]) -> f64 {
    let rows = vec![[x[0], x[1], x[2]]; x.len()];
    scaled(&rows[1], x[1]).iter().map(|v| v.sin()).sum()
}

#[test]
fn a_borrowed_array_is_mapped_by_a_loop() {
    let explanation = scaled::explain();
    let mut reasons = explanation.saved().iter().map(|it| it.reason());
    assert!(reasons.all(|it| !it.contains("a call")), "{explanation}");
}

check!(
    a_borrowed_array_is_mapped,
    entries_by_value_and_in_the_arena,
    arrays_from_closures,
    an_array_behind_a_reference_is_indexed_as_a_slice
);
