//! Slices, `Vec` and arrays.

use super::boundary::{Boundary, Flat, Gather, Life};
use super::flatten::Reader;
use super::{Differentiable, Flatten, view, view_mut};
use crate::number::Mode;
use crate::shadow::{Cot, Seq, Shadow, Sharing};
use crate::workspace::Workspace;

impl<T: Flatten> Flatten for [T] {
    const __HAS_FLOATS: bool = T::__HAS_FLOATS;
    const __CLONES_EXACTLY: bool = T::__CLONES_EXACTLY;
    const __SHARING: Sharing = Sharing::Parts(|_| T::__SHARING);

    #[inline]
    fn __read(&self, reader: &mut impl Reader) {
        if T::__HAS_FLOATS {
            reader.extent(self.len());
            reader.elements(self);
        }
    }

    #[inline]
    fn __write(&mut self, source: &mut &[f64]) {
        if T::__HAS_FLOATS {
            T::__write_all(self, source);
        }
    }
}

impl<T: Differentiable> Differentiable for [T] {
    type Tangent = Vec<T::Tangent>;
    type __View = [T::Tangent];

    #[inline]
    fn zero_tangent(&self) -> Vec<T::Tangent> {
        self.iter().map(T::zero_tangent).collect()
    }

    #[inline]
    fn __step(&mut self, direction: &[T::Tangent], scale: f64) {
        if T::__HAS_FLOATS {
            for (value, direction) in self.iter_mut().zip(direction) {
                value.__step(view::<T>(direction), scale);
            }
        }
    }

    #[inline]
    fn __reshape(&self, tangent: &mut Vec<T::Tangent>) {
        tangent.truncate(self.len());
        let (old, new) = self.split_at(tangent.len());
        old.__fit(tangent);
        tangent.extend(new.iter().map(T::zero_tangent));
    }

    #[inline]
    fn __fit(&self, view: &mut [T::Tangent]) {
        assert!(
            self.len() == view.len(),
            "the slice for a derivative has length {}, but the value it belongs to has length {}",
            view.len(),
            self.len(),
        );
        if size_of::<T::Tangent>() > 0 {
            (self.iter().zip(view)).for_each(|(value, tangent)| value.__reshape(tangent));
        }
    }
}

impl<T: Boundary<M>, M: Mode> Boundary<M> for [T] {
    const __FLAT: Option<Flat<Self::Tangent>> = T::__FLAT_ALL;

    #[inline]
    fn __enter(
        &self,
        direction: Option<&[T::Tangent]>,
        life: Life,
        ws: &Workspace,
    ) -> Self::Shadow {
        let mut seq = Seq::CONSTANT;
        if T::__HAS_FLOATS {
            seq = Seq::fresh(self.len(), ws);
            T::__enter_all(self, direction, seq, life, ws);
        }
        seq.with_lasting(life == Life::Whole)
    }

    #[inline]
    fn __gather((): (), into: &mut [T::Tangent], from: &mut Gather<'_>) {
        if T::__HAS_FLOATS {
            T::__gather_all(from.seq(into.len()), into, from);
        }
    }

    #[inline]
    fn __slope(seq: Self::Shadow, into: &mut [T::Tangent], ws: &Workspace) {
        if T::__HAS_FLOATS {
            T::__slope_all(seq, into, ws);
        }
    }

    #[inline]
    fn __seed(seq: Self::Shadow, seed: &[T::Tangent], ws: &Workspace) {
        if !seq.is_null() {
            T::__seed_all(seq, seed, ws);
        }
    }
}

macro_rules! flatten_as_slice {
    ($([$($generics:tt)*] $sequence:ty;)*) => {$(
        impl<T: Flatten, $($generics)*> Flatten for $sequence {
            const __HAS_FLOATS: bool = T::__HAS_FLOATS;
            const __CLONES_EXACTLY: bool = T::__CLONES_EXACTLY;
            const __SHARING: Sharing = Sharing::Parts(|_| T::__SHARING);

            #[inline]
            fn __read(&self, reader: &mut impl Reader) {
                self[..].__read(reader);
            }

            #[inline]
            fn __write(&mut self, source: &mut &[f64]) {
                self[..].__write(source);
            }
        }
    )*};
}

