//! The generic parameters and the `Self` that a signature can mention, and the shapes of its types.

use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Expr, Generics, Ident, ImplItem, ItemImpl, ItemTrait, ReturnType, Type, TypeParamBound,
    WherePredicate, parse_quote,
};

use super::bounds::{self, Kind};
use super::implied::{self, Implied};
use super::lifetimes;
use super::revealed::Uses;
use super::shadow_type::ShadowType;
use super::standard::Standard;
use super::substitute::{AssociatedTypes, Substitute};
use super::traits::relay;
use crate::names;
use crate::types::{self, Container};

/// The block around a function.
#[derive(Clone, Default)]
pub struct Scope {
    /// Those of the block, and then those of the function.
    pub generics: Generics,
    /// Unknown in a trait.
    pub self_type: Option<Type>,
    /// What goes before a function's name, to call it from its twin.
    pub qualifier: Option<TokenStream>,
    /// Whether its twins pass through a trait, whose impls cannot add bounds of their own.
    pub is_virtual: bool,
    /// Whether the function is a trait's, and has a body there.
    pub is_provided: bool,
    /// The generic types with methods that keep their own shadow, rather than hide in an `Opaque`.
    pub revealed: Vec<Ident>,
    /// The generic iterators that are [relayed](relay).
    pub relayed: Vec<Ident>,
    /// The type parameters of the `impl` block.
    pub of_impl: Vec<Ident>,
    /// What the function's body does, as far as its generic types are concerned.
    pub uses: Uses,
    associated: Vec<(Ident, Type)>,
    /// The trait that the function is declared in.
    owner: Option<Rc<ItemTrait>>,
    implied: Implied,
}

