//! Every rule, in every mode. Each function covers many, since that compiles faster.

use ad_runtime::differentiate;
use ndarray::linalg::{general_mat_mul, general_mat_vec_mul};
use ndarray::prelude::*;
use ndarray::{Order, Slice, Zip, azip, concatenate, stack};

use crate::support::check;

/// A sum that tells every position from every other.
#[differentiate(wrt(a))]
pub fn weighed(a: ArrayViewD<f64>) -> f64 {
    let mut total = 0.0;
    for (position, element) in a.iter().enumerate() {
        total += (element * (1.0 + 0.37 * position as f64)).sin();
    }
    total
}

#[differentiate(wrt(a))]
fn w1(a: &ArrayRef1<f64>) -> f64 {
    weighed(a.view().into_dyn())
}

#[differentiate(wrt(a))]
fn w2(a: &ArrayRef2<f64>) -> f64 {
    weighed(a.view().into_dyn())
}

#[differentiate]
fn matrix(x: &[f64]) -> Array2<f64> {
    Array::from_shape_vec((2, 3), x.to_vec()).unwrap()
}

pub fn fixed(rows: usize, cols: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, cols), |(i, j)| ((3 * i + j * j) as f64).cos() + 1.5)
}

#[differentiate]
fn construction(x: &[f64]) -> f64 {
    let by_columns = ArrayView2::from_shape((3, 2).f(), x).unwrap();
    let made = Array2::from_shape_fn((2, 3).f(), |(i, j)| x[i] * x[j + 2]);
    let collected: Array1<f64> = x.iter().map(|v| v * v).collect();
    let mut memory = vec![1.0; 4];
    ArrayViewMut2::from_shape((2, 2), &mut memory)
        .unwrap()
        .row_mut(1)
        .fill(x[2]);
    w2(&by_columns)
        + w2(&made)
        + w1(&collected)
        + w1(&aview1(&memory))
        + w2(&array![[x[0], 1.0], [x[3], x[1]]])
        + w1(&array![x[4], 2.0])
        + weighed(array![[[x[0]], [x[1]]]].view().into_dyn())
        + w1(&Array::from_vec(vec![x[5], x[0]]))
        + w1(&Array::from_iter(x.iter().rev().copied()))
        + w2(&Array::from_elem((2, 2), x[1]))
        + w2(&Array2::from_diag(&arr1(&x[..2])))
        + w2(&arr2(&[[x[1], x[2]]]))
        + w1(&ArrayView1::from(&x[2..]))
        + w1(&Array1::linspace(x[0], x[3], 4))
}

#[differentiate]
fn growth(x: &[f64]) -> f64 {
    let (a, mut grown) = (matrix(x), Array2::zeros((0, 3)));
    for row in [1, 0, 1, 1] {
        grown.push_row(a.row(row)).unwrap();
    }
    // The row that is cut off leaves its slots behind.
    let before = w2(&grown);
    grown.slice_collapse(s![..3, ..]);
    grown.push(Axis(0), fixed(1, 3).row(0)).unwrap();
    assert!(grown.nrows() == 4 && !grown.is_empty());
    let is_refused = grown.push_column(a.row(0)).is_err();
    grown.append(Axis(0), a.slice(s![..;-1, ..])).unwrap();
    grown.push_column(aview1(x)).unwrap();
    before * w2(&grown) * f64::from(is_refused)
}

#[differentiate]
fn views(x: &[f64]) -> f64 {
    let a = matrix(x);
    let (left, right) = a.view().split_at(Axis(1), 1);
    let deep = a
        .clone()
        .into_shape_with_order(IxDyn(&[1, 1, 1, 1, 3, 2]))
        .unwrap();
    let mut turned = a.view();
    turned.swap_axes(0, 1);
    turned.invert_axis(Axis(0));
    turned.slice_collapse(s![..2, ..]);
    turned.slice_axis_inplace(Axis(1), Slice::new(0, None, -1));
    let mut thin = a.view().reborrow();
    thin.collapse_axis(Axis(0), 1);
    w2(&a.slice(s![..;-1, 1..a.ncols()]))
        + weighed(thin.into_dyn().squeeze()) * thin.to_slice().unwrap()[1]
        + a.row(0).sum_axis(Axis(0)).into_scalar()
        + w2(&a.t())
        + w1(&a.row(1))
        + w1(&a.column(2))
        + w1(&a.diag())
        + w1(&a.index_axis(Axis(1), 1))
        + w2(&a.slice_axis(Axis(1), Slice::new(0, None, 2)))
        + w2(&a.row(0).broadcast((2, 3)).unwrap())
        + w2(&left) * w2(&right)
        + w2(&turned)
        + weighed(deep.t()) * deep[[0, 0, 0, 0, 2, 1]]
        + w1(&a.clone().slice_move(s![1, ..;-1]).clone())
        + w1(&a
            .view()
            .slice_axis_move(Axis(1), Slice::from(1..))
            .into_diag())
        + w2(&a
            .view()
            .index_axis_move(Axis(0), 1)
            .insert_axis(Axis(1))
            .reversed_axes())
        + w2(&a
            .view()
            .insert_axis(Axis(0))
            .permuted_axes([2, 0, 1])
            .remove_axis(Axis(1)))
        + w2(&a.view().into_dyn().into_dimensionality::<Ix2>().unwrap())
        + a[[1, 0]] * a[(0, 2)] * a.get((1, 1)).unwrap() * a.first().unwrap()
        + a.t().last().unwrap() * a.as_slice().unwrap()[4]
        + a.t().as_slice_memory_order().unwrap()[1]
}

