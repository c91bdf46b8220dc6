//! The types that the crate's own declarations give: of fields, constants, aliases and results.
//!
//! Each only proposes. It comes with a *witness*, an expression that has the type in question, and
//! the twin starts with dead code in which rustc compares the two. For `data.springs[i].rest`:
//!
//! ```text
//! let _: PhantomData<Vec<_>> = type_of(&any::<Data>().springs);
//! let _: PhantomData<f64> = type_of(&any::<Data>().springs[0].rest);
//! ```

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, FnArg, GenericParam, Ident, Item, ItemImpl, Member, ReturnType, Type};

use super::reader::{Reader, is_sized_by_use, last_name, plain_name};
use crate::declarations::resolved::Callee;
use crate::declarations::{Namespace, resolved};
use crate::ir::{Record, Ty, Width};
use crate::lower::Lowerer;
use crate::lower::accessors::{self, Accessor};
use crate::lower::expr::operator::trait_name;
use crate::lower::syntax::{self, bare, is_capitalised};
use crate::types::{self, Container};
use crate::{long, names};

pub const NAME: &str = "declared_types";

/// How many aliases or structs deep a declaration is followed.
pub(super) const DEEPEST: usize = 4;

/// Answers that cost a search and a parse, by their question.
struct Memo<Q, A>(RefCell<HashMap<Q, A>>);

impl<Q, A> Default for Memo<Q, A> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<Q: Eq + Hash, A: Clone> Memo<Q, A> {
    fn get(&self, question: Q, find: impl FnOnce() -> A) -> A {
        let mut answers = self.0.borrow_mut();
        answers.entry(question).or_insert_with(find).clone()
    }
}

/// The signature of a method, and whether it has a twin.
type Method = (syn::Signature, bool);

/// What has been looked up for one function, in any round.
#[derive(Default)]
pub struct Declared {
    items: Memo<(Namespace, Ident), Option<Rc<Item>>>,
    methods: Memo<[Ident; 2], Option<Rc<Method>>>,
    impls: Memo<(&'static str, [Ident; 2]), Rc<[ItemImpl]>>,
    accessors: Memo<Callee, Option<Rc<Accessor>>>,
    /// By their text.
    checks: RefCell<BTreeMap<String, TokenStream>>,
}

impl Declared {
    /// The code in which rustc confirms each type.
    pub fn checks(self) -> TokenStream {
        let checks = self.checks.into_inner();
        let (is_any, checks) = (!checks.is_empty(), checks.into_values());
        let code = is_any.then(|| quote!(if false { loop {} #(#checks)* }));
        code.unwrap_or_default()
    }

    fn method(&self, owner: &Ident, name: &Ident) -> Option<Rc<Method>> {
        let find = || resolved::function(owner, name).map(Rc::new);
        self.methods.get([owner.clone(), name.clone()], find)
    }

    fn impls(&self, implemented: &'static str, ty: &Ident, owner: &Ident) -> Rc<[ItemImpl]> {
        let find = || resolved::impls(implemented, ty, owner).into();
        (self.impls).get((implemented, [ty.clone(), owner.clone()]), find)
    }

    pub(super) fn check(&self, code: TokenStream) {
        self.checks.borrow_mut().insert(code.to_string(), code);
    }
}

/// The result of a call, by its callee's declaration.
pub struct Returned {
    pub ty: Ty,
    /// Whether the callee has a twin, which gives that result its canonical shadow.
    pub has_twin: bool,
}

fn has_only_lifetimes(generics: &syn::Generics) -> bool {
    (generics.params.iter()).all(|parameter| matches!(parameter, GenericParam::Lifetime(_)))
}

fn is_table(ty: &Ty) -> bool {
    match ty {
        Ty::Array(part) => is_table(part),
        Ty::Tuple(parts) => parts.iter().all(is_table),
        _ => ty.is_primitive(),
    }
}

/// Whether the field is always there, and has the shadow of its type.
fn is_plain_field(field: &syn::Field) -> bool {
    let matters = |it: &syn::Attribute| {
        let text = it.meta.to_token_stream().to_string();
        text.starts_with("cfg") || text.starts_with("differentiable")
    };
    !field.attrs.iter().any(matters)
}

/// The arguments of a witness that calls `signature`, unless they would leave a type open.
fn blank_arguments(signature: &syn::Signature) -> Option<TokenStream> {
    let typed = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(&*typed.ty),
        FnArg::Receiver(_) => None,
    });
    let is_closed =
        has_only_lifetimes(&signature.generics) && !typed.clone().any(types::contains_impl_trait);
    let blanks = typed.map(|_| quote!(loop {}));
    is_closed.then(|| quote!(#(#blanks),*))
}

/// The argument of the trait that `block` implements, and its `Output`.
fn operands(block: &ItemImpl) -> Option<(Option<&Type>, &Type)> {
    let last = block.trait_.as_ref()?.0.segments.last()?;
    let argument = match &last.arguments {
        syn::PathArguments::AngleBracketed(given) => match given.args.first()? {
            syn::GenericArgument::Type(ty) => Some(ty),
            _ => return None,
        },
        _ => None,
    };
    let output = types::associated(block, "Output")?;
    let is_const = |it: &GenericParam| matches!(it, GenericParam::Const(_));
    let is_plain = match block.generics.params.is_empty() {
        true => types::name(&block.self_ty).is_some(),
        // A witness for any other output would double with each step of a formula.
        false => {
            block.generics.params.iter().all(is_const)
                && last_name(&block.self_ty).is_some()
                && (types::is_primitive(output)
                    || types::name(output).is_some_and(|it| it == "Self"))
        }
    };
    is_plain.then_some((argument, output))
}

impl Lowerer<'_> {
    /// Whether `name` means here what it does at the top of its file.
    fn can_look_up(&self, name: &Ident) -> bool {
        let is_generic = |parameter: &GenericParam| match parameter {
            GenericParam::Type(it) => it.ident == *name,
            GenericParam::Const(it) => it.ident == *name,
            GenericParam::Lifetime(_) => false,
        };
        !(self.source.has_captures
            || self.source.generics.params.iter().any(is_generic)
            || self.is_declared_in_body(&name.clone().into())
            || self.scopes.local_items.contains(syntax::UNSEEN)
            || self.source.leaves_out(NAME))
    }

    pub(super) fn declaration(&self, namespace: Namespace, name: &Ident) -> Option<Rc<Item>> {
        if !self.can_look_up(name) {
            return None;
        }
        let find = || resolved::item(namespace, name).map(Rc::new);
        self.declared.items.get((namespace, name.clone()), find)
    }

    fn reader<'l>(&'l self, known: &'l [&'l Rc<Record>]) -> Reader<'l, 'l> {
        Reader {
            lowerer: self,
            known,
        }
    }

