//! The attribute on an inline module.

use super::check_all_modes;

#[ad_runtime::differentiate]
mod springs {
    use std::fmt;

    use ad_runtime::{Differentiable, differentiate};

    #[derive(Clone, Copy, Differentiable)]
    pub struct Spring(pub f64);

    pub trait Energy {
        fn energy(&self, stretch: f64) -> f64;
    }

    impl Energy for Spring {
        fn energy(&self, stretch: f64) -> f64 {
            self.0 * inner::square(stretch)
        }
    }

    impl std::ops::Add for Spring {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self(self.0 * other.0 / (self.0 + other.0))
        }
    }

    impl fmt::Display for Spring {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "{:x}", self.0.to_bits())
        }
    }

    pub fn in_series(x: &[f64]) -> f64 {
        (Spring(x[0]) + Spring(x[1])).energy(x[2])
    }

    #[differentiate(wrt(stretch))]
    pub fn fixed(stiffness: f64, stretch: f64) -> f64 {
        Spring(stiffness).energy(stretch)
    }

    #[differentiate(skip)]
    pub fn round_trip(x: f64) -> f64 {
        f64::from_bits(x.to_bits())
    }

    mod inner {
        pub fn square(x: f64) -> f64 {
            x * x
        }
    }
}

#[test]
fn everything_in_a_module_is_differentiated() {
    use springs::in_series;
    check_all_modes!(in_series, [0.9, 0.6, 1.3]);
}

#[test]
fn items_keep_their_own_options() {
    assert_eq!(springs::fixed::grad(3.0, 2.0), 12.0);
    assert_eq!(springs::round_trip(2.0), 2.0);
    assert_eq!(springs::Spring(0.0).to_string(), "0");
}
