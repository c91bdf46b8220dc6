//! The shadow of a matrix or a view.

use std::marker::PhantomData;

use super::{Dense, Keeping, Operand, Place, Sink};
use crate::kernels::{Layout, Strided};
use crate::number::Mode;
use crate::shadow::{At, Concrete, Leaf, Shadow, Value, Yes, no_cotangent, written_into_constant};
use crate::workspace::{Address, Workspace};

/// A handle to one slot for each entry, or null for a constant of any shape.
///
/// Fixed-size matrices are `Copy`, so several values may hold one handle. Such a block is copied
/// before it is written, unless its slot has had it to itself since the last copy.
#[derive(Clone, Copy)]
pub struct Grid<M> {
    start: Address,
    /// That of the block, which is larger than the value if it was made for a named coordinate.
    shape: [u32; 2],
    strides: [u32; 2],
    holders: Holders,
    lasting: bool,
    mode: PhantomData<M>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holders {
    /// Any number of copies of a fixed-size matrix.
    Many,
    /// A fixed-size matrix whose handle nobody has loaded from its slot.
    Slot,
    /// A matrix on the heap.
    Owner,
    /// A view of another's block.
    Viewer,
}

impl<M: Mode> Grid<M> {
    /// The shadow of a value that keeps its entries so, and whose slots are `place`.
    #[inline]
    pub fn new(place: Place<M>, keeping: Keeping) -> Self {
        let ((rows, cols), (down, across)) = (place.shape(), place.layout.strides());
        Self {
            start: place.start,
            shape: [rows as u32, cols as u32],
            strides: [down as u32, across as u32],
            holders: match keeping {
                Keeping::Inline => Holders::Many,
                Keeping::Heap => Holders::Owner,
                Keeping::Borrowed => Holders::Viewer,
            },
            ..Self::CONSTANT
        }
    }

    /// The shadow of a new constant `value`, with slots of its own.
    #[inline]
    pub fn fresh(ws: &Workspace, value: &impl Dense) -> Self {
        Self::new(
            Place::fresh(ws, value.__values().shape()),
            value.__keeping(),
        )
    }

    #[inline]
    pub fn varies(self) -> bool {
        !self.start.is_null()
    }

    /// The slots of a value of this shape.
    #[inline]
    pub fn place(self, shape: (usize, usize)) -> Place<M> {
        if self.varies() {
            let [down, across] = self.strides.map(|stride| stride as usize);
            Place::new(self.start, Layout::new(shape, (down, across)))
        } else {
            Place::constant(shape)
        }
    }

    /// The slots of the whole block.
    #[inline]
    pub(super) fn block(self) -> Place<M> {
        self.place((self.shape[0] as usize, self.shape[1] as usize))
    }

    /// Joins the shadow with its value. Pass a reference to a reference, for a borrowed one.
    #[inline]
    pub fn with<D: Dense>(self, value: &D) -> Operand<'_, M> {
        let values = value.__values();
        Operand {
            place: self.place(values.shape()),
            values,
            lasting: self.lasts_for(value),
        }
    }

    /// A fixed-size matrix never lasts: it may be a copy, which took the flag with it.
    #[inline]
    pub fn lasts_for<D: Dense>(self, value: &D) -> bool {
        self.lasting
            && match value.__keeping() {
                Keeping::Inline => false,
                Keeping::Heap => D::IS_REFERENCE,
                Keeping::Borrowed => true,
            }
    }

    /// Whether the block will never be written, so that a fixed-size result may share it.
    #[inline]
    pub fn is_frozen(self) -> bool {
        self.holders == Holders::Many
    }

    /// A handle to a copy of an owned block, laid out alike.
    fn copied(self, ws: &Workspace) -> Self {
        let copy = Place::<M>::fresh(ws, (self.block().layout.span(), 1));
        Sink::new(ws, copy).add(1.0, Place::new(self.start, copy.layout));
        Self {
            start: copy.start,
            lasting: false,
            ..self
        }
    }

    /// The handle through which `value` may be written.
    #[inline]
    #[track_caller]
    pub fn opened(self, ws: &Workspace, value: &impl Dense) -> Self {
        match (self.varies(), self.holders) {
            (false, _) if value.__keeping() == Keeping::Borrowed => written_into_constant(),
            (false, _) => Self::fresh(ws, value),
            (true, Holders::Many) => self.copied(ws),
            (true, _) => self.with_lasting(false),
        }
    }
}

impl<M: Mode> At<Grid<M>> {
    /// The handle, for a caller that will not keep it.
    #[inline]
    pub fn peek(self, ws: &Workspace) -> Grid<M> {
        let halves = |word: usize| {
            let bits = ws.arena.get(self.0.offset(word)).to_bits();
            [bits as u32, (bits >> 32) as u32]
        };
        let [holders, lasting] = halves(3);
        Grid {
            start: ws.arena.get_address(self.0),
            shape: halves(1),
            strides: halves(2),
            holders: [
                Holders::Many,
                Holders::Slot,
                Holders::Owner,
                Holders::Viewer,
            ][holders as usize & 3],
            lasting: lasting != 0,
            mode: PhantomData,
        }
    }

    /// The handle, ready to be written. `blank` makes one for a constant.
    #[inline]
    pub(super) fn open_or(self, ws: &Workspace, blank: impl FnOnce() -> Grid<M>) -> Grid<M> {
        let old = self.peek(ws);
        if self.0.is_null() || (old.varies() && old.holders != Holders::Many) {
            return old.with_lasting(false);
        }
        let mut new = if old.varies() {
            // A read of a named coordinate comes here too, even in a caller's slot, where the
            // gradient will be looked for under the old handle.
            ws.defer(move |ws| old.store(ws, self.0));
            old.copied(ws)
        } else {
            blank()
        };
        if new.holders == Holders::Many {
            new.holders = Holders::Slot;
        }
        new.store(ws, self.0);
        new
    }
}

impl<M: Mode> Shadow for Grid<M> {
    type Cot = ();
    type Activity = Yes;
    const CONSTANT: Self = Self {
        start: Address::NULL,
        shape: [0; 2],
        strides: [0; 2],
        holders: Holders::Many,
        lasting: false,
        mode: PhantomData,
    };
    const WORDS: usize = 4;
    no_cotangent!();

    #[inline]
    fn load(ws: &Workspace, at: Address) -> Self {
        let mut grid = At::<Self>::new(at).peek(ws);
        if grid.holders == Holders::Slot {
            grid.holders = Holders::Many;
            grid.store(ws, at);
        }
        grid
    }

    #[inline]
    fn store(self, ws: &Workspace, at: Address) {
        let flags = [self.holders as u32, self.lasting.into()];
        ws.arena.set_address(at, self.start);
        for (word, [low, high]) in [(1, self.shape), (2, self.strides), (3, flags)] {
            ws.arena.set(
                at.offset(word),
                f64::from_bits(u64::from(low) | u64::from(high) << 32),
            );
        }
    }

    #[inline]
    fn duplicate(self, ws: &Workspace) -> Self {
        if self.varies() && self.holders == Holders::Owner {
            self.copied(ws)
        } else {
            self.with_lasting(false)
        }
    }

    #[inline]
    fn with_lasting(self, lasting: bool) -> Self {
        Self { lasting, ..self }
    }
}

impl<M: Mode> Value for Grid<M> {}
impl<M: Mode> Concrete for Grid<M> {}
impl<M: Mode> Leaf for Grid<M> {}
