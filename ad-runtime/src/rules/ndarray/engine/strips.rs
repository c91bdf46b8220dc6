//! The reverse of a statement at first order, one row of a panel at a time, on vector instructions.
//!
//! Rows are often only a few vectors long, so the loops are written in vectors and check no bounds.

use std::cell::Cell;

use pulp::{Arch, Simd, WithSimd};

use super::axes::{Loop, Panel};
use crate::kernels::{load, strong_product};

type Cells<'a> = &'a [Cell<f64>];

/// Shorter rows do not fill a vector.
const SHORT: usize = 4;

/// `adjoints += seeds * weights`, with strong zeros. The panel's offsets count from the start of
/// each of these, in the order `seeds`, `adjoints`, `weights`.
pub fn add_weighted(panel: &Panel<3>, [seeds, adjoints]: [Cells; 2], weights: &[f64]) {
    Arch::new().dispatch(Sweep::<true>::new(*panel, [seeds, adjoints], weights));
}

/// `adjoints *= weights`, likewise. No adjoint may be visited twice.
pub fn rescale(panel: &Panel<2>, adjoints: Cells, weights: &[f64]) {
    let twice = |[own, weight]: [isize; 2]| [own, own, weight];
    let [inner, outer] = [panel.inner, panel.outer].map(|Loop { len, strides }| Loop {
        len,
        strides: twice(strides),
    });
    let offsets = twice(panel.offsets);
    let panel = Panel {
        offsets,
        inner,
        outer,
    };
    Arch::new().dispatch(Sweep::<false>::new(panel, [adjoints; 2], weights));
}

/// `adjoints += seed * weights`, with strong zeros.
pub fn add_scaled(adjoints: Cells, seed: f64, weights: &[f64]) {
    struct Scaled<'a>(Cells<'a>, f64, &'a [f64]);

    impl WithSimd for Scaled<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(adjoints, seed, weights) = self;
            let seeds = [Cell::new(seed)];
            let row = Row::<true>::new([&seeds, adjoints], weights);
            // SAFETY: both have this many.
            unsafe { row.by_vectors::<S, 0, 1, 1>(simd, weights.len()) };
        }
    }

    assert!(adjoints.len() == weights.len());
    if !weights.is_empty() {
        Arch::new().dispatch(Scaled(adjoints, seed, weights));
    }
}

/// The rows of a panel, which stays within its arrays. Unless it `ADDS`, it overwrites.
struct Sweep<'a, const ADDS: bool> {
    panel: Panel<3>,
    origin: Row<'a, ADDS>,
}

impl<'a, const ADDS: bool> Sweep<'a, ADDS> {
    fn new(panel: Panel<3>, cells: [Cells<'a>; 2], weights: &'a [f64]) -> Self {
        let lens = [cells[0].len(), cells[1].len(), weights.len()];
        assert!(panel.inner.len > 0 && panel.outer.len > 0);
        for (array, len) in lens.into_iter().enumerate() {
            let reach = panel.reach(array);
            assert!(reach.start >= 0 && reach.end <= len as isize);
        }
        let origin = Row::new(cells, weights);
        Self { panel, origin }
    }

    /// The inner strides must be these.
    #[inline(always)]
    fn by_vectors<S: Simd, const SEED: usize, const SUM: usize, const WEIGHT: usize>(
        self,
        simd: S,
    ) {
        let Panel { inner, outer, .. } = self.panel;
        assert!(inner.strides == [SEED, SUM, WEIGHT].map(|stride| stride as isize));
        let mut row = self.origin.shifted(self.panel.offsets);
        for _ in 0..outer.len {
            // SAFETY: it is a row of the panel.
            unsafe { row.by_vectors::<S, SEED, SUM, WEIGHT>(simd, inner.len) };
            row = row.shifted(outer.strides);
        }
    }

    #[inline(always)]
    fn one_by_one(self, len: usize) {
        let Panel { inner, outer, .. } = self.panel;
        assert!(len == inner.len);
        let mut row = self.origin.shifted(self.panel.offsets);
        for _ in 0..outer.len {
            // SAFETY: it is a row of the panel.
            unsafe { row.one_by_one(inner.strides, len) };
            row = row.shifted(outer.strides);
        }
    }
}

impl<const ADDS: bool> WithSimd for Sweep<'_, ADDS> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match (self.panel.inner.len, self.panel.inner.strides) {
            // Coordinates in the plane or in space, whose loop is then unrolled.
            (2, _) => self.one_by_one(2),
            (3, _) => self.one_by_one(3),
            (SHORT.., [1, 1, 1]) => self.by_vectors::<S, 1, 1, 1>(simd),
            (SHORT.., [1, 1, 0]) => self.by_vectors::<S, 1, 1, 0>(simd),
            (SHORT.., [0, 1, 1]) if ADDS => self.by_vectors::<S, 0, 1, 1>(simd),
            (SHORT.., [0, 1, 0]) if ADDS => self.by_vectors::<S, 0, 1, 0>(simd),
            (SHORT.., [1, 0, 1]) if ADDS => self.by_vectors::<S, 1, 0, 1>(simd),
            (SHORT.., [1, 0, 0]) if ADDS => self.by_vectors::<S, 1, 0, 0>(simd),
            (len, _) => self.one_by_one(len),
        }
    }
}

