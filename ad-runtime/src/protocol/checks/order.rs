//! What generated code needs to keep Rust's order of evaluation, where that depends on types.

use crate::workspace::Lane;

/// An operand that a later one may change. Method lookup finds out whether it is `Copy`.
pub struct Early<'a, T: ?Sized>(pub &'a T);

pub struct Copied<T>(T);

pub struct InPlace;

pub trait CopyEarly<T> {
    fn __copy(&self) -> Copied<T>;
}

impl<T: Copy> CopyEarly<T> for Early<'_, T> {
    #[inline]
    fn __copy(&self) -> Copied<T> {
        Copied(*self.0)
    }
}

pub trait LeaveInPlace {
    #[inline]
    fn __copy(&self) -> InPlace {
        InPlace
    }
}

impl<T: ?Sized> LeaveInPlace for &Early<'_, T> {}

impl<T: Copy> Copied<T> {
    #[inline]
    pub fn is_copy(&self) -> bool {
        true
    }

    #[inline]
    pub fn get(&self) -> T {
        self.0
    }

    pub fn enter_place(&self) -> ! {
        unreachable!()
    }

    #[inline]
    pub fn or(&self, _: &T) -> &T {
        &self.0
    }

    /// Two sides that share nothing but such a value may run in either order.
    pub fn excuse(&self, _: impl Order) -> RightSideFirst {
        RightSideFirst
    }
}

impl InPlace {
    #[inline]
    pub fn is_copy(&self) -> bool {
        false
    }

    pub fn get(&self) -> ! {
        unreachable!()
    }

    #[inline]
    pub fn enter_place(&self) {}

    #[inline]
    pub fn or<'a, T: ?Sized>(&self, place: &'a T) -> &'a T {
        place
    }

    pub fn excuse<O: Order>(&self, order: O) -> O {
        order
    }
}

/// The two sides of a `+=` or one of its relatives.
pub struct Sides<'a, L: ?Sized, R>(pub &'a L, pub &'a R);

/// Both are primitives.
pub struct RightSideFirst;

pub struct LeftSideFirst;

pub trait Order {
    const IS_LEFT_FIRST: bool;
}

impl Order for RightSideFirst {
    const IS_LEFT_FIRST: bool = false;
}

impl Order for LeftSideFirst {
    const IS_LEFT_FIRST: bool = true;
}

pub trait Primitive {}

macro_rules! primitives {
    ($($type:ty)*) => {$(impl Primitive for $type {})*};
}
primitives!(f32 f64 bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

pub trait OfPrimitives {
    fn __order(&self) -> RightSideFirst {
        RightSideFirst
    }
}

impl<L: Primitive, R: Primitive> OfPrimitives for Sides<'_, L, R> {}

pub trait OfOtherTypes {
    fn __order(&self) -> LeftSideFirst {
        LeftSideFirst
    }
}

impl<L: ?Sized, R> OfOtherTypes for &Sides<'_, L, R> {}

/// The lane gets its type further down, from [`settle_order`].
#[inline]
pub fn is_left_first<O: Order>(_: Lane<O>) -> bool {
    O::IS_LEFT_FIRST
}

#[diagnostic::on_unimplemented(
    message = "cannot differentiate this update: one side changes a variable that the other reads",
    note = "compute the place and the right side with `let`, in the order that you mean"
)]
pub trait SameOrder<Assumed> {}

#[diagnostic::do_not_recommend]
impl<O: Order> SameOrder<O> for O {}

pub fn settle_order<Assumed>(_: Lane<Assumed>, _: impl SameOrder<Assumed>) {}

/// Where a receiver or what is indexed lay before the next operands ran, and where it lies now.
#[inline]
#[track_caller]
pub fn assert_same_place<T: ?Sized>(before: *const T, now: *const T) {
    assert!(
        std::ptr::eq(before, now),
        "cannot differentiate this: an argument or a subscript assigns a reference on the way to \
         what stands before it; bind it with `let` first"
    );
}
