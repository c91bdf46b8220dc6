//! The shadow of an array or a view.

use std::marker::PhantomData;

use super::lending::bytes_of;
use super::{Array, ArrayMut, Axes, Holder, Lens, Slots, Term};
use crate::rules::support::*;
use crate::workspace::Address;

/// The strides of further axes lie in the arena.
const INLINE: usize = 4;

/// A run of slots in the arena and the strides of an array in it, or null for a constant.
#[derive(Clone, Copy)]
pub struct Block<M> {
    start: Address,
    len: u32,
    /// The slot of the element whose indices are all zero.
    first: u32,
    strides: [i32; INLINE],
    more_strides: Address,
    /// A null block whose holder is a viewer is known to borrow a constant.
    holder: Holder,
    lasting: bool,
    mode: PhantomData<M>,
}

#[inline]
fn narrow(count: usize) -> u32 {
    assert!(
        count <= i32::MAX as usize,
        "an array is too large to differentiate"
    );
    count as u32
}

impl<M: Mode> Block<M> {
    /// An array of `ndim` axes in the slots of `seq`, whose first element has the slot `first`.
    #[inline]
    pub fn new(
        ws: &Workspace,
        (seq, first): (Seq<Real<M>>, usize),
        (ndim, stride): (usize, impl Fn(usize) -> isize),
        holder: Holder,
    ) -> Self {
        let mut block = Self {
            holder,
            lasting: seq.is_lasting() && holder == Holder::Viewer,
            ..Self::CONSTANT
        };
        if seq.is_null() {
            return block;
        }
        // A stride that is ever taken is shorter than the run.
        (block.start, block.len, block.first) = (seq.start, narrow(seq.slots()), first as u32);
        (0..ndim.min(INLINE)).for_each(|axis| block.strides[axis] = stride(axis) as i32);
        if ndim > INLINE {
            block.more_strides = ws.arena.allocate(ndim - INLINE);
            for axis in INLINE..ndim {
                let at = block.more_strides.offset(axis - INLINE);
                ws.arena.set_count(at, stride(axis) as usize);
            }
        }
        block
    }

    /// An owner of the slots of `seq`, which are at least as many as `axes` span.
    #[inline]
    pub fn owning(ws: &Workspace, seq: Seq<Real<M>>, axes: &Axes) -> Self {
        let strides = (axes.len(), |axis: usize| axes[axis].stride);
        Self::new(ws, (seq, axes.reach().0), strides, Holder::Owner)
    }

    /// New slots of constants.
    pub fn fresh(ws: &Workspace, axes: &Axes) -> (Self, Slots<M>) {
        let block = Self::owning(ws, Seq::fresh(axes.reach().1, ws), axes);
        (block, Slots::new(block.first(), axes.clone()))
    }

    /// The shadow of the new array `value`, which `define` adds up unless it is a constant.
    #[inline]
    pub fn defined(
        ws: &Workspace,
        value: &impl Array,
        varies: bool,
        define: impl FnOnce(&Slots<M>),
    ) -> Self {
        if !varies {
            return Self::CONSTANT;
        }
        let (block, slots) = Self::fresh(ws, &value.__axes().packed());
        define(&slots);
        block
    }

    /// The shadow of `value`, a new array that holds the elements of `source`.
    pub fn copy_of(ws: &Workspace, value: &impl Array, source: &Slots<M>) -> Self {
        Self::defined(ws, value, source.varies(), |out| out.add(ws, 1.0, source))
    }

    #[inline]
    pub fn varies(self) -> bool {
        !self.start.is_null()
    }

    #[inline]
    pub fn holder(self) -> Holder {
        self.holder
    }

    #[inline]
    pub fn held_by(self, holder: Holder) -> Self {
        Self { holder, ..self }
    }

    #[inline]
    pub fn seq(self) -> Seq<Real<M>> {
        Seq::new(self.start, self.len as usize).with_lasting(self.lasting)
    }

    /// Where in [`seq`](Self::seq) the first element is.
    #[inline]
    pub fn position(self) -> usize {
        self.first as usize
    }

    #[inline]
    fn first(self) -> At<Real<M>> {
        self.at(0)
    }

    /// The slot at this offset from the first element's.
    #[inline]
    pub fn at(self, offset: isize) -> At<Real<M>> {
        self.seq().at(self.position().wrapping_add_signed(offset))
    }

    #[inline]
    pub fn stride(self, axis: usize, ws: &Workspace) -> isize {
        match self.strides.get(axis) {
            Some(&stride) => stride as isize,
            None => ws.arena.get_count(self.more_strides.offset(axis - INLINE)) as isize,
        }
    }

