//! Writes that no `&mut` or `=` beside the variable gives away.

use ad_runtime::{Differentiable, checkpointed, differentiate};

crate::support::check!(
    reborrowed_field,
    reborrowed_in_literal,
    reborrowed_by_pattern,
    reborrowed_from_option,
    reading_name_on_constant,
    float_name_on_record,
    reading_name_in_closure,
    reading_name_unused,
    reading_name_in_checkpoint,
    constant_with_reading_name,
    bound_behind_tuple,
    leaked_constant,
    index_moved_by_macro,
    moved_on_the_way_out,
    move_closure_copies_constant,
    constant_row,
    field_into_literal,
    parameter_by_ref_mut,
    reborrowed_through_two,
    borrowed_by_a_consumed_array,
    constant_borrowed_beside_an_active_element,
    constant_borrowed_beside_an_active_field,
    constants_lent_beside_active_values,
);

#[differentiate]
fn advance(row: &mut [f64]) -> f64 {
    row[0] = (row[0] * row[1]).sin();
    row[0]
}

#[derive(Differentiable)]
struct Work<'a> {
    cells: &'a mut [f64],
}

#[differentiate]
fn advance_work(work: Work<'_>) -> f64 {
    advance(work.cells)
}

#[differentiate]
fn sum_over(work: Work<'_>) -> f64 {
    let mut total = 0.0;
    for _ in 0..3 {
        total += advance(work.cells);
    }
    total
}

#[differentiate]
fn reborrowed_field(x: &[f64]) -> f64 {
    let mut state = x.to_vec();
    let work = Work { cells: &mut state };
    let mut total = sum_over(Work { cells: work.cells });
    for _ in 0..3 {
        total += advance(work.cells);
    }
    total
}

#[differentiate]
fn reborrowed_in_literal(x: &[f64]) -> f64 {
    let mut state = x.to_vec();
    let (cells, _) = state.split_at_mut(2);
    let mut total = 0.0;
    for _ in 0..3 {
        total += advance_work(Work { cells });
    }
    total
}

#[differentiate]
fn reborrowed_by_pattern(x: &[f64]) -> f64 {
    let mut state = [x[0], x[1]];
    let pair = &mut state;
    let mut total = 0.0;
    for i in 0..3 {
        let [a, b] = pair;
        *a *= *b + x[i];
        total += *a * *a;
    }
    total
}

#[differentiate]
fn reborrowed_from_option(x: &[f64]) -> f64 {
    let mut state = x.to_vec();
    let rows = [Some(&mut state[..])];
    let [Some(row)] = rows else { return 0.0 };
    let mut total = 0.0;
    for _ in 0..3 {
        total += advance(row);
    }
    total
}

#[derive(Clone, Differentiable)]
struct Average {
    level: f64,
}

#[differentiate]
impl Average {
    fn get(&mut self, sample: f64) -> f64 {
        self.level = 0.9 * self.level + 0.1 * sample * sample;
        self.level
    }

    fn log(&mut self, sample: f64) -> f64 {
        self.get(sample)
    }

    fn tanh(&mut self) -> f64 {
        self.level = self.level.tanh();
        self.level
    }
}

#[differentiate]
fn reading_name_on_constant(x: &[f64]) -> f64 {
    let mut average = Average { level: 0.5 };
    x.iter().map(|&v| average.get(v).powi(2)).sum()
}

#[differentiate]
fn float_name_on_record(x: &[f64]) -> f64 {
    let mut average = Average { level: 0.5 };
    let mut total = 0.0;
    for &v in x {
        total += average.log(v) * average.tanh();
    }
    total
}

#[differentiate]
fn reading_name_in_closure(x: &[f64]) -> f64 {
    let mut average = Average { level: x[0] };
    let mut step = |v: f64| average.get(v);
    let first = step(x[1]) * step(x[2]);
    first * average.level
}

#[differentiate]
fn reading_name_unused(x: &[f64]) -> f64 {
    let mut average = Average { level: x[0] };
    let _ = average.tanh();
    average.level * x[1]
}

#[differentiate]
fn reading_name_in_checkpoint(x: &[f64]) -> f64 {
    let (mut average, mut total) = (Average { level: x[0] }, 0.0);
    for i in checkpointed(0..6) {
        total += average.tanh() * x[i];
    }
    total
}

struct Clock {
    t: f64,
}

impl Clock {
    fn get(&mut self) -> f64 {
        self.t += 0.5;
        self.t
    }
}

#[differentiate]
fn constant_with_reading_name(x: &[f64]) -> f64 {
    let (mut clock, mut total) = (Clock { t: 1.0 }, 0.0);
    for &v in x {
        total += v * v * clock.t;
        clock.get();
    }
    total
}

fn grow(count: &mut usize) {
    *count += 2;
}

#[differentiate(wrt(x))]
fn refine<C>(x: &[f64], context: (&mut usize, C)) -> f64 {
    let mut level = x[0];
    for _ in 0..3 {
        for j in 0..*context.0 {
            level = (level * x[j % 6]).sin() + 0.5;
        }
        grow(context.0);
    }
    level
}

#[differentiate]
fn bound_behind_tuple(x: &[f64]) -> f64 {
    refine(x, (&mut 1, ()))
}

fn leak() -> &'static mut Clock {
    Box::leak(Box::new(Clock { t: 1.0 }))
}

