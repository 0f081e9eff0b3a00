//! Runs [`umber_fuzz::hlsl`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| drop(umber_fuzz::hlsl(input)));