#[differentiate]
#[allow(deprecated, reason = "it is still common")]
fn copies(x: &[f64]) -> f64 {
    let a = matrix(x);
    let shared = a.to_shared();
    let mut changed = shared
        .clone()
        .slice_move(s![.., ..;-2])
        .slice_move(s![.., 1..]);
    changed[[1, 0]] *= x[1];
    let mut borrowed = a.as_standard_layout();
    borrowed[[0, 1]] = x[5];
    let flipped = a.t().to_owned();
    let (memory, _) = flipped.clone().into_raw_vec_and_offset();
    let size = a.len() + a.len_of(Axis(0)) + a.ndim() + a.dim().0 + a.raw_dim()[1] + a.shape()[0];
    let is_plain = a.is_standard_layout() && a.strides()[1] == 1 && !a.is_square();
    assert_eq!(
        (size, is_plain, a.is_any_nan() || a.is_any_infinite()),
        (17, true, false)
    );
    w2(&shared) * w2(&changed)
        + w2(&borrowed.into_owned().into_shared())
        + w2(&flipped.to_shape((2, 3)).unwrap())
        + w2(&a.to_shape(((3, 2), Order::ColumnMajor)).unwrap())
        + w1(&flipped.flatten())
        + w2(&flipped.clone().into_shape((2, 3)).unwrap())
        + w1(&flipped.clone().into_shape_clone(6).unwrap()) * w1(&flipped.clone().into_flat())
        + memory[1] * flipped.into_raw_vec()[2] * a.column(1).to_vec()[1]
        + w2(&a.select(Axis(1), &[2, 0, 2]))
        + w2(&a.triu(1)) * w2(&a.t().tril(-1))
        + w2(&a.diff(2, Axis(1)))
        + w2(&concatenate(Axis(0), &[a.view(), fixed(1, 3).view(), a.view()]).unwrap())
        + w2(&stack(Axis(1), &[a.row(1), a.row(0)]).unwrap())
        + w2(&concatenate![Axis(1), a, fixed(2, 1)]) * w2(&stack![Axis(0), a.row(0), a.row(1)])
}

/// Rows of a vector and a remainder, with each operand repeated along each axis.
#[differentiate]
fn long_rows(x: &[f64]) -> f64 {
    let a = Array2::from_shape_fn((5, 11), |(i, j)| 2.0 + (x[i] * x[j % 6]).sin());
    let (row, column) = (a.row(1), a.slice(s![.., 2..3]));
    let mut b = &a / &row * &column;
    b /= &column;
    b *= &row;
    let picked = row.select(Axis(0), &[10, 0, 10, 3]);
    w2(&(&b / (&a + x[0].exp()))) + w2(&(b / &a)) + w2(&(&row * &column)) + w1(&picked) + a.sum()
}

#[differentiate]
fn arithmetic(x: &[f64]) -> f64 {
    let (a, c) = (matrix(x), fixed(2, 3));
    let (row, column) = (a.slice(s![0, ..;-1]), a.slice(s![.., 1..2]));
    let mut b = c.clone();
    b += &row;
    b *= &a;
    b -= x[0];
    b /= &(&column * &column + 1.0);
    b *= x[2];
    b /= 3.0;
    b %= 0.7;
    let mut part = b.slice_mut(s![.., ..;2]);
    part *= &column;
    w2(&(&a + &row - &column))
        + w2(&(&row * &column)) * w2(&(&b * &b)) * w2(&(x[4] * &a * &a.row(0)))
        + w2(&(a.clone() * &a * &c / &c.row(0)))
        + w2(&(&c / (a.t().to_owned().reversed_axes() + 3.0)))
        + w2(&(x[0] * &a - x[1] / (2.0 - a.clone()) + x[2]))
        + w2(&(&c - -a.clone() % (x[3] + 3.0)))
        + w2(&-&b)
}

