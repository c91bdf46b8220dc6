//! What the macro knows of a value's type.
//!
//! Knowledge only makes code faster: a value of unknown type goes through the runtime's traits.
//! Where a guess could lose a derivative, generated code asserts it.

use std::fmt;
use std::rc::Rc;

use proc_macro2::TokenStream;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    Unknown,
    /// A float, or (where it was inferred from use) a shared reference to one.
    Float(Width),
    Int,
    Bool,
    /// Any other type that holds no float.
    Discrete,
    /// A float times or over something unknown: a float, or perhaps a vector.
    Scaled,
    /// A float plus or minus something unknown: a float, or perhaps a complex number.
    Shifted,
    Shared(Box<Ty>),
    Unique(Box<Ty>),
    Slice(Box<Ty>),
    Vec(Box<Ty>),
    Array(Box<Ty>),
    Option(Box<Ty>),
    Tuple(Vec<Ty>),
    Struct(Rc<Record>),
}

/// A struct of the user's crate.
pub struct Record {
    pub item: syn::ItemStruct,
    /// An expression of this type, for code that never runs.
    pub witness: TokenStream,
    /// Whether its canonical shadow is surely not a constant's.
    pub holds_floats: bool,
}

impl Record {
    pub fn field(&self, member: &syn::Member) -> Option<&syn::Field> {
        let mut fields = std::iter::zip(self.item.fields.members(), &self.item.fields);
        Some(
            fields
                .find(|(name, _)| crate::names::are_same_member(name, member))?
                .1,
        )
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.item.ident == other.item.ident
    }
}

impl Eq for Record {}

impl fmt::Debug for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.item.ident)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Double,
    Single,
    /// A generic parameter.
    Generic,
    /// A literal without a suffix, or a float known only from its use.
    Open,
    /// Taken for a float in the speculative copy of a loop, which must compile if it is not one.
    Speculative,
}

impl Width {
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Open, _) | (_, Self::Speculative) => other,
            _ => self,
        }
    }
}

impl Ty {
    pub fn shared(self) -> Self {
        Self::Shared(Box::new(self))
    }

    pub fn unique(self) -> Self {
        Self::Unique(Box::new(self))
    }

    pub fn is_reference(&self) -> bool {
        matches!(self, Self::Shared(_) | Self::Unique(_))
    }

    /// The type behind all references.
    pub fn peeled(&self) -> &Self {
        match self {
            Self::Shared(inner) | Self::Unique(inner) => inner.peeled(),
            other => other,
        }
    }

    /// The fields of a struct.
    pub fn members(&self) -> Vec<syn::Member> {
        match self {
            Self::Struct(record) => record.item.fields.members().collect(),
            _ => Vec::new(),
        }
    }

    /// The width of a float or of a shared reference to one.
    pub fn width(&self) -> Option<Width> {
        match self {
            Self::Float(width) => Some(*width),
            Self::Shared(inner) => inner.width(),
            _ => None,
        }
    }

    pub fn is_float(&self) -> bool {
        self.width().is_some()
    }

    pub fn is_primitive(&self) -> bool {
        self.is_float() || matches!(self, Self::Int | Self::Bool)
    }

    /// Whether it surely holds no float.
    pub fn is_discrete(&self) -> bool {
        match self.peeled() {
            Self::Int | Self::Bool | Self::Discrete => true,
            Self::Slice(inner) | Self::Vec(inner) | Self::Array(inner) | Self::Option(inner) => {
                inner.is_discrete()
            }
            Self::Tuple(parts) => parts.iter().all(Self::is_discrete),
            _ => false,
        }
    }

    /// Whether its methods, its operators and what it borrows may be anything.
    pub fn is_opaque(&self) -> bool {
        matches!(self, Self::Unknown | Self::Struct(_))
    }

    pub fn has_unknown_part(&self) -> bool {
        match self.peeled() {
            Self::Slice(inner) | Self::Vec(inner) | Self::Array(inner) | Self::Option(inner) => {
                inner.has_unknown_part()
            }
            Self::Tuple(parts) => parts.iter().any(Self::has_unknown_part),
            ty => *ty == Self::Unknown,
        }
    }

    /// Whether its canonical shadow may be a constant's.
    pub fn may_be_inert(&self) -> bool {
        *self.peeled() == Self::Unknown || self.is_of_inert_structs()
    }

