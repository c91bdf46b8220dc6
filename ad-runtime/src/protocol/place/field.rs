//! Fields of tuples, structs and enum variants, found by the keys of their names.

use std::marker::PhantomData;

use super::{AutoDeref, Held, Locate, Project, Stay, Step};
use crate::number::Cotangent;
use crate::protocol::call::key;
use crate::protocol::convert::Coerce;
use crate::protocol::pullback::{Nothing, Pullback, only_computes};
use crate::protocol::report;
use crate::shadow::{Answer, At, Cot, Fixed, Inert, Lasting, No, Outcome, Seq, Shadow, Yes};
use crate::workspace::Workspace;

/// The key of field `NAME` (a position, or the [`key`] of a name) in the variant `VARIANT`.
///
/// A pattern cannot tell a variant from a struct, so a struct answers to every `VARIANT`.
pub struct Name<const VARIANT: u64, const NAME: u64>;

impl<const V: u64, const N: u64> AutoDeref for Name<V, N> {}

#[diagnostic::on_unimplemented(
    message = "this field of a differentiated value has no derivative",
    note = "check its spelling; derive `Differentiable` for its type, and name variants as they \
            are declared"
)]
pub trait Field<const VARIANT: u64, const NAME: u64>: Shadow {
    type Part: Shadow;
    /// Where the part lies in the slot of the whole.
    const OFFSET: usize;

    fn part(&mut self) -> &mut Self::Part;
    fn cotangent(whole: &mut Self::Cot) -> &mut Cot<Self::Part>;
}

#[derive(Clone, Copy)]
pub struct FieldStep<S, const V: u64, const N: u64>(PhantomData<S>);

impl<S: Field<V, N>, const V: u64, const N: u64> Step for FieldStep<S, V, N> {
    type Outer = S::Cot;
    type Inner = Cot<S::Part>;
    only_computes!();

    #[inline]
    fn within(self, _: &Workspace, outer: &mut S::Cot, action: impl FnOnce(&mut Self::Inner)) {
        action(S::cotangent(outer));
    }
}

impl<S: Field<V, N>, const V: u64, const N: u64> Project<Name<V, N>> for S {
    type Part = Held<S::Part>;
    type Step = FieldStep<S, V, N>;
    type Through = No;

    #[inline]
    fn project(mut self, _: Name<V, N>, _: &Workspace) -> (Self::Part, Self::Step) {
        (Held(*self.part()), FieldStep(PhantomData))
    }
}

impl<S: Field<V, N>, const V: u64, const N: u64> Locate<Name<V, N>> for S {
    type Part = At<S::Part>;
    type Step = Stay<()>;
    type Through = No;

    #[inline]
    fn locate(slot: At<S>, _: Name<V, N>, _: &Workspace) -> (Self::Part, Stay<()>) {
        (At::new(slot.0.offset(S::OFFSET)), Stay::NEW)
    }
}

/// A shadow that a literal can fill in, field by field.
pub trait Fill<const V: u64, const N: u64>: Shadow {
    type Part: Shadow;
    /// Whether it has room for a part.
    type HasFields;

    fn fill(&mut self, part: Self::Part);
    fn drain(whole: &mut Self::Cot) -> Cot<Self::Part>;
}

impl<S: Field<V, N>, const V: u64, const N: u64> Fill<V, N> for S {
    type Part = S::Part;
    type HasFields = Yes;

    #[inline]
    fn fill(&mut self, part: S::Part) {
        *self.part() = part;
    }

    #[inline]
    fn drain(whole: &mut S::Cot) -> Cot<S::Part> {
        S::cotangent(whole).take()
    }
}

/// A type that is not differentiable can be built from constants.
impl<L: Lasting, const V: u64, const N: u64> Fill<V, N> for Fixed<L> {
    type Part = Inert;
    type HasFields = No;

    #[inline]
    fn fill(&mut self, _: Inert) {}

    #[inline]
    fn drain((): &mut ()) {}
}

/// Converts the shadow `S` to `P`, that of a field of a `T`. `Self` is [`Fill::HasFields`].
pub trait Stores<S: Shadow, P: Shadow, T> {
    type Back: Pullback<Seed = P::Cot, Inputs = S::Cot>;

    fn store(part: S, ws: &Workspace) -> (P, Self::Back);
}

impl<S: Coerce<P>, P: Shadow, T> Stores<S, P, T> for Yes {
    type Back = S::Back;

    #[inline]
    fn store(part: S, ws: &Workspace) -> (P, S::Back) {
        part.coerce(ws)
    }
}

impl<S: Shadow<Activity: FitsInto<T>>, T> Stores<S, Inert, T> for No {
    type Back = Nothing<(), S::Cot>;

    #[inline]
    fn store(_: S, ws: &Workspace) -> (Inert, Self::Back) {
        if S::Activity::YES {
            report(ws);
        }
        (Inert::CONSTANT, Nothing::NEW)
    }
}

