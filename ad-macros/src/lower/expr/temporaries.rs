//! Where temporaries are dropped. Lowering names each with a `let`, which lasts to the end of its
//! block, so each statement gets a block of its own. Code that stays as it is written keeps its
//! temporaries as long by becoming the scrutinee of a `match`.

use std::rc::Rc;

use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::{Expr, Pat};

use crate::ir::Op;
use crate::lower::call::arguments::as_closure;
use crate::lower::infer::is_comparison;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::syntax::{self, bare, constructs, last_segment, span_of};
use crate::lower::{Lowerer, vocabulary};

/// The operands of `expr` whose temporaries a `let` of it may keep alive, if it has such a form.
fn extending_operands(expr: &mut Expr) -> Option<Vec<&mut Expr>> {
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
fn root_of(mut place: &Expr) -> &Expr {
    while let Some(base) = syntax::place_base(place) {
        place = base;
    }
    place
}

/// Whether a `let` of `expr` may keep a temporary alive, by borrowing it.
fn extends(expr: &Expr) -> bool {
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

/// Whether `expr` may only borrow something that it builds. That lives to the end of the statement,
/// where its destructor may change what other code reads.
pub fn leaves_temporaries(expr: &Expr) -> bool {
    let is_built = |operand: &Expr| {
        let is_held = syntax::is_place(operand);
        !is_held && !matches!(bare(operand), Expr::Path(_) | Expr::Lit(_) | Expr::Range(_))
    };
    syntax::contains(expr, |part| match part {
        Expr::MethodCall(call) => is_built(&call.receiver),
        Expr::Reference(reference) => is_built(&reference.expr),
        Expr::Match(branch) => is_built(&branch.expr),
        Expr::Binary(binary) if is_comparison(binary.op) => {
            is_built(&binary.left) || is_built(&binary.right)
        }
        Expr::Macro(_) => true,
        _ => syntax::place_base(part).is_some_and(is_built),
    })
}
