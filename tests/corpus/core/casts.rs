//! Casts that carry a derivative (between floats) and casts that drop it (through integers).
use ad_runtime::differentiate;

pub type Data = [f32; 4];
pub fn data() -> Data {
    [0.5, -1.25, 2.0, 0.75]
}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![1.4, 0.6], vec![2.7, -1.3], vec![0.3, 2.2]]
}

type Real = f32;

#[differentiate]
fn single(a: f32, b: Real) -> f32 {
    a * a * b + b.sin()
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], data: &Data) -> f64 {
    let cell = x[0] as usize;
    let within = x[0] - cell as f64;
    let blend = data[cell] as f64 + within * f64::from(data[cell + 1]);
    let narrow = single(x[0] as f32, x[1] as Real);
    let whole = x[1] as i32 as f64 + (x[1] > 0.0) as u8 as f64;
    let wide: f64 = narrow.into();
    blend * x[1] as f64 + wide + whole * f64::from(x[0] as f32)
}

pub fn by_hand(x: &[f64], data: &Data) -> (f64, Vec<f64>) {
    let (a, b, cell) = (x[0], x[1], x[0] as usize);
    let slope = f64::from(data[cell + 1]);
    let blend = f64::from(data[cell]) + a.fract() * slope;
    let whole = b.trunc() + f64::from(b > 0.0);
    let da = slope * b + 2.0 * a * b + whole;
    (objective(x, data), vec![da, blend + a * a + b.cos()])
}
