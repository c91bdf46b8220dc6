//! The rules of nalgebra and of the structured matrices.

mod arithmetic;
mod building;
mod decompositions;
mod edges;
mod geometry;
mod harness;
mod in_place;
mod structured;
