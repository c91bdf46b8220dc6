//! What one round of lowering learns for the next. Facts are only ever added, so the rounds end.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, Span};

use crate::ir::Ty;

/// Names a variable or a construct the same way in every round. If two share a key they share
/// their facts, which errs on the side of activity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(u64);

impl Key {
    pub fn of_variable(name: &Ident) -> Self {
        Self::new(&name.to_string(), name.span())
    }

    /// A function that the body declares.
    pub fn of_function(name: &Ident) -> Self {
        Self::new(&format!("fn {name}"), Span::call_site())
    }

    pub fn of_site(span: Span) -> Self {
        Self::new("", span)
    }

    fn new(name: &str, span: Span) -> Self {
        let mut hasher = DefaultHasher::new();
        (name, format!("{span:?}")).hash(&mut hasher);
        Self(hasher.finish())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fact {
    /// The variable is active at some point, so it needs a shadow from its declaration on.
    Active,
    /// Something other than a `&mut` argument of a free function or a method makes it active.
    Written,
    /// It is borrowed mutably or written in part, so its shadow lives in the arena.
    Addressed,
    /// A loop passes it by address, so its shadow lives in the arena even if it never changes.
    Lent,
    /// It is an array that is long, or that is used as a slice.
    Sliced,
    /// It is a struct whose field at this position is an array that a loop reads.
    ArrayField(usize),
    /// Its uses show that it is a float.
    Float,
    /// Its uses show that it is an integer.
    Int,
    /// It is moved into a `Vec`'s place.
    Vec,
    /// It is a closure that may be called with this argument active.
    ActiveArgument(usize),
    /// It is called on an active value.
    Called,
    /// It is a closure that is given to a standard method, and so is called where it stands.
    Callback,
    /// It is changed although it lacks `mut`, which is left for rustc to report.
    LacksMut,
    /// It is a `Vec` that starts without elements, and without a written type.
    StartsEmpty,
    /// It is the `Vec` of a `collect`, which is pushed to in one place.
    Collects,
    /// Tuples that may have foreign parts are pushed to it.
    HoldsMixed,
    /// It starts as a struct literal, so its methods are likely the user's.
    Record,
    /// It is a closure that is given the error of a `Result`.
    HandlesError,
    /// It is a closure that other code may call with anything.
    Escapes,
    /// It is a closure in an iterator that another closure returns.
    Returned,
    /// It is spelled as a parallel iterator, whose chains are not loops.
    Parallel,
    /// It is a loop of arithmetic whose types the macro cannot see.
    Untyped,
    /// It is such a loop, and taking those types for floats has not made it any simpler.
    Irregular,
    /// It is a loop whose interior is lowered apart from its edges.
    Split,
    /// It is a loop whose interior leaves out at least this many iterations at the start.
    FirstMargin(u8),
    /// The same at the end.
    LastMargin(u8),
}

#[derive(Default)]
pub struct Facts {
    variables: HashSet<(Key, Fact)>,
    /// The variables that are active from the start of a loop, closure, call or `let`.
    active_from: HashMap<Key, HashSet<Key>>,
    /// The elements of `Vec`s that start empty, or whose type only a use shows.
    elements: HashMap<Key, Ty>,
    /// The free functions that get a `&mut` to a variable beside active values, and at which
    /// position.
    borrowers: HashMap<Key, BTreeMap<Key, (syn::Path, usize)>>,
    /// The same for methods, by the spelling of the call.
    borrowing_methods: HashMap<Key, HashSet<String>>,
    /// What holds in the speculative copies of loops, whose variables have the same keys.
    pub speculative: Option<Box<Facts>>,
}

impl Facts {
    pub fn count(&self) -> usize {
        self.variables.len()
            + self.speculative.as_deref().map_or(0, Self::count)
            + self.active_from.values().map(HashSet::len).sum::<usize>()
            + self.elements.len()
            + self
                .borrowing_methods
                .values()
                .map(HashSet::len)
                .sum::<usize>()
            + self.borrowers.values().map(BTreeMap::len).sum::<usize>()
    }

    pub fn learn(&mut self, variable: Key, fact: Fact) {
        self.variables.insert((variable, fact));
    }

    pub fn holds(&self, variable: Key, fact: Fact) -> bool {
        self.variables.contains(&(variable, fact))
    }

    pub fn learn_active_from(&mut self, site: Key, variable: Key) {
        self.active_from.entry(site).or_default().insert(variable);
    }

    pub fn active_from(&self, site: Key) -> Option<&HashSet<Key>> {
        self.active_from.get(&site)
    }

    pub fn learn_borrower(
        &mut self,
        variable: Key,
        site: Key,
        function: &syn::Path,
        position: usize,
    ) {
        self.borrowers
            .entry(variable)
            .or_default()
            .entry(site)
            .or_insert_with(|| (function.clone(), position));
    }

    /// The functions that decide whether a variable is active, if nothing else makes it so.
    pub fn deciding_borrowers(&self, variable: Key) -> Option<Vec<(syn::Path, usize)>> {
        self.borrowers
            .get(&variable)
            .filter(|_| {
                !self.holds(variable, Fact::Written)
                    && !self.borrowing_methods.contains_key(&variable)
            })
            .map(|found| found.values().cloned().collect())
    }

    /// Returns whether nothing but that method can make the variable active.
    pub fn learn_borrowing_method(&mut self, variable: Key, call: String) -> bool {
        let calls = self.borrowing_methods.entry(variable).or_default();
        calls.insert(call);
        calls.len() == 1
            && !self.holds(variable, Fact::Written)
            && !self.borrowers.contains_key(&variable)
    }

    pub fn learn_element(&mut self, variable: Key, element: Ty) {
        self.elements.entry(variable).or_insert(element);
    }

    pub fn element(&self, variable: Key) -> Option<&Ty> {
        self.elements.get(&variable)
    }
}
