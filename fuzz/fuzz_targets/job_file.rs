//! Runs [`umber_fuzz::job_file`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| drop(umber_fuzz::job_file(input)));
