//! What published numerical crates write, and small programs seldom do.

use std::ops::{Deref, DerefMut, Index, RangeInclusive};

use ad_runtime::{Differentiable, differentiable, differentiate};
use num_traits::{Float, NumCast};

#[test]
fn a_range_may_be_asked_about_a_differentiated_value() {
    const UNIT: RangeInclusive<f64> = 0.0..=1.0;

    #[differentiate(wrt(x, top))]
    fn banded(x: f64, top: f64, knots: &[f64]) -> f64 {
        if knots.contains(&x) {
            7.0 * x
        } else if UNIT.contains(&x) {
            x * x
        } else if (1.0..2.0 * top).contains(&(x + 0.0)) {
            x * top
        } else if !(..=0.0).contains(&x) {
            top
        } else {
            -x
        }
    }
    let slopes = [0.25, 0.5, 3.0, 9.0, -1.0].map(|x| banded::grad(x, 2.0, &[0.25]));
    assert_eq!(
        slopes,
        [(7.0, 0.0), (1.0, 0.0), (2.0, 3.0), (0.0, 1.0), (-1.0, 0.0)]
    );
}

#[test]
fn unchecked_subscripts_are_differentiated() {
    #[differentiate]
    fn running_products(x: &[f64], rows: &[Vec<f64>]) -> f64 {
        assert!(x.len() == 3 && rows[0].len() == 2);
        let mut products = vec![1.0; x.len() + 1];
        for i in 0..x.len() {
            // SAFETY: `products` is one longer than `x`.
            unsafe {
                *products.get_unchecked_mut(i + 1) = products.get_unchecked(i) * x.get_unchecked(i);
            }
        }
        // SAFETY: by the assertion.
        let (corner, tail) = unsafe {
            (
                *rows.get_unchecked(0).get_unchecked(1),
                x.get_unchecked(1..),
            )
        };
        products[3] + corner * tail[0]
    }
    let (dx, drows) = running_products::grad(&[2.0, 3.0, 5.0], &[vec![0.0, 7.0]]);
    assert_eq!((dx, drows), (vec![15.0, 17.0, 6.0], vec![vec![0.0, 3.0]]));
}

#[test]
fn casts_through_traits_keep_the_derivative() {
    #[differentiate]
    fn widened<T: Float + Into<f64> + From<f32>>(x: T, scale: f32) -> Option<T> {
        let wide: f64 = x.into();
        let factor: f64 = From::from(scale);
        let narrow: f32 = NumCast::from(wide * wide * factor)?;
        num_traits::cast(narrow)
    }
    assert_eq!(widened::grad(3.0_f64, 2.0), Some((12.0, 9.0)));
    assert_eq!(widened::grad(3.0_f32, 2.0), Some((12.0, 9.0)));
}

#[test]
fn only_the_statements_of_this_configuration_count() {
    #[differentiate]
    fn configured(x: f64) -> f64 {
        let mut y = x * x;
        #[cfg(test)]
        {
            y *= 3.0;
        }
        #[cfg(any())]
        let y = unknown_macro!(y);
        #[cfg(not(test))]
        {
            missing::function(y)
        }
        #[cfg(test)]
        {
            y + x
        }
    }
    assert_eq!(configured::value_and_grad(2.0), (14.0, 13.0));
    assert_eq!(configured::hvp(2.0, &1.0), 6.0);
}

#[test]
fn so_do_only_its_arms_elements_and_tails() {
    #[differentiate(wrt(x))]
    fn configured(x: f64, kind: u8) -> f64 {
        let terms = [
            x,
            #[cfg(not(test))]
            x.exp(),
        ];
        let mut y = match kind {
            #[cfg(not(test))]
            0 => 100.0 * x,
            _ => terms.iter().sum(),
        };
        for _ in 0..2 {
            y *= x;
            #[cfg(not(test))]
            {
                y *= 7.0;
            }
        }
        y
    }
    assert_eq!(configured::value_and_grad(2.0, 0), (8.0, 12.0));
}

macro_rules! bail {
    ($($message:tt)*) => { return Err(format!($($message)*).into()) };
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => { if !$condition { bail!($($message)*); } };
}

#[test]
fn bail_and_ensure_return_their_errors() {
    #[differentiate]
    fn logs(x: &[f64]) -> Result<f64, Box<dyn std::error::Error>> {
        if x.is_empty() {
            bail!("no values");
        }
        let mut total = 0.0;
        for value in x {
            ensure!(value.is_sign_positive(), "{value} is negative");
            total += value.ln();
        }
        Ok(total)
    }
    let outcome = |x: &[f64]| logs::grad(x).map_err(|error| error.to_string());
    assert_eq!(outcome(&[2.0, 4.0]), Ok(vec![0.5, 0.25]));
    assert_eq!(outcome(&[]), Err("no values".into()));
    assert_eq!(outcome(&[2.0, -4.0]), Err("-4 is negative".into()));
}

#[test]
fn a_function_may_have_as_many_parameters_as_its_fortran_original() {
    macro_rules! weighted {
        ($($name:ident $weight:literal)*) => {
            #[differentiate]
            #[allow(clippy::too_many_arguments)]
            fn weighted($($name: f64),*) -> f64 {
                0.0 $(+ $weight * $name)*
            }

            #[differentiate]
            fn at_one_point(x: f64) -> f64 {
                weighted($(x * $weight),*)
            }
        };
    }
    weighted!(a 1.0 b 1.0 c 1.0 d 1.0 e 1.0 f 1.0 g 1.0 h 1.0 i 1.0 j 1.0 k 1.0 l 1.0 m 1.0 n 1.0 o 1.0
        p 1.0 q 2.0 r 2.0 s 2.0 t 2.0 u 2.0 v 2.0 w 2.0 z 10.0);
    assert_eq!(at_one_point::grad(1.0), 16.0 + 7.0 * 4.0 + 100.0);
}

