use ad_runtime::Differentiable;

#[derive(Differentiable)]
union Bits {
    float: f64,
    integer: u64,
}

#[derive(Differentiable)]
struct Misspelt {
    #[differentiable(ignore)]
    rate: f64,
}

#[derive(Differentiable)]
enum OnAVariant {
    #[differentiable(skip)]
    Fixed(f64),
}

#[derive(Differentiable)]
#[differentiable(fields(start: f64))]
struct NotAWrapper {
    start: f64,
}

fn main() {}
