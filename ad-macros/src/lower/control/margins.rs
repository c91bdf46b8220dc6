//! What is known of a counter that keeps away from the [edges](super::edges) of its range.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Expr, ExprIf, ExprRange, RangeLimits, Stmt, UnOp};

use crate::ir::{Ty, ValueId, VariableId};
use crate::lower::Lowerer;
use crate::lower::infer::simple_tail;
use crate::lower::state::facts::{Fact, Key};
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::Storage;
use crate::lower::syntax::{self, as_name, as_position, bare, span_of};

/// The most iterations at an edge.
const WIDEST: u8 = 4;

/// A range of literals that is shorter than this is all edges.
const SHORTEST: i32 = 16;

/// How many iterations at each end are not in the interior.
#[derive(Clone, Copy)]
pub struct Margins {
    pub first: usize,
    pub last: usize,
}

/// `base + offset`, where the base has one value while its variable is in scope.
struct Bound {
    base: Option<(String, Option<VariableId>)>,
    offset: i32,
}

/// A loop from a literal up to a [`Bound`].
pub struct Axis {
    pub site: Key,
    pub span: Span,
    depth: usize,
    first_variable: VariableId,
    start: i32,
    /// One past the last value.
    end: Bound,
    pub counter: Option<ValueId>,
    pub margins: Margins,
    /// Whether the code that is being lowered is its interior.
    pub is_interior: bool,
    /// Of an outer loop, the user's `bool` that says if this iteration is in its interior.
    pub is_inside: Option<TokenStream>,
    /// The margins, of this loop or of outer ones, that would decide something in its body.
    pub wanted: Vec<(Key, Fact)>,
}

/// A comparison's value in the interior, and the margins that it takes, by their axes.
struct Decision {
    holds: bool,
    needs: Vec<(usize, Fact)>,
}

/// `expr` as something plus a small literal.
fn less_literal(expr: &Expr) -> (&Expr, i32) {
    let literal = |expr| as_position(expr).map(|number| number as i32);
    match bare(expr) {
        Expr::Binary(sum) => match (sum.op, literal(&sum.right)) {
            (BinOp::Add(_), Some(term)) => (bare(&sum.left), term),
            (BinOp::Sub(_), Some(term)) => (bare(&sum.left), -term),
            _ => (bare(expr), 0),
        },
        other => (other, 0),
    }
}

/// The orders of two values for which `op` holds: less, equal and greater.
fn orders(op: BinOp) -> Option<[bool; 3]> {
    Some(match op {
        BinOp::Lt(_) => [true, false, false],
        BinOp::Le(_) => [true, true, false],
        BinOp::Eq(_) => [false, true, false],
        BinOp::Ne(_) => [true, false, true],
        BinOp::Ge(_) => [false, true, true],
        BinOp::Gt(_) => [false, false, true],
        _ => return None,
    })
}

fn ends_in_jump(block: &syn::Block) -> bool {
    let last = block.stmts.last();
    matches!(
        last,
        Some(Stmt::Expr(Expr::Continue(_) | Expr::Return(_), _))
    )
}

