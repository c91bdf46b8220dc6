//! Iterator chains as loops: `xs.iter().map(|x| ..).sum()` becomes a `for` with the closure's body
//! inside, which the loop passes then see. Chains of other forms go through the runtime's rules.

use std::rc::Rc;

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprMethodCall};

use super::building::variable;
use super::sources::{Before, SLICE_METHODS};
use crate::ir::{Ty, VariableId, Width};
use crate::lower::call::predicate::ClosureRole;
use crate::lower::call::spellings;
use crate::lower::control::looping::{Head, Iteration, Pulling};
use crate::lower::infer::{simple_tail, turbofish_type};
use crate::lower::state::facts::{Fact, Key};
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::Mutability;
use crate::lower::syntax::{self, as_name, bare, last_segment};
use crate::lower::{Lowerer, vocabulary};

/// An adaptor whose closure is written into the loop.
enum Stage {
    Map(Rc<Expr>),
    Filter(Rc<Expr>),
}

/// Whether the items may be tuples with a part that is not differentiable. A `Vec` of those has no
/// canonical shadow to push them to, so the runtime's rule must collect them.
fn may_be_partly_foreign(element: &Ty, chain: &Expr) -> bool {
    match (element, bare(chain)) {
        (Ty::Tuple(parts), _) => parts.iter().any(|part| part.peeled().is_opaque()),
        (Ty::Unknown, Expr::MethodCall(call)) => match call.args.last().map(bare) {
            Some(Expr::Closure(closure)) => matches!(bare(&closure.body), Expr::Tuple(_)),
            _ => call.method == "zip",
        },
        _ => false,
    }
}

