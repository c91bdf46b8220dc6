//! Inverses, determinants, triangular solves, powers and the exponential of a square matrix.

use na::{DMatrix, DimMin, SquareMatrix};

use super::blas::product_of;
use super::common::*;
use super::determinant::add_determinant;
use crate::rules::grid::{Explicit, Inverse, LuRule, Planes, System, Triangle};

pub mod prelude {
    pub use super::{
        InverseRules as _, PowerRules as _, SquareRules as _, TriangularSolves as _,
        TriangularSolvesMut as _, UncheckedSolves as _,
    };
}

/// A matrix as a system, by an LU factorisation made here.
pub(super) fn lu_system<M: Mode>(ws: &Workspace, a: Operand<M>) -> System<M, LuRule> {
    let lu = DMatrix::from_fn(a.rows(), a.cols(), |row, col| a.values.get(row, col)).lu();
    super::triangular::system_of_lu(ws, Operand::new(a.place, lu.__values()), &lu)
}

/// The rule of a solve that overwrites `b`, which `solve` does. It says whether it succeeded; what
/// a failure leaves in `b` is no solution, and has no derivative.
pub(super) fn solve_in_place<M: Mode, B: Dense, I: Inverse>(
    ws: &Workspace,
    (target, b): (Target<M>, &mut B),
    (varies, system): (bool, impl FnOnce() -> System<M, I>),
    solve: impl FnOnce(&mut B) -> bool,
) -> bool {
    let old = Operand::new(target.0.peek(ws).place(b.__values().shape()), b.__values()).kept(ws);
    let is_solved = solve(b);
    target.update(ws, b, varies, |out, solution| match is_solved {
        true => out.replace(|new| system().add_solution(new, old, Some(solution.values))),
        false => out.clear(),
    });
    is_solved
}

fn triangle<M: Mode>(ws: &Workspace, a: Operand<M>) -> System<M, Triangle> {
    System::new(ws, a.place, a, Triangle)
}

macro_rules! triangular_solves {
    ($($name:ident $in_place:ident $unchecked:ident = |$a:ident| $triangle:expr;)*) => {
        optional_rules! {
            impl[T: Entry, D: Dim, S: Storage<T, D, D>] TriangularSolves for SquareMatrix<T, D, S> {$(
                fn $name[R: Dim, C: Dim](&self as $a, b: &Matrix<T, R, C, impl Storage<T, R, C>> as matrix) -> OMatrix<T, R, C>
                where [DefaultAllocator: Allocator<R, C>, ShapeConstraint: SameNumberOfRows<R, D>] {
                    |out, x| triangle(out.ws, $triangle).add_solution(out, b, Some(x))
                }
            )*}
        }

        reading_rules! {
            impl[T: Entry, D: Dim, S: Storage<T, D, D>] UncheckedSolves for SquareMatrix<T, D, S> {$(
                fn $unchecked[R: Dim, C: Dim]($a, b: &Matrix<T, R, C, impl Storage<T, R, C>> as matrix) -> matrix OMatrix<T, R, C>
                where [DefaultAllocator: Allocator<R, C>, ShapeConstraint: SameNumberOfRows<R, D>] {
                    |out| triangle(out.ws, $triangle).add_solution(out, b, None)
                }
            )*}
        }

        #[rules(TriangularSolvesMut)]
        impl<T: Entry, D: Dim, S: Storage<T, D, D>> SquareMatrix<T, D, S> {$(
            fn $in_place<R: Dim, C: Dim, M: Mode>(
                &self,
                b: &mut Matrix<T, R, C, impl StorageMut<T, R, C>>,
                call: Call<M, (Grid<M>, Target<M>)>,
            ) -> (bool, Inert, Replay<((), ())>)
            where
                ShapeConstraint: SameNumberOfRows<R, D>,
            {
                let (ws, replay, $a) = (&*call.cx, Replay::begin(&call.cx), call.shadows.0.with(&self));
                let system = ($a.varies(), || triangle(ws, $triangle));
                (solve_in_place(ws, (call.shadows.1, b), system, |b| self.$in_place(b)), Inert::CONSTANT, replay)
            }
        )*}
    };
}

triangular_solves! {
    solve_lower_triangular solve_lower_triangular_mut solve_lower_triangular_unchecked = |a| a.within(Band::LOWER);
    solve_upper_triangular solve_upper_triangular_mut solve_upper_triangular_unchecked = |a| a.within(Band::UPPER);
    tr_solve_lower_triangular tr_solve_lower_triangular_mut tr_solve_lower_triangular_unchecked
        = |a| a.within(Band::LOWER).transposed();
    tr_solve_upper_triangular tr_solve_upper_triangular_mut tr_solve_upper_triangular_unchecked
        = |a| a.within(Band::UPPER).transposed();
    ad_solve_lower_triangular ad_solve_lower_triangular_mut ad_solve_lower_triangular_unchecked
        = |a| a.within(Band::LOWER).transposed();
    ad_solve_upper_triangular ad_solve_upper_triangular_mut ad_solve_upper_triangular_unchecked
        = |a| a.within(Band::UPPER).transposed();
}

