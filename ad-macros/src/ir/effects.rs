//! What code may do beside giving its result.

use std::ops::BitOr;

use super::{Access, End, Graph, Input, Instruction, LoopId, Op, Repr, Root, Step, Ty};

/// A set of effects.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Effects(u8);

impl Effects {
    pub const NONE: Self = Self(0);
    /// Pushes on the stack, which may move it.
    pub const PUSH: Self = Self(1);
    /// Allocates in the arena, which may move it.
    pub const ALLOCATE: Self = Self(2);
    /// Reads or writes shadows in the arena, other than the floats of a slice.
    pub const SHADOWS: Self = Self(4);
    /// The effects of a derivative, and of the user's code, which may run one.
    pub const EVERYTHING: Self = Self(7);

    pub fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Graph {
    /// The effects of what is generated for an instruction. Its user's code comes on top.
    pub fn effects(&self, instruction: &Instruction) -> Effects {
        match &instruction.op {
            Op::Handle(sequence) => {
                let is_shared = instruction
                    .result
                    .is_some_and(|handle| matches!(self.values[handle].ty, Ty::Shared(_)));
                let is_at_hand = sequence.access.steps.is_empty()
                    && matches!(sequence.access.root, Root::Held(_));
                if is_at_hand && (is_shared || sequence.access.held().is_none()) {
                    Effects::NONE
                } else {
                    // Finding a slice that can be written may give it its slots.
                    Effects::SHADOWS | Effects::ALLOCATE
                }
            }
            Op::Load(_) | Op::Store(..) => Effects::SHADOWS,
            Op::Spill(_) | Op::Blank(Some(_)) => Effects::SHADOWS | Effects::ALLOCATE,
            Op::Access(access, end) if self.only_offsets(access, *end) => Effects::NONE,
            Op::Observe => Effects::EVERYTHING,
            op if op.has_pullback() => Effects::EVERYTHING,
            _ => Effects::NONE,
        }
    }

    /// Whether a path adds to an address and does no more, as for the item of `iter_mut` or
    /// `windows` over floats.
    fn only_offsets(&self, access: &Access, end: End) -> bool {
        let (Root::Held(Input::Value(root)), [Step::Subscript { known: true, .. }]) =
            (access.root, &access.steps[..])
        else {
            return false;
        };
        let root = &self.values[root];
        match end {
            End::Borrow => root.repr == Repr::Handle,
            // The shadow of `&v[..]` has the type of its place.
            _ => matches!(root.ty, Ty::Shared(_) | Ty::Slice(_)) && root.ty.is_float_sequence(),
        }
    }

    /// Whether what is generated for a loop works on primitives and slices of floats alone.
    pub fn is_scalar(&self, id: LoopId) -> bool {
        self.instructions_in(id)
            .all(|(_, instruction)| self.effects(instruction) == Effects::NONE)
    }
}
