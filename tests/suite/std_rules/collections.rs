//! `VecDeque` and maps.

use std::collections::{BTreeMap, HashMap, VecDeque};

use ad_runtime::differentiate;

use super::mix;

crate::support::check!(
    deque_edits,
    sliding_window,
    deque_ends,
    lookups,
    entries,
    many_keys,
    ordered,
    map_iteration,
    nested_values,
    inferred
);

#[differentiate]
fn sliding_window(x: &[f64]) -> f64 {
    let mut window = VecDeque::from([0.5, 0.25]);
    let mut total = 0.0;
    for i in 0..20 {
        window.push_back(x[i % 6] * window[0] + 0.3);
        total += window.pop_front().unwrap() * window.back().unwrap();
    }
    total
}

#[differentiate]
fn deque_ends(x: &[f64]) -> f64 {
    let mut deque = VecDeque::from(x.to_vec());
    let first = deque.pop_front().unwrap() * deque.pop_back().unwrap();
    deque.push_front(first);
    deque.push_front(0.5);
    *deque.front_mut().unwrap() *= x[1];
    *deque.back_mut().unwrap() *= deque.get(2).unwrap().sin();
    deque.swap(1, 3);
    deque.rotate_right(2);
    deque.truncate(5);
    deque.extend(&x[4..]);
    deque.iter_mut().for_each(|a| *a *= x[2]);
    let total = deque.iter().sum::<f64>() * deque.front().unwrap();
    total + mix(deque.make_contiguous())
}

#[differentiate]
fn lookups(x: &[f64]) -> f64 {
    let mut map = HashMap::from([("a".to_owned(), 0.5), ("b".to_owned(), 0.25)]);
    *map.get_mut("a").unwrap() *= x[0];
    map.insert("c".to_owned(), x[1]);
    let old = map.insert("c".to_owned(), x[2] * map["a"]).unwrap();
    let removed = map.remove("a").unwrap();
    let absent = map.insert("a".to_owned(), 0.75).unwrap_or(x[3]);
    mix(&[
        old,
        removed,
        absent,
        map["a"],
        map["b"],
        map["c"],
        *map.get("d").unwrap_or(&x[4]),
    ])
}

#[differentiate]
fn entries(x: &[f64]) -> f64 {
    let mut map: HashMap<usize, f64> = HashMap::new();
    for i in 0..6 {
        *map.entry(i % 2).or_insert(x[5]) *= x[i];
        *map.entry(2 + i % 3).or_default() += x[i] * x[0];
        map.entry(5)
            .and_modify(|a| *a *= x[i])
            .or_insert_with(|| x[1] * x[2]);
    }
    mix(&[map[&0], map[&1], map[&2], map[&3], map[&4], map[&5]])
}

#[differentiate]
fn many_keys(x: &[f64]) -> f64 {
    let mut map: BTreeMap<usize, f64> = BTreeMap::new();
    for i in 0..100 {
        map.insert(i, x[i % 6] * map.get(&(i / 2)).unwrap_or(&0.5).cos());
        if i % 7 == 3 {
            map.remove(&(i - 2));
        }
    }
    map.retain(|key, _| key % 3 > 0);
    let total: f64 = map.values().sum();
    map.clear();
    total * *map.entry(4).or_insert(x[0])
}

#[differentiate]
fn ordered(x: &[f64]) -> f64 {
    let mut map: BTreeMap<usize, f64> = x.iter().copied().enumerate().collect();
    for (key, value) in map.range_mut(1..3) {
        *value *= x[*key + 1];
    }
    let (_, first) = map.pop_first().unwrap();
    let (_, last) = map.pop_last().unwrap();
    let (&key, &below) = map.range(..3).next_back().unwrap();
    mix(&[
        first,
        last,
        below * key as f64,
        *map.first_key_value().unwrap().1,
        *map.last_key_value().unwrap().1,
    ])
}

#[differentiate]
fn map_iteration(x: &[f64]) -> f64 {
    let mut map = BTreeMap::from([(2_i32, x[0]), (1, x[1])]);
    map.extend([(3, x[2]), (1, x[3])]);
    map.values_mut().for_each(|value| *value *= x[4]);
    for (key, value) in &mut map {
        *value += f64::from(*key) * x[5];
    }
    let mut total = 0.0;
    for (key, value) in &map {
        total = total * value + f64::from(*key);
    }
    let keys: i32 = map.keys().sum();
    total * f64::from(keys) + mix(&map.into_values().collect::<Vec<_>>())
}

#[differentiate]
fn nested_values(x: &[f64]) -> f64 {
    let mut groups: BTreeMap<bool, Vec<f64>> = BTreeMap::new();
    for &a in x {
        groups.entry(a > 0.0).or_default().push(a * a);
    }
    let before = groups.clone();
    groups.get_mut(&true).unwrap()[0] *= x[1];
    mix(&groups[&true]) * mix(&before[&true]) + groups[&false][1]
}

#[differentiate]
fn inferred(x: &[f64]) -> f64 {
    let (mut map, mut deque) = (BTreeMap::new(), VecDeque::new());
    let mut sums = BTreeMap::new();
    for (i, a) in x.iter().enumerate() {
        map.insert(i, a * a);
        deque.push_back(*a);
        *sums.entry(i % 2).or_insert(0.0) += a;
    }
    map[&1] * deque[2] + sums[&0] * sums[&1]
}

#[differentiate]
fn deque_edits(x: &[f64]) -> f64 {
    let mut d: VecDeque<f64> = x.iter().copied().collect();
    d.pop_front();
    d.resize(7, x[0] * x[1]);
    d.insert(1, x[2].sin());
    let removed = d.remove(3).unwrap() + d.remove(d.capacity()).unwrap_or(0.5);
    d.retain(|value| *value > -0.35);
    d.resize_with(8, || x[3].cos());
    let mut tail = d.split_off(4);
    tail.append(&mut d);
    let front: f64 = tail.drain(..2).product();
    tail.retain_mut(|value| {
        *value *= front;
        value.abs() < 1.0
    });
    removed * mix(&tail.range(1..).copied().collect::<Vec<_>>())
}
