//! Removes what nothing reads: saved and recomputed locals, and the statements that serve only
//! them.
//!
//! It is no elimination that could be left out, since the plain translation also saves copies that
//! would not compile. A record that is left empty loses its push and its pop.

use crate::analysis::liveness::Liveness;
use crate::derivative::{Derivative, Local, retain};

pub fn run(derivative: &mut Derivative) {
    let (graph, liveness) = (derivative.graph.clone(), Liveness::of(derivative));
    derivative.each_code(&mut |code| retain(code, &mut |it| liveness.wants(&graph, it)));
    for saved in derivative.saved.values_mut() {
        saved.retain(|&local| liveness.is_read_in_reverse(local));
    }
    // Scheduling places every flag that is left, and any other local only where it is read.
    for flag in graph.blocks.ids().map(Local::Ran) {
        if !liveness.is_read_in_reverse(flag) {
            *derivative.recomputed.entry(flag) = None;
        }
    }
}
