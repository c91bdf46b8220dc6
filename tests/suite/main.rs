//! The integration tests, in one binary so that they compile and link once.

pub mod support;
mod types;
