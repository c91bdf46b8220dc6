//! Tells nalgebra that a generic `ComplexField` is real, as it is wherever it is differentiated.

// Two versions' scalar traits would make each other's methods ambiguous, so the newest one counts.
std::cfg_select! {
    feature = "nalgebra" => {
        use nalgebra::RealField as Promise;
    }
    feature = "nalgebra_v0_34" => {
        use nalgebra_v0_34::RealField as Promise;
    }
    feature = "nalgebra_v0_33" => {
        use nalgebra_v0_33::RealField as Promise;
    }
    _ => {
        use std::marker::Sized as Promise;
    }
}

/// The bound that twins add to a float parameter whose own bound is a wider one of nalgebra's.
pub trait KnownReal: Promise {}

impl<T: Promise> KnownReal for T {}
