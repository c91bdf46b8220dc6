//! The rules and tangents of the structured matrices. The shadow of each is that of what it wraps.

use na::{DMatrix, DVector};

use super::rules::common::*;
use super::rules::operators::{by_value_and_reference, multiplied, operated, operator_rules};
use super::rules::triangular::system_of;
use crate::matrix::{Diagonal, LowerTriangular, Symmetric, UpperTriangular};
use crate::protocol::{Evaluate, Operator, op};
use crate::rules::grid::{System, Triangle};
use crate::shadow::Shadowed;
use crate::tangent::hidden::{Boundary, Gather, Life, Reader};
use crate::{Differentiable, Flatten};

pub mod prelude {
    pub use super::{
        DiagonalRules as _, DiagonalShape as _, DiagonalSolve as _, LowerRules as _,
        LowerShape as _, LowerSolve as _, LowerTranspose as _, SymmetricRules as _,
        SymmetricShape as _, SymmetricSolve as _, UpperRules as _, UpperShape as _,
        UpperSolve as _, UpperTranspose as _,
    };
}

/// The statements of a structure, on an operand that holds what its type stores.
#[derive(Clone, Copy)]
enum Structure {
    Triangle(Band),
    Symmetric,
    Diagonal,
}

impl Structure {
    fn transposed<M: Mode>(self, a: Operand<M>) -> (Self, Operand<M>) {
        match self {
            Self::Triangle(band) => (Self::Triangle(band.transposed()), a.transposed()),
            Self::Symmetric | Self::Diagonal => (self, a),
        }
    }

    fn add_product<M: Mode>(self, out: Sink<M>, a: Operand<M>, b: Operand<M>) {
        match self {
            Self::Triangle(band) => out.add_product(1.0, a.within(band), b),
            Self::Symmetric => {
                out.add_product(1.0, a.within(Band::LOWER), b);
                out.add_product(1.0, a.within(Band::below(1)).transposed(), b);
            }
            Self::Diagonal => out.add_entrywise(1.0, a.repeated(b.shape()), b),
        }
    }

    fn add_transposed_product<M: Mode>(self, out: Sink<M>, a: Operand<M>, b: Operand<M>) {
        let (structure, a) = self.transposed(a);
        structure.add_product(out, a, b);
    }

    fn add_dense<M: Mode>(self, out: Sink<M>, a: Operand<M>) {
        match self {
            Self::Triangle(band) => out.add_operand(1.0, a.within(band)),
            Self::Symmetric => {
                out.add_operand(1.0, a.within(Band::LOWER));
                out.add_operand(1.0, a.within(Band::below(1)).transposed());
            }
            Self::Diagonal => out.diagonal().add_operand(1.0, a),
        }
    }

    fn dense<'a, M: Mode>(self, ws: &'a Workspace, a: Operand<M>) -> Operand<'a, M> {
        Operand::computed(ws, (a.rows(), a.rows()), |dense| self.add_dense(dense, a))
    }

    fn diagonal<M: Mode>(self, a: Operand<M>) -> Operand<M> {
        if matches!(self, Self::Diagonal) {
            a
        } else {
            a.diagonal()
        }
    }

    fn add_kronecker<M: Mode>(self, out: Sink<M>, a: Operand<M>, b: Operand<M>) {
        match self {
            Self::Triangle(band) => add_kronecker(out, a.within(band), b),
            Self::Symmetric => add_kronecker(out, self.dense(out.ws, a), b),
            Self::Diagonal => add_kronecker(out, self.dense(out.ws, a).within(Band::DIAGONAL), b),
        }
    }

    fn add_solution<M: Mode>(self, out: Sink<M>, a: Operand<M>, b: Operand<M>, known: Values) {
        match self {
            Self::Triangle(band) => {
                System::new(out.ws, a.place.within(band), a.within(band), Triangle).add_solution(
                    out,
                    b,
                    Some(known),
                );
            }
            Self::Symmetric => {
                system_of(out.ws, self.dense(out.ws, a)).add_solution(out, b, Some(known))
            }
            Self::Diagonal => out.add_mapped::<rule::div, 2>([b, a.repeated(b.shape())]),
        }
    }

    fn add_determinant<'a, M: Mode>(self, out: Sink<'a, M>, a: Operand<'a, M>) {
        match self {
            Self::Symmetric => add_determinant(out, self.dense(out.ws, a)),
            _ => add_running_product(out, self.diagonal(a)),
        }
    }

    fn add_ln_determinant<M: Mode>(self, out: Sink<M>, a: Operand<M>) {
        if matches!(self, Self::Symmetric) {
            return system_of(out.ws, self.dense(out.ws, a)).add_ln_determinant(out);
        }
        let pivots = self.diagonal(a);
        let sizes = Operand::computed(out.ws, pivots.shape(), |sizes| {
            sizes.add_mapped::<rule::abs, 1>([pivots])
        });
        out.summing(sizes).add_mapped::<rule::ln, 1>([sizes]);
    }
}

