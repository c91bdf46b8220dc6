//! Cholesky, LU and QR.
//!
//! The shadow of each is that of the matrix it was made from, so an operand has the factors as its
//! values and the matrix's slots as its place. Only a call that asks for a factor pays for its
//! derivative.

use na::{Cholesky, DimMin, DimMinimum, LU, QR};

use super::common::*;
use super::rearrange::owned;
use crate::kernels;
use crate::rules::grid::{CholeskyRule, LuRule, PlanesMut, QrRule, System, factored, scratch};
use crate::shadow::Shadowed;

pub mod prelude {
    pub use super::{
        CholeskyOf as _, CholeskyParts as _, CholeskyRules as _, FactorsOf as _, LuInPlace as _,
        LuQueries as _, LuRules as _, LuSolves as _, QrInPlace as _, QrParts as _, QrQueries as _,
        QrRules as _, QrSolves as _,
    };
}

macro_rules! holds_factors {
    ($([$($generics:tt)*] $type:ty where [$($bounds:tt)*] = $factors:ident;)*) => {$(
        impl<T: Entry, $($generics)*> Dense for $type where $($bounds)* {
            fn __values(&self) -> Values<'_> {
                self.$factors().__values()
            }

            fn __keeping(&self) -> Keeping {
                self.$factors().__keeping()
            }
        }

        impl<T: Entry, $($generics)*, M: Mode> Shadowed<M> for $type where $($bounds)* {
            type Shadow = Grid<M>;
        }
    )*};
}

holds_factors! {
    [D: Dim] Cholesky<T, D> where [DefaultAllocator: Allocator<D, D>] = l_dirty;
    [R: DimMin<C>, C: Dim] LU<T, R, C> where [DefaultAllocator: Allocator<R, C> + Allocator<DimMinimum<R, C>>] = lu_internal;
    [R: DimMin<C>, C: Dim] QR<T, R, C>
        where [DefaultAllocator: Allocator<R, C> + Allocator<R> + Allocator<DimMinimum<R, C>>] = qr_internal;
}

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

