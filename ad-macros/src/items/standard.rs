//! The traits of the standard library, told by their names, and what becomes of their impls.

use crate::types;
use syn::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standard {
    Binary,
    Assign,
    Unary,
    Index,
    IndexMut,
    /// `Deref` and `DerefMut`.
    Deref,
    /// `From` and `TryFrom`, which a type may implement many times.
    Conversion,
    /// It makes a value from an iterator.
    Gathering,
    /// Its methods get inherent twins.
    Methods,
    /// No derivative passes through it.
    Plain,
    /// Generated code never looks for a twin of it. The text says what to write instead.
    Unsupported(&'static str),
}

const BINARY: &[&str] = &[
    "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr",
];
const PLAIN: &[&str] = &[
    "Copy",
    "Debug",
    "Default",
    "Display",
    "Drop",
    "Eq",
    "Error",
    "FromStr",
    "Hash",
    "LowerExp",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Send",
    "Sync",
    "Unpin",
    "UpperExp",
    "Write",
    "Read",
    "ExactSizeIterator",
    "FusedIterator",
    "Serialize",
    "Deserialize",
    "Zero",
    "One",
];

impl Standard {
    pub fn of(path: &Path) -> Option<Self> {
        let ident = &path.segments.last()?.ident;
        let name = ident.to_string();
        Some(match name.as_str() {
            name if BINARY.contains(&name) => Self::Binary,
            name if name
                .strip_suffix("Assign")
                .is_some_and(|name| BINARY.contains(&name)) =>
            {
                Self::Assign
            }
            "Neg" | "Not" => Self::Unary,
            "Index" => Self::Index,
            "IndexMut" => Self::IndexMut,
            "From" | "TryFrom" => Self::Conversion,
            "Clone" | "Iterator" | "DoubleEndedIterator" | "AsRef" | "AsMut" => Self::Methods,
            _ if types::is_any(ident, PLAIN) => Self::Plain,
            "Sum" | "Product" | "FromIterator" => Self::Gathering,
            "Extend" => Self::Unsupported("use a loop"),
            "Into" | "TryInto" => Self::Unsupported("implement `From`, or write a method"),
            "Deref" | "DerefMut" => Self::Deref,
            "Borrow" | "BorrowMut" | "IntoIterator" => {
                Self::Unsupported("name the field, or write a method")
            }
            _ => return None,
        })
    }

    pub fn is_operator(self) -> bool {
        matches!(
            self,
            Self::Binary | Self::Assign | Self::Unary | Self::Index | Self::IndexMut
        )
    }
}
