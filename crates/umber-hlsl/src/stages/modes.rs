//! The attributes of an entry point: which stage takes and needs which, and their limits.

use std::ops::RangeInclusive;

use umber_base::{Diagnostic, Span};
use umber_types::{
    Builtin, EntryPoint, ModeFlags, Primitive, Promise, RawMark, RawOperands, Spacing, Stage,
    WaveSize,
};

use super::attribute::{Argument, Attribute, Attributes, Key};
use super::reach::Stages;
use crate::ast::{Decl, DeclKind, ExprKind};
use crate::check::{Checked, Checker};
use crate::options::Target;

const DOMAINS: &[(&str, Primitive)] = &[
    ("tri", Primitive::Triangles),
    ("quad", Primitive::Quads),
    ("isoline", Primitive::Isolines),
];

const SPACINGS: &[(&str, Spacing)] = &[
    ("integer", Spacing::Integer),
    ("pow2", Spacing::PowerOfTwo),
    ("fractional_even", Spacing::FractionalEven),
    ("fractional_odd", Spacing::FractionalOdd),
];

const TESSELLATOR_TOPOLOGIES: &[(&str, ModeFlags)] = &[
    ("point", ModeFlags::POINTS),
    ("line", ModeFlags::empty()),
    ("triangle_cw", ModeFlags::CLOCKWISE),
    ("triangle_ccw", ModeFlags::COUNTERCLOCKWISE),
];

const MESH_TOPOLOGIES: &[(&str, Primitive)] = &[
    ("point", Primitive::Points),
    ("line", Primitive::Lines),
    ("triangle", Primitive::Triangles),
];

impl Attribute {
    /// The stages that take it, if it is only for some entry points.
    pub fn stages(&self) -> Option<Stages> {
        use Stage::*;
        Some(Stages::of(match self.key {
            Key::NumThreads | Key::GroupSharedLimit => &[Compute, Amplification, Mesh],
            Key::WaveSize => &[Compute],
            Key::Domain => &[Hull, Domain],
            Key::OutputTopology => &[Hull, Mesh],
            Key::Partitioning | Key::OutputControlPoints => &[Hull],
            Key::PatchConstantFunc | Key::MaxTessFactor => &[Hull],
            Key::MaxVertexCount | Key::Instance => &[Geometry],
            Key::ClipPlanes => &[Vertex],
            Key::EarlyDepthStencil | Key::WavesIncludeHelpers => &[Pixel],
            Key::PostDepthCoverage | Key::EarlyAndLateTests | Key::DepthUnchanged => &[Pixel],
            Key::FrontUnchanged | Key::FrontGreater | Key::FrontLess => &[Pixel],
            Key::BackUnchanged | Key::BackGreater | Key::BackLess => &[Pixel],
            _ => return None,
        }))
    }
}

/// The attributes that a stage can't do without, and those that only Direct3D insists on.
fn needed(stage: Stage) -> (&'static [Key], &'static [Key]) {
    match stage {
        Stage::Compute | Stage::Amplification => (&[Key::NumThreads], &[]),
        Stage::Mesh => (&[Key::NumThreads, Key::OutputTopology], &[]),
        Stage::Geometry => (&[Key::MaxVertexCount], &[]),
        Stage::Domain => (&[], &[Key::Domain]),
        Stage::Hull => (
            &[
                Key::PatchConstantFunc,
                Key::OutputTopology,
                Key::OutputControlPoints,
            ],
            &[Key::Domain, Key::Partitioning],
        ),
        _ => (&[], &[]),
    }
}

