//! Where temporaries are dropped. Lowering names each with a `let`, which lasts to the end of its
//! block, so each statement gets a block of its own. Code that stays as it is written keeps its
//! temporaries as long by becoming the scrutinee of a `match`.

use std::rc::Rc;

use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::{Expr, ExprMethodCall, Pat};

use crate::ir::Op;
use crate::lower::call::arguments::as_closure;
use crate::lower::infer::is_comparison;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::{self, bare, constructs, last_segment, span_of};
use crate::lower::{Lowerer, vocabulary};

/// The operands of `expr` whose temporaries a `let` of it may keep alive, if it has such a form.
pub fn extending_operands(expr: &mut Expr) -> Option<Vec<&mut Expr>> {
    Some(match expr {
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. }) => vec![expr],
        Expr::Tuple(tuple) => tuple.elems.iter_mut().collect(),
        Expr::Array(array) => array.elems.iter_mut().collect(),
        Expr::Struct(record) => record
            .fields
            .iter_mut()
            .map(|field| &mut field.expr)
            .collect(),
        Expr::Call(call) if constructs(call) => call.args.iter_mut().collect(),
        _ => return None,
    })
}

/// What a place is a part of.
pub fn root_of(mut place: &Expr) -> &Expr {
    while let Some(base) = syntax::place_base(place) {
        place = base;
    }
    place
}

/// Whether a `let` of `expr` may keep a temporary alive, by borrowing it.
pub fn extends(expr: &Expr) -> bool {
    let tail = |block: &syn::Block| syntax::tail(block).is_some_and(extends);
    match bare(expr) {
        Expr::Reference(reference) => syntax::as_name(root_of(&reference.expr)).is_none(),
        Expr::Macro(call) => {
            let name = last_segment(&call.mac.path).to_string();
            name != "vec" && !vocabulary::is_diverging_macro(&name)
        }
        Expr::Cast(cast) => extends(&cast.expr),
        Expr::Tuple(tuple) => tuple.elems.iter().any(extends),
        Expr::Array(array) => array.elems.iter().any(extends),
        Expr::Struct(record) => record.fields.iter().any(|field| extends(&field.expr)),
        Expr::Call(call) => constructs(call) && call.args.iter().any(extends),
        Expr::Block(block) => tail(&block.block),
        Expr::If(branch) => {
            tail(&branch.then_branch) || branch.else_branch.iter().any(|other| extends(&other.1))
        }
        Expr::Match(branch) => branch.arms.iter().any(|arm| extends(&arm.body)),
        _ => false,
    }
}

impl Lowerer<'_> {
    /// The value of a `let`. Its temporaries die with the statement, unless the `let` extends them.
    pub fn initialiser(&mut self, expr: &Expr, expect: &Expect) -> Operand {
        let is_constant = !self.must_take_apart(expr) && !self.reads_text(expr);
        match bare(expr) {
            part if is_constant
                && (matches!(part, Expr::MethodCall(_) | Expr::Call(_))
                    || (extends(part) && has_inner_call(part)))
                && !self.type_of(expr).is_primitive() =>
            {
                self.note_changes_by(expr);
                let ty = self.type_of(expr);
                Operand::constant(expr.to_token_stream(), ty, span_of(expr))
            }
            _ if extends(expr) => {
                let expr = self.with_operands_scoped(expr);
                self.expr(&expr, expect)
            }
            // Blocks and branches have scopes of their own already.
            Expr::Block(_) | Expr::Closure(_) | Expr::Loop(_) => self.expr(expr, expect),
            Expr::If(branch) if !matches!(*branch.cond, Expr::Let(_)) => self.expr(expr, expect),
            part if matches!(part, Expr::Binary(_)) || syntax::has_call(expr) => {
                self.in_scope(expect, span_of(expr), |this| this.expr(expr, expect))
            }
            _ => self.expr(expr, expect),
        }
    }

    /// Evaluates a constant now, and keeps its temporaries to the end of the statement.
    pub fn hold_with_temporaries(&mut self, operand: Operand, expect: &Expect) -> Operand {
        if !self.builder.nest() {
            return self.hold(operand, expect);
        }
        let (name, tokens) = (self.temporary(operand.span), &operand.tokens);
        let coercion = (expect.written.iter()).map(|ty| quote!(::core::convert::identity::<#ty>));
        let scrutinee = quote!(#(#coercion)* (#tokens));
        self.builder
            .effect(Op::Hold(name.clone()), scrutinee, operand.span);
        operand.moved_to(name.into_token_stream())
    }

    /// `expr`, with braces around each operand whose temporaries a `let` of it would not keep.
    pub fn with_operands_scoped(&mut self, expr: &Expr) -> Rc<Expr> {
        let mut scoped = expr.clone();
        scope_operands(&mut scoped, Position::Place);
        self.keep(scoped)
    }
}

/// Whether `let pattern = value` may drop or dereference a part that borrows a temporary, which must
/// then live until the pattern has matched.
pub fn may_outlive_a_borrow(pattern: &Pat, value: &Expr) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_pat(&mut self, part: &Pat) {
            self.0 |= matches!(part, Pat::Wild(_) | Pat::Rest(_) | Pat::Reference(_));
            visit::visit_pat(self, part);
        }
    }
    let mut drops_a_part = Search(false);
    drops_a_part.visit_pat(pattern);
    // A `ref` keeps the whole value alive.
    let mut bindings = syntax::bindings(pattern).into_iter();
    drops_a_part.0
        && !matches!(pattern, Pat::Type(_))
        && bindings.all(|binding| binding.by_ref.is_none())
        && !syntax::is_place(value)
        && !extends(value)
        && has_inner_call(value)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    /// Braces would move a place out of what holds it.
    Place,
    Value,
}