#[differentiate]
fn reductions(x: &[f64]) -> f64 {
    let a = matrix(x);
    let b = a.slice(s![..;-1, ..]);
    a.sum() * b.mean().unwrap()
        + b.product() * a.var(1.0) * b.std(0.0)
        + w1(&a.sum_axis(Axis(0))) * w1(&b.mean_axis(Axis(1)).unwrap())
        + w1(&b.product_axis(Axis(1)))
        + w1(&a.var_axis(Axis(0), 0.0)) * w1(&b.std_axis(Axis(1), 1.0))
}

#[differentiate]
fn functions(x: &[f64]) -> f64 {
    let a = matrix(x) * 0.53;
    let p = a.abs() + 1.01;
    let steps = a.floor() + a.ceil() * a.round() + a.trunc() + a.signum() + a.fract();
    let powers = p.recip() + p.sqrt() * a.cbrt() + a.pow2() * a.powi(3) + p.powf(x[0]);
    let logarithms = p.ln() * p.log2() + p.log10() * p.ln_1p() + p.log(x[1] + 3.0);
    let circular = a.sin() * a.cos() + a.tan() * a.asin() + a.acos() * a.atan();
    let hyperbolic = a.sinh() * a.cosh() + a.tanh() * a.asinh() + p.acosh() * a.atanh();
    let others = a.exp() * a.exp2() + a.exp_m1() + a.to_degrees().to_radians() * a.hypot(x[2]);
    w2(&(0.1 * (steps + powers + logarithms + circular + hyperbolic + others)))
        + w2(&a.clamp(-0.25, x[2] * 0.4))
}

#[differentiate]
fn product_of_any_rank(a: &ArrayRefD<f64>, b: &ArrayRefD<f64>) -> ArrayD<f64> {
    use ndarray::linalg::Dot;
    a.dot(b)
}

#[differentiate]
fn products(x: &[f64]) -> f64 {
    let (a, c) = (matrix(x), fixed(3, 4));
    let (v, reversed) = (a.row(1), a.slice(s![..;-1, ..;-1]));
    let mut sum = a.dot(&reversed.t());
    general_mat_mul(x[0], &a, &a.t(), x[1], &mut sum);
    general_mat_mul(
        0.5,
        &a,
        &fixed(3, 2),
        2.0,
        &mut sum.slice_mut(s![..;-1, ..]),
    );
    let mut y = Array1::from_elem(2, f64::NAN);
    general_mat_vec_mul(1.0, &a, &v, 0.0, &mut y);
    w2(&a.dot(&c))
        + w2(&c.t().dot(&reversed.t()))
        + w1(&a.dot(&v)) * w1(&v.dot(&c))
        + v.dot(&v) * v.dot(&a.row(0)) * fixed(1, 3).row(0).dot(&v)
        + v.dot(&reversed.row(1)) * c.column(1).dot(&v)
        + w2(&v.broadcast((4, 3)).unwrap().dot(&a.t()))
        + weighed(product_of_any_rank(&a.view().into_dyn(), &v.into_dyn()).view())
        + w2(&(0.1 * sum)) * w1(&y)
}

#[differentiate]
fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

#[differentiate]
fn maps(x: &[f64]) -> f64 {
    let a = matrix(x);
    let (b, labels) = (
        a.slice(s![..;-1, ..]).reversed_axes(),
        array![2_usize, 0, 2],
    );
    let mask = a.mapv(|v| v > 0.0);
    let mut total = b.fold(x[0], |total, v| total * 0.5 + v * v);
    b.for_each(|v| total = (total + v).sin());
    let mut c = b.mapv(logistic).mapv_into(f64::ln);
    c.mapv_inplace(|v| v * x[1]);
    c.column_mut(0).mapv_inplace(f64::sin);
    c.map_inplace(|v| *v *= *v);
    c.zip_mut_with(&a.column(1), |own, their| *own = (*own - their).cos());
    c.accumulate_axis_inplace(Axis(0), |before, own| *own *= before);
    total
        + w2(&c)
        + w2(&a.slice(s![.., ..;2]).map(|v| v.max(0.0)))
        + w1(&labels.mapv(|label| x[label]))
        + w2(&mask.mapv(|is_set| if is_set { x[0] } else { 1.0 }))
        + w1(&b.map_axis(Axis(1), |lane| lane[0] * lane.sum()))
        + w1(&a.fold_axis(Axis(1), f64::NEG_INFINITY, |most, &v| most.max(v)))
}

