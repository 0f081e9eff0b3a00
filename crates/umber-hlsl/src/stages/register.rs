//! `register` and `packoffset`: their spellings, and what each may stand on.

use smallvec::SmallVec;
use umber_base::{Diagnostic, List, Span, sort_by_key};
use umber_types::{BufferKind, Dimension, Register, Stage, Type};

use crate::ast::{Annotation, Ident};
use crate::check::{Checked, Checker, Ty, Variable};
use crate::options::Target;

/// The bytes of a constant register.
pub const ROW: u32 = 16;

/// One `register(...)`.
#[derive(Clone, Copy)]
pub struct Placement {
    pub register: Register,
    pub span: Span,
    profile: Option<Ident>,
}

impl Placement {
    pub fn class(&self) -> Option<u8> {
        Some(self.register.slot?.0)
    }
}

pub type Placements = SmallVec<[Placement; 1]>;

/// The letter of the registers that hold a handle of this type.
pub fn class_of(handle: Type) -> u8 {
    match handle {
        Type::Sampler { .. } => b's',
        Type::Image(image) if image.storage => b'u',
        Type::Buffer(buffer) if buffer.writable => b'u',
        Type::Buffer(buffer) if buffer.kind == BufferKind::Constant => b'b',
        _ => b't',
    }
}

