use ad_runtime::Differentiable;

#[derive(Differentiable)]
struct Model {
    weight: f64,
    timeout: std::time::Duration,
}

fn main() {}
