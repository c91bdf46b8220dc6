//! A pattern's variable, in the default binding mode.

use std::marker::PhantomData;

use super::{Path, Spot, Stay, Step, Steps};
use crate::shadow::{Cot, No, Shadow, Yes};
use crate::workspace::Workspace;

/// Ends a path with such a variable. `V` marks its type, or says whether that is a shared reference.
#[inline]
pub fn bind<W, P: Spot, B: Binding<P, V>, V>(
    path: Path<W, P, B>,
    _: V,
    ws: &Workspace,
) -> (B::Shadow, Steps<W, B::Step>) {
    let (shadow, step) = B::bind(path.1, ws);
    (shadow, Steps(path.0, step))
}

/// `Self` says whether the path went through a `&mut`.
pub trait Binding<P: Spot, V> {
    type Shadow: Shadow;
    type Step: Step<Outer = P::Cot, Inner = Cot<Self::Shadow>>;

    fn bind(spot: P, ws: &Workspace) -> (Self::Shadow, Self::Step);
}

macro_rules! bindings {
    ($([$($generics:tt)*] $through:ty, $variable:ty => $how:ident;)*) => {$(
        impl<P: Spot, $($generics)*> Binding<P, $variable> for $through {
            bindings!($how);
        }
    )*};
    (copy) => {
        type Shadow = P::Shadow;
        type Step = P::Read;

        #[inline]
        fn bind(spot: P, ws: &Workspace) -> (P::Shadow, P::Read) {
            spot.read(ws)
        }
    };
    (pointer) => {
        type Shadow = P::Receiver;
        type Step = Stay<P::Cot>;

        #[inline]
        fn bind(spot: P, ws: &Workspace) -> (P::Receiver, Self::Step) {
            (spot.receiver(ws), Stay::NEW)
        }
    };
}

// What lies behind a shared reference is copied, since the reference may be assigned meanwhile.
bindings! {
    [V] No, V => copy;
    [T: ?Sized] Yes, PhantomData<&T> => copy;
    [] Yes, Yes => copy;
    [T: ?Sized] Yes, PhantomData<&mut T> => pointer;
    [] Yes, No => pointer;
}
