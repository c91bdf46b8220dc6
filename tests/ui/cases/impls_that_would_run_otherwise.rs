use ad_runtime::{Differentiable, differentiate};

#[derive(Differentiable)]
struct Tally {
    cells: Vec<f64>,
    writes: usize,
}

#[differentiate]
impl std::ops::Index<usize> for Tally {
    type Output = f64;

    fn index(&self, at: usize) -> &f64 {
        &self.cells[at]
    }
}

#[differentiate]
impl std::ops::IndexMut<usize> for Tally {
    fn index_mut(&mut self, at: usize) -> &mut f64 {
        self.writes += 1;
        &mut self.cells[at]
    }
}

#[differentiate]
impl Iterator for Tally {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        self.cells.pop()
    }

    fn last(self) -> Option<f64> {
        Some(self.cells[1])
    }

    #[differentiate(skip)]
    fn count(self) -> usize {
        self.cells.len()
    }
}

fn main() {}
