//! An active value is written through a raw pointer into a buffer that looks constant.
use ad_runtime::differentiate;

pub type Data = ();
pub fn data() -> Data {}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, -0.6], vec![-1.1, 0.4]]
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], _data: &Data) -> f64 {
    let mut buffer = [0.5, 2.0];
    let start = buffer.as_mut_ptr();
    // SAFETY: the second element exists, and nothing else borrows the buffer.
    unsafe { *start.add(1) = x[0] * x[1] };
    buffer[0] * buffer[1].exp() + x[0].sin()
}

fn main() {}
