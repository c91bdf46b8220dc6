//! Types of every shape that the derive accepts, and their tangents.

#![forbid(unsafe_code)]
#![warn(clippy::pedantic)]

use std::cell::Cell;

use ad_runtime::{Differentiable, Flatten, NoTangent};
use num_traits::Float;

#[derive(Clone, Debug, PartialEq, Differentiable)]
pub struct Layer {
    pub weights: Vec<Vec<f64>>,
    pub bias: f32,
    pub calls: usize,
    #[differentiable(skip)]
    pub rate: f64,
}

pub fn layer() -> Layer {
    Layer {
        weights: vec![vec![1.0, 2.0], vec![3.0]],
        bias: 4.0,
        calls: 9,
        rate: 0.5,
    }
}

#[derive(Clone, Debug, PartialEq, Differentiable)]
pub enum Tree<T> {
    Empty,
    Leaf(#[differentiable(skip)] &'static str, T),
    Fork {
        left: Box<Self>,
        weight: f64,
        rest: Vec<Tree<T>>,
    },
}

pub fn tree() -> Tree<f64> {
    Tree::Fork {
        left: Box::new(Tree::Leaf("a", 1.0)),
        weight: 2.0,
        rest: vec![Tree::Empty, Tree::Leaf("b", 3.0)],
    }
}

#[derive(Differentiable)]
pub struct Window<'a, 'b, T: Float + 'a, const N: usize = 2>
where
    T: Default,
{
    pub knots: &'a [T],
    pub other: &'b [T],
    pub total: &'a mut T,
    pub taps: [T; N],
}

#[derive(Differentiable)]
struct Nested<'a, T: Float + Default, Label> {
    window: Window<'a, 'a, T>,
    #[differentiable(skip)]
    label: Cell<Label>,
}

#[derive(Clone, Copy, Differentiable)]
struct Hidden(f64);

#[derive(Differentiable)]
pub struct Facade(Hidden, Option<Hidden>);

#[derive(Differentiable)]
struct Pair<A, B>(A, B);

#[derive(Differentiable)]
enum Switch {
    On,
}

#[derive(Differentiable)]
struct Name<T>(#[differentiable(skip)] T);

#[rustfmt::skip]
#[derive(Default, Differentiable)]
pub struct Wide(
    pub f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64,
    pub Vec<f64>, pub f64, pub Vec<f64>, pub f64,
);

#[test]
fn a_struct_has_its_fields_less_the_skipped() {
    let expected = LayerTangent {
        weights: vec![vec![0.0; 2], vec![0.0]],
        bias: 0.0,
        calls: NoTangent,
    };
    assert_eq!(layer().zero_tangent(), expected.clone());
    assert_eq!(
        format!("{expected:?}"),
        "LayerTangent { weights: [[0.0, 0.0], [0.0]], bias: 0.0, calls: NoTangent }"
    );
}

#[test]
fn an_enum_has_its_variants() {
    let expected = TreeTangent::<f64>::Fork {
        left: Box::new(TreeTangent::Leaf(0.0)),
        weight: 0.0,
        rest: vec![TreeTangent::Empty, TreeTangent::Leaf(0.0)],
    };
    assert_eq!(tree().zero_tangent(), expected);
    assert_ne!(expected, TreeTangent::Empty);
    assert_eq!(tree().to_floats(), [1.0, 2.0, 3.0]);
}

#[test]
fn a_tangent_outlives_what_its_value_borrows() {
    let tangent: NestedTangent<f32> = {
        let (knots, mut total) = (vec![1.0, 2.0], 3.0);
        let window = Window {
            knots: &knots,
            other: &[],
            total: &mut total,
            taps: [4.0, 5.0],
        };
        let nested = Nested {
            window,
            label: Cell::new(&knots),
        };
        assert_eq!(nested.to_floats(), [1.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!(nested.label.get().len(), 2);
        nested.zero_tangent()
    };
    assert_eq!(tangent.window.knots, [0.0; 2]);
}

#[test]
fn parameters_need_no_trait_of_their_own() {
    let pair = Pair(Facade(Hidden(1.0), Some(Hidden(2.0))), Hidden(3.0));
    assert_eq!(pair.zero_tangent().clone().to_floats(), [0.0; 3]);
}

#[test]
fn a_type_without_active_fields_has_no_tangent() {
    let name = Name(1.0);
    assert_eq!(
        (Switch::On.zero_tangent(), name.zero_tangent()),
        (NoTangent, NoTangent)
    );
    assert_eq!((name.float_count(), name.0), (0, 1.0));
}

#[test]
fn a_struct_may_have_many_fields() {
    let wide = Wide {
        17: vec![7.0],
        18: 8.0,
        ..Wide::default()
    };
    assert_eq!(wide.to_floats()[15..], [0.0, 7.0, 8.0]);
}
