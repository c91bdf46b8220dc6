//! Notices a method of the user's own type that hides one of `Clone`, `Into` or `Iterator`, and has
//! no twin. Its call would find the rule of the standard method. The macro's `items/inherent.rs`
//! finds these methods.

use std::marker::PhantomData;

/// What a type has under the name of a standard method.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Inherent {
    Nothing,
    Differentiated,
    Plain,
}

impl Inherent {
    /// `found` is `Type::name`: a function, which has no size, or else a stand-in that has.
    #[inline]
    pub fn of<F>(_found: &F, has_twin: bool) -> Self {
        match (size_of::<F>(), has_twin) {
            (_, true) => Self::Differentiated,
            (0, false) => Self::Plain,
            _ => Self::Nothing,
        }
    }

    /// For the method `name` of `T`, where the twin of an annotated trait's was called.
    #[inline]
    #[track_caller]
    pub fn assert_differentiated<T: ?Sized>(self, name: &str) {
        assert!(
            self != Self::Plain,
            "`{}::{name}` has no derivative, and hides the differentiated function of a trait: \
             put #[differentiate] on its `impl` block, or rename it",
            std::any::type_name::<T>()
        );
    }
}

/// Stands for a type that has no methods if `SKIPPED`.
pub struct Unless<const SKIPPED: bool>;

pub trait Subject<T: ?Sized> {
    type Type: ?Sized;
}

impl<T: ?Sized> Subject<T> for Unless<false> {
    type Type = T;
}

impl<T: ?Sized> Subject<T> for Unless<true> {
    type Type = ();
}

/// Looks up, by its key, a method of the traits that `Family` stands for.
pub trait Hides<Family> {
    fn __hides(key: u64) -> Inherent;
}

pub struct OfValues;
pub struct OfIterators;

macro_rules! through_pointer {
    ($($pointer:ty),*) => {$(
        impl<T: Hides<F> + ?Sized, F> Hides<F> for $pointer {
            #[inline]
            fn __hides(key: u64) -> Inherent {
                T::__hides(key)
            }
        }
    )*};
}
through_pointer!(&T, &mut T);

pub struct Owner<T: ?Sized, F>(PhantomData<T>, F);

impl<T: ?Sized, F> Owner<T, F> {
    #[inline]
    pub fn of(_: &T, family: F) -> Self {
        Self(PhantomData, family)
    }
}

impl<T: Hides<F> + ?Sized, F> Owner<T, F> {
    #[inline]
    #[track_caller]
    pub fn __unhidden(&self, key: u64, allowed: Inherent, name: &str) {
        assert!(
            T::__hides(key) <= allowed,
            "the method `{name}` of `{}` hides the standard one, whose derivative it would get; \
             give it another name, and put #[differentiate] on its `impl` block",
            std::any::type_name::<T>()
        );
    }
}

pub trait OtherOwner {
    #[inline]
    fn __unhidden(&self, _: u64, _: Inherent, _: &str) {}
}

impl<T: ?Sized, F> OtherOwner for Owner<T, F> {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is taken for an iterator by the name of its method, and would get the \
               wrong derivative",
    note = "bind it with `let`, and call the next method on that variable"
)]
pub trait Iterates {}

#[diagnostic::do_not_recommend]
impl<I: Iterator> Iterates for I {}

#[inline]
pub fn iterator<I: Iterates>(source: I) -> I {
    source
}
