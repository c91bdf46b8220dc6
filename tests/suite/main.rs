//! The integration tests, in one binary so that they compile and link once.

mod entry;
mod items;
mod matrices;
mod scalars;
#[cfg(feature = "solvers")]
mod solvers;
mod std_rules;
pub mod support;
mod types;
