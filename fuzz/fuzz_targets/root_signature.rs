//! Runs [`umber_fuzz::root_signature`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| drop(umber_fuzz::root_signature(input)));
