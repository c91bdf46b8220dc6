//! Programs that do not do what their spelling suggests. Each gets the plain call's value and its
//! derivative, or a panic. Those that are refused at compile time are in `tests/ui`.

#![allow(clippy::all, reason = "the cases try awkward spellings on purpose")]

mod names;
mod observers;
mod order;
mod shadowed_functions;
mod temporaries;
mod text;
mod writes;
mod zip;

const X: &[f64] = &crate::support::POINTS[0];
