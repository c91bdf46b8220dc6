//! Tangent types, the derive, and what users can do with both.

mod shapes;
mod stepping;
