//! Points, unit vectors and quaternions.

use na::iter::MatrixIter;
use na::{
    DimNameAdd, DimNameSum, Normed, OPoint, Point, Quaternion, SVector, Translation, U3, Unit,
    Vector4,
};

use super::super::common::*;
use super::super::construction::scattered;
use super::super::maps::MixedMaps as _;
use super::super::rearrange::{swizzle, with_swizzles};
use super::super::streams::{Entries, IterationRules as _, arrays, from_array, to_array};
use super::{Made, MadeBy, Posed, Single};
use crate::protocol::{Closure, Free, Recorded};
use crate::rules::grid::direct::{Fixed, Measure, Normalized, OfTwo, WithLength};
use crate::rules::grid::rotations;
use crate::rules::iter::{Located, Stream, Streaming};
use crate::shadow::{Scalar as _, Shadowed};

pub mod prelude {
    pub use super::{
        PointEntries as _, PointQueries as _, PointRules as _, PointSwizzles as _,
        QuaternionParts as _, QuaternionRules as _, QuaternionUpdates as _, UnitInPlace as _,
        UnitRules as _, UnitUpdates as _,
    };
}

/// `new` takes one float for each entry, the first of which goes to row `$first`.
macro_rules! from_coordinates {
    ($($type:ty, $first:literal: $($entry:ident)*;)*) => {$(
        #[rules]
        impl<T: Entry> $type {
            fn new<M: Mode>(
                $($entry: T,)*
                call: Call<M, ($(each!($entry Real<M>),)*)>,
            ) -> (Self, Grid<M>, Recorded<(), ($(each!($entry M::Number),)*)>) {
                let (value, ($($entry,)*)) = (Self::new($($entry),*), call.shadows);
                const ROWS: usize = [$(stringify!($entry)),*].len();
                let (grid, slot) = scattered(
                    &call.cx, (ROWS, 1), [$($entry),*], |index| (index + $first).rem_euclid(ROWS)
                );
                let [$($entry),*] = std::array::from_fn(|index| index);
                (value, grid, call.cx.record(move |ws, ()| ($(slot($entry).withdraw(ws),)*)))
            }
        }
    )*};
}

from_coordinates! {
    Point<T, 1>, 0: x;
    Point<T, 2>, 0: x y;
    Point<T, 3>, 0: x y z;
    Point<T, 4>, 0: x y z w;
    Translation<T, 2>, 0: x y;
    Translation<T, 3>, 0: x y z;
    Quaternion<T>, 3: w i j k;
}

arrays! {
    [const D: usize] Point<T, D>, [T; D], [Real<M>; D];
    [const D: usize] Translation<T, D>, [T; D], [Real<M>; D];
    [] Quaternion<T>, [T; 4], [Real<M>; 4];
}

posed_functions! {
    impl[T: Entry, const D: usize] Point<T, D> {
        fn from(coords: SVector<T, D> as matrix) -> Self { |_| coords }
        fn from_slice(coords: &[T] as slice) -> Self { |ws| copy_of(ws, coords) }
    }

    impl[T: Entry, D: DimNameAdd<U1>] OPoint<T, D>
        where [DefaultAllocator: Allocator<D> + Allocator<DimNameSum<D, U1>>] {
        fn from_homogeneous(v: OVector<T, DimNameSum<D, U1>> as matrix) -> Option<Self> {
            |ws| over_last(ws, v)
        }
    }

    impl[T: Entry, const D: usize] SVector<T, D> where [Const<D>: na::ToTypenum] {
        fn ith(row: usize as plain, x: T as scalar) -> Self {
            |ws| Operand::computed(ws, (D, 1), |out| out.row(row).add_operand(1.0, x))
        }
    }

    impl[T: Entry, const D: usize] Translation<T, D> {
        fn from(vector: SVector<T, D> as matrix) -> Self { |_| vector }
        fn from(point: Point<T, D> as matrix) -> Self { |_| point }
    }

    impl[T: Entry] Quaternion<T> {
        fn from(coords: Vector4<T> as matrix) -> Self { |_| coords }
        fn from_vector(coords: Vector4<T> as matrix) -> Self { |_| coords }
        fn from_parts[S: Storage<T, U3>](
            w: T as scalar, vector: Vector<T, U3, S> as matrix
        ) -> Self {
            |ws| stacked(ws, vector, w)
        }
        fn from_real(w: T as scalar) -> Self {
            |ws| stacked(ws, Operand::constant(Values::column_of(&[0.0; 3])), w)
        }
        fn from_imag(vector: na::Vector3<T> as matrix) -> Self {
            |ws| stacked(ws, vector, Operand::constant(Values::column_of(&[0.0])))
        }
    }

    impl[V: Single + Normed] Unit<V> {
        fn new_normalize(value: V as matrix) -> Self { |ws| direction_of(ws, value) }
        fn new_unchecked(value: V as matrix) -> Self { |_| value }
        fn try_new(
            value: V as matrix, _least: V::Norm as plain
        ) -> Option<Self> where [V::Norm: Entry] {
            |ws| direction_of(ws, value)
        }
    }
}