#[differentiate]
fn zips(x: &[f64]) -> f64 {
    let (a, c) = (matrix(x), fixed(2, 3));
    let mut out = Array2::zeros((3, 2));
    Zip::from(&mut out)
        .and(a.t())
        .and(c.t())
        .for_each(|out, &a, &c| *out = a * a * c);
    Zip::indexed(&mut out).for_each(|(_, j), out| *out *= x[j]);
    azip!((index (i, _), out in &mut out, &a in a.t()) *out += a * x[i]);
    let mut norms = Array1::<f64>::zeros(2);
    azip!((norm in &mut norms, row in a.rows(), column in out.axis_iter(Axis(1))) {
        *norm = row.dot(&column);
    });
    let mixed = Zip::from(c.t())
        .and(&out)
        .and_broadcast(&norms)
        .map_collect(|c, o, n| c * o / n);
    let total = Zip::from(&x[..3])
        .and(a.row(1))
        .fold(0.0, |total, x, a| total + x * a);
    let paired = Zip::from(&a)
        .and(a.slice(s![..;-1, ..]))
        .map_collect(|p, q| p * q.sin());
    let scaled = Zip::from(&a).and(&c).map_collect(|p, q| p * q * total);
    w2(&paired) * w2(&scaled) + w2(&out) + w1(&norms) + w2(&(mixed * 0.1)) + total
}

#[differentiate]
fn iteration(x: &[f64]) -> f64 {
    let a = matrix(x);
    let mut total: f64 = a.indexed_iter().map(|((i, j), v)| v * x[i + j]).sum();
    for (row, weight) in a.rows().into_iter().zip(&a.column(0)) {
        total += w1(&row) * weight;
    }
    for view in a.outer_iter().rev().chain(a.axis_iter(Axis(1)).skip(1)) {
        total = 0.5 * total + w1(&view);
    }
    for view in a.columns().into_iter().chain(a.lanes(Axis(1))) {
        total = 0.5 * total + w1(&view);
    }
    let views = (a
        .axis_chunks_iter(Axis(1), 2)
        .chain(a.axis_windows(Axis(1), 2)))
    .chain(a.windows((2, 2)))
    .chain(a.windows_with_stride((1, 1), (1, 2)))
    .chain(a.exact_chunks((1, 2)));
    for view in views {
        total = 0.5 * total + w2(&view);
    }
    for element in a.reversed_axes() {
        total = (total + element).sin();
    }
    total
}

#[differentiate(wrt(out, x))]
fn spread(out: &mut ArrayRef1<f64>, x: f64) {
    out.fill(x);
    out[0] = x * x;
}

#[differentiate]
fn updates(x: &[f64]) -> f64 {
    let (a, mut b) = (matrix(x), Array2::<f64>::ones((2, 3).f()));
    b.row_mut(0).assign(&a.row(1));
    spread(&mut b.column_mut(1), x[0]);
    b.scaled_add(x[1], &a.row(0));
    b.swap((0, 0), (1, 2));
    *b.get_mut((1, 1)).unwrap() *= x[2];
    b.index_axis_mut(Axis(1), 2)[0] += x[3];
    b.diag_mut().scaled_add(0.5, &a.diag());
    b.as_slice_memory_order_mut().unwrap()[1] *= x[4];
    let (mut left, right) = b.multi_slice_mut((s![.., 0], s![..;-1, 2]));
    left *= &right;
    let (mut top, bottom) = b.view_mut().split_at(Axis(0), 1);
    top -= &bottom;
    b.slice_axis_mut(Axis(1), Slice::from(2..))
        .assign(&fixed(2, 1));
    let mut c = a.clone();
    c.as_slice_mut().unwrap().reverse();
    c.iter_mut().for_each(|v| *v *= x[0]);
    for ((i, _), v) in c.indexed_iter_mut() {
        *v += x[i];
    }
    for v in &mut c {
        *v = v.sin();
    }
    for mut row in c.rows_mut() {
        let total = row.sum();
        row *= total;
    }
    Zip::from(c.columns_mut())
        .and(a.row(0))
        .for_each(|mut column, &v| column += v);
    Zip::from(c.lanes_mut(Axis(1))).for_each(|mut lane| lane[0] *= lane[1]);
    c.outer_iter_mut().next().unwrap()[1] *= x[5];
    c.axis_iter_mut(Axis(1)).next().unwrap()[1] *= x[4];
    c.axis_chunks_iter_mut(Axis(1), 2).next().unwrap()[[0, 0]] += x[3];
    c.exact_chunks_mut((1, 2)).into_iter().next().unwrap()[[0, 1]] += x[2];
    w2(&b) * w2(&c) + w2(&a)
}

#[differentiate]
fn written_labels(x: &[f64]) -> f64 {
    let (mut a, mut labels) = (matrix(x), Array1::<usize>::zeros(2));
    Zip::from(&mut labels)
        .and(a.rows_mut())
        .for_each(|label, mut row| {
            *label = row.len() - 1;
            row[0] *= x[*label];
        });
    a[[1, labels[0]]] * w2(&a)
}

check!(
    written_labels,
    construction,
    growth,
    views,
    copies,
    arithmetic,
    long_rows,
    reductions,
    functions,
    products,
    maps,
    zips,
    iteration,
    updates
);