#[rules(FactorsOf)]
impl<T: Entry, R: DimMin<C>, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S>
where
    DefaultAllocator: Allocator<R, C> + Allocator<DimMinimum<R, C>>,
{
    fn lu<M: Mode>(self, call: Call<M, (Grid<M>,)>) -> (LU<T, R, C>, Grid<M>, Replay<((),)>) {
        let replay = Replay::begin(&call.cx);
        let (matrix, grid) = owned(&call.cx, call.shadows.0, self);
        (matrix.lu(), grid, replay)
    }

    fn qr<M: Mode>(self, call: Call<M, (Grid<M>,)>) -> (QR<T, R, C>, Grid<M>, Replay<((),)>)
    where
        DefaultAllocator: Allocator<R>,
    {
        let replay = Replay::begin(&call.cx);
        let (matrix, grid) = owned(&call.cx, call.shadows.0, self);
        (matrix.qr(), grid, replay)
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
    impl[T: Entry, D: Dim] CholeskyRules for Cholesky<T, D> where [DefaultAllocator: Allocator<D, D>] {
        fn l(a) -> matrix OMatrix<T, D, D> { |out| add_lower_factor(out, a) }
        fn l_dirty(a) -> matrix &OMatrix<T, D, D> { |out| add_dirty_factor(out, a) }
        fn inverse(a) -> matrix OMatrix<T, D, D> { |out| cholesky_system(out.ws, a).add_inverse(out, None) }
        fn ln_determinant(a) -> scalar T { |out| cholesky_system(out.ws, a).add_ln_determinant(out) }
        fn determinant(a) -> scalar T {
            |out, y| {
                let logarithm = Operand::computed(out.ws, (1, 1), |ln| cholesky_system(out.ws, a).add_ln_determinant(ln));
                out.add_operand(y.wide(), Operand::computed(out.ws, (1, 1), |ratio| ratio.add_mapped::<rule::exp, 1>([logarithm])));
            }
        }
        fn solve[R: Dim, C: Dim](a, b: &Matrix<T, R, C, impl Storage<T, R, C>> as matrix) -> matrix OMatrix<T, R, C>
        where [DefaultAllocator: Allocator<R, C>, ShapeConstraint: SameNumberOfRows<R, D>] {
            |out| cholesky_system(out.ws, a).add_solution(out, b, None)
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
        self.__ad_l(call)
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

fn rule_of_lu<T: Entry, D: DimMin<D, Output = D>>(ws: &Workspace, lu: &LU<T, D, D>) -> LuRule
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
{
    let size = lu.lu_internal().shape_generic().0;
    let mut rows = OVector::<usize, D>::from_fn_generic(size, U1::name(), |row, _| row);
    lu.p().permute_rows(&mut rows);
    let order = PlanesMut::zeros(ws, rows.shape());
    order.set_each(|row, _| rows[row] as f64);
    LuRule {
        order: order.saved(),
    }
}

pub fn system_of_lu<T: Entry, D: DimMin<D, Output = D>, M: Mode>(
    ws: &Workspace,
    a: Operand<M>,
    lu: &LU<T, D, D>,
) -> System<M, LuRule>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
{
    System::new(ws, a.place, a, rule_of_lu(ws, lu))
}

fn add_lu_factor<M: Mode>(out: Sink<M>, a: Operand<M>, rule: LuRule, band: Band) {
    let [both] = factored(out.ws, a.place, rule, [a.values]);
    out.add(1.0, both.place.within(band));
}

reading_rules! {
    impl[T: Entry, D: DimMin<D, Output = D>] LuRules for LU<T, D, D> where [DefaultAllocator: Allocator<D, D> + Allocator<D>] {
        fn l(a = lu) -> matrix OMatrix<T, D, D> { |out| add_lu_factor(out, a, rule_of_lu(out.ws, lu), Band::below(1)) }
        fn u(a = lu) -> matrix OMatrix<T, D, D> { |out| add_lu_factor(out, a, rule_of_lu(out.ws, lu), Band::UPPER) }
        fn determinant(a = lu) -> scalar T {
            |out| {
                let mut matrix = lu.l() * lu.u();
                lu.p().inv_permute_rows(&mut matrix);
                add_determinant(out, Operand::new(a.place, matrix.__values()));
            }
        }
    }
}

fn system_of_qr<T: Entry, D: DimMin<D, Output = D>, M: Mode>(
    ws: &Workspace,
    a: Operand<M>,
    qr: &QR<T, D, D>,
) -> System<M, QrRule>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
{
    let (size, factors) = (a.rows(), scratch(ws, (a.rows(), 2 * a.rows()), 1));
    kernels::assign(factors.column_range(0..size), qr.q().__values().wide(ws));
    kernels::assign(
        factors.column_range(size..2 * size),
        qr.r().__values().wide(ws),
    );
    System::new(
        ws,
        a.place,
        Operand::constant(Values::Double(factors.view())),
        QrRule,
    )
}

/// The rules that the square forms of LU and QR share.
macro_rules! solvers {
    ($($type:ident $system:ident $solves:ident $in_place:ident $queries:ident;)*) => {$(
        optional_rules! {
            impl[T: Entry, D: DimMin<D, Output = D>] $solves for $type<T, D, D>
            where [DefaultAllocator: Allocator<D, D> + Allocator<D>] {
                fn solve[R: Dim, C: Dim](&self as a = factors, b: &Matrix<T, R, C, impl Storage<T, R, C>> as matrix)
                -> OMatrix<T, R, C> where [DefaultAllocator: Allocator<R, C>, ShapeConstraint: SameNumberOfRows<R, D>] {
                    |out, x| $system(out.ws, a, factors).add_solution(out, b, Some(x))
                }
                fn try_inverse(&self as a) -> OMatrix<T, D, D> { |out, x| add_inverse(out, a.place, x) }
            }
        }

        #[rules($in_place)]
        impl<T: Entry, D: DimMin<D, Output = D>> $type<T, D, D>
        where
            DefaultAllocator: Allocator<D, D> + Allocator<D>,
        {
            fn solve_mut<R: Dim, C: Dim, M: Mode>(
                &self,
                b: &mut Matrix<T, R, C, impl StorageMut<T, R, C>>,
                call: Call<M, (Grid<M>, Target<M>)>,
            ) -> (bool, Inert, Replay<((), ())>)
            where
                ShapeConstraint: SameNumberOfRows<R, D>,
            {
                let (ws, replay, a) = (&*call.cx, Replay::begin(&call.cx), call.shadows.0.with(&self));
                let system = (a.varies(), || $system(ws, a, self));
                (solve_in_place(ws, (call.shadows.1, b), system, |b| self.solve_mut(b)), Inert::CONSTANT, replay)
            }
        }

        #[rules]
        impl<T: Entry, R: DimMin<C>, C: Dim> $type<T, R, C>
        where
            DefaultAllocator: Allocator<R, C> + Allocator<R> + Allocator<DimMinimum<R, C>>,
        {
            fn new<M: Mode>(matrix: OMatrix<T, R, C>, call: Call<M, (Grid<M>,)>) -> (Self, Grid<M>, Nothing<(), ((),)>) {
                (Self::new(matrix), call.shadows.0.with_lasting(false), Nothing::NEW)
            }
        }

        constant_rules! {
            impl[T: Entry, D: DimMin<D, Output = D>] $queries for $type<T, D, D>
            where [DefaultAllocator: Allocator<D, D> + Allocator<D>] {
                fn is_invertible() -> bool;
            }
        }
    )*};
}

solvers! {
    LU system_of_lu LuSolves LuInPlace LuQueries;
    QR system_of_qr QrSolves QrInPlace QrQueries;
}

/// The places of `q` and `r`. The columns of a wide matrix beyond the square only turn with `q`.
fn qr_factors<M: Mode>(ws: &Workspace, matrix: Place<M>, q: Values, r: Values) -> [Place<M>; 2] {
    let (square, beyond) = (0..r.rows(), r.rows()..r.cols());
    let [q, left] = factored(
        ws,
        matrix.column_range(square.clone()),
        QrRule,
        [q, r.column_range(square)],
    );
    let rest = product_of(
        ws,
        Operand::<M>::constant(q.values),
        Operand::constant(r.column_range(beyond.clone())),
    );
    let whole = Sink::new(ws, Place::fresh(ws, r.shape()));
    add_corner(whole.within(Band::UPPER), left.place);
    whole.column_range(beyond.clone()).add_product(
        1.0,
        q.transposed(),
        Operand::new(matrix.column_range(beyond), rest.values),
    );
    [q.place, whole.place]
}

reading_rules! {
    impl[T: Entry, R: DimMin<C>, C: Dim] QrRules for QR<T, R, C> where [
        DefaultAllocator: Allocator<R, C> + Allocator<R> + Allocator<DimMinimum<R, C>>
            + Allocator<R, DimMinimum<R, C>> + Allocator<DimMinimum<R, C>, C>
    ] {
        fn q(a = qr) -> matrix OMatrix<T, R, DimMinimum<R, C>> {
            |out| out.add(1.0, qr_factors(out.ws, a.place, qr.q().__values(), qr.r().__values())[0])
        }
        fn r(a = qr) -> matrix OMatrix<T, DimMinimum<R, C>, C> {
            |out| out.add(1.0, qr_factors(out.ws, a.place, qr.q().__values(), qr.r().__values())[1])
        }
    }
}

#[rules(QrParts)]
impl<T: Entry, R: DimMin<C>, C: Dim> QR<T, R, C>
where
    DefaultAllocator: Allocator<R, C>
        + Allocator<R>
        + Allocator<DimMinimum<R, C>>
        + Allocator<R, DimMinimum<R, C>>
        + Allocator<DimMinimum<R, C>, C>,
{
    fn unpack<M: Mode>(
        self,
        call: Call<M, (Grid<M>,)>,
    ) -> (
        (
            OMatrix<T, R, DimMinimum<R, C>>,
            OMatrix<T, DimMinimum<R, C>, C>,
        ),
        (Grid<M>, Grid<M>),
        Replay<((),), ((), ())>,
    ) {
        let (replay, q, r) = (Replay::begin(&call.cx), self.q(), self.r());
        let places = qr_factors(
            &call.cx,
            call.shadows.0.with(&self).place,
            q.__values(),
            r.__values(),
        );
        let grids = (
            Grid::new(places[0], q.__keeping()),
            Grid::new(places[1], r.__keeping()),
        );
        ((q, r), grids, replay)
    }

    fn unpack_r<M: Mode>(
        self,
        call: Call<M, (Grid<M>,)>,
    ) -> (OMatrix<T, DimMinimum<R, C>, C>, Grid<M>, Replay<((),)>) {
        self.__ad_r(call)
    }
}
