//! Loops that build a sequence: `collect`, `extend`, `push`, `from_fn` and the `map` of an array.
//!
//! Where the number of floats is known beforehand, a `Vec` gets its length first and is then
//! written by index, which is what the loop passes understand.

use std::cell::RefCell;
use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, ExprMethodCall, Stmt};

use crate::declarations::{self, Namespace};
use crate::ir::{Input, Kind, Op, Repr, Ty, Width};
use crate::lower::Lowerer;
use crate::lower::checks::hiding::{Family, Lowered};
use crate::lower::control::looping::Head;
use crate::lower::state::facts::{Fact, Key};
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::Mutability;
use crate::lower::syntax::{self, as_name, bare, last_segment};
use crate::names;

/// Whether `expr` is spelled as one of the calls that become such a loop.
fn is_built_by_loop(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::MethodCall(call) => call.method == "collect" || call.method == "map",
        Expr::Call(call) => syntax::callee(call).is_some_and(is_from_fn),
        _ => false,
    }
}

fn is_from_fn(path: &syn::Path) -> bool {
    last_segment(path) == "from_fn" && syntax::qualifier(path).is_some_and(|of| of == "array")
}

/// A variable of ours, named by its place in the source so that every round has the same facts.
pub fn variable(name: &str, span: Span) -> Ident {
    Ident::new(name, Span::mixed_site().located_at(span))
}

fn holds_floats(ty: &Ty) -> bool {
    matches!(ty.peeled(), Ty::Vec(_)) && ty.is_float_sequence()
}

/// Whether a float that is spelled so cannot be a reference to one.
fn is_computed(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Binary(_) | Expr::Lit(_) | Expr::Cast(_))
}

/// What the context says about the elements of a sequence.
fn of_elements(sequence: &Expect) -> Expect {
    let written = match &sequence.written {
        Some(syn::Type::Array(array)) if !matches!(*array.elem, syn::Type::Infer(_)) => {
            Some((*array.elem).clone())
        }
        _ => None,
    };
    let ty = sequence.ty.element().cloned().unwrap_or(Ty::Unknown);
    Expect { ty, written }
}

