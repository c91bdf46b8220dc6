//! A step that is cheap in the plain call is cheap in every mode.
//!
//! Where a wrong step would take no memory, the sizes are such that it would take minutes.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use ad_runtime::{Differentiable, Flatten, checkpointed, differentiate};

use super::check_every_mode;
use crate::support::{heap, wave};

/// Works at both ends and in the middle, as a seeded sequence of choices says.
#[differentiate]
fn shuffle(queue: &mut VecDeque<(f64, Vec<f64>)>, choice: usize, x: f64) -> f64 {
    let (len, at) = (queue.len(), choice / 9 % (queue.len() + 1));
    let taken = match choice % 9 {
        0 => queue.pop_front(),
        1 => queue.pop_back(),
        2 => queue.remove(at),
        3 => queue.drain(at / 4..at / 2).next(),
        4 => {
            queue.rotate_left(at);
            queue.rotate_right(len.min(1));
            None
        }
        way => {
            let item = (x.sin(), vec![x * x; 200]);
            match way {
                5 => queue.push_back(item),
                6 => queue.insert(at, item),
                _ => queue.push_front(item),
            }
            None
        }
    };
    taken.map_or(x, |(a, b)| a + 0.5 * b[7])
}

fn choice(seed: usize, step: usize) -> usize {
    (seed * 1000 + step).pow(2) * 7919 % 10_007
}

#[differentiate(wrt(x))]
fn shuffled(x: &[f64], seed: usize) -> f64 {
    let (mut queue, mut carried) = (VecDeque::new(), x[0]);
    for step in 0..120 {
        carried = shuffle(&mut queue, choice(seed, step), 0.5 * carried + x[step % 3]).sin();
    }
    queue.iter().fold(carried, |sum, item| 0.9 * sum + item.0)
}

/// The same on bare floats, where a moved header covers an adjoint.
#[differentiate(wrt(x))]
fn delayed(x: &[f64], seed: usize) -> f64 {
    let mut line: VecDeque<f64> = x.iter().copied().collect();
    for step in checkpointed(0..60) {
        let (sum, at) = (
            line[0] + 0.5 * line[line.len() - 1],
            choice(seed, step) % line.len(),
        );
        line.rotate_left(at);
        line.push_front(sum.sin());
        line.insert(at, sum.cos());
        let dropped: f64 = line.drain(at / 2..at / 2 + 1 + step % 2).sum();
        line[at / 2] += 0.1 * dropped;
    }
    line.iter().fold(0.0, |sum, x| 0.9 * sum + x)
}

#[test]
fn a_deque_keeps_its_derivatives_at_both_ends() {
    for seed in 0..3 {
        check_every_mode!(shuffled(&[0.3, -0.7, 0.5], seed));
        check_every_mode!(delayed(&[0.3, -0.7, 0.5, 0.2, 0.9], seed));
    }
}

#[test]
fn the_ends_of_a_long_deque_take_constant_time() {
    #[differentiate]
    fn circulated(x: &[f64]) -> f64 {
        let mut line = VecDeque::from(x.to_vec());
        for _ in 0..x.len() - 1 {
            line.rotate_left(2);
            let last = line.pop_back().unwrap();
            line.push_front(last);
        }
        line[0]
    }
    let x = wave(20_000);
    assert_eq!(circulated::grad(&x)[19_998..], [0.0, 1.0]);
    assert_eq!(circulated::jvp(&x, &x).1, x[19_999]);
}

#[derive(Clone, Differentiable)]
struct Layer {
    weights: Arc<Vec<f64>>,
    biases: Vec<f64>,
}

#[differentiate(wrt(x))]
fn shared(x: &[f64], count: usize) -> f64 {
    let table = Rc::new(x.to_vec());
    let layer = Layer {
        weights: Arc::new(x.to_vec()),
        biases: vec![x[0]],
    };
    let (mut tables, mut layers) = (vec![Rc::clone(&table); count], Vec::new());
    for step in 0..count {
        tables.push(table.clone());
        layers.push(layer.clone());
        layers[step].biases[0] *= x[1];
    }
    let mut own = (*table).clone();
    own[1] *= x[2];
    let others: Vec<Rc<Vec<f64>>> = tables.iter().rev().cloned().collect();
    let (first, last) = (&others[0], &layers.clone()[count - 1]);
    first[1] * own[1] * tables[count][2] + last.weights[2] * last.biases[0] + layer.biases[0]
}

#[test]
fn clones_share_the_adjoints_of_what_they_share() {
    check_every_mode!(shared(&[0.3, -0.7, 0.5], 3));
    // A copy for each clone would take 100 MB.
    let x = wave(2000);
    let peaks = [
        heap::peak(|| shared::grad(&x, 1000)),
        heap::peak(|| shared::jvp(&x, 1000, &x)),
    ];
    assert!(peaks.iter().all(|&peak| peak < 4_000_000), "{peaks:?}");
}

