//! Telling from the names of its bounds what a generic type stands for.

use syn::{ParenthesizedGenericArguments, PathArguments, TypeParamBound};

use super::types;

/// What the bounds of a generic type say about it.
pub enum Kind<'a> {
    Float,
    Closure(&'a ParenthesizedGenericArguments),
    /// It is used through a trait that may be annotated.
    Object,
    /// It is used through a trait that has no derivatives.
    Foreign,
    /// It is only moved and copied.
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
        let mut kind = Self::Cargo;
        for bound in bounds {
            let TypeParamBound::Trait(bound) = bound else {
                continue;
            };
            let Some(last) = bound.path.segments.last() else {
                continue;
            };
            if let PathArguments::Parenthesized(signature) = &last.arguments {
                return Self::Closure(signature);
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

/// Whether these are the bounds of one of nalgebra's dimensions or storages, on which no shadow depends.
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
        Some(syn::GenericArgument::Type(syn::Type::ImplTrait(hidden))) if only_arranges(&hidden.bounds)
    ))
}