    /// The slots of an array of this shape.
    #[inline]
    pub fn slots(self, ws: &Workspace, shape: &[usize]) -> Slots<M> {
        Slots::new(self.first(), Axes::new(shape, |axis| self.stride(axis, ws)))
    }

    /// Joins the shadow with its value. Pass a reference to a reference, for a borrowed one.
    #[inline]
    pub fn with<'a, A: Array<Element: Float>>(self, ws: &Workspace, value: &'a A) -> Term<'a, M> {
        // SAFETY: the shadow of a value says whether what it borrows is lasting.
        unsafe {
            Term::of(
                self.slots(ws, value.__shape()),
                value,
                self.lends(ws, value),
            )
        }
    }

    /// Whether the elements of `value`, which has this shadow, are lasting.
    #[inline]
    fn lends<A: Array>(self, ws: &Workspace, value: &A) -> bool {
        self.lasting && (A::IS_REFERENCE || A::HOLDER == Holder::Viewer)
            || M::RECORDS && !self.varies() && ws.lent.covers(&bytes_of(value))
    }

    /// At first order, the elements of a vector of `f64` and whether they last, if neither they nor
    /// their slots have gaps.
    #[inline]
    pub(super) fn run<'a, A: Array<Element: Float>>(
        self,
        ws: &Workspace,
        value: &'a A,
    ) -> Option<(&'a [f64], bool)> {
        let (&[len], [1]) = (value.__shape(), value.__strides()) else {
            return None;
        };
        if super::slots::perturbs::<M>() || !self.mirrors(ws, value) {
            return None;
        }
        // SAFETY: so many elements lie one after another.
        let elements = unsafe { std::slice::from_raw_parts(value.__pointer(), len) };
        Some((A::Element::as_wide(elements)?, self.lends(ws, value)))
    }

    /// Whether the slots lie as the elements do.
    #[inline]
    pub fn mirrors(self, ws: &Workspace, value: &(impl Array + ?Sized)) -> bool {
        let mut axes = value.__shape().iter().zip(value.__strides()).enumerate();
        !self.varies()
            || axes.all(|(axis, (&len, &stride))| len < 2 || self.stride(axis, ws) == stride)
            || value.__is_empty()
    }

    /// This block or a copy, which mirrors `value`. There is none for a parameter whose elements
    /// overlap, as a broadcast's do, since each needs a slot of its own.
    #[inline]
    pub fn mirroring(self, ws: &Workspace, value: &(impl Array + ?Sized)) -> Option<Self> {
        match self.mirrors(ws, value) {
            true => Some(self),
            false => self.relaid(ws, value.__shape(), &value.__axes()),
        }
    }

    #[cold]
    fn relaid(self, ws: &Workspace, shape: &[usize], axes: &Axes) -> Option<Self> {
        (!axes.overlaps()).then(|| {
            let (copy, slots) = Self::fresh(ws, axes);
            slots.add(ws, 1.0, &self.slots(ws, shape));
            copy.held_by(self.holder).with_lasting(self.lasting)
        })
    }

    /// This block or a larger one, for `value`, which has grown from the shape `before`. The slots
    /// of its new elements hold anything.
    pub fn grown(self, ws: &Workspace, before: &[usize], value: &impl Array) -> Self {
        let axes = value.__axes();
        let (below, span) = axes.reach();
        let lowest = self.position().checked_sub(below);
        let has_room = lowest.is_some_and(|lowest| lowest + span <= self.len as usize);
        if self.varies() && has_room && self.mirrors(ws, value) {
            return self.with_lasting(false);
        }
        // With room to spare, a loop that appends takes linear time.
        let larger = Self::owning(ws, Seq::fresh(2 * span, ws), &axes);
        (larger.slots(ws, before)).add(ws, 1.0, &self.slots(ws, before));
        larger
    }

    /// The lens for what borrows from `value`, which this block mirrors.
    #[inline]
    pub fn lens<A: Array + ?Sized>(self, value: &A) -> Lens<M> {
        Lens::mirroring(self.seq(), value.__pointer().wrapping_sub(self.position()))
    }

    /// The block of `value`, ready to be written. It is null if the value borrows a constant.
    #[inline]
    pub fn opened<A: ArrayMut + ?Sized>(self, ws: &Workspace, value: &mut A) -> Self {
        value.__unshare();
        if self.varies() {
            let block = self.with_lasting(false).mirroring(ws, value);
            block.expect("the elements of a mutable array do not overlap")
        } else if A::HOLDER == Holder::Viewer || self.holder == Holder::Viewer {
            Self::CONSTANT.held_by(Holder::Viewer)
        } else {
            Self::fresh(ws, &value.__axes()).0
        }
    }
}

