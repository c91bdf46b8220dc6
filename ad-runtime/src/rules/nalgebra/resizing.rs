//! Methods that add or remove rows and columns.

use na::allocator::Reallocator;
use na::{DimAdd, DimDiff, DimSub, DimSum};

use super::common::*;

pub mod prelude {
    pub use super::{MovingRules as _, Resizes as _, RowResizes as _};
}

/// Declares methods that consume a matrix and give one of another shape.
macro_rules! moving_rules {
    ($(
        $name:ident $([$($own:tt)*])? (
            $($index:ident),* $(; $scalar:ident)?
        ) -> $rows:ty, $cols:ty $(where [$($bounds:tt)*])?
        { |$out:ident, $source:ident| $body:expr }
    )*) => {
        #[rules(MovingRules)]
        impl<T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> {$(
            #[allow(unused_variables, reason = "the shapes tell how many rows or columns come or go")]
            fn $name<$($($own)*,)? M: Mode>(
                self,
                $($index: usize,)*
                $($scalar: T,)?
                call: Call<M, (Grid<M>, $(ignored!($index),)* $(each!($scalar Factor<M>),)?)>,
            ) -> (
                OMatrix<T, $rows, $cols>,
                Grid<M>,
                Replay<((), $(unit!($index),)* $(unit!($scalar),)?)>
            )
            where
                $($($bounds)*,)?
                DefaultAllocator: Reallocator<T, R, C, $rows, $cols>,
            {
                let $source = call.shadows.0.place(self.shape());
                let value = self.$name($($index,)* $($scalar)?);
                $(let $scalar = { let (.., factor) = call.shadows; factor.with(&$scalar) };)?
                let varies = $source.varies() $(|| $scalar.varies())?;
                Replay::begin(&call.cx).matrix(&call.cx, value, varies, |$out: Sink<M>| $body)
            }
        )*}
    };
}

moving_rules! {
    remove_row(i) -> DimDiff<R, U1>, C
        where [R: DimSub<U1>] { |out, a| add_spliced(out, a, i, None) }
    remove_rows(i, n) -> Dyn, C
        where [R: DimSub<Dyn, Output = Dyn>] { |out, a| add_spliced(out, a, i, None) }
    remove_column(j) -> R, DimDiff<C, U1> where [C: DimSub<U1>] {
        |out, a| add_spliced(out.transposed(), a.transposed(), j, None)
    }
    remove_columns(j, n) -> R, Dyn where [C: DimSub<Dyn, Output = Dyn>] {
        |out, a| add_spliced(out.transposed(), a.transposed(), j, None)
    }
    insert_row(i; x) -> DimSum<R, U1>, C
        where [R: DimAdd<U1>] { |out, a| add_spliced(out, a, i, Some(x)) }
    insert_rows(i, n; x) -> Dyn, C
        where [R: DimAdd<Dyn, Output = Dyn>] { |out, a| add_spliced(out, a, i, Some(x)) }
    insert_column(j; x) -> R, DimSum<C, U1> where [C: DimAdd<U1>] {
        |out, a| add_spliced(out.transposed(), a.transposed(), j, Some(x))
    }
    insert_columns(j, n; x) -> R, Dyn where [C: DimAdd<Dyn, Output = Dyn>] {
        |out, a| add_spliced(out.transposed(), a.transposed(), j, Some(x))
    }
    remove_fixed_rows[const N: usize](i) -> DimDiff<R, Const<N>>, C
        where [R: DimSub<Const<N>>] { |out, a| add_spliced(out, a, i, None) }
    remove_fixed_columns[const N: usize](j) -> R, DimDiff<C, Const<N>> where [C: DimSub<Const<N>>] {
        |out, a| add_spliced(out.transposed(), a.transposed(), j, None)
    }
    insert_fixed_rows[const N: usize](i; x) -> DimSum<R, Const<N>>, C
        where [R: DimAdd<Const<N>>] { |out, a| add_spliced(out, a, i, Some(x)) }
    insert_fixed_columns[const N: usize](j; x) -> R, DimSum<C, Const<N>>
        where [C: DimAdd<Const<N>>] {
        |out, a| add_spliced(out.transposed(), a.transposed(), j, Some(x))
    }
    resize(rows, cols; x) -> Dyn, Dyn { |out, a| add_resized(out, a, x) }
    resize_vertically(rows; x) -> Dyn, C { |out, a| add_resized(out, a, x) }
    resize_horizontally(cols; x) -> R, Dyn { |out, a| add_resized(out, a, x) }
    fixed_resize[const P: usize, const Q: usize](; x) -> Const<P>, Const<Q> {
        |out, a| add_resized(out, a, x)
    }
}

macro_rules! resizes {
    ($($trait:ident [$($generics:tt)*] $cols:ty, $name:ident($($len:ident),*);)*) => {$(
        #[rules($trait)]
        impl<T: Entry, $($generics)*> OMatrix<T, Dyn, $cols> {
            fn $name<M: Mode>(
                &mut self,
                $($len: usize,)*
                x: T,
                call: Call<M, (Target<M>, $(ignored!($len),)* Factor<M>)>,
            ) -> ((), (), Replay<((), $(unit!($len),)* ())>) {
                let (ws, (Target(slot), .., filler)) = (&*call.cx, call.shadows);
                let (source, filler) = (slot.peek(ws).place(self.shape()), filler.with(&x));
                self.$name($($len,)* x);
                let (_, grid, replay) = Replay::begin(ws).matrix(
                    ws, &*self, true, |out| add_resized(out, source, filler)
                );
                slot.set(grid, ws);
                ((), (), replay)
            }
        }
    )*};
}

resizes! {
    Resizes [] Dyn, resize_mut(rows, cols);
    RowResizes [C: Dim] C, resize_vertically_mut(rows);
}
