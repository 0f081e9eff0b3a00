//! Runs [`umber_fuzz::preprocessor`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| drop(umber_fuzz::preprocessor(input)));