impl Lowerer<'_> {
    pub fn axis(&mut self, range: &ExprRange, span: Span) -> Option<Axis> {
        let start = as_position(range.start.as_ref()?)? as i32;
        let mut end = self.bound(range.end.as_ref()?)?;
        end.offset += i32::from(matches!(range.limits, RangeLimits::Closed(_)));
        let site = Key::of_site(span);
        let widest = |side: fn(u8) -> Fact| {
            let found = (1..=WIDEST).rfind(|&width| self.facts.holds(site, side(width)));
            found.map_or(0, usize::from)
        };
        let is_long = end.base.is_some() || end.offset - start >= SHORTEST;
        (is_long && !self.source.leaves_out(super::edges::NAME)).then(|| Axis {
            site,
            span,
            depth: self.builder.graph.depth,
            first_variable: self.variables.next_id(),
            start,
            end,
            counter: None,
            margins: Margins {
                first: widest(Fact::FirstMargin),
                last: widest(Fact::LastMargin),
            },
            is_interior: false,
            is_inside: None,
            wanted: Vec::new(),
        })
    }

    /// Those around this point in the current graph, from the innermost out.
    pub fn axes(&self) -> impl Iterator<Item = &Axis> {
        let all = self.scopes.axes.iter().rev();
        all.take_while(|axis| axis.depth == self.builder.graph.depth)
    }

    fn bound(&mut self, expr: &Expr) -> Option<Bound> {
        if let Some(number) = as_position(expr) {
            let offset = number as i32;
            return Some(Bound { base: None, offset });
        }
        let (base, offset) = less_literal(expr);
        let place = match base {
            Expr::MethodCall(call) if call.method == "len" => {
                self.type_of_place(&call.receiver).element()?;
                &call.receiver
            }
            Expr::Path(path) if self.root_variable(base).is_none() => {
                let is_constant = syntax::is_constant_name(syntax::last_segment(&path.path));
                let base = Some((base.to_token_stream().to_string(), None));
                return is_constant.then_some(Bound { base, offset });
            }
            _ => (self.type_of(base) == Ty::Int).then_some(base)?,
        };
        let root = self.unchanging_root(place)?;
        let base = Some((base.to_token_stream().to_string(), Some(root)));
        Some(Bound { base, offset })
    }

    /// The variable that cannot change, if `place` is that or a declared field of it.
    fn unchanging_root(&mut self, place: &Expr) -> Option<VariableId> {
        let Expr::Field(field) = bare(place) else {
            let id = self.resolve(as_name(place)?)?;
            let variable = &self.variables[id];
            return (!variable.is_writable() && !variable.ty.is_speculative()).then_some(id);
        };
        let whole = self.type_of(&field.base);
        let Ty::Struct(record) = whole.peeled() else {
            return None;
        };
        record.field(&field.member)?;
        self.unchanging_root(&field.base)
    }

    /// The position among [`axes`](Self::axes) of the loop whose counter `expr` names.
    fn axis_counted_by(&self, expr: &Expr) -> Option<usize> {
        let id = self.resolve(as_name(expr)?)?;
        let variable = &self.variables[id];
        let (Storage::Fixed(value), Ty::Int) = (variable.storage, &variable.ty) else {
            return None;
        };
        (self.axes()).position(|axis| axis.counter == Some(value) && axis.first_variable <= id)
    }

    /// Decides `counter + literal` against `bound`, where `holds` is as [`orders`] gives it.
    fn compare(&mut self, moving: &Expr, holds: [bool; 3], bound: &Expr) -> Option<Decision> {
        let (counter, ahead) = less_literal(moving);
        let (position, bound) = (self.axis_counted_by(counter)?, self.bound(bound)?);
        let (axis, [less, equal, greater]) = (self.axes().nth(position)?, holds);
        let decision = |holds, side: fn(u8) -> Fact, width: i32| {
            let width = u8::try_from(width.max(0)).ok().filter(|&it| it <= WIDEST)?;
            let needs = vec![(position, side(width))];
            Some(Decision { holds, needs })
        };
        // Neither side can overflow then, unless the interior is empty.
        let is_in_range = ahead >= 0 && (bound.base.is_none() || bound.offset <= 0);
        let to_end = axis.end.offset - bound.offset + ahead - i32::from(less == equal);
        let from_start = bound.offset - axis.start + i32::from(greater != equal);
        let below = (is_in_range && bound.base == axis.end.base)
            .then(|| decision(less, Fact::LastMargin, to_end));
        let above = || {
            (ahead == 0 && bound.base.is_none())
                .then(|| decision(greater, Fact::FirstMargin, from_start))?
        };
        below.flatten().or_else(above)
    }

    fn decide(&mut self, condition: &Expr) -> Option<Decision> {
        let binary = match bare(condition) {
            Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => {
                let Decision { holds, needs } = self.decide(&not.expr)?;
                let holds = !holds;
                return Some(Decision { holds, needs });
            }
            Expr::Binary(binary) => binary,
            _ => return None,
        };
        if let Some(holds @ [less, equal, greater]) = orders(binary.op) {
            return (self.compare(&binary.left, holds, &binary.right))
                .or_else(|| self.compare(&binary.right, [greater, equal, less], &binary.left));
        }
        let settles = match binary.op {
            BinOp::And(_) => false,
            BinOp::Or(_) => true,
            _ => return None,
        };
        let left = self.decide(&binary.left)?;
        if left.holds == settles {
            return Some(left);
        }
        let mut right = self.decide(&binary.right)?;
        right.needs.extend(left.needs);
        Some(right)
    }

    /// Whether this is an interior with the margins for `decision`. If not, its loop hears of them.
    fn is_assured(&mut self, decision: &Decision) -> bool {
        let needs = &decision.needs;
        let axes = Vec::from_iter(self.axes());
        let is_met = |&(position, margin): &(usize, Fact)| {
            let axis = axes[position];
            let (needed, kept) = match margin {
                Fact::FirstMargin(width) => (width, axis.margins.first),
                Fact::LastMargin(width) => (width, axis.margins.last),
                _ => unreachable!("only margins are needed"),
            };
            let is_kept = axis.is_interior || axis.is_inside.is_some();
            needed == 0 || is_kept && usize::from(needed) <= kept
        };
        if axes[0].is_interior && needs.iter().all(is_met) {
            return true;
        }
        let wanted = Vec::from_iter(needs.iter().map(|&(at, margin)| (axes[at].site, margin)));
        let innermost = self.scopes.axes.last_mut().expect("it has a counter");
        innermost.wanted.extend(wanted);
        false
    }

    /// Lowers `expr`, if it is a branch or a clamp that is simpler in this interior.
    pub fn in_interior(&mut self, expr: &Expr, expect: &Expect) -> Option<Operand> {
        self.axes().next()?;
        if let Expr::If(branch) = expr {
            return self.one_arm(branch, expect);
        }
        let (condition, simpler) = self.unclamped(expr)?;
        let condition = self.keep(syn::parse_quote!(#condition));
        let decision = self.decide(&condition).filter(|it| it.holds)?;
        (self.is_assured(&decision)).then(|| self.made_up(simpler, expect))
    }

    /// The condition under which a clamp or a remainder of a counter does nothing, and what is left.
    fn unclamped(&self, expr: &Expr) -> Option<(TokenStream, TokenStream)> {
        let moves = |expr| self.axis_counted_by(less_literal(expr).0).is_some();
        let here = span_of(expr);
        match expr {
            Expr::MethodCall(call) if moves(&call.receiver) && call.args.len() == 1 => {
                let (moving, limit) = (&call.receiver, &call.args[0]);
                let less = quote_spanned!(here=> #moving - (#limit));
                match call.method.to_string().as_str() {
                    "min" => Some((quote!(#moving <= (#limit)), quote!(#moving))),
                    "max" => Some((quote!(#moving >= (#limit)), quote!(#moving))),
                    "saturating_sub" => Some((quote!(#moving >= (#limit)), less)),
                    _ => None,
                }
            }
            Expr::Binary(rest) if matches!(rest.op, BinOp::Rem(_)) => {
                let (moving, period) = (&rest.left, &rest.right);
                if moves(moving) {
                    return Some((quote!(#moving < (#period)), quote!(#moving)));
                }
                // `(i + n - 1) % n`
                let (Expr::Binary(sum), back @ ..0) = less_literal(moving) else {
                    return None;
                };
                let (counter, back) = (&sum.left, syn::Index::from(-back as usize));
                let is_period = |term: &Expr| {
                    term.to_token_stream().to_string() == period.to_token_stream().to_string()
                };
                let is_sum = matches!(sum.op, BinOp::Add(_)) && as_name(counter).is_some();
                (is_sum && moves(counter) && is_period(&sum.right)).then(|| {
                    let condition = quote!(#counter >= #back && #counter < (#period));
                    (condition, quote_spanned!(here=> #counter - #back))
                })
            }
            _ => None,
        }
    }

    /// Lowers the arm that runs. The other stays as dead code, since rustc infers types from it.
    fn one_arm(&mut self, branch: &ExprIf, expect: &Expect) -> Option<Operand> {
        let (condition, yes, span) = (&branch.cond, &branch.then_branch, branch.if_token.span);
        let no = branch.else_branch.as_ref().map(|(_, other)| &**other);
        let may_jump = |arm: &Expr| match arm {
            Expr::Block(arm) if ends_in_jump(&arm.block) => false,
            _ => syntax::jumps_out(arm),
        };
        let decision = self.decide(condition)?;
        let yes = self.keep(syn::parse_quote!(#yes));
        let nothing = self.keep(syn::parse_quote!(()));
        let arms = [no.unwrap_or(&nothing), &yes];
        let has_let = syntax::contains(condition, |part| matches!(part, Expr::Let(_)));
        if has_let || arms.into_iter().any(may_jump) || !self.is_assured(&decision) {
            return None;
        }
        let [mut live, dead] = [decision.holds, !decision.holds].map(|it| arms[usize::from(it)]);
        // In braces, a subscript would be left as it is.
        if let Expr::Block(braced) = live
            && let Some(tail) = simple_tail(&braced.block)
            && self.type_of(tail) == Ty::Int
        {
            live = tail;
        }
        if arms.into_iter().any(syntax::jumps_out) {
            return Some(self.expr(live, expect));
        }
        let (name, option) = (self.temporary(span), quote!(::core::option::Option));
        let skipped = quote!(loop {}; let _ = #condition; #option::Some(#dead));
        let skipped = quote!(let #name = if false { #skipped } else { #option::None };);
        // Inference goes in the order of the source.
        let (before, after) = match decision.holds {
            true => (TokenStream::new(), skipped),
            false => (skipped, TokenStream::new()),
        };
        self.builder.plain(before, span);
        let value = self.expr(live, expect);
        let tokens = &value.tokens;
        let tokens = quote!({ #after match #name { #option::Some(#name) => #name, _ => #tokens } });
        let whole = self.hold(Operand::constant(tokens, Ty::Unknown, span), expect);
        Some(self.coerced(value.moved_to(whole.tokens), expect))
    }
}