    fn is_of_inert_structs(&self) -> bool {
        match self.peeled() {
            Self::Struct(record) => !record.holds_floats,
            Self::Slice(inner) | Self::Vec(inner) | Self::Array(inner) | Self::Option(inner) => {
                inner.is_of_inert_structs()
            }
            Self::Tuple(parts) => {
                let is_inert = |part: &Self| part.is_discrete() || part.is_of_inert_structs();
                !parts.is_empty() && parts.iter().all(is_inert)
            }
            _ => false,
        }
    }

    /// The element of a slice, `Vec` or array, behind any references.
    pub fn element(&self) -> Option<&Self> {
        match self.peeled() {
            Self::Slice(inner) | Self::Vec(inner) | Self::Array(inner) => Some(inner),
            _ => None,
        }
    }

    /// Whether its elements are floats whose adjoints lie side by side in the arena.
    pub fn is_float_sequence(&self) -> bool {
        matches!(
            self.peeled(),
            Self::Slice(inner) | Self::Vec(inner) if matches!(**inner, Self::Float(_))
        )
    }

    /// Whether it is such a float, or a sequence of them.
    pub fn is_speculative(&self) -> bool {
        *self.peeled() == Self::Float(Width::Speculative)
            || self.element().is_some_and(Self::is_speculative)
    }

    /// The type behind all shared references.
    pub fn unshared(&self) -> &Self {
        match self {
            Self::Shared(inner) => inner.unshared(),
            other => other,
        }
    }

    /// Whether it is an array of floats, or of such arrays.
    pub fn is_float_array(&self) -> bool {
        matches!(self, Self::Array(inner) if matches!(**inner, Self::Float(_))
            || inner.is_float_array())
    }

    /// Whether something may be written through a value of this type.
    pub fn may_hold_unique(&self) -> bool {
        match self {
            Self::Unknown | Self::Struct(_) | Self::Unique(_) => true,
            Self::Slice(inner) | Self::Vec(inner) | Self::Array(inner) | Self::Option(inner) => {
                inner.may_hold_unique()
            }
            Self::Tuple(parts) => parts.iter().any(Self::may_hold_unique),
            _ => false,
        }
    }

    /// Whether dropping a value of this type may run code of the user's.
    pub fn may_have_destructor(&self) -> bool {
        match self {
            Self::Float(_) | Self::Int | Self::Bool | Self::Shared(_) | Self::Unique(_) => false,
            Self::Slice(inner) | Self::Vec(inner) | Self::Array(inner) | Self::Option(inner) => {
                inner.may_have_destructor()
            }
            Self::Tuple(parts) => parts.iter().any(Self::may_have_destructor),
            _ => true,
        }
    }

    /// The written type, with what `found` adds where that leaves something open.
    pub fn completed_by(&self, found: &Self) -> Self {
        let both = |a: &Self, b: &Self| Box::new(a.completed_by(b));
        match (self, found) {
            (Self::Vec(a), Self::Vec(b)) => Self::Vec(both(a, b)),
            (Self::Array(a), Self::Array(b)) => Self::Array(both(a, b)),
            (Self::Option(a), Self::Option(b)) => Self::Option(both(a, b)),
            _ => match self.merge(found) {
                Self::Unknown => self.clone(),
                merged => merged,
            },
        }
    }

    /// What is known of a value that has this type and also `other`, or coerces from either.
    pub fn merge(&self, other: &Self) -> Self {
        let both = |a: &Self, b: &Self| Box::new(a.merge(b));
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => Self::Float(a.or(*b)),
            (
                Self::Unknown | Self::Scaled | Self::Shifted,
                known @ (Self::Float(_) | Self::Int | Self::Bool),
            )
            | (
                known @ (Self::Float(_) | Self::Int | Self::Bool),
                Self::Unknown | Self::Scaled | Self::Shifted,
            ) => known.clone(),
            (Self::Vec(a), Self::Vec(b)) => Self::Vec(both(a, b)),
            (Self::Array(a), Self::Array(b)) => Self::Array(both(a, b)),
            (Self::Option(a), Self::Option(b)) => Self::Option(both(a, b)),
            (Self::Tuple(a), Self::Tuple(b)) if a.len() == b.len() => {
                Self::Tuple(a.iter().zip(b).map(|(a, b)| a.merge(b)).collect())
            }
            _ if self == other => self.clone(),
            _ => Self::Unknown,
        }
    }
}
