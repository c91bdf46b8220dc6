//! The entry points of a companion.

mod custom_rules;
mod first_order;
mod matrices;
mod nesting;
mod robustness;
