//! Refuses a trait of the user's that hides a method of a `Vec`, an `Option` or an iterator, whose
//! rule the twin would still find.
//!
//! Dead code calls the method beside a *decoy* of the same name, which method lookup meets just
//! before the standard one. If the result is not the decoy's, something else came first.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprMethodCall};

use crate::ir::Ty;
use crate::lower::state::facts::Key;
use crate::lower::syntax::as_name;
use crate::lower::{Lowerer, vocabulary};
use crate::names::{self, Blanket};

/// The standard methods that are hidden the same way. The runtime has a marker of each name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(
    clippy::enum_variant_names,
    reason = "they are spelled as those markers are"
)]
pub enum Family {
    /// Those that a `Vec` or an array has from its slice.
    OfSlice,
    /// Those that take a `Vec` by `&mut`.
    OfVec,
    /// Those that take an iterator by `&mut`.
    OfIterator,
    /// Those that take an `Option` by value, which may be behind a reference.
    OfOption,
    /// The same for an array, where the call becomes a loop.
    OfArray,
}

/// What the call becomes, which says whether a trait with the attribute may hide the method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lowered {
    AsTwin,
    AsLoop,
}

impl Lowerer<'_> {
    /// Guards `call`, whose receiver is the active `place`.
    pub fn guard_against_hiding(
        &mut self,
        call: &ExprMethodCall,
        place: &TokenStream,
        lowered: Lowered,
    ) {
        if let Some(family) = vocabulary::hideable(&call.method.to_string())
            && self.can_hide(family, &call.receiver)
        {
            self.guard_with_decoy(call, place, family, lowered);
        }
    }

    pub fn guard_with_decoy(
        &mut self,
        call: &ExprMethodCall,
        place: &TokenStream,
        family: Family,
        lowered: Lowered,
    ) {
        let (name, span) = (&call.method, call.method.span());
        if !self.checks.guarded.insert((
            self.root_variable(&call.receiver),
            format!("{place}.{name}"),
        )) {
            return;
        }
        let here = Span::call_site().located_at(span);
        let (runtime, marker) = (
            names::runtime(here),
            Ident::new(&format!("{family:?}"), here),
        );
        let receiver = match family {
            Family::OfSlice | Family::OfOption | Family::OfArray => quote!(&mut self),
            Family::OfVec | Family::OfIterator => quote!(&self),
        };
        let parameters = call.args.iter().map(|_| quote!(_: ()));
        let arguments = call.args.iter().map(|_| quote!(#runtime::decoy::any()));
        let decoy = quote_spanned!(here=> #runtime::decoy);
        let mut decoys = quote! {
            fn #name(#receiver, #(#parameters),*) -> #decoy::Unhidden { #decoy::Unhidden }
        };
        let mut suspect =
            quote_spanned!(here=> #decoy::Suspect::of(&#place, #decoy::#marker).__stand_in());
        if family == Family::OfSlice && lowered == Lowered::AsTwin {
            let how = names::how(name);
            decoys.extend(quote!(fn #how(&mut self) -> #decoy::Twinless<Self> { #decoy::any() }));
            suspect = quote_spanned!(here=> #suspect.#how().suspect());
        }
        let code = quote_spanned! {here=>
            trait __Decoy: Sized { #decoys }
            impl<T: #decoy::Hideable<#decoy::#marker, StandIn = T>> __Decoy for T {}
            #runtime::decoy::unhidden(#suspect.#name(#(#arguments),*));
        };
        self.check_only(&code, here);
    }

    /// Panics if `method`, called on the active `place`, is the type's own and not the standard
    /// one.
    pub fn guard_against_inherent(
        &mut self,
        method: &Ident,
        place: &TokenStream,
        lowered: Lowered,
    ) {
        match self
            .checks
            .restated
            .get(&Key::of_site(method.span()))
            .cloned()
        {
            Some(written) => {
                self.assert_not_inherent(&written, place, Lowered::AsLoop);
                self.assert_not_inherent(method, place, Lowered::AsLoop);
            }
            None => self.assert_not_inherent(method, place, lowered),
        }
    }

    fn assert_not_inherent(&mut self, method: &Ident, place: &TokenStream, lowered: Lowered) {
        let Some(family) = Blanket::of_method(method) else {
            return;
        };
        let here = Span::call_site().located_at(method.span());
        let (runtime, marker, name) = (
            names::runtime(here),
            family.marker(here),
            method.to_string(),
        );
        let allowed = match lowered {
            Lowered::AsTwin => quote!(#runtime::Inherent::Differentiated),
            Lowered::AsLoop => quote!(#runtime::Inherent::Nothing),
        };
        let key = names::key(&name);
        let code = quote_spanned! {here=>
            #runtime::Owner::of(&#place, #marker).__unhidden(#key, #allowed, #name);
        };
        self.builder.plain(code, here);
    }

    fn can_hide(&mut self, family: Family, receiver: &Expr) -> bool {
        let ty = self.type_of_place(receiver);
        let seen = Some(ty.peeled()).filter(|ty| !ty.is_opaque());
        match (family, seen.unwrap_or(&Ty::Unknown)) {
            (Family::OfSlice, Ty::Unknown | Ty::Vec(_) | Ty::Array(_)) => {
                !self.is_iterator(receiver)
            }
            (Family::OfVec, Ty::Unknown | Ty::Vec(_)) | (Family::OfIterator, Ty::Unknown) => true,
            (Family::OfOption, Ty::Unknown | Ty::Option(_)) => {
                as_name(receiver).is_some() && !matches!(ty, Ty::Option(_))
            }
            _ => false,
        }
    }
}
