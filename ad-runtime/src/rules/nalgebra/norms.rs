//! Norms, distances, and changes of length.

use super::common::*;

reading_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>] NormRules for Matrix<T, R, C, S> {
        fn lp_norm(a, p: i32 as plain) -> scalar T { |out, y| add_lp_norm(out, a, p, y.wide()) }
        fn cap_magnitude(a, max: T as scalar) -> matrix OMatrix<T, R, C> where [DefaultAllocator: Allocator<R, C>] {
            |out| if norm(out.ws, a).scalar() > max.scalar() { add_with_length(out, a, max) } else { out.add(1.0, a.place) }
        }
        fn angle[R2: Dim, C2: Dim](a, b: &Matrix<T, R2, C2, impl Storage<T, R2, C2>> as matrix) -> scalar T
        where [ShapeConstraint: DimEq<R, R2> + DimEq<C, C2>] {
            |out| add_angle(out, a, b)
        }
    }
}

updating_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: StorageMut<T, R, C>] NormUpdates for Matrix<T, R, C, S> {
        fn set_magnitude(length: T as scalar) { |out, old| out.replace(|new| add_with_length(new, old, length)) }
        fn try_set_magnitude(length: T as scalar, least: T as scalar) {
            |out, old| if norm(out.ws, old).scalar() > least.scalar() {
                out.replace(|new| add_with_length(new, old, length));
            }
        }
    }
}

#[rules(NormSpecialCases)]
impl<T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> {
    fn try_normalize<M: Mode>(
        &self,
        least: T,
        call: Call<M, (Grid<M>, Ignored)>,
    ) -> (
        Option<OMatrix<T, R, C>>,
        Outcome<Grid<M>>,
        Replay<((), ()), ((), ())>,
    )
    where
        DefaultAllocator: Allocator<R, C>,
    {
        let a = call.shadows.0.with(self);
        Replay::optional(&call.cx, self.try_normalize(least), a.varies(), |out, _| {
            add_direction(out, a)
        })
    }

    fn normalize_mut<M: Mode>(
        &mut self,
        call: Call<M, (Target<M>,)>,
    ) -> (T, Real<M>, ReplayFrom<Real<M>, ((),)>)
    where
        S: StorageMut<T, R, C>,
    {
        let replay = Replay::begin(&call.cx);
        let length = normalized(&call.cx, call.shadows.0, self);
        replay.reading(&call.cx, self.normalize_mut(), length)
    }
}
