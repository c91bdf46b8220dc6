//! Arithmetic, control flow, indexing, borrows and calls.

use super::{Dialect, Table};

pub const LOOPS: Dialect = Dialect {
    library: &[],
    helpers: HELPERS,
    declarations: DECLARATIONS,
    leaves: LEAVES,
    expressions: EXPRESSIONS,
    indices: INDICES,
    statements: STATEMENTS,
    effects: EFFECTS,
    control: CONTROL,
};

const HELPERS: Table = &[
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

const DECLARATIONS: Table = &[
    (2, ""),
    (3, "let `let mut vec v` = x.to_vec();"),
    (1, "let `let mut vec v`: Vec<f64> = vec![«0.0»; n];"),
    (1, "let `let mut vec v` = c.to_vec();"),
];

const LEAVES: Table = &[
    (10, "`use real a``a`"),
    (14, "`use slice s``s`[`index`]"),
    (3, "`use array v``v`[(`index`) % 3]"),
    (1, "`use pair p``p`.0"),
    (1, "`use pair p``p`.1"),
    (1, "`use index i`(«`i` as f64» * «0.25»)"),
];

const EXPRESSIONS: Table = &[
    (12, "(`real` * `operand`)"),
    (3, "(`literal` * `real`)"),
    (8, "(`real` + `operand`)"),
    (6, "(`operand` - `real`)"),
    (2, "(`operand` / (`real`.powi(2) + «0.5»))"),
    (1, "(`real` / «4.0»)"),
    (2, "(-`real`)"),
    (4, "`real`.sin()"),
    (2, "`real`.cos()"),
    (2, "`real`.tanh()"),
    (1, "(`real` * «0.25»).exp()"),
    (1, "(`real`.abs() + «0.5»).ln()"),
    (1, "(`real`.powi(2) + «1.0»).sqrt()"),
    (1, "`real`.powi(2)"),
    (1, "`real`.powi(3)"),
    (1, "`real`.max(`operand`)"),
    (1, "f64::min(`real`, `operand`)"),
    (1, "`real`.mul_add(`operand`, `operand`)"),
    (1, "`real`.floor()"),
    (3, "(if `test` { `real` } else { `operand` })"),
    (1, "(match `use index i``i` % 3 { 0 => `real`, 1 if `test` => `literal`, _ => `real` })"),
    (1, "`write real a``pure`({ `a` += `real`; `a` })"),
    (10, "`use scalar f``f`(`operand`, `operand`)"),
    (6, "`use recursive f``f`(`operand`, 2)"),
    (8, "`use update f``take real a``f`(&mut `a`, `operand`)"),
    (8, "`use reduce f``read slice s``read slice t``f`(`& s`, `& t`, `operand`)"),
];

const INDICES: Table = &[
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

const STATEMENTS: Table = &[
    (6, "let `let real a` = `real`;"),
    (5, "let `let mut real a`: f64 = `operand`;"),
    (2, "let `let flag b` = `test`;"),
    (2, "let `let index k` = ⌊`real`.abs() * «3.0»⌋ % `length`;"),
    (1, "let `let index k` = `index`;"),
    (5, "let `let mut vec v` = `use slice s``s`.to_vec();"),
    (4, "let `let mut vec v`: Vec<f64> = vec![`operand`; `length`];"),
    (2, "let `let mut array v` = [`real`, `operand`, `operand`];"),
    (2, "let `let mut stack v`: Vec<f64> = Vec::new();"),
    (1, "let `let mut pair p` = (`real`, `real`);"),
    (1, "let (`let real a`, `let mut real b`) = if `test` { (`real`, `real`) } else { (`real`, `literal`) };"),
    (1, "let `let slice r` = `lasting``use slice s``use slice t`if `test` { &`s`[..] } else { &`t`[..] };"),
    (1, "`take real a``take real b`(`a`, `b`) = (`b`, `a` + `real`);"),
    (1, "`take real a``take real b`std::mem::swap(&mut `a`, &mut `b`);"),
    (3, "`take vec v``take vec w`std::mem::swap(&mut `v`, &mut `w`);"),
    (3, "`write pair p``p`.1 `assign` `p`.0 * `real`;"),
    (3, "`take slice v``v`.swap(`index`, `index`);"),
    (2, "`take slice v``use slice s``v`.copy_from_slice(`& s`);"),
    (1, "`take slice v``v`[1..3].fill(`operand`);"),
    (2, "`write vec v``use slice s``v` = `s`.to_vec();"),
    (3, "`write slice v``v`[`index`] `assign` `v`[`index`] * `v`[`index`];"),
    (4, "`write stack v``write real a`if let Some(top) = `v`.pop() { `a` += top * `real`; }"),
    (1, "`write stack v``v`.truncate(1);"),
    (12, "`use fill f``take slice v``read slice s``f`(`&mut v`, `& s`, `operand`);"),
    (10, "`use build f``read slice s`let `let mut vec v` = `f`(`& s`, `operand`);"),
    (4, "`use update f``take slice v``f`(&mut `v`[`index`], `operand`);"),
    (5, "`use loop l`if `test` { break; }"),
    (5, "`use loop l`if `test` { continue; }"),
    (4, "`use label l`if `test` { break `l`; }"),
    (4, "`use label l`if `test` { continue `l`; }"),
    (1, "`use result r`if `test` { return `real`; }"),
];

const EFFECTS: Table = &[
    (6, "`write real a``a` += `real`;"),
    (4, "`write real a``a` `assign` `operand`;"),
    (1, "`write real a``a` /= `real`.abs() + «1.0»;"),
    (2, "`write real a``a` = `a` * `real`.cos() + `operand`;"),
    (10, "`write slice v``v`[`index`] `assign` `operand`;"),
    (3, "`write array v``v`[(`index`) % 3] `assign` `operand`;"),
    (4, "`write stack v``pure``v`.push(`operand`);"),
];

const CONTROL: Table = &[
    (4, "if `test` {\n`body`\n}"),
    (4, "if `test` {\n`body`\n} else {\n`body`\n}"),
    (1, "if `test` {\n`body`\n} else if `test` {\n`body`\n} else {\n`body`\n}"),
    (1, "match `use index i``i` % 3 {\n0 => {\n`body`\n}\n1 if `test` => {\n`body`\n}\n_ => {}\n}"),
    (8, "for `bind index i` in 0..`length` {`bind loop l`\n`body`\n}"),
    (3, "`bind label outer`: for `bind index i` in 0..`length` {`bind loop l`\n`body`\n}"),
    (4, "for `bind later i` in 1..`length` {`bind loop l`\n`body`\n}"),
    (4, "for `bind inner i` in 1..`length` - 1 {`bind loop l`\n`body`\n}"),
    (2, "for `bind index i` in (0..`length`).rev() {`bind loop l`\n`body`\n}"),
    (1, "for `bind index i` in (0..`length`).step_by(2) {`bind loop l`\n`body`\n}"),
    (3, "`use index i`for `bind index j` in 0..`i` {`bind loop l`\n`body`\n}"),
    (2, "`use index i`for `bind index j` in 0..=`i` {`bind loop l`\n`body`\n}"),
    (2, "`use index i`for `bind later j` in `i` + 1..`length` {`bind loop l`\n`body`\n}"),
    (2, "for _ in 0..3 {`bind loop l`\n`body`\n}"),
    (2, "`read slice s`for &`bind real e` in `& s` {`bind loop l`\n`body`\n}"),
    (1, "`read slice s`for (`bind index i`, `bind ref real e`) in `s`.iter().enumerate() {`bind loop l`\n`body`\n}"),
    (2, "`take slice v`for `bind mut ref real e` in `v`.iter_mut() {`bind loop l`\n`body`\n}"),
    (2, "let mut `fresh k` = 0;
        while `k` < 3 && (`test`) { `k` += 1;`bind loop l`
        `body`
        }"),
    (1, "let mut `fresh k` = 0;
        while `k` < 3 {`sealed`
        `body`
        `k` += 1;
        }"),
    (1, "let mut `fresh k` = 0;
        let `let real a` = loop { `k` += 1;`sealed`
        `body`
        if `k` > 2 || `test` { break `real`; }
        };"),
    (1, "let `let real a` = '`fresh block`: {`sealed`
        if `test` { break '`block` `real`; }
        `body`
        `real`
        };"),
    // Reductions, recurrences and stencils with pure bodies, which can be replayed or fused.
    (4, "`take real a``pure`for `bind index i` in 0..`length` {\n`a` += `real`;\n}"),
    (2, "`take real a``pure`for `bind inner i` in 1..`length` - 1 {
        let `fresh t` = `real`;
        `a` += `t` * `t` + `real`;
        }"),
    (1, "`take real a``pure`for `bind index i` in 0..`length` {\n`a` *= `real`;\n}"),
    (1, "`write real a``read slice s`for `bind index i` in 0..`length` {
        if `s`[`i`] > `a` { `a` = `s`[`i`]; }
        }"),
    (4, "`take slice v``read slice s``pure`for `bind inner i` in 1..`length` - 1 {
        `v`[`i`] `assign` `s`[`i` - 1] * `real` + `s`[`i` + 1];
        }"),
    (3, "`write slice v``pure`for `bind later i` in 1..`length` {
        `v`[`i`] `assign` `v`[`i` - 1] * `real`;
        }"),
    (3, "`take slice v``read slice s`for `bind index i` in 0..`length` {
        let mut `fresh z`: f64 = «0.0»;
        for `bind index j` in 0..`length` {`pure`
        `z` += `s`[`j`] * `real`;
        }
        `v`[`i`] `assign` `z`.tanh();
        }"),
    // Counters that are not the loop's own.
    (2, "`take real a``read slice s`let mut `fresh k` = 0;
        for `bind index i` in 0..2 {
        for `bind index j` in 0..2 {
        `a` += `s`[`k`] * `real`;
        `k` += 1;
        }
        }"),
    (2, "`take slice v`let mut `fresh k` = 0;
        for `bind index i` in 0..`length` {
        if `test` {
        `v`[`k`] `assign` `real`;
        `k` += 1;
        }
        }"),
    (1, "`take real a`let mut `fresh power`: f64 = «1.0»;
        for `bind index i` in 0..`length` {`pure`
        `a` += `power` * `real`;
        `power` *= `real`;
        }"),
    // Borrows that the compiler must follow.
    (2, "`take slice v`{\nlet `fresh p` = &mut `v`[`index`];\n*`p` `assign` `real`;\n*`p` *= `real`;\n}"),
    (1, "`take real a``take real b`{
        let `fresh p` = if `test` { &mut `a` } else { &mut `b` };
        *`p` `assign` `real`;
        }"),
    (2, "`take slice v`{
        let (`fresh low`, `fresh high`) = `v`.split_at_mut(2);
        `low`[1] `assign` `high`[0] * `real`;
        `high`[1] `assign` `low`[1] + `real`;
        }"),
    (2, "`take slice v`{\nlet `bind out w` = &mut `v`[..];\n`body`\n}"),
    (1, "`read slice s``take real a`{
        let `fresh tail` = &`s`[2..];
        for `bind index i` in 0..`tail`.len() { `a` += `tail`[`i`] * `real`; }
        }"),
];
