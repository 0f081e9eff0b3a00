//! `layout(...)`.

use spirv::ExecutionMode as Mode;
use umber_pp::{Token, TokenKind};
use umber_types::{ImageFormat, Majorness, ModeFlags, Primitive, Promise, Spacing};

use super::Qualifiers;
use crate::checker::{Checked, Checker};
use crate::features::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Location,
    Component,
    Index,
    Binding,
    Set,
    Offset,
    Align,
    Packing,
    Major,
    PushConstant,
    ShaderRecord,
    Reference,
    ReferenceAlign,
    DescriptorHeap,
    DescriptorStride,
    ConstantId,
    InputAttachment,
    Format,
    Stream,
    /// A promise about `gl_FragDepth`.
    Depth,
    /// The two conventions of `gl_FragCoord`.
    Origin,
    IntegerCenter,
    XfbBuffer,
    XfbOffset,
    XfbStride,
    /// What Vulkan sets in the pipeline, and the shader need not say: blending and views.
    OfPipeline,
    Yuv,
    /// One that speaks of the whole stage, in `layout(...) in;` or `layout(...) out;`.
    Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Shared,
    Packed,
    Std140,
    Std430,
    Scalar,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    Present,
    /// A number follows.
    Number,
    Packing(Packing),
    Major(Majorness),
    Format(ImageFormat),
    Depth(Option<Promise>),
    /// `local_size_x`, and with `true` `local_size_x_id`.
    Size(u8, bool),
    Primitive(Primitive),
    Strip(Primitive),
    Spacing(Spacing),
    Flags(ModeFlags),
    /// With its capability and extension.
    Mode(Mode, spirv::Capability, &'static str),
    Vertices,
    MaxVertices,
    MaxPrimitives,
    Invocations,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub key: Key,
    pub setting: Setting,
    pub number: u32,
    pub token: Token,
}

impl Qualifiers {
    /// The last one wins.
    pub fn entry(&self, key: Key) -> Option<&Entry> {
        self.layout.iter().rfind(|it| it.key == key)
    }

    pub fn number(&self, key: Key) -> Option<u32> {
        self.entry(key).map(|it| it.number)
    }

    pub fn has(&self, key: Key) -> bool {
        self.entry(key).is_some()
    }

    pub fn packing(&self) -> Option<Packing> {
        match self.entry(Key::Packing)?.setting {
            Setting::Packing(packing) => Some(packing),
            _ => None,
        }
    }

    pub fn major(&self) -> Option<Majorness> {
        match self.entry(Key::Major)?.setting {
            Setting::Major(major) => Some(major),
            _ => None,
        }
    }

    pub fn format(&self) -> Option<ImageFormat> {
        match self.entry(Key::Format)?.setting {
            Setting::Format(format) => Some(format),
            _ => None,
        }
    }
}

const BLENDS: &str = "multiply screen overlay darken lighten colordodge colorburn hardlight softlight \
    difference exclusion hsl_hue hsl_saturation hsl_color hsl_luminosity all_equations";

