//! Tangent types, the derive, and what users can do with both.

mod checker;
mod foreign;
mod gradients;
mod shapes;
mod stepping;
mod stored;
