//! The overflow-safe softplus at weights of exactly zero: a tie in `max` splits evenly, and `abs`
//! has slope 0, so the slope is the true 1/2.
use ad_runtime::differentiate;

pub type Data = ();

pub fn data() -> Data {}

pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.0, 0.0, 0.0], vec![0.0, -1.5, 40.0]]
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], _data: &Data) -> f64 {
    let mut total = 0.0;
    for &z in x {
        total += z.max(0.0) + (-z.abs()).exp().ln_1p();
    }
    total
}

pub fn by_hand(x: &[f64], data: &Data) -> (f64, Vec<f64>) {
    let logistic = |z: &f64| 1.0 / (1.0 + (-z).exp());
    (objective(x, data), x.iter().map(logistic).collect())
}
