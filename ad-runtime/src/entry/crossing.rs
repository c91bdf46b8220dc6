//! Derivatives on their way in and out: where they come from, and where they go.

use std::cell::Cell;

use super::agreement::Answer;
use crate::number::Mode;
use crate::shadow::Shadow;
use crate::tangent::Differentiable;
use crate::tangent::hidden::{
    Boundary, Entered, Flat, Life, Shape, View, enter, view, view_mut, write_slope,
};
use crate::workspace::Workspace;

pub type Tangent<K> = <K as Differentiable>::Tangent;

/// `Self` borrows nothing, and has the tangent of `T`, whose shadow is `S`.
///
/// An entry point has this for a bound, rather than [`Boundary`], which would hide from its body
/// what the shadow of `T` is. The bound names a lifetime in `Always`: without one, rustc prefers
/// the impl to it, and the body fails to compile wherever the entry point does not apply.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not differentiable",
    note = "derive `Differentiable` for it, or leave the parameter out of `wrt(..)`"
)]
pub trait Crosses<T, M: Mode, S: Shadow, Always = &'static ()>: Differentiable {
    const WAY_BACK: WayBack<Self, M, S>;

    fn zero(value: &T) -> Self::Tangent;
    /// If the value is [flat](Boundary::__FLAT), how to make its gradient, and its length.
    fn flat(value: &T) -> Option<(Flat<Self::Tangent>, usize)>;
    #[track_caller]
    fn fit(value: &T, view: &mut View<Self>);
    fn shape(value: &T) -> Shape;
    fn answer(value: &T) -> Answer;
    #[track_caller]
    fn enter(
        value: &T,
        direction: Option<&View<Self>>,
        life: Life,
        ws: &Workspace,
    ) -> (S, Entered<M>);
    fn slope(value: &T, shadow: S, into: &mut View<Self>, ws: &Workspace);
}

/// The steps of the reverse pass, in a form that does not mention the lifetimes of the value.
pub struct WayBack<K: Differentiable + ?Sized, M, S: Shadow> {
    pub(super) seed: fn(S, &View<K>, &Workspace) -> S::Cot,
    #[allow(clippy::type_complexity, reason = "the signature of `Entered::gather`")]
    pub(super) gather: fn(Entered<M>, S::Cot, usize, &mut View<K>, &Workspace),
}

#[diagnostic::do_not_recommend]
impl<K, T, M: Mode, S: Shadow> Crosses<T, M, S, &()> for K
where
    K: Differentiable + ?Sized,
    T: Boundary<M, Shadow = S, Tangent = K::Tangent, __View = View<K>>,
{
    const WAY_BACK: WayBack<K, M, S> = WayBack {
        seed: T::__seed,
        gather: Entered::gather::<T>,
    };

    #[inline]
    fn zero(value: &T) -> K::Tangent {
        value.zero_tangent()
    }

    #[inline]
    fn flat(value: &T) -> Option<(Flat<K::Tangent>, usize)> {
        T::__FLAT.map(|make| (make, value.float_count()))
    }

    #[inline]
    fn fit(value: &T, view: &mut View<K>) {
        value.__fit(view);
    }

    #[inline]
    fn shape(value: &T) -> Shape {
        Shape::of(value)
    }

    fn answer(value: &T) -> Answer {
        Answer {
            shape: Shape::of(value),
            floats: value.to_floats(),
        }
    }

    #[inline]
    fn enter(
        value: &T,
        direction: Option<&View<K>>,
        life: Life,
        ws: &Workspace,
    ) -> (S, Entered<M>) {
        enter(value, direction, life, ws)
    }

    #[inline]
    fn slope(value: &T, shadow: S, into: &mut View<K>, ws: &Workspace) {
        write_slope(value, shadow, into, ws);
    }
}

/// No direction, or no use for a derivative.
#[derive(Clone, Copy)]
pub struct Nowhere;

/// A derivative that is returned in a new tangent.
pub struct Returned;

/// Where a direction or a seed comes from.
pub trait Source<K: Differentiable + ?Sized> {
    /// A tangent, if the source has none of its own to lend. `zero` makes one of the right shape.
    #[inline]
    fn make(&self, _zero: impl FnOnce() -> K::Tangent) -> Option<K::Tangent> {
        None
    }

    #[inline]
    fn lend<'a>(&'a self, made: Option<&'a K::Tangent>) -> Option<&'a View<K>> {
        made.map(view::<K>)
    }

    /// Readies the workspace of a run that this seeds.
    #[inline]
    fn watch(&self, _: &Workspace) {}

    /// Is shown what a run that it seeds has returned.
    #[inline]
    fn note(&self, _: impl FnOnce() -> Answer) {}

    /// Whether [`advance`](Self::advance) may give further seeds.
    #[inline]
    fn has_more(&self) -> bool {
        false
    }

