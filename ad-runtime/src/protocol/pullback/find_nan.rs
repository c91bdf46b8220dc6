//! What the option `find_nan` adds to a pullback: a look at the cotangents around each step.

use std::cell::RefCell;

use crate::number::Cotangent;
use crate::workspace::Workspace;

thread_local! {
    /// The steps that took finite cotangents and gave others, in the order of the reverse pass.
    static CULPRITS: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

/// How many words of the arena are not finite.
pub fn spoilt_words(ws: &Workspace) -> usize {
    let words = ws.arena.all().iter();
    words.filter(|word| !word.get().is_finite()).count()
}

#[cold]
pub fn blame(step: &'static str) {
    CULPRITS.with_borrow_mut(|culprits| culprits.push(step));
}

/// One run of a function's pullback.
pub struct NanSearch {
    earlier_culprits: usize,
    spoilt_words: usize,
}

impl NanSearch {
    pub fn begin(ws: &Workspace) -> Self {
        Self {
            earlier_culprits: CULPRITS.with_borrow(Vec::len),
            spoilt_words: spoilt_words(ws),
        }
    }

    /// Panics if a step is to blame for what the pullback hands on. An infinity that a zero
    /// partial has stopped does no harm.
    pub fn end<C: Cotangent>(self, cotangents: C, ws: &Workspace) -> C {
        let mut culprits = CULPRITS.with_borrow_mut(|all| all.split_off(self.earlier_culprits));
        let is_spoilt = !cotangents.all_finite() || spoilt_words(ws) > self.spoilt_words;
        let mut seen = std::collections::HashSet::new();
        culprits.retain(|step| seen.insert(*step));
        assert!(
            !is_spoilt || culprits.is_empty(),
            "a finite cotangent turned NaN or infinite in the derivative of {}",
            culprits.join(", and then of ")
        );
        cotangents
    }
}