/// `Self` is the activity of a part of a `T` that has no shadow.
#[diagnostic::on_unimplemented(
    message = "`{T}` is given a differentiated value, but does not derive `Differentiable`",
    label = "depends on a differentiated parameter",
    note = "put `#[derive(Differentiable)]` on `{T}`, and do not skip this field; if the type is \
            another crate's, derive it on a wrapper"
)]
pub trait FitsInto<T> {}

#[diagnostic::do_not_recommend]
impl<T> FitsInto<T> for No {}
#[diagnostic::do_not_recommend]
impl FitsInto<InError> for Yes {}
/// With only one impl, rustc would suggest it.
#[diagnostic::do_not_recommend]
impl FitsInto<&InError> for Yes {}

/// Stands for the type of a literal inside an `Err(..)`, which may [report] an active value.
pub struct InError;

#[inline]
pub fn type_of<T: ?Sized>(_: &T) -> PhantomData<T> {
    PhantomData
}

/// Sets one field of the shadow of a `T`. The reverse is [`Filled::drain`].
#[inline]
pub fn fill<const V: u64, const N: u64, W, S: Shadow, T>(
    whole: &mut W,
    _: (Name<V, N>, PhantomData<T>),
    part: S,
    ws: &Workspace,
) -> Filled<W, <W::HasFields as Stores<S, W::Part, T>>::Back, V, N>
where
    W: Fill<V, N, HasFields: Stores<S, <W as Fill<V, N>>::Part, T>>,
{
    let (part, back) = W::HasFields::store(part, ws);
    whole.fill(part);
    Filled(back, PhantomData)
}

#[derive(Clone, Copy)]
pub struct Filled<W, C, const V: u64, const N: u64>(C, PhantomData<W>);

impl<W: Fill<V, N>, C: Pullback<Seed = Cot<W::Part>>, const V: u64, const N: u64>
    Filled<W, C, V, N>
{
    #[inline]
    pub fn drain(self, ws: &Workspace, whole: &mut W::Cot) -> C::Inputs {
        self.0.pull(ws, W::drain(whole))
    }
}

macro_rules! field {
    (
        [$($generics:tt)*] $shadow:ty,
        $variant:expr,
        $name:expr,
        $part:ty,
        $offset:expr,
        $($access:tt)*
    ) => {
        impl<$($generics)*> Field<{ $variant }, { $name }> for $shadow {
            type Part = $part;
            const OFFSET: usize = $offset;

            #[inline]
            fn part(&mut self) -> &mut $part {
                &mut self $($access)*
            }

            #[inline]
            fn cotangent(whole: &mut Self::Cot) -> &mut Cot<$part> {
                &mut whole $($access)*
            }
        }
    };
}

field!([A: Shadow, B: Shadow] Outcome<A, B>, key("Some"), 0, A, 0, .0);
field!([A: Shadow, B: Shadow] Outcome<A, B>, key("Ok"), 0, A, 0, .0);
field!([A: Shadow, B: Shadow] Outcome<A, B>, key("Err"), 0, B, A::WORDS, .1);
field!([A: Shadow, B: Shadow] Outcome<A, B>, key("Continue"), 0, A, 0, .0);
field!([A: Shadow, B: Shadow] Outcome<A, B>, key("Break"), 0, B, A::WORDS, .1);
field!(
    [S: Shadow, const LEN: usize, const N: u64] [S; LEN],
    key("[]"),
    N,
    S,
    N as usize * S::WORDS,
    [N as usize]
);

/// Variants whose one field has the shadow of the enum itself.
macro_rules! variants_of_the_whole {
    ($shadow:ident $($variant:literal)*) => {$(
        impl<E: Shadow> $crate::protocol::Field<{ $crate::protocol::key($variant) }, 0>
            for $shadow<E>
        {
            type Part = Self;
            const OFFSET: usize = 0;

            #[inline]
            fn part(&mut self) -> &mut Self {
                self
            }

            #[inline]
            fn cotangent(whole: &mut ()) -> &mut () {
                whole
            }
        }
    )*};
}
pub(crate) use variants_of_the_whole;
variants_of_the_whole!(Seq "Borrowed" "Owned");

macro_rules! tuple_fields {
    ($($part:ident $other:ident $index:tt)*) => {
        tuple_fields!(@ [$($part)*] [] $($part $index)*);
    };
    (@ [$($all:ident)*] [$($before:ident)*]) => {};
    (@ [$($all:ident)*] [$($before:ident)*] $part:ident $index:tt $($rest:tt)*) => {
        field!([$($all: Shadow),*] ($($all,)*), 0, $index, $part, 0 $(+ $before::WORDS)*, .$index);
        // The same field after `..`, by the number of those that follow it.
        field!([$($all: Shadow),*] ($($all,)*), key(".."),
            [$(stringify!($all)),*].len() as u64 - 1 - $index,
            $part, 0 $(+ $before::WORDS)*, .$index);
        tuple_fields!(@ [$($all)*] [$($before)* $part] $($rest)*);
    };
}
for_each_tuple!(tuple_fields);