impl Scope {
    pub fn of_impl(block: &ItemImpl) -> Self {
        let associated = block.items.iter().filter_map(|item| match item {
            ImplItem::Type(item) if item.generics.params.is_empty() => {
                Some((item.ident.clone(), item.ty.clone()))
            }
            _ => None,
        });
        let (mut associated, self_type): (Vec<_>, _) = (associated.collect(), &block.self_ty);
        let path = block.trait_.as_ref().map(|(path, _)| path);
        if let Some(last) = path.and_then(|path| path.segments.last())
            && last.ident == "IndexMut"
        {
            let index = &last.arguments;
            associated.push((
                parse_quote!(Output),
                parse_quote!(<#self_type as ::core::ops::Index #index>::Output),
            ));
        }
        Self {
            generics: block.generics.clone(),
            self_type: Some(Type::clone(self_type)),
            qualifier: Some(path.map_or(quote!(Self::), |path| quote!(<Self as #path>::))),
            is_virtual: path.is_some_and(|path| Standard::of(path).is_none()),
            of_impl: block
                .generics
                .type_params()
                .map(|parameter| parameter.ident.clone())
                .collect(),
            associated,
            ..Self::default()
        }
    }

    pub fn of_trait(declaration: &ItemTrait) -> Self {
        Self {
            generics: declaration.generics.clone(),
            owner: Some(Rc::new(declaration.clone())),
            implied: Implied::new(&declaration.generics, None),
            qualifier: Some(quote!(Self::)),
            is_virtual: true,
            ..Self::default()
        }
    }

    pub fn is_trait(&self) -> bool {
        self.qualifier.is_some() && self.self_type.is_none()
    }

    /// The scope inside a function or a trait with these generics.
    pub fn with(&self, generics: &Generics) -> Self {
        let mut scope = self.clone();
        scope
            .generics
            .params
            .extend(generics.params.iter().cloned());
        let predicates = generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates);
        scope
            .generics
            .make_where_clause()
            .predicates
            .extend(predicates.cloned());
        // A required method asks no more of `Self` than that it has a shadow.
        let owner = self.owner.as_deref().filter(|_| self.is_provided);
        scope.implied = Implied::new(&scope.generics, owner);
        scope
    }

    /// The scope of a function with this body.
    pub fn around(&self, function: &syn::Signature, body: &syn::Block) -> Self {
        let is_generic = !self.of_impl.is_empty() || function.generics.type_params().count() > 0;
        Self {
            uses: if is_generic {
                Uses::of(body)
            } else {
                Uses::default()
            },
            ..self.clone()
        }
    }

    /// The generic parameters and associated types that stand for floats.
    pub fn floats(&self) -> Vec<Type> {
        let names = self.generics.type_params().map(|it| &it.ident);
        let mut floats: Vec<Type> = names.map(|name| parse_quote!(#name)).collect();
        for subject in self.implied.subjects() {
            if !floats.iter().any(|known| types::same(known, subject)) {
                floats.push(subject.clone());
            }
        }
        floats.retain(|ty| self.is_generic_float(ty));
        floats
    }

    /// The associated types that the body passes to the methods of its generic types.
    pub fn passed_types(&self) -> impl Iterator<Item = &Type> {
        // A trait's method cannot ask more than the trait does.
        (self.implied.passed_to(&self.uses.called)).filter(|_| !self.is_virtual)
    }

    fn is_generic_float(&self, ty: &Type) -> bool {
        match (types::name(ty), types::projection(ty)) {
            (Some(name), _) => self.is_float(name),
            // What a float's own trait associates with it is the float again.
            (_, Some((owner, _))) if self.is_float(owner) && owner != "Self" => false,
            _ => matches!(Kind::of(self.implied.of(ty)), Kind::Float),
        }
    }

    pub fn is_float(&self, parameter: &Ident) -> bool {
        matches!(self.kind(parameter), Some(Kind::Float))
    }

    /// Whether the function may call the methods of a user's trait on this generic type.
    pub fn has_methods(&self, parameter: &Ident) -> bool {
        matches!(self.kind(parameter), Some(Kind::Object))
    }

    /// Whether this generic float may be complex, as far as its bounds say.
    pub fn is_wider_than_real(&self, float: &Type) -> bool {
        bounds::is_wider_than_real(self.bounds_of(float).into_iter())
    }

    /// Whether this is `T::RealField`, for a generic float `T`.
    fn is_real_part(&self, ty: &Type) -> bool {
        let Type::Path(path) = ty else { return false };
        let names: Vec<_> = path.path.segments.iter().map(|part| &part.ident).collect();
        matches!(
            names[..],
            [float, part] if types::is_any(
                part, &["RealField", "SimdRealField"]
            ) && self.is_float(float)
        )
    }

    fn kind(&self, name: &Ident) -> Option<Kind<'_>> {
        self.bounds_of_parameter(name).map(Kind::of)
    }

    fn bounds_of_parameter(&self, name: &Ident) -> Option<Vec<&TypeParamBound>> {
        if name == "Self" {
            let inherited = self.implied.of(&parse_quote!(Self));
            let is_float = matches!(Kind::of(inherited), Kind::Float);
            return is_float.then(|| inherited.iter().collect());
        }
        let parameter = self
            .generics
            .type_params()
            .find(|parameter| parameter.ident == *name)?;
        let predicates = self
            .generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates);
        let more = predicates.filter_map(|predicate| match predicate {
            WherePredicate::Type(bound)
                if types::name(&bound.bounded_ty) == Some(&parameter.ident) =>
            {
                Some(&bound.bounds)
            }
            _ => None,
        });
        let written = parameter.bounds.iter().chain(more.flatten());
        let mut subjects = self.implied.subjects();
        let subject = subjects.find(|subject| types::name(subject) == Some(name));
        let inherited = subject.map_or(&[][..], |subject| self.implied.of(subject));
        Some(written.chain(inherited).collect())
    }

    /// The bounds of an `impl Trait`, a generic parameter or its associated type.
    pub fn bounds_of<'a>(&'a self, ty: &'a Type) -> Vec<&'a TypeParamBound> {
        match types::bare(ty) {
            Type::ImplTrait(hidden) => hidden.bounds.iter().collect(),
            _ => types::name(ty)
                .and_then(|name| self.bounds_of_parameter(name))
                .unwrap_or_else(|| self.implied.of(ty).iter().collect()),
        }
    }

    /// Spells out `Self::Output` and the like, for code that moves out of its `impl` block.
    pub fn associated_types(&self) -> impl VisitMut {
        AssociatedTypes(&self.associated)
    }

    /// `ty` with `Self` and its associated types spelled out, where they are known.
    pub fn resolve(&self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        self.associated_types().visit_type_mut(&mut ty);
        Substitute(|ty: &Type| {
            let is_self = types::name(ty).is_some_and(|name| name == "Self");
            self.self_type.clone().filter(|_| is_self)
        })
        .visit_type_mut(&mut ty);
        ty
    }

    /// The shape of a [resolved](Self::resolve) type. The generic types that must have a shadow
    /// for it to make sense go to `needs`.
    pub fn shape(&self, ty: &Type, needs: &mut Vec<Type>) -> ShadowType {
        let mut part = |ty| Box::new(self.shape(ty, needs));
        match Container::of(ty) {
            Some(Container::Vec(element)) => return ShadowType::Seq(part(element)),
            Some(Container::Box(contents)) => return ShadowType::Boxed(part(contents)),
            Some(Container::Option(payload) | Container::Result(payload, None)) => {
                return ShadowType::Outcome(Box::new([*part(payload), ShadowType::Inert]));
            }
            Some(Container::Result(payload, Some(error))) => {
                return ShadowType::Outcome(Box::new([*part(payload), *part(error)]));
            }
            None => {}
        }
        match types::collection_of_tuples(ty) {
            Some((name, element)) if name == "VecDeque" => return ShadowType::Seq(part(element)),
            Some((_, value)) => return ShadowType::Table(part(value)),
            None => {}
        }
        match types::bare(ty) {
            Type::Reference(to) if to.mutability.is_some() => ShadowType::Mut(part(&to.elem)),
            Type::Reference(to) => *part(&to.elem),
            Type::Slice(slice) => ShadowType::Seq(part(&slice.elem)),
            Type::Array(array) => ShadowType::Array(part(&array.elem), Box::new(array.len.clone())),
            Type::Tuple(tuple) => {
                ShadowType::Tuple(tuple.elems.iter().map(|ty| *part(ty)).collect())
            }
            Type::TraitObject(object) => self.unnamed(&Kind::of(&object.bounds), needs),
            Type::ImplTrait(hidden) => self.unnamed(&Kind::of(&hidden.bounds), needs),
            Type::FnPtr(_) | Type::Ptr(_) | Type::Never(_) => ShadowType::Inert,
            ty if types::is_float(ty) || self.is_real_part(ty) => ShadowType::Real,
            ty if self.is_generic_float(ty) => ShadowType::Real,
            ty if relay::owner(ty).is_some_and(|it| self.relayed.contains(it)) => {
                ShadowType::Remainder
            }
            ty if types::is_primitive(ty) => ShadowType::Of(Box::new(ty.clone())),
            ty => match types::name(ty).and_then(|name| self.kind(name)) {
                Some(Kind::Float) => ShadowType::Real,
                Some(Kind::Cargo) | None => self.nominal(ty, needs),
                Some(Kind::Object)
                    if self
                        .revealed
                        .iter()
                        .any(|name| types::name(ty) == Some(name)) =>
                {
                    self.nominal(ty, needs)
                }
                Some(kind) => self.unnamed(&kind, needs),
            },
        }
    }

    /// The shape of a type that is known only by its bounds.
    fn unnamed(&self, kind: &Kind, needs: &mut Vec<Type>) -> ShadowType {
        match kind {
            Kind::Closure(signature) => {
                let mut shape = |ty| self.shape(&self.resolve(ty), needs);
                let arguments = signature
                    .inputs
                    .iter()
                    .map(|input| shape(&input.ty))
                    .collect();
                let result = match &signature.output {
                    ReturnType::Default => ShadowType::Tuple(Vec::new()),
                    ReturnType::Type(_, ty) => shape(ty),
                };
                ShadowType::Closure(Box::new([ShadowType::Tuple(arguments), result]))
            }
            Kind::Object => ShadowType::Opaque,
            Kind::Float | Kind::Foreign | Kind::Cargo => ShadowType::Inert,
        }
    }

    fn nominal(&self, ty: &Type, needs: &mut Vec<Type>) -> ShadowType {
        if bounds::has_unnamed_storage(ty) {
            let runtime = names::runtime(Span::call_site());
            return ShadowType::Of(Box::new(parse_quote!(#runtime::AnyMatrix)));
        }
        if bounds::element_of_unnamed_storage(ty)
            .is_some_and(|element| types::is_float(element) || self.is_generic_float(element))
        {
            let runtime = names::runtime(Span::call_site());
            return ShadowType::Of(Box::new(parse_quote!(#runtime::AnyArray)));
        }
        if types::contains_impl_trait(ty) {
            return ShadowType::Inert;
        }
        let this = Ident::new("Self", Span::call_site());
        let parameters = self
            .generics
            .type_params()
            .map(|parameter| &parameter.ident);
        let mentioned: Vec<_> = parameters
            .chain([&this])
            .filter(|name| types::mentions(ty, name))
            .collect();
        let is_projection = matches!(ty, Type::Path(path) if path.qself.is_some()
            || mentioned.contains(&&path.path.segments[0].ident));
        if is_projection && !mentioned.is_empty() {
            needs.push(ty.clone());
            return ShadowType::Of(Box::new(ty.clone()));
        }
        if mentioned.iter().any(|name| !self.is_float(name)) {
            let mut leaves = Leaves {
                scope: self,
                opened: Vec::new(),
                found: needs,
            };
            leaves.visit_type(ty);
            let mut ty = ty.clone();
            lifetimes::fill_elided(&mut ty, &parse_quote!('static));
            return ShadowType::Of(Box::new(ty));
        }

        let runtime = names::runtime(Span::call_site());
        let (whole, example) = (lifetimes::forever(ty), self.example(ty));
        let answers = [quote!(SHADOWED), quote!(SUCCEEDS)];
        let chosen = Box::new(parse_quote! {
            <#whole as #runtime::Choose<#({
                #[allow(unused_imports)]
                use #runtime::WrittenForeign as _;
                <#runtime::Written<#example>>::#answers
            }),*>>::Type
        });
        let mut constants = self.generics.const_params();
        if mentioned.is_empty() && !constants.any(|constant| types::mentions(ty, &constant.ident)) {
            ShadowType::OfConcrete(chosen)
        } else {
            ShadowType::Of(chosen)
        }
    }

    /// One instance of `ty`, for a constant expression, where no generic parameter may appear.
    fn example(&self, ty: &Type) -> Type {
        struct Example<'a>(&'a Scope);

        impl Example<'_> {
            fn constant(&self, name: Option<&Ident>) -> Option<Expr> {
                let mut constants = self.0.generics.const_params();
                let constant = constants.find(|constant| Some(&constant.ident) == name)?;
                Some(match types::name(&constant.ty) {
                    Some(name) if name == "bool" => parse_quote!(true),
                    Some(name) if name == "char" => parse_quote!('a'),
                    _ => parse_quote!(1),
                })
            }
        }

        impl VisitMut for Example<'_> {
            fn visit_type_mut(&mut self, ty: &mut Type) {
                if types::name(ty).is_some_and(|name| self.0.is_float(name)) {
                    *ty = parse_quote!(f64);
                } else if let Some(value) = self.constant(types::name(ty)) {
                    *ty = Type::Verbatim(quote!(#value));
                } else {
                    visit_mut::visit_type_mut(self, ty);
                }
            }

            fn visit_expr_mut(&mut self, expr: &mut Expr) {
                match expr {
                    Expr::Path(path) => {
                        *expr = self.constant(path.path.get_ident()).unwrap_or(expr.clone())
                    }
                    _ => visit_mut::visit_expr_mut(self, expr),
                }
            }
        }

        let mut ty = ty.clone();
        lifetimes::rename(&mut ty, |_| parse_quote!('static));
        Example(self).visit_type_mut(&mut ty);
        ty
    }
}

/// Finds the generic types that a type's shadow is built from. A parameter that only marks the
/// type, as `Tanh` does in `Layer<Tanh>`, is not among them.
struct Leaves<'a> {
    scope: &'a Scope,
    /// The types whose fields are being visited.
    opened: Vec<Ident>,
    found: &'a mut Vec<Type>,
}

impl Leaves<'_> {
    fn is_generic(&self, name: &Ident) -> bool {
        let mut parameters = self.scope.generics.type_params();
        parameters.any(|it| it.ident == *name) || name == "Self"
    }
}

impl Visit<'_> for Leaves<'_> {
    fn visit_type(&mut self, ty: &Type) {
        let (scope, owner) = (self.scope, types::projection(ty).map(|(owner, _)| owner));
        if (types::name(ty).or(owner)).is_some_and(|name| self.is_generic(name)) {
            let is_float = scope.is_generic_float(ty) || scope.is_real_part(ty);
            let mut bounds = scope.bounds_of(ty).into_iter();
            let is_storage = bounds.any(|bound| bounds::array_element(bound).is_some());
            if !is_float && !is_storage && !bounds::only_arranges(scope.bounds_of(ty)) {
                self.found.push(ty.clone());
            }
        } else {
            visit::visit_type(self, ty);
        }
    }

    fn visit_path_segment(&mut self, segment: &syn::PathSegment) {
        if segment.arguments.is_none() || segment.ident == "PhantomData" {
            return;
        }
        let is_closed = !self.opened.contains(&segment.ident);
        match is_closed.then(|| implied::fields(segment)).flatten() {
            Some(fields) => {
                self.opened.push(segment.ident.clone());
                fields.iter().for_each(|field| self.visit_type(field));
                self.opened.pop();
            }
            None => visit::visit_path_segment(self, segment),
        }
    }
}