/// Where a row starts in each array.
#[derive(Clone, Copy)]
struct Row<'a, const ADDS: bool> {
    seeds: *const f64,
    sums: *mut f64,
    weights: *const f64,
    borrow: std::marker::PhantomData<Cells<'a>>,
}

impl<'a, const ADDS: bool> Row<'a, ADDS> {
    #[inline(always)]
    fn new([seeds, sums]: [Cells<'a>; 2], weights: &'a [f64]) -> Self {
        Self {
            seeds: seeds.as_ptr().cast(),
            sums: sums.as_ptr().cast_mut().cast(),
            weights: weights.as_ptr(),
            borrow: std::marker::PhantomData,
        }
    }

    #[inline(always)]
    fn shifted(self, [seeds, sums, weights]: [isize; 3]) -> Self {
        Self {
            seeds: self.seeds.wrapping_offset(seeds),
            sums: self.sums.wrapping_offset(sums),
            weights: self.weights.wrapping_offset(weights),
            ..self
        }
    }

    /// # Safety
    ///
    /// Each array must reach for `len` steps of its stride.
    #[inline(always)]
    unsafe fn one_by_one(mut self, strides: [isize; 3], len: usize) {
        for _ in 0..len {
            // SAFETY: by the caller's promise. The sums are cells.
            unsafe {
                let term = strong_product(*self.seeds, *self.weights);
                *self.sums = if ADDS { *self.sums + term } else { term };
            }
            self = self.shifted(strides);
        }
    }

    /// The same for strides of zero or one, and at least one step.
    ///
    /// # Safety
    ///
    /// As above.
    #[inline(always)]
    unsafe fn by_vectors<S: Simd, const SEED: usize, const SUM: usize, const WEIGHT: usize>(
        mut self,
        simd: S,
        len: usize,
    ) {
        let (zero, strides) = (
            simd.splat_f64s(0.0),
            [SEED as isize, SUM as isize, WEIGHT as isize],
        );
        let lanes = S::F64_LANES as isize;
        // SAFETY: by the caller's promise. A vector is taken only where the stride is one, and
        // that many steps are left.
        unsafe {
            let (mut seeds, mut weights, mut total) = (
                simd.splat_f64s(*self.seeds),
                simd.splat_f64s(*self.weights),
                zero,
            );
            for _ in 0..len / S::F64_LANES {
                if SEED == 1 {
                    seeds = load::<S>(self.seeds);
                }
                if WEIGHT == 1 {
                    weights = load::<S>(self.weights);
                }
                let vanishes =
                    simd.or_m64s(simd.equal_f64s(seeds, zero), simd.equal_f64s(weights, zero));
                let mut terms = simd.select_f64s(vanishes, zero, simd.mul_f64s(seeds, weights));
                if SUM == 0 {
                    total = simd.add_f64s(total, terms);
                } else {
                    if ADDS {
                        terms = simd.add_f64s(terms, load::<S>(self.sums));
                    }
                    self.sums.cast::<S::f64s>().write_unaligned(terms);
                }
                self = self.shifted([strides[0] * lanes, strides[1] * lanes, strides[2] * lanes]);
            }
            if SUM == 0 {
                *self.sums += simd.reduce_sum_f64s(total);
            }
            self.one_by_one(strides, len % S::F64_LANES);
        }
    }
}
