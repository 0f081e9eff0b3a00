//! What a compilation asks of the front end.

/// The language version that `-HV` names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V2016,
    V2017,
    V2018,
    #[default]
    V2021,
    V202x,
}

impl Version {
    pub fn spelling(self) -> &'static str {
        ["2016", "2017", "2018", "2021", "202x"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Spirv,
    Dxil,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub version: Version,
    pub target: Target,
    /// `-enable-16bit-types`.
    pub native_16bit: bool,
    /// `-Zpr`.
    pub row_major: bool,
}
