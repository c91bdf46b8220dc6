//! What lowering takes from a name, and how rustc or a panic confirms it.

pub mod hiding;
pub mod identity;
mod namesakes;
pub mod observing;
pub mod rebinding;
mod sharing;
pub mod text;
mod unread;

use std::collections::{HashMap, HashSet};

use crate::ir::VariableId;
use crate::lower::state::facts::Key;

/// What the checks have noted so far.
#[derive(Default)]
pub struct Checks {
    /// The calls that are guarded against hiding already, by their variable and their text.
    pub guarded: HashSet<(Option<VariableId>, String)>,
    /// The methods that others have been written in place of, by their site.
    pub restated: HashMap<Key, syn::Ident>,
    /// The paths that rustc has been asked to confirm as standard.
    pub confirmed: HashSet<String>,
    /// The spellings of the places that active values are written to as text.
    pub text_sinks: HashSet<String>,
    /// Whether any variable has to do with such text.
    pub has_text: bool,
    /// The names of the variables that plainly hold a `Cell` or the like.
    pub cells: HashSet<String>,
}
