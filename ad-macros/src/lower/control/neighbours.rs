//! A short loop over the neighbours of a cell is unrolled, so that the loop around it is innermost
//! and sees each subscript.
//!
//! ```text
//! for j in 1..n { for b in 0..2 { y[j] += k[b] * x[j - b]; } }
//! for j in 1..n { y[j] += k[0] * x[j - 0]; y[j] += k[1] * x[j - 1]; }
//! ```
//!
//! So is one over listed subscripts, as in `for other in [j - 1, j + 1]`.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprForLoop, Ident, RangeLimits};

use super::edges::Copies;
use crate::ir::{Ty, ValueId};
use crate::lower::Lowerer;
use crate::lower::infer::{is_additive, is_arithmetic};
use crate::lower::state::variables::Storage;
use crate::lower::syntax::{self, as_name, bare, matched};

pub const NAME: &str = "neighbours";

const MOST_ITEMS: usize = 9;

/// How many tokens the copies of a body may have, with those of the loops inside it.
const MOST_TOKENS: usize = 1200;

/// The value of a small integer literal without a suffix.
fn open_literal(expr: &Expr) -> Option<usize> {
    let has_no_suffix = matches!(bare(expr), Expr::Lit(it) if it.lit.suffix().is_empty());
    syntax::as_position(expr).filter(|_| has_no_suffix)
}

fn literal(number: usize, at: &Expr) -> Expr {
    let number = syn::LitInt::new(&number.to_string(), syntax::span_of(at));
    syn::parse_quote!(#number)
}

/// What a body is like.
struct Survey<'e> {
    lowerer: &'e Lowerer<'e>,
    declared: Vec<&'e Ident>,
    /// The counters of the loops inside it.
    counters: Vec<&'e Ident>,
    /// The product of their lengths, or `None` if one is not short.
    repetitions: Option<usize>,
    /// What may be a subscript: one of a place, or an argument.
    subscripts: Vec<&'e Expr>,
    /// The places that end in a subscript.
    places: Vec<&'e Expr>,
}

fn is_part_of(place: &Expr, whole: &Expr) -> bool {
    std::iter::successors(Some(place), |part| syntax::place_base(part))
        .any(|part| std::ptr::eq(part, whole))
}

impl<'e> Visit<'e> for Survey<'e> {
    fn visit_expr(&mut self, expr: &'e Expr) {
        match expr {
            Expr::ForLoop(inner) => {
                let length = self
                    .lowerer
                    .short_items(&inner.expr)
                    .map(|items| items.len());
                self.repetitions = self
                    .repetitions
                    .zip(length)
                    .map(|(a, b)| a.saturating_mul(b));
                self.counters
                    .extend(syntax::bindings(&inner.pat).into_iter().map(|it| &it.ident));
            }
            // A literal cannot stand for a name that is a field's too.
            Expr::While(_) | Expr::Loop(_) | Expr::Struct(_) => self.repetitions = None,
            Expr::Index(index) => {
                if !self.places.iter().any(|place| is_part_of(place, expr)) {
                    self.places.push(expr);
                }
                self.subscripts.push(&index.index);
            }
            Expr::Call(syn::ExprCall { args, .. })
            | Expr::MethodCall(syn::ExprMethodCall { args, .. }) => self.subscripts.extend(args),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_pat_ident(&mut self, binding: &'e syn::PatIdent) {
        self.declared.push(&binding.ident);
        visit::visit_pat_ident(self, binding);
    }
}

/// Finds whether literals in place of some counters would all get the type that those have.
struct Typing<'e> {
    counters: Vec<&'e Ident>,
    is_kept: bool,
}

impl Typing<'_> {
    fn is_counter(&self, expr: &Expr) -> bool {
        as_name(expr).is_some_and(|name| self.counters.contains(&name))
    }

    /// Whether `expr` has a type that no literal decides.
    fn is_typed(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Binary(sum) => self.is_typed(&sum.left) || self.is_typed(&sum.right),
            other => !self.is_counter(other) && open_literal(other).is_none(),
        }
    }

    /// Visits an integer whose type its place gives.
    fn visit_typed(&mut self, expr: &Expr) {
        match bare(expr) {
            Expr::Binary(sum) if is_arithmetic(sum.op) => {
                self.visit_typed(&sum.left);
                self.visit_typed(&sum.right);
            }
            Expr::Tuple(tuple) => tuple.elems.iter().for_each(|it| self.visit_typed(it)),
            other if self.is_counter(other) => {}
            other => self.visit_expr(other),
        }
    }
}

impl Visit<'_> for Typing<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Index(index) => {
                self.visit_expr(&index.expr);
                self.visit_typed(&index.index);
            }
            Expr::Binary(sum) if is_arithmetic(sum.op) && self.is_typed(expr) => {
                self.visit_typed(expr)
            }
            Expr::Cast(cast) if self.is_counter(&cast.expr) => {}
            _ if self.is_counter(expr) => self.is_kept = false,
            _ => visit::visit_expr(self, expr),
        }
    }
}

/// Puts expressions in place of variables, and does the arithmetic of the literals that meet.
struct Substitution<'e>(Vec<(&'e Ident, &'e Expr)>);

impl VisitMut for Substitution<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some((_, value)) = self.0.iter().find(|it| Some(it.0) == as_name(expr)) {
            *expr = syn::parse_quote!((#value));
            return;
        }
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Binary(binary) = expr
            && let (Some(a), Some(b)) = (open_literal(&binary.left), open_literal(&binary.right))
            && let Some(number) = match binary.op {
                BinOp::Add(_) => Some(a + b),
                BinOp::Mul(_) => Some(a * b),
                _ => None,
            }
        {
            *expr = literal(number, expr);
        }
    }
}