    /// Whether the type `name` is plainly differentiable, and no constant.
    pub(super) fn holds_floats(&self, name: &Ident, depth: usize) -> bool {
        let in_type = |ty: &Type| {
            let names = syntax::names_in(ty.to_token_stream());
            let holds = |name: &Ident| depth > 0 && self.holds_floats(name, depth - 1);
            !names.iter().any(|name| name == "PhantomData") && names.iter().any(holds)
        };
        if !is_capitalised(name) {
            return name == "f64" || name == "f32";
        }
        match self.declaration(Namespace::Types, name).as_deref() {
            Some(Item::Type(alias)) => in_type(&alias.ty),
            Some(Item::Struct(item)) => {
                let mut fields = item.fields.iter().filter(|field| is_plain_field(field));
                !item.attrs.is_empty() && fields.any(|field| in_type(&field.ty))
            }
            _ => false,
        }
    }

    /// Whether `ty` is made of types that hold no float or lack the derive, and so of constants.
    pub fn is_declared_constant(&self, ty: &Type) -> bool {
        let lacks_derive = |name: &Ident| match self.declaration(Namespace::Types, name).as_deref()
        {
            Some(
                Item::Struct(syn::ItemStruct { attrs, .. })
                | Item::Enum(syn::ItemEnum { attrs, .. }),
            ) => attrs.is_empty() && resolved::has_only_known_derives(name),
            _ => false,
        };
        match (Container::of(ty), types::bare(ty)) {
            (Some(Container::Vec(part) | Container::Option(part)), _) => {
                self.is_declared_constant(part)
            }
            (_, Type::Reference(to)) => {
                to.mutability.is_none() && self.is_declared_constant(&to.elem)
            }
            (
                _,
                Type::Slice(syn::TypeSlice { elem, .. }) | Type::Array(syn::TypeArray { elem, .. }),
            ) => self.is_declared_constant(elem),
            (_, Type::Tuple(tuple)) => tuple.elems.iter().all(|it| self.is_declared_constant(it)),
            (_, ty) if types::is_primitive(ty) => !types::is_float(ty),
            (_, ty) => {
                plain_name(ty).is_some_and(|name| is_capitalised(name) && lacks_derive(name))
            }
        }
    }

