//! The norm of a zero vector and hypot(0, 0) have gradient 0, and leave the other terms intact.
use ad_runtime::differentiate;
use nalgebra::Vector3;

pub type Data = Vector3<f64>;

pub fn data() -> Data {
    Vector3::new(0.5, -1.0, 2.0)
}

pub fn points() -> Vec<Vec<f64>> {
    vec![
        vec![0.5, -1.0, 2.0],
        vec![0.5, -1.0, 3.5],
        vec![0.1, 0.4, -0.3],
    ]
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], anchor: &Data) -> f64 {
    let position = Vector3::new(x[0], x[1], x[2]);
    let offset = position - anchor;
    let distance = offset.norm();
    3.0 * distance + distance.powi(2) + offset[0].hypot(offset[1]) + position.dot(anchor)
}

pub fn by_hand(x: &[f64], anchor: &Data) -> (f64, Vec<f64>) {
    let offset = Vector3::from_column_slice(x) - anchor;
    let level = Vector3::new(offset[0], offset[1], 0.0);
    let unit = |v: Vector3<f64>| v.try_normalize(0.0).unwrap_or_default();
    let grad = 3.0 * unit(offset) + 2.0 * offset + unit(level) + anchor;
    (objective(x, anchor), grad.as_slice().to_vec())
}
