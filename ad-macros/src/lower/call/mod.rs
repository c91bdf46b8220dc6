//! Calls of functions, methods and closures.

pub mod addresses;
pub mod arguments;
pub mod closure;
pub mod function;
pub mod local_closures;
mod local_functions;
pub mod method;
pub mod predicate;
mod rewritten;
pub mod spellings;
