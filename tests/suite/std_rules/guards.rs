//! What only run time can refuse, and panics that must stay the user's own.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use ad_runtime::{Differentiable, differentiate};

#[derive(Differentiable)]
struct Halving(f64);

impl Clone for Halving {
    fn clone(&self) -> Self {
        Self(0.5 * self.0)
    }
}

#[differentiate(wrt(x))]
fn clones(x: f64, way: u8) -> f64 {
    let values = [Halving(x)];
    match way {
        0 => values[0].clone().0,
        1 => values.to_vec()[0].0,
        2 => vec![Halving(x); 2][0].0,
        _ => values.iter().cloned().next().unwrap().0,
    }
}

#[test]
fn a_clone_that_computes_is_refused_on_every_path() {
    for way in 0..4 {
        let panic = std::panic::catch_unwind(|| clones::grad(1.0, way)).unwrap_err();
        let message = panic.downcast_ref::<String>().unwrap();
        assert!(
            message.starts_with("cannot differentiate a `Clone`"),
            "{message}"
        );
    }
}

#[derive(PartialEq, Eq)]
struct Careless(u8);

impl Hash for Careless {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[differentiate]
fn colliding_keys(x: f64) -> f64 {
    let mut map: HashMap<Careless, f64> = HashMap::new();
    map.insert(Careless(0), x);
    map.insert(Careless(1), x * x);
    map[&Careless(0)]
}

#[test]
#[should_panic(expected = "two keys hash alike")]
fn keys_that_hash_alike_are_refused() {
    colliding_keys::grad(1.0);
}

#[differentiate]
fn removes_too_far(x: &[f64]) -> f64 {
    let mut v = x.to_vec();
    v.remove(5)
}

#[test]
#[should_panic(expected = "removal index (is 5) should be < len (is 2)")]
fn a_bad_index_panics_as_in_the_plain_call() {
    removes_too_far::grad(&[1.0, 2.0]);
}

#[differentiate]
fn prints_a_chain(x: &[f64]) -> f64 {
    let squares = x.iter().map(|a| a * a);
    println!("{:?}", squares.clone().collect::<Vec<_>>());
    squares.sum()
}

#[test]
#[should_panic(expected = "advanced by code with no derivative")]
fn plain_code_cannot_run_a_differentiated_closure() {
    prints_a_chain::grad(&[1.0, 2.0]);
}

#[derive(Differentiable)]
struct Lent<'a>(&'a mut f64);

fn double(lent: Lent) -> bool {
    *lent.0 *= 2.0;
    true
}

#[differentiate]
fn lends_to_a_predicate(mut x: f64) -> f64 {
    [Lent(&mut x)].into_iter().all(double);
    x
}

#[test]
#[should_panic(expected = "cannot differentiate a predicate that is given")]
fn a_predicate_gets_no_mut_inside_a_struct() {
    lends_to_a_predicate::grad(1.0);
}
