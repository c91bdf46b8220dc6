//! Calls of functions, methods and closures.

pub mod addresses;
pub mod arguments;
pub mod closure;
mod closure_forms;
pub mod function;
pub mod local_closures;
mod local_functions;
pub mod method;
pub mod predicate;
mod rewritten;
pub mod spellings;
