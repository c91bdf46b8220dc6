//! Values that are partly foreign, and standard methods beside a user's own.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::{Add, Neg, Range};

use ad_runtime::{Differentiable, differentiate};

use super::mix;

crate::support::check!(
    literals,
    pushed,
    best_so_far,
    folded,
    grouped,
    lends_to_a_method,
    by_path,
    converts_a_constant,
    searches_and_changes,
    logs,
    annotated_trait_hides
);

#[derive(Clone, Copy, PartialEq)]
enum Material {
    Soft,
    Hard,
}

impl Material {
    fn modulus(self) -> f64 {
        if self == Self::Soft { 0.5 } else { 2.0 }
    }
}

#[differentiate]
fn literals(x: &[f64]) -> f64 {
    let bars = vec![(1.5, Material::Soft), (x[0] * x[1], Material::Hard)];
    let mut total = 0.0;
    for (power, base) in [(1, x[2]), (2, x[3])] {
        total += base.powi(power);
    }
    total
        * bars
            .iter()
            .map(|(area, material)| area * material.modulus())
            .sum::<f64>()
}

#[differentiate]
fn pushed(x: &[f64]) -> f64 {
    let mut bars = Vec::new();
    bars.push((0, [1.0, 2.0], Material::Hard));
    for i in 1..x.len() {
        bars.push((i, [x[i - 1], x[i].sin()], Material::Soft));
    }
    bars.iter()
        .map(|(i, ends, material)| x[*i] * mix(ends) * material.modulus())
        .sum()
}

#[differentiate]
fn best_so_far(x: &[f64]) -> f64 {
    let mut best = (f64::INFINITY, Material::Soft);
    for &value in x {
        if value < best.0 {
            best = (value, Material::Hard);
        }
    }
    best.0.sin() * best.1.modulus()
}

#[differentiate]
fn folded(x: &[f64]) -> f64 {
    let start = (1.0, Material::Soft);
    let last = x.iter().try_fold(start, |(total, before), x| {
        Some(((total * x).cos() * before.modulus(), Material::Hard))
    });
    last.map(|(total, _)| x.iter().map(|x| x * total).sum())
        .unwrap_or(0.0)
}

#[differentiate]
fn grouped(x: &[f64]) -> f64 {
    let mut groups: BTreeMap<usize, Vec<(Material, f64)>> = BTreeMap::new();
    for (i, x) in x.iter().enumerate() {
        let material = if i < 3 {
            Material::Soft
        } else {
            Material::Hard
        };
        groups.entry(i % 2).or_default().push((material, x.exp()));
    }
    let runs = groups
        .values()
        .flat_map(|group| group.chunk_by(|a, b| a.0 == b.0));
    runs.map(|run| run.iter().map(|entry| entry.1).sum::<f64>().ln())
        .sum()
}

#[derive(Differentiable)]
struct Oscillator {
    phase: f64,
    #[differentiable(skip)]
    audible: Range<f64>,
}

#[differentiate]
impl Oscillator {
    #[differentiate(wrt(self), scratch(output))]
    fn sample(&self, clock: &mut f64, output: &mut Vec<f64>) {
        *clock += 0.37;
        let level = (self.phase + *clock).sin();
        output.push(if self.audible.contains(&level) {
            level
        } else {
            0.1 * level
        });
    }
}

#[differentiate]
fn lends_to_a_method(x: &[f64]) -> f64 {
    let (mut clock, mut output) = (0.0, Vec::new());
    for &phase in x {
        let oscillator = Oscillator {
            phase,
            audible: 0.0..0.9,
        };
        oscillator.sample(&mut clock, &mut output);
    }
    mix(&output) * clock
}

#[differentiate]
fn by_path(x: &[f64]) -> f64 {
    let [a, b]: [f64; 2] = x[..2].try_into().unwrap();
    let boxed: Box<f64> = a.into();
    *boxed * x.iter().copied().map(Neg::neg).fold(b, Add::add)
}

#[differentiate]
fn labelled(label: impl Into<String>, value: f64) -> (String, f64) {
    (label.into(), value.exp())
}

#[differentiate]
fn converts_a_constant(x: &[f64]) -> f64 {
    let (label, value) = labelled("mass", x[0]);
    value * label.len() as f64
}

#[differentiate]
fn halve(value: &mut f64) -> bool {
    *value *= 0.5;
    *value < 0.6
}

#[derive(Differentiable)]
struct Lent<'a>(&'a mut f64);

#[differentiate]
fn searches_and_changes(x: &[f64]) -> f64 {
    let (mut v, mut total) = (x.to_vec(), 0.0);
    v.iter_mut().all(halve);
    let crossing = x.iter().position(|x| {
        total += x * x;
        total > 1.5
    });

    let counted = matches!(x.first(), Some(first) if { total *= first; true });
    assert!(counted);
    let lent: Vec<_> = v.iter_mut().map(Lent).collect();
    let sign = if lent.iter().any(|lent| *lent.0 > 0.0) {
        1.0
    } else {
        -1.0
    };
    sign * mix(&v) * total * x[crossing.unwrap()]
}

#[differentiate]
fn logs(x: &[f64]) -> f64 {
    let mut log = String::new();
    writeln!(log, "start at {}", x[0]).unwrap();
    let steps: usize = "3".parse().unwrap();
    if !log.is_empty() {
        std::hint::black_box(log.trim());
    }
    x[0].powi(steps as i32)
}

mod hiding {
    #[ad_runtime::differentiate]
    pub trait Ends {
        fn first(&self) -> f64;
    }

    #[ad_runtime::differentiate]
    impl Ends for Vec<f64> {
        fn first(&self) -> f64 {
            self[0] * self[1]
        }
    }
}

#[differentiate]
fn annotated_trait_hides(x: &[f64]) -> f64 {
    use hiding::Ends;
    x.to_vec().first() * x.first().unwrap()
}
