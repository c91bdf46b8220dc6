//! What is asked of every case.

pub type Gradient<D> = fn(&[f64], &D) -> (f64, Vec<f64>);
pub type Directional<D, T> = fn(&[f64], &D, &[f64]) -> T;

/// A case's function and its entry points.
pub struct Functions<D> {
    pub data: fn() -> D,
    pub points: fn() -> Vec<Vec<f64>>,
    pub objective: fn(&[f64], &D) -> f64,
    pub value_and_grad: Gradient<D>,
    pub jvp: Directional<D, (f64, f64)>,
    pub hvp: Directional<D, Vec<f64>>,
}

/// The highest order of derivative that differences can judge at a case's points.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Smoothness {
    Kinked,
    Once,
    Twice,
}

pub struct Case<D> {
    functions: Functions<D>,
    by_hand: Option<Gradient<D>>,
    smoothness: Smoothness,
    /// Relative, for differences. An exact reference must agree to three more digits.
    tolerance: f64,
}

impl<D> Case<D> {
    pub fn new(functions: Functions<D>) -> Self {
        Case {
            functions,
            by_hand: None,
            smoothness: Smoothness::Twice,
            tolerance: 1e-6,
        }
    }

    pub fn by_hand(self, gradient: Gradient<D>) -> Self {
        let by_hand = Some(gradient);
        Case { by_hand, ..self }
    }

    pub fn smooth(self, smoothness: Smoothness) -> Self {
        Case { smoothness, ..self }
    }

    pub fn tolerance(self, tolerance: f64) -> Self {
        Case { tolerance, ..self }
    }

    /// Runs on a large stack, since unoptimised frames are big and one case recurses 5,000 deep.
    pub fn check(&self) {
        let name = std::thread::current().name().unwrap_or("case").to_owned();
        let thread = std::thread::Builder::new().name(name).stack_size(64 << 20);
        std::thread::scope(|scope| {
            let run = thread.spawn_scoped(scope, || self.check_every_point());
            if let Err(panic) = run.unwrap().join() {
                std::panic::resume_unwind(panic);
            }
        });
    }

    fn check_every_point(&self) {
        let (data, points) = ((self.functions.data)(), (self.functions.points)());
        assert!(!points.is_empty(), "the case has no points");
        assert!(self.by_hand.is_some() || self.smoothness > Smoothness::Kinked);
        for (k, x) in points.iter().enumerate() {
            println!("point {k}");
            let gradient = self.check_gradient(x, &data);
            self.check_jvp(x, &data, &gradient);
            if self.smoothness == Smoothness::Twice {
                self.check_hvp(x, &data, &gradient);
            }
        }
    }

    fn check_gradient(&self, x: &[f64], data: &D) -> Vec<f64> {
        let objective = |x: &[f64]| (self.functions.objective)(x, data);
        let plain = objective(x);
        let size = plain.abs().max(1.0);
        let (value, gradient) = (self.functions.value_and_grad)(x, data);
        assert_near("the value", value, plain, 1e-5 * self.tolerance * size);
        assert_eq!(gradient.len(), x.len());

        // What one call leaves in the workspace must not reach the next.
        let again = (self.functions.value_and_grad)(x, data).1;
        self.assert_exact("a second call's partial", &again, &gradient);

        if let Some(by_hand) = self.by_hand {
            self.assert_exact("partial", &gradient, &by_hand(x, data).1);
        }
        if self.smoothness >= Smoothness::Once {
            for (k, direction) in directions(x.len()).iter().enumerate() {
                let (slope, step) = difference(|x| vec![objective(x)], x, direction);
                let slack = self.tolerance * slope[0].abs() + 1e3 * f64::EPSILON * size / step;
                assert_near(
                    &format!("slope {k}"),
                    dot(&gradient, direction),
                    slope[0],
                    slack,
                );
            }
        }
        gradient
    }

    fn check_jvp(&self, x: &[f64], data: &D, gradient: &[f64]) {
        let direction = oblique(x.len(), 0);
        let (_, slope) = (self.functions.jvp)(x, data, &direction);
        let slack = 1e-3 * self.tolerance * largest(gradient).max(1e-3);
        assert_near("jvp", slope, dot(gradient, &direction), slack);
    }

    fn check_hvp(&self, x: &[f64], data: &D, gradient: &[f64]) {
        let direction = oblique(x.len(), 1);
        let product = (self.functions.hvp)(x, data, &direction);
        let (want, step) = difference(
            |x| (self.functions.value_and_grad)(x, data).1,
            x,
            &direction,
        );
        let noise = 1e3 * f64::EPSILON * largest(gradient).max(1.0) / step;
        let slack = self.tolerance * largest(&want) + noise;
        assert_eq!(product.len(), want.len());
        for (i, (&got, &want)) in product.iter().zip(&want).enumerate() {
            assert_near(&format!("hvp[{i}]"), got, want, slack);
        }
    }

    fn assert_exact(&self, what: &str, got: &[f64], want: &[f64]) {
        let floor = 1e-2 * largest(want);
        for (i, (&got, &want)) in got.iter().zip(want).enumerate() {
            let slack = 1e-3 * self.tolerance * (want.abs() + floor);
            assert_near(&format!("{what} {i}"), got, want, slack);
        }
    }
}

#[track_caller]
fn assert_near(what: &str, got: f64, want: f64, slack: f64) {
    let near = got == want || (want.is_finite() && (got - want).abs() <= slack);
    assert!(near, "{what} is {got:e}, and should be {want:e}");
}

/// Every axis of a small input. Of a large one, a dozen axes and four directions that mix them all.
fn directions(n: usize) -> Vec<Vec<f64>> {
    let axis = |i: usize| (0..n).map(|j| f64::from(i == j)).collect();
    if n <= 64 {
        return (0..n).map(axis).collect();
    }
    let axes = (0..12).map(|k| axis(k * (n - 1) / 11));
    axes.chain((0..4).map(|k| oblique(n, k))).collect()
}

fn oblique(n: usize, variant: usize) -> Vec<f64> {
    let entry = |i: usize| (1.0 + (i * i + 7 * i + 3 * variant) as f64).sin() / (n as f64).sqrt();
    (0..n).map(entry).collect()
}

/// A fourth-order central difference along `direction`, and the step that it took.
fn difference(f: impl Fn(&[f64]) -> Vec<f64>, x: &[f64], direction: &[f64]) -> (Vec<f64>, f64) {
    let pairs = || x.iter().zip(direction);
    let step = 1e-4 * pairs().map(|(x, d)| (x * d).abs()).fold(1.0, f64::max);
    let [a, b, c, d] = [-2.0, -1.0, 1.0, 2.0].map(|steps| {
        let moved: Vec<f64> = pairs().map(|(x, d)| x + steps * step * d).collect();
        f(&moved)
    });
    let slope = |i: usize| (8.0 * (c[i] - b[i]) - (d[i] - a[i])) / (12.0 * step);
    ((0..a.len()).map(slope).collect(), step)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn largest(values: &[f64]) -> f64 {
    let finite = values.iter().filter(|v| v.is_finite());
    finite.fold(0.0, |most, v| most.max(v.abs()))
}
