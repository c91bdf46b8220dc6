//! Square matrices with structure, whose work and cotangents follow it.
//!
//! They multiply and solve like any nalgebra matrix, inside and outside differentiated code. The
//! tangent of each is a matrix of the same type.
//!
//! ```
//! use ad_runtime::matrix::LowerTriangular;
//! use nalgebra::{dmatrix, dvector};
//!
//! let a = LowerTriangular::new(dmatrix![2.0, 9.0; 1.0, 4.0]); // the 9 is never read
//! let y = &a * dvector![1.0, 1.0];
//! assert_eq!(y, dvector![2.0, 5.0]);
//! assert_eq!(a.solve(&y), Some(dvector![1.0, 1.0]));
//! ```

mod entries;
mod operations;

use nalgebra::{DMatrix, DVector, RealField};

use crate::kernels::Band;

/// A matrix that is zero above its diagonal.
#[derive(Clone, Debug, PartialEq)]
pub struct LowerTriangular<T: nalgebra::Scalar>(pub(crate) DMatrix<T>);

/// A matrix that is zero below its diagonal.
#[derive(Clone, Debug, PartialEq)]
pub struct UpperTriangular<T: nalgebra::Scalar>(pub(crate) DMatrix<T>);

/// A matrix that equals its transpose, held as its lower triangle.
///
/// An entry below the diagonal stands for two, so its derivative is the sum of both of theirs.
#[derive(Clone, Debug, PartialEq)]
pub struct Symmetric<T: nalgebra::Scalar>(pub(crate) DMatrix<T>);

/// A matrix that is zero off its diagonal.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagonal<T: nalgebra::Scalar>(pub(crate) DVector<T>);

macro_rules! from_a_triangle {
    ($($name:ident $band:ident $which:literal $clear:ident;)*) => {$(
        impl<T: nalgebra::Scalar> $name<T> {
            /// The entries that are kept. The others are stored as zeros.
            pub(crate) const KEPT: Band = Band::$band;
        }

        impl<T: RealField> $name<T> {
            #[doc = concat!("Takes the ", $which, " triangle of `matrix`, and ignores the rest.")]
            ///
            /// # Panics
            ///
            /// If the matrix is not square.
            #[track_caller]
            pub fn new(mut matrix: DMatrix<T>) -> Self {
                let (rows, cols) = matrix.shape();
                assert!(
                    rows == cols,
                    "a `{}` must be square, but this is {rows} x {cols}",
                    stringify!($name)
                );
                matrix.$clear(T::zero(), 1);
                Self(matrix)
            }
        }
    )*};
}

from_a_triangle! {
    LowerTriangular LOWER "lower" fill_upper_triangle;
    UpperTriangular UPPER "upper" fill_lower_triangle;
    Symmetric LOWER "lower" fill_upper_triangle;
}

impl<T: nalgebra::Scalar> Diagonal<T> {
    pub(crate) const KEPT: Band = Band::WHOLE;
}

impl<T: RealField> Diagonal<T> {
    /// The matrix with these entries on its diagonal.
    pub fn new(diagonal: DVector<T>) -> Self {
        Self(diagonal)
    }
}
