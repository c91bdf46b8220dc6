//! Holds each pass to the example that its file opens with.

use std::path::{Path, PathBuf};

use quote::{ToTokens, quote};
use syn::{FnArg, ItemFn, ReturnType};

use super::{Pipeline, names};
use crate::derivative::Derivative;
use crate::ir::Graph;
use crate::source::{Parameter, Role, Source};

/// The graph of `fn(..) -> f64 { .. }`, whose parameters of type `usize` are constants.
pub fn graph(function: &str) -> Graph {
    let function: ItemFn = syn::parse_str(&function.replacen("fn", "fn f", 1)).expect(function);
    let parameter = |input: &FnArg| {
        let FnArg::Typed(typed) = input else {
            panic!("an example has no receiver")
        };
        let is_constant = typed.ty.to_token_stream().to_string() == "usize";
        Parameter {
            name: syn::parse2(typed.pat.to_token_stream()).expect("a name"),
            pattern: (*typed.pat).clone(),
            ty: (*typed.ty).clone(),
            role: if is_constant {
                Role::Constant
            } else {
                Role::Differentiated
            },
        }
    };
    let ReturnType::Type(_, output) = &function.sig.output else {
        panic!("an example has a result")
    };
    let source = Source {
        checkpoint: None,
        find_nan: false,
        parameters: function.sig.inputs.iter().map(parameter).collect(),
        output: (**output).clone(),
        output_shadow: Some(quote!(Real)),
        has_captures: false,
        self_type: None,
        body: &function.block,
        generics: &function.sig.generics,
        scalars: Vec::new(),
        has_generic_sequences: false,
        shadow_of: &|_| None,
        without: Vec::new(),
    };
    crate::lower::lower(&source).expect("the body is supported")
}

/// The derivative that `grad` would run.
pub fn derivative(function: &str, is_enabled: &dyn Fn(&str) -> bool) -> Derivative {
    let derivatives = Pipeline::Optimising(is_enabled).run(graph(function));
    let derivatives = derivatives.unwrap_or_else(|fault| panic!("{fault}\n{function}"));
    derivatives.joint.unwrap_or(derivatives.split)
}

fn file_of(pass: &str) -> PathBuf {
    let passes = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/passes");
    let folders = ["graph", "blocks", "values", "loops"].map(|folder| passes.join(folder));
    let files = folders.iter().flat_map(|folder| {
        [format!("{pass}.rs"), format!("{pass}/mod.rs")].map(|file| folder.join(file))
    });
    let mut files = files.filter(|file| file.exists());
    files.next().unwrap_or_else(|| panic!("{pass} has no file"))
}

/// The function in a pass's opening comment, and the lines under it.
fn example(pass: &str) -> (String, Vec<String>) {
    let text = std::fs::read_to_string(file_of(pass)).expect("the file can be read");
    let comment = text.lines().map_while(|line| line.strip_prefix("//!"));
    let mut lines = (comment.map(str::trim))
        .skip_while(|&line| line != "```text")
        .skip(1)
        .take_while(|&line| line != "```");
    let function: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
    (function.join("\n"), lines.map(String::from).collect())
}

/// The lines that are only in the first text, and those that are only in the second.
fn difference(before: &str, after: &str) -> Vec<String> {
    let only = |sign: char, text: &str, other: &str| {
        let lines = text.lines().map(str::trim);
        let lines = lines.filter(|&line| other.lines().all(|it| it.trim() != line));
        lines
            .map(|line| format!("{sign} {line}"))
            .collect::<Vec<_>>()
    };
    [only('-', before, after), only('+', after, before)].concat()
}

/// A line without the numbers in its names, which any change to lowering shifts.
fn unnumbered(line: &str) -> String {
    let mut text = String::new();
    for letter in line.chars() {
        if !letter.is_ascii_digit() || !text.ends_with(char::is_alphabetic) {
            text.push(letter);
        }
    }
    text
}

#[test]
fn each_pass_does_what_its_example_shows() {
    let mut faults = String::new();
    for pass in names() {
        let (function, shown) = example(pass);
        // It rewrites the lines that the others show.
        let is_on = |name: &str| name != "haste" || pass == "haste";
        let before = derivative(&function, &|name| is_on(name) && name != pass).to_string();
        let found = difference(&before, &derivative(&function, &is_on).to_string());
        let is_found = |line: &String| found.iter().any(|it| unnumbered(it) == unnumbered(line));
        if shown.is_empty() || !shown.iter().all(is_found) {
            faults += &format!("{pass} does this:\n{}\n\n", found.join("\n"));
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

/// `derivative` panics if the verifier objects.
#[test]
fn any_pass_can_be_left_out_and_any_can_run_alone() {
    for (function, _) in names().map(example) {
        for pass in names() {
            derivative(&function, &|name| name != pass);
            derivative(&function, &|name| name == pass);
        }
    }
}
