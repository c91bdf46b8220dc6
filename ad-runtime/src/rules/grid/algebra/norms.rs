//! Norms, differences and quotients.

use crate::kernels::Strided;
use crate::number::{Mode, Number};
use crate::rules::float::{on_numbers, rule};
use crate::rules::grid::{Dense, Operand, Planes, Sink, Target, Values};
use crate::shadow::{At, Real, Shadow};
use crate::workspace::Workspace;

/// `out += a / divisor`, for a scalar divisor.
pub fn add_quotient<M: Mode>(out: Sink<M>, a: Operand<M>, divisor: Operand<M>) {
    if divisor.varies() {
        out.add_mapped::<rule::div, 2>([a, divisor.repeated(a.shape())]);
    } else {
        out.add_operand(divisor.scalar().recip(), a);
    }
}

/// `out += a + share * (b - a)`.
pub fn add_blend<M: Mode>(out: Sink<M>, a: Operand<M>, b: Operand<M>, share: Operand<M>) {
    out.add_operand(1.0, a);
    out.add_multiple(share, difference(out.ws, b, a));
}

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
pub fn add_norm<M: Mode>(out: Sink<M>, a: Operand<M>, length: f64) {
    if let Some(dest) = out.forward() {
        dest.add(0, 0, norm_of(a.numbers(out.ws), length));
    }
    if length != 0.0 {
        out.reverse_into(a.place, a, move |_, adjoints, seed, a| {
            let (seed, norm) = (seed.get(0, 0), norm_of(a, length));
            a.layout()
                .for_each(|row, col| adjoints.add(row, col, seed.select(a.get(row, col) / norm)));
        });
    }
}

/// The norm of `a`, as an intermediate.
pub fn norm<'a, M: Mode>(ws: &'a Workspace, a: Operand<M>) -> Operand<'a, M> {
    let mut squares = 0.0;
    a.layout()
        .for_each(|row, col| squares += a.values.get(row, col).powi(2));
    Operand::computed(ws, (1, 1), |out| add_norm(out, a, squares.sqrt()))
}

pub fn difference<'a, M: Mode>(ws: &'a Workspace, a: Operand<M>, b: Operand<M>) -> Operand<'a, M> {
    Operand::computed(ws, a.shape(), |out| {
        out.add_operand(1.0, a);
        out.add_operand(-1.0, b);
    })
}

/// `out += a / norm(a)`.
pub fn add_direction<M: Mode>(out: Sink<M>, a: Operand<M>) {
    add_quotient(out, a, norm(out.ws, a));
}

/// `out += length * a / norm(a)`.
pub fn add_with_length<M: Mode>(out: Sink<M>, a: Operand<M>, length: Operand<M>) {
    out.add_multiple(
        length,
        Operand::computed(out.ws, a.shape(), |unit| add_direction(unit, a)),
    );
}

pub fn add_lp_norm<M: Mode>(out: Sink<M>, a: Operand<M>, p: i32, value: f64) {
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

/// Twice the arctangent of the diagonals of the unit rhombus, which stays exact near 0 and pi.
pub fn add_angle<M: Mode>(out: Sink<M>, a: Operand<M>, b: Operand<M>) {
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

/// The statements that divide `value` by its norm in place. Returns the slot of the norm.
pub fn normalized<M: Mode>(ws: &Workspace, target: Target<M>, value: &impl Dense) -> At<Real<M>> {
    let mut slot = At::CONSTANT;
    target.update(ws, value, false, |out, old| {
        let length = norm(ws, old);
        out.replace(|new| add_quotient(new, old, length));
        slot = length.place.at(0, 0);
    });
    slot
}

pub fn direction_of<'a, M: Mode>(ws: &'a Workspace, entries: Operand<M>) -> Operand<'a, M> {
    Operand::computed(ws, entries.shape(), |out| add_direction(out, entries))
}
