//! Confirms that a companion belongs to the function that is called. One is a type and the other
//! a value, so a plain function or a variable can hide the function and leave its companion in sight.

use std::any::type_name;

use crate::inlined;
use crate::protocol::{Free, Plain};

/// A companion has the path of its function. An inherent method says otherwise.
pub trait Companion {
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn __confirm<F>(_: &F) {
        assert_same_function(type_name::<F>(), type_name::<Self>());
    }
}

impl<T: ?Sized> Companion for T {}

// These stand in for a companion, and their rules check the function's name themselves.
impl Free {
    #[inline]
    pub fn __confirm<F>(_: &F) {}
}

impl<const NAME: u64> Plain<NAME> {
    #[inline]
    pub fn __confirm<F>(_: &F) {}
}

/// Compiles only if both are one function.
#[inline]
pub fn is_the_floats_own<F>(_: F, _: F) {}

/// Both names are constants, so an optimised build keeps nothing of this.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub fn assert_same_function(called: &str, annotated: &str) {
    let is_same = inlined::starts_with(called, annotated)
        && matches!(called.as_bytes().get(annotated.len()), None | Some(b'<'));
    if !is_same {
        assert_same_path(called, annotated);
    }
}

#[cold]
#[track_caller]
fn assert_same_path(called: &str, annotated: &str) {
    let path = |name| str::split(name, '<').next();
    assert!(
        annotated.ends_with('>') && path(called) == path(annotated),
        "`{called}` hides the differentiated function `{annotated}`; \
         put #[differentiate] on it, or give it another name"
    );
}