fn of_declarations(text: &str) -> Option<(Key, Setting, Gate)> {
    use Setting::{Number, Present};
    let enhanced = since(NO, 440).or(ENHANCED_LAYOUTS);
    let depth = |promise| {
        (
            Key::Depth,
            Setting::Depth(promise),
            since(NO, 420).or(CONSERVATIVE_DEPTH),
        )
    };
    let packing = |packing, gate| (Key::Packing, Setting::Packing(packing), gate);
    Some(match text {
        "location" => (Key::Location, Number, ALWAYS),
        "component" => (Key::Component, Number, enhanced),
        "index" => (
            Key::Index,
            Number,
            since(NO, 330).or(DUAL_SOURCE | ATTRIBUTE_LOCATION),
        ),
        "binding" => (Key::Binding, Number, since(310, 420).or(PACK420 | COUNTERS)),
        "set" => (Key::Set, Number, VULKAN),
        "offset" => (Key::Offset, Number, VULKAN),
        "align" => (Key::Align, Number, VULKAN),
        "shared" => packing(Packing::Shared, ALWAYS),
        "packed" => packing(Packing::Packed, ALWAYS),
        "std140" => packing(Packing::Std140, ALWAYS),
        "std430" => packing(Packing::Std430, VULKAN),
        "scalar" => packing(Packing::Scalar, with(SCALAR_LAYOUT)),
        "row_major" => (Key::Major, Setting::Major(Majorness::Row), ALWAYS),
        "column_major" => (Key::Major, Setting::Major(Majorness::Column), ALWAYS),
        "push_constant" => (Key::PushConstant, Present, VULKAN),
        "shaderrecordext" => (Key::ShaderRecord, Present, with(RAY_TRACING)),
        "buffer_reference" => (Key::Reference, Present, with(REFERENCES)),
        "buffer_reference_align" => (Key::ReferenceAlign, Number, with(REFERENCES)),
        "descriptor_heap" => (Key::DescriptorHeap, Present, with(DESCRIPTOR_HEAP)),
        "descriptor_stride" => (Key::DescriptorStride, Number, with(DESCRIPTOR_HEAP)),
        "constant_id" => (Key::ConstantId, Number, VULKAN),
        "input_attachment_index" => (Key::InputAttachment, Number, VULKAN),
        "stream" => (Key::Stream, Number, since(NO, 400).or(GPU_SHADER5)),
        "depth_any" => depth(None),
        "depth_greater" => depth(Some(Promise::GreaterEqual)),
        "depth_less" => depth(Some(Promise::LessEqual)),
        "depth_unchanged" => depth(Some(Promise::Unchanged)),
        "origin_upper_left" => (Key::Origin, Present, since(NO, 150)),
        "pixel_center_integer" => (Key::IntegerCenter, Present, since(NO, 150)),
        "xfb_buffer" => (Key::XfbBuffer, Number, HAS_FEEDBACK),
        "xfb_offset" => (Key::XfbOffset, Number, HAS_FEEDBACK),
        "xfb_stride" => (Key::XfbStride, Number, HAS_FEEDBACK),
        "num_views" => (Key::OfPipeline, Number, with(VIEWS)),
        _ if text
            .strip_prefix("blend_support_")
            .is_some_and(|it| BLENDS.split(' ').any(|blend| blend == it)) =>
        {
            (Key::OfPipeline, Present, since(320, NO).or(BLENDING))
        }
        "yuv" => (Key::Yuv, Present, with(YUV)),
        _ => {
            let &format = ImageFormat::KNOWN.iter().find(|it| it.name() == text)?;
            let is_in_es = text.starts_with("rgba") && !matches!(text, "rgba16" | "rgba16_snorm")
                || text.starts_with("r32");
            (
                Key::Format,
                Setting::Format(format),
                since(if is_in_es { 310 } else { NO }, 420).or(if is_in_es {
                    IMAGES
                } else {
                    IMAGES | IMAGE64
                }),
            )
        }
    })
}

fn of_stages(text: &str) -> Option<(Setting, Gate, Stages)> {
    use Setting::{Flags, Size, Strip};
    use spirv::Capability::{
        FragmentShaderPixelInterlockEXT as Pixels, FragmentShaderSampleInterlockEXT as Samples,
        QuadControlKHR,
    };
    let primitive = |primitive, stages| (Setting::Primitive(primitive), ALWAYS, stages);
    let spacing = |spacing| (Setting::Spacing(spacing), ALWAYS, EVALUATION);
    let interlock = |mode, capability| {
        (
            Setting::Mode(mode, capability, "SPV_EXT_fragment_shader_interlock"),
            with(INTERLOCK),
            FRAGMENT,
        )
    };
    let quads = |mode| {
        (
            Setting::Mode(mode, QuadControlKHR, "SPV_KHR_quad_control"),
            with(QUAD_CONTROL),
            FRAGMENT,
        )
    };
    let derivatives = |flags| (Flags(flags), with(COMPUTE_DERIVATIVES), WORKGROUPS);
    Some(match text {
        "local_size_x" => (Size(0, false), ALWAYS, WORKGROUPS),
        "local_size_y" => (Size(1, false), ALWAYS, WORKGROUPS),
        "local_size_z" => (Size(2, false), ALWAYS, WORKGROUPS),
        "local_size_x_id" => (Size(0, true), VULKAN, WORKGROUPS),
        "local_size_y_id" => (Size(1, true), VULKAN, WORKGROUPS),
        "local_size_z_id" => (Size(2, true), VULKAN, WORKGROUPS),
        "points" => primitive(Primitive::Points, PRIMITIVE | MESHING),
        "lines" => primitive(Primitive::Lines, PRIMITIVE | MESHING),
        "triangles" => primitive(Primitive::Triangles, PRIMITIVE | MESHING | EVALUATION),
        "lines_adjacency" => primitive(Primitive::LinesAdjacency, PRIMITIVE),
        "triangles_adjacency" => primitive(Primitive::TrianglesAdjacency, PRIMITIVE),
        "quads" => primitive(Primitive::Quads, EVALUATION),
        "isolines" => primitive(Primitive::Isolines, EVALUATION),
        "line_strip" => (Strip(Primitive::Lines), ALWAYS, PRIMITIVE),
        "triangle_strip" => (Strip(Primitive::Triangles), ALWAYS, PRIMITIVE),
        "equal_spacing" => spacing(Spacing::Integer),
        "fractional_even_spacing" => spacing(Spacing::FractionalEven),
        "fractional_odd_spacing" => spacing(Spacing::FractionalOdd),
        "cw" => (Flags(ModeFlags::CLOCKWISE), ALWAYS, EVALUATION),
        "ccw" => (Flags(ModeFlags::COUNTERCLOCKWISE), ALWAYS, EVALUATION),
        "point_mode" => (Flags(ModeFlags::POINTS), ALWAYS, EVALUATION),
        "vertices" => (Setting::Vertices, ALWAYS, CONTROL),
        "max_vertices" => (Setting::MaxVertices, ALWAYS, PRIMITIVE | MESHING),
        "max_primitives" => (Setting::MaxPrimitives, ALWAYS, MESHING),
        "invocations" => (
            Setting::Invocations,
            HAS_GPU_SHADER5.or(GEOMETRY),
            PRIMITIVE,
        ),
        "early_fragment_tests" => (Flags(ModeFlags::EARLY_TESTS), HAS_IMAGES, FRAGMENT),
        "post_depth_coverage" => (
            Flags(ModeFlags::POST_DEPTH_COVERAGE | ModeFlags::EARLY_TESTS),
            with(POST_DEPTH),
            FRAGMENT,
        ),
        "pixel_interlock_ordered" => interlock(Mode::PixelInterlockOrderedEXT, Pixels),
        "pixel_interlock_unordered" => interlock(Mode::PixelInterlockUnorderedEXT, Pixels),
        "sample_interlock_ordered" => interlock(Mode::SampleInterlockOrderedEXT, Samples),
        "sample_interlock_unordered" => interlock(Mode::SampleInterlockUnorderedEXT, Samples),
        "quad_derivatives" => quads(Mode::QuadDerivativesKHR),
        "full_quads" => quads(Mode::RequireFullQuadsKHR),
        "derivative_group_quadsnv" | "derivative_group_quadskhr" => {
            derivatives(ModeFlags::DERIVATIVE_QUADS)
        }
        "derivative_group_linearnv" | "derivative_group_linearkhr" => {
            derivatives(ModeFlags::DERIVATIVE_LINEAR)
        }
        "primitive_culling" => (Setting::Present, with(PRIMITIVE_CULLING), EVERYWHERE),
        _ => return None,
    })
}