impl Checker<'_> {
    pub(super) fn read_modes(&mut self, entry: &mut EntryPoint, all: &Attributes) -> Checked<()> {
        let (stage, mut verdict) = (entry.stage, Ok(()));
        let (needed, expected) = needed(stage);
        for key in needed.iter().chain(expected).filter(|&&key| !all.has(key)) {
            let message = format!("a {} shader needs `[{key}(...)]`", stage.name());
            match needed.contains(key) {
                true => verdict = Err(self.error(entry.span, message)),
                false => self.break_rule(Diagnostic::error(entry.span, message)),
            }
        }
        for attribute in all.iter() {
            let (key, span) = (attribute.key, attribute.span);
            if let Some(stages) = attribute.stages().filter(|it| !it.contains(stage)) {
                let (allowed, own) = (stages.describe(), stage.name());
                let message = format!("`{key}` is for {allowed} shaders, not {own} shaders");
                match key {
                    Key::WaveSize | Key::GroupSharedLimit => {
                        verdict = Err(self.error(span, message))
                    }
                    Key::WavesIncludeHelpers => self.bend_rule(Diagnostic::error(span, message)),
                    _ => self.break_rule(Diagnostic::error(span, message)),
                }
                continue;
            }
            let is_single =
                attribute.stages().is_some() && key != Key::ClipPlanes || key == Key::Shader;
            match all.get(key).filter(|first| is_single && first.span != span) {
                Some(first) if first.arguments == attribute.arguments => {}
                Some(first) => {
                    let error = Diagnostic::error(span, format!("a second, different `{key}`"));
                    verdict = Err(self.report(error.with_note(first.span, "the first is here")));
                }
                None => verdict = self.read_mode(entry, attribute).and(verdict),
            }
        }
        verdict
    }

    fn read_mode(&mut self, entry: &mut EntryPoint, it: &Attribute) -> Checked<()> {
        let modes = &mut entry.modes;
        match it.key {
            Key::NumThreads => {
                let mut threads = it.constants();
                entry.threads = (|| Some([threads.next()?, threads.next()?, threads.next()?]))();
                self.check_threads(it, entry.stage)?;
            }
            Key::WaveSize => modes.wave_size = Some(self.wave_size(it)?),
            Key::RootSignature if self.options.target == Target::Dxil => {
                self.attach_root_signature(entry, it)?;
            }
            Key::EarlyDepthStencil => modes.flags |= ModeFlags::EARLY_TESTS,
            Key::EarlyAndLateTests => modes.flags |= ModeFlags::EARLY_AND_LATE_TESTS,
            Key::PostDepthCoverage => modes.flags |= ModeFlags::POST_DEPTH_COVERAGE,
            Key::WavesIncludeHelpers => modes.flags |= ModeFlags::WAVES_INCLUDE_HELPERS,
            Key::DepthUnchanged => modes.depth = Some(Promise::Unchanged),
            Key::FrontUnchanged => self.promise(&mut modes.stencil[0], Promise::Unchanged, it)?,
            Key::FrontGreater => self.promise(&mut modes.stencil[0], Promise::GreaterEqual, it)?,
            Key::FrontLess => self.promise(&mut modes.stencil[0], Promise::LessEqual, it)?,
            Key::BackUnchanged => self.promise(&mut modes.stencil[1], Promise::Unchanged, it)?,
            Key::BackGreater => self.promise(&mut modes.stencil[1], Promise::GreaterEqual, it)?,
            Key::BackLess => self.promise(&mut modes.stencil[1], Promise::LessEqual, it)?,
            Key::Domain => modes.input = Some(self.choice(it, DOMAINS)?),
            Key::Partitioning => modes.spacing = Some(self.choice(it, SPACINGS)?),
            Key::OutputTopology if entry.stage == Stage::Mesh => {
                modes.output = Some(self.choice(it, MESH_TOPOLOGIES)?);
                let is_lacking =
                    |it: &mut _| self.options.target == Target::Dxil && *it == Primitive::Points;
                if modes.output.take_if(is_lacking).is_some() {
                    let message = "a mesh is made of lines or triangles in Direct3D";
                    self.bend_rule(Diagnostic::error(it.span, message));
                }
            }
            Key::OutputTopology => modes.flags |= self.choice(it, TESSELLATOR_TOPOLOGIES)?,
            Key::OutputControlPoints => modes.output_vertices = Some(self.count(it, 32)?),
            Key::MaxVertexCount => modes.output_vertices = Some(self.count(it, 1024)?),
            Key::Instance => modes.instances = Some(self.count(it, 32)?),
            Key::MaxTessFactor => {
                if let [Argument::Float(factor)] = it.arguments[..] {
                    modes.max_tess_factor = Some(factor);
                    if !(1.0..=64.0).contains(&factor) {
                        let message = "`maxtessfactor` must be from 1 to 64";
                        self.break_rule(Diagnostic::error(it.span, message));
                    }
                }
            }
            Key::ExecutionMode => {
                let mark = RawMark {
                    number: it.number(0).unwrap_or(0),
                    operands: RawOperands::Literals(Vec::new()),
                };
                let interface = &mut self.hir.interface;
                interface
                    .raw
                    .modes
                    .push((interface.entry_points.len(), mark));
            }

            _ => {}
        }
        Ok(())
    }

    fn promise(&mut self, slot: &mut Option<Promise>, new: Promise, it: &Attribute) -> Checked<()> {
        match slot.replace(new) {
            Some(_) => Err(self.error(it.span, "a second promise about these faces' stencil")),
            None => Ok(()),
        }
    }

    fn count(&mut self, attribute: &Attribute, most: u32) -> Checked<u32> {
        let count = attribute.number(0).unwrap_or(0);
        self.check_range(
            count.into(),
            1..=most,
            &format!("`{}`", attribute.key),
            attribute.span,
        )?;
        Ok(count)
    }

    /// Too little is always wrong. Too much breaks a limit of Direct3D, which a device may exceed.
    pub(super) fn check_range(
        &mut self,
        number: i64,
        range: RangeInclusive<u32>,
        what: &str,
        span: Span,
    ) -> Checked<()> {
        let (least, most) = range.into_inner();
        let error = || {
            let message = format!("{what} must be from {least} to {most}, but is {number}");
            Diagnostic::error(span, message)
        };
        if number < least.into() {
            return Err(self.report(error()));
        }
        if number > most.into() {
            self.break_rule(error());
        }
        Ok(())
    }

    fn check_threads(&mut self, attribute: &Attribute, stage: Stage) -> Checked<()> {
        let (limits, total) = match stage {
            Stage::Compute => ([1024, 1024, 64], 1024),
            _ => ([128; 3], 128),
        };
        let (mut product, mut fits) = (1_i64, true);
        for ((count, most), axis) in attribute.constants().zip(limits).zip(["x", "y", "z"]) {
            let count = self
                .types
                .default_bits(count)
                .map_or(1, |bits| bits as i32)
                .into();
            let what = format!("the number of threads along {axis}");
            self.check_range(count, 1..=most, &what, attribute.span)?;
            (product, fits) = (product.saturating_mul(count), fits && count <= most.into());
        }
        let what = format!("the number of threads in a {} shader's group", stage.name());
        self.check_range(
            if fits { product } else { 1 },
            1..=total,
            &what,
            attribute.span,
        )
    }

    fn wave_size(&mut self, it: &Attribute) -> Checked<WaveSize> {
        let min = it.number(0).unwrap_or(0);
        let (max, preferred) = (it.number(1).unwrap_or(min), it.number(2));
        let is_size = |size: u32| size.is_power_of_two() && (4..=128).contains(&size);
        let model = self.options.profile.model;
        let problem = if ![min, max].into_iter().chain(preferred).all(is_size) {
            "a wave's size must be a power of two from 4 to 128"
        } else if min > max {
            "the smallest wave size can't be above the largest"
        } else if preferred.is_some_and(|size| !(min..=max).contains(&size)) {
            "the preferred wave size must be between the smallest and the largest"
        } else if model < 6 {
            "`WaveSize` needs shader model 6.6"
        } else if model < 8 && it.arguments.len() > 1 {
            "a range of wave sizes needs shader model 6.8"
        } else {
            if self.options.target == Target::Spirv {
                let message = "SPIR-V can't ask for a wave size, so `WaveSize` is ignored";
                let help = "the host asks for one with `VK_EXT_subgroup_size_control`";
                self.report(Diagnostic::warning("wave-size", it.span, message).with_help(help));
            }
            return Ok(WaveSize {
                min,
                max,
                preferred,
            });
        };
        Err(self.error(it.span, problem))
    }

    /// A hull shader must give its domain's factors, and its topology must suit that domain.
    pub(super) fn check_tess_factors(&mut self, entry: &EntryPoint) {
        let (outer, inner) = match entry.modes.input.filter(|_| entry.stage == Stage::Hull) {
            None => return,
            Some(Primitive::Isolines) => (2, 0),
            Some(Primitive::Quads) => (4, 2),
            Some(_) => (3, 1),
        };
        let factors = [
            (Builtin::OuterTessFactors, "SV_TessFactor", outer),
            (Builtin::InnerTessFactors, "SV_InsideTessFactor", inner),
        ];
        for (builtin, name, wanted) in factors {
            let globals = entry
                .signature
                .iter()
                .map(|&id| &self.hir.interface.globals[id]);
            let own = globals.filter(|global| global.role.builtin() == Some(builtin));
            let (count, span) = own.fold((0, entry.span), |(count, _), global| {
                (count + self.types.facts(global.ty).scalars, global.span)
            });
            if count != wanted {
                let message =
                    format!("this domain has {wanted} of `{name}`, but the patch has {count}");
                self.break_rule(Diagnostic::error(span, message));
            }
        }
        let flags = entry.modes.flags;
        let makes_triangles = flags.intersects(ModeFlags::CLOCKWISE | ModeFlags::COUNTERCLOCKWISE);
        if !flags.contains(ModeFlags::POINTS) && makes_triangles == (inner == 0) {
            let message =
                "the `isoline` domain makes lines or points, and others triangles or points";
            self.break_rule(Diagnostic::error(entry.span, message));
        }
    }

    /// How the hull shader that runs the current function divides edges. That shader usually
    /// comes later in the source, so its attributes are read from the syntax.
    pub fn partitioning(&mut self, span: Span) -> Checked<Spacing> {
        self.has_looked_ahead = true;
        let entry = self.options.entry.as_deref().unwrap_or("main");
        let current = self
            .frame
            .function
            .map(|id| &self.names[self.functions[id].result.ident.name]);
        let hull = |declaration: &Decl| {
            let DeclKind::Function(function) = declaration.kind else {
                return None;
            };
            let text = self.written_text(declaration, "partitioning")?;
            let (_, spacing) = SPACINGS
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(text))?;
            let is_caller = match self.options.profile.stage {
                Some(_) => &self.names[self.ast[function].declarator.ident.name] == entry,
                None => self.written_text(declaration, "patchconstantfunc") == current,
            };
            Some((is_caller, *spacing))
        };
        let mut hulls: Vec<_> = self.ast.decls.values().filter_map(hull).collect();
        if hulls.iter().any(|&(is_caller, _)| is_caller) {
            hulls.retain(|&(is_caller, _)| is_caller);
        }
        match hulls.first() {
            // No entry point may reach the caller, then.
            None => Ok(Spacing::Integer),
            Some(first) if hulls.iter().all(|other| other == first) => Ok(first.1),
            Some(_) => Err(self.diagnostics.unsupported(
                span,
                "processing factors for hull shaders of several partitionings",
            )),
        }
    }

    /// The string that a declaration's attribute of that name holds.
    fn written_text(&self, declaration: &Decl, name: &str) -> Option<&str> {
        let mut attributes = self.ast[declaration.attributes].iter();
        let found = attributes.find(|it| self.names[it.ident.name].eq_ignore_ascii_case(name))?;
        match self.ast[*self.ast[found.args].first()?].kind {
            ExprKind::String(text) => Some(&self.names[text]),
            _ => None,
        }
    }
}
