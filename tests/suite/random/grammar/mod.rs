//! The programs that the generator can write, as weighted templates.
//!
//! A template is Rust with holes between backquotes, which are filled from left to right. One that
//! cannot be filled, for want of a variable, makes the generator try another template.
//!
//! | hole | meaning |
//! | --- | --- |
//! | `real`, `literal`, `operand` | an expression of type `f64`; a literal; either |
//! | `index`, `length`, `test`, `assign` | a `usize` in bounds; the length; a `bool`; `=`, `+=`, .. |
//! | `body`, `statements` | a few statements; all that the function has left |
//! | `buffers`, `tally` | declares up to two `Vec`s; adds what is in scope to `total` |
//! | `use KIND v`, `write KIND v` | picks a variable to call `v`, and writes nothing |
//! | `read KIND v`, `take KIND v` | the same, and later holes may not write it, or even name it |
//! | `v`, `& v`, `&mut v` | that variable, or a borrow of it as a slice |
//! | `bind [mut] [ref] KIND v` | a new name, which later holes can see |
//! | `let [mut] KIND v`, `fresh v` | a new name, seen after the template; seen by nothing |
//! | `pure`, `lasting`, `sealed` | later holes may not write; name what can change; `break` |
//!
//! `«..»` marks a constant float and `⌊..⌋` a cast to `usize`, which the oracle spells differently.
//! A line is one statement, or opens or closes a block: the shrinker relies on that.

#[rustfmt::skip]
mod idioms;
#[rustfmt::skip]
mod loops;

use super::scope::Kind;

pub use idioms::{IDIOMS, LIBRARY};
pub use loops::LOOPS;

pub type Table = &'static [(usize, &'static str)];

pub struct Dialect {
    /// Expressions with no `real` hole.
    pub leaves: Table,
    pub expressions: Table,
    pub statements: Table,
    /// Statements that branch or loop.
    pub control: Table,
}

pub const OBJECTIVE: &str = "#[differentiate(wrt(x))]
    pub fn objective(`bind exactly slice c`: &[f64], `bind exactly slice x`: &[f64]) -> f64 {
    let `bind exactly length n` = x.len();`bind result r`
    let `bind mut real a` = x[0] * x[1];
    let `bind mut real a`: f64 = `literal`;
    `buffers`
    `statements`
    let mut total: f64 = «0.0»;
    `tally`
    total
    }";

#[rustfmt::skip]
pub const BUFFERS: Table = &[
    (2, ""),
    (2, "let `let mut vec v` = x.to_vec();"),
    (1, "let `let mut vec v`: Vec<f64> = vec![«0.0»; n];"),
    (1, "let `let mut vec v` = x.to_vec();\nlet `let mut vec w` = c.to_vec();"),
];

#[rustfmt::skip]
pub const HELPERS: Table = &[
    (3, "#[differentiate]
        fn `let scalar f`(`bind real a`: f64, `bind mut real b`: f64) -> f64 {`bind result r`
        `statements`
        `b` + `real`
        }"),
    (1, "#[differentiate]
        fn `let recursive f`(`bind mut real a`: f64, depth: usize) -> f64 {
        if depth == 0 { return `real`; }
        `statements`
        `f`(`real`.sin(), depth - 1) * `a`.cos() + `real`
        }"),
    (2, "#[differentiate]
        fn `let update f`(`bind mut ref real p`: &mut f64, `bind real a`: f64) -> f64 {`bind result r`
        `p` `assign` `real`;
        `statements`
        `real`
        }"),
    (3, "#[differentiate]
        fn `let reduce f`(`bind slice s`: &[f64], `bind slice t`: &[f64], `bind mut real a`: f64) -> f64 {
        for `bind index i` in 0..`s`.len() {`bind result r`
        `statements`
        `a` += `s`[`i`] * `real`;
        }
        `a`
        }"),
    (3, "#[differentiate]
        fn `let fill f`(`bind out v`: &mut [f64], `bind slice s`: &[f64], `bind mut real a`: f64) {
        for `bind later i` in 1..`s`.len() {
        `statements`
        `v`[`i`] `assign` `s`[`i` - 1] * `real`;
        }
        }"),
    (1, "#[differentiate]
        fn `let build f`(`bind slice s`: &[f64], `bind mut real a`: f64) -> Vec<f64> {
        let mut built = Vec::new();
        for `bind index i` in 0..`s`.len() {
        `statements`
        built.push(`s`[`i`] * `real`);
        }
        built
        }"),
];

pub const LENGTHS: Table = &[
    (2, "`use length n``n`"),
    (1, "`lasting``use slice s``s`.len()"),
];

pub const INDICES: Table = &[
    (40, "`use index i``i`"),
    (12, "`use later i``i` - 1"),
    (12, "`use inner i``i` + 1"),
    (3, "`use index i``length` - 1 - `i`"),
    (3, "`use index i`(`i` + 2) % `length`"),
    (2, "`use index i``i` / 2"),
    (2, "`use index i``use index j`(`i` * 3 + `j`) % `length`"),
    (1, "`length` - 1"),
    (1, "0"),
    (1, "1"),
    (1, "2"),
    (1, "3"),
];

// A comparison of the oracle's numbers borrows its left side, so the right must be pure.
pub const TESTS: Table = &[
    (4, "`pure``real` > `operand`"),
    (2, "`pure``real` <= `literal`"),
    (1, "`pure``real` < `operand` && `real` > `literal`"),
    (1, "`pure``real` < `literal` || `real`.abs() > «0.6»"),
    (3, "`use index i``i` % 2 == 0"),
    (1, "`use index i``i` >= 2"),
    (2, "`use index i``use index j``i` != `j`"),
    (1, "`length` > 4"),
    (3, "`use flag b``b`"),
    (1, "`use flag b`!`b`"),
];

/// Statements that write to something already declared.
pub const EFFECTS: Table = &[
    (6, "`write real a``a` += `real`;"),
    (4, "`write real a``a` `assign` `operand`;"),
    (1, "`write real a``a` /= `real`.abs() + «1.0»;"),
    (2, "`write real a``a` = `a` * `real`.cos() + `operand`;"),
    (10, "`write slice v``v`[`index`] `assign` `operand`;"),
    (3, "`write array v``v`[(`index`) % 3] `assign` `operand`;"),
    (4, "`write stack v``pure``v`.push(`operand`);"),
];

/// Adds the variable `_` to `total`.
pub fn tally(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Real => "total += _ * `literal`;",
        Kind::Vec => "for i in 0..n { total += _[i] * c[i]; }",
        Kind::Array => "total += _[0] - _[1] * _[2];",
        Kind::Stack => "for i in 0.._.len() { total += _[i] * c[i % n]; }",
        Kind::Pair => "total += _.0 * _.1;",
        Kind::Point => "total += _.u * _.v;",
        Kind::Shape => "total += _.area();",
        Kind::Maybe => "if let Some(found) = _ { total += found; }",
        Kind::Closure => "total += _(x[2]);",
        _ => return None,
    })
}
