//! `VecDeque`, and maps whose values are active and whose keys are constants.

mod deque;
mod entry;
mod map;
mod table;
mod walk;

pub use deque::{DequeQueries, DequeRules};
pub use entry::{
    HashEntryRules, OccupiedHashRules, OccupiedTreeRules, TreeEntryRules, VacantHashRules,
    VacantTreeRules,
};
pub use map::{HashMapRules, OrderedMapRules, TreeMapRules};
pub use table::Table;
pub use walk::{HashMapIteration, TreeMapIteration, TreeMapRanges};
