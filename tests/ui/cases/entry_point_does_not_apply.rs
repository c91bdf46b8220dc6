use ad_runtime::differentiate;

struct Options;

#[differentiate]
fn nothing(x: &mut f64) {
    *x *= 2.0;
}

#[differentiate]
fn pair(x: f64) -> [f64; 2] {
    [x, x * x]
}

#[differentiate]
fn configured(x: f64, _options: &Options) -> f64 {
    x
}

#[differentiate(wrt(x))]
fn consuming(x: f64, _options: Options) -> f64 {
    x
}

fn main() {
    nothing::grad(&mut 1.0);
    pair::grad(1.0);
    configured::grad(1.0, &Options);
    consuming::hessian(1.0, Options);
}
