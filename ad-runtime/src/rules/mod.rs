//! The derivatives of other crates' functions, by subject. See `ad_macros::rules` for their form.

pub mod float;
pub mod identity;
#[cfg(feature = "libm")]
mod libm;

/// The extension traits that carry the rules of methods. Generated code imports them all.
pub mod prelude {
    pub use super::float::FloatRules as _;
    pub use super::float::FloatSpecialCases as _;
    #[cfg(feature = "num-traits")]
    pub use super::float::NumTraitsRules as _;
    pub use super::float::{DoubleBits as _, FloatQuestions as _, SingleBits as _};
    pub use crate::protocol::Receive as _;
}
