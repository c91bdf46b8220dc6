use ad_runtime::{differentiable, differentiate};

#[differentiate]
async fn later(x: f64) -> f64 {
    x
}

#[differentiate]
unsafe fn unchecked(x: f64) -> f64 {
    x
}

#[differentiate]
union Bits {
    float: f64,
    word: u64,
}

#[differentiate]
struct Model(f64);

impl Model {
    #[differentiate]
    fn alone(&self, x: f64) -> f64 {
        self.0 * x
    }
}

fn main() {
    let _ = differentiable!(|x| x * x);
    let _ = differentiable!(f64::sin);
}
