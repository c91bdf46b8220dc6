//! Symmetric eigenvalues, the SVD, and what is built on them.

use na::{DimDiff, DimMin, DimMinimum, DimSub, SVD, SymmetricEigen};

use super::common::*;
use crate::rules::grid::{EigenRule, Parts, SvdRule, Tolerance, factored, named_parts, scratch};
use crate::shadow::{Cot, Shadowed};

pub mod prelude {
    pub use super::{EigenOf as _, EigenRules as _, SvdOf as _, SvdRules as _};
}

named_parts!(EigenFields {
    eigenvectors: 0,
    eigenvalues: 1
});
named_parts!(SvdFields {
    u: 0,
    singular_values: 1,
    v_t: 2
});

/// The last part of each is the ties, which no field names.
type Eigen<M> = Parts<EigenFields, (Grid<M>, Grid<M>, Grid<M>)>;
type Svd<M> = Parts<SvdFields, (Outcome<Grid<M>>, Grid<M>, Outcome<Grid<M>>, Grid<M>)>;

impl<T: Entry, D: Dim, M: Mode> Shadowed<M> for SymmetricEigen<T, D>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
{
    type Shadow = Eigen<M>;
}

fn tolerance<T: Entry, D: Dim>(values: &Vector<T, D, impl Storage<T, D>>) -> Tolerance {
    Tolerance::new(values.amax().wide(), T::default_epsilon().wide())
}

fn no_ties(ws: &Workspace, size: usize) -> Values<'_> {
    Values::Double(scratch(ws, (size, size), 1).view())
}

fn eigen_shadow<T: Entry, D: Dim, M: Mode>(
    ws: &Workspace,
    matrix: Grid<M>,
    eigen: &SymmetricEigen<T, D>,
) -> Eigen<M>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
{
    let (vectors, values) = (&eigen.eigenvectors, &eigen.eigenvalues);
    let factors = [
        vectors.__values(),
        values.__values(),
        no_ties(ws, values.len()),
    ];
    let [v, lambda, ties] = factored(
        ws,
        matrix.place(vectors.shape()),
        EigenRule(tolerance(values)),
        factors,
    );
    let keeping = values.__keeping();
    Parts::new((
        Grid::new(v.place, keeping),
        Grid::new(lambda.place, keeping),
        Grid::new(ties.place, keeping),
    ))
}

#[rules(EigenOf)]
impl<T: Entry, D: DimSub<U1>, S: Storage<T, D, D>> Matrix<T, D, D, S>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D> + Allocator<DimDiff<D, U1>>,
{
    fn symmetric_eigen<M: Mode>(
        self,
        call: Call<M, (Grid<M>,)>,
    ) -> (SymmetricEigen<T, D>, Eigen<M>, Replay<((),), Cot<Eigen<M>>>) {
        let (replay, eigen) = (Replay::begin(&call.cx), self.symmetric_eigen());
        let shadow = eigen_shadow(&call.cx, call.shadows.0, &eigen);
        (eigen, shadow, replay)
    }

    fn try_symmetric_eigen<M: Mode>(
        self,
        eps: T,
        iterations: usize,
        call: Call<M, (Grid<M>, Ignored, Ignored)>,
    ) -> (
        Option<SymmetricEigen<T, D>>,
        Outcome<Eigen<M>>,
        Replay<((), (), ()), Cot<Outcome<Eigen<M>>>>,
    ) {
        let (replay, eigen) = (
            Replay::begin(&call.cx),
            self.try_symmetric_eigen(eps, iterations),
        );
        let shadow = eigen.as_ref().map_or(Eigen::CONSTANT, |eigen| {
            eigen_shadow(&call.cx, call.shadows.0, eigen)
        });
        (eigen, Outcome::success(shadow), replay)
    }

