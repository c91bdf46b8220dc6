//! Temporaries are dropped where the plain call drops them.

use std::cell::{Cell, RefCell};

use ad_runtime::{Differentiable, differentiate};

crate::support::check!(
    in_literals,
    in_their_order,
    in_patterns,
    until_a_pattern_has_matched,
    beside_a_borrow,
    in_scrutinees,
    of_constants,
    beside_later_operands,
    in_parts_of_an_expression,
    of_constant_scrutinees,
    of_a_chain,
    of_an_inner_chain,
    beside_one_that_is_kept
);

#[derive(Differentiable)]
struct Pair {
    first: f64,
    second: f64,
}

type Weights = RefCell<Vec<f64>>;

/// Panics if a guard is still alive.
fn bump(weights: &Weights) {
    weights.borrow_mut()[0] += 0.25;
}

#[differentiate]
fn in_literals(x: &[f64]) -> f64 {
    let weights = Weights::new(vec![1.0]);
    let pair = Pair {
        first: weights.borrow()[0] * x[0],
        second: x[1],
    };
    bump(&weights);
    let tuple = (weights.borrow()[0] * x[2], 1.0);
    bump(&weights);
    let list = vec![weights.borrow()[0] * x[3]];
    bump(&weights);
    let some = Some(weights.borrow()[0] * x[4]);
    bump(&weights);
    pair.first * pair.second * tuple.0 * list[0] * some.unwrap()
}

#[differentiate]
fn in_patterns(x: &[f64]) -> f64 {
    let weights = Weights::new(vec![1.0]);
    let (a, b) = (weights.borrow()[0] * x[0], x[1]);
    bump(&weights);
    let Some(c) = x.get(weights.borrow().len()) else {
        return 0.0;
    };
    bump(&weights);
    let (d, e) = (weights.borrow()[0], x[2]);
    bump(&weights);
    a * b * c * d * e
}

#[differentiate]
fn beside_a_borrow(x: &[f64]) -> f64 {
    let weights = Weights::new(vec![1.0]);
    let borrowed = &(weights.borrow()[0] * x[0]);
    bump(&weights);
    let both = (&x.to_vec(), weights.borrow()[0] * x[1]);
    bump(&weights);
    borrowed * both.0[2] * both.1
}

#[differentiate]
fn in_scrutinees(x: &[f64]) -> f64 {
    let weights = Weights::new(vec![1.0]);
    let first = match x.get(weights.borrow().len()) {
        Some(v) => v * v,
        None => 0.0,
    };
    bump(&weights);
    if let Some(v) = x.get(9 * weights.borrow().len()) {
        *v
    } else {
        bump(&weights);
        first * x[0]
    }
}

#[differentiate]
fn of_constants(x: &[f64]) -> f64 {
    let weights = Weights::new(vec![1.0]);
    let weight = weights.borrow()[0];
    bump(&weights);
    let count = weights.borrow().iter().count() as f64;
    bump(&weights);
    weight * count * x[0] * x[1]
}

/// Counts itself in the cell for as long as it lives.
struct Guard<'a>(&'a Cell<f64>);

fn guard(alive: &Cell<f64>) -> Guard<'_> {
    alive.set(alive.get() + 1.0);
    Guard(alive)
}

impl Guard<'_> {
    fn weight(&self) -> f64 {
        self.0.get()
    }

    fn index(&self) -> usize {
        self.0.get() as usize
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1.0);
    }
}

fn weight_of(guard: &Guard<'_>) -> f64 {
    guard.weight()
}

#[differentiate]
fn beside_later_operands(x: &[f64]) -> f64 {
    let alive = &Cell::new(0.0);
    let first = guard(alive).weight() * x[0] + weight_of(&guard(alive)) * x[1] + alive.get() * x[2];
    let second = x[guard(alive).index()] * (2.0 * guard(alive).weight()).sin() * alive.get();
    first * second + alive.get()
}

#[differentiate]
fn in_parts_of_an_expression(x: &[f64]) -> f64 {
    let alive = &Cell::new(0.0);
    let first = [2.0 * guard(alive).weight(), 0.5][0] * x[0] * alive.get();
    let second = (match guard(alive).index() {
        1 => x[1],
        _ => 1.0,
    }) * alive.get();
    first * second + alive.get()
}

