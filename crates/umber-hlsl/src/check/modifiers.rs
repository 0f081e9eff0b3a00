//! Which modifiers each kind of declaration may have.

use umber_base::Span;

use super::{Checked, Checker};
use crate::ast::Modifiers as M;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Site {
    Global,
    Local,
    Field,
    Parameter,
    Typedef,
    Function,
    Method,
}

impl Site {
    fn allowed(self) -> M {
        let mut anywhere = super::resolve::OF_TYPES;
        anywhere.set(
            M::CONSTEXPR,
            !matches!(self, Site::Parameter | Site::Typedef),
        );
        anywhere
            | match self {
                Site::Global => {
                    M::STATIC | M::EXTERN | M::UNIFORM | M::SHARED | M::GROUPSHARED | M::INLINE
                }
                Site::Local => M::STATIC | M::VOLATILE,
                Site::Field => M::STATIC | M::INTERPOLATION,
                Site::Parameter => {
                    M::INOUT
                        | M::UNIFORM
                        | M::GROUPSHARED
                        | M::INTERPOLATION
                        | M::INPUT_PRIMITIVE
                        | M::MESH
                }
                Site::Typedef => M::TYPEDEF | M::VOLATILE,
                Site::Function => M::STATIC | M::EXTERN | M::INLINE | M::EXPORT | M::INTERPOLATION,
                Site::Method => M::STATIC | M::INLINE,
            }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Site::Global => "a global",
            Site::Local => "a local variable",
            Site::Field => "a field",
            Site::Parameter => "a parameter",
            Site::Typedef => "a typedef",
            Site::Function => "a function",
            Site::Method => "a method",
        }
    }
}

/// No modifier of the first set goes with another of the second.
const EXCLUSIONS: [(M, M); 9] = [
    (
        M::CONSTEXPR,
        M::EXTERN
            .union(M::SHARED)
            .union(M::UNIFORM)
            .union(M::GROUPSHARED),
    ),
    (
        M::STATIC,
        M::EXTERN
            .union(M::SHARED)
            .union(M::UNIFORM)
            .union(M::EXPORT),
    ),
    (M::GROUPSHARED, M::EXTERN.union(M::INOUT)),
    (M::NOINTERPOLATION, M::INTERPOLATION),
    (
        M::UNIFORM,
        M::OUT.union(M::INTERPOLATION).union(M::INPUT_PRIMITIVE),
    ),
    (M::INPUT_PRIMITIVE, M::INPUT_PRIMITIVE),
    (M::INPUT_PRIMITIVE, M::INTERPOLATION),
    (M::MESH, M::MESH),
    (M::UNORM, M::SNORM),
];

impl Checker<'_> {
    #[inline]
    pub(super) fn check_modifiers(&mut self, written: M, site: Site, span: Span) -> Checked<()> {
        if (written - M::CONST - M::IN).is_empty() && site == Site::Parameter || written.is_empty()
        {
            return Ok(());
        }
        match fault(written, site) {
            Some(message) => Err(self.error(span, message)),
            None => Ok(()),
        }
    }
}

fn fault(written: M, site: Site) -> Option<String> {
    let mut stray = written - site.allowed() - M::UNSIGNED;
    if site == Site::Field && !written.contains(M::STATIC) {
        stray |= written & (M::CONST | M::CONSTEXPR);
    }
    if !stray.is_empty() {
        return Some(format!("{} can't be `{}`", site.noun(), stray.spelling()));
    }
    for (first, second) in EXCLUSIONS {
        if written.intersects(first)
            && let Some(one) = (written & first).iter().next()
            && (written - one).intersects(second)
        {
            let other = (written - one) & second;
            return Some(format!(
                "`{}` and `{}` exclude each other",
                one.spelling(),
                other.spelling()
            ));
        }
    }
    let direction = if written.contains(M::PAYLOAD) {
        M::IN
    } else {
        M::OUT
    };
    (written.intersects(M::MESH) && !written.contains(direction)).then(|| {
        format!(
            "`{}` needs `{}`",
            (written & M::MESH).spelling(),
            direction.spelling()
        )
    })
}