    /// The struct or alias that the function itself writes as `name`.
    pub fn declared_as(&self, name: &Ident) -> Ty {
        match self.source.self_type.filter(|_| name == "Self") {
            Some(own) => self.declared_with_sizes(types::bare(own)),
            None => self.declared_with_sizes(&syn::parse_quote!(#name)),
        }
    }

    /// The same with the values of its const parameters, all of which a witness needs.
    pub fn declared_with_sizes(&self, ty: &Type) -> Ty {
        let Some(name) = last_name(ty).filter(|name| is_capitalised(name)) else {
            return Ty::Unknown;
        };
        let is_known = |name: &Ident| {
            name != "_" && name != "Self" && !self.is_declared_in_body(&name.clone().into())
        };
        let declaration = self.declaration(Namespace::Types, name);
        let is_sized =
            matches!(declaration.as_deref(), Some(Item::Struct(it)) if is_sized_by_use(it));
        let named = match plain_name(ty) {
            Some(name) if !is_sized => name.to_token_stream(),
            None if is_sized && syntax::names_in(ty.to_token_stream()).iter().all(is_known) => {
                ty.to_token_stream()
            }
            _ => return Ty::Unknown,
        };
        self.reader(&[]).checked(ty, &quote!(__rt::any::<#named>()))
    }

    /// The float that `name` is an alias of.
    pub fn aliased_float(&self, name: &Ident) -> Option<Ty> {
        let found = is_capitalised(name).then(|| self.declaration(Namespace::Types, name))??;
        let is_alias = matches!(*found, Item::Type(_));
        is_alias
            .then(|| self.declared_as(name))
            .filter(|ty| matches!(ty, Ty::Float(_)))
    }

    /// The type of a constant that is a primitive, or a table of them.
    pub fn declared_constant(&self, path: &syn::Path) -> Ty {
        let ty = self.any_constant(path);
        if is_table(&ty) { ty } else { Ty::Unknown }
    }

    /// The value of a small integer that constants add up to.
    pub fn value_of_constant(&self, expr: &Expr) -> Option<usize> {
        let is_constant = |name: Ident| self.declared_constant(&name.into()) == Ty::Int;
        let names = syntax::names_in(expr.to_token_stream());
        (!names.is_empty() && names.into_iter().all(is_constant)).then_some(())?;
        let value = long::value_of(expr, self.source.generics).filter(|&value| value < 64)?;
        let check = quote!(let _: [(); #value] = [(); (#expr) as ::core::primitive::usize];);
        self.declared.check(check);
        Some(value)
    }

    /// The type of `expr`, if it is a primitive at literal positions of a constant array.
    pub fn constant_entry(&self, expr: &Expr) -> Option<Ty> {
        let (mut whole, mut depth) = (bare(expr), 0);
        while let Expr::Index(index) = whole {
            syntax::as_position(&index.index)?;
            (whole, depth) = (bare(&index.expr), depth + 1);
        }
        let name = syntax::as_name(whole).filter(|name| self.resolve(name).is_none())?;
        let array = self.any_constant(&name.clone().into());
        let entry = (0..depth).try_fold(&array, |ty, _| ty.element())?;
        entry.is_primitive().then(|| entry.clone())
    }

    fn any_constant(&self, path: &syn::Path) -> Ty {
        let is_visible = |name: &&Ident| syntax::is_constant_name(name) && self.can_look_up(name);
        let Some(name) = path.get_ident().filter(is_visible) else {
            return Ty::Unknown;
        };
        let written = match self.declaration(Namespace::Constants, name).as_deref() {
            Some(Item::Const(constant)) => Type::clone(&constant.ty),
            _ if let Some(float) = resolved::imported_float(name) => {
                let float = Ident::new(float, name.span());
                syn::parse_quote!(#float)
            }
            _ => return Ty::Unknown,
        };
        self.reader(&[]).checked(&written, &quote!(#path))
    }

    pub fn declared_field(&self, of: &Ty, member: &Member) -> Ty {
        let Ty::Struct(record) = of.peeled() else {
            return Ty::Unknown;
        };
        let (witness, known) = (&record.witness, [record]);
        let declared = self
            .targets(record)
            .find_map(|it| Some(it.field(member)?.clone()));
        match declared.filter(is_plain_field) {
            Some(field) => (self.reader(&known)).checked(&field.ty, &quote!(#witness.#member)),
            None => Ty::Unknown,
        }
    }

    /// `part`, which is declared for a part of `whole`, as far as lowering may rely on it. It takes
    /// the floats of an active sequence for active, and those of a maybe-constant may not be.
    pub fn unless_uncertain(&self, part: Ty, whole: &Expr) -> Ty {
        let root = self.root_variable(whole).map(|id| &self.variables[id]);
        let is_uncertain = root.is_some_and(|root| root.active && !root.surely_active);
        if part.element().is_some() && is_uncertain
            || part.has_unknown_part() && self.mentions_active(whole)
        {
            return Ty::Unknown;
        }
        part
    }

    pub fn declared_call(&self, call: &syn::ExprCall) -> Option<Returned> {
        let Expr::Path(path @ syn::ExprPath { qself: None, .. }) = bare(&call.func) else {
            return None;
        };
        let segments = &path.path.segments;
        if !segments.last()?.arguments.is_none() {
            return None;
        }
        let first = &segments[0];
        let returned = |signature: &syn::Signature, known, has_twin| {
            let arguments =
                blank_arguments(signature).filter(|_| signature.receiver().is_none())?;
            self.returned(signature, known, &quote!(#path(#arguments)), has_twin)
        };
        match Vec::from_iter(segments.iter().map(|it| &it.ident))[..] {
            [name] if self.resolve(name).is_some() => None,
            [name] if is_capitalised(name) => Some(Returned {
                ty: Some(self.declared_as(name)).filter(|ty| matches!(ty, Ty::Struct(_)))?,
                has_twin: false,
            }),
            [name] => match &*self.declaration(Namespace::Functions, name)? {
                Item::Fn(function) => returned(&function.sig, &[], !function.attrs.is_empty()),
                _ => None,
            },
            [_, name] if let Ty::Struct(record) = self.written_type(&syn::parse_quote!(#first)) => {
                let derived = || {
                    (name == "default")
                        .then(|| Rc::new((syn::parse_quote!(fn default() -> Self), false)))
                };
                let (signature, has_twin) = &*self
                    .declared
                    .method(&record.item.ident, name)
                    .or_else(derived)?;
                returned(signature, &[&record], *has_twin)
            }
            _ => None,
        }
    }

    pub fn declaration_of_function(&self, name: &Ident) -> Option<Rc<Item>> {
        (self.declaration(Namespace::Functions, name)).filter(|_| self.resolve(name).is_none())
    }

    pub fn declared_accessor(&self, callee: Callee, at: Span) -> Option<Rc<Accessor>> {
        let is_hidden = |name| !self.can_look_up(name) || self.resolve(name).is_some();
        if self.source.leaves_out(accessors::NAME)
            || matches!(&callee, Callee::Free(it) if is_hidden(it))
        {
            return None;
        }
        let find = || Accessor::of(resolved::in_same_module(&callee, at)?).map(Rc::new);
        self.declared.accessors.get(callee.clone(), find)
    }

    pub fn declared_function(&self, name: &Ident) -> Option<syn::Signature> {
        match &*self.declaration_of_function(name)? {
            Item::Fn(function) => Some(function.sig.clone()),
            _ => None,
        }
    }

    pub fn declared_signature(&self, receiver: &Ty, method: &Ident) -> Option<syn::Signature> {
        let Ty::Struct(record) = receiver.peeled() else {
            return None;
        };
        Some(self.declared.method(&record.item.ident, method)?.0.clone())
    }

    /// The `Target` of the struct's `Deref` impl, if that has the attribute.
    pub fn declared_target(&self, record: &Record) -> Option<Type> {
        let name = &record.item.ident;
        let blocks = self.declared.impls("Deref", name, name);
        let annotated = blocks.iter().find(|block| !block.attrs.is_empty())?;
        types::associated(annotated, "Target").cloned()
    }

    /// The struct itself, and then those that its annotated `Deref` impls lead to.
    pub fn targets(&self, record: &Rc<Record>) -> impl Iterator<Item = Rc<Record>> {
        let mut last = None::<Rc<Record>>;
        // Each step adds a witness, so none is taken before it is asked for.
        let next = move || {
            last = Some(match last.take() {
                None => Rc::clone(record),
                Some(it) => match self.type_of_target(&it, &self.declared_target(&it)?) {
                    Ty::Struct(target) => target,
                    _ => return None,
                },
            });
            last.clone()
        };
        std::iter::from_fn(next).take(DEEPEST)
    }

    pub fn type_of_target(&self, record: &Record, target: &Type) -> Ty {
        let witness = &record.witness;
        self.reader(&[]).checked(target, &quote!((*#witness)))
    }

    pub fn declared_method(&self, receiver: &Ty, call: &syn::ExprMethodCall) -> Option<Returned> {
        let Ty::Struct(record) = receiver.peeled() else {
            return None;
        };
        let (method, witness) = (&call.method, &record.witness);
        if method == names::TARGET || method == names::TARGET_MUT {
            let target = self.type_of_target(record, &self.declared_target(record)?);
            let ty = if method == names::TARGET {
                target.shared()
            } else {
                target.unique()
            };
            return (!ty.has_unknown_part()).then_some(Returned { ty, has_twin: true });
        }
        let (signature, has_twin) = &*self.declared.method(&record.item.ident, method)?;
        let arguments = blank_arguments(signature).filter(|_| signature.receiver().is_some())?;
        let borrow = match receiver {
            Ty::Shared(_) => quote!(&),
            Ty::Unique(_) => quote!(&mut),
            _ => quote!(),
        };
        let witness = quote!((#borrow #witness).#method(#arguments));
        self.returned(signature, &[record], &witness, *has_twin)
    }

    fn returned(
        &self,
        signature: &syn::Signature,
        known: &[&Rc<Record>],
        witness: &TokenStream,
        has_twin: bool,
    ) -> Option<Returned> {
        let ReturnType::Type(_, ty) = &signature.output else {
            return None;
        };
        let ty = self.reader(known).checked(ty, witness);
        (!ty.has_unknown_part()).then_some(Returned { ty, has_twin })
    }

    /// The result of an operator on two values, of which one at least is a struct.
    pub fn declared_operator(&self, op: syn::BinOp, left: &Ty, right: &Ty) -> Option<Ty> {
        let known = [left, right].into_iter().filter_map(|ty| match ty {
            Ty::Struct(record) => Some(record),
            _ => None,
        });
        let known: Vec<_> = known.collect();
        let owner = &known.first()?.item.ident;
        let candidates = |ty: &Ty| match ty {
            Ty::Struct(record) => vec![(record.item.ident.clone(), record.witness.clone())],
            Ty::Float(Width::Double | Width::Single | Width::Open) => ["f64", "f32"]
                .map(|name| Ident::new(name, owner.span()))
                .map(|name| (name.clone(), quote!(__rt::any::<#name>())))
                .into(),
            _ => Vec::new(),
        };
        for (left, first) in candidates(left) {
            for block in &*self.declared.impls(trait_name(op), &left, owner) {
                let (argument, output) = operands(block)?;
                let argument = argument.map_or(Some(&left), types::name);
                let argument = argument.map(|it| if it == "Self" { &left } else { it });
                let mut others = candidates(right).into_iter();
                if let Some((_, second)) = others.find(|other| Some(&other.0) == argument) {
                    return Some(
                        self.reader(&known)
                            .checked(output, &quote!((#first #op #second))),
                    );
                }
            }
        }
        None
    }

    /// The `Output` of the only `Index` impl of a struct, if that takes an integer or a tuple of
    /// them, as `index` is.
    pub fn declared_subscript(&self, of: &Ty, index: &Ty) -> Option<Ty> {
        let Ty::Struct(record) = of.peeled() else {
            return None;
        };
        let (name, witness) = (&record.item.ident, &record.witness);
        let [block] = &*self.declared.impls("Index", name, name) else {
            return None;
        };
        let (Some(argument), output) = operands(block)? else {
            return None;
        };
        let takes_it = match (self.written_type(argument), index) {
            _ if types::contains(argument, |it| {
                matches!(it, Type::Path(_)) && !types::is_primitive(it)
            }) =>
            {
                false
            }
            (Ty::Tuple(taken), Ty::Tuple(given)) => taken.len() == given.len(),
            (taken, given) => taken == Ty::Int && *given == Ty::Int,
        };
        let witness = quote!(#witness[__rt::any::<#argument>()]);
        takes_it.then(|| self.reader(&[record]).checked(output, &witness))
    }
}
