//! The system values that operations give, and those of Vulkan that are computed from them.

use umber_base::{Diagnostic, Name};
use umber_ir::Value;
use umber_opt::Copier;
use umber_types::{Builtin, Global, Op, Stage, TypeId};

use super::Rewriter;
use super::rewrite::refuse;
use crate::ops::{DxOp, call};
use crate::parts::Scalars;

/// The first models in which a pixel knows whether it is a helper, and a vertex where its draw began.
pub const KNOWS_HELPERS: u8 = 6;
const KNOWS_BASES: u8 = 8;

/// The number of the quad domain, whose points have two coordinates.
const QUADS: u32 = 3;

impl Rewriter<'_> {
    /// The scalars of an input that is in no signature. `None` for one of a ray.
    pub(super) fn system_value(
        &self,
        copy: &mut Copier,
        builtin: Builtin,
        global: &Global,
    ) -> Option<Scalars> {
        use Builtin::*;
        let lanes = copy.types.facts(global.ty).scalars;
        let mut each_lane = |op, ty, lanes| {
            let read = |lane| {
                let lane = copy.u32(lane);
                call(copy, op, ty, &[lane])
            };
            Some((0..lanes).map(read).collect())
        };
        let op = match builtin {
            DispatchThreadId => return each_lane(DxOp::ThreadId, TypeId::U32, lanes),
            GroupId => return each_lane(DxOp::GroupId, TypeId::U32, lanes),
            GroupThreadId => return each_lane(DxOp::ThreadIdInGroup, TypeId::U32, lanes),
            DomainLocation => {
                let most = if self.entry?.setup.input == QUADS {
                    2
                } else {
                    3
                };
                return each_lane(DxOp::DomainLocation, TypeId::F32, lanes.min(most));
            }
            GroupIndex => DxOp::FlattenedThreadIdInGroup,
            WaveLaneIndex => DxOp::WaveGetLaneIndex,
            WaveLaneCount => DxOp::WaveGetLaneCount,
            ViewId => DxOp::ViewId,
            SampleIndex => DxOp::SampleIndex,
            InnerCoverage => DxOp::InnerCoverage,
            PrimitiveId if self.entry.is_some() => DxOp::PrimitiveId,
            InvocationId if self.stage() == Some(Stage::Hull) => DxOp::OutputControlPointId,
            InvocationId => DxOp::GsInstanceId,
            // Only taken off an instance's index, which then lacks it too.
            BaseInstance if global.name == Name::EMPTY && self.model < KNOWS_BASES => {
                return Some(Scalars::new());
            }
            BaseVertex => DxOp::StartVertexLocation,
            BaseInstance => DxOp::StartInstanceLocation,
            _ => return self.computed_value(copy, builtin, global),
        };
        Some([number(copy, op)][..].into())
    }

    /// What is left without scalars is zero.
    fn computed_value(&self, copy: &mut Copier, it: Builtin, global: &Global) -> Option<Scalars> {
        use Builtin::*;
        let one = |value| Some(Scalars::from_slice(&[value]));
        let lacking = match it {
            Coverage => return one(self.coverage(copy, global)),
            IsHelper => return one(self.is_helper(copy)),
            CullPrimitive | DeviceIndex => return Some(Scalars::new()),
            SamplePosition => return Some(sample_position(copy)),
            WaveIndex | WaveCount => return one(self.wave_of_group(copy, it)),
            WaveEqualMask | WaveGreaterEqualMask | WaveGreaterMask | WaveLessEqualMask
            | WaveLessMask => return Some(wave_mask(copy, it)),
            GroupCount => "the number of groups",
            DrawIndex => "the index of the draw",
            PointCoordinate => "the place in a point",
            Raw(_) if self.entry.is_some() => "a built-in of SPIR-V",
            _ => return None,
        };
        let error = Diagnostic::error(copy.span, format!("Direct3D doesn't give {lacking}"));
        copy.diagnostics.report(match it {
            GroupCount | DrawIndex => error.with_help("pass it in a constant"),
            _ => error,
        });
        Some(Scalars::new())
    }

    /// Makes what an element holds into what Vulkan means by that built-in.
    pub(super) fn adapt_to_vulkan(&self, copy: &mut Copier, it: Builtin, scalars: &mut [Value]) {
        let base = match it {
            Builtin::VertexIndex => DxOp::StartVertexLocation,
            Builtin::InstanceIndex => DxOp::StartInstanceLocation,
            Builtin::PixelPosition => {
                let one = copy.number_of(TypeId::F32, 1.0);
                scalars[3] = copy.binary(Op::Div, one, scalars[3]);
                if self.entry.is_some_and(|it| it.setup.has_whole_centres) {
                    let half = copy.number_of(TypeId::F32, 0.5);
                    for axis in &mut scalars[..2] {
                        *axis = copy.binary(Op::Sub, *axis, half);
                    }
                }
                return;
            }
            _ => return,
        };
        if self.model >= KNOWS_BASES {
            let base = number(copy, base);
            scalars[0] = copy.binary(Op::Add, scalars[0], base);
        }
    }

    /// Says once for each index that it lacks the draw's first vertex or instance.
    pub(super) fn warn_of_lost_base(&self, copy: &mut Copier, global: &Global) {
        const GROUP: &str = "umber-draw-base";
        let is_vulkans = (global.role.varying()).is_some_and(|it| it.semantic == Name::EMPTY);
        let what = match global.role.builtin() {
            // The base is taken off again from one without a name.
            _ if self.model >= KNOWS_BASES || !is_vulkans || global.name == Name::EMPTY => return,
            Some(Builtin::VertexIndex) => "vertex",
            Some(Builtin::InstanceIndex) => "instance",
            _ => return,
        };
        let message = format!(
            "before shader model 6.{KNOWS_BASES} this index counts from 0, not from the draw's first {what}"
        );
        if !(copy.diagnostics.as_slice().iter()).any(|it| it.message == message) {
            let help = format!(
                "add `-- -fdxil-model=6.{KNOWS_BASES}`, or `-Wno-{GROUP}` if each draw starts at 0"
            );
            let warning = Diagnostic::warning(GROUP, copy.span, message);
            copy.diagnostics.report(warning.with_help(help));
        }
    }

    pub(super) fn is_helper(&self, copy: &mut Copier) -> Value {
        match self.stage() {
            _ if self.model >= KNOWS_HELPERS => call(copy, DxOp::IsHelperLane, TypeId::BOOL, &[]),
            Some(Stage::Pixel) => {
                let (coverage, none) = (number(copy, DxOp::Coverage), copy.u32(0));
                copy.compare(Op::Equal, coverage, none)
            }
            _ => Value::FALSE,
        }
    }

    /// In Vulkan, a shader that runs for each sample sees only that sample's bit.
    fn coverage(&self, copy: &mut Copier, global: &Global) -> Value {
        let all = number(copy, DxOp::Coverage);
        let is_vulkans = (global.role.varying()).is_some_and(|it| it.semantic == Name::EMPTY);
        if !(is_vulkans && self.entry.is_some_and(|it| it.signatures.is_per_sample())) {
            return all;
        }
        let (one, sample) = (copy.u32(1), number(copy, DxOp::SampleIndex));
        let own = copy.binary(Op::Shl, one, sample);
        copy.binary(Op::And, all, own)
    }

    /// Direct3D numbers no waves. Those of a group that is one row take its threads in order.
    fn wave_of_group(&self, copy: &mut Copier, builtin: Builtin) -> Value {
        let threads = self.entry.map_or([1; 3], |entry| entry.setup.threads);
        let lanes = number(copy, DxOp::WaveGetLaneCount);
        let dividend = match builtin {
            Builtin::WaveCount => {
                let all_but_one = copy.u32(threads.iter().product::<u32>() - 1);
                copy.binary(Op::Add, lanes, all_but_one)
            }
            _ => {
                if threads[1..] != [1, 1] {
                    let message = "Direct3D doesn't say which wave of a group a thread is in, unless \
                        the group's size is 1 along y and z";
                    refuse(copy, message);
                }
                number(copy, DxOp::FlattenedThreadIdInGroup)
            }
        };
        copy.binary(Op::Div, dividend, lanes)
    }
}

