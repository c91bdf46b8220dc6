//! The variants of a map's `Entry`.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, btree_map};

use ad_runtime::differentiate;

crate::support::check!(in_a_hash_map, in_a_tree);

#[differentiate]
fn in_a_hash_map(x: &[f64]) -> f64 {
    let mut groups: HashMap<usize, f64> = HashMap::new();
    for (i, &value) in x.iter().enumerate() {
        match groups.entry(i % 2) {
            Entry::Occupied(entry) if i == 5 => *entry.into_mut() -= value,
            Entry::Occupied(mut entry) => {
                let before = entry.get().sin() + *entry.key() as f64;
                *entry.get_mut() *= value + before;
            }
            Entry::Vacant(entry) => *entry.insert(value) += value * value,
        }
    }
    groups[&0] * groups[&1]
}

#[differentiate]
fn in_a_tree(x: &[f64]) -> f64 {
    let (mut rows, mut total) = (BTreeMap::<u8, Vec<f64>>::new(), 0.0);
    for (key, pair) in [1, 1, 1, 2, 1].into_iter().zip(x.windows(2)) {
        match rows.entry(key) {
            btree_map::Entry::Vacant(entry) => {
                entry.insert(pair.to_vec());
            }
            btree_map::Entry::Occupied(mut entry) if total == 0.0 => {
                total += entry.insert(vec![pair[0] * pair[1]])[1];
            }
            btree_map::Entry::Occupied(entry) => total *= entry.remove()[0],
        }
    }
    total * rows[&1][1] * rows[&2][0]
}
