//! `std::mem`.

use super::support::*;

/// Two slots whose values change places.
#[derive(Clone, Copy)]
pub struct Swapped<S>(pub At<S>, pub At<S>);

impl<S: Shadow> Swapped<S> {
    #[inline]
    pub fn within(seq: Seq<S>, a: usize, b: usize, ws: &Workspace) -> Self {
        let swapped = Self(seq.at(a), seq.at(b));
        if !seq.is_null() {
            swapped.exchange_shadows(ws);
        }
        swapped
    }

    #[inline]
    #[track_caller]
    pub fn exchange_shadows(self, ws: &Workspace) {
        let (a, b) = (self.0.get(ws), self.1.get(ws));
        self.0.set(b, ws);
        self.1.set(a, ws);
    }
}

impl<S: Shadow> Pullback for Swapped<S> {
    type Seed = ();
    type Inputs = ();

    #[inline]
    fn pull(self, ws: &Workspace, (): ()) {
        let (a, b) = (self.0.withdraw(ws), self.1.withdraw(ws));
        self.0.deposit(b, ws);
        self.1.deposit(a, ws);
    }
}

/// The reverse of moving a value out and leaving a constant.
pub type Taken<S> = ToReceiver<Then<Nothing<Cot<S>, ()>, Replaced<S>>, 1>;

#[inline]
pub fn take<S: Shadow>(slot: At<S>, ws: &Workspace) -> (S, Taken<S>) {
    let (old, replaced) = slot.vacate(ws);
    (old, ToReceiver(Then(Nothing::NEW, replaced)))
}

#[rules(from("core::mem::"))]
impl Free {
    fn swap<T, M: Mode, S: Shadow>(
        a: &mut T,
        b: &mut T,
        call: Call<M, (Raw<Mut<S>>, Mut<S>)>,
    ) -> ((), Inert, ToReceiver<Swapped<S>, 2>) {
        std::mem::swap(a, b);
        let swapped = Swapped(call.shadows.0.0.place(), call.shadows.1.place());
        swapped.exchange_shadows(&call.cx);
        ((), Inert::CONSTANT, ToReceiver(swapped))
    }

    fn replace<T, M: Mode, S: Shadow>(
        place: &mut T,
        value: T,
        call: Call<M, (Raw<Mut<S>>, S)>,
    ) -> (T, S, ToLast<Replaced<S>, 2>) {
        let (old, replaced) = call.shadows.0.0.place().replace(call.shadows.1, &call.cx);
        (std::mem::replace(place, value), old, ToLast(replaced))
    }

    fn take<T: Default, M: Mode, S: Shadow>(
        place: &mut T,
        call: Call<M, (Raw<Mut<S>>,)>,
    ) -> (T, S, Taken<S>) {
        let (old, taken) = take(call.shadows.0.0.place(), &call.cx);
        (std::mem::take(place), old, taken)
    }

    fn drop<T, M: Mode>(value: T, _: Call<M, (Ignored,)>) -> ((), Inert, Outer<(), 1>) {
        (drop(value), Inert::CONSTANT, no_flow())
    }

    fn size_of_val<T: ?Sized, M: Mode>(
        value: &T,
        _: Call<M, (Ignored,)>,
    ) -> (usize, Inert, Outer<(), 1>) {
        (size_of_val(value), Inert::CONSTANT, no_flow())
    }
}
