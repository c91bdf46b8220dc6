//! Logistic regression in iterator style: 2,000 rows of constant data, 50 weights.
use ad_runtime::differentiate;

const WIDTH: usize = 50;

pub struct Data {
    pub rows: Vec<Vec<f64>>,
    pub labels: Vec<f64>,
}

pub fn data() -> Data {
    let row = |i: usize| {
        (0..WIDTH)
            .map(|j| ((i * 13 + j * j) as f64).sin())
            .collect()
    };
    Data {
        rows: (0..2000).map(row).collect(),
        labels: (0..2000).map(|i| f64::from(i % 3 == 0)).collect(),
    }
}

pub fn points() -> Vec<Vec<f64>> {
    vec![(0..WIDTH).map(|i| 0.2 * (i as f64).cos()).collect()]
}

#[differentiate]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], data: &Data) -> f64 {
    data.rows
        .iter()
        .zip(&data.labels)
        .map(|(row, label)| {
            let z = dot(x, row);
            z.exp().ln_1p() - label * z
        })
        .sum()
}

pub fn by_hand(x: &[f64], data: &Data) -> (f64, Vec<f64>) {
    let mut grad = vec![0.0; x.len()];
    let mut total = 0.0;
    for (row, label) in data.rows.iter().zip(&data.labels) {
        let z = dot(x, row);
        let e = z.exp();
        total += e.ln_1p() - label * z;
        let slope = e / (1.0 + e) - label;
        grad.iter_mut().zip(row).for_each(|(g, r)| *g += slope * r);
    }
    (total, grad)
}
