//! Programs that must be refused, each beside the message that it must get.
//!
//! After a deliberate change, `TRYBUILD=overwrite cargo test -p ad-refusals` rewrites the messages.

#[test]
fn refusals() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
