//! Transform feedback: which outputs are captured, and where in which buffer.

use std::ops::Range;

use spirv::{Capability, Decoration, ExecutionMode};
use umber_base::Span;
use umber_types::{GlobalId, LayoutRule, Layouts, TypeId};

use super::{Block, raw_mark};
use crate::checker::{Checked, Checker};
use crate::features::*;
use crate::parse::{Key, Qualifiers};

pub const FEEDBACK_KEYS: [Key; 3] = [Key::XfbBuffer, Key::XfbOffset, Key::XfbStride];

#[derive(Default)]
pub struct Feedback {
    /// The buffer of an output that names none.
    current: u32,
    buffers: [FeedbackBuffer; 4],
}

#[derive(Default)]
struct FeedbackBuffer {
    stride: Option<(u32, Span)>,
    alignment: u32,
    taken: Vec<Range<u32>>,
    outputs: Vec<GlobalId>,
}

impl Checker<'_> {
    /// The buffer that the qualifiers speak of. It takes their stride.
    fn feedback_buffer(&mut self, qualifiers: &Qualifiers, default: u32) -> Checked<u32> {
        let (span, number) = (qualifiers.span, qualifiers.number(Key::XfbBuffer));
        if FEEDBACK_KEYS.iter().any(|&key| qualifiers.has(key)) {
            self.require_stage(VERTEX | EVALUATION | PRIMITIVE, "transform feedback", span)?;
        }
        let number = number.unwrap_or(default);
        let Some(buffer) = self.pipeline.feedback.buffers.get_mut(number as usize) else {
            return self.fail(span, "`xfb_buffer` is from 0 to 3");
        };
        if let Some(stride) = qualifiers.number(Key::XfbStride) {
            let agrees = buffer.stride.get_or_insert((stride, span)).0 == stride;
            self.ensure(agrees, span, "this buffer already has another `xfb_stride`")?;
        }
        Ok(number)
    }

    pub(super) fn set_feedback_defaults(&mut self, qualifiers: &Qualifiers) -> Checked {
        let current = self.pipeline.feedback.current;
        self.pipeline.feedback.current = self.feedback_buffer(qualifiers, current)?;
        Ok(())
    }

    /// Takes the bytes for an output, or for a member of one. Gives its offset, if it is captured.
    /// `next` is where a member that names no offset may start, in a block that names one.
    fn take_feedback(
        &mut self,
        (qualifiers, span): (&Qualifiers, Span),
        (global, ty): (GlobalId, TypeId),
        buffer: u32,
        next: &mut Option<u32>,
    ) -> Checked<Option<u32>> {
        let is_alike = self.feedback_buffer(qualifiers, buffer)? == buffer;
        self.ensure(is_alike, span, "a member has the `xfb_buffer` of its block")?;
        let layout = Layouts::default().of(self.types, ty, LayoutRule::Scalar, None);
        let following = next.map(|it| it.next_multiple_of(layout.alignment));
        let Some(offset) = qualifiers.number(Key::XfbOffset).or(following) else {
            return Ok(None);
        };
        self.check_sized(ty, span)?;
        let bytes = offset..offset.saturating_add(layout.size).min(i32::MAX as u32);
        *next = next.map(|_| bytes.end);
        let buffer = &mut self.pipeline.feedback.buffers[buffer as usize];
        let is_free =
            (buffer.taken.iter()).all(|it| it.end <= bytes.start || bytes.end <= it.start);
        buffer.taken.push(bytes);
        buffer.alignment = buffer.alignment.max(layout.alignment);
        if buffer.outputs.last() != Some(&global) {
            buffer.outputs.push(global);
        }
        let message = format_args!(
            "this `xfb_offset` must be a multiple of {}",
            layout.alignment
        );
        self.ensure(offset.is_multiple_of(layout.alignment), span, message)?;
        self.ensure(is_free, span, "this overlaps another captured output")?;
        Ok(Some(offset))
    }

    /// An output that is no block.
    pub(super) fn capture(
        &mut self,
        qualifiers: &Qualifiers,
        global: GlobalId,
        span: Span,
    ) -> Checked {
        self.capture_builtin_member(qualifiers, (qualifiers, span), global, &mut None)
    }

    /// Each member of `gl_PerVertex` is an output of its own.
    pub fn capture_builtin_member(
        &mut self,
        block: &Qualifiers,
        member: (&Qualifiers, Span),
        global: GlobalId,
        next: &mut Option<u32>,
    ) -> Checked {
        let buffer = self.feedback_buffer(block, self.pipeline.feedback.current)?;
        let ty = self.hir.interface.globals[global].ty;
        if let Some(offset) = self.take_feedback(member, (global, ty), buffer, next)? {
            let mark = raw_mark(Decoration::Offset as u32, &[offset]);
            self.hir.interface.raw.decorations.push((global, mark));
        }
        Ok(())
    }

    pub(super) fn capture_block(&mut self, block: &Block, global: GlobalId) -> Checked {
        let buffer = self.feedback_buffer(block.qualifiers, self.pipeline.feedback.current)?;
        let mut next = block.qualifiers.number(Key::XfbOffset);
        let record = self.types.innermost(self.hir.interface.globals[global].ty);
        for (index, (qualifiers, declarator)) in (0..).zip(block.members) {
            let (member, output) = ((qualifiers, declarator.name.span), (global, declarator.ty));
            if let Some(offset) = self.take_feedback(member, output, buffer, &mut next)? {
                let mark = raw_mark(Decoration::Offset as u32, &[offset]);
                (self.hir.interface.raw.member_decorations).push((record, index, mark));
            }
        }
        Ok(())
    }

    /// A stride that nothing states is known only now.
    pub fn complete_feedback(&mut self) -> Checked {
        let buffers = std::mem::take(&mut self.pipeline.feedback.buffers);
        for (number, buffer) in (0..).zip(buffers) {
            let Some(end) = buffer.taken.iter().map(|it| it.end).max() else {
                continue;
            };
            let least = end.next_multiple_of(buffer.alignment);
            let (stride, span) = buffer.stride.unwrap_or((least, Span::NONE));
            let fits = stride >= least && stride.is_multiple_of(buffer.alignment);
            let message = format_args!(
                "this `xfb_stride` must be a multiple of {}, and at least {least}",
                buffer.alignment
            );
            self.ensure(fits, span, message)?;
            self.add_capability(Capability::TransformFeedback);
            let raw = &mut self.hir.interface.raw;
            raw.modes
                .push((0, raw_mark(ExecutionMode::Xfb as u32, &[])));
            for output in buffer.outputs {
                let marks = [
                    (Decoration::XfbBuffer, number),
                    (Decoration::XfbStride, stride),
                ];
                let marks = marks.map(|(mark, value)| (output, raw_mark(mark as u32, &[value])));
                raw.decorations.extend(marks);
            }
        }
        Ok(())
    }
}
