//! 400 explicit steps of a reaction-diffusion equation on 256 cells, with two buffers.
use ad_runtime::differentiate;

pub struct Data {
    pub steps: usize,
    pub dt: f64,
}

pub fn data() -> Data {
    Data {
        steps: 400,
        dt: 0.01,
    }
}

pub fn points() -> Vec<Vec<f64>> {
    vec![
        (0..256)
            .map(|i| 0.5 + 0.4 * (i as f64 * 0.2).sin())
            .collect(),
    ]
}

#[differentiate]
fn step(next: &mut [f64], u: &[f64], dt: f64) {
    for i in 1..u.len() - 1 {
        next[i] = u[i] + dt * (u[i - 1] - 2.0 * u[i] + u[i + 1] + u[i] * (1.0 - u[i]));
    }
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], data: &Data) -> f64 {
    let mut u = x.to_vec();
    let mut next = x.to_vec();
    for _ in 0..data.steps {
        step(&mut next, &u, data.dt);
        std::mem::swap(&mut u, &mut next);
    }
    let mut total = 0.0;
    for i in 0..u.len() {
        total += u[i] * u[i];
    }
    total
}

pub fn by_hand(x: &[f64], data: &Data) -> (f64, Vec<f64>) {
    let (n, dt) = (x.len(), data.dt);
    let mut history = Vec::with_capacity(n * data.steps);
    let (mut u, mut next) = (x.to_vec(), x.to_vec());
    for _ in 0..data.steps {
        history.extend_from_slice(&u);
        step(&mut next, &u, dt);
        std::mem::swap(&mut u, &mut next);
    }
    let mut d_next: Vec<f64> = u.iter().map(|u| 2.0 * u).collect();
    let mut d_u = vec![0.0; n];
    for u in history.chunks_exact(n).rev() {
        d_u.fill(0.0);
        (d_u[0], d_u[n - 1]) = (d_next[0], d_next[n - 1]);
        for i in 1..n - 1 {
            d_u[i - 1] += dt * d_next[i];
            d_u[i] += d_next[i] * (1.0 - dt * (1.0 + 2.0 * u[i]));
            d_u[i + 1] += dt * d_next[i];
        }
        std::mem::swap(&mut d_u, &mut d_next);
    }
    (u.iter().map(|u| u * u).sum(), d_next)
}
