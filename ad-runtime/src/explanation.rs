//! What `explain()` returns.

use std::fmt;

/// What the code of a gradient keeps for its reverse pass, and why.
///
/// Printed, it shows the function's control-flow graph, each decision that is recorded and each
/// value that is saved. It is worked out from the source, without types, so it does not cover
/// what the functions and operators that the code calls save for themselves.
#[derive(Clone, Copy, Debug)]
pub struct Explanation {
    graph: &'static str,
    blocks: usize,
    decisions: &'static [Saved],
    saved: &'static [Saved],
}

/// A value or a decision that the forward pass keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Saved {
    text: &'static str,
    line: u32,
    loop_depth: usize,
    reason: &'static str,
}

#[doc(hidden)]
pub const fn explanation(
    graph: &'static str,
    blocks: usize,
    decisions: &'static [Saved],
    saved: &'static [Saved],
) -> Explanation {
    Explanation {
        graph,
        blocks,
        decisions,
        saved,
    }
}

#[doc(hidden)]
pub const fn saved(
    text: &'static str,
    line: u32,
    loop_depth: usize,
    reason: &'static str,
) -> Saved {
    Saved {
        text,
        line,
        loop_depth,
        reason,
    }
}

impl Explanation {
    /// How many basic blocks the control-flow graph has.
    pub fn blocks(&self) -> usize {
        self.blocks
    }

    /// How many places in the generated code push a decision on a stack. A decision outside any
    /// loop is kept in a local variable, and does not count.
    pub fn block_stack_pushes(&self) -> usize {
        self.decisions
            .iter()
            .filter(|decision| decision.loop_depth > 0)
            .count()
    }

    /// The values that are saved.
    pub fn saved(&self) -> &[Saved] {
        self.saved
    }
}

impl Saved {
    /// Its source text.
    pub fn text(&self) -> &str {
        self.text
    }

    /// Its line in the source file.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// How many loops surround it: 0 if it is saved once a call.
    pub fn loop_depth(&self) -> usize {
        self.loop_depth
    }

    /// Why the reverse pass cannot do without it.
    pub fn reason(&self) -> &str {
        self.reason
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "blocks: {}", self.blocks)?;
        for line in self.graph.lines() {
            write!(f, "\n  {line}")?;
        }
        for (heading, items) in [
            ("decisions recorded", self.decisions),
            ("values saved", self.saved),
        ] {
            write!(f, "\n{heading}: {}", items.len())?;
            for item in items {
                write!(f, "\n  {item}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Saved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            text,
            line,
            loop_depth,
            reason,
        } = self;
        write!(
            f,
            "`{text}` (line {line}, loop depth {loop_depth}): {reason}"
        )
    }
}
