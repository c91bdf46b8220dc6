//! The Cholesky factorisation, whose shadow is as for the [other
//! factorisations](super::triangular).

use na::Cholesky;

use super::common::*;
use super::rearrange::owned;
use crate::rules::grid::{CholeskyRule, System, factored};

type Optional<M> = Outcome<Grid<M>>;

#[rules(CholeskyOf)]
impl<T: Entry, D: Dim, S: Storage<T, D, D>> Matrix<T, D, D, S>
where
    DefaultAllocator: Allocator<D, D>,
{
    fn cholesky<M: Mode>(
        self,
        call: Call<M, (Grid<M>,)>,
    ) -> (Option<Cholesky<T, D>>, Optional<M>, Replay<((),), ((), ())>) {
        let replay = Replay::begin(&call.cx);
        let (matrix, grid) = owned(&call.cx, call.shadows.0, self);
        (matrix.cholesky(), Outcome::success(grid), replay)
    }
}

fn cholesky_system<M: Mode>(ws: &Workspace, a: Operand<M>) -> System<M, CholeskyRule> {
    System::symmetric(ws, a.place, a.within(Band::LOWER), CholeskyRule)
}

fn add_lower_factor<M: Mode>(out: Sink<M>, a: Operand<M>) {
    let [l] = factored(
        out.ws,
        a.place,
        CholeskyRule,
        [a.values.within(Band::LOWER)],
    );
    out.add(1.0, l.place.within(Band::LOWER));
}

/// The factor, with the matrix's own entries left above the diagonal.
fn add_dirty_factor<M: Mode>(out: Sink<M>, a: Operand<M>) {
    add_lower_factor(out, a);
    out.add(1.0, a.place.within(Band::above(1)));
}

reading_rules! {
    impl[T: Entry, D: Dim] CholeskyRules
        for Cholesky<T, D> where [DefaultAllocator: Allocator<D, D>] {
        fn l(a) -> matrix OMatrix<T, D, D> { |out| add_lower_factor(out, a) }
        fn l_dirty(a) -> matrix &OMatrix<T, D, D> { |out| add_dirty_factor(out, a) }
        fn inverse(a) -> matrix OMatrix<T, D, D> {
            |out| cholesky_system(out.ws, a).add_inverse(out, None)
        }
        fn ln_determinant(a) -> scalar T {
            |out| cholesky_system(out.ws, a).add_ln_determinant(out)
        }
        fn determinant(a) -> scalar T {
            |out, y| {
                let logarithm = Operand::computed(
                    out.ws, (1, 1), |ln| cholesky_system(out.ws, a).add_ln_determinant(ln)
                );
                out.add_operand(
                    y.wide(),
                    Operand::computed(
                        out.ws, (1, 1), |ratio| ratio.add_mapped::<rule::exp, 1>([logarithm])
                    )
                );
            }
        }
        fn solve[R: Dim, C: Dim](
            a, b: &Matrix<T, R, C, impl Storage<T, R, C>> as matrix
        ) -> matrix OMatrix<T, R, C>
        where [DefaultAllocator: Allocator<R, C>, ShapeConstraint: SameNumberOfRows<R, D>] {
            |out| cholesky_system(out.ws, a).add_solution(out, b, None)
        }
    }
}

updating_rules! {
    impl[T: Entry, D: Dim] CholeskyUpdates
        for Cholesky<T, D> where [DefaultAllocator: Allocator<D, D>] {
        fn rank_one_update[R: Dim](
            x: &Vector<T, R, impl Storage<T, R>> as matrix, sigma: T as scalar
        )
        where [DefaultAllocator: Allocator<R>, ShapeConstraint: SameNumberOfRows<R, D>] {
            |out, _| out.within(Band::LOWER).add_scaled_product(sigma, x, x.transposed())
        }
    }
}

#[rules(CholeskyParts)]
impl<T: Entry, D: Dim> Cholesky<T, D>
where
    DefaultAllocator: Allocator<D, D>,
{
    fn new<M: Mode>(
        matrix: OMatrix<T, D, D>,
        call: Call<M, (Grid<M>,)>,
    ) -> (Option<Self>, Optional<M>, Nothing<((), ()), ((),)>) {
        (
            Self::new(matrix),
            Outcome::success(call.shadows.0.with_lasting(false)),
            Nothing::NEW,
        )
    }

    fn new_unchecked<M: Mode>(
        matrix: OMatrix<T, D, D>,
        call: Call<M, (Grid<M>,)>,
    ) -> (Self, Grid<M>, Nothing<(), ((),)>) {
        (
            Self::new_unchecked(matrix),
            call.shadows.0.with_lasting(false),
            Nothing::NEW,
        )
    }

    fn unpack<M: Mode>(
        self,
        call: Call<M, (Grid<M>,)>,
    ) -> (OMatrix<T, D, D>, Grid<M>, Replay<((),)>) {
        self._derivative_of_l(call)
    }

    fn unpack_dirty<M: Mode>(
        self,
        call: Call<M, (Grid<M>,)>,
    ) -> (OMatrix<T, D, D>, Grid<M>, Replay<((),)>) {
        let (_, grid, replay) = self._derivative_of_l_dirty(call);
        (self.unpack_dirty(), grid, replay)
    }

    fn solve_mut<R: Dim, C: Dim, M: Mode>(
        &self,
        b: &mut Matrix<T, R, C, impl StorageMut<T, R, C>>,
        call: Call<M, (Grid<M>, Target<M>)>,
    ) -> ((), (), Replay<((), ())>)
    where
        ShapeConstraint: SameNumberOfRows<R, D>,
    {
        let (ws, replay, a) = (
            &*call.cx,
            Replay::begin(&call.cx),
            call.shadows.0.with(&self),
        );
        solve_in_place(
            ws,
            (call.shadows.1, b),
            (a.varies(), || cholesky_system(ws, a)),
            |b| {
                self.solve_mut(b);
                true
            },
        );
        ((), (), replay)
    }
}
