use ad_runtime::{Differentiable, differentiate};

#[derive(Clone, Copy, Differentiable)]
struct Coil(f64);

#[differentiate]
impl Coil {
    fn stored(&self) -> f64 {
        self.0 * self.0
    }

    fn flux(&self) -> f64 {
        self.0
    }

    fn neg(&self) -> Coil {
        Coil(self.0)
    }
}

trait Drained {
    fn stored(self) -> f64;
}

impl Drained for Coil {
    fn stored(self) -> f64 {
        7.0 * self.0
    }
}

#[differentiate]
fn by_value(x: f64) -> f64 {
    Coil(x).stored()
}

trait Shielded {
    fn flux(&self) -> f64 {
        0.0
    }
}

impl Shielded for Box<Coil> {}

#[differentiate]
fn on_a_box(x: f64) -> f64 {
    Box::new(Coil(x)).flux()
}

use std::ops::Neg;

#[differentiate]
impl Neg for Coil {
    type Output = Coil;

    fn neg(self) -> Coil {
        Coil(-self.0)
    }
}

#[differentiate]
fn an_operator(x: f64) -> f64 {
    Coil(x).neg().0
}

#[derive(Differentiable)]
struct Tesla(f64);

#[differentiate]
impl From<f64> for Tesla {
    fn from(x: f64) -> Tesla {
        Tesla(x)
    }
}

impl Tesla {
    fn from(gauss: f64) -> Tesla {
        Tesla(1e-4 * gauss)
    }
}

#[differentiate]
fn by_a_path(x: f64) -> f64 {
    Tesla::from(x).0
}

struct Plate;
struct Coated(Plate);

impl std::ops::Deref for Coated {
    type Target = Plate;

    fn deref(&self) -> &Plate {
        &self.0
    }
}

#[differentiate]
impl Plate {
    #[differentiate(wrt(x))]
    fn absorbed(&self, x: f64) -> f64 {
        x
    }
}

impl Coated {
    fn absorbed(&self, x: f64) -> f64 {
        0.5 * x
    }
}

#[differentiate]
fn on_a_constant_wrapper(x: f64) -> f64 {
    Coated(Plate).absorbed(x)
}

#[differentiate]
trait Wound {
    fn turns(&self) -> f64;
}

#[differentiate]
impl Wound for spool::Spool {
    fn turns(&self) -> f64 {
        self.0
    }
}

mod spool {
    #[derive(ad_runtime::Differentiable)]
    pub struct Spool(pub f64);

    impl Spool {
        fn turns(&self) -> f64 {
            7.0 * self.0
        }
    }

    #[ad_runtime::differentiate]
    fn private(spool: &Spool) -> f64 {
        spool.turns()
    }
}

fn main() {}
