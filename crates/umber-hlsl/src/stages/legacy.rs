//! The habits of Direct3D 9 that `-Gec` allows: uniforms that code writes, and the old semantics.

use rustc_hash::FxHashSet;
use umber_base::Name;
use umber_hir::{ExprId, ExprKind, StmtKind};
use umber_types::{Global, Role};

use super::semantic::Ports;
use crate::check::{Checker, Value};

/// The old name, where it stood, and the system value that it was.
const OLD_SEMANTICS: [(&str, Ports, &str); 4] = [
    ("POSITION", Ports::VERTEX_OUT, "SV_Position"),
    ("VPOS", Ports::PIXEL_IN, "SV_Position"),
    ("COLOR", Ports::PIXEL_OUT, "SV_Target"),
    ("DEPTH", Ports::PIXEL_OUT, "SV_Depth"),
];

/// The node that all uses of a uniform share, for each that code may write.
#[derive(Clone, Default)]
pub struct WritableUniforms(FxHashSet<ExprId>);

impl Checker<'_> {
    pub(super) fn modern_semantic(&mut self, name: Name, at: Ports) -> Name {
        let is_it = |row: &&(&str, Ports, &str)| {
            self.options.direct3d9 && row.1 == at && row.0.eq_ignore_ascii_case(&self.names[name])
        };
        let found = OLD_SEMANTICS.iter().find(is_it);
        found.map_or(name, |row| self.names.intern(row.2))
    }

    /// Each use copies the top node of a name's expression. This puts the uniform's place below
    /// that, so that a later write can redirect the earlier uses too.
    pub(super) fn behind_pointer(&mut self, place: ExprId) -> ExprId {
        self.stages.writable_uniforms.0.insert(place);
        let (ty, span) = (self.hir.exprs[place].ty, self.hir.exprs[place].span);
        let pointer = self.types.pointer(ty);
        let pointer = self.hir.expr(ExprKind::AddressOf(place), pointer, span);
        self.hir.expr(ExprKind::Deref(pointer), ty, span)
    }

    /// Gives each thread a copy of the uniform that `place` is in, if there is one that may have that.
    pub fn unshare_uniform(&mut self, place: Value) -> bool {
        let mut root = place.expr;
        while !self.stages.writable_uniforms.0.contains(&root) {
            root = match self.hir.exprs[root].kind {
                ExprKind::Member { base, .. }
                | ExprKind::Index { base, .. }
                | ExprKind::Swizzle { base, .. }
                | ExprKind::MatrixSwizzle { base, .. }
                | ExprKind::Deref(base)
                | ExprKind::AddressOf(base) => base,
                _ => return false,
            };
        }
        let original = self.hir.exprs[root];
        if !matches!(original.kind, ExprKind::Global(_)) {
            let (ty, span) = (original.ty, original.span);
            let copy = Global::new(Name::EMPTY, span, ty, Role::Private(None));
            self.hir.exprs[root].kind = ExprKind::Global(self.hir.interface.globals.push(copy));
            let (place, value) = (root, self.hir.exprs.push(original));
            let store = self.hir.expr(ExprKind::Assign { place, value }, ty, span);
            // The initializers of statics may read it.
            (self.initializers).insert(0, self.hir.stmt(StmtKind::Expr(store), span));
        }
        true
    }
}
