//! The dense matrix that `jacobian` and `hessian` return.

use std::ops::Index;

/// A dense matrix of derivatives, indexed by `(output, input)`.
///
/// Both count floats in the order of [`Flatten`](crate::Flatten), and the inputs of several
/// parameters follow one another. With the feature `nalgebra` it converts into a `DMatrix<f64>`.
#[derive(Clone, Debug, PartialEq)]
pub struct Jacobian {
    nrows: usize,
    ncols: usize,
    /// Column by column.
    entries: Vec<f64>,
}

impl Jacobian {
    pub(super) fn from_columns(nrows: usize, ncols: usize, entries: Vec<f64>) -> Self {
        debug_assert_eq!(entries.len(), nrows * ncols);
        Self {
            nrows,
            ncols,
            entries,
        }
    }

    pub(super) fn from_rows(nrows: usize, ncols: usize, entries: &[f64]) -> Self {
        let column = |column| (0..nrows).map(move |row| entries[row * ncols + column]);
        Self::from_columns(nrows, ncols, (0..ncols).flat_map(column).collect())
    }

    /// How many floats the result has.
    pub fn nrows(&self) -> usize {
        self.nrows
    }

    /// How many floats the differentiated parameters have.
    pub fn ncols(&self) -> usize {
        self.ncols
    }
}

impl Index<(usize, usize)> for Jacobian {
    type Output = f64;

    #[inline]
    #[track_caller]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        let Self {
            nrows,
            ncols,
            entries,
        } = self;
        assert!(
            row < *nrows && column < *ncols,
            "a {nrows} x {ncols} matrix has no entry ({row}, {column})"
        );
        &entries[column * nrows + row]
    }
}

macro_rules! into_nalgebra {
    ($($feature:literal $version:ident),*) => {$(
        #[cfg(feature = $feature)]
        impl From<Jacobian> for $version::DMatrix<f64> {
            fn from(matrix: Jacobian) -> Self {
                Self::from_vec(matrix.nrows, matrix.ncols, matrix.entries)
            }
        }
    )*};
}
into_nalgebra!(
    "nalgebra" nalgebra, "nalgebra_v0_34" nalgebra_v0_34, "nalgebra_v0_33" nalgebra_v0_33
);
