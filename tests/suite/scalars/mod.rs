//! The rules of floats, `libm`, the special functions and complex numbers.

#[macro_use]
mod table;

mod complex;
mod floats;
mod kinks;
mod libm_rules;
mod references;
mod special;
mod ties;