posed_methods! {
    impl[V: Single] UnitRules for Unit<V> {
        fn into_inner(unit) -> V { |_| unit }
    }
}

updating_rules! {
    impl[V: Single + Normed] UnitUpdates for Unit<V> {
        fn renormalize_fast() {
            |out, old| out.replace(|new| {
                let shrinking = Operand::computed(
                    out.ws, (1, 1), |half| half.summing(old).add_squares(-0.5, old)
                );
                new.add_operand(1.5, old);
                new.add_multiple(shrinking, old);
            })
        }
    }
}

#[rules(UnitInPlace)]
impl<V: Single + Normed<Norm: Entry>> Unit<V> {
    fn new_and_get<M: Mode>(
        value: V,
        call: Call<M, (Grid<M>,)>,
    ) -> (
        (Self, V::Norm),
        (Grid<M>, Real<M>),
        WithLength<M, V::Extent>,
    ) {
        let (place, length, pullback) =
            Normalized::rule(&call.cx, &value, call.shadows.0, value.norm().wide());
        let grid = Grid::new(place, value.__keeping());
        (
            Self::new_and_get(value),
            (grid, length),
            WithLength(pullback),
        )
    }

    fn as_ref<M: Mode>(&self, call: Call<M, (Grid<M>,)>) -> (&V, Grid<M>, Nothing<(), ((),)>) {
        (AsRef::as_ref(self), call.shadows.0, Nothing::NEW)
    }

    fn renormalize<M: Mode>(
        &mut self,
        call: Call<M, (Target<M>,)>,
    ) -> (V::Norm, Real<M>, ReplayFrom<Real<M>, ((),)>) {
        let replay = Replay::begin(&call.cx);
        let length = normalized(&call.cx, call.shadows.0, self);
        replay.reading(&call.cx, self.renormalize(), length)
    }
}

reading_rules! {
    impl[T: Entry, D: DimName] PointRules for OPoint<T, D> where [DefaultAllocator: Allocator<D>] {
        fn to_homogeneous(a) -> matrix OVector<T, DimNameSum<D, U1>>
        where [D: DimNameAdd<U1>, DefaultAllocator: Allocator<DimNameSum<D, U1>>] {
            |out| add_corner(out, a.place)
        }
        fn inf(a, b: &OPoint<T, D> as matrix) -> matrix OPoint<T, D> {
            |out| out.add_mapped::<rule::min, 2>([a, b])
        }
        fn sup(a, b: &OPoint<T, D> as matrix) -> matrix OPoint<T, D> {
            |out| out.add_mapped::<rule::max, 2>([a, b])
        }
        fn lerp(a, b: &OPoint<T, D> as matrix, share: T as scalar) -> matrix OPoint<T, D> {
            |out| add_blend(out, a, b, share)
        }
    }
}

#[rules(PointEntries)]
impl<T: Entry, const D: usize> Point<T, D> {
    fn iter<M: Mode>(
        &self,
        call: Call<M, (Grid<M>,)>,
    ) -> (
        Stream<Located<MatrixIter<'_, T, Const<D>, U1, na::ArrayStorage<T, D, 1>>, Entries<M>>>,
        Streaming,
        Nothing<(), ((),)>,
    ) {
        self.coords._derivative_of_iter(call)
    }

    fn map<U: Entry, F: FnMut(T) -> U, M: Mode>(
        &self,
        function: F,
        call: Call<M, (Grid<M>, Closure<(Real<M>,), Real<M>, M>)>,
    ) -> (Point<U, D>, Grid<M>, Replay<((), ())>)
    where
        T: Shadowed<M, Shadow = Real<M>>,
    {
        let (coords, grid, replay) = self.coords._derivative_of_map(function, call);
        (coords.into(), grid, replay)
    }
}

constant_rules! {
    impl[T: Entry, D: DimName] PointQueries
        for OPoint<T, D> where [DefaultAllocator: Allocator<D>] {
        fn len() -> usize;
    }
}

macro_rules! swizzles {
    ($($len:literal: $($name:ident)*;)*) => {
        #[rules(PointSwizzles)]
        impl<T: Entry, const D: usize> Point<T, D> {$($(
            fn $name<M: Mode>(
                &self, call: Call<M, (Grid<M>,)>
            ) -> (Point<T, $len>, Grid<M>, Replay<((),)>) {
                swizzle::<T, _, M, $len>(&call.cx, call.shadows.0.with(self), stringify!($name))
            }
        )*)*}
    };
}
with_swizzles!(swizzles);