#[differentiate]
fn of_constant_scrutinees(x: &[f64]) -> f64 {
    let weights = Weights::new(vec![1.0]);
    let chosen = match weights.borrow().len() {
        1 => &x[0],
        _ => unreachable!(),
    };
    bump(&weights);
    if let Some(weight) = weights.borrow().get(1) {
        weight * chosen
    } else {
        bump(&weights);
        chosen * x[1]
    }
}

#[differentiate]
fn until_a_pattern_has_matched(x: &[f64]) -> f64 {
    let (index, _) = x.repeat(2).iter().enumerate().next_back().unwrap();
    let Some(&first) = x.repeat(2).first() else {
        return 0.0;
    };
    first * x[index % x.len()]
}

/// Appends its digit to the cell when it is dropped.
struct Digit<'a>(&'a Cell<f64>, f64);

impl Digit<'_> {
    fn first(&self) -> &Self {
        self
    }

    fn get(&self) -> f64 {
        self.1
    }
}

impl Drop for Digit<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() * 0.1 + self.1);
    }
}

#[differentiate]
fn in_their_order(x: &[f64]) -> f64 {
    let log = &Cell::new(0.0);
    let _ = (Digit(log, 1.0), Digit(log, 2.0).get() * x[0]);
    let (a, b) = (Digit(log, 3.0).get() * x[1], Digit(log, 4.0).get() * x[2]);
    let (c, _) = (Digit(log, 5.0).get() * x[3], Digit(log, 6.0));
    let d = (Digit(log, 7.0).first().get(), 0).0 * x[4] * log.get();
    let _ = (Digit(log, 8.0), Digit(log, 9.0).get() / 2.0);
    let e = &x[Digit(log, 1.0).get() as usize];
    (a * b + c * d) * e * log.get()
}

impl Guard<'_> {
    fn weights(&self) -> &[f64] {
        &[0.5, 0.25]
    }
}

#[differentiate]
fn of_a_chain(x: &[f64]) -> f64 {
    let alive = &Cell::new(0.0);
    let step = |sum: &mut f64, v: &f64| {
        *sum = sum.sin() + v;
        Some(*sum)
    };
    let scanned = x.iter().scan(guard(alive).weight(), step).sum::<f64>() * alive.get();
    let skipped = x.iter().skip(guard(alive).index()).sum::<f64>() * alive.get();
    let zipped =
        (guard(alive).weights().iter().zip(x)).fold(0.0, |sum, (w, v)| sum + w * v) * alive.get();
    let mapped = [guard(alive).weight() * x[0], x[1]].map(|v| v * v)[0] * alive.get();
    let nested = (0..2)
        .flat_map(|i| (0..guard(alive).index()).map(move |j| i + j))
        .map(|k| x[k] * (1.0 + alive.get()))
        .sum::<f64>();
    let owned = (0..2)
        .map(|_| guard(alive))
        .flat_map(|held| 0..held.index())
        .map(|k| x[k] * (1.0 + alive.get()))
        .sum::<f64>();
    scanned * skipped + zipped * mapped + nested * owned + alive.get()
}

#[differentiate]
fn of_an_inner_chain(x: &[f64]) -> f64 {
    let alive = &Cell::new(0.0);
    x.iter()
        .skip(usize::from(
            x.iter().take(guard(alive).index()).sum::<f64>() < 100.0,
        ))
        .map(|v| v * v * alive.get())
        .sum::<f64>()
}

#[differentiate]
fn beside_one_that_is_kept(x: &[f64]) -> f64 {
    let alive = &Cell::new(0.0);
    let first = (
        guard(alive).weight() * x[0],
        &vec![alive.get() * x[1]],
        alive.get(),
    );
    let (second, buffer) = (guard(alive).weight(), &mut vec![alive.get(); 2][..]);
    buffer[0] *= x[2];
    let (third, fourth) = (
        guard(alive).weight() * x[3],
        x.iter().map(|v| v * alive.get()).sum::<f64>(),
    );
    let fifth = &x.to_vec()[guard(alive).index()];
    first.0 * first.1[0] * first.2 + second * buffer[0] + third * fourth + fifth * alive.get()
}