impl Lowerer<'_> {
    /// What `value` learns from being moved into a place of the type that `place` finds. Nothing
    /// coerces to a `Vec` or an array, and a chain that knows its result can become a loop.
    pub fn expect_built(
        &mut self,
        value: &Expr,
        place: impl FnOnce(&mut Self) -> Ty,
    ) -> Option<Expect> {
        let is_untyped = as_name(value).is_some() && self.type_of(value) == Ty::Unknown;
        let ty = (is_untyped || is_built_by_loop(value)).then(|| place(self))?;
        matches!(ty, Ty::Vec(_) | Ty::Array(_)).then(|| Expect::of(ty))
    }

    fn made_up_statement(&mut self, tokens: &TokenStream) {
        let statement = self.keep(syn::parse_quote!(#tokens));
        self.expression_statement(&statement);
    }

    /// Declares the index that the next float goes to.
    fn cursor(&mut self, first: Operand) -> Ident {
        let (cursor, tokens) = (self.temporary(first.span), &first.tokens);
        let code = quote!(let mut #cursor: ::core::primitive::usize = #tokens;);
        self.builder.plain(code, first.span);
        self.declare(&cursor, Mutability::Mutable, first);
        cursor
    }

    /// Lengthens `vec` by this many floats, and returns the cursor at the first of them.
    fn make_room(&mut self, vec: &Ident, count: &TokenStream, span: Span) -> Ident {
        let count = self.named(Operand::constant(count.clone(), Ty::Int, span));
        let length = self.made_up(quote_spanned!(span=> #vec.len()), &Expect::of(Ty::Int));
        let (cursor, runtime) = (self.cursor(length), names::runtime(span));
        let resize = Ident::new("resize", Span::call_site().located_at(span));
        let zero = quote!(#runtime::Float::__narrow(0.0));
        self.made_up_statement(&quote!(#vec.#resize(#cursor + #count, #zero)));
        cursor
    }

    /// Appends `item`: at the cursor if room has been made, and else by a push.
    fn append(&mut self, vec: &Ident, cursor: Option<&Ident>, item: Operand) {
        let push = Ident::new("push", Span::call_site().located_at(vec.span()));
        let item = self.named(item);
        let Some(cursor) = cursor else {
            return self.made_up_statement(&quote!(#vec.#push(#item)));
        };
        self.made_up_statement(&quote!(#vec[#cursor] = #item));
        self.made_up_statement(&quote!(#cursor += 1));
    }

    /// Whether `item` is a float, and no reference to one.
    fn is_plain_float(&self, item: &Operand) -> bool {
        let graph = &self.builder.graph;
        let op = (item.value.and_then(|value| graph.definition(value))).map(|it| &it.op);
        match item.ty {
            Ty::Float(Width::Open) => matches!(op, Some(Op::Arithmetic(..) | Op::Rule(..))),
            Ty::Float(width) => width != Width::Speculative,
            _ => false,
        }
    }

    pub(super) fn collect(
        &mut self,
        call: &ExprMethodCall,
        vec: &Ident,
        result: &Expect,
    ) -> Operand {
        let (key, span) = (Key::of_variable(vec), call.method.span());
        self.facts.learn(key, Fact::Collects);
        let empty = Operand::constant(quote!(::std::vec::Vec::new()), result.ty.clone(), span);
        self.accumulator(vec, empty, result, Key::of_site(span));
        let id = self.resolve(vec).expect("declared above");
        let (ty, mut expect) = (self.variables[id].ty.clone(), of_elements(result));
        // Nothing coerces to these, and an inner chain can then become a loop too.
        if !matches!(expect.ty, Ty::Vec(_) | Ty::Array(_)) {
            expect = expect.if_primitive();
        }
        self.versioned_chain(call, None, &mut |this, call| {
            let (head, cursor) = (Head::of_chain(call), RefCell::new(None));
            let mut before = |this: &mut Self, count: &TokenStream| {
                if !holds_floats(&ty) {
                    this.builder
                        .plain(quote!(#vec.reserve_exact(#count);), span);
                    return;
                }
                let runtime = names::runtime(span);
                let zeros = quote!(::std::vec![#runtime::Float::__narrow(0.0); #count]);
                this.builder.plain(quote!(#vec = #zeros;), span);
                let first = this.literal(quote!(0_usize), Ty::Int, span);
                cursor.replace(Some(this.cursor(first)));
            };
            let mut append = |this: &mut Self, item: Operand, _| {
                if this.is_plain_float(&item) {
                    this.facts.learn_element(key, item.ty.clone());
                }
                this.append(vec, cursor.borrow().as_ref(), item);
            };
            this.iterate_expecting(&call.receiver, &head, &expect, &mut before, &mut append);
        });
        self.made_up(quote!(#vec), &Expect::any())
    }

    /// `vec.extend(chain)` on a `Vec` of floats.
    pub fn extend_by_loop(&mut self, call: &ExprMethodCall) -> Option<Operand> {
        let (vec, chain) = (as_name(&call.receiver)?, call.args.first()?);
        let (ty, span) = (self.type_of(&call.receiver), call.method.span());
        let is_mapped = syntax::calls_method(bare(chain), |name| name == "map");
        if call.method != "extend" || !holds_floats(&ty) || !is_mapped {
            return None;
        }
        if !self.is_iterator(chain) || self.mentioned(chain).contains(&self.resolve(vec)?) {
            return None;
        }
        let element = ty.element()?.clone();
        self.enter_site(Key::of_site(span));
        self.guard_against_hiding(call, &vec.to_token_stream(), Lowered::AsLoop);
        Some(self.in_scope_of_loop(call, &Expect::any(), |this| {
            this.versioned_chain(call, None, &mut |this, call| {
                let (head, cursor) = (Head::of_chain(call), RefCell::new(None));
                let mut before = |this: &mut Self, count: &TokenStream| {
                    cursor.replace(Some(this.make_room(vec, count, span)));
                };
                let mut append = |this: &mut Self, item, _| {
                    // The item may be a reference to the float.
                    let (item, runtime) = (this.known_as(item, &element), names::runtime(span));
                    let tokens = &item.tokens;
                    let copy = quote!(#runtime::element_for(&#vec, #tokens));
                    let item = this.float_conversion(item, element.clone(), &copy);
                    this.append(vec, cursor.borrow().as_ref(), item);
                };
                let expect = Expect::of(element.clone());
                this.iterate_expecting(&call.args[0], &head, &expect, &mut before, &mut append);
            });
            Operand::unit(span)
        }))
    }

    /// The `Vec` of floats that `statement` pushes to, and what it pushes.
    fn pushed_float<'e>(&mut self, statement: &'e Stmt) -> Option<(&'e Ident, &'e Expr)> {
        let Stmt::Expr(Expr::MethodCall(call), _) = statement else {
            return None;
        };
        let (vec, pushed) = (as_name(&call.receiver)?, call.args.first()?);
        let variable = &self.variables[self.resolve(vec)?];
        let is_surely_float = variable.ty.element() != Some(&Ty::Float(Width::Open));
        let is_plain = call.method == "push" && call.attrs.is_empty();
        (is_plain && variable.active && holds_floats(&variable.ty))
            .then_some((vec, pushed))
            .filter(|_| is_surely_float || is_computed(pushed))
    }

    /// Makes room in each `Vec` that every iteration pushes one float to and leaves alone
    /// otherwise. Returns the body that writes by index instead, if there is any such.
    pub fn push_by_index(&mut self, body: &Block, count: &TokenStream) -> Option<Rc<Expr>> {
        let mut statements = Vec::new();
        for (position, statement) in body.stmts.iter().enumerate() {
            let Some((vec, pushed)) = self.pushed_float(statement) else {
                continue;
            };
            let names = syntax::names_in(body.to_token_stream());
            let is_same = |name: &&Ident| syntax::spelling(name) == syntax::spelling(vec);
            let is_hidden = (self.scopes.named_in_macros).contains(&self.resolve(vec)?);
            if names.iter().filter(is_same).count() == 1 && !is_hidden {
                statements.push((position, vec, pushed));
            }
        }
        if statements.is_empty() || syntax::jumps_out(&syn::parse_quote!(#body)) {
            return None;
        }
        let mut body = body.clone();
        for (position, vec, pushed) in statements {
            let cursor = self.make_room(vec, count, vec.span());
            body.stmts[position] = syn::parse_quote!({ #vec[#cursor] = #pushed; #cursor += 1; });
        }
        Some(self.keep(syn::parse_quote!(#body)))
    }

    /// `std::array::from_fn(|i| ..)`
    pub fn array_from_fn(
        &mut self,
        path: &syn::ExprPath,
        arguments: &[&Expr],
        expect: &Expect,
    ) -> Option<Operand> {
        let [whole @ Expr::Closure(closure)] = arguments else {
            return None;
        };
        let last = path.path.segments.last()?;
        let is_plain = is_from_fn(&path.path) && last.arguments.is_none();
        if !is_plain || closure.inputs.len() != 1 || !self.can_inline(closure) {
            return None;
        }
        let span = last.ident.span();
        self.enter_site(Key::of_site(span));
        if !self.mentions_active(whole) {
            return None;
        }
        self.confirm_qualifier(path, &quote!(::core::array));
        Some(self.in_scope(expect, span, |this| {
            let builder = this.start_array(&quote!(empty()), span);
            let length = this.fixed_length(&builder.to_token_stream(), span);
            let length = this.named(length);
            let chain = this.keep(syn::parse_quote!(0_usize..#length));
            this.fill_array(&builder, &chain, whole, expect)
        }))
    }

    /// `array.map(|element| ..)`
    pub fn map_of_array(&mut self, call: &ExprMethodCall, expect: &Expect) -> Option<Operand> {
        let ty = (call.method == "map").then(|| self.type_of(&call.receiver))?;
        let is_borrowed = matches!(&ty, Ty::Shared(target) if target.is_float_array())
            && declarations::find(Namespace::Functions, &call.method).is_none();
        let is_array = is_borrowed || matches!(ty, Ty::Array(_));
        let closure = is_array.then(|| self.inlinable(call, 1))??;
        let span = call.method.span();
        self.enter_site(Key::of_site(span));
        if self.type_of(&call.receiver).may_hold_unique()
            && !self.lenders(&call.receiver).is_empty()
        {
            return None;
        }
        let mut array = self.expr(&call.receiver, &Expect::any());
        if is_borrowed {
            let name = self.named(array);
            self.guard_with_decoy(call, &quote!(#name), Family::OfArray, Lowered::AsLoop);
            array = self.made_up(quote!(*#name), &Expect::any());
        }
        Some(self.in_scope(expect, span, |this| {
            let array = this.named(array);
            let builder = this.start_array(&quote!(as_long_as(&#array)), span);
            let chain = this.keep(syn::parse_quote!(#array));
            this.fill_array(&builder, &chain, &closure, expect)
        }))
    }

    fn start_array(&mut self, constructor: &TokenStream, span: Span) -> Ident {
        let (builder, runtime) = (variable("array", span), names::runtime(span));
        let code = quote!(let mut #builder = #runtime::Building::#constructor;);
        self.builder.plain(code, span);
        builder
    }

    /// Makes an array of what `closure` gives for each item of `source`.
    fn fill_array(
        &mut self,
        builder: &Ident,
        source: &Expr,
        closure: &Expr,
        expect: &Expect,
    ) -> Operand {
        let (span, of_element) = (builder.span(), of_elements(expect));
        let shadow = (self.builder).value(Repr::Shadow, Ty::Unknown, Kind::Assigned, span);
        (self.builder).assign(Op::BlankArray, shadow, builder.to_token_stream(), span);
        let (head, site) = (Head::new(None, span), Key::of_site(span));
        self.enter_site(site);
        let (mut ty, mut activity) = (Ty::Unknown, (false, false));
        self.iterate_chain(source, &head, &mut |_, _| {}, &mut |this, item, _| {
            let id = this.builder.level.expect("this is the body of a loop");
            let index = this.builder.graph.loops[id]
                .range
                .expect("it counts")
                .counter;
            let element = this.apply(closure, vec![item], &of_element, (site, &[]));
            let mut element = this.hold(element, &Expect::any());
            activity = (this.is_active(&element), element.surely_active);
            if activity.0 && this.repr(&element) != Repr::Number {
                element = this.made_canonical(element);
            }
            let (input, tokens): (Input, _) = (this.input(&element), &element.tokens);
            this.builder.plain(quote!(#builder.push(#tokens);), span);
            (this.builder).assign(Op::Put(index, input), shadow, TokenStream::new(), span);
            ty = element.ty;
        });
        if matches!(ty, Ty::Scaled | Ty::Shifted) {
            ty = Ty::Unknown;
        }
        let ty = Ty::Array(Box::new(ty));
        self.builder.graph.values[shadow].ty = ty.clone();
        let array = Operand::constant(quote!(#builder.finish()), ty, span);
        Operand {
            value: activity.0.then_some(shadow),
            surely_active: activity.1,
            ..self.hold(array, expect)
        }
    }
}
