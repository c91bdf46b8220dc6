//! A million iterations with a branch on the state that the taken arm then overwrites.
use ad_runtime::differentiate;

pub type Data = usize;
pub fn data() -> Data {
    1_000_000
}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, 0.6], vec![-0.4, 1.3]]
}

const STEP: f64 = 1e-5;

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], data: &Data) -> f64 {
    let (mut q, mut p) = (x[0], 0.0);
    for _ in 0..*data {
        if q > 0.0 {
            p -= STEP * x[1] * q.sin();
        } else {
            p -= STEP * q * q * q;
        }
        q += STEP * p;
    }
    q * p + q
}

pub fn by_hand(x: &[f64], data: &Data) -> (f64, Vec<f64>) {
    let (mut q, mut p, mut dq, mut dp) = (x[0], 0.0, [1.0, 0.0], [0.0; 2]);
    for _ in 0..*data {
        let soft = (x[1] * q.sin(), x[1] * q.cos(), [0.0, q.sin()]);
        let hard = (q * q * q, 3.0 * q * q, [0.0; 2]);
        let (force, slope, direct) = if q > 0.0 { soft } else { hard };
        p -= STEP * force;
        q += STEP * p;
        dp = [0, 1].map(|k| dp[k] - STEP * (slope * dq[k] + direct[k]));
        dq = [0, 1].map(|k| dq[k] + STEP * dp[k]);
    }
    let grad = [0, 1].map(|k| dq[k] * (p + 1.0) + q * dp[k]);
    (q * p + q, grad.to_vec())
}