/// Calls an operation that takes nothing, and gives a `u32`.
fn number(copy: &mut Copier, op: DxOp) -> Value {
    match op.row().result() {
        b'o' => call(copy, op, TypeId::U32, &[]),
        _ => call(copy, op, TypeId::VOID, &[]),
    }
}

/// One word of the mask of the lanes below `lane`.
fn lanes_below(copy: &mut Copier, lane: Value, word: u32) -> Value {
    let [zero, one, five, low, all, word] = [0, 1, 5, 31, u32::MAX, word].map(|it| copy.u32(it));
    let (own_word, place) = (
        copy.binary(Op::Shr, lane, five),
        copy.binary(Op::And, lane, low),
    );
    let bit = copy.binary(Op::Shl, one, place);
    let some = copy.binary(Op::Sub, bit, one);
    let [is_own, is_lower] = [Op::Equal, Op::Less].map(|op| copy.compare(op, word, own_word));
    let other = copy.select(is_lower, all, zero);
    copy.select(is_own, some, other)
}

/// Direct3D measures from the pixel's centre, and Vulkan from its corner.
fn sample_position(copy: &mut Copier) -> Scalars {
    let (op, sample) = (
        DxOp::RenderTargetGetSamplePosition,
        number(copy, DxOp::SampleIndex),
    );
    let offset = call(copy, op, TypeId::VOID, &[sample]);
    let from_corner = |axis| {
        let (offset, half) = (copy.extract(offset, axis), copy.number_of(TypeId::F32, 0.5));
        copy.binary(Op::Add, offset, half)
    };
    (0..2).map(from_corner).collect()
}

/// Each mask is a range of lanes.
fn wave_mask(copy: &mut Copier, builtin: Builtin) -> Scalars {
    let (own, zero, one) = (
        number(copy, DxOp::WaveGetLaneIndex),
        copy.u32(0),
        copy.u32(1),
    );
    let (next, count) = (
        copy.binary(Op::Add, own, one),
        number(copy, DxOp::WaveGetLaneCount),
    );
    let (first, end) = match builtin {
        Builtin::WaveEqualMask => (own, next),
        Builtin::WaveGreaterEqualMask => (own, count),
        Builtin::WaveGreaterMask => (next, count),
        Builtin::WaveLessEqualMask => (zero, next),
        _ => (zero, own),
    };
    let word = |word| {
        let [before, through] = [first, end].map(|lane| lanes_below(copy, lane, word));
        copy.binary(Op::Xor, through, before)
    };
    (0..4).map(word).collect()
}