    fn symmetric_eigenvalues<M: Mode>(
        &self,
        call: Call<M, (Grid<M>,)>,
    ) -> (OVector<T, D>, Grid<M>, Replay<((),)>) {
        let (replay, eigen) = (
            Replay::begin(&call.cx),
            self.clone_owned().symmetric_eigen(),
        );
        let (_, values, _) = eigen_shadow(&call.cx, call.shadows.0, &eigen).0;
        (eigen.eigenvalues, values, replay)
    }
}

/// `out += left * (diagonal(values) + ties) * right`.
fn add_recomposed<M: Mode>(out: Sink<M>, [left, values, right]: [Operand<M>; 3], ties: Grid<M>) {
    let (ws, size) = (out.ws, values.rows());
    let core = Operand::computed(ws, (size, size), |core| {
        core.diagonal().add_operand(1.0, values);
        core.add_operand(
            1.0,
            Operand::new(ties.place(core.shape()), no_ties(ws, size)),
        );
    });
    out.add_product(1.0, product_of(ws, left, core), right);
}

#[rules(EigenRules)]
impl<T: Entry, D: DimSub<U1>> SymmetricEigen<T, D>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D> + Allocator<DimDiff<D, U1>>,
{
    fn new<M: Mode>(
        matrix: OMatrix<T, D, D>,
        call: Call<M, (Grid<M>,)>,
    ) -> (Self, Eigen<M>, Replay<((),), Cot<Eigen<M>>>) {
        matrix.__ad_symmetric_eigen(call)
    }

    fn recompose<M: Mode>(
        &self,
        call: Call<M, (Eigen<M>,)>,
    ) -> (OMatrix<T, D, D>, Grid<M>, Replay<(Cot<Eigen<M>>,)>) {
        let (vectors, values, ties) = call.shadows.0.0;
        let (v, values) = (
            vectors.with(&self.eigenvectors),
            values.with(&self.eigenvalues),
        );
        Replay::begin(&call.cx).matrix(
            &call.cx,
            self.recompose(),
            v.varies() || values.varies(),
            |out| {
                add_recomposed(out, [v, values, v.transposed()], ties);
            },
        )
    }
}

/// The inverse of `diagonal(values) + ties` among the values above `least`, and zero elsewhere.
fn inverse_core<'a, M: Mode>(
    ws: &'a Workspace,
    values: Operand<M>,
    ties: Grid<M>,
    least: f64,
) -> Operand<'a, M> {
    let (size, is_kept) = (values.rows(), |index: usize| {
        values.values.get(index, 0) > least
    });
    let weights = scratch(ws, (size, size), 1);
    weights.layout().for_each(|i, j| {
        if is_kept(i) && is_kept(j) {
            weights.set(
                i,
                j,
                (values.values.get(i, 0) * values.values.get(j, 0)).recip(),
            );
        }
    });
    Operand::computed(ws, (size, size), |core| {
        for index in (0..size).filter(|&index| is_kept(index)) {
            core.entry(index, index)
                .add_mapped::<rule::recip, 1>([values.row(index)]);
        }
        let ties = Operand::new(ties.place(core.shape()), no_ties(ws, size));
        core.add_entrywise(
            -1.0,
            ties,
            Operand::constant(Values::Double(weights.view())),
        );
    })
}

type Fallible<Y> = Result<Y, &'static str>;

/// What the rule of a fallible method returns.
type Attempt<Y, I, M> = (Fallible<Y>, Outcome<Grid<M>>, Replay<I, ((), ())>);

