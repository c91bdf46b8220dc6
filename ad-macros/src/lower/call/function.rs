//! Calls of functions and closures.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Expr, ExprCall};

use super::addresses::Taker;
use super::closure::Arguments;
use crate::lower::state::facts::{Fact, Key};

use super::predicate::ClosureRole;
use super::spellings;
use crate::declarations::{self, OfTrait};
use crate::ir::{
    Call, Callee, End, Extent, Input, Op, Passing, Receiver, Repr, Ty, VariableId, Width,
};
use crate::lower::expr::place::Purpose;
use crate::lower::infer::declared::Returned;
use crate::lower::state::operand::{Expect, Operand};
use crate::lower::state::variables::Origin;
use crate::lower::syntax::{self, bare, is_capitalised, last_segment, span_of};
use crate::lower::{Lowerer, vocabulary};
use crate::types;

/// The most arguments that the runtime's calling convention takes.
const MOST_ARGUMENTS: usize = 24;

impl Lowerer<'_> {
    pub fn call(&mut self, expr: &Expr, call: &ExprCall, expect: &Expect) -> Operand {
        if let Some(boxed) = self.boxed_closure(expr) {
            return boxed;
        }
        let is_unread = std::ptr::eq(expr, self.context.unread);
        let arguments: Vec<_> = call.args.iter().collect();
        let path = match bare(&call.func) {
            Expr::Path(path) if self.root_variable(&call.func).is_none() => path,
            Expr::Closure(closure)
                if closure.inputs.len() == arguments.len() && self.can_inline(closure) =>
            {
                return self.call_in_place(closure, call, expect);
            }
            _ => return self.call_value(expr, call, expect),
        };
        let (name, ty) = (last_segment(&path.path), self.type_of(expr));
        if is_capitalised(name) && !self.is_function(expr, &path.path) {
            return self.construct(path, call, expect);
        }
        if let Some(result) = self
            .float_function(path, &arguments, &ty, expect)
            .or_else(|| self.array_from_fn(path, &arguments, expect))
        {
            return result;
        }
        let of = match (&path.qself, syntax::qualifier(&path.path)) {
            (Some(qself), None) if matches!(*qself.ty, syn::Type::Slice(_)) => "slice".to_owned(),
            (_, of) => of.map(ToString::to_string).unwrap_or_default(),
        };
        if let ("From" | "Into", [value], true) =
            (of.as_str(), &arguments[..], self.mentions_active(expr))
        {
            let of = Ident::new(&of, name.span());
            self.confirm_qualifier(path, &quote!(::core::convert::#of));
            return self.made_up(quote::quote_spanned!(name.span()=> (#value).into()), expect);
        }
        if let Some(operation) = spellings::as_operator(&of, name, &arguments) {
            if of != "f64" && of != "f32" {
                let of = Ident::new(&of, name.span());
                self.confirm_qualifier(path, &quote!(::core::ops::#of));
            }
            return self.made_up(operation, expect);
        }
        // nalgebra's largest constructors take more arguments than a twin can.
        if name == "new"
            && of.starts_with("Matrix")
            && arguments.len() > MOST_ARGUMENTS
            && self.mentions_active(expr)
        {
            let mut by_rows = path.clone();
            if let Some(last) = by_rows.path.segments.last_mut() {
                last.ident = syn::Ident::new("from_row_slice", name.span());
            }
            return self.made_up(quote!(#by_rows(&[#(#arguments),*])), expect);
        }
        if let Some((receiver, rest)) = arguments.split_first()
            && vocabulary::is_method_by_path(&of, &name.to_string())
        {
            if let Some(standard) = vocabulary::standard_path(&of) {
                self.confirm_qualifier(path, &standard);
            }
            let receiver = match bare(receiver) {
                Expr::Reference(reference) if of != "Clone" && of != "IntoIterator" => {
                    &*reference.expr
                }
                _ => receiver,
            };
            return self.made_up(quote!((#receiver).#name(#(#rest),*)), expect);
        }
        // The twin of a trait's method would be ambiguous by this path.
        if let Some((receiver, rest)) = arguments.split_first()
            && vocabulary::is_own_method_of_float(&of, &name.to_string())
            && matches!(self.type_of(receiver), Ty::Float(_) | Ty::Unknown)
            && self.mentions_active(expr)
        {
            self.confirm_float_function(path);
            let (float, held) = (syntax::qualifier(&path.path), self.temporary(name.span()));
            return self.made_up(
                quote!({ let #held: #float = #receiver; #held.#name(#(#rest),*) }),
                expect,
            );
        }
        let site = Key::of_site(name.span());
        self.enter_site(site);
        let lenders = self.lenders(expr);
        let operands = self.arguments(
            &arguments,
            path.path
                .get_ident()
                .map_or(Taker::Unknown, Taker::Function),
            false,
            ClosureRole::Computes,
            &Arguments::Canonical(None),
        );
        let is_active = operands.iter().any(|operand| self.is_active(operand));
        // The standard `drop` takes any value.
        let drops = path.path.is_ident("drop") && arguments.len() == 1;
        if drops && is_active {
            self.confirm_standard(&path.path, &quote!(::core::mem::drop));
        }
        if drops || !is_active {
            let tokens = operands.iter().map(|operand| &operand.tokens);
            let tokens = quote!(#path(#(#tokens),*));
            return self.hold(Operand::constant(tokens, ty, name.span()), expect);
        }
        // A companion is a type, though it is spelled like a module.
        let is_entry_point = crate::declarations::is_entry_point(&path.path);
        let is_associated = path.qself.is_some()
            || syntax::qualifier(&path.path).is_some_and(|of| {
                (is_capitalised(of) && of != "NumCast")
                    || self.named_type(of) != Ty::Unknown
                    || is_entry_point
            });
        let generics = self.generic_arguments(&path.path, &arguments);
        let callee = if is_associated {
            self.refuse_hidden_twin(path);
            Callee::Associated(self.spelling_out_self(path), generics)
        } else if path.path.is_ident("drop") || self.hides_prelude(&path.path) {
            // An import cannot tell the user's from the prelude's.
            Callee::Free(
                syn::parse_quote_spanned!(name.span()=> self::#name),
                generics,
            )
        } else {
            Callee::Free(path.path.clone(), generics)
        };
        let lenders = if is_associated || name == "drop" || self.hides_prelude(&path.path) {
            lenders
        } else {
            self.leave_to_callee(&path.path, &arguments, site, lenders)
        };
        let mut op = self.twin_call(callee, &operands, site, &lenders, name.span());
        if let (Op::Call(twin), false) = (&mut op, is_associated) {
            twin.given = self.given_to_closure(&arguments, &operands);
            twin.gated |= !twin.given.is_empty();
        }
        if let (Op::Call(twin), Some(name)) = (&op, path.path.get_ident())
            && !twin.gated
            && self.is_declared_in_body(&path.path)
        {
            self.facts.learn(Key::of_function(name), Fact::Called);
        }
        let declared = self.declared_call(call);
        self.called(op, is_unread, (ty, expect), &declared, name.span())
    }

    /// The result of a call. Only if that surely goes to a twin is a declared result active.
    pub fn called(
        &mut self,
        op: Op,
        is_unread: bool,
        (mut ty, expect): (Ty, &Expect),
        declared: &Option<Returned>,
        span: Span,
    ) -> Operand {
        let is_gated = matches!(&op, Op::Call(call) if call.gated);
        let has_twin = declared.as_ref().map(|it| it.has_twin && !is_gated);
        if has_twin == Some(false) && !ty.is_primitive() && !ty.is_opaque() {
            ty = Ty::Unknown;
        }
        let is_surely_active = has_twin == Some(true) && !ty.may_be_inert();
        let mut result = self.traced_call(op, is_unread, (ty, expect), span);
        result.surely_active = is_surely_active && self.is_active(&result);
        result
    }

    /// Whether `path` is a function of this crate with the name of one in the prelude.
    fn hides_prelude(&self, path: &syn::Path) -> bool {
        let names = ["size_of", "size_of_val", "align_of", "align_of_val"];
        path.get_ident()
            .is_some_and(|name| types::is_any(name, &names))
            && !self.is_declared_in_body(path)
            && declarations::function(path).is_some()
    }

    /// `Self::name` with the type's name, where that tells which trait the function belongs to.
    fn spelling_out_self(&self, path: &syn::ExprPath) -> syn::ExprPath {
        let (mut path, name) = (path.clone(), last_segment(&path.path));
        if let Some(own) = self.source.self_type.and_then(types::name)
            && syntax::qualifier(&path.path).is_some_and(|of| of == "Self")
            && declarations::item_of_trait(own, name) == Some(OfTrait::GenericFunction)
        {
            path.path.segments[0].ident = own.clone();
        }
        path
    }

    /// Whether a path that is spelled like a constructor's is that of a function of this crate.
    fn is_function(&self, call: &Expr, path: &syn::Path) -> bool {
        self.mentions_active(call) && declarations::may_be_function(last_segment(path))
    }

    /// A call with an active argument, which may write it into whatever the others borrow mutably.
    pub fn twin_call(
        &mut self,
        callee: Callee,
        operands: &[Operand],
        site: Key,
        lenders: &[VariableId],
        span: Span,
    ) -> Op {
        self.activate_from(site, lenders);
        if operands.len() > MOST_ARGUMENTS {
            let message = format!(
                "cannot differentiate a call with more than {MOST_ARGUMENTS} arguments; group them \
                 in a struct"
            );
            self.errors.push(syn::Error::new(span, message));
        }

        let is_direct = matches!(
            callee,
            Callee::Method {
                passing: Passing::Direct,
                ..
            }
        );
        let arguments: Vec<_> = operands
            .iter()
            .map(|operand| (operand.tokens.clone(), self.argument_input(operand)))
            .collect();
        let surrendered = std::iter::zip(operands, &arguments)
            .filter(|(operand, _)| !matches!(operand.ty, Ty::Shared(_) | Ty::Float(_)))
            .filter_map(|(_, argument)| argument.1.value())
            .collect();
        let can_write = |operand: &Operand| self.is_active(operand) && operand.ty.may_hold_unique();
        Op::Call(Box::new(Call {
            surrendered,
            given: Vec::new(),
            gated: !matches!(callee, Callee::Value(..))
                && !is_direct
                && !operands.iter().any(|operand| operand.surely_active),
            reads_only: !matches!(callee, Callee::Value(..))
                && lenders.is_empty()
                && !operands.iter().any(can_write),
            arguments,
            callee,
        }))
    }

    /// `(|a| body)(argument)`
    fn call_in_place(
        &mut self,
        closure: &syn::ExprClosure,
        call: &ExprCall,
        expect: &Expect,
    ) -> Operand {
        let (site, exprs) = (
            Key::of_site(span_of(&call.func)),
            Vec::from_iter(&call.args),
        );
        self.enter_site(site);
        let (mut arguments, mut lenders) = (Vec::new(), Vec::new());
        for (position, parameter) in closure.inputs.iter().enumerate() {
            let expect = match parameter {
                syn::Pat::Type(typed) => self.expect_written(&typed.ty),
                _ => Expect::any(),
            };
            lenders.extend(self.lenders(exprs[position]));
            let argument = self.expr(exprs[position], &expect);
            let argument = self.hold(argument, &expect);
            arguments.push(self.coerced(argument, &expect));
        }
        self.inline(
            closure,
            arguments,
            &expect.clone().if_primitive(),
            (site, &lenders),
        )
    }

    fn call_value(&mut self, expr: &Expr, call: &ExprCall, expect: &Expect) -> Operand {
        let span = span_of(&call.func);
        let site = Key::of_site(span);
        self.enter_site(site);
        let lenders = self.lenders(expr);
        let place = self.place(&call.func, Purpose::Read);
        self.note_lent(&call.func, Extent::Anything);
        let shadow = self
            .access(&place, End::Read)
            .map_or(Input::Inert, Input::Value);
        let exprs: Vec<_> = call.args.iter().collect();
        let operands = self.arguments(
            &exprs,
            Taker::Unknown,
            shadow != Input::Inert,
            ClosureRole::Computes,
            &Arguments::Canonical(None),
        );
        // The arguments run before the closure's mailbox is opened.
        let operands: Vec<_> = operands
            .into_iter()
            .map(|operand| {
                if operand.reads.is_empty() || !operand.ty.is_primitive() {
                    operand
                } else {
                    self.hold(operand, &Expect::any())
                }
            })
            .collect();
        if let Some(id) = place
            .variable
            .filter(|&id| self.variables[id].origin == Origin::Closure)
        {
            for index in (0..operands.len())
                .filter(|&index| self.is_active(&operands[index]))
                .collect::<Vec<_>>()
            {
                self.facts
                    .learn(self.variables[id].key, Fact::ActiveArgument(index));
            }
        }
        if let Some(id) = place.variable
            && operands.iter().any(|operand| self.is_active(operand))
        {
            self.facts.learn(self.variables[id].key, Fact::Called);
        }
        let function = &place.tokens;
        if shadow == Input::Inert && !operands.iter().any(|operand| self.is_active(operand)) {
            let tokens = operands.iter().map(|operand| &operand.tokens);
            let tokens = quote!((#function)(#(#tokens),*));
            return self.hold(Operand::constant(tokens, Ty::Unknown, span), expect);
        }
        let op = self.twin_call(
            Callee::Value(place.tokens, shadow),
            &operands,
            site,
            &lenders,
            span,
        );
        self.traced(op, Ty::Unknown, expect, span)
    }

    /// `f64::sin(x)`, `Float::abs(x)` and `f64::from(x)`.
    fn float_function(
        &mut self,
        path: &syn::ExprPath,
        arguments: &[&Expr],
        ty: &Ty,
        expect: &Expect,
    ) -> Option<Operand> {
        let (name, qualifier) = (last_segment(&path.path), self.qualifier_type(path));
        let (first, rest) = arguments.split_first()?;
        if name == "from" && matches!(ty, Ty::Float(_)) && self.type_of(first).is_primitive() {
            let operand = self.expr(first, &Expect::any());
            let tokens = &operand.tokens;
            let expression = quote!(#path(#tokens));
            return Some(self.float_conversion(operand, ty.clone(), &expression));
        }
        let of = syntax::qualifier(&path.path).map(ToString::to_string);
        // `Real` and `Float` are common aliases too.
        let library =
            (of.filter(|_| !qualifier.is_float())).and_then(|name| vocabulary::float_trait(&name));
        // `<f64 as Trait>::sin` is the trait's.
        let is_of_floats = library.is_some()
            || (qualifier.is_float()
                && path.qself.as_ref().is_none_or(|qself| qself.position == 0));
        let has_rule = vocabulary::float_method_arity(&name.to_string()) == Some(rest.len());
        let is_of_fields = library.is_some_and(|path| path.starts_with("simba"));
        if !(is_of_floats && (has_rule || name == "sin_cos" || is_of_fields && name != "from_real"))
        {
            return None;
        }
        let mut operands = self.operands(arguments, |index| {
            if name == "powi" && index == 1 {
                Expect::of(Ty::Int)
            } else {
                Expect::of(qualifier.clone()).if_primitive()
            }
        });
        if let Some(library) = library.filter(|_| operands.iter().any(|one| self.is_active(one))) {
            self.confirm_library_function(path, &format!("{library}>::{name}"), &operands);
        }
        self.confirm_float_function(path);
        let plain = |tokens: &[&TokenStream]| quote!(#path(#(#tokens),*));
        if has_rule && let Some(result) = self.float_rule(name, &mut operands, plain) {
            return Some(result);
        }
        let callee = Callee::Method {
            name: name.clone(),
            turbofish: Vec::new(),
            result_infers: false,
            by_path: Some(quote!(#path)),
            passing: Passing::Standard,
            may_be_hidden: None,
            offered: Vec::new(),
            is_lent: false,
        };
        let op = self.twin_call(
            callee,
            &operands,
            Key::of_site(name.span()),
            &[],
            name.span(),
        );
        Some(self.traced(op, ty.clone(), expect, name.span()))
    }

    /// A float method whose operands are known to be floats. `plain` writes the user's call.
    pub fn float_rule(
        &mut self,
        name: &Ident,
        operands: &mut [Operand],
        plain: impl FnOnce(&[&TokenStream]) -> TokenStream,
    ) -> Option<Operand> {
        let floats: Vec<&Operand> = operands
            .iter()
            .take(if name == "powi" { 1 } else { operands.len() })
            .collect();
        let repr = self.float_repr(&floats)?;
        // A trait can give a reference or a generic type a method of the same name.
        let receiver = if matches!(operands[0].ty, Ty::Float(Width::Double | Width::Single)) {
            Receiver::Exact
        } else {
            Receiver::Uncertain
        };
        let ty = operands[0].ty.peeled().clone();
        let values = operands
            .iter_mut()
            .map(|operand| self.primitive(operand))
            .collect();
        let expression = plain(
            &operands
                .iter()
                .map(|operand| &operand.tokens)
                .collect::<Vec<_>>(),
        );
        let op = if repr == Repr::Constant && receiver == Receiver::Uncertain {
            Op::Plain
        } else {
            Op::Rule(name.clone(), values, receiver)
        };
        Some(self.computed(op, (repr, ty), &expression, name.span()))
    }
}
