//! A user macro reads an active value and assigns to a variable that otherwise looks constant.
use ad_runtime::differentiate;

pub type Data = ();
pub fn data() -> Data {}
pub fn points() -> Vec<Vec<f64>> {
    vec![vec![0.9, -0.6], vec![-1.1, 0.4]]
}

macro_rules! add_square {
    ($total:expr, $term:expr) => {
        $total += $term * $term
    };
}

#[differentiate(wrt(x))]
pub fn objective(x: &[f64], _data: &Data) -> f64 {
    let mut penalty = 0.5;
    for i in 0..x.len() {
        add_square!(penalty, x[i]);
    }
    penalty * x[0].sin()
}

fn main() {}
