//! `VecDeque`, whose tangent is a `Vec` from front to back.

use std::collections::VecDeque;

use super::boundary::{Boundary, Gather, Life};
use super::flatten::Reader;
use super::{Differentiable, Flatten, view};
use crate::number::Mode;
use crate::shadow::{Seq, Shadow, Sharing};
use crate::workspace::Workspace;

impl<T: Flatten> Flatten for VecDeque<T> {
    const __HAS_FLOATS: bool = T::__HAS_FLOATS;
    const __CLONES_EXACTLY: bool = T::__CLONES_EXACTLY;
    const __SHARING: Sharing = Sharing::Parts(|_| T::__SHARING);

    fn __read(&self, reader: &mut impl Reader) {
        if T::__HAS_FLOATS {
            reader.extent(self.len());
            (self.iter().enumerate()).for_each(|(index, value)| reader.entry(&index, value));
        }
    }

    fn __write(&mut self, source: &mut &[f64]) {
        self.make_contiguous().__write(source);
    }
}

impl<T: Differentiable> Differentiable for VecDeque<T> {
    type Tangent = Vec<T::Tangent>;
    crate::__viewed_whole!();

    fn zero_tangent(&self) -> Self::Tangent {
        self.iter().map(T::zero_tangent).collect()
    }

    fn __step(&mut self, direction: &Self::Tangent, scale: f64) {
        self.make_contiguous().__step(direction, scale);
    }

    fn __reshape(&self, tangent: &mut Self::Tangent) {
        tangent.truncate(self.len());
        (self.iter().zip(&mut *tangent)).for_each(|(value, tangent)| value.__reshape(tangent));
        tangent.extend(self.range(tangent.len()..).map(T::zero_tangent));
    }
}

impl<T: Boundary<M>, M: Mode> Boundary<M> for VecDeque<T> {
    fn __enter(
        &self,
        direction: Option<&Self::Tangent>,
        life: Life,
        ws: &Workspace,
    ) -> Self::Shadow {
        if !T::__HAS_FLOATS {
            return Seq::CONSTANT;
        }
        let seq = Seq::fresh(self.len(), ws);
        for (index, value) in self.iter().enumerate() {
            let direction = direction.map(|all| view::<T>(&all[index]));
            seq.at(index).set(value.__enter(direction, life, ws), ws);
        }
        seq
    }

    fn __gather((): (), into: &mut Self::Tangent, from: &mut Gather<'_>) {
        <[T] as Boundary<M>>::__gather((), into, from);
    }

    fn __slope(seq: Self::Shadow, into: &mut Self::Tangent, ws: &Workspace) {
        <[T] as Boundary<M>>::__slope(seq, into, ws);
    }

    fn __seed(seq: Self::Shadow, seed: &Self::Tangent, ws: &Workspace) {
        <[T] as Boundary<M>>::__seed(seq, seed, ws);
    }
}