macro_rules! distances {
    ($($name:ident $measure:ident),*) => {
        #[rules(from("nalgebra::"))]
        impl Free {$(
            fn $name<T: Entry, M: Mode, const D: usize>(
                a: &Point<T, D>,
                b: &Point<T, D>,
                call: Call<M, (Grid<M>, Grid<M>)>,
            ) -> (T, Real<M>, OfTwo<M, Fixed<D, 1>>) {
                let (value, ends) =
                    (na::$name(a, b), (call.shadows.0.with(a), call.shadows.1.with(b)));
                let (shadow, pullback) =
                    OfTwo::distance(&call.cx, Fixed, ends, Measure::$measure, value.wide());
                (value, shadow, pullback)
            }
        )*}
    };
}
distances!(distance Root, distance_squared Squared);

#[rules(from("nalgebra::"))]
impl Free {
    fn center<T: Entry, M: Mode, const D: usize>(
        a: &Point<T, D>,
        b: &Point<T, D>,
        call: Call<M, (Grid<M>, Grid<M>)>,
    ) -> (Point<T, D>, Grid<M>, Replay<((), ())>) {
        let ends = [call.shadows.0, call.shadows.1].map(|end| end.place((D, 1)));
        Replay::begin(&call.cx).matrix(
            &call.cx,
            na::center(a, b),
            ends.iter().any(|end| end.varies()),
            |out| {
                ends.into_iter().for_each(|end| out.add(0.5, end));
            },
        )
    }
}

/// nalgebra returns 1 for every real quaternion, so there the result does not vary with `w`. Only
/// at zero is that the exponential, whose derivative it keeps.
fn exponential<'a, T: Entry, M: Mode>(
    ws: &'a Workspace,
    q: Operand<M>,
    original: &Quaternion<T>,
) -> Operand<'a, M> {
    let is_real = original.vector().norm_squared() <= T::default_epsilon().powi(2);
    let w = match is_real && original.w.exp() != T::one() {
        true => Operand::constant(q.values.row(3)),
        false => q.row(3),
    };
    rotations::quaternion_exponential(ws, q.row_range(0..3), w)
}

reading_rules! {
    impl[T: Entry] QuaternionRules for Quaternion<T> {
        fn norm(q) -> scalar T { |out, y| add_norm(out, q, y.wide()) }
        fn magnitude(q) -> scalar T { |out, y| add_norm(out, q, y.wide()) }
        fn norm_squared(q) -> scalar T { |out| out.summing(q).add_squares(1.0, q) }
        fn dot(a, b: &Quaternion<T> as matrix) -> scalar T {
            |out| out.summing(a).add_entrywise(1.0, a, b)
        }
        fn scalar(q) -> scalar T { |out| out.add(1.0, q.place.row(3)) }
        fn imag(q) -> matrix na::Vector3<T> { |out| add_corner(out, q.place) }
        fn normalize(q) -> matrix Quaternion<T> { |out| add_direction(out, q) }
        fn conjugate(q) -> matrix Quaternion<T> {
            |out| out.add(1.0, rotations::quaternion_conjugate(out.ws, q).place)
        }
        fn squared(q) -> made Quaternion<T> { |ws| rotations::quaternion_product(ws, q, q) }
        fn exp(q = original) -> made Quaternion<T> { |ws| exponential(ws, q, original) }
        fn ln(q) -> made Quaternion<T> { |ws| rotations::quaternion_logarithm(ws, q) }
        fn lerp(a, b: &Quaternion<T> as matrix, share: T as scalar) -> matrix Quaternion<T> {
            |out| add_blend(out, a, b, share)
        }
    }
}

#[rules(QuaternionUpdates)]
impl<T: Entry> Quaternion<T> {
    fn normalize_mut<M: Mode>(
        &mut self,
        call: Call<M, (Target<M>,)>,
    ) -> (T, Real<M>, ReplayFrom<Real<M>, ((),)>) {
        let replay = Replay::begin(&call.cx);
        let length = normalized(&call.cx, call.shadows.0, self);
        replay.reading(&call.cx, self.normalize_mut(), length)
    }
}

posed_methods! {
    impl[T: Entry] QuaternionParts for Quaternion<T> {
        fn try_inverse([&] q) -> Option<Quaternion<T>> {
            |ws| rotations::quaternion_inverse(ws, q.entries())
        }
        fn as_vector([&] q) -> &Vector4<T> { |_| q }
        fn vector([&] q) -> na::MatrixView<'_, T, U3, U1, U1, na::U4> {
            |_| q.entries().row_range(0..3)
        }
    }
}
