//! The rules for ndarray.
//!
//! [`engine`] knows none of ndarray's types. `version` is compiled once for each version that is
//! asked for, and finds here what differs between them: 0.17 has most methods on `ArrayRef`, to
//! which every array dereferences.

#![allow(clippy::duplicate_mod, reason = "each version has types of its own")]

mod engine;

pub use engine::{Block, Lender, LendsNothing};

/// Declares rules in a module of their own, and passes on their trait without a name.
macro_rules! rules_in {
    ($module:ident $($block:tt)*) => {
        mod $module {
            use super::*;

            #[rules(Rules)]
            $($block)*
        }
        pub use $module::Rules as _;
    };
}

#[cfg(feature = "ndarray")]
#[path = "."]
mod v0_17 {
    use ::ndarray as nd;

    /// Rules for the methods that read an array of `T`. They are found through `Deref`.
    macro_rules! reading {
        ($module:ident [$($generics:tt)*] $dim:ty { $($rules:tt)* }) => {
            rules_in!($module impl<$($generics)*> nd::ArrayRef<T, $dim> { $($rules)* });
        };
    }

    /// Rules for those that change one. Only an `ArrayBase` can tell whether it is a view.
    macro_rules! writing {
        ($module:ident [$($generics:tt)*] $dim:ty { $($rules:tt)* }) => {
            mod $module {
                use super::*;

                rules_in!(on_reference impl<$($generics)*> nd::ArrayRef<T, $dim> { $($rules)* });
                rules_in!(
                    on_base
                    impl<$($generics)*, S: DataMut<Elem = T>> ArrayBase<S, $dim> { $($rules)* }
                );
            }
            pub use $module::*;
        };
    }

    /// Calls `$apply!` with the generics and the type of each kind of array.
    macro_rules! for_each_array {
        ($apply:ident) => {
            $apply!([T, D: Dimension, S: Data<Elem = T>] ArrayBase<S, D>);
            $apply!([T, D: Dimension] nd::ArrayRef<T, D>);
        };
    }

    /// Items that only this version has.
    macro_rules! since_0_17 {
        ($($items:tt)*) => { $($items)* };
    }

    macro_rules! before_0_17 {
        ($($items:tt)*) => {};
    }

    #[path = "version/mod.rs"]
    pub mod rules;
}

#[cfg(feature = "ndarray_v0_16")]
#[path = "."]
mod v0_16 {
    use ::ndarray_v0_16 as nd;

    macro_rules! reading {
        ($module:ident [$($generics:tt)*] $dim:ty { $($rules:tt)* }) => {
            rules_in!(
                $module impl<$($generics)*, S: Data<Elem = T>> ArrayBase<S, $dim> { $($rules)* }
            );
        };
    }

    macro_rules! writing {
        ($module:ident [$($generics:tt)*] $dim:ty { $($rules:tt)* }) => {
            rules_in!(
                $module impl<$($generics)*, S: DataMut<Elem = T>> ArrayBase<S, $dim> { $($rules)* }
            );
        };
    }

    macro_rules! for_each_array {
        ($apply:ident) => {
            $apply!([T, D: Dimension, S: Data<Elem = T>] ArrayBase<S, D>);
        };
    }

    macro_rules! since_0_17 {
        ($($items:tt)*) => {};
    }

    macro_rules! before_0_17 {
        ($($items:tt)*) => { $($items)* };
    }

    #[path = "version/mod.rs"]
    pub mod rules;
}

/// The extension traits that carry the rules of methods.
pub mod prelude {
    #[cfg(feature = "ndarray_v0_16")]
    pub use super::v0_16::rules::prelude::*;
    #[cfg(feature = "ndarray")]
    pub use super::v0_17::rules::prelude::*;
}
