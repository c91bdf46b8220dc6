//! Norms, distances, and changes of length.

use super::common::*;
use super::operators::add_quotient;
use super::reductions::add_extreme;
use crate::rules::float::on_numbers;
use crate::rules::grid::Planes;

/// The norm of `a`, whose value is `length`.
fn norm_of<N: Number>(a: Planes<N>, length: f64) -> N {
    let mut squares = N::constant(0.0);
    if N::WORDS > 1 && length != 0.0 {
        a.layout()
            .for_each(|row, col| squares = squares + a.get(row, col) * a.get(row, col));
        return N::join(length, on_numbers::sqrt(squares).perturbation());
    }
    N::constant(length)
}

/// `out += norm(a)`, which is `length`. At the origin it has no derivative to give.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn add_norm<M: Mode>(out: Sink<M>, a: Operand<M>, length: f64) {
    if let Some(dest) = out.forward() {
        dest.add(0, 0, norm_of(a.numbers(out.ws), length));
    }
    if length != 0.0
        && !out
            .summing(a)
            .defer_small_weights(a.place, a, |entry| entry / length)
    {
        out.reverse_into(a.place, a, move |_, adjoints, seed, a| {
            let (seed, norm) = (seed.get(0, 0), norm_of(a, length));
            a.layout()
                .for_each(|row, col| adjoints.add(row, col, seed.select(a.get(row, col) / norm)));
        });
    }
}

/// The norm of `a`, as an intermediate.
pub(super) fn norm<'a, M: Mode>(ws: &'a Workspace, a: Operand<M>) -> Operand<'a, M> {
    let mut squares = 0.0;
    a.layout()
        .for_each(|row, col| squares += a.values.get(row, col).powi(2));
    Operand::computed(ws, (1, 1), |out| add_norm(out, a, squares.sqrt()))
}

pub(super) fn difference<'a, M: Mode>(
    ws: &'a Workspace,
    a: Operand<M>,
    b: Operand<M>,
) -> Operand<'a, M> {
    Operand::computed(ws, a.shape(), |out| {
        out.add_operand(1.0, a);
        out.add_operand(-1.0, b);
    })
}

/// `out += a / norm(a)`.
pub(super) fn add_direction<M: Mode>(out: Sink<M>, a: Operand<M>) {
    add_quotient(out, a, norm(out.ws, a));
}

/// `out += length * a / norm(a)`.
fn add_resized<M: Mode>(out: Sink<M>, a: Operand<M>, length: Operand<M>) {
    out.add_multiple(
        length,
        Operand::computed(out.ws, a.shape(), |unit| add_direction(unit, a)),
    );
}

fn add_lp_norm<M: Mode>(out: Sink<M>, a: Operand<M>, p: i32, value: f64) {
    if value == 0.0 {
        return;
    }
    let (ws, power, root) = (out.ws, [f64::from(p)], [f64::from(p).recip()]);
    let (power, root) = (
        Operand::constant(Values::column_of(&power)),
        Operand::constant(Values::column_of(&root)),
    );
    let sizes = Operand::computed(ws, a.shape(), |sizes| sizes.add_mapped::<rule::abs, 1>([a]));
    // An even power is smooth at zero, which `abs` would hide from the second derivative.
    let bases = if p % 2 == 0 { a } else { sizes };
    let total = Operand::computed(ws, (1, 1), |total| {
        total
            .summing(a)
            .add_mapped::<rule::powi, 2>([bases, power.repeated(a.shape())]);
    });
    out.add_mapped::<rule::powf, 2>([total, root]);
}

