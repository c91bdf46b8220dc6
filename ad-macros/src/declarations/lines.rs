//! A source file as rustfmt would break it: no item starts in the middle of a line.

use super::{Namespace, words};

/// A line, or the part of one that would be a line of its own.
pub struct Line<'a> {
    pub number: usize,
    /// Only its order means anything: an item's is greater than that of its block.
    pub indent: usize,
    /// What follows the attributes and the visibility.
    pub item: &'a str,
    /// Where it ends in the file.
    pub end: usize,
}

pub fn lines(file: &str) -> Vec<Line<'_>> {
    let (mut all, mut end) = (Vec::new(), 0);
    for (number, text) in (1..).zip(file.split_inclusive('\n')) {
        let margin = text.len() - text.trim_start().len();
        let mut push = |part, depth: usize| {
            let (indent, item) = (margin + depth, item_of(part));
            end += part.len();
            all.push(Line {
                number,
                indent,
                item,
                end,
            });
        };
        let code = text.split("//").next().unwrap_or_default();
        let (mut start, mut depth_at_start, mut depth, mut quotes) = (0, 0, 0_usize, 0);
        for (at, mark) in code.match_indices(['{', '}', ';', '"']) {
            match mark {
                "\"" => quotes += 1,
                _ if quotes % 2 == 1 => continue,
                "{" => depth += 1,
                "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            if mark != "\"" && starts_item(item_of(&code[at + 1..])) {
                push(&text[start..=at], depth_at_start);
                (start, depth_at_start) = (at + 1, depth);
            }
        }
        push(&text[start..], depth_at_start);
    }
    all
}

fn item_of(text: &str) -> &str {
    without_visibility(after_attributes(text.trim_start()))
}

fn starts_item(item: &str) -> bool {
    let keywords = ["impl ", "impl<", "mod ", "use "];
    heading(item).is_some() || keywords.iter().any(|it| item.starts_with(it))
}

fn after_attributes(line: &str) -> &str {
    let mut rest = line;
    while rest.starts_with("#[")
        && let Some((_, after)) = rest.split_once(']')
    {
        rest = after.trim_start_matches(' ');
    }
    rest
}

fn without_visibility(line: &str) -> &str {
    let restricted = || Some(line.strip_prefix("pub(")?.split_once(") ")?.1);
    line.strip_prefix("pub ")
        .or_else(restricted)
        .unwrap_or(line)
}

/// What a line declares, if it starts with the keyword of an item.
pub fn heading(item: &str) -> Option<(Namespace, &str)> {
    let (keyword, rest) = item.split_once(' ')?;
    let namespace = match keyword {
        "trait" => Namespace::Traits,
        "struct" | "enum" | "type" => Namespace::Types,
        "const" if rest.starts_with("fn ") => return heading(rest),
        "const" => Namespace::Constants,
        "fn" => Namespace::Functions,
        "macro_rules!" => Namespace::Macros,
        _ => return None,
    };
    Some((namespace, words(rest).next()?))
}
