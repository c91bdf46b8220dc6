//! Copies of the variables that checkpointed code uses, which last until the reverse pass.
//!
//! `(&Variable(&name)).__save(shadow, "name")` picks a kind of copy by the priority of methods. A
//! second run gets the variable back, with the type that it had, from `copy.reopen().lend()`.

use std::borrow::{Borrow, BorrowMut};
use std::ptr::NonNull;

use crate::shadow::{Constant, Shadow};

pub struct Variable<'a, T>(pub &'a T);

impl<T: ToOwned + ?Sized + 'static> Variable<'_, &T> {
    /// # Safety
    ///
    /// `shadow` must be the variable's, and the copy must not be reopened after the reverse pass.
    pub unsafe fn __save(&self, shadow: impl Shadow, _: &str) -> SavedShared<T> {
        if shadow.lasts() {
            SavedShared::Lasting(NonNull::from(*self.0))
        } else {
            SavedShared::Copied(Box::new(T::to_owned(self.0)))
        }
    }
}

impl<T: ToOwned<Owned: BorrowMut<T>> + ?Sized + 'static> Variable<'_, &mut T> {
    pub fn __save(&self, _: impl Shadow, _: &str) -> SavedUnique<T> {
        SavedUnique(T::to_owned(self.0))
    }
}

/// A reference to what cannot be copied, which will do if that outlives the reverse pass.
pub trait SaveReference<T: ?Sized> {
    /// # Safety
    ///
    /// As for [`Variable::__save`].
    #[track_caller]
    unsafe fn __save(&self, shadow: impl MayLast, name: &str) -> SavedShared<T>;
}

impl<T: ?Sized> SaveReference<T> for Variable<'_, &T> {
    unsafe fn __save(&self, shadow: impl MayLast, name: &str) -> SavedShared<T> {
        assert!(
            shadow.lasts(),
            "checkpointed code uses `{name}`, which may be gone when it runs again: make it a type \
             that is `Clone` and borrows nothing, or pass it down from a constant parameter of the \
             entry point"
        );
        SavedShared::Lasting(NonNull::from(*self.0))
    }
}

#[diagnostic::on_unimplemented(
    message = "checkpointed code runs again on a copy of what this points to, so that must be \
               `Clone`",
    label = "used in checkpointed code"
)]
pub trait MayLast: Shadow {}

impl MayLast for Constant {}

pub trait SaveValue<T> {
    fn __save(&self, shadow: impl Shadow, name: &str) -> SavedValue<T>
    where
        T: Rerun;
}

impl<T> SaveValue<T> for &Variable<'_, T> {
    fn __save(&self, _: impl Shadow, _: &str) -> SavedValue<T>
    where
        T: Rerun,
    {
        SavedValue(Some(self.0.copy()))
    }
}

#[diagnostic::on_unimplemented(
    message = "checkpointed code runs again on a copy of this `{Self}`, which is not `Clone`",
    label = "used in checkpointed code",
    note = "derive `Clone`; a constant parameter that is passed by shared reference needs no copy"
)]
pub trait Rerun: 'static {
    #[must_use]
    fn copy(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Clone + 'static> Rerun for T {
    fn copy(&self) -> T {
        self.clone()
    }
}

pub struct SavedValue<T>(Option<T>);

impl<T: Rerun> SavedValue<T> {
    #[must_use]
    pub fn reopen(&self) -> Self {
        Self(self.0.as_ref().map(T::copy))
    }

    pub fn lend(&mut self) -> T {
        self.0.take().expect("each run reopens its variables")
    }
}

pub struct SavedUnique<T: ToOwned + ?Sized>(T::Owned);

impl<T: ToOwned<Owned: BorrowMut<T>> + ?Sized> SavedUnique<T> {
    #[must_use]
    pub fn reopen(&self) -> Self {
        Self(self.0.borrow().to_owned())
    }

    pub fn lend(&mut self) -> &mut T {
        self.0.borrow_mut()
    }
}

pub enum SavedShared<T: ?Sized> {
    /// Not exhaustive, so that other crates cannot make one from any pointer.
    #[non_exhaustive]
    Lasting(NonNull<T>),
    Copied(Box<dyn Borrow<T>>),
}

impl<T: ?Sized> SavedShared<T> {
    pub fn reopen(&self) -> &Self {
        self
    }

    pub fn lend(&self) -> &T {
        match self {
            // SAFETY: it outlives the reverse pass, by the promise made to `__save`.
            Self::Lasting(value) => unsafe { value.as_ref() },
            Self::Copied(copy) => (**copy).borrow(),
        }
    }
}
