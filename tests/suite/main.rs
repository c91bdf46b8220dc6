//! The integration tests, in one binary so that they compile and link once.

mod scalars;
pub mod support;
mod types;
