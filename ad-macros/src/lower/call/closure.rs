//! Closures: as graphs of their own, or written into the loop of an iterator chain.

use std::rc::Rc;

use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote};
use syn::{Expr, ExprClosure, Pat, ReturnType};

use super::arguments::as_closure;
use crate::declarations;
use crate::ir::{BlockId, Closure, Extent, Input, Kind, Op, Repr, Ty, ValueId, VariableId};
use crate::lower::checks::text::Text;
use crate::lower::state::builder::Builder;
use crate::lower::state::facts::{Fact, Key};
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::{Mutability, Origin, Storage, Variable};
use crate::lower::syntax::{self, bare, last_segment, span_of};
use crate::lower::{Lowerer, vocabulary};

/// Where the shadows of a closure's parameters get their types.
pub enum Arguments {
    /// From the method that takes the closure. The macro may know the parameters' own types.
    Inferred(Vec<Ty>),
    /// From the parameters' types. A closure in a variable has facts about how it is called.
    Canonical(Option<Key>),
}

impl Lowerer<'_> {
    /// `function` as `|a, b| function(a, b)`.
    pub fn wrapped_in_closure(&mut self, function: &Expr, arity: usize) -> Rc<Expr> {
        let span = span_of(function);
        let names: Vec<_> = (0..arity)
            .map(|index| {
                Ident::new(
                    &format!("argument{index}"),
                    Span::mixed_site().located_at(span),
                )
            })
            .collect();
        let bar = syn::Token![|](Span::mixed_site().located_at(span));
        self.keep(syn::parse_quote!(#bar #(#names),* #bar #function(#(#names),*)))
    }

    /// `|a: f64| function(a)`, if `function` is one of this crate that takes only numbers.
    pub fn function_as_closure(&mut self, function: &Expr) -> Option<Rc<Expr>> {
        let Expr::Path(path) = bare(function) else {
            return None;
        };
        let name = last_segment(&path.path);
        if !declarations::may_be_function(name)
            || path.qself.is_some()
            || self.root_variable(function).is_some()
        {
            return None;
        }
        let (span, mut parameters) = (Span::mixed_site().located_at(name.span()), Vec::new());
        for input in declarations::function(&path.path)?.inputs {
            let syn::FnArg::Typed(syn::PatType { ty, .. }) = input else {
                return None;
            };
            let known = self.written_type(&ty);
            let number = known.element().unwrap_or(known.peeled());
            let is_generic = number.width() == Some(crate::ir::Width::Generic);
            if !number.is_primitive() || is_generic || matches!(known.peeled(), Ty::Array(_)) {
                return None;
            }
            parameters.push((
                Ident::new(&format!("argument{}", parameters.len()), span),
                ty,
            ));
        }
        let ((names, types), bar): ((Vec<_>, Vec<_>), _) =
            (parameters.into_iter().unzip(), syn::Token![|](span));
        Some(self.keep(syn::parse_quote!(#bar #(#names: #types),* #bar #function(#(#names),*))))
    }

    pub fn expr_as_closure(&mut self, expr: &Expr, arguments: &Arguments) -> Operand {
        match expr {
            Expr::Closure(closure) => self.closure(closure, arguments),
            other => self.expr(other, &Expect::any()),
        }
    }

    pub fn closure(&mut self, closure: &ExprClosure, arguments: &Arguments) -> Operand {
        let span = closure.inputs_begin.span;
        if closure.asyncness.is_some() {
            return self.refuse(closure, "cannot differentiate an `async` closure");
        }
        let site = Key::of_site(span);
        self.enter_site(site);
        let whole = self.keep(Expr::Closure(closure.clone()));
        self.note_returned(&closure.body);
        let changed = self.changed_by(&closure.body);
        let moves = closure.capture.is_some();
        let captures: Vec<_> = self
            .mentioned(&whole)
            .into_iter()
            .map(|id| (id, self.capture(id, moves, changed.contains(&id), span)))
            .collect();

        let depth = self.builder.graph.depth + 1;
        let outer = std::mem::replace(&mut self.builder, Builder::new(depth));
        let first = self.variables.next_id();
        let (parameters, graph) = self.repeatedly(site, |this| {
            this.scoped(|this| {
                captures
                    .iter()
                    .for_each(|&(id, slot)| this.view_of(id, slot, moves));
                let first_parameter = this.variables.next_id();
                let parameters: Vec<_> = closure
                    .inputs
                    .iter()
                    .enumerate()
                    .map(|(index, input)| this.closure_parameter(index, input, arguments))
                    .collect();
                if this.facts.holds(site, Fact::HandlesError) {
                    this.note_text(first_parameter, Text::MayHold);
                }
                let expect = this.closure_result(closure);
                let result =
                    this.returning(&expect, span, |this| this.expr(&closure.body, &expect));
                (parameters, this.finish(result, None))
            })
        });
        self.builder = outer;
        self.item_sites.retain(|key, _| key.0 < depth);

        let mut views = (first.0..)
            .map(|id| &self.variables[VariableId(id)])
            .take(captures.len());
        let owns_state =
            views.any(|view| view.active && view.origin == Origin::Moved { changed: true });
        let captures_active = captures.iter().any(|capture| capture.1.is_some());
        // Moving a shared reference changes nothing for the user, and lets the closure outlive the
        // generated locals that it names.
        let is_reference = |&(id, _): &(VariableId, _)| {
            let variable = &self.variables[id];
            // A returned closure must outlive them, so its only chance is to copy what it uses.
            variable.access == Mutability::Immutable
                && (matches!(variable.ty, Ty::Shared(_)) || self.facts.holds(site, Fact::Returned))
        };
        let may_move = !self.source.has_captures && captures.iter().all(is_reference);
        let (capture, output) = ((moves || may_move).then(|| quote!(move)), &closure.output);
        let placeholder = quote::format_ident!("__closure_{}", self.temporary(span));
        let signature = quote!(#capture |#(#parameters),*| #output);
        let op = Op::Closure(Box::new(Closure {
            graph,
            placeholder: placeholder.clone(),
            signature,
            captures_active,
            owns_state,
        }));
        let value = Some(self.shadow(op, Ty::Unknown, span));
        Operand {
            value,
            ..Operand::constant(placeholder.into_token_stream(), Ty::Unknown, span)
        }
    }

    /// Marks the closures of the iterator that `body` ends in, and says whether it is one.
    fn note_returned(&mut self, body: &Expr) -> bool {
        let arguments = match bare(body) {
            Expr::Block(block) => {
                return syntax::tail(&block.block).is_some_and(|tail| self.note_returned(tail));
            }
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                let adapts = vocabulary::continues_iteration(&name) || name == "map_while";
                let starts = vocabulary::starts_iteration(&name);
                let follows_one = (adapts || starts) && self.note_returned(&call.receiver);
                if !follows_one && !starts {
                    return false;
                }
                &call.args
            }
            Expr::Call(call) if syntax::callee(call).is_some_and(makes_iterator) => &call.args,
            other => return self.is_iterator(other),
        };
        for argument in arguments {
            match argument {
                Expr::Closure(inner) => {
                    let site = Key::of_site(inner.inputs_begin.span);
                    self.facts.learn(site, Fact::Returned);
                }
                other => _ = self.note_returned(other),
            }
        }
        true
    }

    fn closure_result(&self, closure: &ExprClosure) -> Expect {
        match &closure.output {
            ReturnType::Type(_, ty) => self.expect_written(ty),
            ReturnType::Default => Expect::any(),
        }
    }

    /// The slot through which a closure reaches an active variable: the variable's own if the
    /// closure may change it, and otherwise a copy.
    fn capture(
        &mut self,
        id: VariableId,
        moves: bool,
        changes: bool,
        span: Span,
    ) -> Option<ValueId> {
        if changes && !moves {
            self.note_addressed(id);
        }
        if changes {
            self.note_change(id, Extent::Anything);
        }
        let variable = self.variables[id].clone();
        match variable.storage {
            _ if !variable.active => None,
            Storage::Slot(slot) if !moves => Some(slot),
            _ => {
                let origin = std::mem::replace(&mut self.variables[id].origin, Origin::Local);
                let value = self.read_variable(id, &variable.name, &Ty::Unknown);
                self.variables[id].origin = origin;
                Some(self.spill(&Operand { span, ..value }))
            }
        }
    }

    /// Declares, inside a closure, its view of the variable `outer`.
    fn view_of(&mut self, outer: VariableId, slot: Option<ValueId>, moves: bool) {
        let variable = self.variables[outer].clone();
        let slot = slot.map(|slot| {
            self.builder.value(
                Repr::Slot,
                variable.ty.clone(),
                Kind::Captured(slot),
                variable.name.span(),
            )
        });
        let origin = match variable.origin {
            Origin::Closure => Origin::Closure,
            Origin::Constant if variable.access != Mutability::Mutable => Origin::Constant,
            _ if moves => Origin::Moved { changed: false },
            _ => Origin::Borrowed(outer),
        };
        let storage = slot.map_or(Storage::None, Storage::Slot);
        self.introduce(Variable {
            storage,
            block: BlockId::ENTRY,
            lasting: None,
            last_read: None,
            given: 0,
            arrays: Default::default(),
            origin,
            ..variable
        });
    }

    /// Binds a parameter, and returns it as the closure's signature must declare it.
    fn closure_parameter(
        &mut self,
        index: usize,
        input: &Pat,
        arguments: &Arguments,
    ) -> proc_macro2::TokenStream {
        let span = syn::spanned::Spanned::span(input);
        let (pattern, expect) = match input {
            Pat::Type(typed) => (&*typed.pat, self.expect_written(&typed.ty)),
            pattern => (pattern, Expect::any()),
        };
        let ty = match arguments {
            Arguments::Inferred(hints) if expect.ty == Ty::Unknown => {
                hints.get(index).cloned().unwrap_or(Ty::Unknown)
            }
            _ => expect.ty.clone(),
        };
        let name = self.temporary(span);
        let shadow = self
            .builder
            .value(Repr::Shadow, ty.clone(), Kind::Parameter, span);
        self.builder.graph.parameters.push(shadow);
        let mut operand = Operand::constant(name.to_token_stream(), ty, span);
        match arguments {
            Arguments::Canonical(Some(key))
                if ![Fact::Escapes, Fact::ActiveArgument(index)]
                    .iter()
                    .any(|&fact| self.facts.holds(*key, fact)) =>
            {
                let runtime = crate::names::runtime(span);
                self.builder
                    .assign(Op::Declare(quote!(#runtime::Inert)), shadow, quote!(), span);
            }
            Arguments::Canonical(_) => {
                let is_closure =
                    |ty: &&syn::Type| ty.to_token_stream().to_string().contains("dyn Fn");
                match expect
                    .written
                    .as_ref()
                    .filter(is_closure)
                    .and_then(self.source.shadow_of)
                {
                    Some(written) => {
                        self.builder
                            .assign(Op::Declare(written), shadow, quote!(), span)
                    }
                    None => self.settle(shadow, Input::Inert, &operand),
                }
                operand = self.with_shadow(operand, shadow);
            }
            Arguments::Inferred(_) => operand = self.with_shadow(operand, shadow),
        }
        let first = self.variables.next_id();
        self.bind_operand(pattern, operand);
        if matches!(arguments, Arguments::Canonical(_)) {
            for id in self.scopes.declared_since(first) {
                self.variables[id].given = 1 << index.min(31);
            }
        }
        expect.binding(&name)
    }

    /// The parameters of the innermost closure that `expr` depends on, a bit for each, unless it
    /// depends on something else that is active.
    pub fn parameters_behind(&self, expr: &Expr) -> Option<u32> {
        let variables = self
            .mentioned(expr)
            .into_iter()
            .map(|id| &self.variables[id]);
        let mut active = variables.filter(|variable| variable.active);
        active.try_fold(0, |all, variable| {
            let is_fixed = variable.access == Mutability::Immutable;
            (variable.given != 0 && is_fixed).then_some(all | variable.given)
        })
    }

    /// The arguments of a call that are constants whenever the closure's own are. A closure's
    /// parameters all have shadows, since it cannot know how it is called.
    pub fn given_to_closure(&self, exprs: &[&Expr], operands: &[Operand]) -> Vec<(usize, u32)> {
        let arguments = std::iter::zip(exprs, operands).enumerate();
        let given = arguments.filter_map(|(position, (expr, operand))| {
            let is_value = self.is_active(operand) && as_closure(expr).is_none();
            let parameters = is_value.then(|| self.parameters_behind(expr)).flatten()?;
            (parameters != 0 && self.lenders(expr).is_empty()).then_some((position, parameters))
        });
        given.collect()
    }

    /// Whether a closure does the same when its body is written in place of each call.
    pub fn can_inline(&self, closure: &ExprClosure) -> bool {
        // A `move` closure has copies of its own, which only a variable that never changes equals.
        let is_fixed = |id: VariableId| self.variables[id].access == Mutability::Immutable;
        closure.asyncness.is_none()
            && (closure.capture.is_none()
                || self
                    .mentioned(&Expr::Closure(closure.clone()))
                    .into_iter()
                    .all(is_fixed))
    }

    /// Lowers the closure's body here, on these arguments, which may borrow `lenders` from `site`
    /// on.
    pub fn inline(
        &mut self,
        closure: &ExprClosure,
        arguments: Vec<Operand>,
        expect: &Expect,
        borrows: (Key, &[VariableId]),
    ) -> Operand {
        let written = self.closure_result(closure);
        let expect = if written.written.is_some() {
            written
        } else {
            expect.clone()
        };
        self.returning(&expect, closure.inputs_begin.span, |this| {
            // A parameter may hide a variable that a later argument reads.
            let arguments: Vec<_> = arguments
                .into_iter()
                .map(|argument| this.hold(argument, &Expect::any()))
                .collect();
            for (pattern, argument) in closure.inputs.iter().zip(arguments) {
                this.bind_item(pattern, argument, borrows.0, borrows.1);
            }
            this.expr(&closure.body, &expect)
        })
    }
}

/// Whether this is one of the functions of `std::iter`.
fn makes_iterator(function: &syn::Path) -> bool {
    let name = last_segment(function);
    ["successors", "repeat_with", "repeat", "once", "zip"]
        .iter()
        .any(|it| name == it)
        && syntax::qualifier(function).is_none()
        || syntax::qualifier(function).is_some_and(|of| of == "iter")
}
