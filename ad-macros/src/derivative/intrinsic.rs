//! The operations of generated code. `emit/expression.rs` has the Rust for each.

use crate::ir::Effects;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    // As in Rust. `And`, `Or` and `If` evaluate only their first operand for certain.
    Add,
    Sub,
    Mul,
    Neg,
    Less,
    Not,
    And,
    Or,
    If,
    Tuple,
    Field(usize),
    None,
    /// Evaluates its operand, and drops the result.
    Discard,

    // Numbers.
    /// The number of a float of the user's.
    Number,
    /// The float of a number.
    Float,
    Bits,
    /// The number of the exponent of `powi`.
    Exponent,
    /// The integer or `bool` behind any references.
    Copied,
    /// `(float, number)`: the user's float, with the perturbation of the number.
    WithValue,
    /// `(rule, float, operands..)`: the result of a rule, whose float the user's code has
    /// computed. It holds a bit for each operand that is active.
    Lift(u8),
    /// `(rule, operands..)`
    Evaluate,
    /// `(rule, result, operands..)`: the partial by the operand at this position.
    Partial(usize),
    /// `(name, rule, result, operands..)`: panics unless the user's method was the standard one.
    ConfirmRule,
    /// Panics unless its two operands are equal.
    ConfirmSame,
    Nought,
    One,

    // Products in which a zero cotangent, the first operand, gives zero whatever the second is.
    Scale,
    /// For a partial that is cheap to pass over.
    Select,
    /// `(rule, cotangent, operands..)`: with the partial at this position, even out of range.
    Through(usize),
    /// The quotient.
    Over,

    // Haste. `Mul`, the products above and `Pull` may have a pace for a last operand.
    /// `(tally)`
    IsHastened,
    /// `(is_hastened, code)`: the value of the code, which may run twice, and has a pace.
    Hasten,
    /// `(is_hastened, path, seed)`: a `PullInto` inside that code, if it cannot wait.
    PullEarly,
    /// `(is_hastened, path, place, seed)`: the same after the code, if it could.
    PullLate,
    /// The function that adds these terms to a tally.
    Tally,
    TallyProducts,
    /// These take a type: of a pullback, of what `PullInto` or `Drain` takes, of an array's shadow.
    TallyPullback,
    TallyPath,
    TallyField,
    TallyArray,

    // Counters.
    /// `(type, value)`: the value, which thereby has that type.
    Tie,
    /// `(type)`: the length that it stands for.
    FixedLength,
    /// `(counter, steps)`
    Ahead,
    /// `(start, end)`: the length of the range.
    Until,
    /// `(start, last)`: the length of a closed range.
    UpTo,
    /// `(count, iterator)`: the iterator, or a panic unless it has that many items.
    Exactly,

    // Shadows and cotangents.
    ConstantShadow,
    /// The shadow, marked as outlasting the reverse of the iteration.
    Lasting,
    /// The zero of whatever cotangent is wanted.
    NoCotangent,
    /// The zero cotangent of a shadow of this type.
    ZeroOf,
    /// A place that ignores the cotangents that are added to it.
    Nowhere,
    /// The contents of a place, which becomes zero.
    Take,
    /// `(pullback, seed)`
    Pull,
    /// `(pullback, place, seed)`: adds the result to the place.
    PullInto,
    /// `(pullback, place)`: pulls back one part of the place.
    Drain,
    /// `(slot, cotangent)`
    Deposit,
    Withdraw,

    // The floats of a slice: the first two operands are a handle and an index.
    LoadElement,
    StoreElement,
    AddToElement,
    AddressOf,
    /// The first operand may also be an address.
    OnElement(Action),
    /// The same, where the first operand is a window's adjoints.
    OnWindow(Action),
    /// `OnWindow(Add)`, which the compiler may not merge with a neighbour's.
    AddSingly,
    /// `(handle, start, length)`
    Adjoints,
    Perturbations,
    /// An array of this many zeros.
    Noughts(usize),
    /// `(array, term)`: adds to the array at this index.
    Carry(usize),
    /// `(array)`: what has been added at this index.
    Carried(usize),
    /// `(place, term)`: adds to a number.
    Gather,
    /// Moves an array down by one, and gives what was first.
    Shift,

    // The floats of an array that travels by value.
    /// The list of an entry's subscripts.
    Subscripts,
    /// `(array, subscripts, float)`
    LoadEntry,
    /// `(array, subscripts, number)`
    StoreEntry,
    AddToEntry,
    /// `(array, adjoint, subscripts)`, and the term if it adds.
    OnEntry(Action),
    /// `(array, user's array, rows..)`
    CopyEntries,
    /// `(copy, subscripts)`
    ReadCopy,
    /// `(array, index, shadow)`
    PutElement,
    /// `(adjoint, index)`
    TakeElement,
    /// The shadow of a number.
    ShadowOf,
    Inert,

    // Slices that are kept for the reverse pass.
    /// The user's place, as a shared slice.
    Borrow,
    NoSlice,
    /// Keeps a borrow alive until here.
    Hold,
    /// `(handle, slice, start, length)`
    Keep,
    NothingKept,
    ReadKept,
    /// `(numbers, length)`
    Prefix,
    /// `(numbers, index)`
    Element,
    EmptyHull,
    /// `(hull, start, length)`
    Cover,
    /// `(hull, end, length)`
    CoverUpTo,
    IsCovered,
    /// `(hull, handle, slice)`
    KeepSpan,
    EmptySpan,
    /// `(span, start)`
    ReadSpan,

    // The workspace.
    /// From here to `Unlock`, growing that part of the workspace panics.
    Lock(Pinned),
    Unlock(Pinned),
    /// `(type, count)`: pushes room for that many records.
    Reserve,
    /// `(type, count)`: pops that room, which stays readable until the next push.
    Release,
    /// `(type, mark)`: the room that was reserved at the mark, in the forward pass.
    RunToWrite,
    /// The same, in the reverse pass.
    RunToRead,
    StackMark,
    StackBottom,
    /// Pops everything above a mark.
    ForgetStack,
    StoreMark,
    StoreUsed,
    ForgetStore,
    ArenaUsed,
    Differs,
    NewReclaimer,
    /// `(reclaimer, size)`: what has been allocated since the arena had that size stays in place.
    Spare,
    /// `(reclaimer, grew, latest, shadows..)`: compacts the arena if that is due, and pushes how.
    Reclaim,
    /// `(latest, iteration)`: pops and undoes the compaction after that iteration, if any.
    Restore,
    /// Ends the live range of a variable of the user's.
    Spill,

    // The option `find_nan`.
    BeginSearch,
    /// `(search, cotangents)`
    EndSearch,
    IsFinite,
    IsArenaFinite,
    Blame,
}

/// What is done to the adjoint of one float of a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Add,
    Take,
    Get,
}

/// What a loop holds a pointer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pinned {
    Records,
    Adjoints,
    Perturbations,
}

impl Pinned {
    /// The effect that would move it.
    pub fn moved_by(self) -> Effects {
        match self {
            Self::Records => Effects::PUSH,
            Self::Adjoints | Self::Perturbations => Effects::ALLOCATE,
        }
    }
}

impl Intrinsic {
    pub fn effects(self) -> Effects {
        match self {
            // A pullback may run a checkpoint again, which asserts that the arena stays put.
            Self::Pull | Self::PullInto | Self::Drain => Effects::PUSH | Effects::SHADOWS,
            Self::Deposit | Self::Withdraw | Self::Restore => Effects::SHADOWS,
            Self::Reserve => Effects::PUSH,
            Self::Reclaim => Effects::EVERYTHING,
            _ => Effects::NONE,
        }
    }

    /// Whether it may skip the operands after the first.
    pub fn is_lazy(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::If)
    }
}
