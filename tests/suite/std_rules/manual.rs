//! Keeps the list of methods in `docs/supported.md` equal to what the rules' sources declare.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The first cell of each row, and the files under `rules` that the row lists.
const ROWS: &[(&str, &[&str])] = &[
    ("`f64`, `f32`", &["float/methods", "float/discrete"]),
    (
        "slices",
        &["slice/mod", "slice/borrow", "slice/mutate", "slice/sort"],
    ),
    ("arrays", &["array"]),
    ("`Vec`, `VecDeque`", &["growable"]),
    ("`Vec`", &["vec"]),
    ("starting an iteration", &["iter/sources"]),
    ("iterator adaptors", &["iter/adaptors"]),
    (
        "iterator consumers",
        &["iter/consumers", "iter/folds", "iter/gather"],
    ),
    ("`std::iter`", &["iter/free"]),
    ("`Option` and `Result`", &["option/mod"]),
    (
        "`Option`, `bool`",
        &["option/combinators", "option/in_place"],
    ),
    ("`Result`", &["option/result"]),
    ("`Box`, `Rc`, `Arc`", &["boxed"]),
    ("`Cow<[T]>`, `ControlFlow`", &["cow", "control_flow"]),
    ("ranges", &["range"]),
    ("`VecDeque`", &["collections/deque"]),
    (
        "`HashMap`, `BTreeMap`",
        &["collections/map", "collections/walk"],
    ),
    ("a map's `Entry`", &["collections/entry"]),
    ("`std::mem`", &["mem"]),
    ("any type", &["clone", "convert", "identity"]),
    ("text made from a float", &["string"]),
];

/// Rules of what the macro writes for `vec![x; n]` and `[x; N]`.
const UNWRITTEN: [&str; 2] = ["from_elem", "repeat_array"];

/// Macros that declare a rule for each entry of a table.
const TABLES: [&str; 7] = [
    "comparisons!",
    "float_methods!",
    "questions!",
    "bits!",
    "sorts!",
    "gathering!",
    "still_text!",
];

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn first_word(text: &str) -> &str {
    text.split(|letter| !is_in_name(letter)).next().unwrap()
}

/// The functions in `impl` blocks that take a call's shadows.
fn twins(source: &str) -> impl Iterator<Item = &str> {
    let declared = source.split("  fn ").skip(1).filter(|rest| {
        let parameters =
            rest.split("->").next().unwrap().to_owned() + rest.split(['{', '}']).next().unwrap();
        ["Call<", "PerItem<", "(&)(", "(&mut)(", "call: C)"]
            .iter()
            .any(|sign| parameters.contains(sign))
    });
    let by_key = source.split("Function<{ key(\"").skip(1);
    (declared
        .chain(by_key)
        .map(|rest| first_word(rest.trim_start_matches("_derivative_of_"))))
    .filter(|name| !name.starts_with("__") && *name != "call")
}

/// The entries of the tables: a name that starts a line, or one before an arrow.
fn tabulated(source: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for table in source
        .split("\n\n")
        .filter(|item| TABLES.iter().any(|name| item.starts_with(name)))
    {
        names.extend(
            table
                .lines()
                .filter_map(|line| line.strip_prefix("    "))
                .map(first_word),
        );
        let before_arrows = table.rmatch_indices(" ->").map(|(end, _)| &table[..end]);
        names.extend(
            before_arrows.filter_map(|text| text.rsplit(|letter| !is_in_name(letter)).next()),
        );
    }
    names
}

#[test]
fn the_manual_lists_exactly_the_methods_that_have_rules() {
    let manual = read("docs/supported.md");
    for (label, files) in ROWS {
        let sources: Vec<_> = files
            .iter()
            .map(|file| read(&format!("ad-runtime/src/rules/{file}.rs")))
            .collect();
        let declared: BTreeSet<_> = (sources
            .iter()
            .flat_map(|source| twins(source).chain(tabulated(source))))
        .filter(|name| !name.is_empty() && !UNWRITTEN.contains(name))
        .collect();
        let row = manual
            .lines()
            .find_map(|line| line.strip_prefix(&format!("| {label} | ")));
        let listed: BTreeSet<_> = row
            .unwrap_or_default()
            .split('`')
            .skip(1)
            .step_by(2)
            .collect();
        assert_eq!(listed, declared, "in the row for {label}");
    }
}
