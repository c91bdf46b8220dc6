//! The derivatives of other crates' functions, by subject. See `ad_macros::rules` for their form.

pub mod array;
mod boxed;
pub mod clone;
pub mod collections;
#[cfg(feature = "num-complex")]
mod complex;
mod control_flow;
pub mod convert;
mod cow;
pub mod float;
#[cfg(feature = "_matrices")]
#[cfg_attr(
    not(any(
        feature = "nalgebra",
        feature = "nalgebra_v0_34",
        feature = "nalgebra_v0_33"
    )),
    allow(unused, reason = "ndarray needs only the products")
)]
pub mod grid;
mod growable;
pub mod identity;
pub mod iter;
#[cfg(feature = "libm")]
mod libm;
mod mem;
#[cfg(feature = "_matrices")]
#[cfg_attr(
    not(any(
        feature = "nalgebra",
        feature = "nalgebra_v0_34",
        feature = "nalgebra_v0_33"
    )),
    allow(unused, reason = "it holds only macros then")
)]
pub mod nalgebra;
#[cfg(feature = "_arrays")]
mod ndarray;
mod option;
mod range;
#[cfg(feature = "rayon")]
mod rayon;
mod slice;
mod string;
pub mod support;
mod vec;

#[cfg(feature = "_arrays")]
pub use ndarray::{Lender, LendsNothing};

/// Without the rules of matrices they are constants, of which a twin needs to know nothing.
#[cfg(not(feature = "_matrices"))]
pub mod without_matrices {
    pub trait Size {}
    pub trait Stored {}

    impl<T> Size for T {}
    impl<T> Stored for T {}
}

/// Stands in for an array of floats whose storage is an `impl Trait`, and so has no name.
pub struct AnyArray;

impl<M: crate::number::Mode> crate::shadow::Shadowed<M> for AnyArray {
    #[cfg(feature = "_arrays")]
    type Shadow = ndarray::Block<M>;
    #[cfg(not(feature = "_arrays"))]
    type Shadow = crate::shadow::Inert;
}

/// The extension traits that carry the rules of methods.
pub mod prelude {
    pub use super::array::ArrayRules as _;
    pub use super::boxed::{ArcRules as _, BoxRules as _, BoxedSliceRules as _, RcRules as _};
    pub use super::clone::{CloneRules as _, OwnedByTrait as _, ToOwnedRules as _};
    pub use super::collections::{
        DequeQueries as _, DequeRules as _, HashEntryRules as _, HashMapIteration as _,
        HashMapRules as _, OccupiedHashRules as _, OccupiedTreeRules as _, OrderedMapRules as _,
        TreeEntryRules as _, TreeMapIteration as _, TreeMapRanges as _, TreeMapRules as _,
        VacantHashRules as _, VacantTreeRules as _,
    };
    #[cfg(feature = "num-complex")]
    pub use super::complex::{HolomorphicRules as _, PlanarRules as _};
    pub use super::control_flow::ControlFlowQueries as _;
    pub use super::convert::{ByValueRules as _, IntoRules as _, TryIntoRules as _};
    pub use super::cow::CowRules as _;
    pub use super::float::FloatRules as _;
    pub use super::float::FloatSpecialCases as _;
    #[cfg(feature = "num-traits")]
    pub use super::float::NumTraitsRules as _;
    pub use super::float::{
        DoubleBits as _, FloatComparisons as _, FloatQuestions as _, SingleBits as _,
    };
    pub use super::growable::{DequeGrowth as _, VecGrowth as _};
    pub use super::iter::{
        ChunksExactRules as _, IntoIteratorRules as _, IteratorAdaptors as _,
        IteratorConsumers as _, IteratorFolds as _, IteratorGathering as _, OptionIteration as _,
        PeekableRules as _, SliceIteration as _,
    };
    #[cfg(feature = "_matrices")]
    pub use super::nalgebra::prelude::*;
    #[cfg(feature = "_arrays")]
    pub use super::ndarray::prelude::*;
    pub use super::option::{
        BoolRules as _, NestedOptionRules as _, OptionInPlace as _, OptionOfReference as _,
        OptionOfResultRules as _, OptionPayloads as _, OptionQueries as _, OptionRules as _,
        ResultPayloads as _, ResultQueries as _, ResultRules as _,
    };
    pub use super::range::RangeQueries as _;
    #[cfg(feature = "rayon")]
    pub use super::rayon::prelude::*;
    pub use super::slice::{
        NestedSliceRules as _, SliceBorrows as _, SliceCopies as _, SliceMutations as _,
        SliceQueries as _, SliceSorting as _,
    };
    pub use super::string::{StringRules as _, StringViews as _, TextQueries as _, TextRules as _};
    pub use super::vec::{NestedVecRules as _, VecQueries as _, VecRules as _};
}
