//! What the structured matrices can do.

use std::ops::Mul;

use nalgebra::allocator::Allocator;
use nalgebra::{DMatrix, DVector, DefaultAllocator, Dim, Dyn, Matrix, OMatrix, RealField, Storage};

use super::entries::{Entries, add_product, solve_triangular};
use super::{Diagonal, LowerTriangular, Symmetric, UpperTriangular};
use crate::kernels::{Band, Strided};

// Each type is the sum of its `parts`.

impl<T: RealField> LowerTriangular<T> {
    fn parts(&self) -> [Entries<'_, T>; 1] {
        [Entries::of(&self.0).within(Band::LOWER)]
    }

    /// The transpose, as a new matrix.
    pub fn transpose(&self) -> UpperTriangular<T> {
        UpperTriangular(self.0.transpose())
    }
}

impl<T: RealField> UpperTriangular<T> {
    fn parts(&self) -> [Entries<'_, T>; 1] {
        [Entries::of(&self.0).within(Band::UPPER)]
    }

    /// The transpose, as a new matrix.
    pub fn transpose(&self) -> LowerTriangular<T> {
        LowerTriangular(self.0.transpose())
    }
}

impl<T: RealField> Diagonal<T> {
    fn parts(&self) -> [Entries<'_, T>; 1] {
        [Entries::of(&self.0)
            .repeated(self.shape())
            .within(Band::DIAGONAL)]
    }
}

impl<T: RealField> Symmetric<T> {
    fn parts(&self) -> [Entries<'_, T>; 2] {
        let stored = Entries::of(&self.0);
        [
            stored.within(Band::LOWER),
            stored.within(Band::below(1)).transposed(),
        ]
    }

    /// The `x` for which `self * x == b`, or `None` if the matrix is singular.
    ///
    /// # Panics
    ///
    /// If `b` has another number of rows.
    #[track_caller]
    pub fn solve<R: Dim, C: Dim>(
        &self,
        b: &Matrix<T, R, C, impl Storage<T, R, C>>,
    ) -> Option<OMatrix<T, R, C>>
    where
        DefaultAllocator: Allocator<R, C>,
    {
        check_shapes("solve with", self.shape(), b.shape());
        let mut x = b.clone_owned();
        let mut columns =
            nalgebra::DMatrixViewMut::from_slice(x.as_mut_slice(), b.nrows(), b.ncols());
        (b.is_empty() || self.to_dense().lu().solve_mut(&mut columns)).then_some(x)
    }

    /// The determinant.
    pub fn determinant(&self) -> T {
        self.to_dense().determinant()
    }

    /// The logarithm of the determinant's absolute value, which does not overflow.
    pub fn ln_determinant(&self) -> T {
        sum_of_logarithms(&self.to_dense().lu().u().diagonal())
    }
}

fn sum_of_logarithms<T: RealField>(pivots: &DVector<T>) -> T {
    pivots.fold(T::zero(), |sum, pivot| sum + pivot.abs().ln())
}

#[track_caller]
fn check_shapes(action: &str, left: (usize, usize), right: (usize, usize)) {
    assert!(
        left.1 == right.0,
        "cannot {action} a {} x {} matrix and a {} x {} matrix",
        left.0,
        left.1,
        right.0,
        right.1
    );
}

macro_rules! triangular {
    ($($name:ident)*) => {$(
        impl<T: RealField> $name<T> {
            /// The `x` for which `self * x == b`, or `None` if there is a zero on the diagonal.
            ///
            /// # Panics
            ///
            /// If `b` has another number of rows.
            #[track_caller]
            pub fn solve<R: Dim, C: Dim>(
                &self, b: &Matrix<T, R, C, impl Storage<T, R, C>>
            ) -> Option<OMatrix<T, R, C>>
            where
                DefaultAllocator: Allocator<R, C>,
            {
                check_shapes("solve with", self.shape(), b.shape());
                let [entries] = self.parts();
                (0..self.nrows()).all(|row| !entries.get(row, row).is_zero()).then(|| {
                    let mut x = b.clone_owned();
                    solve_triangular(entries, &mut x);
                    x
                })
            }

            /// The determinant.
            pub fn determinant(&self) -> T {
                self.diagonal().product()
            }

            /// The logarithm of the determinant's absolute value, which does not overflow.
            pub fn ln_determinant(&self) -> T {
                sum_of_logarithms(&self.diagonal())
            }
        }
    )*};
}
triangular!(LowerTriangular UpperTriangular Diagonal);