/// Repeats the bounds that nalgebra puts on an SVD, for each item.
macro_rules! with_svd_bounds {
    ($($(#[$attribute:meta])* [$($head:tt)*] $body:tt)*) => {$(
        $(#[$attribute])*
        $($head)*
        where
            DimMinimum<R, C>: DimSub<U1>,
            DefaultAllocator: Allocator<R, C> + Allocator<C> + Allocator<R> + Allocator<DimDiff<DimMinimum<R, C>, U1>>
                + Allocator<DimMinimum<R, C>, C> + Allocator<R, DimMinimum<R, C>> + Allocator<DimMinimum<R, C>>,
        $body
    )*};
}

with_svd_bounds! {
    [impl<T: Entry, R: DimMin<C>, C: Dim, M: Mode> Shadowed<M> for SVD<T, R, C>] {
        type Shadow = Svd<M>;
    }

    /// The derivative needs both sets of vectors, so `svd` has them, and loses those not `wanted`.
    [fn svd_shadow<T: Entry, R: DimMin<C>, C: Dim, M: Mode>(
        ws: &Workspace,
        matrix: Grid<M>,
        mut svd: SVD<T, R, C>,
        wanted: (bool, bool),
    ) -> (SVD<T, R, C>, Svd<M>)] {
        let (u, v_t) = svd.u.take().zip(svd.v_t.take()).expect("both sets of vectors were asked for");
        let values = &svd.singular_values;
        let factors = [u.__values(), values.__values(), v_t.__values(), no_ties(ws, values.len())];
        let places = factored(ws, matrix.place((u.nrows(), v_t.ncols())), SvdRule(tolerance(values)), factors);
        let grid = |index: usize, keeping| Grid::new(places[index].place, keeping);
        let shadow = Parts::new((
            Outcome::success(grid(0, u.__keeping())),
            grid(1, values.__keeping()),
            Outcome::success(grid(2, v_t.__keeping())),
            grid(3, values.__keeping()),
        ));
        (svd.u, svd.v_t) = (wanted.0.then_some(u), wanted.1.then_some(v_t));
        (svd, shadow)
    }

    /// The rule of a method that succeeds only if both sets of vectors are there.
    [fn from_svd<T: Entry, R: DimMin<C>, C: Dim, M: Mode, Y: Dense, I>(
        ws: &Workspace,
        (svd, shadow): (&SVD<T, R, C>, Svd<M>),
        value: Fallible<Y>,
        define: impl FnOnce(Sink<M>, [Operand<M>; 3], Grid<M>),
    ) -> Attempt<Y, I, M>] {
        let ((u_shadow, values, v_t_shadow, ties), error) = (shadow.0, value.as_ref().err().copied());
        let (value, shadow, replay) = Replay::optional(ws, value.ok(), true, |out, _| {
            if let (Some(u), Some(v_t)) = (&svd.u, &svd.v_t) {
                define(out, [u_shadow.0.with(u), values.with(&svd.singular_values), v_t_shadow.0.with(v_t)], ties);
            }
        });
        (value.ok_or(error.unwrap_or_default()), shadow, replay)
    }

    #[rules(SvdRules)]
    [impl<T: Entry, R: DimMin<C>, C: Dim> SVD<T, R, C>] {
        fn new<M: Mode>(
            matrix: OMatrix<T, R, C>,
            wants_u: bool,
            wants_v: bool,
            call: Call<M, (Grid<M>, Ignored, Ignored)>,
        ) -> (Self, Svd<M>, Replay<((), (), ()), Cot<Svd<M>>>) {
            matrix.__ad_svd(wants_u, wants_v, call)
        }

        fn rank<M: Mode>(&self, eps: T, _: Call<M, (Ignored, Ignored)>) -> (usize, Inert, Nothing<(), ((), ())>) {
            (self.rank(eps), Inert::CONSTANT, Nothing::NEW)
        }

        fn recompose<M: Mode>(
            self,
            call: Call<M, (Svd<M>,)>,
        ) -> (Fallible<OMatrix<T, R, C>>, Outcome<Grid<M>>, Replay<(Cot<Svd<M>>,), ((), ())>) {
            from_svd(&call.cx, (&self, call.shadows.0), self.clone().recompose(), add_recomposed)
        }

        fn pseudo_inverse<M: Mode>(
            self,
            eps: T,
            call: Call<M, (Svd<M>, Ignored)>,
        ) -> (Fallible<OMatrix<T, C, R>>, Outcome<Grid<M>>, Replay<(Cot<Svd<M>>, ()), ((), ())>)
        where
            DefaultAllocator: Allocator<C, R>,
        {
            from_svd(&call.cx, (&self, call.shadows.0), self.clone().pseudo_inverse(eps), |out, [u, values, v_t], ties| {
                let core = inverse_core(out.ws, values, ties, eps.wide());
                out.add_product(1.0, product_of(out.ws, v_t.transposed(), core), u.transposed());
            })
        }

        fn solve<R2: Dim, C2: Dim, M: Mode>(
            &self,
            b: &Matrix<T, R2, C2, impl Storage<T, R2, C2>>,
            eps: T,
            call: Call<M, (Svd<M>, Grid<M>, Ignored)>,
        ) -> (Fallible<OMatrix<T, C, C2>>, Outcome<Grid<M>>, Replay<(Cot<Svd<M>>, (), ()), ((), ())>)
        where
            DefaultAllocator: Allocator<C, C2> + Allocator<DimMinimum<R, C>, C2>,
            ShapeConstraint: SameNumberOfRows<R, R2>,
        {
            from_svd(&call.cx, (self, call.shadows.0), self.solve(b, eps), |out, [u, values, v_t], ties| {
                let (ws, b) = (out.ws, call.shadows.1.with(&b));
                let scaled = product_of(ws, inverse_core(ws, values, ties, eps.wide()), product_of(ws, u.transposed(), b));
                out.add_product(1.0, v_t.transposed(), scaled);
            })
        }
    }
}

macro_rules! svd_of {
    ($($name:ident $values:ident;)*) => {
        with_svd_bounds! {
            #[rules(SvdOf)]
            [impl<T: Entry, R: DimMin<C>, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S>] {
                $(
                    fn $name<M: Mode>(
                        self,
                        wants_u: bool,
                        wants_v: bool,
                        call: Call<M, (Grid<M>, Ignored, Ignored)>,
                    ) -> (SVD<T, R, C>, Svd<M>, Replay<((), (), ()), Cot<Svd<M>>>) {
                        let replay = Replay::begin(&call.cx);
                        let (svd, shadow) = svd_shadow(&call.cx, call.shadows.0, self.$name(true, true), (wants_u, wants_v));
                        (svd, shadow, replay)
                    }

                    fn $values<M: Mode>(&self, call: Call<M, (Grid<M>,)>) -> (OVector<T, DimMinimum<R, C>>, Grid<M>, Replay<((),)>) {
                        let (replay, svd) = (Replay::begin(&call.cx), self.clone_owned().$name(true, true));
                        let (svd, shadow) = svd_shadow(&call.cx, call.shadows.0, svd, (false, false));
                        (svd.singular_values, shadow.0.1, replay)
                    }
                )*

                fn rank<M: Mode>(&self, eps: T, _: Call<M, (Ignored, Ignored)>) -> (usize, Inert, Nothing<(), ((), ())>) {
                    (self.rank(eps), Inert::CONSTANT, Nothing::NEW)
                }

                fn pseudo_inverse<M: Mode>(
                    self,
                    eps: T,
                    call: Call<M, (Grid<M>, Ignored)>,
                ) -> (Fallible<OMatrix<T, C, R>>, Outcome<Grid<M>>, Replay<((), ()), ((), ())>)
                where
                    DefaultAllocator: Allocator<C, R>,
                {
                    let (replay, svd) = (Replay::begin(&call.cx), self.svd_unordered(true, true));
                    let (svd, shadow) = svd_shadow(&call.cx, call.shadows.0, svd, (true, true));
                    let (value, shadow, _) = svd.__ad_pseudo_inverse(eps, Call { cx: call.cx, shadows: (shadow, Ignored) });
                    (value, shadow, replay)
                }
            }
        }
    };
}

svd_of! {
    svd singular_values;
    svd_unordered singular_values_unordered;
}
