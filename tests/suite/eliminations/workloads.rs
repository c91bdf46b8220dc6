//! A workload for each elimination, shared by its test and its benchmark.
//!
//! Most are linear recurrences, whose reverse pass needs no values. Whatever they store is then
//! waste of the kind that the elimination removes.

#![allow(
    clippy::needless_range_loop,
    reason = "index loops are among the things measured"
)]

#[allow(clippy::all, reason = "it is written as users write")]
#[path = "../../corpus/speed/dynamic_dispatch.rs"]
pub mod dynamic_dispatch;
#[path = "../../corpus/speed/small_union.rs"]
pub mod small_union;

use ad_runtime::matrix::LowerTriangular;
use ad_runtime::{Differentiable, differentiate};
use nalgebra::{DMatrix, DVector};

/// A module with the function twice: `on` has every pass, and `off` lacks those named. Where
/// several are named, each of them would remove the waste.
macro_rules! on_and_off {
    ($(#[wrt $wrt:tt, without $passes:tt] fn $name:ident $parameters:tt -> f64 $body:block)*) => {$(
        pub mod $name {
            #[ad_runtime::differentiate(wrt $wrt)]
            pub fn on $parameters -> f64 $body

            #[ad_runtime::differentiate(wrt $wrt, __without $passes)]
            pub fn off $parameters -> f64 $body
        }
    )*};
}

on_and_off! {
    #[wrt(x, y), without(all)]
    fn single_block(x: f64, y: f64) -> f64 {
        (x * y).sin() + x / y
    }

    #[wrt(x), without(entry_block)]
    fn entry_block(x: f64, iterations: usize) -> f64 {
        let mut y = x;
        for _ in 0..iterations {
            y = x - y;
        }
        y
    }

    #[wrt(x), without(sole_exit, single_predecessor)]
    fn sole_exit(x: f64, iterations: usize) -> f64 {
        let mut y = x;
        for _ in 0..iterations {
            if y > 1.0 {
                y *= 0.5;
            }
            y += x;
        }
        y
    }

    #[wrt(x), without(single_predecessor)]
    fn single_predecessor(x: f64, iterations: usize) -> f64 {
        let mut y = x;
        for _ in 0..iterations {
            y += x;
            if y > 1.0 {
                y += 0.1 * x;
                if y > 1.2 {
                    y *= 0.5;
                }
                y -= 0.3 * x;
            }
        }
        y
    }

    #[wrt(x), without(unique_successors)]
    fn unique_successors(x: f64, iterations: usize) -> f64 {
        let mut y = x;
        for _ in 0..iterations {
            if y > 1.0 {
                y *= 0.5;
            } else {
                y += x;
            }
        }
        y
    }

    #[wrt(x), without(counted_loops)]
    fn counted_loops(x: f64, iterations: usize) -> f64 {
        let mut y = x;
        for i in 0..iterations {
            if i % 3 == 0 {
                y = x * i as f64 - y;
            }
        }
        y
    }

    #[wrt(x), without(no_pullback)]
    fn no_pullback(x: f64, iterations: usize) -> f64 {
        let (mut y, mut crossings) = (x, 0);
        for _ in 0..iterations {
            y = 1.0 + x - y;
            let probe = (y * x).sin() * y;
            if probe > 0.2 {
                crossings += 1;
            }
        }
        y * f64::from(crossings)
    }

    #[wrt(x), without(inline_literals, counted_loops, replay)]
    fn inline_literals(x: f64, iterations: usize) -> f64 {
        let mut y = x;
        for _ in 0..iterations {
            let gain = if y > 1.0 { 0.5 } else { 1.25 };
            y = gain * y + std::f64::consts::LN_2 * x;
        }
        y
    }

    #[wrt(x), without(known_slots)]
    fn known_slots(x: &[f64]) -> f64 {
        let mut y = 0.0;
        for i in 0..x.len() {
            y = x[i] - y;
        }
        y
    }

    #[wrt(x), without(single_use)]
    fn single_use(x: f64, iterations: usize) -> f64 {
        let rate = 2.5 + x.sin();
        let mut y = x;
        for _ in 0..iterations {
            y = rate * y * (1.0 - y);
        }
        y
    }

    #[wrt(diagonal, dense), without(all)]
    fn kron(diagonal: &[f64], dense: &[f64], weights: &[f64]) -> f64 {
        let n = diagonal.len();
        let mut product = vec![0.0; weights.len()];
        let mut m = 0;
        for j in 0..n {
            for l in 0..n {
                for i in 0..n {
                    let a = if i == j { diagonal[i] } else { 0.0 };
                    for k in 0..n {
                        product[m] = a * dense[l * n + k];
                        m += 1;
                    }
                }
            }
        }
        let mut total = 0.0;
        for m in 0..weights.len() {
            total += product[m] * weights[m];
        }
        total
    }
}

