use ad_runtime::differentiate;

#[differentiate(wrt(x))]
fn weighted(x: f64, weights: &[f64]) -> f64 {
    x * weights[0]
}

fn main() {
    let mut weights = vec![2.0];
    let (_, pullback) = weighted::vjp(1.0, &weights);
    weights.clear();
    pullback(1.0);
}
