//! The derivatives of other crates' functions, by subject. See `ad_macros::rules` for their form.

pub mod float;

/// The extension traits that carry the rules of methods. Generated code imports them all.
pub mod prelude {
    pub use super::float::FloatRules as _;
    pub use super::float::FloatSpecialCases as _;
    pub use crate::protocol::Receive as _;
}
