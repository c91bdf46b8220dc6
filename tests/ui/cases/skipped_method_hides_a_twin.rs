use ad_runtime::{Differentiable, differentiate};

#[differentiate]
trait Size {
    fn size(&self) -> f64;
}

#[derive(Differentiable)]
struct Square(f64);

#[differentiate]
impl Size for Square {
    fn size(&self) -> f64 {
        self.0
    }
}

#[differentiate]
impl Square {
    #[differentiate(skip)]
    fn size(&self) -> f64 {
        self.0 * self.0
    }
}

#[differentiate]
fn area(square: &Square) -> f64 {
    square.size()
}

fn main() {}