reading_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>] NormRules for Matrix<T, R, C, S> {
        fn norm_squared(a) -> scalar T { |out| out.summing(a).add_squares(1.0, a) }
        fn magnitude_squared(a) -> scalar T { |out| out.summing(a).add_squares(1.0, a) }
        fn norm(a) -> scalar T { |out, y| add_norm(out, a, y.wide()) }
        fn magnitude(a) -> scalar T { |out, y| add_norm(out, a, y.wide()) }
        fn lp_norm(a, p: i32 as plain) -> scalar T { |out, y| add_lp_norm(out, a, p, y.wide()) }
        fn metric_distance[R2: Dim, C2: Dim](a, b: &Matrix<T, R2, C2, impl Storage<T, R2, C2>> as matrix) -> scalar T
        where [ShapeConstraint: SameNumberOfRows<R, R2> + SameNumberOfColumns<C, C2>] {
            |out, y| add_norm(out, difference(out.ws, a, b), y.wide())
        }
        fn normalize(a) -> matrix OMatrix<T, R, C> where [DefaultAllocator: Allocator<R, C>] {
            |out| add_direction(out, a)
        }
        fn cap_magnitude(a, max: T as scalar) -> matrix OMatrix<T, R, C> where [DefaultAllocator: Allocator<R, C>] {
            |out| if norm(out.ws, a).scalar() > max.scalar() { add_resized(out, a, max) } else { out.add(1.0, a.place) }
        }
        fn angle[R2: Dim, C2: Dim](a, b: &Matrix<T, R2, C2, impl Storage<T, R2, C2>> as matrix) -> scalar T
        where [ShapeConstraint: DimEq<R, R2> + DimEq<C, C2>] {
            |out| add_angle(out, a, b)
        }
    }
}

/// Twice the arctangent of the diagonals of the unit rhombus, which stays exact near 0 and pi.
fn add_angle<M: Mode>(out: Sink<M>, a: Operand<M>, b: Operand<M>) {
    let ws = out.ws;
    if norm(ws, a).scalar() == 0.0 || norm(ws, b).scalar() == 0.0 {
        return;
    }
    let [a, b] =
        [a, b].map(|side| Operand::computed(ws, side.shape(), |unit| add_direction(unit, side)));
    let sum = Operand::computed(ws, a.shape(), |sum| {
        [a, b]
            .into_iter()
            .for_each(|unit| sum.add_operand(1.0, unit))
    });
    let diagonals = [norm(ws, difference(ws, a, b)), norm(ws, sum)];
    out.add_operand(
        2.0,
        Operand::computed(ws, (1, 1), |half| {
            half.add_mapped::<rule::atan2, 2>(diagonals)
        }),
    );
}

updating_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: StorageMut<T, R, C>] NormUpdates for Matrix<T, R, C, S> {
        fn set_magnitude(length: T as scalar) { |out, old| out.replace(|new| add_resized(new, old, length)) }
        fn try_set_magnitude(length: T as scalar, least: T as scalar) {
            |out, old| if norm(out.ws, old).scalar() > least.scalar() {
                out.replace(|new| add_resized(new, old, length));
            }
        }
    }
}

/// The statements that divide `value` by its norm in place. Returns the slot of the norm.
pub(super) fn normalized<M: Mode>(
    ws: &Workspace,
    target: Target<M>,
    value: &impl Dense,
) -> At<Real<M>> {
    let mut slot = At::CONSTANT;
    target.update(ws, value, false, |out, old| {
        let length = norm(ws, old);
        out.replace(|new| add_quotient(new, old, length));
        slot = length.place.at(0, 0);
    });
    slot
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

    /// The largest sum of absolute values in a column.
    fn one_norm<M: Mode>(
        &self,
        call: Call<M, (Grid<M>,)>,
    ) -> (T, Real<M>, ReplayFrom<Real<M>, ((),)>) {
        let a = call.shadows.0.with(self);
        Replay::begin(&call.cx).scalar(&call.cx, self.one_norm(), a.varies(), |out| {
            let sums = Operand::computed(out.ws, (1, a.cols()), |sums| {
                sums.summing(a).add_mapped::<rule::abs, 1>([a])
            });
            let largest =
                (0..a.cols()).fold(0.0, |largest, col| sums.values.get(0, col).max(largest));
            add_extreme(out, sums, largest, |sum| sum);
        })
    }
}
