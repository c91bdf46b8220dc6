//! Sessions with the tool, on inputs small enough to work out on paper or to difference.

use serde_json::{Value, json};

use crate::protocol::serve;

fn session(input: &[u8]) -> Vec<Value> {
    let mut output = Vec::new();
    serve(input, &mut output).unwrap();
    let lines = str::from_utf8(&output).unwrap().lines();
    lines.map(|line| line.parse().unwrap()).collect()
}

fn evaluate(module: &str, function: &str, input: &Value) -> Value {
    let message = json!({
        "id": 1, "kind": "evaluate", "module": module, "function": function, "input": input,
    });
    session(message.to_string().as_bytes()).remove(0)
}

/// The numbers of a successful reply, in order. An object's come in the order of its keys.
fn output(module: &str, function: &str, input: &Value) -> Vec<f64> {
    let mut reply = evaluate(module, function, input);
    assert_eq!(reply["success"], true, "{reply}");
    let numbers = numbers(&mut reply["output"]).into_iter();
    numbers.map(|number| number.as_f64().unwrap()).collect()
}

fn numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(numbers).collect(),
        number => vec![number],
    }
}

/// Central differences of the last number that `function` gives, by each number in `fields`.
fn differences(module: &str, function: &str, input: &Value, fields: &[&str]) -> Vec<f64> {
    let mut slopes = Vec::new();
    for &field in fields {
        for i in 0..numbers(&mut input[field].clone()).len() {
            let at = |step: f64| {
                let mut moved = input.clone();
                let number = numbers(&mut moved[field]).swap_remove(i);
                *number = json!(number.as_f64().unwrap() + step);
                output(module, function, &moved).pop().unwrap()
            };
            slopes.push((at(1e-5) - at(-1e-5)) / 2e-5);
        }
    }
    slopes
}

#[track_caller]
fn assert_close(got: &[f64], want: &[f64]) {
    let scale = want.iter().fold(0.0, |most: f64, w| most.max(w.abs()));
    let near = |(got, want): (&f64, &f64)| (got - want).abs() <= 1e-7 * scale;
    let agree = got.len() == want.len() && got.iter().zip(want).all(near);
    assert!(agree, "{got:?} should be {want:?}");
}

fn matrix(height: usize, width: usize) -> Vec<Vec<f64>> {
    let entry = |k: usize| (1.3 * (k + height) as f64).sin();
    let row = |i| (0..width).map(|j| entry(i * width + j)).collect();
    (0..height).map(row).collect()
}

#[test]
fn a_session_echoes_each_id() {
    let replies = session(
        br#"{"id": 0, "kind": "start", "eval": "hello"}
        {"id": 1, "kind": "define", "module": "hello"}

        {"id": 2, "kind": "evaluate", "module": "hello", "function": "double", "input": 1.5}
        {"id": 3, "kind": "analysis", "of": 2, "valid": true}"#,
    );
    assert_eq!(replies[0], json!({"id": 0, "tool": "ad-runtime"}));
    assert_eq!(replies[1], json!({"id": 1, "success": true}));
    assert_eq!(replies[2]["output"], 3.0);
    assert_eq!(replies[3..], [json!({"id": 3})]);
}

