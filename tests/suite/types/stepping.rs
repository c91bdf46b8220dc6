//! Stepping along a tangent, and flattening.

use std::collections::HashMap;

use ad_runtime::{Differentiable, Flatten};

use super::shapes::{Layer, Tree, layer, tree};
use crate::support::heap;

#[test]
fn a_step_moves_the_floats_and_nothing_else() {
    let mut model = layer();
    let mut direction = model.zero_tangent();
    direction.copy_from_floats(&[2.0, 4.0, 6.0, 8.0]);
    model.step_along(&direction, -0.5);
    let weights = vec![vec![0.0; 2], vec![0.0]];
    assert_eq!(
        model,
        Layer {
            weights,
            bias: 0.0,
            ..layer()
        }
    );
}

#[test]
fn a_step_follows_variants_and_boxes() {
    let mut model = (tree(), Ok::<_, String>([1.0_f32]));
    let mut direction = model.zero_tangent();
    direction.copy_from_floats(&[10.0, 20.0, 30.0, 40.0]);
    model.step_along(&direction, 1.0);
    assert_eq!(model.to_floats(), [11.0, 22.0, 33.0, 41.0]);
}

#[test]
fn flattening_round_trips_without_the_heap() {
    let (mut model, mut floats) = (layer(), [0.0; 4]);
    let traffic = heap::measure(|| {
        model.copy_to_floats(&mut floats);
        floats.reverse();
        model.copy_from_floats(&floats);
    });
    assert_eq!(traffic.allocations, 0);
    assert_eq!(model.to_floats(), [4.0, 3.0, 2.0, 1.0]);
}

#[test]
fn a_sequence_of_integers_has_a_tangent_that_takes_no_memory() {
    let labels = vec![3_usize; 1000];
    let traffic = heap::measure(|| labels.zero_tangent());
    assert_eq!(
        (labels.zero_tangent().len(), traffic.allocations),
        (1000, 0)
    );
}

#[test]
#[should_panic = "the value holds 4 floats, but the slice has length 3"]
fn a_slice_of_the_wrong_length_is_refused() {
    layer().copy_from_floats(&[0.0; 3]);
}

#[test]
#[should_panic = "the direction holds 1 floats, but the value it belongs to holds 3"]
fn a_direction_of_the_wrong_size_is_refused() {
    tree().step_along(&Tree::Leaf("", 0.0).zero_tangent(), 1.0);
}

#[test]
#[should_panic = "both hold 3 floats, but their lengths, keys or variants differ"]
fn a_direction_of_the_right_size_and_the_wrong_shape_is_refused() {
    layer()
        .weights
        .step_along(&vec![vec![0.0], vec![0.0; 2]], 1.0);
}

#[test]
#[should_panic = "cannot change the floats behind a `&[f64]`"]
fn borrowed_floats_cannot_be_stepped() {
    (&[1.0][..], 2.0).step_along(&(vec![1.0], 1.0), 1.0);
}

#[test]
fn equal_maps_flatten_alike_however_they_were_built() {
    let entries = (0..50).map(|key| (key, f64::from(key)));
    let (first, second): (HashMap<_, _>, HashMap<_, _>) =
        (entries.clone().collect(), entries.rev().collect());
    assert_eq!(first.to_floats(), second.to_floats());
}

#[test]
#[should_panic = "their lengths, keys or variants differ"]
fn a_direction_with_other_keys_is_refused() {
    HashMap::from([('a', 1.0)]).step_along(&HashMap::from([('b', 1.0)]), 1.0);
}
