//! Telling from the names of its bounds what a generic type stands for.

use syn::{
    GenericArgument, Ident, ParenthesizedGenericArguments, PathArguments, Type, TypeParamBound,
};

use super::standard::Standard;
use super::types;

/// What the bounds of a generic type say about it.
pub enum Kind<'a> {
    Float,
    Closure(&'a ParenthesizedGenericArguments),
    /// It is used through a trait that may be annotated.
    Object,
    /// It is used through a trait that has no derivatives.
    Foreign,
    /// It is only moved and copied, and given to the operators of a [vector](is_vector).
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
            let TypeParamBound::Trait(bound) = bound else {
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

pub fn operation(bound: &TypeParamBound) -> Option<Operation<'_>> {
    let TypeParamBound::Trait(bound) = bound else {
        return None;
    };
    let kind = Standard::of(&bound.path)
        .filter(|kind| matches!(kind, Standard::Binary | Standard::Assign | Standard::Unary))?;
    let last = bound.path.segments.last()?;
    let (mut right, mut output) = (None, None);
    if let PathArguments::AngleBracketed(arguments) = &last.arguments {
        for argument in &arguments.args {
            match argument {
                GenericArgument::Type(ty) => right = Some(ty),
                GenericArgument::AssocType(binding) => output = Some(&binding.ty),
                _ => {}
            }
        }
    }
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
        (Some(operation), _) => {
            scales(operation.name) != operation.right.is_some_and(types::is_float)
        }
        (None, TypeParamBound::Trait(bound)) => bound.path.segments.last().is_some_and(|last| {
            types::is_any(&last.ident, FLOAT_BOUNDS)
                || types::is_any(&last.ident, &["From", "Into", "PartialOrd", "Sum"])
        }),
        _ => false,
    };
    let mut operations = bounds.iter().filter_map(|bound| operation(bound));
    operations.any(|operation| scales(operation.name)) && !bounds.iter().any(is_of_numbers)
}