impl Checker<'_> {
    /// From after the word `layout`.
    pub(super) fn layout(&mut self, all: &mut Qualifiers) -> Checked {
        self.expect(TokenKind::LParen)?;
        loop {
            if !self.sees(TokenKind::Identifier) {
                return self.expected("a layout qualifier");
            }
            all.layout.push(self.layout_entry()?);
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::RParen);
            }
        }
    }

    fn layout_entry(&mut self) -> Checked<Entry> {
        let token = self.advance();
        let text = self.text(token.name).to_ascii_lowercase();
        let what = format_args!("`layout({text})`");
        let (key, setting, gate) = match (of_declarations(&text), of_stages(&text)) {
            (Some(found), _) => found,
            (_, Some((setting, gate, stages))) => {
                self.require_stage(stages, what, token.span)?;
                (Key::Stage, setting, gate)
            }
            _ => {
                return self.fail(
                    token.span,
                    format!("there is no layout qualifier `{}`", self.text(token.name)),
                );
            }
        };
        self.require(gate, what, token.span)?;
        match key {
            Key::PushConstant | Key::InputAttachment => self.require_vulkan(what, token.span)?,
            Key::OfPipeline if setting == Setting::Present => {
                self.require_stage(FRAGMENT, what, token.span)?
            }
            _ => {}
        }
        if matches!(setting, Setting::Packing(Packing::Shared | Packing::Packed)) {
            self.require_gl(what, "use `std140` or `std430`", token.span)?;
        }
        use Setting::{Invocations, MaxPrimitives, MaxVertices, Number, Size, Vertices};
        let mut number = 0;
        if matches!(
            setting,
            Number | Size(..) | Vertices | MaxVertices | MaxPrimitives | Invocations
        ) {
            self.expect(TokenKind::Eq)?;
            let is_literal = self.sees(TokenKind::Number)
                && matches!(self.ahead(1).kind, TokenKind::Comma | TokenKind::RParen);
            let value = self.choice()?;
            if !is_literal && !self.options.vulkan {
                self.require(
                    since(310, 440).or(ENHANCED_LAYOUTS),
                    "an expression in `layout`",
                    value.span,
                )?;
            }
            number = self.natural(value, &text)?;
        }
        Ok(Entry {
            key,
            setting,
            number,
            token,
        })
    }
}