macro_rules! structured {
    ($($name:ident($stored:ty) = $structure:expr, $rules:ident $shape:ident $solve:ident;)*) => {$(
        impl<T: Entry> Dense for $name<T> {
            type Extent = (usize, usize);

            fn __extent(&self) -> (usize, usize) {
                self.__values().shape()
            }

            fn __values(&self) -> Values<'_> {
                self.0.__values()
            }

            fn __keeping(&self) -> Keeping {
                Keeping::Heap
            }
        }

        /// Entries outside the structure keep their slots, and no statement touches them.
        #[rules]
        impl<T: Entry> $name<T> {
            fn new<M: Mode>(
                stored: $stored, call: Call<M, (Grid<M>,)>
            ) -> (Self, Grid<M>, Nothing<(), ((),)>) {
                (Self::new(stored), call.shadows.0.with_lasting(false), Nothing::NEW)
            }
        }

        reading_rules! {
            impl[T: Entry] $rules for $name<T> {
                fn to_dense(a) -> matrix DMatrix<T> { |out| $structure.add_dense(out, a) }
                fn diagonal(a) -> matrix DVector<T> {
                    |out| out.add(1.0, $structure.diagonal(a).place)
                }
                fn determinant(a) -> scalar T { |out| $structure.add_determinant(out, a) }
                fn ln_determinant(a) -> scalar T { |out| $structure.add_ln_determinant(out, a) }
                fn tr_mul[R: Dim, C: Dim](a, b: &Matrix<T, R, C, impl Storage<T, R, C>> as matrix)
                -> matrix OMatrix<T, Dyn, C> where [DefaultAllocator: Allocator<Dyn, C>] {
                    |out| $structure.add_transposed_product(out, a, b)
                }
                fn kronecker[R: Dim, C: Dim](
                    a, b: &Matrix<T, R, C, impl Storage<T, R, C>> as matrix
                ) -> matrix DMatrix<T> {
                    |out| $structure.add_kronecker(out, a, b)
                }
            }
        }

        constant_rules! {
            impl[T: Entry] $shape for $name<T> {
                fn nrows() -> usize;
                fn ncols() -> usize;
                fn shape() -> (usize, usize);
            }
        }

        optional_rules! {
            impl[T: Entry] $solve for $name<T> {
                fn solve[R: Dim, C: Dim](
                    &self as a, b: &Matrix<T, R, C, impl Storage<T, R, C>> as matrix
                ) -> OMatrix<T, R, C>
                where [DefaultAllocator: Allocator<R, C>] {
                    |out, x| $structure.add_solution(out, a, b, x)
                }
            }
        }

        // A mismatch of shapes is left for the operator to report, at the caller's line.
        by_value_and_reference! {
            [
                T: Entry, R: Dim, C: Dim, S: RawStorage<T, R, C>
            ] $name<T>, Mul, Matrix<T, R, C, S>, (Grid<M>, Grid<M>),
            |operands, call| {
                let define = |out: Sink<M>, a: Operand<M>, b: Operand<M>| {
                    if a.rows() == b.rows() {
                        $structure.add_product(out, a, b);
                    }
                };
                match $structure {
                    Structure::Triangle(_) => multiplied::<O, _, _, M>(operands, call, define),
                    _ => operated::<O, _, _, _, _, M>(
                        operands, call, |a, b| (a.rows(), b.cols()), define
                    ),
                }
            };
            [
                T: Entry, R: Dim, C: Dim, S: RawStorage<T, R, C>
            ] Matrix<T, R, C, S>, Mul, $name<T>, (Grid<M>, Grid<M>),
            |operands, call| {
                let shape = |a: Operand<M>, b: Operand<M>| (a.rows(), b.rows());
                operated::<O, _, _, _, _, M>(operands, call, shape, |out, a, b| {
                    if a.cols() == b.rows() {
                        $structure.add_transposed_product(out.transposed(), b, a.transposed());
                    }
                })
            };
        }

        impl<T: Entry, M: Mode> Shadowed<M> for $name<T> {
            type Shadow = Grid<M>;
        }

        /// The entries that are kept, column after column.
        impl<T: Entry> Flatten for $name<T> {
            const __CLONES_EXACTLY: bool = true;

            fn __read(&self, reader: &mut impl Reader) {
                reader.extent(self.nrows());
                let kept = self.__values().within(Self::KEPT).layout();
                kept.for_each(|row, col| reader.floats(&[self.0[(row, col)].wide()]));
            }

            fn __write(&mut self, source: &mut &[f64]) {
                self.__values().within(Self::KEPT).layout().for_each(|row, col| {
                    self.0[(row, col)] = T::__narrow(source[0]);
                    *source = &source[1..];
                });
            }
        }

        impl<T: Entry> Differentiable for $name<T> {
            type Tangent = Self;
            crate::__viewed_whole!();

            fn zero_tangent(&self) -> Self {
                Self(self.0.zero_tangent())
            }

            fn __step(&mut self, direction: &Self, scale: f64) {
                self.0.__step(&direction.0, scale);
            }

            fn __reshape(&self, tangent: &mut Self) {
                self.0.__reshape(&mut tangent.0);
            }
        }

        impl<T: Entry, M: Mode> Boundary<M> for $name<T> {
            fn __enter(&self, direction: Option<&Self>, life: Life, ws: &Workspace) -> Grid<M> {
                Grid::enter(self, direction.map(|direction| direction.0.as_slice()), life, ws)
            }

            fn __gather((): (), into: &mut Self, from: &mut Gather<'_>) {
                let layout = into.__values().within(Self::KEPT).layout();
                Grid::<M>::gather(layout, into.0.as_mut_slice(), from);
            }

            fn __slope(grid: Grid<M>, into: &mut Self, ws: &Workspace) {
                grid.place(into.0.shape()).within(Self::KEPT).write_slope(
                    into.0.as_mut_slice(), ws
                );
            }

            fn __seed(grid: Grid<M>, seed: &Self, ws: &Workspace) {
                grid.place(seed.0.shape()).within(Self::KEPT).add_seed(seed.0.as_slice(), ws);
            }
        }
    )*};
}

structured! {
    LowerTriangular(DMatrix<T>) = Structure::Triangle(Band::LOWER), LowerRules LowerShape LowerSolve;
    UpperTriangular(DMatrix<T>) = Structure::Triangle(Band::UPPER), UpperRules UpperShape UpperSolve;
    Symmetric(DMatrix<T>) = Structure::Symmetric, SymmetricRules SymmetricShape SymmetricSolve;
    Diagonal(DVector<T>) = Structure::Diagonal, DiagonalRules DiagonalShape DiagonalSolve;
}

reading_rules! {
    impl[T: Entry] LowerTranspose for LowerTriangular<T> {
        fn transpose(a) -> matrix UpperTriangular<T> {
            |out| out.add(1.0, a.place.within(Band::LOWER).transposed())
        }
    }
}

reading_rules! {
    impl[T: Entry] UpperTranspose for UpperTriangular<T> {
        fn transpose(a) -> matrix LowerTriangular<T> {
            |out| out.add(1.0, a.place.within(Band::UPPER).transposed())
        }
    }
}