/// Whether a `let` of `expr` cannot have braces around its whole value.
pub fn is_scoped_in_parts(expr: &Expr) -> bool {
    let is_literal = matches!(
        bare(expr),
        Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_)
    ) || matches!(bare(expr), Expr::Call(call) if constructs(call));
    extends(expr) || is_literal && has_closure(expr)
}

fn scope_operands(expr: &mut Expr, position: Position) {
    let inner = match bare(expr) {
        Expr::Reference(_) => Position::Place,
        _ if matches!(expr, Expr::Paren(_) | Expr::Group(_)) => position,
        _ => Position::Value,
    };
    let can_move = match syntax::place_base(expr) {
        // One that starts from a variable may be a `&mut` to reborrow.
        Some(base) => position == Position::Value && !syntax::is_place(root_of(base)),
        None => as_closure(expr).is_none() && !extends(expr),
    };
    // The temporaries of all its parts die together.
    let is_whole = can_move && inner == Position::Value && !has_closure(expr);
    if !is_whole && let Some(operands) = extending_operands(expr) {
        for operand in operands {
            scope_operands(operand, inner);
        }
    } else if can_move && has_inner_call(expr) {
        *expr = syn::parse_quote_spanned!(span_of(expr)=> { #expr });
    }
}

/// Whether some part of `expr` is a call, whose result may have a destructor.
pub fn has_inner_call(expr: &Expr) -> bool {
    let whole = bare(expr);
    syntax::contains(whole, |part| {
        !std::ptr::eq(part, whole)
            && matches!(
                part,
                Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_) | Expr::Struct(_)
            )
    })
}

/// Braces would hide from such a closure the signature that its place gives it.
fn has_closure(expr: &Expr) -> bool {
    syntax::contains(expr, |part| matches!(part, Expr::Closure(_)))
}

/// The operands that `expr` may only borrow, and that no variable holds.
fn borrowed_temporaries(expr: &Expr) -> impl Iterator<Item = &Expr> {
    let operands = match expr {
        Expr::MethodCall(call) => [Some(&*call.receiver), None],
        Expr::Reference(reference) => [Some(&*reference.expr), None],
        Expr::Match(branch) => [Some(&*branch.expr), None],
        Expr::Binary(binary) if is_comparison(binary.op) => {
            [Some(&*binary.left), Some(&*binary.right)]
        }
        _ => [syntax::place_base(expr), None],
    };
    operands.into_iter().flatten().filter(|it| is_built(it))
}

fn is_built(operand: &Expr) -> bool {
    let is_held = syntax::is_place(operand);
    !is_held && !matches!(bare(operand), Expr::Path(_) | Expr::Lit(_) | Expr::Range(_))
}

/// Whether `expr` may only borrow something that it builds. That lives to the end of the statement,
/// where its destructor may change what other code reads.
pub fn leaves_temporaries(expr: &Expr) -> bool {
    syntax::contains(expr, |part| {
        matches!(part, Expr::Macro(_)) || borrowed_temporaries(part).next().is_some()
    })
}

/// Finds the temporaries that an expression leaves.
#[derive(Default)]
struct Temporaries<'e> {
    found: Vec<&'e Expr>,
    /// Whether there may be others, in code with variables of its own.
    has_more: bool,
}

impl<'e> Visit<'e> for Temporaries<'e> {
    fn visit_expr(&mut self, expr: &'e Expr) {
        match expr {
            Expr::Closure(_) | Expr::ForLoop(_) | Expr::Loop(_) | Expr::While(_) => {}
            Expr::Block(_) | Expr::If(_) | Expr::Macro(_) | Expr::Match(_) | Expr::Unsafe(_) => {
                self.has_more |= leaves_temporaries(expr)
            }
            _ => {
                self.found.extend(borrowed_temporaries(expr));
                visit::visit_expr(self, expr);
            }
        }
    }
}

impl Lowerer<'_> {
    /// Whether `expr` leaves a temporary that may have a destructor.
    pub fn leaves_destructors(&mut self, expr: &Expr) -> bool {
        let mut left = Temporaries::default();
        left.visit_expr(expr);
        left.has_more || (left.found.iter()).any(|it| self.type_of(it).may_have_destructor())
    }

    /// The same for an iterator, whose adaptors take their receivers by value.
    pub fn chain_leaves_destructors(&mut self, chain: &Expr) -> bool {
        match bare(chain) {
            Expr::MethodCall(call) if self.is_iterator(chain) => {
                let base = &call.receiver;
                let is_borrowed = is_built(base) && !self.is_iterator(base);
                is_borrowed && self.type_of(base).may_have_destructor()
                    || self.operands_leave_destructors(call)
            }
            other => self.leaves_destructors(other),
        }
    }

    pub fn operands_leave_destructors(&mut self, call: &ExprMethodCall) -> bool {
        let mut operands = std::iter::once(&*call.receiver).chain(&call.args);
        operands.any(|operand| self.chain_leaves_destructors(operand))
    }

    /// Lowers the loop that `call` becomes: in braces, unless temporaries must outlast it.
    pub fn in_scope_of_loop(
        &mut self,
        call: &ExprMethodCall,
        expect: &Expect,
        inside: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        if !self.operands_leave_destructors(call) {
            return self.in_scope(expect, call.method.span(), inside);
        }
        match self.scoped(inside) {
            result if result.tokens.to_string() == "()" => result,
            result => self.hold(result, expect),
        }
    }
}