impl<'s> Lowerer<'s> {
    /// Whether `expr` is surely an iterator, whose `map` is not that of an `Option` or a matrix.
    pub fn is_iterator(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Range(_) => true,
            parallel if self.is_parallel(parallel) => false,
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                vocabulary::starts_iteration(&name)
                    || (vocabulary::continues_iteration(&name) && self.is_iterator(&call.receiver))
            }
            Expr::Call(call) => {
                matches!(bare(&call.func), Expr::Path(path) if last_segment(&path.path) == "zip")
            }
            _ => false,
        }
    }

    /// Whether `chain` is spelled as one of rayon's, or goes on from a variable that is.
    pub fn is_parallel(&self, chain: &Expr) -> bool {
        let mut start = bare(chain);
        while let Expr::MethodCall(call) = start
            && let name = call.method.to_string()
            && (vocabulary::starts_iteration(&name) || vocabulary::continues_iteration(&name))
        {
            start = bare(&call.receiver);
        }
        let variable = as_name(start).and_then(|name| self.resolve(name));
        spellings::use_of_rayon(bare(chain)).is_some()
            || variable.is_some_and(|id| self.facts.holds(self.variables[id].key, Fact::Parallel))
    }

    /// The last argument of `call`, if it is a closure of this arity that can be written in place.
    pub(super) fn inlinable(&mut self, call: &ExprMethodCall, arity: usize) -> Option<Rc<Expr>> {
        let closure = self
            .callback(call)
            .or_else(|| Some(self.keep(bare(call.args.last()?).clone())))?;
        let Expr::Closure(inner) = &*closure else {
            return None;
        };
        (inner.inputs.len() == arity && self.can_inline(inner)).then_some(closure)
    }

    pub(super) fn apply(
        &mut self,
        closure: &Expr,
        arguments: Vec<Operand>,
        expect: &Expect,
        borrows: (Key, &[VariableId]),
    ) -> Operand {
        let Expr::Closure(closure) = closure else {
            unreachable!("checked by `inlinable`")
        };
        self.inline(closure, arguments, expect, borrows)
    }

    pub fn iterate_chain(
        &mut self,
        chain: &Expr,
        head: &Head,
        before: Before<'_, 's>,
        iteration: Iteration<'_, 's>,
    ) {
        self.iterate_expecting(chain, head, &Expect::any(), before, iteration);
    }

    /// Lowers a loop over `chain`, whose items are as `expect` says.
    pub(super) fn iterate_expecting(
        &mut self,
        chain: &Expr,
        head: &Head,
        expect: &Expect,
        before: Before<'_, 's>,
        iteration: Iteration<'_, 's>,
    ) {
        let (mut stages, mut source, mut head) = (Vec::new(), chain, head.clone());
        while let Expr::MethodCall(call) = bare(source)
            && self.is_iterator(&call.receiver)
            && (call.method == "map" || call.method == "filter")
            && let Some(closure) = self.inlinable(call, 1)
        {
            stages.insert(
                0,
                if call.method == "map" {
                    Stage::Map(closure)
                } else {
                    Stage::Filter(closure)
                },
            );
            (source, head.first_method) = (&call.receiver, Some(call.method.clone()));
        }
        let head = &head;
        let (site, lenders) = (Key::of_site(head.span), self.lenders(source));
        let mut staged = |this: &mut Self, mut item: Operand, target: usize| {
            for (index, stage) in stages.iter().enumerate() {
                item = match stage {
                    Stage::Map(closure) if index + 1 == stages.len() => {
                        this.apply(closure, vec![item], expect, (site, &lenders))
                    }
                    Stage::Map(closure) => {
                        this.apply(closure, vec![item], &Expect::any(), (site, &lenders))
                    }
                    Stage::Filter(closure) => this.filter(closure, item, target, site),
                };
            }
            iteration(this, item, target);
        };
        let filters = stages.iter().any(|stage| matches!(stage, Stage::Filter(_)));
        let mut before = |this: &mut Self, iterations: &TokenStream| {
            if !filters {
                before(this, iterations)
            }
        };
        if self
            .iterate_nest(source, head, &mut staged)
            .or_else(|| self.iterate_range(source, head, &mut before, &mut staged))
            .or_else(|| self.iterate_slices(source, head, &mut before, &mut staged))
            .is_none()
        {
            self.iterate_any(source, head, &mut staged);
        }
    }

    /// Lowers a loop over `outer.flat_map(|item| inner)` as one loop inside another. Nothing leaves
    /// the loop of a consumer early.
    fn iterate_nest(
        &mut self,
        chain: &Expr,
        head: &Head,
        iteration: Iteration<'_, 's>,
    ) -> Option<()> {
        let Expr::MethodCall(call) = bare(chain) else {
            return None;
        };
        if call.method != "flat_map"
            || head.pulling != Pulling::ByFold
            || !self.is_iterator(&call.receiver)
        {
            return None;
        }
        let closure = self.inlinable(call, 1)?;
        let Expr::Closure(closure) = &*closure else {
            unreachable!("checked by `inlinable`")
        };
        let items = match bare(&closure.body) {
            Expr::Block(body) if body.label.is_none() => simple_tail(&body.block)?,
            other => other,
        };
        // The closure's variables and temporaries stay alive around the code that takes its items.
        let hides = syntax::bindings(&closure.inputs[0]).into_iter();
        if !self.is_iterator(items)
            || syntax::jumps_out(items)
            || self.chain_leaves_destructors(items)
            || self.may_own_destructor(&call.receiver)
            || hides
                .into_iter()
                .any(|it| self.resolve(&it.ident).is_some() || !self.is_bound_only(&it.ident))
        {
            return None;
        }
        let outer = Head::of_chain(call);
        let inner = Head {
            first_method: None,
            ..head.clone()
        };
        let (site, lenders) = (Key::of_site(outer.span), self.lenders(&call.receiver));
        self.iterate_chain(
            &call.receiver,
            &outer,
            &mut |_, _| {},
            &mut |this, item, _| {
                this.bind_item(&closure.inputs[0], item, site, &lenders);
                this.iterate_chain(items, &inner, &mut |_, _| {}, iteration);
            },
        );
        Some(())
    }

    /// Whether the items of `chain` may be more than references and numbers.
    fn may_own_destructor(&mut self, chain: &Expr) -> bool {
        match bare(chain) {
            _ if !self.item_type(chain).may_have_destructor() => false,
            Expr::MethodCall(call) if call.method == "enumerate" || call.method == "zip" => {
                let mut sides = std::iter::once(&*call.receiver).chain(&call.args);
                sides.any(|side| self.may_own_destructor(side))
            }
            Expr::MethodCall(call) => !SLICE_METHODS.iter().any(|name| call.method == name),
            other => !matches!(other, Expr::Reference(_)),
        }
    }

    /// Whether `name` can mean nothing but a variable: no function is called by it.
    fn is_bound_only(&self, name: &Ident) -> bool {
        !self.source.has_captures && !self.scopes.called.contains(name)
    }

    /// Goes on with the loop's next iteration unless `item` passes.
    fn filter(&mut self, closure: &Expr, item: Operand, target: usize, site: Key) -> Operand {
        let item = self.hold(item, &Expect::any());
        let (tokens, span) = (&item.tokens, item.span);
        let test = if let Expr::Closure(closure) = closure
            && self.likely_observes(&closure.body)
        {
            // Calling the closure as it is lets a plain function decide.
            let closure = self.predicate(closure, ClosureRole::Decides, true);
            let runtime = crate::names::runtime(span);
            self.hold(
                Operand::constant(quote!(#runtime::decide(&#tokens, #closure)), Ty::Bool, span),
                &Expect::any(),
            )
        } else {
            let value = self.input(&item).value();
            let borrowed = Operand {
                value,
                ..Operand::constant(quote!(&#tokens), item.ty.clone().shared(), span)
            };
            self.apply(closure, vec![borrowed], &Expect::of(Ty::Bool), (site, &[]))
        };
        self.branch_on(
            test,
            &Expect::any(),
            &mut |_| Operand::unit(span),
            &mut |this| this.continue_to(target, span),
        );
        item
    }

    /// `rfold`, which is the `fold` of the reversed chain.
    pub fn fold_from_back(&mut self, call: &ExprMethodCall, expect: &Expect) -> Option<Operand> {
        let (chain, method, arguments) = (&call.receiver, &call.method, &call.args);
        (method == "rfold" && self.is_iterator(chain)).then(|| {
            self.made_up(
                quote_spanned!(method.span()=> #chain.rev().fold(#arguments)),
                expect,
            )
        })
    }

    /// Lowers the loop of a chain's consumer, in each of its versions.
    pub(super) fn versioned_chain(
        &mut self,
        call: &ExprMethodCall,
        accumulator: Option<&Ident>,
        lower: &mut dyn FnMut(&mut Self, &ExprMethodCall),
    ) {
        // Each version has braces of its own.
        if self.operands_leave_destructors(call) {
            return lower(self, call);
        }
        let whole = self.keep(Expr::MethodCall(call.clone()));
        self.versioned(
            &whole,
            accumulator,
            call.method.span(),
            &mut |this, expr| match expr {
                Expr::MethodCall(call) => lower(this, call),
                _ => unreachable!("only names are rewritten"),
            },
        );
    }

    /// Lowers `sum`, `product`, `fold`, `for_each` or `collect` as a loop, if the types allow it.
    pub fn consume_chain(&mut self, call: &ExprMethodCall, expect: &Expect) -> Option<Operand> {
        let (name, span, chain) = (call.method.to_string(), call.method.span(), &*call.receiver);
        let consumers = ["sum", "product", "fold", "for_each", "collect"];
        if !consumers.contains(&name.as_str()) || !self.is_iterator(chain) {
            return None;
        }
        let result = turbofish_type(call)
            .filter(|_| name != "fold")
            .map_or_else(|| expect.clone(), |written| self.expect_written(written));
        let consume = match (name.as_str(), &result.ty) {
            ("sum" | "product", Ty::Float(width)) if *width != Width::Speculative => Self::total,
            ("collect", Ty::Vec(element)) if !may_be_partly_foreign(element, chain) => {
                Self::collect
            }
            // The loop evaluates the initial value before the chain.
            ("fold", _) if !self.disturb_each_other(chain, call.args.first()?) => {
                self.inlinable(call, 2)?;
                Self::fold
            }
            ("for_each", _) if self.inlinable(call, 1).is_some() => Self::for_each,
            _ => return None,
        };
        self.enter_site(Key::of_site(span));
        let mut total = variable("total", span);
        // Without braces it would hide that of an outer chain.
        while self.operands_leave_destructors(call) && self.resolve(&total).is_some() {
            total = variable(&format!("inner_{total}"), span);
        }
        Some(self.in_scope_of_loop(call, expect, |this| consume(this, call, &total, &result)))
    }

    /// Runs the closure of `call` on each item, with `finish` taking its result.
    fn apply_to_each(
        &mut self,
        call: &ExprMethodCall,
        accumulator: Option<&Ident>,
        finish: &mut dyn FnMut(&mut Self, Operand),
    ) {
        self.versioned_chain(call, accumulator, &mut |this, call| {
            let (chain, head) = (&*call.receiver, Head::of_chain(call));
            let closure = this
                .inlinable(call, call.args.len())
                .expect("it was before");
            let (site, lenders) = (Key::of_site(head.span), this.lenders(chain));
            this.iterate_chain(chain, &head, &mut |_, _| {}, &mut |this, item, _| {
                let so_far = accumulator.map(|total| this.made_up(quote!(#total), &Expect::any()));
                let ty = so_far
                    .as_ref()
                    .map_or(Ty::Unknown, |total| total.ty.clone());
                let (arguments, expect) = (so_far.into_iter().chain([item]), Expect::of(ty));
                let borrows = (site, &lenders[..]);
                let next = this.apply(
                    &closure,
                    arguments.collect(),
                    &expect.if_primitive(),
                    borrows,
                );
                finish(this, next);
            });
        });
    }

    fn for_each(&mut self, call: &ExprMethodCall, _: &Ident, _: &Expect) -> Operand {
        self.apply_to_each(call, None, &mut |_, _| {});
        Operand::unit(call.method.span())
    }

    fn fold(&mut self, call: &ExprMethodCall, total: &Ident, result: &Expect) -> Operand {
        let initial = self.expr(&call.args[0], &Expect::of(result.ty.clone()).if_primitive());
        self.accumulator(total, initial, result, Key::of_site(call.method.span()));
        // The initial value has been evaluated, and is no part of the loop.
        let mut call = call.clone();
        call.args[0] = syn::parse_quote!(());
        self.apply_to_each(&call, Some(total), &mut |this, next| {
            let target = this.keep(syn::parse_quote!(#total));
            this.assign_to(&target, next);
        });
        self.made_up(quote!(#total), &Expect::any())
    }

    /// A sum or a product of floats.
    fn total(&mut self, call: &ExprMethodCall, total: &Ident, result: &Expect) -> Operand {
        let (span, ty) = (call.method.span(), &result.ty);
        // As the standard library starts them, so that the result has the same bits.
        let (start, update) = match call.method == "sum" {
            true => (quote!(-0.0), quote!(+=)),
            false => (quote!(1.0), quote!(*=)),
        };
        let is_generic = *ty == Ty::Float(Width::Generic);
        if is_generic {
            let (runtime, written) = (crate::names::runtime(span), result.written.iter());
            let start = quote!(#runtime::Total::<#(#written)*>::new(#start));
            let start = Operand::constant(start, ty.clone(), span);
            self.accumulator(total, start, &Expect::any(), Key::of_site(span));
        } else {
            let start = self.literal(start, ty.clone(), span);
            self.accumulator(total, start, result, Key::of_site(span));
        }
        self.versioned_chain(call, None, &mut |this, call| {
            let (head, expect) = (Head::of_chain(call), Expect::of(ty.clone()));
            let mut add = |this: &mut Self, item, _| {
                let item = this.known_as(item, ty);
                let item = this.named(item);
                this.made_up(quote!(#total #update #item), &Expect::any());
            };
            this.iterate_expecting(&call.receiver, &head, &expect, &mut |_, _| {}, &mut add);
        });
        let whole = self.made_up(quote!(#total), &Expect::any());
        if !is_generic {
            return whole;
        }
        let tokens = whole.tokens.clone();
        self.float_conversion(whole, ty.clone(), &quote!(#tokens.0))
    }

    pub(super) fn accumulator(
        &mut self,
        name: &Ident,
        initial: Operand,
        expect: &Expect,
        site: Key,
    ) {
        let (binding, tokens) = (expect.binding(name), &initial.tokens);
        self.builder
            .plain(quote!(let mut #binding = #tokens;), initial.span);
        self.declare(name, Mutability::Mutable, initial);
        self.enter_site(site);
    }
}