    /// Turns the tangent that it made into the next seed.
    #[inline]
    fn advance(&self, _: &mut K::Tangent) {}
}

impl<K: Differentiable + ?Sized> Source<K> for Nowhere {}

impl<K: Differentiable<__View = V> + ?Sized, V: ?Sized> Source<K> for &V {
    #[inline]
    fn lend<'a>(&'a self, _: Option<&'a K::Tangent>) -> Option<&'a V> {
        Some(self)
    }
}

/// Where a derivative goes.
pub trait Sink<K: Differentiable + ?Sized>: Sized {
    type Open: Drain<K>;

    /// Takes the shape of the value, which may be gone by the time its derivative is known.
    #[track_caller]
    fn open<T, M: Mode, S: Shadow>(self, value: &T) -> Self::Open
    where
        K: Crosses<T, M, S>;

    /// The same, for a drain that is given only to [`Drain::fill_gradient`].
    #[inline]
    #[track_caller]
    fn open_for_gradient<T, M: Mode, S: Shadow>(self, value: &T) -> Self::Open
    where
        K: Crosses<T, M, S>,
    {
        self.open::<T, M, S>(value)
    }
}

/// A [`Sink`] that has its shape.
pub trait Drain<K: Differentiable + ?Sized> {
    type Output;

    fn fill(&mut self, write: impl FnOnce(&mut View<K>));
    fn finish(self) -> Self::Output;

    /// Fills it by `write`, or from the `adjoints` of a flat argument of some length.
    #[inline]
    fn fill_gradient<'w>(
        &mut self,
        write: impl FnOnce(&mut View<K>),
        _adjoints: impl FnOnce(usize) -> &'w [Cell<f64>],
    ) {
        self.fill(write);
    }
}

/// What an entry point gets back from the sink `G`.
pub type Drained<K, G> = <<G as Sink<K>>::Open as Drain<K>>::Output;

impl<K: Differentiable + ?Sized> Sink<K> for Nowhere {
    type Open = Self;

    #[inline]
    fn open<T, M: Mode, S: Shadow>(self, _: &T) -> Self {
        self
    }
}

impl<K: Differentiable + ?Sized> Drain<K> for Nowhere {
    type Output = ();

    #[inline]
    fn fill(&mut self, _: impl FnOnce(&mut View<K>)) {}

    #[inline]
    fn finish(self) {}
}

pub enum Owned<G> {
    Shaped(G),
    /// A gradient of this length, which is yet to be made.
    Flat(Flat<G>, usize),
}

impl<K: Differentiable + ?Sized> Sink<K> for Returned {
    type Open = Owned<K::Tangent>;

    #[inline]
    fn open<T, M: Mode, S: Shadow>(self, value: &T) -> Self::Open
    where
        K: Crosses<T, M, S>,
    {
        Owned::Shaped(K::zero(value))
    }

    #[inline]
    fn open_for_gradient<T, M: Mode, S: Shadow>(self, value: &T) -> Self::Open
    where
        K: Crosses<T, M, S>,
    {
        match K::flat(value) {
            Some((make, len)) => Owned::Flat(make, len),
            None => Owned::Shaped(K::zero(value)),
        }
    }
}

impl<K: Differentiable<Tangent = G> + ?Sized, G> Drain<K> for Owned<G> {
    type Output = G;

    #[inline]
    fn fill(&mut self, write: impl FnOnce(&mut View<K>)) {
        match self {
            Self::Shaped(tangent) => write(view_mut::<K>(tangent)),
            Self::Flat(..) => unreachable!("only a gradient is flat"),
        }
    }

    #[inline]
    fn fill_gradient<'w>(
        &mut self,
        write: impl FnOnce(&mut View<K>),
        adjoints: impl FnOnce(usize) -> &'w [Cell<f64>],
    ) {
        match *self {
            Self::Shaped(_) => Drain::<K>::fill(self, write),
            Self::Flat(make, len) => *self = Self::Shaped(make(adjoints(len))),
        }
    }

    #[inline]
    fn finish(self) -> G {
        match self {
            Self::Shaped(tangent) => tangent,
            Self::Flat(..) => unreachable!("the reverse pass has filled it"),
        }
    }
}

impl<K: Differentiable + ?Sized> Sink<K> for &mut View<K> {
    type Open = Self;

    #[inline]
    fn open<T, M: Mode, S: Shadow>(self, value: &T) -> Self
    where
        K: Crosses<T, M, S>,
    {
        K::fit(value, self);
        self
    }
}

impl<K: Differentiable + ?Sized> Drain<K> for &mut View<K> {
    type Output = ();

    #[inline]
    fn fill(&mut self, write: impl FnOnce(&mut View<K>)) {
        write(self);
    }

    #[inline]
    fn finish(self) {}
}
