//! The products and solves that rules are made of: ours, faer's and nalgebra's.

use std::cell::Cell;
use std::hint::black_box;

use ad_runtime::__private::kernels::{
    Band, Layout, Pivots, Strided, ViewMut, add_product, solve_triangular,
};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, MatMut, MatRef, Par};
use nalgebra::{DMatrix, Dim, Dyn, Matrix, VecStorage};

use crate::timing::{best_seconds, contender};
use crate::workloads::{matrix, positive_definite};

type Owned<C> = Matrix<f64, Dyn, C, VecStorage<f64, Dyn, C>>;

pub fn read<C: Dim>(matrix: &Owned<C>) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

pub fn write<C: Dim>(matrix: &mut Owned<C>) -> MatMut<'_, f64> {
    let (rows, cols) = matrix.shape();
    MatMut::from_column_major_slice_mut(matrix.as_mut_slice(), rows, cols)
}

fn cells(matrix: &mut DMatrix<f64>) -> ViewMut<'_> {
    let layout = Layout::packed(matrix.shape());
    ViewMut::new(
        Cell::from_mut(matrix.as_mut_slice()).as_slice_of_cells(),
        layout,
    )
}

/// Reads a square matrix and another, and adds to or overwrites a third.
type Kernel = fn(&mut DMatrix<f64>, &mut DMatrix<f64>, &mut DMatrix<f64>);

const PRODUCT: [Kernel; 3] = [
    |a, b, c| add_product(cells(c), 1.0, cells(a).view(), cells(b).view()),
    |a, b, c| matmul(write(c), Accum::Add, read(a), read(b), 1.0, Par::Seq),
    |a, b, c| c.gemm(1.0, a, b, 1.0),
];

const TRANSPOSED: [Kernel; 3] = [
    |a, b, c| add_product(cells(c), 1.0, cells(a).view().transposed(), cells(b).view()),
    |a, b, c| {
        matmul(
            write(c),
            Accum::Add,
            read(a).transpose(),
            read(b),
            1.0,
            Par::Seq,
        )
    },
    |a, b, c| c.gemm_tr(1.0, a, b, 1.0),
];

const SOLVE: [Kernel; 3] = [
    |a, b, c| {
        c.copy_from_slice(b.as_slice());
        solve_triangular(
            cells(a).view().within(Band::LOWER),
            Pivots::Stored,
            cells(c),
        );
    },
    |a, b, c| {
        c.copy_from_slice(b.as_slice());
        solve_lower_triangular_in_place(read(a), write(c), Par::Seq);
    },
    |a, b, c| {
        c.copy_from_slice(b.as_slice());
        a.solve_lower_triangular_unchecked_mut(c);
    },
];

fn row(name: &str, kernels: [Kernel; 3], size: usize, cols: usize) {
    let operands = (
        positive_definite(size),
        matrix(size, 1.0).columns(0, cols).into_owned(),
        DMatrix::zeros(size, cols),
    );
    let results = kernels.map(|kernel| {
        let (mut a, mut b, mut c) = operands.clone();
        kernel(&mut a, &mut b, &mut c);
        c
    });
    assert!(
        results
            .iter()
            .all(|result| (result - &results[0]).amax() < 1e-10)
    );
    let [ours, faer, nalgebra] = best_seconds(kernels.map(|kernel| {
        let (mut a, mut b, mut c) = operands.clone();
        contender(move || kernel(black_box(&mut a), &mut b, &mut c))
    }));
    println!(
        "| {name} | {size} x {cols} | {:.2} | {:.2} | {:.2} |",
        ours * 1e6,
        faer / ours,
        nalgebra / ours
    );
}

pub fn compare() {
    println!("\n| kernel | right side | ours, us | faer over ours | nalgebra over ours |");
    println!("| --- | --- | --- | --- | --- |");
    for (name, kernels) in [
        ("product", PRODUCT),
        ("transposed product", TRANSPOSED),
        ("triangular solve", SOLVE),
    ] {
        for (size, cols) in [
            (8, 1),
            (64, 1),
            (1000, 1),
            (4, 4),
            (10, 10),
            (32, 32),
            (64, 64),
            (256, 256),
        ] {
            row(name, kernels, size, cols);
        }
    }
}
