//! `libshaderc_shared`: umber behind the C interface of shaderc.
//!
//! It only translates: a set of options becomes the arguments of `umber glslc`, and the public
//! `umber` library does the job. A handle is a `Box`, and is passed as a reference where the
//! interface demands a valid one, so that most functions are safe code. A null handle does
//! nothing, or gives a result that says so. Its Rust items are not offered.

#![allow(unsafe_code)]

/// Defines functions that the library exports.
macro_rules! exports {
    ($(fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        // SAFETY: these symbols are the ones that this library exists to define.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameters)*) $(-> $result)? $body
    )*};
}

mod assembler;
mod compile;
mod includes;
mod options;
mod outcome;
mod text;

use std::ffi::{c_int, c_uint};

use crate::options::PROFILES;
use crate::text::Text;

const VERSIONS: [c_int; 17] = [
    100, 110, 120, 130, 140, 150, 300, 310, 320, 330, 400, 410, 420, 430, 440, 450, 460,
];

/// The version and the number of the profile in a text such as `450core`.
fn version_and_profile(text: &str) -> Option<(c_int, c_int)> {
    let (number, profile) = text.split_at_checked(3)?;
    let number = number.parse().ok().filter(|it| VERSIONS.contains(it))?;
    Some((
        number,
        PROFILES.iter().position(|&it| it == profile)? as c_int,
    ))
}

exports! {
    fn shaderc_get_spv_version(version: Option<&mut c_uint>, revision: Option<&mut c_uint>) {
        if let (Some(version), Some(revision)) = (version, revision) {
            (*version, *revision) = (0x0001_0600, 1);
        }
    }

    fn shaderc_parse_version_profile(text: Text, version: Option<&mut c_int>, profile: Option<&mut c_int>) -> bool {
        let parsed = text.terminated().and_then(|text| version_and_profile(&text));
        let (Some(parsed), Some(version), Some(profile)) = (parsed, version, profile) else {
            return false;
        };
        (*version, *profile) = parsed;
        true
    }
}
