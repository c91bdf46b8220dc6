use ad_runtime::Differentiable;

#[derive(Differentiable)]
pub struct Body {
    pub mass: f64,
}

#[derive(Differentiable)]
pub struct Rocket {
    pub body: Body,
    mass: f64,
}

impl std::ops::Deref for Rocket {
    type Target = Body;

    fn deref(&self) -> &Body {
        &self.body
    }
}

fn main() {}
