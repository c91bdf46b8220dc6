//! The items that the macros are put on.

pub mod derive;