/// The product alone.
#[differentiate(wrt(diagonal, dense), out(product))]
pub fn kron_into(product: &mut [f64], diagonal: &[f64], dense: &[f64]) {
    let (n, mut m) = (diagonal.len(), 0);
    for j in 0..n {
        for l in 0..n {
            for i in 0..n {
                let a = if i == j { diagonal[i] } else { 0.0 };
                for k in 0..n {
                    product[m] = a * dense[l * n + k];
                    m += 1;
                }
            }
        }
    }
}

#[derive(Clone, Copy, Differentiable)]
pub enum Unit {
    Metres,
    Feet,
}

/// One float among much that has no tangent.
#[derive(Differentiable)]
pub struct Survey {
    pub scale: f64,
    pub name: String,
    pub unit: Unit,
    pub readings: Vec<(u32, bool)>,
}

pub fn survey(readings: u32) -> Survey {
    Survey {
        scale: 0.5,
        name: "north field".into(),
        unit: if readings.is_multiple_of(2) {
            Unit::Feet
        } else {
            Unit::Metres
        },
        readings: (0..readings).map(|i| (i % 7, i % 2 == 0)).collect(),
    }
}

#[differentiate]
pub fn no_tangent(survey: &Survey) -> f64 {
    let mut total = 0;
    for &(reading, valid) in &survey.readings {
        if valid {
            total += reading;
        }
    }
    let length = survey.scale * f64::from(total);
    match survey.unit {
        Unit::Metres => length,
        Unit::Feet => 0.3048 * length,
    }
}

#[derive(Differentiable)]
pub struct Holder {
    pub level: f64,
    pub values: Vec<f64>,
}

#[differentiate]
fn refill(holder: &mut Holder, x: f64) {
    holder.values = vec![x, holder.level * x];
}

#[differentiate(wrt(x))]
pub fn field_assignment(x: f64, iterations: usize) -> f64 {
    let mut holder = Holder {
        level: x,
        values: Vec::new(),
    };
    for _ in 0..iterations {
        refill(&mut holder, x);
        holder.level = holder.values[0] + holder.values[1];
    }
    holder.level
}

#[differentiate(wrt(x))]
pub fn constant_operands(x: &DVector<f64>, a: &LowerTriangular<f64>, b: &DVector<f64>) -> f64 {
    (a * x + b).norm_squared()
}

/// `x`, a matrix whose lower triangle is `A`, and `b`.
pub fn affine_problem(n: usize) -> (DVector<f64>, DMatrix<f64>, DVector<f64>) {
    (
        DVector::from_fn(n, |i, _| (0.37 * i as f64).sin()),
        DMatrix::from_fn(n, n, |i, j| ((31 * i + 17 * j) as f64).sin() / 30.0),
        DVector::from_fn(n, |i, _| (i as f64).cos()),
    )
}

/// Two triangular products, over nalgebra's `axpy` and `dot`.
pub fn constant_operands_by_hand(
    x: &DVector<f64>,
    a: &DMatrix<f64>,
    b: &DVector<f64>,
) -> (f64, DVector<f64>) {
    let mut y = b.clone();
    for j in 0..x.len() {
        y.rows_range_mut(j..).axpy(x[j], &a.view_range(j.., j), 1.0);
    }
    let partial = |j, _| 2.0 * a.view_range(j.., j).dot(&y.rows_range(j..));
    (y.norm_squared(), DVector::from_fn(x.len(), partial))
}
