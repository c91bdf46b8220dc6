//! Tangent types, the derive, and what users can do with both.

mod checker;
mod shapes;
mod stepping;
