use ad_runtime::Differentiable;

#[derive(Differentiable)]
struct Doubler<'a> {
    target: &'a mut f64,
}

impl Drop for Doubler<'_> {
    fn drop(&mut self) {
        *self.target *= 2.0;
    }
}

fn main() {}