#[differentiate]
fn leaked_constant(x: &[f64]) -> f64 {
    let (clock, mut total) = (leak(), 0.0);
    for &v in x {
        total += v * v * clock.t;
        Clock::get(clock);
    }
    total
}

#[differentiate]
fn index_moved_by_macro(x: &[f64]) -> f64 {
    macro_rules! info {
        ($index:ident) => {
            $index += 1
        };
    }
    let (mut at, mut total) = (0, 0.0);
    for _ in 0..3 {
        total += x[at] * x[at];
        at += 1;
        info!(at);
    }
    total
}

#[differentiate]
fn spend(mut values: Vec<f64>) -> f64 {
    advance(&mut values)
}

#[differentiate]
fn moved_on_the_way_out(x: &[f64]) -> f64 {
    let (values, mut total) = (x.to_vec(), 0.0);
    for i in 0..4 {
        total += values[0] * values[i];
        if i == 2 {
            total += spend(values);
            break;
        }
    }
    total
}

#[differentiate]
fn move_closure_copies_constant(x: &[f64]) -> f64 {
    let (mut weight, mut total) = (1.0, 0.0);
    for term in x.iter().map(move |v| v * v * weight) {
        weight *= 2.0;
        total += term * weight;
    }
    total
}

#[differentiate]
fn stir(row: &mut [f64], by: f64) {
    row[0] += by * by;
}

#[differentiate]
fn constant_row(x: &[f64]) -> f64 {
    let (mut zeros, mut values) = (vec![0.0; 2], x.to_vec());
    let mut rows = vec![&mut zeros[..], &mut values[..]];
    for i in 0..4 {
        stir(rows[i % 2], x[i]);
    }
    zeros[0] * values[0]
}

#[derive(Differentiable)]
struct Tuned<'a> {
    cells: &'a mut [f64],
    gain: &'a mut f64,
}

#[differentiate]
fn tune(tuned: Tuned<'_>) -> f64 {
    *tuned.gain *= tuned.cells[1];
    advance(tuned.cells)
}

#[differentiate]
fn retune(tuned: Tuned<'_>) -> f64 {
    let first = tune(Tuned {
        cells: tuned.cells,
        gain: &mut *tuned.gain,
    });
    first * *tuned.gain * tuned.cells[0]
}

#[differentiate]
fn field_into_literal(x: &[f64]) -> f64 {
    let (mut cells, mut gain) = (x.to_vec(), x[2]);
    retune(Tuned {
        cells: &mut cells,
        gain: &mut gain,
    })
}

#[differentiate]
fn grown(by: f64, mut value: f64) -> f64 {
    match value {
        ref mut alias => *alias += by * *alias,
    }
    value
}

#[differentiate]
fn parameter_by_ref_mut(x: &[f64]) -> f64 {
    grown(x[0], x[1])
}

#[differentiate]
fn reborrowed_through_two(x: &[f64]) -> f64 {
    let mut state = vec![0.5; 2];
    let mut chosen = Some(&mut state[..]);
    if let Some(cells) = &mut chosen {
        fill(Work { cells: *cells }, x[0]);
    }
    state[0] * x[1]
}

#[differentiate]
fn fill(work: Work<'_>, level: f64) {
    work.cells[0] += level.sin();
}

fn decay(gain: &mut f64) -> f64 {
    *gain *= 0.5;
    *gain
}

#[differentiate(wrt(level))]
fn metered(level: f64, (count, gain): (&mut usize, &mut f64)) -> f64 {
    *count += 1;
    level * decay(gain)
}

#[differentiate(wrt(level))]
fn metered_by(level: f64, meter: (&mut usize, &mut f64)) -> f64 {
    metered(level, meter)
}

/// `gain` must stay a constant, or `decay` could not be given it.
#[differentiate]
fn constants_lent_beside_active_values(x: &[f64]) -> f64 {
    let (mut count, mut gain) = (0, 3.0);
    let meter = (&mut count, &mut gain);
    let first = metered_by(x[0], (&mut *meter.0, &mut *meter.1)).sin();
    let all = vec![metered_by(x[1], (&mut count, &mut gain)); 2];
    first * all[1] * metered_by(decay(&mut gain) * x[2], (&mut count, &mut gain)) * x[count]
}

#[derive(Differentiable)]
struct Metered<'a> {
    cells: &'a mut [f64],
    gain: &'a mut f64,
}

#[differentiate]
fn size_of_val(cells: &[f64]) -> f64 {
    cells[0] * cells[1]
}

#[differentiate]
fn constant_borrowed_beside_an_active_field(x: &[f64]) -> f64 {
    let (mut cells, mut gain, mut level) = (x.to_vec(), 0.5, x[2]);
    let metered = Metered {
        cells: &mut cells,
        gain: &mut gain,
    };
    for part in [&mut level, &mut *metered.gain] {
        *part = 2.0;
    }
    size_of_val(metered.cells) * *metered.gain * level
}

#[differentiate]
fn constant_borrowed_beside_an_active_element(x: &[f64]) -> f64 {
    let (mut first, mut second) = (x[0] * x[1], 0.75);
    for part in [&mut first, &mut second] {
        *part /= 3.0;
    }
    first * second
}

#[differentiate]
fn borrowed_by_a_consumed_array(x: &[f64]) -> f64 {
    let (mut first, mut second) = (x[..2].to_vec(), x[2..4].to_vec());
    for work in [Work { cells: &mut first }, Work { cells: &mut second }] {
        advance_work(work);
    }
    first[0] * second[0]
}
