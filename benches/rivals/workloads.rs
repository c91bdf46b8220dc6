//! The objectives of `tests/corpus/speed`, rewritten over a tracing number as the rivals need.

#![allow(non_camel_case_types, reason = "each is named after its module")]

use crate::number::Number;
use crate::speed;

pub trait Workload {
    fn evaluate<T: Number>(&self, x: &[T]) -> T;
}

fn sum<T: Number>(terms: impl Iterator<Item = T>) -> T {
    terms.reduce(|a, b| a + b).expect("no workload is empty")
}

macro_rules! workloads {
    ($($name:ident |$x:ident, $data:pat_param| $body:block)*) => {$(
        pub struct $name<'a>(pub &'a speed::$name::Data);

        impl Workload for $name<'_> {
            fn evaluate<T: Number>(&self, $x: &[T]) -> T {
                let $data = self.0;
                $body
            }
        }
    )*};
}

workloads! {
    affine |x, data| {
        let mut y: Vec<T> =
            data.a.column(0).iter().zip(&data.b).map(|(&a, &b)| x[0] * a + b).collect();
        for (column, &x) in data.a.column_iter().zip(x).skip(1) {
            y.iter_mut().zip(&column).for_each(|(y, &a)| *y = *y + x * a);
        }
        sum(y.iter().map(|&y| y * y))
    }

    dense_layer |x, data| {
        let (input, weights) = x.split_at(data.n);
        sum(weights.chunks_exact(data.n).map(|row| {
            let hidden = sum(row.iter().zip(input).map(|(&w, &v)| w * v)).tanh();
            hidden * hidden
        }))
    }

    // A trait object cannot be generic over the number, so the rivals are spared the virtual call.
    dynamic_dispatch |x, _| {
        sum(x.iter().zip(0_u32..).map(|(&r, i)| {
            let square = r * r * (1.0 + f64::from(i % 7));
            if i % 3 == 0 { (square + 1.0).ln() } else { square }
        }))
    }

    // They are also spared the buffer.
    kron |x, data| {
        let n = data.weights.len().isqrt().isqrt();
        let (diagonal, dense) = x.split_at(n);
        sum(data.weights.chunks_exact(n).enumerate().map(|(block, weights)| {
            let (j, l, i) = (block / (n * n), block / n % n, block % n);
            let product = |entry: T| if i == j { entry * diagonal[i] } else { entry * 0.0 };
            sum(dense[l * n..].iter().zip(weights).map(|(&entry, &weight)| product(entry) * weight))
        }))
    }

    log_sum_exp |x, _| {
        let largest = x.iter().fold(x[0], |most, &v| if v > most { v } else { most });
        largest + sum(x.iter().map(|&v| (v - largest).exp())).ln()
    }

    logistic |x, data| {
        sum(data.rows.iter().zip(&data.labels).map(|(row, &label)| {
            let z = sum(x.iter().zip(row).map(|(&w, &r)| w * r));
            z.exp().ln_1p() - z * label
        }))
    }

    pair_potential |x, data| {
        let at = x.as_chunks::<3>().0;
        let pairs = (0..at.len()).flat_map(|i| (0..i).map(move |j| (&at[i], &at[j])));
        let distances = pairs.map(|(a, b)| sum((0..3).map(|k| a[k] - b[k]).map(|d| d * d)));
        sum(distances.filter(|r2| r2.plain() <= data.cutoff_squared).map(|r2| {
            let s6 = r2.powi(-3);
            s6 * (s6 - 1.0) * 4.0
        }))
    }

    rosenbrock |x, _| {
        sum(x.windows(2).map(|pair| {
            let (bend, rest) = (pair[1] - pair[0] * pair[0], pair[0] - 1.0);
            bend * bend * 100.0 + rest * rest
        }))
    }

    // And the enum.
    small_union |x, _| {
        sum(x.iter().map(|&v| v * v))
    }

    time_stepping |x, data| {
        let (mut u, mut next) = (x.to_vec(), x.to_vec());
        for _ in 0..data.steps {
            for i in 1..u.len() - 1 {
                let change = u[i - 1] - u[i] * 2.0 + u[i + 1] - u[i] * (u[i] - 1.0);
                next[i] = u[i] + change * data.dt;
            }
            std::mem::swap(&mut u, &mut next);
        }
        sum(u.iter().map(|&u| u * u))
    }
}
