//! Values that need dropping and that the reverse pass reads, such as the pullbacks of users'
//! rules.

use std::any::Any;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::rc::Rc;

/// They are dropped with the workspace, newest first, so one may borrow from an older one.
#[derive(Default)]
pub struct Belongings(ManuallyDrop<RefCell<Vec<Belonging>>>);

struct Belonging {
    /// It is the only count. Moving a `Box` would invalidate the pointers to its contents.
    _value: Rc<dyn Any>,
    #[cfg_attr(
        not(feature = "rayon"),
        expect(dead_code, reason = "only workers travel")
    )]
    is_sendable: bool,
}

impl Belongings {
    /// The pointer is valid for reads until the workspace drops, even if that moves.
    pub fn keep<T: 'static>(&self, value: T) -> NonNull<T> {
        self.push(value, false)
    }

    /// The same for a value that lets the workspace go to another thread.
    #[cfg(feature = "rayon")]
    pub(crate) fn keep_sendable<T: Send + 'static>(&self, value: T) -> NonNull<T> {
        self.push(value, true)
    }

    #[cfg(feature = "rayon")]
    pub(super) fn are_sendable(&self) -> bool {
        self.0.borrow().iter().all(|kept| kept.is_sendable)
    }

    fn push<T: 'static>(&self, value: T, is_sendable: bool) -> NonNull<T> {
        let shared = Rc::new(value);
        let pointer = NonNull::from(&*shared);
        self.0.borrow_mut().push(Belonging {
            _value: shared,
            is_sendable,
        });
        pointer
    }

    /// [`keep`](Self::keep) for a type that may name lifetimes.
    ///
    /// # Safety
    ///
    /// The value must be safe to drop after they have ended.
    pub(crate) unsafe fn keep_borrowing<T>(&self, value: T) -> NonNull<T> {
        struct Erased(NonNull<()>, unsafe fn(NonNull<()>));
        impl Drop for Erased {
            fn drop(&mut self) {
                // SAFETY: the function is the one for this pointer, and is called once.
                unsafe { self.1(self.0) }
            }
        }
        unsafe fn free<T>(boxed: NonNull<()>) {
            // SAFETY: the pointer came from a `Box<T>`, which is safe to drop by the promise above.
            drop(unsafe { Box::from_raw(boxed.cast::<T>().as_ptr()) });
        }
        let pointer = NonNull::from(Box::leak(Box::new(value)));
        self.keep(Erased(pointer.cast(), free::<T>));
        pointer
    }

    pub(super) fn count(&self) -> usize {
        self.0.borrow().len()
    }

    /// Drops all but the oldest `count`.
    pub(super) fn truncate(&self, count: usize) {
        while self.count() > count {
            let newest = self.0.borrow_mut().pop();
            drop(newest);
        }
    }
}

impl Drop for Belongings {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        fn release(mut all: Vec<Belonging>) {
            while all.pop().is_some() {}
        }
        // Short enough to be inlined, so that an unused workspace is optimised away.
        if self.0.get_mut().capacity() > 0 {
            release(self.0.take());
        }
    }
}
