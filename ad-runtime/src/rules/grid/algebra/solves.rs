//! Solves and inverses whose factors need no matrix crate.

use crate::kernels::Strided;
use crate::number::Mode;
use crate::rules::grid::{
    Dense, Explicit, Inverse, Operand, Place, Sink, System, Target, Triangle, Values,
};
use crate::workspace::Workspace;

/// The rule of a solve that overwrites `b`, which `solve` does. It says whether it succeeded; what
/// a failure leaves in `b` is no solution, and has no derivative.
pub fn solve_in_place<M: Mode, B: Dense, I: Inverse>(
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

pub fn triangle<M: Mode>(ws: &Workspace, a: Operand<M>) -> System<M, Triangle> {
    System::new(ws, a.place, a, Triangle)
}

/// `out += inverse(matrix)`, whose value is known.
pub fn add_inverse<M: Mode>(out: Sink<M>, matrix: Place<M>, inverse: Values) {
    System::new(out.ws, matrix, Operand::constant(inverse), Explicit)
        .add_inverse(out, Some(inverse));
}
