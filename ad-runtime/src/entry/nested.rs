//! A gradient taken inside a differentiated function.
//!
//! The inner calls run in workspaces of their own, so the two levels cannot mix perturbations. The
//! outer level sees a function with a custom rule, whose Jacobian is the inner Hessian.

use super::custom::{Needs, combination, directions, needs, pushed_forward, rule_inputs};
use super::jacobian::Jacobian;
use super::result::Bare;
use crate::number::{Mode, Number};
use crate::protocol::Recorded;
use crate::shadow::{Real, Shadow};
use crate::tangent::hidden::Boundary;
use crate::tangent::{Differentiable, Flatten};
use crate::workspace::Cx;

/// The shadows of a value and of its gradient, and their pullback.
type Nested<M, A> = (
    (Real<M>, A),
    Recorded<(<M as Mode>::Number, <A as Shadow>::Cot), <A as Shadow>::Cot>,
);

/// A tuple of differentiated arguments, whose gradient has the same shadow `A` as they do.
#[diagnostic::on_unimplemented(
    message = "a gradient with respect to these arguments cannot be differentiated again",
    note = "differentiate the inner function with respect to floats, slices, arrays or tuples"
)]
pub trait Nests<M: Mode, A: Shadow> {
    #[track_caller]
    fn nest(&self, shadows: A, gradient: Vec<f64>, hessian: &Jacobian, cx: Cx<M>) -> Nested<M, A>;
}

#[diagnostic::do_not_recommend]
impl<X, G, M: Mode, A: Shadow> Nests<M, A> for X
where
    X: Boundary<M, Shadow = A, Tangent = G, __View = G>,
    G: Boundary<M, Shadow = A> + Clone + 'static,
{
    fn nest(&self, shadows: A, gradient: Vec<f64>, hessian: &Jacobian, cx: Cx<M>) -> Nested<M, A> {
        let size = hessian.nrows();
        let row = |row| (0..size).map(|column| hessian[(row, column)]).collect();
        let rows: Vec<Vec<f64>> = std::iter::once(gradient)
            .chain((0..size).map(row))
            .collect();
        // Only the shape of the result matters here.
        let result = (0.0_f64, self.zero_tangent());
        let (_, shadow, pullback) = match needs::<M>() {
            Needs::Vjp => {
                let pullback = combination(rows, self.zero_tangent());
                rule_inputs(self, shadows, cx)
                    .finish::<Bare, (f64, G), (Real<M>, A)>(Ok((result, pullback)))
            }
            Needs::Jvp => {
                let direction = directions(self, shadows, cx).to_floats();
                let along = |row: &Vec<f64>| {
                    direction
                        .iter()
                        .zip(row)
                        .map(|(step, &partial)| step.select(partial))
                        .sum()
                };
                let mut slope = result.zero_tangent();
                slope.copy_from_floats(&rows.iter().map(along).collect::<Vec<f64>>());
                pushed_forward::<Bare, (f64, G), (Real<M>, A), A, M>(shadows, (result, slope), cx)
            }
            Needs::SecondOrder => panic!(
                "a function that takes a gradient can be differentiated once more, but not twice: \
                 derivatives stop at the second order"
            ),
        };
        (shadow, pullback)
    }
}
