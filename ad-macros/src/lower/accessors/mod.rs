//! An accessor that a loop calls is written out there, so that the passes see the subscript.
//!
//! ```text
//! next.set(i, j, old[(i, j + 1)] * k[at(i, j)])
//! next.cells[i * next.width + j] = old.cells[i * old.width + j + 1] * k[i * WIDTH + j]
//! ```
//!
//! It must be declared in the same module, where its names mean the same. Its declaration is found
//! by name, which proves nothing. So the twin also calls the real one, and compares the results.

mod declaration;

use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Pat, ReturnType, Type};

use super::Lowerer;
use super::expr::place::{Place, Purpose};
use super::state::operand::{Expect, Operand};
use super::state::variables::Mutability;
use super::syntax::{self, as_name, bare, span_of};
use crate::declarations::resolved::Callee;
use crate::ir::{Extent, Ty, Width};
use crate::{names, types};
pub use declaration::Accessor;
use declaration::{Meanings, written_at};

pub const NAME: &str = "accessors";

/// How many accessors deep one may call others.
const DEEPEST: usize = 3;

/// A call of an accessor, whose arguments have not been evaluated yet.
struct Access<'e> {
    accessor: Rc<Accessor>,
    meanings: Meanings,
    /// For each parameter, unless a place stands for it.
    arguments: Vec<Option<&'e Expr>>,
    name: String,
    span: Span,
}

impl Access<'_> {
    fn written(&self, code: &impl ToTokens) -> TokenStream {
        written_at(code, &self.meanings, self.span)
    }

    fn confirmation(&self, is_same: &TokenStream) -> TokenStream {
        let (here, name) = (Span::call_site().located_at(self.span), &self.name);
        let runtime = names::runtime(here);
        quote_spanned!(here=> #runtime::assert_accessor(#is_same, #name);)
    }
}

/// Whether a value of type `ty`, which has been passed for a `wanted`, is indexed as that is.
fn is_alike(wanted: &Ty, ty: &Ty) -> bool {
    match (wanted.element(), ty.element()) {
        (Some(wanted), Some(element)) => is_alike(wanted, element),
        _ => wanted == ty || wanted.is_float() && *ty == Ty::Float(Width::Open),
    }
}

