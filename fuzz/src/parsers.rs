//! Fuzzes the parser that `SAIGUARD_FUZZ` names. `fuzz/run` builds and starts it.

#![no_main]

#[path = "../../tests/trust/parsers.rs"]
mod parsers;

use std::sync::LazyLock;

static FEED: LazyLock<parsers::Feed> = LazyLock::new(|| {
    let wanted = std::env::var("SAIGUARD_FUZZ").expect("SAIGUARD_FUZZ names a parser");
    parsers::PARSERS.iter().find(|(name, _)| *name == wanted).expect("a known parser").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| FEED(bytes));
