//! A `&mut` to one float, which an iterator or a branch has chosen.

use ad_runtime::differentiate;

use super::check_all_modes;

const POINT: [f64; 4] = [0.9, -0.6, 1.3, 0.2];

#[differentiate]
fn within_inner_loops(x: &[f64]) -> f64 {
    let (mut values, mut total) = (x.to_vec(), 0.0);
    for value in &mut values {
        for factor in x {
            *value = *value * factor.cos() + 0.1;
        }
        for factor in x {
            total += *value * factor;
        }
        *value *= total;
    }
    values.iter().sum()
}

#[test]
fn an_item_of_iter_mut_is_read_and_written_in_an_inner_loop() {
    check_all_modes!(within_inner_loops, POINT);
}

#[test]
fn so_is_an_element_of_a_chunk() {
    #[differentiate]
    fn f(x: &[f64]) -> f64 {
        let mut values = x.to_vec();
        for row in values.chunks_exact_mut(2) {
            for factor in x {
                row[0] = row[0] * factor.cos() + row[1];
            }
            for factor in x {
                row[1] += row[1] * factor;
            }
            for j in 0..2 {
                row[j] *= row[j] + row[0];
            }
        }
        values.iter().sum()
    }
    check_all_modes!(f, POINT);
}

#[differentiate]
fn either_variable(x: &[f64]) -> f64 {
    let mut total = 0.0;
    for &value in x {
        let (mut fixed, mut other, mut varying) = (2.0, 3.0, value.exp());
        let by_if = if value < 0.0 {
            &mut fixed
        } else {
            &mut varying
        };
        *by_if *= 1.5;
        let by_match = match value > 1.0 {
            true => &mut varying,
            false => &mut other,
        };
        *by_match -= 0.5;
        total += fixed * other * varying;
    }
    total
}

#[test]
fn a_branch_may_borrow_a_constant_or_an_active_variable() {
    check_all_modes!(either_variable, POINT);
}
