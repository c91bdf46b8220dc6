//! Norms, distances, and changes of length.

use super::common::*;

reading_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>] NormRules for Matrix<T, R, C, S> {
        fn lp_norm(a, p: i32 as plain) -> scalar T { |out, y| add_lp_norm(out, a, p, y.wide()) }
        fn cap_magnitude(
            a = vector, max: T as scalar
        ) -> matrix OMatrix<T, R, C> where [DefaultAllocator: Allocator<R, C>] {
            |out| match vector.norm().wide() > max.scalar() {
                true => add_with_length(out, a, max),
                false => out.add(1.0, a.place),
            }
        }
    }
}

/// One of nalgebra's norms.
#[diagnostic::on_unimplemented(
    message = "the norm `{Self}` has no derivative; write it as a differentiated function"
)]
pub trait KnownNorm {
    fn __add<M: Mode>(&self, out: Sink<M>, a: Operand<M>, value: f64);
}

macro_rules! known_norms {
    ($($type:ident |$this:pat_param, $out:ident, $a:ident, $value:ident| $body:expr;)*) => {$(
        impl KnownNorm for na::$type {
            fn __add<M: Mode>(&self, $out: Sink<M>, $a: Operand<M>, $value: f64) {
                let $this = self;
                $body
            }
        }
    )*};
}

known_norms! {
    EuclideanNorm |_, out, a, value| add_norm(out, a, value);
    LpNorm |norm, out, a, value| add_lp_norm(out, a, norm.0, value);
    UniformNorm |_, out, a, value| add_extreme(out, a, value, Extreme::Farthest);
}

reading_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>] NamedNorms for Matrix<T, R, C, S> {
        fn apply_norm(a, norm: &(impl na::Norm<T> + KnownNorm) as plain) -> scalar T {
            |out, y| norm.__add(out, a, y.wide())
        }
    }
}

updating_rules! {
    impl[T: Entry, R: Dim, C: Dim, S: StorageMut<T, R, C>] NormUpdates for Matrix<T, R, C, S> {
        fn set_magnitude(length: T as scalar) {
            |out, old| out.replace(|new| add_with_length(new, old, length))
        }
    }
}

#[rules(NormSpecialCases)]
impl<T: Entry, R: Dim, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S> {
    fn try_normalize_mut<M: Mode>(
        &mut self,
        least: T,
        call: Call<M, (Target<M>, Ignored)>,
    ) -> (
        Option<T>,
        Outcome<Real<M>>,
        ReplayFrom<Outcome<Real<M>>, ((), ())>,
    )
    where
        S: StorageMut<T, R, C>,
    {
        let replay = Replay::begin(&call.cx);
        let length = match self.norm() <= least {
            true => At::CONSTANT,
            false => normalized(&call.cx, call.shadows.0, self),
        };
        replay.reading(&call.cx, self.try_normalize_mut(least), At::new(length.0))
    }

    fn try_set_magnitude<M: Mode>(
        &mut self,
        length: T,
        least: T,
        call: Call<M, (Target<M>, Factor<M>, Ignored)>,
    ) -> ((), (), Replay<((), (), ())>)
    where
        S: StorageMut<T, R, C>,
    {
        let (replay, (target, factor, _)) = (Replay::begin(&call.cx), call.shadows);
        if self.norm() > least {
            let length = factor.with(&length);
            target.update(&call.cx, self, length.varies(), |out, old| {
                out.replace(|new| add_with_length(new, old, length))
            });
        }
        self.try_set_magnitude(length, least);
        ((), (), replay)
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
