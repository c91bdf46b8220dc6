//! Telling from the names of its bounds what a generic type stands for.

use syn::{
    GenericArgument, Ident, ParenthesizedGenericArguments, PathArguments, Type, TypeParamBound,
};

use super::conversions;
use super::standard::Standard;
use crate::types;

/// What the bounds of a generic type say about it.
pub enum Kind<'a> {
    Float,
    Closure(&'a ParenthesizedGenericArguments),
    /// It is used through a trait that may be annotated.
    Object,
    /// It is used through a trait that has no derivatives.
    Foreign,
    /// It is only moved, copied, [converted](conversions), and given to the operators of a
    /// [vector](is_vector).
    Cargo,
}

const FLOAT_BOUNDS: &[&str] = &[
    "Float",
    "FloatCore",
    "FloatConst",
    "Real",
    "RealField",
    "ComplexField",
    "SimdRealField",
    "SimdComplexField",
    "Scalar",
    "Num",
    "NumOps",
    "NumAssign",
    "NumAssignOps",
    "NumRef",
    "Signed",
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Neg",
    "AddAssign",
    "SubAssign",
    "MulAssign",
    "DivAssign",
];
const FOREIGN_BOUNDS: &[&str] = &[
    "Iterator",
    "IntoIterator",
    "ExactSizeIterator",
    "DoubleEndedIterator",
    "AsRef",
    "AsMut",
    "Borrow",
    "Into",
    "ToString",
    "Read",
    "Write",
    "Error",
    "Rng",
    "RngCore",
    "Hash",
    "Ord",
    "Dim",
    "DimName",
];
const MARKER_BOUNDS: &[&str] = &[
    "Sized",
    "Copy",
    "Clone",
    "Send",
    "Sync",
    "Unpin",
    "Default",
    "Debug",
    "Display",
    "PartialEq",
    "Eq",
    "PartialOrd",
    "Differentiable",
    "Flatten",
];

impl<'a> Kind<'a> {
    pub fn of(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> Self {
        let (mut kind, bounds) = (Self::Cargo, Vec::from_iter(bounds));
        let is_vector = is_vector(&bounds);
        for bound in bounds {
            let (TypeParamBound::Trait(bound), None) = (bound, conversions::target(bound)) else {
                continue;
            };
            let Some(last) = bound.path.segments.last() else {
                continue;
            };
            if let PathArguments::Parenthesized(signature) = &last.arguments {
                return Self::Closure(signature);
            } else if is_vector && Standard::of(&bound.path).is_some_and(Standard::is_operator) {
                continue;
            } else if types::is_any(&last.ident, FLOAT_BOUNDS) {
                return Self::Float;
            } else if types::is_any(&last.ident, FOREIGN_BOUNDS) {
                if matches!(kind, Self::Cargo) {
                    kind = Self::Foreign;
                }
            } else if !types::is_any(&last.ident, MARKER_BOUNDS) {
                kind = Self::Object;
            }
        }
        kind
    }
}

pub fn last_segment(bound: &TypeParamBound) -> Option<&syn::PathSegment> {
    match bound {
        TypeParamBound::Trait(bound) => bound.path.segments.last(),
        _ => None,
    }
}

fn is_named(bound: &TypeParamBound, names: &[&str]) -> bool {
    last_segment(bound).is_some_and(|last| types::is_any(&last.ident, names))
}

/// Whether the name of a trait says all that its declaration could.
pub fn is_standard(name: &Ident) -> bool {
    let is_listed = [FOREIGN_BOUNDS, MARKER_BOUNDS].map(|names| types::is_any(name, names));
    is_listed.contains(&true)
        || types::is_any(name, &["Float", "RealField", "Fn", "FnMut", "FnOnce"])
        || Standard::of(&name.clone().into()).is_some()
}

/// Keeps those of a type's inherited bounds that show a float, a vector or a sequence. One operator
/// does not: a trait of shapes may well extend `Add`.
pub fn keep_telling(inherited: &mut Vec<TypeParamBound>) {
    const OF_FLOATS: &[&str] = &[
        "Float",
        "FloatCore",
        "Real",
        "RealField",
        "ComplexField",
        "SimdRealField",
        "SimdComplexField",
    ];
    let all: Vec<_> = inherited.iter().collect();
    let operations = || all.iter().filter_map(|bound| operation(bound));
    let has = |name| operations().any(|it| it.name == name && !it.has_scalar_operand());
    let is_sequence = all.iter().any(|bound| subscript(bound).is_some());
    let is_float = all.iter().any(|bound| is_named(bound, OF_FLOATS));
    let is_field = has("Add") && has("Mul") && has("Div") && !is_sequence;
    let is_vector = is_vector(&all);
    inherited.retain(|bound| match operation(bound) {
        Some(_) => is_float || is_field || is_vector,
        None => subscript(bound).is_some() || is_named(bound, OF_FLOATS),
    });
}

/// A bound `Index<usize, Output = T>` or `IndexMut<usize>`.
pub enum Subscript<'a> {
    Reads(&'a Type),
    Writes(Option<&'a Type>),
}

pub fn subscript(bound: &TypeParamBound) -> Option<Subscript<'_>> {
    let last = last_segment(bound)?;
    let (index, output) = operand_and_output(last);
    types::name(index?).filter(|name| *name == "usize")?;
    match last.ident.to_string().as_str() {
        "Index" => output.map(Subscript::Reads),
        "IndexMut" => Some(Subscript::Writes(output)),
        _ => None,
    }
}

/// Whether the bounds are nalgebra's, and none of them brings the methods of real numbers.
pub fn is_wider_than_real<'a>(bounds: impl Iterator<Item = &'a TypeParamBound>) -> bool {
    let names: Vec<_> = bounds
        .filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) => Some(&bound.path.segments.last()?.ident),
            _ => None,
        })
        .collect();
    let has = |wanted| names.iter().any(|name| types::is_any(name, wanted));
    has(&[
        "ComplexField",
        "SimdComplexField",
        "SimdRealField",
        "ClosedAddAssign",
        "ClosedMulAssign",
    ]) && !has(&["Float", "FloatCore", "Real", "RealField"])
}

