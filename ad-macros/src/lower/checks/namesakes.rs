//! Calls and variants whose name may be another's: see `declarations/rivals.rs`.

use proc_macro2::{Ident, Span};
use quote::{format_ident, quote_spanned};
use syn::ext::IdentExt;

use crate::declarations::rivals::{self, Method, Receiver, Rivalry};
use crate::ir::{Passing, Ty};
use crate::lower::state::operand::Operand;
use crate::lower::{Lowerer, syntax, vocabulary};
use crate::{declarations, names, types};

impl Lowerer<'_> {
    /// How `receiver` must be passed, for the twin of `name` to be that of the method which Rust
    /// calls. Refuses if that method may have none.
    pub fn passing_among_rivals(&mut self, name: &Ident, receiver: &Ty) -> Option<Passing> {
        let mut rivalries = rivals::of(name);
        rivalries.retain(|it| self.may_apply(it, receiver));
        if let Some(plain) = rivalries.iter().find(|it| !it.rival_has_twin) {
            let [annotated, rival] = [&plain.annotated, &plain.rival].map(|it| path(it, name));
            let message = format!(
                "this may call `{rival}`, which would get the derivative of `{annotated}`; \
                 call the one that you mean by its path, or rename one"
            );
            self.refuse(name, &message);
        }
        (!rivalries.is_empty()).then_some(Passing::Direct)
    }

    /// The source does not show a method that a macro or another crate provides. So dead code calls
    /// one of that name on each type that Rust tries first, and rustc objects if a trait has one.
    pub fn rule_out_unseen_rivals(&mut self, name: &Ident, receiver: &Operand) {
        let (ty, text) = (receiver.ty.peeled(), name.unraw().to_string());
        let may_be_annotated = (ty.is_opaque() || matches!(ty, Ty::Struct(_)))
            && (!vocabulary::is_standard(&text) || rivals::is_declared(name));
        if !may_be_annotated {
            return;
        }
        let here = Span::mixed_site().located_at(name.span());
        let (runtime, key, place) = (names::runtime(here), names::key(&text), &receiver.tokens);
        // rustc shows a name without its path only if nothing else has it.
        let decoy = format_ident!("DifferentiatedInLine{}", names::line_of(name.span()));
        let mut name = name.clone();
        name.set_span(here);
        let code = quote_spanned! {here=>
            trait #decoy: Sized { fn #name(self) {} }
            impl<T> #decoy for T {}
            struct __Idle;
            impl __Idle { fn #name(self) {} }
            let receiver = #runtime::decoy::Suspect::of(&#place, #runtime::lookup::Named::<#key>);
            let (first, second) = receiver.__earlier(__Idle);
            first.#name();
            second.#name();
        };
        self.check_only(&code, here);
    }

    fn may_apply(
        &self,
        Rivalry {
            annotated, rival, ..
        }: &Rivalry,
        receiver: &Ty,
    ) -> bool {
        let Ty::Struct(record) = receiver.peeled() else {
            // A value of a generic type has only the methods of its bounds.
            let is_generic = self.source.generics.type_params().next().is_some()
                || self.source.self_type.is_none()
                    && self.source.parameters.iter().any(|it| it.name == "self");
            let is_of_bound =
                is_generic && rival.of_trait.is_none() && annotated.of_trait.is_some();
            return rival.receiver != Receiver::Absent && !is_of_bound;
        };
        let is_on_it = |it: &Method| it.owner.as_ref().is_none_or(|it| record.item.ident == it);
        let as_given = match receiver {
            Ty::Struct(_) => Receiver::Value,
            Ty::Shared(to) if matches!(**to, Ty::Struct(_)) => Receiver::Shared,
            Ty::Unique(to) if matches!(**to, Ty::Struct(_)) => Receiver::Unique,
            _ => Receiver::Absent,
        };
        let is_tried_first =
            annotated.of_trait.is_none() && is_on_it(annotated) && annotated.receiver == as_given;
        rival.receiver != Receiver::Absent
            && !is_tried_first
            && (is_on_it(rival) || !is_on_it(annotated) && self.declared_target(record).is_some())
    }

    /// Refuses `Owner::name` if it is a plain inherent function, and a trait's twin would be found.
    pub fn refuse_hidden_twin(&mut self, call: &syn::ExprPath) {
        let (name, qualifier) = (
            syntax::last_segment(&call.path),
            syntax::qualifier(&call.path),
        );
        let owner = match qualifier.filter(|_| call.qself.is_none()) {
            Some(own) if own == "Self" => self.source.self_type.and_then(types::name),
            other => other,
        };
        let owner = owner.map(ToString::to_string);
        let hides = |it: &Rivalry| {
            it.rival.of_trait.is_none() && it.rival.owner == owner && it.annotated.owner == owner
        };
        if let Some(found) = rivals::of(name).into_iter().find(hides) {
            let message = format!(
                "this function has no derivative, and hides `{}`; put #[differentiate] on its \
                 `impl` block",
                path(&found.annotated, name)
            );
            self.refuse(name, &message);
        }
    }

    /// A shadow finds the fields of a variant by the name in its declaration.
    pub fn refuse_renamed_variant(&mut self, path: &syn::Path) {
        let name = syntax::last_segment(path);
        let is_of_type = syntax::qualifier(path).is_some_and(syntax::is_capitalised);
        if !is_of_type && declarations::is_renamed_variant(name) {
            self.refuse(
                name,
                "cannot differentiate a variant under another name; write its own",
            );
        }
    }

    /// `f64::sin` is a module's function if a module has the name of the type.
    pub fn confirm_float_function(&mut self, call: &syn::ExprPath) {
        let [float, name] = &Vec::from_iter(&call.path.segments)[..] else {
            return;
        };
        let text = format!("{}::{}", float.ident, name.ident);
        if types::is_any(&float.ident, &["f64", "f32"]) && self.checks.confirmed.insert(text) {
            let span = name.ident.span();
            let runtime = names::runtime(span);
            let code = quote_spanned! {span=>
                #runtime::is_the_floats_own(::core::primitive::#float::#name, #call);
            };
            self.check_only(&code, span);
        }
    }
}

fn path(method: &Method, name: &Ident) -> String {
    let owner = method.of_trait.as_ref().or(method.owner.as_ref());
    format!("{}::{name}", owner.map_or("", String::as_str))
}
