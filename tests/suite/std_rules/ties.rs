//! Sorts and selections leave ties in the plain call's order, which depends on the element's type.

use ad_runtime::{Differentiable, differentiate};

use crate::support::wave;

/// One of a few classes, so that most comparisons are ties.
#[differentiate]
fn class(a: f64) -> i32 {
    (a * 2.5) as i32
}

#[derive(Differentiable)]
struct NotCopy(f64);

#[derive(Differentiable)]
#[allow(dead_code, reason = "only the type of the cell matters")]
struct WithCell(f64, #[differentiable(skip)] std::cell::Cell<u8>);

/// A test for each type of element: `$make` puts the float `$a` in one, and `$get` reads it.
macro_rules! elements {
    ($($name:ident: |$a:ident| $make:expr, |$e:ident: $type:ty| $get:expr;)*) => {$(
        #[test]
        fn $name() {
            #[differentiate]
            fn float($e: &$type) -> f64 {
                $get
            }
            #[differentiate(wrt(x))]
            fn arranged(x: &[f64], way: u8) -> Vec<f64> {
                let mut v: Vec<$type> = x.iter().map(|&$a| $make).collect();
                let third = v.len() / 3;
                match way {
                    0 => v.sort_unstable_by(|a, b| class(float(a)).cmp(&class(float(b)))),
                    1 => v.sort_unstable_by_key(|a| class(float(a))),
                    2 => {
                        v.select_nth_unstable_by(third, |a, b| {
                            class(float(a)).cmp(&class(float(b)))
                        });
                    }
                    _ => {
                        v.select_nth_unstable_by_key(third, |a| class(float(a)));
                    }
                }
                v.iter().map(|e| float(e)).collect()
            }
            for len in (1..70).chain([200, 1500]) {
                let x = wave(len);
                for way in 0..4 {
                    let (plain, mut pulled) = (arranged(&x, way), vec![0.0; len]);
                    let value = arranged::vjp_into(&x, way, &plain, &mut pulled);
                    assert_eq!(value, plain, "length {len}, way {way}");
                    // The pullback of a permutation undoes it.
                    assert_eq!(pulled, x, "length {len}, way {way}");
                }
            }
        }
    )*};
}

elements! {
    of_one_word: |a| a, |e: f64| *e;
    of_one_word_that_is_not_copy: |a| NotCopy(a), |e: NotCopy| e.0;
    of_two_words: |a| (a, 7_u8), |e: (f64, u8)| e.0;
    that_hold_a_cell: |a| WithCell(a, std::cell::Cell::new(0)), |e: WithCell| e.0;
    of_three_words: |a| [a; 3], |e: [f64; 3]| e[0];
    of_thirteen_words: |a| [a; 13], |e: [f64; 13]| e[0];
}
