//! Derived types as arguments and results, in every mode.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;

use ad_runtime::{Differentiable, Flatten, check_gradient, differentiate};

use super::shapes::{Layer, Tree, TreeTangent, Wide, Window, layer, tree};
use crate::support::heap;

#[differentiate]
fn response(layer: &Layer) -> f64 {
    layer.weights[0][1] * layer.weights[1][0] * layer.rate + f64::from(layer.bias).powi(2)
}

#[test]
fn a_struct_in_every_mode() {
    assert_eq!(response::grad(&layer()).to_floats(), [0.0, 1.5, 1.0, 8.0]);
    let mut direction = layer().zero_tangent();
    direction.copy_from_floats(&[1.0, 2.0, 4.0, 8.0]);
    assert_eq!(response::jvp(&layer(), &direction), (19.0, 71.0));
    assert_eq!(
        response::hvp(&layer(), &direction).to_floats(),
        [0.0, 2.0, 1.0, 16.0]
    );
}

#[test]
fn a_reused_gradient_is_reshaped_and_then_costs_nothing() {
    let model = layer();
    let mut gradient = Layer {
        weights: vec![vec![9.0; 5]; 3],
        ..layer()
    }
    .zero_tangent();
    let usage = heap::once_warm(|| response::value_and_grad_into(&model, &mut gradient));
    assert_eq!((usage.allocations, gradient), (0, response::grad(&model)));
}

#[differentiate]
fn total(tree: &Tree<f64>) -> f64 {
    match tree {
        Tree::Empty => 1.0,
        Tree::Leaf(_, value) => value * value,
        Tree::Fork { left, weight, rest } => {
            let mut sum = total(left);
            for branch in rest {
                sum += total(branch);
            }
            weight * sum
        }
    }
}

#[test]
fn a_recursive_enum() {
    assert_eq!(total::grad(&tree()).to_floats(), [4.0, 11.0, 12.0]);
    check_gradient(total, &tree(), &total::grad(&tree())).assert_within(1e-9);
    assert_eq!(total::grad(&Tree::Empty), TreeTangent::Empty);
}

#[test]
fn a_derived_result_takes_a_seed_and_gives_a_slope() {
    #[differentiate]
    fn grow(x: f64) -> Tree<f64> {
        Tree::Fork {
            left: Box::new(Tree::Leaf("a", x * x)),
            weight: 2.0,
            rest: vec![Tree::Empty, Tree::Leaf("b", -x)],
        }
    }
    assert_eq!(grow::jvp(3.0, &1.0).1.to_floats(), [6.0, 0.0, -1.0]);
    let mut seed = tree().zero_tangent();
    seed.copy_from_floats(&[1.0, 10.0, 100.0]);
    assert_eq!(grow::vjp(3.0).1(seed), -94.0);
}

#[test]
fn the_gradient_is_by_the_value_on_entry() {
    #[differentiate]
    fn shuffle(rows: &mut Vec<Vec<f64>>) -> f64 {
        rows.swap(0, 1);
        let first = rows[0][0];
        rows[0] = vec![first * 2.0; 3];
        rows.push(vec![first]);
        rows[0][2] * rows[1][1]
    }
    let mut rows = vec![vec![1.0, 2.0], vec![3.0]];
    assert_eq!(shuffle::grad(&mut rows), [vec![0.0, 6.0], vec![4.0]]);
    assert_eq!(rows.len(), 3);
}

#[test]
fn references_in_a_generic_struct() {
    #[differentiate]
    fn filter(window: Window<'_, '_, f64>) -> f64 {
        *window.total *= window.knots[1] * window.taps[0];
        *window.total
    }
    let window = Window {
        knots: &[1.0, 2.0],
        other: &[],
        total: &mut 3.0,
        taps: [5.0, 7.0],
    };
    assert_eq!(
        filter::grad(window).to_floats(),
        [0.0, 15.0, 10.0, 6.0, 0.0]
    );
}

#[test]
fn fields_beyond_the_sixteenth() {
    #[differentiate]
    fn corners(wide: &mut Wide) -> f64 {
        wide.18 *= wide.17[0];
        wide.0 * wide.18 + wide.16
    }
    let mut wide = Wide::default();
    (wide.0, wide.17, wide.18) = (2.0, vec![3.0], 5.0);
    let gradient = corners::grad(&mut wide);
    assert_eq!(
        (gradient.0, gradient.16, gradient.17, gradient.18),
        (15.0, 1.0, vec![10.0], 6.0)
    );
}

#[derive(Clone, Differentiable)]
struct Book {
    rates: BTreeMap<u32, Vec<f64>>,
    prices: HashMap<String, f64>,
    history: VecDeque<f64>,
    scale: Rc<f64>,
}

#[test]
fn collections() {
    #[differentiate]
    fn worth(book: &Book) -> f64 {
        book.rates[&6][1] * book.prices["tin"] + book.history[0] * *book.scale
    }
    let book = Book {
        rates: BTreeMap::from([(6, vec![1.0, 2.0]), (3, vec![4.0])]),
        prices: HashMap::from([("tin".into(), 5.0), ("zinc".into(), 6.0)]),
        history: VecDeque::from([7.0, 8.0]),
        scale: Rc::new(9.0),
    };
    let expected = BookTangent {
        rates: BTreeMap::from([(6, vec![0.0, 5.0]), (3, vec![0.0])]),
        prices: HashMap::from([("tin".into(), 2.0), ("zinc".into(), 0.0)]),
        history: vec![9.0, 0.0],
        scale: 7.0,
    };
    assert_eq!(worth::grad(&book), expected);
    assert_eq!(worth::jvp(&book, &expected).1, 25.0 + 4.0 + 81.0 + 49.0);
}