flatten_as_slice! {
    [] Vec<T>;
    [const N: usize] [T; N];
}

/// Implements the traits for a type that dereferences to `[T]` and has its shadow.
macro_rules! tangent_of_slice {
    ([$($generics:tt)*] $owner:ty) => {
        impl<T: Differentiable, $($generics)*> Differentiable for $owner {
            type Tangent = Vec<T::Tangent>;
            crate::__viewed_whole!();

            #[inline]
            fn zero_tangent(&self) -> Self::Tangent {
                self[..].zero_tangent()
            }

            #[inline]
            fn __step(&mut self, direction: &Self::Tangent, scale: f64) {
                self[..].__step(direction, scale);
            }

            #[inline]
            fn __reshape(&self, tangent: &mut Self::Tangent) {
                self[..].__reshape(tangent);
            }
        }

        impl<T: Boundary<M>, M: Mode, $($generics)*> Boundary<M> for $owner {
            const __FLAT: Option<super::boundary::Flat<Self::Tangent>> = T::__FLAT_ALL;

            #[inline]
            fn __enter(
                &self,
                direction: Option<&Self::Tangent>,
                life: Life,
                ws: &Workspace,
            ) -> Self::Shadow {
                <[T] as Boundary<M>>::__enter(self, direction.map(Vec::as_slice), life, ws)
            }

            #[inline]
            fn __gather((): (), into: &mut Self::Tangent, from: &mut Gather<'_>) {
                <[T] as Boundary<M>>::__gather((), into, from);
            }

            #[inline]
            fn __slope(seq: Self::Shadow, into: &mut Self::Tangent, ws: &Workspace) {
                <[T] as Boundary<M>>::__slope(seq, into, ws);
            }

            #[inline]
            fn __seed(seq: Self::Shadow, seed: &Self::Tangent, ws: &Workspace) {
                <[T] as Boundary<M>>::__seed(seq, seed, ws);
            }
        }
    };
}
pub(super) use tangent_of_slice;

tangent_of_slice!([] Vec<T>);

impl<T: Differentiable, const N: usize> Differentiable for [T; N] {
    type Tangent = [T::Tangent; N];
    crate::__viewed_whole!();

    #[inline]
    fn zero_tangent(&self) -> Self::Tangent {
        self.each_ref().map(T::zero_tangent)
    }

    #[inline]
    fn __step(&mut self, direction: &Self::Tangent, scale: f64) {
        self[..].__step(direction, scale);
    }

    #[inline]
    fn __reshape(&self, tangent: &mut Self::Tangent) {
        self[..].__fit(tangent);
    }
}

impl<T: Boundary<M>, M: Mode, const N: usize> Boundary<M> for [T; N] {
    #[inline]
    fn __enter(
        &self,
        direction: Option<&Self::Tangent>,
        life: Life,
        ws: &Workspace,
    ) -> Self::Shadow {
        std::array::from_fn(|index| {
            self[index].__enter(direction.map(|all| view::<T>(&all[index])), life, ws)
        })
    }

    #[inline]
    fn __gather(cot: Cot<Self::Shadow>, into: &mut Self::Tangent, from: &mut Gather<'_>) {
        for (&cot, into) in cot.iter().zip(into) {
            T::__gather(cot, view_mut::<T>(into), from);
        }
    }

    #[inline]
    fn __slope(shadow: Self::Shadow, into: &mut Self::Tangent, ws: &Workspace) {
        for (&shadow, into) in shadow.iter().zip(into) {
            T::__slope(shadow, view_mut::<T>(into), ws);
        }
    }

    #[inline]
    fn __seed(shadow: Self::Shadow, seed: &Self::Tangent, ws: &Workspace) -> Cot<Self::Shadow> {
        std::array::from_fn(|index| T::__seed(shadow[index], view::<T>(&seed[index]), ws))
    }
}
