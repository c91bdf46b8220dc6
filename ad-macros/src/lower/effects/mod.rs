//! What code reads, borrows and changes.

pub mod loans;
pub mod mentions;
pub mod writes;