impl Lowerer<'_> {
    /// Lowers `looping` once for each item, if it is a loop over neighbours.
    pub fn unrolled(&mut self, looping: &ExprForLoop) -> Option<()> {
        let around = self.builder.graph.loops[self.builder.level?].range?;
        let mut items = self
            .short_items(&looping.expr)
            .filter(|_| !self.source.leaves_out(NAME))?;
        let (block, pattern) = (&looping.body, &*looping.pat);
        let size = items.len() * syntax::count_tokens(block.to_token_stream());
        let mut survey = Survey {
            lowerer: self,
            declared: Vec::new(),
            counters: Vec::new(),
            repetitions: Some(1),
            subscripts: Vec::new(),
            places: Vec::new(),
        };
        (size <= MOST_TOKENS).then(|| survey.visit_block(block))?;
        let body: Expr = syn::parse_quote!(#block);
        let mut named = syntax::names_in(looping.expr.to_token_stream());
        named.extend(
            syntax::bindings(pattern)
                .into_iter()
                .map(|it| it.ident.clone()),
        );
        let is_fit = size.saturating_mul(survey.repetitions?) <= MOST_TOKENS
            && items.iter().all(|item| matched(pattern, item).is_some())
            && Copies::of_body(block) == Copies::Several
            && !syntax::jumps_out(&body)
            && !named.iter().any(|name| survey.declared.contains(&name))
            && has_one_hygiene(looping);
        let is_of_neighbours = match bare(&looping.expr) {
            Expr::Range(_) => self.shifts(looping, items.len(), survey, around.counter),
            _ => items.iter().all(|item| self.is_subscript(item)),
        };
        (is_fit && is_of_neighbours).then_some(())?;
        items.iter_mut().for_each(|item| self.evaluate_early(item));
        for item in &items {
            let mut copy = body.clone();
            Substitution(matched(pattern, item)?).visit_expr_mut(&mut copy);
            let copy = self.keep(copy);
            self.expression_statement(&copy);
        }
        Some(())
    }

    /// The items of a short range whose ends are literals or constants, or of a list.
    fn short_items(&self, source: &Expr) -> Option<Vec<Expr>> {
        let number = |end: &Expr| open_literal(end).or_else(|| self.value_of_constant(end));
        let items = match bare(source) {
            Expr::Array(list) => Vec::from_iter(list.elems.iter().cloned()),
            Expr::Range(range) => {
                let (start, end) = (number(range.start.as_ref()?)?, number(range.end.as_ref()?)?);
                let end = end + usize::from(matches!(range.limits, RangeLimits::Closed(_)));
                let numbers = (start..end).take(MOST_ITEMS + 1);
                numbers.map(|number| literal(number, source)).collect()
            }
            _ => return None,
        };
        (1..=MOST_ITEMS).contains(&items.len()).then_some(items)
    }

    /// Whether the counter of `looping`, or of a loop inside it, is added to `cell` in a subscript,
    /// and literals can stand for them.
    fn shifts(&self, looping: &ExprForLoop, items: usize, survey: Survey, cell: ValueId) -> bool {
        let own = syntax::bindings(&looping.pat)
            .into_iter()
            .map(|it| &it.ident);
        let mut typing = Typing {
            counters: own.chain(survey.counters).collect(),
            is_kept: true,
        };
        typing.visit_block(&looping.body);
        let is_shifted = |subscript: &&Expr| {
            let mut terms = Vec::new();
            additive_terms(subscript, &mut terms);
            terms.iter().any(|term| typing.is_counter(term))
                && terms.iter().any(|term| self.is_value(term, cell))
        };
        // Each would have a total of its own, and so many neither vectorise nor fit in registers.
        let is_active_weight = |place: &&Expr| {
            (self.root_variable(place)).is_some_and(|id| self.variables[id].active)
                && syntax::contains(place, |part| typing.is_counter(part))
                && !syntax::contains(place, |part| self.is_value(part, cell))
        };
        let copies = survey.repetitions.map_or(usize::MAX, |inner| inner * items);
        typing.is_kept
            && survey.subscripts.iter().any(is_shifted)
            && (copies <= MOST_ITEMS || !survey.places.iter().any(is_active_weight))
    }

    fn is_value(&self, expr: &Expr, value: ValueId) -> bool {
        let variable = as_name(expr).and_then(|name| self.resolve(name));
        variable.is_some_and(|id| self.variables[id].storage == Storage::Fixed(value))
    }

    /// Whether `item` is an integer whose type a variable decides, or a tuple of such.
    fn is_subscript(&mut self, item: &Expr) -> bool {
        if let Expr::Tuple(tuple) = item {
            return tuple.elems.iter().all(|part| self.is_subscript(part));
        }
        let item = self.keep(item.clone());
        let has_variable = syntax::contains(&item, |part| self.root_variable(part).is_some());
        has_variable && self.type_of(&item) == Ty::Int
    }
}

/// Names are compared by their spelling, which a macro could make mean two variables.
fn has_one_hygiene(looping: &ExprForLoop) -> bool {
    let names = syntax::names_in(looping.to_token_stream());
    let mut contexts = names.iter().map(|name| syntax::hygiene(name.span()));
    let first = contexts.next();
    contexts.all(|context| Some(context) == first)
}

/// What a subscript, or each part of a tuple of them, adds up.
fn additive_terms<'e>(expr: &'e Expr, terms: &mut Vec<&'e Expr>) {
    match bare(expr) {
        Expr::Binary(sum) if is_additive(sum.op) => {
            additive_terms(&sum.left, terms);
            additive_terms(&sum.right, terms);
        }
        Expr::Tuple(tuple) => tuple.elems.iter().for_each(|it| additive_terms(it, terms)),
        term => terms.push(term),
    }
}
