//! Lennard-Jones energy of 125 particles with a cutoff, on a small struct with operators.
use ad_runtime::{Differentiable, differentiate};
use std::ops::Sub;

pub struct Data {
    pub cutoff_squared: f64,
}

pub fn data() -> Data {
    Data {
        cutoff_squared: 11.0,
    }
}

pub fn points() -> Vec<Vec<f64>> {
    let site = |p: usize| [p % 5, p / 5 % 5, p / 25];
    let lattice = (0..125).flat_map(site).enumerate();
    vec![
        lattice
            .map(|(k, cell)| 1.2 * cell as f64 + 0.01 * (k as f64).sin())
            .collect(),
    ]
}

#[derive(Clone, Copy, Differentiable)]
struct Vec3 {
    x: f64,
    y: f64,
    z: f64,
}

#[differentiate]
impl Sub for Vec3 {
    type Output = Vec3;

    fn sub(self, other: Vec3) -> Vec3 {
        Vec3 {
            x: self.x - other.x,
            y: self.y - other.y,
            z: self.z - other.z,
        }
    }
}

#[differentiate]
impl Vec3 {
    fn length_squared(self) -> f64 {
        self.x * self.x + self.y * self.y + self.z * self.z
    }
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], data: &Data) -> f64 {
    let at: Vec<Vec3> = x
        .chunks_exact(3)
        .map(|c| Vec3 {
            x: c[0],
            y: c[1],
            z: c[2],
        })
        .collect();
    let mut energy = 0.0;
    for i in 0..at.len() {
        for j in 0..i {
            let r2 = (at[i] - at[j]).length_squared();
            if r2 > data.cutoff_squared {
                continue;
            }
            let s6 = (1.0 / r2).powi(3);
            energy += 4.0 * s6 * (s6 - 1.0);
        }
    }
    energy
}

pub fn by_hand(x: &[f64], data: &Data) -> (f64, Vec<f64>) {
    let at = x.as_chunks::<3>().0;
    let mut grad = vec![[0.0; 3]; at.len()];
    let mut energy = 0.0;
    for i in 0..at.len() {
        for j in 0..i {
            let d: [f64; 3] = std::array::from_fn(|k| at[i][k] - at[j][k]);
            let r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
            if r2 > data.cutoff_squared {
                continue;
            }
            let inverse = 1.0 / r2;
            let s6 = inverse.powi(3);
            energy += 4.0 * s6 * (s6 - 1.0);
            let pull = -24.0 * s6 * (2.0 * s6 - 1.0) * inverse;
            for k in 0..3 {
                grad[i][k] += pull * d[k];
                grad[j][k] -= pull * d[k];
            }
        }
    }
    (energy, grad.into_flattened())
}
