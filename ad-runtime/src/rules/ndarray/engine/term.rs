//! An array's values joined with its slots.

use std::any::TypeId;
use std::marker::PhantomData;

use super::axes::walk;
use super::{Array, Axes, Slots};
use crate::kernels::Layout;
use crate::number::Number;
use crate::rules::grid::{Factor, Values};
use crate::rules::support::*;
use crate::workspace::Kept;

/// The element whose indices are all zero.
#[derive(Clone, Copy, PartialEq)]
enum First {
    Double(*const f64),
    Single(*const f32),
}

impl First {
    #[inline]
    fn of<T: Float>(pointer: *const T) -> Self {
        if TypeId::of::<T>() == TypeId::of::<f64>() {
            return Self::Double(pointer.cast());
        }
        assert!(TypeId::of::<T>() == TypeId::of::<f32>());
        Self::Single(pointer.cast())
    }
}

/// What a statement reads.
pub struct Term<'a, M: Mode> {
    pub slots: Slots<M>,
    first: First,
    axes: Axes,
    /// Whether the values stay alive and unchanged until the reverse pass ends.
    lasting: bool,
    borrow: PhantomData<&'a f64>,
}

/// An array of numbers that the reverse pass may read.
pub struct Saved<N> {
    pub kept: Kept<N>,
    pub first: isize,
    pub axes: Axes,
}

impl<N: Number> Saved<N> {
    /// `axes` must fill `kept`.
    pub fn new(kept: Kept<N>, axes: Axes) -> Self {
        let first = axes.reach().0 as isize;
        Self { kept, first, axes }
    }

    /// All the numbers, in the order of memory.
    #[inline]
    pub fn read<'w>(&self, ws: &'w Workspace) -> &'w [N] {
        // SAFETY: a rule uses them with the workspace that it saved them in.
        unsafe { self.kept.read(&ws.store) }
    }

    /// Gives the number at an offset.
    #[inline]
    pub fn reader<'w>(&self, ws: &'w Workspace) -> impl Fn(isize) -> N + use<'w, N> {
        let (numbers, first) = (self.read(ws), self.first);
        move |offset| numbers[(first + offset) as usize]
    }
}

impl<'a, M: Mode> Term<'a, M> {
    /// # Safety
    ///
    /// If `lasting`, the elements must stay alive and unchanged until the reverse pass ends.
    #[inline]
    pub(super) unsafe fn of<A: Array<Element: Float> + ?Sized>(
        slots: Slots<M>,
        value: &'a A,
        lasting: bool,
    ) -> Self {
        Self {
            slots,
            first: First::of(value.__pointer()),
            axes: value.__axes(),
            lasting,
            borrow: PhantomData,
        }
    }

    /// The values of an array that is about to change, with these slots.
    #[inline]
    pub fn passing<A: Array<Element: Float> + ?Sized>(slots: Slots<M>, value: &'a A) -> Self {
        // SAFETY: it is not said to last.
        unsafe { Self::of(slots, value, false) }
    }

    #[inline]
    pub fn constant<A: Array<Element: Float> + ?Sized>(value: &'a A) -> Self {
        Self::passing(Slots::new(At::CONSTANT, value.__axes()), value)
    }

    /// A float, as an array with no axes.
    #[inline]
    pub fn scalar<T: Float>(factor: Factor<M>, value: &'a T) -> Self {
        Self::in_slot(factor.with(value).place.at(0, 0), value)
    }

    #[inline]
    pub fn in_slot<T: Float>(slot: At<Real<M>>, value: &'a T) -> Self {
        Self {
            slots: Slots::scalar(slot),
            first: First::of(value),
            axes: Axes::default(),
            lasting: false,
            borrow: PhantomData,
        }
    }

    #[inline]
    pub fn varies(&self) -> bool {
        self.slots.varies()
    }

    #[inline]
    pub fn axes(&self) -> &Axes {
        &self.axes
    }

