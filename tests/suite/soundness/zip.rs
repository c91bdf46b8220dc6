//! `zip` draws from its left side as often as the standard library's does.

use std::cell::Cell;

use ad_runtime::differentiate;

fn count(calls: &Cell<i32>) {
    calls.set(calls.get() + 1);
}

/// Each case zips six items with fewer, in a loop and in folds, and raises the result to the number
/// of items that were drawn.
macro_rules! zips {
    ($($name:ident |$x:ident| $left:expr, $right:expr;)*) => {
        $(
            #[differentiate]
            fn $name($x: &[f64]) -> f64 {
                let (calls, mut total) = (Cell::new(0), 0.0);
                for (a, _) in $left.map(|v| { count(&calls); v * $x[0] }).zip($right) {
                    total += a;
                }
                total += $left.map(|v| { count(&calls); v * $x[1] }).zip($right).map(|(a, _)| a).sum::<f64>();
                let pairs = $left.map(|v| { count(&calls); v * $x[3] }).zip($right);
                total += pairs.fold(0.0, |sum, (a, _)| sum + a);
                (0.1 * total).sin() * f64::from(calls.get())
            }
        )*
        crate::support::check!($($name),*);
    };
}

zips! {
    random_access |x| x.iter(), x[..4].iter().enumerate().skip(1);
    trusted_length |x| x.iter().copied(), (0..3).rev();
    owned |x| x.iter(), vec![1, 2];
    unknown_length |x| x.iter().filter(|v| **v < 9.0), 0..3;
    foreign |x| x.iter(), "abc".chars();
}
