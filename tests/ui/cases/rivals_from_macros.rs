use ad_runtime::{Differentiable, differentiate};

#[derive(Clone, Copy, Differentiable)]
struct Coil(f64);

#[differentiate]
impl Coil {
    fn stored(&self) -> f64 {
        self.0 * self.0
    }

    fn drained(&mut self) -> f64 {
        self.0 *= 0.5;
        self.0
    }

    fn abs(self) -> f64 {
        self.0.abs()
    }
}

macro_rules! sevenfold {
    ($kind:ident, $method:ident, $receiver:ty) => {
        trait $kind {
            fn $method(self: $receiver) -> f64;
        }

        impl $kind for Coil {
            fn $method(self: $receiver) -> f64 {
                7.0 * self.0
            }
        }
    };
}
sevenfold!(Stored, stored, Self);
sevenfold!(Drained, drained, &Self);
sevenfold!(Signed, abs, &Self);

#[differentiate]
fn value_before_shared(x: f64) -> f64 {
    Coil(x).stored()
}

#[differentiate]
fn shared_before_unique(x: f64) -> f64 {
    let mut coil = Coil(x);
    coil.drained()
}

#[differentiate]
fn reference_before_its_target(coil: &Coil) -> f64 {
    coil.abs()
}

// Here each annotated method comes first.
#[differentiate]
fn as_declared(shared: &Coil, mut coil: Coil) -> f64 {
    let unique = &mut coil;
    shared.stored() + unique.drained() + coil.abs()
}

fn main() {}
