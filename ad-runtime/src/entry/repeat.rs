//! Giving each of several runs the arguments that the first had.

/// An argument passed by value, of which each run needs a copy.
#[diagnostic::on_unimplemented(
    message = "a Jacobian or a Hessian differentiates the function several times, so `{Self}` must \
               be `Clone`",
    note = "or pass it by shared reference"
)]
pub trait Repeat {
    fn again(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Repeat for T {
    fn again(&self) -> T {
        self.clone()
    }
}

/// What a `&mut` argument points to, which each run must find as the first did.
#[diagnostic::on_unimplemented(
    message = "a Jacobian or a Hessian differentiates the function several times, so `{Self}` must \
               be `Clone`",
    note = "each run starts from the value that the `&mut` argument had on entry"
)]
pub trait Restore {
    type Saved;

    fn save(&self) -> Self::Saved;
    fn restore(&mut self, saved: &Self::Saved);
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Restore for T {
    type Saved = T;

    fn save(&self) -> T {
        self.clone()
    }

    fn restore(&mut self, saved: &T) {
        self.clone_from(saved);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Restore for [T] {
    type Saved = Vec<T>;

    fn save(&self) -> Vec<T> {
        self.to_vec()
    }

    fn restore(&mut self, saved: &Vec<T>) {
        self.clone_from_slice(saved);
    }
}
