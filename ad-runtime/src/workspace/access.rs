//! Who may hold a workspace.
//!
//! Pullbacks trust what they find in one, so safe code outside this crate can neither make one nor
//! be handed one. [`Workspace`] and [`Cx`] are not exported, which keeps it from implementing the
//! traits that take them, and a twin gets its context from an `unsafe fn`.
//!
//! ```compile_fail,E0432
//! use ad_runtime::__private::Workspace;
//! ```
//!
//! ```compile_fail,E0133
//! use ad_runtime::__private::{Call, First, Pullback};
//!
//! fn twice(pullback: impl Pullback<Seed = f64>, call: Call<First, ()>) {
//!     pullback.pull(&call.context(), 1.0);
//!     pullback.pull(&call.context(), 1.0);
//! }
//! ```

use super::{Cx, Workspace};

/// A type through which generated impls name the workspace.
///
/// # Safety
///
/// Only generated code may be able to name `Self`.
pub unsafe trait Generated {}

pub trait Names {
    type Workspace;
    type Cx<M>;
}

impl<Key: Generated> Names for Key {
    type Workspace = Workspace;
    type Cx<M> = Cx<M>;
}

/// Declares `__Workspace` and `__Cx`, for a block that holds none of the user's code.
#[doc(hidden)]
#[macro_export]
macro_rules! __generated {
    () => {
        pub struct __Key;
        // SAFETY: nothing outside the block sees it.
        unsafe impl $crate::__private::Generated for __Key {}
        #[allow(dead_code)]
        type __Workspace = <__Key as $crate::__private::Names>::Workspace;
        #[allow(dead_code)]
        type __Cx<M> = <__Key as $crate::__private::Names>::Cx<M>;
    };
}