#[derive(Clone, Copy, Differentiable)]
struct Triple([f64; 3]);

#[differentiate]
impl Deref for Triple {
    type Target = [f64; 3];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

#[differentiate]
impl DerefMut for Triple {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

#[test]
fn subscripts_follow_a_deref_to_a_field() {
    #[differentiate]
    fn sheared(mut v: Triple) -> f64 {
        v[0] += 2.0 * v[1];
        v[0] * v[2]
    }
    assert_eq!(sheared::grad(Triple([1.0, 2.0, 3.0])).0, [3.0, 6.0, 5.0]);
}

#[test]
#[should_panic(expected = "on its own `Index` impl")]
fn a_deref_does_not_stand_in_for_another_index_impl() {
    #[derive(Differentiable)]
    struct FromOne(Vec<f64>);

    #[differentiate]
    impl Deref for FromOne {
        type Target = [f64];

        fn deref(&self) -> &[f64] {
            &self.0
        }
    }

    impl Index<usize> for FromOne {
        type Output = f64;

        fn index(&self, index: usize) -> &f64 {
            &self.0[index - 1]
        }
    }

    differentiable!(|v: &FromOne| v[1]).grad(&FromOne(vec![1.0, 2.0]));
}

#[test]
fn a_closure_only_borrows_the_receiver_that_it_captures() {
    struct Springs(Vec<f64>);

    #[differentiate]
    impl Springs {
        #[differentiate(wrt(x))]
        fn energy(&self, x: &[f64]) -> f64 {
            self.0.iter().zip(x).map(|(k, x)| k * x * x).sum()
        }
    }

    let springs = Springs(vec![1.0, 2.0]);
    let energy = differentiable!(|x: &[f64]| springs.energy(x));
    assert_eq!(energy.grad(&[1.0, 1.0]), [2.0, 4.0]);
    assert_eq!(springs.energy(&[1.0, 1.0]), 3.0);
}

#[test]
fn operators_may_be_called_by_their_paths() {
    use std::ops::{Add, Mul, MulAssign, Neg};

    #[differentiate]
    fn spelled_out(x: &[f64]) -> f64 {
        let mut total = x.iter().copied().fold(0.0, Add::add);
        MulAssign::mul_assign(&mut total, f64::mul(x[0], 2.0));
        Neg::neg(total)
    }
    assert_eq!(spelled_out::grad(&[1.0, 2.0]), [-8.0, -2.0]);
}

#[differentiate]
fn square(x: f64) -> f64 {
    x * x
}

#[differentiate(wrt(x, shape))]
fn weighed(x: f64, shape: impl Fn(f64) -> f64, weights: &[f64], first: usize) -> f64 {
    shape(x) * weights[first]
}

#[test]
fn a_closure_passes_on_captured_variables_and_functions_by_name() {
    let (weights, first): (&[f64], _) = (&[2.0, 5.0], 1);
    assert_eq!(
        differentiable!(|x: f64| weighed(x, square, weights, first)).grad(3.0),
        30.0
    );
}

#[test]
#[should_panic(expected = "hides the differentiated function")]
fn a_captured_closure_is_not_taken_for_the_function_that_it_hides() {
    let square = |x: f64| 7.0 * x;
    differentiable!(|x: f64| weighed(x, square, &[1.0], 0)).grad(3.0);
}

#[test]
fn a_generic_sum_or_product_is_a_loop_with_the_same_bits() {
    use std::iter::{Product, Sum};
    use std::ops::Mul;

    #[differentiate(wrt(a))]
    fn dot<T: Copy + Mul<Output = T> + Sum>(a: &[T], b: &[T]) -> T {
        a.iter().zip(b).map(|(&a, &b)| a * b).sum()
    }

    #[differentiate]
    fn mixed<T: Float + Sum + for<'a> Product<&'a T>>(x: &[T]) -> T {
        x.iter().product::<T>() + x[0] * x.iter().map(|x| x.powi(2)).sum()
    }

    let (a, b) = ([0.1_f32, 1e7, 0.7, -1e7], [0.3, 1.1, 0.9, 1.1]);
    assert_eq!(dot::value_and_grad(&a, &b), (dot(&a, &b), b.to_vec()));
    assert!(
        dot::explain()
            .saved()
            .iter()
            .all(|saved| saved.loop_depth() == 0)
    );
    assert_eq!(mixed::value_and_grad(&[2.0, 3.0]), (32.0, vec![24.0, 14.0]));
    assert_eq!(mixed::hvp(&[2.0, 3.0], &[1.0, 0.0]), [12.0, 7.0]);
}

#[differentiate]
fn in_many_configurations(mut x: f64) -> f64 {
    #[cfg(test)]
    let x = {
        #[cfg(any(unix, not(unix)))]
        {
            x *= x;
        }
        #[cfg(all(unix, windows))]
        {
            x += 1.0;
        }
        #[cfg(target_pointer_width = "16")]
        {
            x += 2.0;
        }
        #[cfg(not(all(test, doc)))]
        {
            x *= 3.0;
        }
        x
    };
    #[cfg(doc)]
    let x = x.sin();
    x
}

#[test]
fn conditions_are_not_counted() {
    assert_eq!(in_many_configurations::value_and_grad(2.0), (12.0, 12.0));
    let closure = ad_runtime::differentiable!(|x: f64| {
        #[cfg(test)]
        let x = x * x;
        #[cfg(not(test))]
        let x = x.sin();
        3.0 * x
    });
    assert_eq!(closure.grad(2.0), 12.0);
}
