//! The time of value and gradient over that of the plain function: by hand, with this project, and
//! with the crates echidna and reverse. `cargo bench --bench rivals` prints the table and draws
//! `docs/rivals.svg`.
//!
//! Every contender's gradient is first checked against the hand-written one. echidna gets the
//! faster of its two tapes, and recording its bytecode is not counted; reverse keeps its tape's
//! memory between calls.

mod chart;
mod number;
#[path = "../support/speed.rs"]
mod speed;
#[path = "../support/timing.rs"]
mod timing;
mod workloads;

use std::hint::black_box;

use reverse::Gradient;

use timing::{best_seconds, contender, geometric_mean};
use workloads::Workload;

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rivals.svg");
const CONTENDERS: [&str; 4] = ["by hand", "ad-runtime", "echidna", "reverse"];

struct Row {
    workload: &'static str,
    function_seconds: f64,
    /// Over the function, in the order of `CONTENDERS`.
    ratios: [f64; 4],
}

type Differentiator<'a> = Box<dyn FnMut(&[f64]) -> Vec<f64> + 'a>;

macro_rules! races {
    ($($name:ident)*) => {[$({
        use speed::$name::{by_hand, data, objective, points};
        let data = &data();
        race(
            stringify!($name),
            &points()[0],
            |x| objective(x, black_box(data)),
            Box::new(|x| black_box(by_hand(x, black_box(data))).1),
            Box::new(|x| black_box(objective::value_and_grad(x, black_box(data))).1),
            &workloads::$name(data),
        )
    }),*]};
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rows = races!(
        affine dense_layer dynamic_dispatch kron log_sum_exp logistic pair_potential rosenbrock
        small_union time_stepping
    );
    println!(
        "| workload | function | {} | ad-runtime over by hand |",
        CONTENDERS.join(" | ")
    );
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    for row in &rows {
        let [by_hand, ours, echidna, reverse] = row.ratios;
        println!(
            "| `{}` | {:.1} us | {by_hand:.2} | {ours:.2} | {echidna:.1} | {reverse:.1} | {:.2} |",
            row.workload,
            row.function_seconds * 1e6,
            ours / by_hand,
        );
    }
    let [by_hand, ours, echidna, reverse] =
        [0, 1, 2, 3].map(|column| geometric_mean(rows.iter().map(|row| row.ratios[column])));
    println!(
        "| geometric mean | | {by_hand:.2} | {ours:.2} | {echidna:.1} | {reverse:.1} | {:.2} |",
        ours / by_hand
    );
    chart::draw(&rows, CHART)
}

fn race(
    name: &'static str,
    x: &[f64],
    function: impl Fn(&[f64]) -> f64,
    by_hand: Differentiator,
    ours: Differentiator,
    workload: &impl Workload,
) -> Row {
    let (mut bytecode, _) = echidna::record(|x| workload.evaluate(x), x);
    let (mut adjoints, tape) = (Vec::new(), reverse::Tape::new());
    let mut gradients: [Differentiator; 5] = [
        Box::new(by_hand),
        Box::new(ours),
        Box::new(|x| echidna::grad(|x| workload.evaluate(x), x)),
        Box::new(|x| bytecode.gradient_with_buf(x, &mut adjoints)),
        Box::new(|x| {
            tape.clear();
            let x = tape.add_vars(x);
            workload.evaluate(&x).grad().wrt(&x)
        }),
    ];
    let exact = gradients[0](x);
    for (k, gradient) in gradients.iter_mut().enumerate() {
        assert!(
            agree(&gradient(x), &exact),
            "contender {k} is wrong on {name}"
        );
    }

    // A tape evicts the others' data from the cache, so the tapes race apart.
    let [by_hand, ours, taped, bytecode, reverse] =
        gradients.map(|mut gradient| contender(move || gradient(black_box(x))));
    let [plain, by_hand, ours] =
        best_seconds([contender(|| function(black_box(x))), by_hand, ours]);
    let [taped, bytecode, reverse] = best_seconds([taped, bytecode, reverse]);
    Row {
        workload: name,
        function_seconds: plain,
        ratios: [by_hand, ours, taped.min(bytecode), reverse].map(|seconds| seconds / plain),
    }
}

fn agree(got: &[f64], want: &[f64]) -> bool {
    let scale = want.iter().fold(0.0, |most: f64, w| most.max(w.abs()));
    let near = |(got, want): (&f64, &f64)| (got - want).abs() <= 1e-9 * scale;
    got.len() == want.len() && got.iter().zip(want).all(near)
}