impl<M: Mode> Shadow for Block<M> {
    type Cot = ();
    type Activity = Yes;
    const CONSTANT: Self = Self {
        start: Address::NULL,
        len: 0,
        first: 0,
        strides: [0; INLINE],
        more_strides: Address::NULL,
        holder: Holder::Owner,
        lasting: false,
        mode: PhantomData,
    };
    const WORDS: usize = 6;
    no_cotangent!();

    #[inline]
    fn load(ws: &Workspace, at: Address) -> Self {
        let Some([_, _, words @ ..]) = ws.arena.slot(at, Self::WORDS) else {
            return Self::CONSTANT;
        };
        let [[len, first], [a, b], [c, d], [is_viewer, lasting]] = std::array::from_fn(|index| {
            let bits = words[index].get().to_bits();
            [bits as u32, (bits >> 32) as u32]
        });
        Self {
            start: ws.arena.get_address(at),
            len,
            first,
            strides: [a, b, c, d].map(|stride| stride as i32),
            more_strides: ws.arena.get_address(at.offset(1)),
            holder: [Holder::Owner, Holder::Viewer][usize::from(is_viewer != 0)],
            lasting: lasting != 0,
            mode: PhantomData,
        }
    }

    #[inline]
    fn store(self, ws: &Workspace, at: Address) {
        let Some([_, _, words @ ..]) = ws.arena.slot(at, Self::WORDS) else {
            return;
        };
        ws.arena.set_address(at, self.start);
        ws.arena.set_address(at.offset(1), self.more_strides);
        let [a, b, c, d] = self.strides.map(|stride| stride as u32);
        let flags = [self.holder == Holder::Viewer, self.lasting].map(u32::from);
        for (word, [low, high]) in words
            .iter()
            .zip([[self.len, self.first], [a, b], [c, d], flags])
        {
            word.set(f64::from_bits(u64::from(low) | u64::from(high) << 32));
        }
    }

    /// A clone has the strides of its original, gaps and all.
    fn duplicate(self, sharing: Sharing, ws: &Workspace) -> Self {
        if sharing.is_everything() || self.holder == Holder::Viewer {
            return self;
        }
        Self {
            start: self.seq().duplicate(sharing, ws).start,
            lasting: false,
            ..self
        }
    }

    #[inline]
    fn with_lasting(self, lasting: bool) -> Self {
        Self { lasting, ..self }
    }
}

impl<M: Mode> Value for Block<M> {}
impl<M: Mode> Concrete for Block<M> {}
impl<M: Mode> Leaf for Block<M> {}

/// An array to change in place: the slot of its block.
#[derive(Clone, Copy)]
pub struct Target<M: Mode>(pub At<Block<M>>);

impl<S: Repoint<Block<M>>, M: Mode> Accept<Mut<S>> for Target<M> {
    type Back = Same<()>;

    #[inline]
    fn accept(pointer: Mut<S>, ws: &Workspace) -> (Self, Same<()>) {
        (Self(S::repoint(pointer.place(), ws)), Same::NEW)
    }
}

/// A temporary, such as the view in `a.row_mut(0).assign(..)`.
impl<M: Mode> Accept<Block<M>> for Target<M> {
    type Back = Same<()>;

    #[inline]
    fn accept(block: Block<M>, ws: &Workspace) -> (Self, Same<()>) {
        (Self(At::holding(block, ws)), Same::NEW)
    }
}

impl<M: Mode> Target<M> {
    /// [`Block::opened`], inside a `Deferred`.
    #[inline]
    pub fn open<A: ArrayMut + ?Sized>(self, ws: &Workspace, value: &mut A) -> Block<M> {
        if self.0.0.is_null() {
            return Block::CONSTANT.held_by(Holder::Viewer);
        }
        let old = self.0.get(ws);
        let new = old.opened(ws, value);
        if new.start != old.start || old.lasting {
            new.store(ws, self.0.0);
        }
        new
    }

    /// The slots of `value`, for statements to write. `None` if it and all else are constants.
    #[track_caller]
    pub fn slots<A: ArrayMut + ?Sized>(
        self,
        ws: &Workspace,
        value: &mut A,
        others_vary: bool,
    ) -> Option<Slots<M>> {
        (others_vary || self.0.get(ws).varies()).then(|| {
            let block = self.open(ws, value);
            if !block.varies() {
                written_into_constant();
            }
            block.slots(ws, value.__shape())
        })
    }
}
