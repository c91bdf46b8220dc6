//! What the declarations of the user's traits and types imply about a function's generic types.
//!
//! `T: Measure` makes `T` a float if `Measure` extends `Float`, and `B: Backend` makes `B::Number`
//! one if `Backend` bounds it so. These bounds are not emitted: they choose the twin's own.

use quote::{ToTokens, format_ident};
use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, GenericParam, Generics, Ident, Item, ItemTrait, PathArguments, PathSegment,
    TraitItem, Type, TypeParamBound, WherePredicate, parse_quote,
};

use super::options::Options;
use super::scope::Scope;
use super::signature::{self, Purpose};
use super::{bounds, conversions};
use crate::declarations::{self, Namespace};
use crate::types;

/// How many traits are followed upwards from a bound.
const MOST_SUPERTRAITS: usize = 8;

/// Generic parameters and their associated types, each with the bounds that it inherits.
#[derive(Clone, Default)]
pub struct Implied {
    bounds: Vec<(Type, Vec<TypeParamBound>)>,
    /// The methods of the parameters' traits, each with an associated type that it differentiates.
    passed: Vec<(Ident, Type)>,
}

impl Implied {
    /// `own` is the trait that `Self` implements, inside a provided method.
    pub fn new(generics: &Generics, own: Option<&ItemTrait>) -> Self {
        let mut implied = Self::default();
        for parameter in generics.type_params() {
            let name = &parameter.ident;
            for bound in &parameter.bounds {
                implied.follow(&parse_quote!(#name), bound, 0);
            }
        }
        for (subject, bound) in predicates(generics) {
            if types::projection(subject).is_some() {
                implied.add(subject, bound.clone());
            }
            implied.follow(subject, bound, 0);
        }
        if let Some(own) = own {
            implied.inherit(&parse_quote!(Self), own, Vec::new(), 0);
        }
        for (_, inherited) in &mut implied.bounds {
            bounds::keep_telling(inherited);
        }
        // The names in these mean the same only inside the trait.
        for bound in own.iter().flat_map(|own| &own.supertraits) {
            if conversions::target(bound).is_some() {
                implied.add(&parse_quote!(Self), bound.clone());
            }
        }
        implied
    }

    pub fn of(&self, ty: &Type) -> &[TypeParamBound] {
        let found = self
            .bounds
            .iter()
            .find(|(subject, _)| types::same(subject, ty));
        found.map_or(&[], |(_, bounds)| bounds)
    }

    /// The associated types that a call of one of `methods` may need a shadow for.
    pub fn passed_to<'a>(&'a self, methods: &'a [Ident]) -> impl Iterator<Item = &'a Type> {
        let called = self
            .passed
            .iter()
            .filter(|(name, _)| methods.contains(name));
        called.map(|(_, ty)| ty)
    }

    pub fn subjects(&self) -> impl Iterator<Item = &Type> {
        self.bounds.iter().map(|(subject, _)| subject)
    }

    fn add(&mut self, subject: &Type, bound: TypeParamBound) {
        match self
            .bounds
            .iter_mut()
            .find(|(ty, _)| types::same(ty, subject))
        {
            Some((_, bounds)) => bounds.push(bound),
            None => self.bounds.push((subject.clone(), vec![bound])),
        }
    }

    /// Adds what `subject: bound` implies.
    fn follow(&mut self, subject: &Type, bound: &TypeParamBound, depth: usize) {
        let Some(last) = bounds::last_segment(bound) else {
            return;
        };
        if bounds::is_standard(&last.ident) || depth > MOST_SUPERTRAITS {
            return;
        }
        match declarations::find(Namespace::Traits, &last.ident) {
            Some(Item::Trait(declaration)) => {
                let given = paired(&declaration.generics, last);
                self.passed.extend(passed(subject, &declaration));
                self.inherit(subject, &declaration, given, depth);
            }
            // Another crate's, such as `ArgminFloat` or `NdFloat`.
            _ if last.ident.to_string().ends_with("Float") => {
                self.add(subject, parse_quote!(Float))
            }
            _ => {}
        }
    }

    fn inherit(
        &mut self,
        subject: &Type,
        declaration: &ItemTrait,
        mut given: Vec<(Ident, Type)>,
        depth: usize,
    ) {
        let this: Type = parse_quote!(Self);
        let supertraits = declaration.supertraits.iter();
        let mut declared: Vec<_> = supertraits.map(|bound| (this.clone(), bound)).collect();
        for item in &declaration.items {
            if let TraitItem::Type(associated) = item
                && associated.generics.params.is_empty()
            {
                let (name, bounds) = (&associated.ident, associated.bounds.iter());
                declared.extend(bounds.map(|bound| (parse_quote!(Self::#name), bound)));
            }
        }
        declared.extend(predicates(&declaration.generics).map(|(ty, bound)| (ty.clone(), bound)));

        given.push((format_ident!("Self"), subject.clone()));
        for (mut ty, bound) in declared {
            let (mut bound, mut instance) = (bound.clone(), Instance::new(&given));
            instance.visit_type_mut(&mut ty);
            if !instance.is_spelled || instance.has_other_names {
                continue;
            }
            instance.visit_type_param_bound_mut(&mut bound);
            self.follow(&ty, &bound, depth + 1);
            if instance.is_spelled && !instance.has_other_names {
                self.add(&ty, bound);
            }
        }
    }
}

/// The methods of `declaration` that take a differentiated value, each with the associated types of
/// `subject` that it takes or returns.
fn passed(subject: &Type, declaration: &ItemTrait) -> Vec<(Ident, Type)> {
    let mut found = Vec::new();
    for item in &declaration.items {
        let (TraitItem::Fn(method), Some(owner)) = (item, types::name(subject)) else {
            continue;
        };
        let options = Options::take(&mut method.attrs.clone()).ok().flatten();
        let options = options.unwrap_or_default();
        let inputs = method.sig.inputs.iter().map(|it| signature::parts(it, 0));
        let inputs =
            inputs.filter(|(name, ..)| signature::purpose(name, &options) != Purpose::Constant);
        let mut types: Vec<_> = inputs.map(|(.., ty)| ty).collect();
        if options.skip || types.is_empty() {
            continue;
        }
        if let syn::ReturnType::Type(_, output) = &method.sig.output {
            // An error need not be differentiable.
            types.push(match types::Container::of(output) {
                Some(types::Container::Result(payload, _)) => payload.clone(),
                _ => Type::clone(output),
            });
        }
        for item in &declaration.items {
            if let TraitItem::Type(syn::TraitItemType { ident: name, .. }) = item
                && types.iter().any(|ty| types::mentions(ty, name))
            {
                found.push((method.sig.ident.clone(), parse_quote!(#owner::#name)));
            }
        }
    }
    found
}

/// Each bound of a `where` clause, with the type that it is on.
fn predicates(generics: &Generics) -> impl Iterator<Item = (&Type, &TypeParamBound)> {
    let predicates = generics.where_clause.iter().flat_map(|it| &it.predicates);
    let on_types = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(on_type) if on_type.lifetimes.is_none() => Some(on_type),
        _ => None,
    });
    on_types.flat_map(|it| it.bounds.iter().map(|bound| (&it.bounded_ty, bound)))
}

/// The type parameters of a declaration, each with the argument that `used` gives it.
fn paired(declared: &Generics, used: &PathSegment) -> Vec<(Ident, Type)> {
    let PathArguments::AngleBracketed(given) = &used.arguments else {
        return Vec::new();
    };
    let parameters = (declared.params.iter()).filter(|it| !matches!(it, GenericParam::Lifetime(_)));
    let arguments = (given.args.iter()).filter(|it| !matches!(it, GenericArgument::Lifetime(_)));
    let pair = |pair: (&GenericParam, &GenericArgument)| match pair {
        (GenericParam::Type(parameter), GenericArgument::Type(argument)) => {
            Some((parameter.ident.clone(), argument.clone()))
        }
        _ => None,
    };
    parameters.zip(arguments).filter_map(pair).collect()
}

/// The type arguments of the trait `path` that its declaration does not bound as floats.
pub fn unbounded_arguments(path: &syn::Path) -> Vec<Type> {
    let used = path.segments.last().expect("a path has a segment");
    let Some(Item::Trait(declaration)) = declarations::find(Namespace::Traits, &used.ident) else {
        return Vec::new();
    };
    let scope = Scope::of_trait(&declaration);
    let given = paired(&declaration.generics, used).into_iter();
    given
        .filter(|(name, _)| !scope.is_float(name))
        .map(|it| it.1)
        .collect()
}

/// The types of the differentiated fields of `ty`, if it is a struct, an enum or an alias of this
/// crate.
pub fn fields(ty: &PathSegment) -> Option<Vec<Type>> {
    let (generics, mut fields) = match declarations::find(Namespace::Types, &ty.ident)? {
        Item::Struct(item) => (item.generics, active_types(&item.fields)),
        Item::Enum(item) => {
            let fields = item.variants.iter().flat_map(|it| active_types(&it.fields));
            (item.generics, fields.collect())
        }
        Item::Type(alias) => (alias.generics, vec![*alias.ty]),
        _ => return None,
    };
    let mut given = paired(&generics, ty);
    let is_complete = !given.is_empty() && given.len() == generics.type_params().count();
    // The type itself adds nothing to its other fields.
    given.push((format_ident!("Self"), parse_quote!(())));
    let mut instance = Instance::new(&given);
    for field in &mut fields {
        instance.visit_type_mut(field);
    }
    (instance.is_spelled && is_complete).then_some(fields)
}

fn active_types(fields: &syn::Fields) -> Vec<Type> {
    let is_skipped = |attribute: &syn::Attribute| {
        attribute
            .meta
            .to_token_stream()
            .to_string()
            .replace(' ', "")
            == "differentiable(skip)"
    };
    let active = fields.iter().filter(|it| !it.attrs.iter().any(is_skipped));
    active.map(|field| field.ty.clone()).collect()
}

/// Puts arguments for the parameters of a declaration.
struct Instance<'a> {
    given: &'a [(Ident, Type)],
    /// False after an associated type of an argument that is no plain name, which has no spelling.
    is_spelled: bool,
    /// Whether a type or a lifetime was met that may mean nothing where the arguments are from.
    has_other_names: bool,
}

impl<'a> Instance<'a> {
    fn new(given: &'a [(Ident, Type)]) -> Self {
        Self {
            given,
            is_spelled: true,
            has_other_names: false,
        }
    }

    fn argument(&self, parameter: &Ident) -> Option<&'a Type> {
        let found = self.given.iter().find(|(name, _)| name == parameter);
        found.map(|(_, argument)| argument)
    }
}

impl VisitMut for Instance<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if let Some(argument) = types::name(ty).and_then(|name| self.argument(name)) {
            *ty = argument.clone();
        } else if let Some((owner, name)) = types::projection(ty)
            && let Some(argument) = self.argument(owner)
        {
            match types::name(argument) {
                Some(owner) => *ty = parse_quote!(#owner::#name),
                None => self.is_spelled = false,
            }
        } else {
            self.has_other_names |= !types::is_primitive(ty);
            visit_mut::visit_type_mut(self, ty);
        }
    }
}