fn same_value(real: &impl ToTokens, written: &impl ToTokens) -> TokenStream {
    quote!(__rt::is_same_value(&#real, &#written))
}

impl Lowerer<'_> {
    /// Lowers `expr`, if it calls an accessor that gives a number or assigns one.
    pub fn accessor_call(&mut self, expr: &Expr) -> Option<Operand> {
        self.builder.level?;
        let (callee, receiver, arguments, name) = match expr {
            Expr::Call(call) => {
                let name = as_name(&call.func)?;
                (Callee::Free(name.clone()), None, &call.args, name)
            }
            Expr::MethodCall(call) if call.turbofish.is_none() => {
                let callee = Callee::Method(self.owner(&call.receiver)?, call.method.clone());
                (callee, Some(&*call.receiver), &call.args, &call.method)
            }
            _ => return None,
        };
        let span = name.span();
        let mut access = self.access_by(callee, receiver, &Vec::from_iter(arguments), span)?;
        let accessor = Rc::clone(&access.accessor);
        let expect = match &accessor.function.sig.output {
            ReturnType::Default if accessor.stores_a_parameter() => Expect::any(),
            ReturnType::Type(_, ty) if types::is_primitive(ty) => self.expect_written(ty),
            _ => return None,
        };
        if expect.ty != Ty::Int && !(accessor.has_subscript && self.can_pass_on(&accessor, expr)) {
            return None;
        }
        Some(self.in_scope(&expect, span, |this| {
            let passed = std::iter::zip(this.bind_arguments(&mut access), arguments)
                .map(|(bound, written)| bound.unwrap_or_else(|| written.to_token_stream()));
            let before = receiver.iter();
            let real = quote!(#(#before.)* #name(#(#passed),*));
            match &accessor.last {
                Expr::Assign(assign) => this.setter(&access, assign, receiver, &real),
                _ => this.getter(&access, receiver, &real, &expect),
            }
        }))
    }

    /// Whether the ordinary call would compile, so that a loop accepts no more than other code does.
    fn can_pass_on(&self, accessor: &Accessor, call: &Expr) -> bool {
        !accessor.function.attrs.is_empty() || !self.mentions_active(call)
    }

    /// Runs `code`, which makes the real call.
    fn call_real(&mut self, access: &Access, receiver: Option<&Expr>, code: TokenStream) {
        self.builder.plain(code, access.span);
        let signature = &access.accessor.function.sig;
        if let Some(receiver) = receiver.filter(|_| types::takes_self_mutably(signature)) {
            self.note_lent(receiver, Extent::Element);
        }
    }

    fn accessor_lets(&mut self, access: &Access) {
        let lets = &access.accessor.lets;
        self.in_this_block(&access.written(&quote!(#(#lets)*)));
    }

    fn getter(
        &mut self,
        access: &Access,
        receiver: Option<&Expr>,
        call: &TokenStream,
        expect: &Expect,
    ) -> Operand {
        let real = self.temporary(access.span);
        self.call_real(access, receiver, quote!(let #real = #call;));
        self.accessor_lets(access);
        let value = self.made_up(access.written(&access.accessor.last), expect);
        let value = self.hold(value, expect);
        let check = access.confirmation(&same_value(&real, &value.tokens));
        self.builder.plain(check, access.span);
        value
    }

    /// Repeats the real call's assignment. Its place is found first, since that may depend on what
    /// is overwritten.
    fn setter(
        &mut self,
        access: &Access,
        assign: &syn::ExprAssign,
        receiver: Option<&Expr>,
        call: &TokenStream,
    ) -> Operand {
        self.accessor_lets(access);
        let [place, value] = [&assign.left, &assign.right].map(|it| access.written(it));
        let (mut place, before) = (syn::parse_quote!(#place), self.temporary(access.span));
        self.fix_subscripts(&mut place);
        let code = quote!(let #before: *const _ = &#place; #call;);
        self.call_real(access, receiver, code);
        let has_value = same_value(&place, &value);
        let check = access.confirmation(&quote!(::core::ptr::eq(#before, &#place) && #has_value));
        self.builder.plain(check, access.span);
        self.in_this_block(&quote!(#place = #value;));
        Operand::unit(access.span)
    }

    fn fix_subscripts(&mut self, place: &mut Expr) {
        match place {
            Expr::Index(index) => {
                self.fix_subscripts(&mut index.expr);
                self.evaluate_early(&mut index.index);
            }
            Expr::Field(syn::ExprField { base: whole, .. })
            | Expr::Paren(syn::ExprParen { expr: whole, .. }) => self.fix_subscripts(whole),
            _ => {}
        }
    }

    /// The place of `base[index]`, if an accessor finds it and it is a float.
    pub fn accessor_place(&mut self, expr: &Expr, purpose: Purpose) -> Option<Place> {
        let (Expr::Index(index), Some(_)) = (expr, self.builder.level) else {
            return None;
        };
        let (base, span) = (&*index.expr, span_of(expr));
        let (name, mutable) = match purpose {
            Purpose::Read => ("Index", None),
            Purpose::Write => ("IndexMut", Some(quote!(mut))),
        };
        let callee = Callee::OfTrait(self.owner(base)?, name);
        self.type_of(expr).is_float().then_some(())?;
        let mut access = self.access_by(callee, Some(base), &[&index.index], span)?;
        let Expr::Reference(found) = access.accessor.last.clone() else {
            return None;
        };
        self.can_pass_on(&access.accessor, base).then_some(())?;
        let (passed, real) = (self.bind_arguments(&mut access), self.temporary(span));
        let code = quote!(let #real: *const _ = &#mutable #base[#(#passed)*];);
        self.call_real(&access, Some(base), code);
        self.accessor_lets(&access);
        let written = access.written(&found.expr);
        let written = self.keep(syn::parse_quote!(#written));
        self.assume_sized(&written);
        let place = self.place(&written, purpose);
        let tokens = &place.tokens;
        let is_same = quote!(::core::ptr::eq(#real, &#tokens));
        self.builder.plain(access.confirmation(&is_same), span);
        Some(place)
    }

    /// The struct that `receiver` is or points to, if that is a variable or a field of one.
    fn owner(&mut self, receiver: &Expr) -> Option<Ident> {
        self.is_path(receiver).then_some(())?;
        match self.type_of_place(receiver).peeled() {
            Ty::Struct(record) if record.item.generics.params.is_empty() => {
                Some(record.item.ident.clone())
            }
            _ => None,
        }
    }

    /// Whether the way to `place` leads through no reference that can be assigned.
    fn stays_put(&mut self, place: &Expr) -> bool {
        if let Expr::Reference(reference) = bare(place) {
            return self.stays_put(&reference.expr);
        }
        let ty = self.type_of_place(place);
        let is_owned = matches!(ty, Ty::Struct(_) | Ty::Vec(_) | Ty::Array(_));
        let root = &self.variables[self.root_variable(place).expect("it is a path")];
        match bare(place) {
            _ if !root.is_writable() => true,
            Expr::Field(field) => is_owned && self.stays_put(&field.base),
            _ => is_owned || root.access == Mutability::Immutable,
        }
    }

    /// The accessor `callee`, if all that it names means the same at `span`.
    fn accessor(&self, callee: Callee, span: Span, depth: usize) -> Option<Rc<Accessor>> {
        let owner = callee.owner().cloned();
        let accessor = self.declared_accessor(callee, span)?;
        let is_seen = |name: &Ident| {
            let name = Ident::new(&name.to_string(), span);
            let is_constant = self.declared_constant(&name.clone().into()).is_primitive();
            self.resolve(&name).is_none() && (is_constant || !syntax::is_capitalised(&name))
        };
        let is_accessor = |method: &Ident| {
            let callee = Callee::Method(owner.clone()?, method.clone());
            let inner = self.accessor(callee, span, depth.checked_sub(1)?)?;
            (!matches!(inner.last, Expr::Assign(_))).then_some(())
        };
        (accessor.free_names().iter().all(is_seen)
            && accessor.methods.iter().all(|it| is_accessor(it).is_some()))
        .then_some(accessor)
    }

    fn access_by<'e>(
        &mut self,
        callee: Callee,
        receiver: Option<&Expr>,
        given: &[&'e Expr],
        span: Span,
    ) -> Option<Access<'e>> {
        let accessor = self.accessor(callee, span, DEEPEST)?;
        let signature = &accessor.function.sig;
        let is_borrowed = |it: &syn::Receiver| matches!(it.kind, syn::ReceiverKind::Reference(..));
        if signature.receiver().map(is_borrowed) != receiver.map(|_| true)
            || !accessor.only_looks_into("self")
            || accessor.parameters().count() != given.len()
        {
            return None;
        }
        let mut meanings = Meanings::new();
        for name in accessor.variables()? {
            meanings.insert(name.to_string(), self.temporary(span).into_token_stream());
        }
        meanings.extend(receiver.map(|it| ("self".into(), it.to_token_stream())));
        let mut arguments = Vec::new();
        for (parameter, &argument) in accessor.parameters().zip(given) {
            arguments.push(match parameter {
                (Pat::Ident(name), Type::Reference(to)) if to.mutability.is_none() => {
                    let name =
                        Some(name.ident.to_string()).filter(|it| accessor.only_looks_into(it))?;
                    meanings.insert(name, self.stand_in(argument, &to.elem, span)?);
                    None
                }
                (_, Type::Tuple(tuple)) if tuple.elems.iter().all(types::is_primitive) => {
                    Some(argument)
                }
                (_, ty) if types::is_primitive(ty) => Some(argument),
                _ => return None,
            });
        }
        // The real call has followed a reference before a later argument can assign that.
        let may_assign = given
            .iter()
            .any(|it| syntax::has_call(it) || syntax::assigns(it));
        let places = std::iter::zip(given, &arguments).filter(|it| it.1.is_none());
        let mut places = places.map(|it| *it.0).chain(receiver);
        (!may_assign || places.all(|it| self.stays_put(it))).then(|| Access {
            name: signature.ident.to_string(),
            accessor: Rc::clone(&accessor),
            meanings,
            arguments,
            span,
        })
    }

    /// The place that `argument` is or borrows, if that does what a `wanted` would.
    fn stand_in(&mut self, argument: &Expr, wanted: &Type, span: Span) -> Option<TokenStream> {
        let place = match bare(argument) {
            Expr::Reference(reference) if reference.mutability.is_none() => &reference.expr,
            _ => argument,
        };
        let wanted = syn::parse2(written_at(wanted, &Meanings::new(), span)).ok()?;
        let (wanted, ty) = (self.written_type(&wanted), self.type_of_place(place));
        let fits = !wanted.is_primitive() && is_alike(&wanted, ty.peeled());
        (fits && !wanted.has_unknown_part() && self.is_path(place)).then(|| place.to_token_stream())
    }

    /// Evaluates the arguments that no place stands for, and gives what the real call is passed.
    fn bind_arguments(&mut self, access: &mut Access) -> Vec<Option<TokenStream>> {
        let (accessor, mut passed) = (Rc::clone(&access.accessor), Vec::new());
        for ((pattern, ty), argument) in accessor.parameters().zip(access.arguments.clone()) {
            passed.push(argument.map(|argument| {
                // A formula stands for its parameter, so that a row can be found before the loop.
                let is_formula = |&(name, value): &(&Ident, &Expr)| {
                    accessor.declares_once(&name.to_string())
                        && self.formula(value).is_some_and(|values| !values.is_empty())
                };
                let parts = syntax::matched(pattern, argument);
                if let Some(parts) = parts.filter(|parts| parts.iter().all(is_formula)) {
                    let meaning = |(name, value): (&Ident, _)| (name.to_string(), quote!((#value)));
                    access.meanings.extend(parts.into_iter().map(meaning));
                    return argument.to_token_stream();
                }
                let (pattern, ty) = (access.written(pattern), access.written(ty));
                self.in_this_block(&quote!(let #pattern: #ty = #argument;));
                pattern
            }));
        }
        passed
    }
}
