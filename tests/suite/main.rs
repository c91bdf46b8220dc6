//! The integration tests, in one binary so that they compile and link once.

mod entry;
mod items;
mod scalars;
pub mod support;
mod types;