impl Checker<'_> {
    /// The well-formed `register`s of a declaration, the one that counts first.
    pub(super) fn placements(&mut self, annotations: List<Annotation>) -> Placements {
        let mut all = Placements::new();
        for annotation in &self.ast[annotations] {
            let Some(Ok(new)) = self.placement(annotation) else {
                continue;
            };
            let profile = |placement: &Placement| placement.profile.map(|ident| ident.name);
            let clashes = |old: &&Placement| {
                (old.class(), profile(old)) == (new.class(), profile(&new))
                    && old.register != new.register
            };
            match all.iter().find(clashes) {
                Some(old) => {
                    let error = Diagnostic::error(new.span, "a second register of one class");
                    self.report(error.with_note(old.span, "the first is here"));
                }
                None => all.push(new),
            }
        }
        // For SPIR-V, DXC takes the first whatever its profile, and hosts rely on that binding.
        if self.options.target != Target::Spirv {
            let prefix = Stage::profile_prefix(self.options.profile.stage);
            all.retain(|it| {
                it.profile
                    .is_none_or(|it| self.names[it.name].starts_with(prefix))
            });
            sort_by_key(&mut all, |placement| placement.profile.is_none());
        }
        all
    }

    fn placement(&mut self, annotation: &Annotation) -> Option<Checked<Placement>> {
        let &Annotation::Register {
            span,
            profile,
            slot,
            offset,
            space,
        } = annotation
        else {
            return None;
        };
        let mut check = || {
            let mut slot = slot.map(|slot| self.slot(slot, "btusci")).transpose()?;
            if let (Some(offset), Some((_, number))) = (offset, &mut slot) {
                let offset = self.constant_expr(offset)?;
                let offset = self.convert(offset, Ty::INT)?;
                let offset = self.as_integer(offset).ok_or_else(|| {
                    self.error(
                        self.span(offset),
                        "a register's offset must be a constant integer",
                    )
                })?;
                let moved = u32::try_from(offset)
                    .ok()
                    .and_then(|it| number.checked_add(it));
                let moved = moved.ok_or_else(|| self.error(span, "the offset is out of range"))?;
                if self.options.target != Target::Spirv {
                    *number = moved;
                }
            }
            let space = space.map(|space| self.space(space)).transpose()?;
            let register = Register { slot, space };
            Ok(Placement {
                register,
                span,
                profile,
            })
        };
        Some(check())
    }

    /// A letter among `classes`, and a number.
    fn slot(&mut self, ident: Ident, classes: &str) -> Checked<(u8, u32)> {
        let text = &self.names[ident.name];
        let class = text.bytes().next().unwrap_or(0).to_ascii_lowercase();
        let message = if !classes.as_bytes().contains(&class) {
            let letters = if classes == "c" {
                "`c`"
            } else {
                "`b`, `t`, `u`, `s` or `c`"
            };
            format!("`{text}` is no register: it must start with {letters}")
        } else if text.len() == 1 {
            return Ok((class, 0));
        } else if let Ok(number) = text[1..].parse() {
            return Ok((class, number));
        } else {
            format!("`{text}` is no register: its letter must be followed by a 32-bit number")
        };
        Err(self.error(ident.span, message))
    }

    fn space(&mut self, ident: Ident) -> Checked<u32> {
        let text = &self.names[ident.name];
        if let Some(Ok(number)) = text.strip_prefix("space").map(str::parse) {
            return Ok(number);
        }
        let message = format!("`{text}` is no space: it must be `space` and a 32-bit number");
        Err(self.error(ident.span, message))
    }

    /// Reports each register that can't hold `handle`, which `what` names.
    pub(super) fn check_classes(&mut self, placements: &[Placement], handle: Type, what: &str) {
        let expected = class_of(handle);
        for placement in placements {
            let Some(class) = placement.class().filter(|&class| class != expected) else {
                continue;
            };
            let (letter, expected) = (char::from(class), char::from(expected));
            let message = format!("{what} needs a `{expected}` register, not `{letter}`");
            let error = Diagnostic::error(placement.span, message);
            // Code that is only for Vulkan uses these for their number alone.
            let passes_in_dxc = match handle {
                Type::Sampler { .. } => class == b't',
                Type::Image(image) if image.dimension == Dimension::Subpass => true,
                Type::Image(image) if image.storage => image.multisampled,
                Type::Image(_) => class == b's',
                Type::Buffer(_) => false,
                _ => true,
            };
            match passes_in_dxc {
                true => self.bend_rule(error),
                false => _ = self.report(error),
            }
        }
    }

    /// The offset that `register(c#)` gives a uniform, which counts only outside a `cbuffer`.
    pub(super) fn constant_register(&mut self, uniform: &Variable, is_loose: bool) -> Option<u32> {
        let mut offset = None;
        for Placement { register, span, .. } in self.placements(uniform.annotations) {
            if register.space.is_some() {
                self.error(
                    span,
                    "a constant has no space of its own, only its buffer has",
                );
            }
            let ignored = match register.slot {
                None => continue,
                Some((b'c', row)) if is_loose => {
                    offset = offset.or(Some(row.saturating_mul(ROW)));
                    continue;
                }
                Some((b'c', _)) => "in a `cbuffer`, a `c` register is ignored: use `packoffset`",
                Some((b'b', _)) => "on a constant, a `b` register is obsolete and ignored",
                Some((b'i', _)) => "an `i` register is obsolete and ignored",
                Some((class, _)) => {
                    let (letter, ty) = (char::from(class), self.show(uniform.ty));
                    let message = format!("`{ty}` holds no resource for a `{letter}` register");
                    match self.as_record(self.innermost(uniform.ty)) {
                        Some(_) => self.bend_rule(Diagnostic::error(span, message)),
                        None => _ = self.error(span, message),
                    }
                    continue;
                }
            };
            self.diagnostics.warning("umber-register", span, ignored);
        }
        offset
    }

    /// The offset that `packoffset` gives a member of a `cbuffer`.
    pub(super) fn packed_offset(&mut self, uniform: &Variable, in_buffer: bool) -> Option<u32> {
        let mut offset = None;
        for annotation in &self.ast[uniform.annotations] {
            let &Annotation::PackOffset {
                span,
                register,
                component,
            } = annotation
            else {
                continue;
            };
            if !in_buffer {
                self.error(
                    span,
                    "`packoffset` is only for the constants of a `cbuffer`",
                );
            } else if let Ok(new) = self.one_packed_offset(uniform, register, component, span)
                && *offset.get_or_insert(new) != new
            {
                // DXC's two targets differ here.
                let message = match self.options.target {
                    Target::Spirv => "only the first `packoffset` counts",
                    Target::Dxil => {
                        offset = Some(new);
                        "only the last `packoffset` counts"
                    }
                };
                self.diagnostics
                    .warning("packoffset-override", span, message);
            }
        }
        offset
    }

    fn one_packed_offset(
        &mut self,
        uniform: &Variable,
        register: Ident,
        component: Option<Ident>,
        span: Span,
    ) -> Checked<u32> {
        let (_, row) = self.slot(register, "c")?;
        let lane = match component.map(|ident| (&self.names[ident.name], ident.span)) {
            None | Some(("x" | "r", _)) => 0,
            Some(("y" | "g", _)) => 1,
            Some(("z" | "b", _)) => 2,
            Some(("w" | "a", _)) => 3,
            Some((_, span)) => return Err(self.error(span, "expected `x`, `y`, `z` or `w`")),
        };
        let (within, ty) = (lane * 4, self.show(uniform.ty));
        let shape = self.lower(uniform.ty).shape();
        let is_matrix = self.matrix_storage(uniform.qualified()).is_some();
        let message = match shape.filter(|_| !is_matrix) {
            _ if within == 0 => return Ok(row.saturating_mul(ROW)),
            None => format!("`{ty}` must start a register, so it can only be at `.x`"),
            Some((scalar, _)) if within % scalar.stored_bytes() != 0 => {
                format!("`{ty}` must be aligned to 8 bytes, so it can only be at `.x` or `.z`")
            }
            Some((scalar, lanes)) if within + scalar.stored_bytes() * u32::from(lanes) > ROW => {
                format!("here, `{ty}` would cross the end of its 16-byte register")
            }
            Some(_) => return Ok(row.saturating_mul(ROW).saturating_add(within)),
        };
        Err(self.error(span, message))
    }
}
