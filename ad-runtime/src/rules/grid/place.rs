//! The slots of a matrix's entries in the arena.

use std::marker::PhantomData;

use super::PlanesMut;
use crate::kernels::{Layout, Strided, ViewMut};
use crate::number::{Mode, Number};
use crate::shadow::{At, Real, Seq, Shadow};
use crate::workspace::{Address, Workspace};

/// A slot of a [`Real`] for each entry, or null for a constant. Strides count slots.
#[derive(Clone, Copy)]
pub struct Place<M> {
    pub(super) start: Address,
    pub(super) layout: Layout,
    mode: PhantomData<M>,
}

impl<M: Mode> Place<M> {
    const SLOT: usize = Real::<M>::WORDS;

    #[inline]
    pub fn new(start: Address, layout: Layout) -> Self {
        Self {
            start,
            layout,
            mode: PhantomData,
        }
    }

    #[inline]
    pub fn constant(shape: (usize, usize)) -> Self {
        Self::new(Address::NULL, Layout::packed(shape))
    }

    #[inline]
    pub fn fresh(ws: &Workspace, shape: (usize, usize)) -> Self {
        let layout = Layout::packed(shape);
        Self::new(ws.arena.allocate(shape.0 * shape.1 * Self::SLOT), layout)
    }

    /// The first `len` elements of a sequence, as a column.
    #[inline]
    pub fn of_seq(seq: Seq<Real<M>>, len: usize) -> Self {
        Self::new(seq.start, Layout::packed((len, 1)))
    }

    /// The slots as a sequence, column after column, if that is how they lie.
    #[inline]
    pub fn as_seq(self) -> Option<Seq<Real<M>>> {
        if self.varies() {
            self.layout
                .is_packed()
                .then(|| Seq::new(self.start, self.count()))
        } else {
            Some(Seq::CONSTANT)
        }
    }

    /// The same, or else a copy that lies so, for reading.
    pub fn to_seq(self, ws: &Workspace) -> Seq<Real<M>> {
        self.as_seq().unwrap_or_else(|| {
            let copy = Self::fresh(ws, self.shape());
            super::Sink::new(ws, copy).add(1.0, self);
            Seq::new(copy.start, self.count())
        })
    }

    #[inline]
    pub fn varies(self) -> bool {
        !self.start.is_null()
    }

    #[inline]
    pub fn at(self, row: usize, col: usize) -> At<Real<M>> {
        At::new(self.start.offset(self.layout.offset(row, col) * Self::SLOT))
    }

    /// The slots of a view that the matrix crate has found to fit: it starts at `corner`, and
    /// leaves out `skips` rows and columns after each one it takes.
    #[inline]
    pub fn viewed(
        self,
        corner: (usize, usize),
        shape: (usize, usize),
        skips: (usize, usize),
    ) -> Self {
        if shape.0 == 0 || shape.1 == 0 {
            return Self::new(self.start, Layout::packed(shape));
        }
        let strides = (
            self.layout.offset(skips.0 + 1, 0),
            self.layout.offset(0, skips.1 + 1),
        );
        Self::new(self.at(corner.0, corner.1).0, Layout::new(shape, strides))
    }

    /// The slot at `position`, counting column after column. Beyond the last it is null.
    #[inline]
    pub fn nth(self, position: usize) -> At<Real<M>> {
        match position {
            _ if position >= self.count() => At::CONSTANT,
            _ if position < self.rows() => self.at(position, 0),
            _ => self.at(position % self.rows(), position / self.rows()),
        }
    }

    /// Word `word` of each slot. The words after it in the slot are cells too.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn words(self, ws: &Workspace, word: usize) -> Option<ViewMut<'_>> {
        if self.layout.span() == 0 {
            return self.varies().then(|| ViewMut::new(&[], self.layout));
        }
        let cells = ws
            .arena
            .window(self.start, self.layout.span() * Self::SLOT)?;
        Some(ViewMut::new(
            &cells[word..],
            self.layout.widened(Self::SLOT),
        ))
    }

    /// The adjoints, for the reverse pass; `None` for a constant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn adjoints(self, ws: &Workspace) -> Option<PlanesMut<'_, M::Number>> {
        assert!(M::RECORDS);
        let rest = if M::Number::WORDS > 1 {
            self.words(ws, 1)
        } else {
            None
        };
        // SAFETY: a slot starts with the words of its adjoint.
        Some(unsafe { PlanesMut::new(Some(self.words(ws, 0)?), rest) })
    }

    /// The perturbations, without values; `None` for a constant or at first order. They go stale
    /// at the next allocation in the arena.
    #[inline]
    pub fn perturbations(self, ws: &Workspace) -> Option<PlanesMut<'_, M::Number>> {
        if M::Number::WORDS == 1 {
            return None;
        }
        // SAFETY: a slot ends with the words of its perturbation.
        Some(unsafe { PlanesMut::new(None, Some(self.words(ws, Real::<M>::ADJOINT_WORDS)?)) })
    }
}

impl<M: Mode> Strided for Place<M> {
    #[inline]
    fn layout(self) -> Layout {
        self.layout
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn relaid(self, change: impl Fn(Layout) -> (usize, Layout)) -> Self {
        let (offset, layout) = change(self.layout);
        Self::new(self.start.offset(offset * Self::SLOT), layout)
    }
}