#[test]
fn a_bad_message_gets_an_error_and_the_session_goes_on() {
    let bad: [(&[u8], &str); 8] = [
        (b"not json", "expected"),
        (b"\xff\xfe", "expected"),
        (b"17", "invalid type"),
        (br#"{"id": 1}"#, "kind"),
        (
            br#"{"id": 1, "kind": "define", "module": "fft"}"#,
            "unknown module `fft`",
        ),
        (
            br#"{"id": 1, "kind": "evaluate", "module": "hello"}"#,
            "function",
        ),
        (
            br#"{"id": 1, "kind": "evaluate", "module": "hello", "function": "cube", "input": 1}"#,
            "unknown function `cube`",
        ),
        (
            br#"{"id": 1, "kind": "evaluate", "module": "lse", "function": "primal", "input": {}}"#,
            "missing field `x`",
        ),
    ];
    for (line, complaint) in bad {
        let replies = session(&[line, b"\n{\"id\": 2, \"kind\": \"start\"}"].concat());
        assert_eq!(replies[0]["success"], false);
        let error = replies[0]["error"].as_str().unwrap();
        assert!(error.contains(complaint), "{error}");
        assert_eq!(replies[1]["id"], 2);
    }
}

#[test]
fn an_input_of_the_wrong_shape_is_an_error() {
    let ragged = json!({"points": [[1.0, 2.0], [3.0]], "centroids": [[0.0, 0.0]]});
    let reply = evaluate("kmeans", "cost", &ragged);
    assert_eq!(reply["error"], "`points` should be 2 x 2");

    let mut dangling = hand();
    dangling["data"]["correspondences"][0] = json!(9);
    let reply = evaluate("ht", "jacobian", &dangling);
    assert!(reply["error"].as_str().unwrap().contains("out of bounds"));
}

#[test]
fn runs_go_on_until_both_minimums_are_met() {
    let timings = |min_runs: usize, min_seconds: f64| -> Vec<u64> {
        let input = json!({"x": [1.0, 2.0], "min_runs": min_runs, "min_seconds": min_seconds});
        let reply = evaluate("lse", "gradient", &input);
        let timings = reply["timings"].as_array().unwrap().iter();
        timings
            .map(|t| t["nanoseconds"].as_u64().unwrap())
            .collect()
    };
    assert_eq!(timings(0, 0.0).len(), 1);
    assert_eq!(timings(5, 0.0).len(), 5);
    assert!(timings(1, 0.002).iter().sum::<u64>() >= 2_000_000);
}

#[test]
fn closed_forms() {
    let line = json!({"x": [0.5, 2.0], "n": 3});
    assert_close(&output("llsq", "primal", &line), &[1.375]);
    assert_close(&output("llsq", "gradient", &line), &[1.5, 2.0]);

    let scores = json!({"x": [800.0, 800.0 + 3f64.ln()]});
    assert_close(&output("lse", "primal", &scores), &[800.0 + 4f64.ln()]);
    assert_close(&output("lse", "gradient", &scores), &[0.25, 0.75]);

    // The solution is a cubic, which the method follows exactly.
    let rates = json!({"x": [3.0, 0.5, 2.0], "s": 2});
    assert_close(&output("ode", "primal", &rates), &[6.0, 3.0, 4.0]);
    assert_close(&output("ode", "gradient", &rates), &[4.0 / 3.0, 8.0, 2.0]);

    let square = json!({"A": [2, 0, 1, 1, 3, 0, 0, 1, 4], "ell": 3});
    let cofactors = [12.0, -4.0, 1.0, 1.0, 8.0, -2.0, -3.0, 1.0, 6.0];
    assert_close(&output("det", "primal", &square), &[25.0]);
    assert_close(&output("det", "gradient", &square), &cofactors);

    // Newton's step takes each centroid to the mean of its points.
    let clusters = json!({"points": [[0.0], [2.0], [10.0]], "centroids": [[0.5], [8.0]]});
    assert_close(&output("kmeans", "cost", &clusters), &[6.5]);
    assert_close(&output("kmeans", "dir", &clusters), &[-0.5, -2.0]);
}

#[test]
fn gmm_matches_differences() {
    let input = json!({
        "d": 3, "k": 2, "n": 4, "x": matrix(4, 3), "m": 1, "gamma": 0.8,
        "alpha": [0.2, -0.4], "mu": matrix(2, 3), "q": matrix(2, 3), "l": matrix(2, 3),
    });
    let want = differences("gmm", "objective", &input, &["alpha", "l", "mu", "q"]);
    assert_close(&output("gmm", "jacobian", &input), &want);
}

#[test]
fn lstm_matches_differences() {
    let input = json!({
        "main_params": matrix(4, 8), "extra_params": matrix(3, 2),
        "state": matrix(4, 2), "sequence": matrix(5, 2),
    });
    let want = differences(
        "lstm",
        "objective",
        &input,
        &["main_params", "extra_params"],
    );
    assert_close(&output("lstm", "jacobian", &input), &want);
}

#[test]
fn ba_matches_a_camera_at_the_origin() {
    let input = json!({
        "n": 1, "m": 1, "p": 1, "cam": [0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 0],
        "x": [1, 0, 2], "w": 1, "feat": [0.5, 0],
    });
    let reply = evaluate("ba", "jacobian", &input);
    let values: Vec<f64> = serde_json::from_value(reply["output"]["vals"].clone()).unwrap();
    let camera = [0.0, 5.0, 0.0, -2.0, 0.0, 1.0, 0.5, 1.0, 0.0, 0.5, 0.125];
    assert_close(&values[..11], &camera);
    assert_close(&values[11..15], &[2.0, 0.0, -1.0, 1.5]);
    assert_close(&values[30..], &[-2.0]);
    assert_eq!(reply["output"]["rows"], json!([0, 15, 30, 31, 31]));
}

/// A wrist and a thumb, with one triangle of skin.
fn hand() -> Value {
    let bones = vec![json!([[1, 0, 0, 0], [0, 1, 0, 0.5], [0, 0, 1, 0], [0, 0, 0, 1]]); 5];
    let model = json!({
        "parents": [-1, 0, 1, 2, 3], "base_relatives": bones, "inverse_base_absolutes": bones,
        "base_positions": matrix(3, 4), "weights": matrix(3, 5),
        "triangles": [[0, 1, 2]], "is_mirrored": true,
    });
    json!({
        "theta": matrix(1, 26)[0], "us": [[0.2, 0.3]],
        "data": {"model": model, "correspondences": [0], "points": matrix(1, 3)},
    })
}

#[test]
fn ht_matches_differences() {
    let mut at_vertices = hand();
    at_vertices["us"] = json!([]);
    for input in [hand(), at_vertices] {
        let last_row = differences("ht", "objective", &input, &["us", "theta"]);
        let jacobian = output("ht", "jacobian", &input);
        assert_close(&jacobian[2 * last_row.len()..], &last_row);
    }
}

#[test]
fn nested_derivatives_agree_in_all_modes() {
    let control = |function| output("particle", function, &json!({"w": 0.2}));
    let want = control("rr");
    assert_ne!(want, [0.2]);
    for function in ["fr", "rf", "ff"] {
        assert_close(&control(function), &want);
    }
    for function in ["rr", "fr", "rf", "ff"] {
        let point = output("saddle", function, &json!({"start": [0.5, -2.0]}));
        assert!(
            point.len() == 4 && point.iter().all(|v| v.abs() < 1e-4),
            "{point:?}"
        );
    }
}
