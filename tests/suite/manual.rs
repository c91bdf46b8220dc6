//! No page of the manual escapes the doctests or the README's table.

use std::fs;

#[test]
fn every_page_is_listed_and_none_of_its_code_is_skipped() {
    let pages = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let paths = pages.map(|page| page.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|kind| kind == "md")) {
        let name = format!("docs/{}", path.file_name().unwrap().display());
        for (list, text) in [
            (
                "tests/library/manual.rs",
                include_str!("../library/manual.rs"),
            ),
            ("README.md", include_str!("../../README.md")),
        ] {
            assert!(text.contains(&name), "{list} does not list {name}");
        }
        let is_skipped = |line: &str| line.starts_with("```") && line.contains("ignore");
        let text = fs::read_to_string(&path).unwrap();
        assert!(
            !text.lines().any(is_skipped),
            "{name} skips a block of code"
        );
    }
}