macro_rules! structured {
    ($($name:ident)*) => {$(
        impl<T: RealField> $name<T> {
            /// The number of rows.
            pub fn nrows(&self) -> usize {
                self.0.nrows()
            }

            /// The number of columns, which is the same.
            pub fn ncols(&self) -> usize {
                self.0.nrows()
            }

            /// The numbers of rows and of columns.
            pub fn shape(&self) -> (usize, usize) {
                (self.nrows(), self.ncols())
            }

            /// The entries on the diagonal.
            pub fn diagonal(&self) -> DVector<T> {
                let entries = self.parts()[0];
                DVector::from_fn(self.nrows(), |row, _| entries.get(row, row))
            }

            /// The same matrix, with every entry written out.
            pub fn to_dense(&self) -> DMatrix<T> {
                let mut dense = DMatrix::zeros(self.nrows(), self.ncols());
                for part in self.parts() {
                    part.layout().for_each(|row, col| dense[(row, col)] = part.get(row, col));
                }
                dense
            }

            /// The transpose times `b`, without forming the transpose.
            ///
            /// # Panics
            ///
            /// If `b` has another number of rows.
            #[track_caller]
            pub fn tr_mul<R: Dim, C: Dim>(
                &self, b: &Matrix<T, R, C, impl Storage<T, R, C>>
            ) -> OMatrix<T, Dyn, C>
            where
                DefaultAllocator: Allocator<Dyn, C>,
            {
                check_shapes("multiply", self.shape(), b.shape());
                let mut product = OMatrix::zeros_generic(Dyn(self.nrows()), b.shape_generic().1);
                self.parts().into_iter().for_each(
                    |part| add_product(&mut product, part.transposed(), Entries::of(b))
                );
                product
            }

            /// The Kronecker product with `b`, which has a multiple of `b` for each entry of
            /// `self`.
            pub fn kronecker<R: Dim, C: Dim>(
                &self, b: &Matrix<T, R, C, impl Storage<T, R, C>>
            ) -> DMatrix<T> {
                let (rows, cols) = b.shape();
                let mut product = DMatrix::zeros(self.nrows() * rows, self.ncols() * cols);
                for part in self.parts() {
                    part.layout().for_each(|i, j| {
                        let (mut block, weight) =
                            (product.view_mut((i * rows, j * cols), (rows, cols)), part.get(i, j));
                        block.iter_mut().zip(b).for_each(
                            |(to, from)| *to = weight.clone() * from.clone()
                        );
                    });
                }
                product
            }
        }

        impl<T: RealField> From<$name<T>> for DMatrix<T> {
            fn from(matrix: $name<T>) -> Self {
                matrix.to_dense()
            }
        }

        products!($name: $name<T>, Matrix<T, R, C, S>);
        products!($name: $name<T>, &Matrix<T, R, C, S>);
        products!($name: &$name<T>, Matrix<T, R, C, S>);
        products!($name: &$name<T>, &Matrix<T, R, C, S>);
    )*};
}

macro_rules! products {
    ($name:ident: $structured:ty, $dense:ty) => {
        impl<T: RealField, R: Dim, C: Dim, S: Storage<T, R, C>> Mul<$dense> for $structured
        where
            DefaultAllocator: Allocator<Dyn, C>,
        {
            type Output = OMatrix<T, Dyn, C>;

            #[track_caller]
            fn mul(self, b: $dense) -> Self::Output {
                check_shapes("multiply", self.shape(), b.shape());
                let (b, mut product): (&Matrix<T, R, C, S>, _) = (
                    &b,
                    OMatrix::zeros_generic(Dyn(self.nrows()), b.shape_generic().1),
                );
                self.parts()
                    .into_iter()
                    .for_each(|part| add_product(&mut product, part, Entries::of(b)));
                product
            }
        }

        impl<T: RealField, R: Dim, C: Dim, S: Storage<T, R, C>> Mul<$structured> for $dense
        where
            DefaultAllocator: Allocator<R, Dyn>,
        {
            type Output = OMatrix<T, R, Dyn>;

            #[track_caller]
            fn mul(self, b: $structured) -> Self::Output {
                check_shapes("multiply", self.shape(), b.shape());
                let (a, mut product): (&Matrix<T, R, C, S>, _) = (
                    &self,
                    OMatrix::zeros_generic(self.shape_generic().0, Dyn(b.ncols())),
                );
                b.parts()
                    .into_iter()
                    .for_each(|part| add_product(&mut product, Entries::of(a), part));
                product
            }
        }
    };
}

structured!(LowerTriangular UpperTriangular Symmetric Diagonal);
