//! The codes by which tools tell errors apart, whatever a message's words are.
//!
//! An error needs no code where it is raised: it takes that of the phase which is running. Only a
//! kind that tools treat apart is named at its place. The names are promised. A later release may
//! split one by adding a dot and a word, and changes nothing before that dot.

macro_rules! codes {
    ($($(#[$doc:meta])* $code:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            $($(#[$doc])* $code,)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Self::$code,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$code => $name,)*
                }
            }
        }
    };
}

codes! {
    /// The job's options and files.
    Job "job",
    Preprocessor "preprocessor",
    Include "preprocessor.include",
    ErrorDirective "preprocessor.error-directive",
    /// The rules of the language.
    Source "source",
    Syntax "source.syntax",
    UnknownName "source.unknown-name",
    Overload "source.overload",
    StaticAssertion "source.static-assertion",
    /// A fault that the virtual machine found.
    Evaluation "source.evaluation",
    Link "link",
    /// What shows only once calls are inlined, and the rules of the target.
    Target "target",
    Limit "limit",
    Unsupported "unsupported",
}
