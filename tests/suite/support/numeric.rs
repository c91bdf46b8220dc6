//! Inputs, and references to compare derivatives with.

/// `n` distinct values between -1 and 1.
pub fn wave(n: usize) -> Vec<f64> {
    (0..n).map(|i| (0.37 * i as f64 + 0.2).sin()).collect()
}

/// The gradient of `f` by fourth-order central differences, good to about ten digits.
pub fn finite_differences(f: impl Fn(&[f64]) -> f64, x: &[f64]) -> Vec<f64> {
    let partial = |i: usize| {
        let h = 1e-4 * x[i].abs().max(1.0);
        let at = |step: f64| {
            let mut moved = x.to_vec();
            moved[i] += step;
            f(&moved)
        };
        (8.0 * (at(h) - at(-h)) - (at(2.0 * h) - at(-2.0 * h))) / (12.0 * h)
    };
    (0..x.len()).map(partial).collect()
}

/// Asserts that each entry is within `tolerance` of the largest that is wanted.
#[track_caller]
pub fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    assert_eq!(got.len(), want.len(), "the lengths differ");
    let scale = want.iter().fold(0.0, |most: f64, w| most.max(w.abs()));
    for (i, (got, want)) in got.iter().zip(want).enumerate() {
        assert!(
            (got - want).abs() <= tolerance * scale,
            "entry {i} is {got:e}, and should be {want:e}"
        );
    }
}