/// `out += inverse(matrix)`, whose value is known.
pub(super) fn add_inverse<M: Mode>(out: Sink<M>, matrix: Place<M>, inverse: Values) {
    System::new(out.ws, matrix, Operand::constant(inverse), Explicit)
        .add_inverse(out, Some(inverse));
}

#[rules(InverseRules)]
impl<T: Entry, D: Dim, S: Storage<T, D, D>> SquareMatrix<T, D, S>
where
    DefaultAllocator: Allocator<D, D>,
{
    fn try_inverse<M: Mode>(
        self,
        call: Call<M, (Grid<M>,)>,
    ) -> (
        Option<OMatrix<T, D, D>>,
        Outcome<Grid<M>>,
        Replay<((),), ((), ())>,
    ) {
        let matrix = call.shadows.0.place(self.shape());
        Replay::optional(
            &call.cx,
            self.try_inverse(),
            matrix.varies(),
            |out, inverse| add_inverse(out, matrix, inverse),
        )
    }

    fn try_inverse_mut<M: Mode>(
        &mut self,
        call: Call<M, (Target<M>,)>,
    ) -> (bool, Inert, Replay<((),)>)
    where
        S: StorageMut<T, D, D>,
    {
        let (replay, before) = (Replay::begin(&call.cx), self.clone_owned());
        let is_inverted = self.try_inverse_mut();
        let is_untouched = !is_inverted && before == *self;
        call.shadows
            .0
            .update(&call.cx, self, false, |out, inverse| match is_inverted {
                true => out.replace(|new| add_inverse(new, out.place, inverse.values)),
                false if is_untouched => {}
                false => out.clear(),
            });
        (is_inverted, Inert::CONSTANT, replay)
    }
}

fn add_power<'a, M: Mode>(out: Sink<'a, M>, a: Operand<'a, M>, exponent: u32) {
    let Some(top) = exponent.checked_ilog2() else {
        return;
    };
    let (ws, a) = (out.ws, a.kept(out.ws));
    let power = (0..top).rev().fold(a, |power, bit| {
        let square = product_of(ws, power, power);
        if exponent >> bit & 1 == 1 {
            product_of(ws, square, a)
        } else {
            square
        }
    });
    out.add(1.0, power.place);
}

/// Halves the matrix until its norm is at most a half, where sixteen terms of the series give the
/// derivative to rounding, and squares the result as often. The terms are grouped in fours, which
/// takes six products.
fn add_exponential<M: Mode>(out: Sink<M>, a: Operand<M>) {
    let (ws, shape) = (out.ws, a.shape());
    let column_sum = |col| {
        (0..a.rows())
            .map(|row| a.values.get(row, col).abs())
            .sum::<f64>()
    };
    let norm = (0..a.cols()).map(column_sum).fold(0.0, f64::max);
    let halvings = (norm.log2() + 1.0)
        .ceil()
        .clamp(0.0, f64::from(f64::MAX_EXP)) as i32;

    let identity = Operand::constant(Values::Double(
        Planes::<f64>::identity(ws, a.rows()).value(),
    ));
    let small = Operand::computed(ws, shape, |small| {
        small.add_operand(0.5_f64.powi(halvings), a)
    });
    let square = product_of(ws, small, small);
    let (powers, fourth) = (
        [identity, small, square, product_of(ws, square, small)],
        product_of(ws, square, square),
    );
    let group = |first: u32, later: Option<Operand<M>>| {
        Operand::computed(ws, shape, |sum| {
            later
                .into_iter()
                .for_each(|later| sum.add_product(1.0, fourth, later));
            for (degree, power) in (first..).zip(powers) {
                sum.add_operand((1..=degree).map(f64::from).product::<f64>().recip(), power);
            }
        })
    };
    let series = [8, 4, 0]
        .into_iter()
        .fold(group(12, None), |later, first| group(first, Some(later)));
    out.add(
        1.0,
        (0..halvings)
            .fold(series, |power, _| product_of(ws, power, power))
            .place,
    );
}

reading_rules! {
    impl[T: Entry, D: DimMin<D, Output = D>, S: Storage<T, D, D>] SquareRules for SquareMatrix<T, D, S>
    where [DefaultAllocator: Allocator<D, D> + Allocator<D>] {
        fn determinant(a) -> scalar T { |out| add_determinant(out, a) }
    }
}

reading_rules! {
    impl[T: Entry, D: DimMin<D, Output = D>] PowerRules for OMatrix<T, D, D>
    where [DefaultAllocator: Allocator<D, D> + Allocator<D>] {
        fn exp(a) -> matrix OMatrix<T, D, D> { |out| add_exponential(out, a) }
        fn pow(a, exponent: u32 as plain) -> matrix OMatrix<T, D, D> { |out| add_power(out, a, exponent) }
    }
}