    /// Whether both vary, and are the same elements with the same slots.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.varies()
            && (self.first, self.slots.at(0).0) == (other.first, other.slots.at(0).0)
            && (&self.axes, &self.slots.axes) == (&other.axes, &other.slots.axes)
    }

    /// The same, for a rule that reads what it saves before it returns, and so needs no copy.
    pub(super) fn for_now(&self) -> Self {
        Self {
            slots: self.slots.clone(),
            axes: self.axes.clone(),
            lasting: true,
            ..*self
        }
    }

    /// What `function` makes of each of the numbers that [`save`](Self::save) keeps.
    pub(super) fn save_mapped(
        &self,
        ws: &Workspace,
        function: impl Fn(M::Number) -> M::Number,
    ) -> Saved<M::Number> {
        let saved = self.for_now().save(ws);
        let numbers = saved.read(ws);
        let mapped = ws
            .store
            .keep(numbers.len(), |index| function(numbers[index]));
        Saved::new(mapped, saved.axes)
    }

    /// The numbers, of which an axis that repeats keeps one.
    pub(super) fn save(&self, ws: &Workspace) -> Saved<M::Number> {
        // The slots of a broadcast parameter do not repeat.
        let layout = match super::slots::perturbs::<M>() && self.varies() {
            true => self.axes.packed(),
            false => self.axes.condensed().packed(),
        };
        self.save_as(ws, layout)
    }

    /// The numbers, broadcast to `layout`, which has no gaps. Lasting ones are not copied.
    pub(super) fn save_as(&self, ws: &Workspace, layout: Axes) -> Saved<M::Number> {
        let (before, count) = layout.reach();
        let own = self.axes.condensed();
        if let First::Double(first) = self.first
            && own == layout
            && count > 0
        {
            // SAFETY: the elements fill this memory, since they lie as `layout` says.
            let floats = unsafe { std::slice::from_raw_parts(first.sub(before), count) };
            match M::Number::from_plain(floats) {
                // SAFETY: they are lasting.
                Some(all) if self.lasting => {
                    return Saved::new(unsafe { Kept::borrow(all) }, layout);
                }
                Some(all) => return Saved::new(ws.store.copy(all), layout),
                None => {}
            }
        }
        assert!(
            layout
                .broadcast_with(&own)
                .is_some_and(|both| both.has_shape_of(&layout))
        );
        let start = ws.store.reserve::<M::Number>(count);
        let constant = Axes::default();
        let is_perturbed = super::slots::perturbs::<M>() && self.varies();
        let slots = if is_perturbed {
            &self.slots.axes
        } else {
            &constant
        };
        walk([&layout, &own, slots], |[to, from, slot]| {
            // SAFETY: `from` is the offset of an element, and `to` of a place that was reserved.
            unsafe {
                let value = match self.first {
                    First::Double(first) => *first.offset(from),
                    First::Single(first) => f64::from(*first.offset(from)),
                };
                let number = self.slots.at(slot).get(ws).number(&value);
                start.add(before).offset(to).write(number);
            }
        });
        // SAFETY: each place was written, and the store keeps them.
        let kept = unsafe { Kept::borrow(std::slice::from_raw_parts(start.as_ptr(), count)) };
        Saved::new(kept, layout)
    }

    /// The values as a matrix of this layout, which `lay` makes of their axes, and whether they
    /// last. The kernels take no negative strides, so those are copied.
    pub(super) fn matrix<'w>(
        &self,
        ws: &'w Workspace,
        lay: impl Fn(&Axes) -> Layout,
    ) -> (Values<'w>, bool)
    where
        'a: 'w,
    {
        if self.axes.reach().0 > 0 {
            let floats = Term::<crate::number::First> {
                slots: Slots::scalar(At::CONSTANT),
                axes: self.axes.clone(),
                first: self.first,
                lasting: false,
                borrow: PhantomData,
            };
            let copy = floats.save_as(ws, self.axes.in_order(super::Major::Row));
            // SAFETY: the copy has this layout, and the store keeps it.
            return (
                unsafe { Values::from_raw(copy.read(ws).as_ptr(), lay(&copy.axes)) },
                true,
            );
        }
        // SAFETY: the elements lie so, and are borrowed for `'a`.
        let values = unsafe {
            match self.first {
                First::Double(first) => Values::from_raw(first, lay(&self.axes)),
                First::Single(first) => Values::from_raw(first, lay(&self.axes)),
            }
        };
        (values, self.lasting)
    }
}
