//! Bringing in the structs, containers and functions of other crates.

use std::ops::Range;

use ad_runtime::{Contiguous, Differentiable, check_gradient, differentiate};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Differentiable)]
#[differentiable(fields(start: f64, end: f64))]
struct Interval(Range<f64>);

#[derive(Clone, Differentiable)]
struct Profile {
    span: Interval,
    heights: Contiguous<SmallVec<[f64; 4]>>,
}

#[differentiate]
fn area(profile: &Profile) -> f64 {
    let mean = profile.heights.iter().sum::<f64>() / profile.heights.len() as f64;
    (profile.span.end - profile.span.start) * mean + profile.heights[0].powi(2)
}

#[test]
fn a_foreign_struct_and_a_foreign_container_as_fields() {
    let profile = Profile {
        span: Interval(1.0..5.0),
        heights: Contiguous::new(smallvec![2.0, 4.0]),
    };
    let gradient = area::grad(&profile);
    assert_eq!(
        gradient.span,
        IntervalTangent {
            start: -3.0,
            end: 3.0
        }
    );
    assert_eq!(gradient.heights, [6.0, 2.0]);
    check_gradient(area, &profile, &gradient).assert_within(1e-9);
}

#[test]
fn both_can_be_built_and_written_in_differentiated_code() {
    #[differentiate]
    fn square_area(side: f64) -> f64 {
        let mut profile = Profile {
            span: Interval(0.0..0.0),
            heights: blank(),
        };
        profile.span.end = side;
        profile.heights[1] = 2.0 * side;
        area(&profile)
    }
    fn blank() -> Contiguous<SmallVec<[f64; 4]>> {
        Contiguous::new(smallvec![0.0; 2])
    }
    assert_eq!(square_area::value_and_grad(3.0), (9.0, 6.0));
}

#[test]
fn a_foreign_function_is_given_its_derivative() {
    #[differentiate(derivative = cube_slope)]
    fn cube(x: f64) -> f64 {
        num_traits::pow(x, 3)
    }
    #[differentiate]
    fn cube_slope(x: f64) -> f64 {
        3.0 * x * x
    }
    assert_eq!((cube::grad(2.0), cube::hvp(2.0, &1.0)), (12.0, 12.0));
}

#[test]
fn a_foreign_method_is_given_a_rule() {
    #[differentiate(vjp = first_vjp)]
    fn first(values: &Contiguous<SmallVec<[f64; 4]>>) -> f64 {
        values.inner().clone().remove(0)
    }
    fn first_vjp(
        values: &Contiguous<SmallVec<[f64; 4]>>,
    ) -> (f64, impl Fn(f64) -> Vec<f64> + use<>) {
        let len = values.len();
        (first(values), move |seed| {
            (0..len)
                .map(|index| if index == 0 { seed } else { 0.0 })
                .collect()
        })
    }
    assert_eq!(
        first::grad(&Contiguous::new(smallvec![2.0, 4.0])),
        [1.0, 0.0]
    );
}

/// An extension trait takes the place of the other crate's, so that calls stay as they are written.
#[test]
fn a_foreign_trait_s_method_is_given_a_rule_under_its_own_name() {
    #[differentiate]
    trait Pow {
        #[differentiate(wrt(self))]
        fn pow(self, exponent: u8) -> f64;
    }

    #[differentiate]
    impl Pow for f64 {
        #[differentiate(wrt(self), derivative = pow_slope)]
        fn pow(self, exponent: u8) -> f64 {
            num_traits::Pow::pow(self, exponent)
        }
    }

    fn pow_slope(x: f64, exponent: u8) -> f64 {
        f64::from(exponent) * num_traits::Pow::pow(x, exponent - 1)
    }

    #[differentiate]
    fn polynomial(x: f64) -> f64 {
        x.pow(3) + x.pow(2)
    }
    assert_eq!(polynomial::value_and_grad(2.0), (12.0, 16.0));
}
