//! Code as libraries write it: with traits of their own for floats, backends, and other crates'
//! methods.

mod constants;
mod conversions;
mod fields;
mod foreign;
mod foreign_functions;
mod formulas;
mod generics;
mod inference;
mod reports;
mod spellings;
mod standard_types;
mod traits;
mod unasked;
mod wrappers;
