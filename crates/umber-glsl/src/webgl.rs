//! WebGL's limits on shaders. Each check passes unless the options name a version of WebGL.

use umber_base::Span;
use umber_hir::{ExprId, ExprKind, StmtKind};
use umber_pp::Token;
use umber_types::{Contains, Op, Scalar, Type, TypeId};

use crate::WebGl;
use crate::checker::{Checked, Checker};
use crate::expr::{Access, Value};
use crate::features::*;
use crate::parse::Storage;
use crate::scope::{Home, Variable, VariableId};

const STRUCT_NESTING: u32 = 4;
const CALL_DEPTH: u32 = 256;
const EXPRESSION_DEPTH: u32 = 256;
/// The bytes of a variable that each invocation has a copy of, and of all such variables.
const PRIVATE_BYTES: u64 = 1 << 16;
const ALL_PRIVATE_BYTES: u64 = 1 << 24;

impl Checker<'_> {
    fn is_webgl(&self) -> bool {
        self.options.webgl.is_some()
    }

    /// WebGL 2 takes ES 1.00 without the limits on its loops and indices.
    fn is_webgl1(&self) -> bool {
        self.options.webgl == Some(WebGl::One)
    }

    pub fn check_webgl_version(&mut self, span: Span) -> Checked {
        let Some(webgl) = self.options.webgl else {
            return Ok(());
        };
        self.ensure(
            self.is_in(VERTEX | FRAGMENT),
            span,
            "WebGL has only vertex and fragment shaders",
        )?;
        match webgl {
            WebGl::One => self.ensure(self.is_es1(), span, "WebGL 1 takes only `#version 100`"),
            WebGl::Two => self.ensure(
                self.is_es1() || self.version.number == 300,
                span,
                "WebGL 2 takes only `#version 100` and `#version 300 es`",
            ),
        }
    }

    /// Refuses tokens that are too long, and extensions that WebGL doesn't offer.
    pub fn check_webgl_tokens(&mut self) -> Checked {
        const OFFERED: [&str; 8] = [
            "all",
            "GL_OES_standard_derivatives",
            "GL_EXT_shader_texture_lod",
            "GL_EXT_frag_depth",
            "GL_EXT_draw_buffers",
            "GL_EXT_blend_func_extended",
            "GL_EXT_conservative_depth",
            "GL_NV_shader_noperspective_interpolation",
        ];
        if !self.is_webgl() {
            return Ok(());
        }
        let longest = if self.is_webgl1() { 256 } else { 1024 };
        if let Some(token) = self
            .tokens
            .iter()
            .find(|it| self.text(it.name).len() > longest)
        {
            return self.fail(
                token.span,
                format!("WebGL allows tokens of {longest} characters at most"),
            );
        }
        for pragma in self
            .pragmas
            .iter()
            .filter(|it| matches!(it.kind, umber_pp::PragmaKind::Extension { .. }))
        {
            let name = pragma.text.split(' ').next().unwrap_or_default();
            self.ensure(
                OFFERED.contains(&name),
                pragma.span,
                format_args!("WebGL doesn't offer {name}"),
            )?;
        }
        Ok(())
    }

    pub fn check_webgl_name(&mut self, name: Token) -> Checked {
        let text = self.text(name.name);
        let is_reserved = self.is_webgl()
            && (text.starts_with("webgl_") || text.starts_with("_webgl_") || text.contains("__"));
        self.ensure(
            !is_reserved,
            name.span,
            "WebGL reserves names that start with `webgl_` or `_webgl_`, or hold `__`",
        )
    }

    pub fn check_webgl_nesting(&mut self, ty: TypeId, span: Span) -> Checked {
        let is_shallow = !self.is_webgl() || self.is_within(ty, STRUCT_NESTING);
        self.ensure(
            is_shallow,
            span,
            format_args!("WebGL allows structs to nest {STRUCT_NESTING} deep at most"),
        )
    }

    fn is_within(&self, ty: TypeId, levels: u32) -> bool {
        let members = self.types.members(self.types.innermost(ty));
        members.is_empty()
            || levels > 0 && members.iter().all(|it| self.is_within(it.ty, levels - 1))
    }

    /// Each vector or column counts as 16 bytes, as it may on a device.
    fn private_bytes(&self, variable: &Variable) -> u64 {
        let is_private = variable.storage == Storage::Plain;
        if is_private {
            16 * u64::from(self.types.facts(variable.ty).locations)
        } else {
            0
        }
    }

    pub fn check_webgl_size(&mut self, variable: &Variable) -> Checked {
        let is_small = !self.is_webgl() || self.private_bytes(variable) <= PRIVATE_BYTES;
        self.ensure(
            is_small,
            variable.span,
            format_args!("for WebGL, a variable can take {PRIVATE_BYTES} bytes at most"),
        )
    }

    /// The limits on all variables together, and on the depth of each expression.
    pub fn check_webgl_total(&mut self) -> Checked {
        if !self.is_webgl() {
            return Ok(());
        }
        let mut total = 0;
        for id in self.variables.ids() {
            let variable = self.variables[id];
            total += self.private_bytes(&variable);
            self.check_webgl_size(&variable)?;
            self.ensure(
                total <= ALL_PRIVATE_BYTES,
                variable.span,
                format_args!("for WebGL, all variables can take {ALL_PRIVATE_BYTES} bytes at most"),
            )?;
        }
        let mut depths = umber_base::IdVec::<ExprId, u32>::default();
        for id in self.hir.exprs.ids() {
            let deepest = |operands: &[ExprId]| {
                operands
                    .iter()
                    .filter_map(|&it| depths.get(it))
                    .max()
                    .map_or(0, |depth| depth + 1)
            };
            let depth = match self.hir.exprs[id].kind {
                ExprKind::Op { operands, .. }
                | ExprKind::Call {
                    arguments: operands,
                    ..
                } => deepest(&self.hir.expr_lists[operands]),
                ExprKind::Member { base, .. }
                | ExprKind::Swizzle { base, .. }
                | ExprKind::Block { value: base, .. } => deepest(&[base]),
                ExprKind::Index { base: a, index: b }
                | ExprKind::Assign { place: a, value: b }
                | ExprKind::Update {
                    place: a,
                    operand: b,
                    ..
                } => deepest(&[a, b]),
                ExprKind::Conditional {
                    condition,
                    then,
                    otherwise,
                } => deepest(&[condition, then, otherwise]),
                _ => 0,
            };
            depths.push(depth);
            self.ensure(
                depth <= EXPRESSION_DEPTH,
                self.hir.exprs[id].span,
                format_args!("for WebGL, an expression can nest {EXPRESSION_DEPTH} deep at most"),
            )?;
        }
        Ok(())
    }

    /// `depth` counts the call of `main`.
    pub fn check_webgl_calls(&mut self, depth: u32, span: Span) -> Checked {
        self.ensure(
            !self.is_webgl() || depth <= CALL_DEPTH,
            span,
            format_args!("for WebGL, calls can nest {CALL_DEPTH} deep at most"),
        )
    }

    /// An operand of `?:` or of `,`.
    pub fn check_webgl_choice(&mut self, value: Value, operator: &str) -> Checked {
        let is_refused = self.is_webgl()
            && self.version.number == 300
            && (value.ty == TypeId::VOID || self.types.contains(value.ty, Contains::ARRAY));
        self.ensure(
            !is_refused,
            value.span,
            format_args!(
                "in WebGL 2, {operator} takes neither `void` nor what is or holds an array"
            ),
        )
    }

    /// An index that is not constant.
    pub fn check_webgl_index(&mut self, base: Value, index: Value) -> Checked {
        let variable = base.root.map(|root| self.variables[root]);
        let is_color = self.is_in(FRAGMENT)
            && self.is_array(base.ty)
            && variable.is_some_and(|it| it.storage == Storage::Out);
        let is_free = self.is_in(VERTEX)
            && variable.is_some_and(|it| it.storage == Storage::Uniform)
            && !matches!(
                self.types[self.types.innermost(base.ty)],
                Type::SampledImage(_)
            );
        if self.options.webgl == Some(WebGl::Two) && is_color {
            return self.fail(
                index.span,
                "in WebGL 2, the index of a fragment's output must be constant",
            );
        }
        let is_allowed = !self.is_webgl1() || is_free || !index.access.contains(Access::DYNAMIC);
        self.ensure(
            is_allowed,
            index.span,
            "in WebGL 1, this index can be made only of constants and the indices of loops",
        )
    }

    pub fn check_webgl_loop_kind(&mut self, is_for: bool, span: Span) -> Checked {
        self.ensure(
            is_for || !self.is_webgl1(),
            span,
            "WebGL 1 has only `for` loops",
        )
    }

    /// `index` is the first variable that the loop's head has declared, if any.
    pub fn check_webgl_loop(
        &mut self,
        index: VariableId,
        condition: Option<ExprId>,
        step: Option<ExprId>,
        span: Span,
    ) -> Checked {
        if !self.is_webgl1() {
            return Ok(());
        }
        let declared = self
            .variables
            .get(index)
            .filter(|it| matches!(it.ty.shape(), Some((Scalar::I32 | Scalar::F32, 1))));
        let kind = |id: ExprId| self.hir.exprs[id].kind;
        let is_constant = |id| matches!(kind(id), ExprKind::Const(_));
        let is_index = |id| matches!(kind(id), ExprKind::Local(local) if declared.is_some_and(|it| it.home == Home::Local(local)));
        let is_only = self.variables.len() == index.0 as usize + 1;
        let starts = self.open.last().is_some_and(|&it| matches!(self.hir.stmts[it].kind, StmtKind::Declare { value: Some(value), .. } if is_constant(value)));
        let tests = condition.is_some_and(|it| matches!(kind(it), ExprKind::Op { op, operands, .. }
            if (Op::Equal..=Op::GreaterEqual).contains(&op) && matches!(self.hir.expr_lists[operands], [a, b] if is_index(a) && is_constant(b))));
        let steps = step.is_some_and(|it| matches!(kind(it), ExprKind::Update { place, operand, value, .. }
            if is_index(place) && is_constant(operand) && matches!(kind(value), ExprKind::Op { op: Op::Add | Op::Sub, .. })));
        let message = "in WebGL 1, a loop declares one `int` or `float`, starts it at a constant, compares it with a constant, and steps it by a constant";
        self.ensure(is_only && starts && tests && steps, span, message)?;
        self.variables[index].is_loop_index = true;
        Ok(())
    }
}
