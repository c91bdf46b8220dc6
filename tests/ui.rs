//! Programs that must be refused, each beside the message that it must get.
//!
//! After a deliberate change, `TRYBUILD=overwrite cargo test --test ui` rewrites the messages.

#[test]
fn refusals() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
