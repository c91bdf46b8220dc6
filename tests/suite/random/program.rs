//! A generated program as lines of text, and its three spellings.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    lines: Vec<String>,
}

impl Program {
    /// The last item, and those before it that it needs.
    pub fn new(mut items: Vec<String>) -> Program {
        let mut text = items.pop().unwrap_or_default();
        for item in items.iter().rev() {
            let mut words = words(item).skip_while(|word| !["fn", "struct", "enum"].contains(word));
            if words.nth(1).is_some_and(|name| mentions(&text, name)) {
                text = format!("{item}\n{text}");
            }
        }
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        Program {
            lines: lines.map(String::from).collect(),
        }
    }

    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    /// The lines of the statement or item that starts at `start`, if one does.
    pub fn statement(&self, start: usize) -> Option<Range<usize>> {
        let mut depth = 0;
        for (k, line) in self.lines.iter().enumerate().skip(start) {
            if depth == 0 && line.starts_with('}') {
                return None;
            }
            depth += nesting(line);
            if depth == 0 && !line.starts_with('#') {
                return Some(start..k + 1);
            }
        }
        None
    }

    pub fn without(&self, lines: Range<usize>) -> Program {
        let mut rest = self.clone();
        rest.lines.drain(lines);
        rest
    }

    /// As a user would write it.
    pub fn optimised(&self) -> String {
        let mut text = String::from("use ad_runtime::*;\n");
        let mut depth = 0;
        for line in &self.lines {
            let indent = depth - isize::from(line.starts_with('}'));
            text += &format!("{}{line}\n", "    ".repeat(indent.unsigned_abs()));
            depth += nesting(line);
        }
        text.replace(['«', '»'], "")
            .replace('⌊', "((")
            .replace('⌋', ") as usize)")
    }

    pub fn unoptimised(&self) -> String {
        self.optimised()
            .replace("#[differentiate]", "#[differentiate(__without(all))]")
            .replace("(wrt(x))]", "(wrt(x), __without(all))]")
    }

    /// With no macros, and with `f64` standing for `Jet`.
    pub fn oracle(&self) -> String {
        let mut text = String::from("use crate::jet::Jet as f64;\n");
        for line in self.lines.iter().filter(|l| !l.starts_with("#[diff")) {
            text += &right_side_first(line).unwrap_or_else(|| line.clone());
            text.push('\n');
        }
        text.replace(", Differentiable", "")
            .replace(" as f64»", " as _»")
            .replace('«', "f64::constant(")
            .replace('»', ")")
            .replace('⌊', "(")
            .replace('⌋', ").to_index()")
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

fn mentions(text: &str, name: &str) -> bool {
    words(text).any(|word| word == name)
}

/// How many more blocks a line opens than it closes.
fn nesting(line: &str) -> isize {
    line.matches('{').count() as isize - line.matches('}').count() as isize
}

/// `a += b` evaluates `b` first on primitives, and `a` first on any other type.
fn right_side_first(line: &str) -> Option<String> {
    let (at, operator) = [" += ", " -= ", " *= ", " /= "]
        .into_iter()
        .filter_map(|operator| Some((line.find(operator)?, operator)))
        .min()?;
    let (place, value) = (&line[..at], line[at + operator.len()..].strip_suffix(';')?);
    let is_place = !place.contains(['{', '|', '=']);
    is_place.then(|| format!("{{ let right = {value}; {place}{operator}right; }}"))
}
