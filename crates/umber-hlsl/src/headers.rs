//! The headers that any shader may include without a file.

macro_rules! headers {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../include/", $name)))),*]
    };
}

const HEADERS: &[(&str, &str)] = &headers![
    "vk/spirv.h",
    "vk/opcode_selector.h",
    "vk/khr/cooperative_matrix.h",
    "enable_if",
    "type_traits",
    "vector_utils"
];

/// The text of the header that `#include <name>` finds when no folder has it.
pub fn bundled_header(name: &str) -> Option<&'static str> {
    let found = HEADERS.iter().find(|(bundled, _)| *bundled == name);
    found.map(|&(_, text)| text)
}
