//! Spellings that lowering turns into typed loops, and look-alikes that it must not.

#![allow(
    clippy::needless_range_loop,
    clippy::op_ref,
    reason = "the spelling is what is tested"
)]

mod adaptors;
mod arrays;
mod building;
mod closures;
mod counting;
mod grids;
mod ranges;
mod speculation;
mod structs;