#[differentiate(wrt(x))]
fn streamed(x: &[f64], steps: usize) -> f64 {
    let (mut kept, mut total) = (Vec::new(), 0.0);
    for item in x.iter().cycle().take(steps) {
        let wide = vec![item * total; 2000];
        total = (wide[3] + item).sin();
    }
    let halves = x.iter().cycle().take(steps).map(|item| {
        let wide = vec![0.5 * item; 2000];
        if kept.len() < 2 {
            kept.push(wide[..2].to_vec());
        }
        wide[5]
    });
    let rows = x
        .iter()
        .cycle()
        .take(steps)
        .flat_map(|item| vec![item * x[0]; 2]);
    for item in rows {
        total += vec![item; 2000][1].sin();
    }
    total + halves.sum::<f64>() * kept[0][1] * kept[1][0]
}

#[test]
fn temporaries_do_not_pile_up_in_a_loop_over_an_iterator() {
    let x = [0.3, -0.7, 0.5];
    check_every_mode!(streamed(&x, 20));
    // Keeping them would take 16 MB.
    let peak = heap::peak(|| streamed::jvp(&x, 500, &x));
    assert!(peak < 2_000_000, "{peak}");
}

#[differentiate(wrt(x))]
fn widened(x: &[f64], steps: usize) -> f64 {
    let (mut first, mut total) = (Vec::new(), 0.0);
    for row in x
        .iter()
        .cycle()
        .take(steps)
        .map(|item| vec![item.sin(); 2000])
    {
        total = (total + row[7]).cos();
        if first.is_empty() {
            first = row;
        }
    }
    let rows = x
        .iter()
        .cycle()
        .take(steps)
        .map(|item| vec![item * total; 2000]);
    let last = rows.fold(vec![0.0], |last, row| vec![(last[0] + row[1]).sin(); 3]);
    let rows = x
        .iter()
        .cycle()
        .take(steps)
        .map(|item| vec![item * first[3]; 2000]);
    last[2] + rows.map(|row| row[5]).sum::<f64>()
}

#[differentiate(wrt(x))]
fn branched(x: &[f64], depth: u32) -> Vec<f64> {
    let wide = vec![x[0] * x[1]; 2000];
    if depth == 0 {
        return vec![wide[9].sin(), x[2]];
    }
    let left = branched(&[x[1], x[2], wide[0]], depth - 1);
    let right = branched(&[left[0], x[0], x[2]], depth - 1);
    vec![(left[1] + right[0]).sin(), right[1] * wide[1]]
}

#[differentiate(wrt(x))]
fn halved(x: &[f64], depth: u32) -> f64 {
    let wide = vec![x[0].cos(); 2000];
    match depth {
        0 => branched(x, 1)[0],
        _ => (halved(&wide[..3], depth - 1) + halved(x, depth - 1)).sin(),
    }
}

#[test]
fn temporaries_do_not_pile_up_as_items_or_in_recursion() {
    let x = [0.3, -0.7, 0.5];
    check_every_mode!(widened(&x, 20));
    check_every_mode!(halved(&x, 3));
    // Keeping them would take 16 MB or more.
    let peaks = [
        heap::peak(|| widened::jvp(&x, 1000, &x)),
        heap::peak(|| halved::jvp(&x, 9, &x)),
        heap::peak(|| branched::jvp(&x, 10, &x)),
    ];
    assert!(peaks.iter().all(|&peak| peak < 4_000_000), "{peaks:?}");
}

#[derive(Differentiable)]
struct Link {
    next: Option<Box<Link>>,
    value: f64,
}

#[differentiate]
fn squares(list: &Link) -> f64 {
    let (mut link, mut total) = (list, list.value * list.value);
    while let Some(next) = &link.next {
        link = next;
        total += link.value * link.value;
    }
    total
}

#[test]
fn a_long_list_does_not_overflow_the_stack() {
    const LEN: u32 = 100_000;
    let link = |next: Option<Link>, value: u32| {
        let (next, value) = (next.map(Box::new), value.into());
        Some(Link { next, value })
    };
    let mut list = (0..LEN).fold(None, link).unwrap();
    let (value, gradient) = squares::value_and_grad(&list);
    assert_eq!(squares::jvp(&list, &gradient).1, 4.0 * value);
    let bend = squares::hvp(&list, &gradient);
    list.step_along(&gradient, 1.5);
    let expected = Vec::from_iter((0..LEN).map(|value| 4.0 * f64::from(value)));
    assert!(bend.to_floats() == expected && list.to_floats() == expected);

    // Dropping them whole would recurse.
    while let Some(next) = list.next {
        list = *next;
    }
    for mut tangent in [gradient, bend] {
        while let Some(next) = tangent.next {
            tangent = *next;
        }
    }
}
