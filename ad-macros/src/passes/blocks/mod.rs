//! The passes that work out whether a block ran, so that its flag need not be saved.

pub mod entry_block;
pub mod recompute_branches;
pub mod single_predecessor;
pub mod sole_exit;
pub mod unique_successors;
