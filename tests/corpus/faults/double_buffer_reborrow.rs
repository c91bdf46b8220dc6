//! Two buffers are swapped by an implicit reborrow in a typed `let`.
#![forbid(unsafe_code)]
use ad_runtime::*;

#[differentiate]
fn f(x: &[f64]) -> f64 {
    let (mut a, mut b) = (x.to_vec(), vec![0.0; 4]);
    let (u, v) = (a.as_mut_slice(), b.as_mut_slice());
    let mut s = 0.0;
    for i in 0..4 {
        let (src, dst): (&mut [f64], &mut [f64]) = if i % 2 == 0 { (u, v) } else { (v, u) };
        for j in 0..4 {
            dst[j] = (src[j] * src[3 - j]).sin();
        }
        s += dst[0];
    }
    s
}

pub fn check() {
    let x = [0.7, 1.3, -0.4, 2.1];
    let (y, g) = f::value_and_grad(&x);
    assert_eq!(y, f(&x));
    ad_runtime::check_gradient(|x| f(x), &x[..], &g).assert_within(1e-6);
}
