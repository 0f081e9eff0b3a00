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