/// The `T` of a bound such as `Data<Elem = T>`, which ndarray's storages have.
pub fn array_element(bound: &TypeParamBound) -> Option<&Type> {
    const STORAGES: &[&str] = &["Data", "DataMut", "DataOwned", "DataShared", "RawData"];
    let last = last_segment(bound).filter(|last| types::is_any(&last.ident, STORAGES))?;
    let PathArguments::AngleBracketed(given) = &last.arguments else {
        return None;
    };
    given.args.iter().find_map(|given| match given {
        GenericArgument::AssocType(binding) if binding.ident == "Elem" => Some(&binding.ty),
        _ => None,
    })
}

/// The `T` of an array whose first argument is `impl Data<Elem = T>`.
pub fn element_of_unnamed_storage(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let PathArguments::AngleBracketed(given) = &path.path.segments.last()?.arguments else {
        return None;
    };
    match given.args.first()? {
        GenericArgument::Type(Type::ImplTrait(hidden)) => {
            hidden.bounds.iter().find_map(array_element)
        }
        _ => None,
    }
}

/// Whether these are the bounds of one of nalgebra's dimensions or storages, on which no shadow
/// depends.
pub fn only_arranges<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> bool {
    const DIMENSIONS: &[&str] = &[
        "Dim",
        "DimName",
        "DimMin",
        "DimAdd",
        "DimSub",
        "DimMul",
        "DimNameAdd",
        "DimNameSub",
    ];
    const STORAGES: &[&str] = &["Storage", "StorageMut", "RawStorage", "RawStorageMut"];
    bounds.into_iter().any(|bound| {
        let TypeParamBound::Trait(bound) = bound else {
            return false;
        };
        bound
            .path
            .segments
            .last()
            .is_some_and(|last| match &last.arguments {
                PathArguments::AngleBracketed(given) if given.args.len() > 1 => {
                    types::is_any(&last.ident, STORAGES)
                }
                _ => types::is_any(&last.ident, DIMENSIONS),
            })
    })
}

/// Whether this is a matrix whose last argument is `impl Storage<..>`.
pub fn has_unnamed_storage(ty: &syn::Type) -> bool {
    let syn::Type::Path(path) = ty else {
        return false;
    };
    let arguments = path.path.segments.last().map(|last| &last.arguments);
    matches!(arguments, Some(PathArguments::AngleBracketed(given)) if matches!(
        given.args.last(),
        Some(
            syn::GenericArgument::Type(syn::Type::ImplTrait(hidden))
        ) if only_arranges(&hidden.bounds)
    ))
}

/// A bound such as `Mul<f64, Output = V>`.
pub struct Operation<'a> {
    pub name: &'a Ident,
    pub kind: Standard,
    pub right: Option<&'a Type>,
    pub output: Option<&'a Type>,
}

impl Operation<'_> {
    /// Whether its right side is a float, or a generic type other than that of its result.
    fn has_scalar_operand(&self) -> bool {
        self.right.is_some_and(|right| {
            let differs = self.output.is_some_and(|it| !types::same(it, right));
            types::is_float(right) || differs && matches!(right, Type::Path(_))
        })
    }
}

pub fn operand_and_output(bound: &syn::PathSegment) -> (Option<&Type>, Option<&Type>) {
    let (mut operand, mut output) = (None, None);
    if let PathArguments::AngleBracketed(arguments) = &bound.arguments {
        for argument in &arguments.args {
            match argument {
                GenericArgument::Type(ty) => operand = Some(ty),
                GenericArgument::AssocType(binding) => output = Some(&binding.ty),
                _ => {}
            }
        }
    }
    (operand, output)
}

pub fn operation(bound: &TypeParamBound) -> Option<Operation<'_>> {
    let TypeParamBound::Trait(bound) = bound else {
        return None;
    };
    let kind = Standard::of(&bound.path)
        .filter(|kind| matches!(kind, Standard::Binary | Standard::Assign | Standard::Unary))?;
    let last = bound.path.segments.last()?;
    let (right, output) = operand_and_output(last);
    Some(Operation {
        name: &last.ident,
        kind,
        right,
        output,
    })
}

/// Whether the bounds let a float scale the type, and ask nothing that only a number could do.
pub fn is_vector(bounds: &[&TypeParamBound]) -> bool {
    let scales = |name: &Ident| types::is_any(name, &["Mul", "Div", "MulAssign", "DivAssign"]);
    let is_of_numbers = |bound: &&TypeParamBound| match (operation(bound), bound) {
        // `MulAssign<T>` does not show whether `T` is the type itself.
        (Some(operation), _) if operation.kind == Standard::Assign && operation.right.is_some() => {
            !scales(operation.name) && operation.has_scalar_operand()
        }
        (Some(operation), _) => scales(operation.name) != operation.has_scalar_operand(),
        (None, TypeParamBound::Trait(bound)) => bound.path.segments.last().is_some_and(|last| {
            types::is_any(&last.ident, FLOAT_BOUNDS)
                || types::is_any(&last.ident, &["From", "Into", "PartialOrd", "Sum"])
        }),
        _ => false,
    };
    let mut operations = bounds.iter().filter_map(|bound| operation(bound));
    operations.any(|it| scales(it.name) && it.has_scalar_operand())
        && !bounds.iter().any(is_of_numbers)
}
