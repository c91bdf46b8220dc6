//! A 128 x 128 tanh layer as nested index loops; weights and input are both differentiated.
use ad_runtime::differentiate;

pub struct Data {
    pub n: usize,
}

pub fn data() -> Data {
    Data { n: 128 }
}

pub fn points() -> Vec<Vec<f64>> {
    vec![
        (0..128 * 129)
            .map(|i| 0.2 * (i as f64 * 0.73).sin())
            .collect(),
    ]
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], data: &Data) -> f64 {
    let n = data.n;
    let input = &x[..n];
    let weights = &x[n..];
    let mut hidden = vec![0.0; n];
    for i in 0..n {
        let mut z = 0.0;
        for j in 0..n {
            z += weights[i * n + j] * input[j];
        }
        hidden[i] = z.tanh();
    }
    let mut total = 0.0;
    for i in 0..n {
        total += hidden[i] * hidden[i];
    }
    total
}

pub fn by_hand(x: &[f64], data: &Data) -> (f64, Vec<f64>) {
    let n = data.n;
    let (input, weights) = x.split_at(n);
    let mut grad = vec![0.0; x.len()];
    let (d_input, d_weights) = grad.split_at_mut(n);
    let mut total = 0.0;
    for (row, d_row) in weights.chunks_exact(n).zip(d_weights.chunks_exact_mut(n)) {
        let h = row
            .iter()
            .zip(input)
            .map(|(w, v)| w * v)
            .sum::<f64>()
            .tanh();
        total += h * h;
        let d_z = 2.0 * h * (1.0 - h * h);
        for (((d_w, d_v), w), v) in d_row.iter_mut().zip(d_input.iter_mut()).zip(row).zip(input) {
            *d_w = d_z * v;
            *d_v += d_z * w;
        }
    }
    (total, grad)
}
