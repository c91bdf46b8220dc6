//! Values that need dropping and that the reverse pass reads, such as the pullbacks of users' rules.

use std::any::Any;
use std::cell::RefCell;
use std::ptr::NonNull;
use std::rc::Rc;

/// They are dropped with the workspace, newest first, so one may borrow from an older one.
#[derive(Default)]
pub struct Belongings(RefCell<Vec<Rc<dyn Any>>>);

impl Belongings {
    /// The pointer is valid for reads until the workspace drops, even if that moves.
    pub fn keep<T: 'static>(&self, value: T) -> NonNull<T> {
        let shared = Rc::new(value);
        let pointer = NonNull::from(&*shared);
        self.0.borrow_mut().push(shared);
        pointer
    }

    /// The oldest `T`.
    pub fn find<T: Clone + 'static>(&self) -> Option<T> {
        self.0
            .borrow()
            .iter()
            .find_map(|value| value.downcast_ref().cloned())
    }
}

impl Drop for Belongings {
    #[inline]
    fn drop(&mut self) {
        while self.0.get_mut().pop().is_some() {}
    }
}
