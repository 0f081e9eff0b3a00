//! Flattens a parameter or a result into varyings, one for each part that has a semantic.

use smallvec::SmallVec;
use umber_base::{Diagnostic, Name, Span};
use umber_types::{
    Builtin, Contains, EntryPoint, GlobalId, Interpolation, Majorness, Promise, Rate, Role, Scalar,
    ScalarKinds, Stage, Varying,
};

use super::attribute::{Attributes, Key};
use super::semantic::{self, Ports, SystemValue};
use crate::ast::{Annotation, Ident, Modifiers};
use crate::check::{Checked, Checker, FnId, RecordId, Ty, Value, Variable, closest};
use crate::options::Target;

/// The most varyings that an entry point may have. No device takes a tenth of them.
const MOST_VARYINGS: usize = 4096;

/// Likewise, the most scalars in one parameter or result, with those of each vertex.
const MOST_SCALARS: u32 = 1 << 18;

#[derive(Clone, Copy)]
pub enum Step {
    Field(RecordId, u32),
    /// The member of that number, which holds bit-fields.
    Word(u32, Ty),
    Element(u32),
}

/// A part of a parameter or a result, and the varying that holds it.
#[derive(Clone)]
pub struct Leaf {
    pub path: SmallVec<[Step; 2]>,
    /// Of one vertex's value.
    pub ty: Ty,
    pub global: GlobalId,
}

/// Where a value enters or leaves.
#[derive(Clone, Copy)]
pub struct Port {
    pub at: Ports,
    /// The vertices or primitives that it has a value for, if it is arrayed.
    pub count: Option<u32>,
    pub stream: u8,
    /// Its varyings may be those that the hull shader has declared already.
    pub is_shared: bool,
}

impl From<Ports> for Port {
    fn from(at: Ports) -> Self {
        Self {
            at,
            count: None,
            stream: 0,
            is_shared: false,
        }
    }
}

impl Port {
    pub fn is_output(self) -> bool {
        Ports::OUTPUTS.contains(self.at)
    }

    fn rate(self, builtin: Option<Builtin>) -> Rate {
        let is_factor = matches!(
            builtin,
            Some(Builtin::OuterTessFactors | Builtin::InnerTessFactors)
        );
        match self.at {
            Ports::MESH_PRIMITIVE_OUT => Rate::Primitives,
            Ports::PATCH_OUT | Ports::DOMAIN_IN if builtin.is_none() || is_factor => Rate::Patch,
            _ if self.count.is_some() => Rate::Vertices,
            _ => Rate::Invocation,
        }
    }
}

#[derive(Clone, Copy)]
struct Semantic {
    name: Name,
    index: u32,
    spells_index: bool,
    span: Span,
}

/// One parameter or result on its way to being flattened.
struct Walk<'w> {
    entry: &'w mut EntryPoint,
    port: Port,
    path: SmallVec<[Step; 2]>,
    leaves: Vec<Leaf>,
}

impl Checker<'_> {
    /// Adds the varyings of `variable`, which has one vertex's type, to the entry point.
    pub(super) fn flatten(
        &mut self,
        entry: &mut EntryPoint,
        port: Port,
        variable: &Variable,
        attributes: &Attributes,
    ) -> Checked<Vec<Leaf>> {
        let scalars = self
            .leaf_count(variable.ty)
            .max(1)
            .saturating_mul(port.count.unwrap_or(1));
        if scalars > MOST_SCALARS {
            return Err(self.error(
                variable.ident.span,
                "this is too large to pass between stages",
            ));
        }
        let mut walk = Walk {
            entry,
            port,
            path: SmallVec::new(),
            leaves: Vec::new(),
        };
        if variable.ty != Ty::VOID {
            self.flatten_part(&mut walk, variable, attributes, &mut None)?;
        }
        Ok(walk.leaves)
    }

    /// The part of `whole` that the leaf holds.
    pub(super) fn leaf_part(&mut self, whole: Value, leaf: &Leaf, span: Span) -> Value {
        leaf.path.iter().fold(whole, |value, step| match *step {
            Step::Field(record, index) => self.field(value, record, index, span),
            Step::Word(member, ty) => self.member(value, member, ty, span),
            Step::Element(index) => self.part(value, index, span),
        })
    }

    /// A semantic on a struct is `outer` to its fields, and numbers them in order.
    fn flatten_part(
        &mut self,
        walk: &mut Walk,
        variable: &Variable,
        attributes: &Attributes,
        outer: &mut Option<Semantic>,
    ) -> Checked<()> {
        if self.leaf_count(variable.ty) == 0
            && self.as_record(self.innermost(variable.ty)).is_some()
        {
            return Ok(());
        }
        let mut own = self.semantic_of(variable)?;
        if let (Some(outer), Some(own)) = (&outer, &own) {
            let message = format!(
                "the enclosing {} replaces this semantic",
                self.quoted(outer.name)
            );
            self.diagnostics
                .warning("semantic-override", own.span, message);
        }
        let semantic = if outer.is_some() { outer } else { &mut own };
        if let Some(record) = self.as_record(variable.ty) {
            return self.flatten_fields(walk, record, variable, semantic);
        }
        let is_of_structs = self.as_record(self.innermost(variable.ty)).is_some();
        match (self.as_array(variable.ty), semantic) {
            (Some((ty, length)), semantic @ Some(_)) if is_of_structs => {
                let element = Variable {
                    modifiers: variable.modifiers,
                    ..Variable::new(variable.ident, ty)
                };
                let first = walk.leaves.len();
                (0..length).try_for_each(|index| {
                    walk.path.push(Step::Element(index));
                    let verdict =
                        self.flatten_part(walk, &element, &Attributes::default(), semantic);
                    walk.path.pop();
                    verdict
                })?;
                self.tie_members(&walk.leaves[first..], length);
                Ok(())
            }
            (_, Some(semantic)) => self.flatten_leaf(walk, variable, attributes, semantic),
            (_, None) => {
                let (name, place) = (self.quoted(variable.ident.name), walk.port.at.describe());
                Err(self.error(
                    variable.ident.span,
                    format!("{name} needs a semantic to be {place}"),
                ))
            }
        }
    }

    /// Has each leaf of an array of structs follow the same member of the struct before.
    fn tie_members(&mut self, leaves: &[Leaf], length: u32) {
        let later = &leaves[leaves.len() / length.max(1) as usize..];
        for (leaf, before) in later.iter().zip(leaves) {
            if let Some(varying) = self.hir.interface.globals[leaf.global].role.varying_mut() {
                varying.follows.get_or_insert(before.global);
            }
        }
    }

    fn flatten_fields(
        &mut self,
        walk: &mut Walk,
        record: RecordId,
        whole: &Variable,
        semantic: &mut Option<Semantic>,
    ) -> Checked<()> {
        let (mut verdict, mut last_word) = (Ok(()), None);
        for index in 0..self.records[record].fields.len() as u32 {
            let field = self.records[record].fields[index as usize];
            if field.is_padding() || walk.entry.signature.len() > MOST_VARYINGS {
                continue;
            }
            let mut variable = field.variable;
            variable.modifiers |= whole.modifiers & Modifiers::PRECISE;
            if !variable.modifiers.intersects(Modifiers::INTERPOLATION) {
                variable.modifiers |= whole.modifiers & Modifiers::INTERPOLATION;
            }
            let attributes = self.stages.field_attributes.get(&(record, index));
            let attributes = attributes.cloned().unwrap_or_default();
            let mut step = Step::Field(record, index);
            // Direct3D passes the whole word that bit-fields share.
            if field.bits.is_some() && self.options.target == Target::Dxil {
                if last_word.replace(field.member) == Some(field.member) {
                    continue;
                }
                variable.ty = self.bit_field_unit(record, field.member);
                step = Step::Word(field.member, variable.ty);
            }
            walk.path.push(step);
            verdict = self
                .flatten_part(walk, &variable, &attributes, semantic)
                .and(verdict);
            walk.path.pop();
        }
        verdict
    }

    fn semantic_of(&mut self, variable: &Variable) -> Checked<Option<Semantic>> {
        let Some(ident) = self.semantic_ident(variable) else {
            return Ok(None);
        };
        let (name, digits) = semantic::split_index(&self.names[ident.name]);
        let (name, spells_index) = (name.to_owned(), !digits.is_empty());
        let Ok(index) = (if spells_index { digits.parse() } else { Ok(0) }) else {
            return Err(self.error(ident.span, "a semantic's index must fit in 32 bits"));
        };
        Ok(Some(Semantic {
            name: self.names.intern(&name),
            index,
            spells_index,
            span: ident.span,
        }))
    }

    pub(super) fn semantic_ident(&self, variable: &Variable) -> Option<Ident> {
        self.ast[variable.annotations]
            .iter()
            .find_map(|annotation| match annotation {
                Annotation::Semantic(ident) => Some(*ident),
                _ => None,
            })
    }

    /// Whether the function can be a patch constant function.
    pub(super) fn gives_tess_factors(&self, function: FnId) -> bool {
        let function = &self.functions[function];
        let mut open: Vec<_> = self.params[function.params].to_vec();
        open.retain(|param| param.modifiers.contains(Modifiers::OUT));
        open.push(function.result);
        while let Some(variable) = open.pop() {
            let name = self
                .semantic_ident(&variable)
                .map_or("", |it| &self.names[it.name]);
            if semantic::split_index(name)
                .0
                .eq_ignore_ascii_case("SV_TessFactor")
            {
                return true;
            }
            let is_varying = (1..=MOST_SCALARS).contains(&self.leaf_count(variable.ty));
            if let Some(record) = self.as_record(variable.ty).filter(|_| is_varying) {
                open.extend(
                    self.records[record]
                        .fields
                        .iter()
                        .map(|field| field.variable),
                );
            }
        }
        false
    }

    fn flatten_leaf(
        &mut self,
        walk: &mut Walk,
        variable: &Variable,
        attributes: &Attributes,
        next: &mut Semantic,
    ) -> Checked<()> {
        next.name = self.modern_semantic(next.name, walk.port.at);
        let (semantic, port, ty) = (*next, walk.port, self.lower(variable.ty));
        let is_data = self.arithmetic(self.innermost(variable.ty)).is_some()
            || matches!(
                self.types[self.types.innermost(ty)],
                umber_types::Type::Raw(_)
            );
        if !is_data || self.types.contains(ty, Contains::UNSIZED) {
            let message = format!("`{}` can't pass between stages", self.show(variable.ty));
            return Err(self.error(variable.ident.span, message));
        }
        if walk.entry.signature.len() >= MOST_VARYINGS {
            let message = format!("an entry point can't have over {MOST_VARYINGS} varyings");
            return Err(self.error(variable.ident.span, message));
        }
        let varying = self.varying(walk.entry, port, variable, attributes, semantic)?;
        // For SPIR-V, DXC counts the parts of a struct and not their rows.
        let facts = self.types.facts(ty);
        let rows = match (self.options.target, varying.matrix) {
            (Target::Spirv, _) if !varying.is_target => 1,
            (Target::Spirv, _) | (_, None) => facts.locations,
            (_, Some(matrix)) => facts.leaves.saturating_mul(match matrix.major {
                Majorness::Column => matrix.columns.into(),
                Majorness::Row => matrix.rows.into(),
            }),
        };
        next.index = next.index.saturating_add(rows);

        let direction = if port.is_output() { "out" } else { "in" };
        let name = format!("{direction}.var.{}", varying.spelling(self.names));
        let global = Variable {
            ident: Ident {
                name: self.names.intern(&name),
                span: semantic.span,
            },
            ty: port
                .count
                .map_or(variable.ty, |count| self.array_of(variable.ty, count)),
            ..*variable
        };
        let global = match self.namesake(walk, &varying, &global)? {
            Some(shared) => shared,
            None => {
                let role = if port.is_output() {
                    Role::Output
                } else {
                    Role::Input
                };
                let (id, _) = self.global(&global, role(varying));
                self.decorate_global(id, attributes);
                self.require_raw_features(attributes);
                walk.entry.signature.push(id);
                id
            }
        };
        let (path, ty) = (walk.path.clone(), variable.ty);
        walk.leaves.push(Leaf { path, ty, global });
        Ok(())
    }

    /// Refuses a semantic that the signature has already, unless the port shares that varying.
    fn namesake(&mut self, walk: &Walk, new: &Varying, it: &Variable) -> Checked<Option<GlobalId>> {
        let (globals, ty) = (&self.hir.interface.globals, it.ty);
        // Direct3D gives a mesh's primitives a signature of their own, as it does a patch.
        let is_apart = |rate| {
            rate == Rate::Patch || rate == Rate::Primitives && self.options.target != Target::Spirv
        };
        let is_namesake = |id: &&GlobalId| {
            let role = &globals[**id].role;
            matches!(role, Role::Output(_)) == walk.port.is_output()
                && role.varying().is_some_and(|old| {
                    (old.semantic_index, old.stream) == (new.semantic_index, new.stream)
                        && is_apart(old.rate) == is_apart(new.rate)
                        && self.names[old.semantic].eq_ignore_ascii_case(&self.names[new.semantic])
                })
        };
        let spelling = new.spelling(self.names);
        let Some(&old) = walk.entry.signature.iter().find(is_namesake) else {
            if walk.port.is_shared && walk.port.is_output() {
                let message = format!("the hull shader has no output `{spelling}`");
                return Err(self.error(it.ident.span, message));
            }
            return Ok(None);
        };
        let (old_name, old_span, old_ty) = (globals[old].name, globals[old].span, globals[old].ty);
        let is_alike = self.lower(ty) == old_ty;
        let message = match walk.port.is_shared {
            true if is_alike => return Ok(Some(old)),
            true if new.builtin.is_some() && !walk.port.is_output() => return Ok(None),
            true => format!("`{spelling}` has another type in the hull shader"),
            false => format!("`{spelling}` is used twice"),
        };
        let error = Diagnostic::error(it.ident.span, message).with_note(old_span, "first here");
        if walk.port.is_shared || old_name == it.ident.name {
            return Err(self.report(error));
        }
        self.break_rule(error);
        Ok(None)
    }

    fn varying(
        &mut self,
        entry: &mut EntryPoint,
        port: Port,
        variable: &Variable,
        attributes: &Attributes,
        semantic: Semantic,
    ) -> Checked<Varying> {
        let system = self.system_value(port, attributes, semantic)?;
        let builtin = system
            .and_then(|row| row.builtin)
            .map(|builtin| match builtin {
                Builtin::Position if port.at == Ports::PIXEL_IN => Builtin::PixelPosition,
                other => other,
            });
        let varying = Varying {
            semantic: semantic.name,
            semantic_index: semantic.index,
            spells_index: semantic.spells_index,
            builtin,
            is_target: system.is_some() && builtin.is_none(),
            location: attributes
                .number(Key::Location)
                .filter(|_| builtin.is_none()),
            index: self.blend_index(entry.stage, attributes)?,
            interpolation: self.interpolation(port, variable, builtin)?,
            rate: port.rate(builtin),
            stream: port.stream,
            matrix: self.matrix_storage(variable.qualified()),
            ..Varying::default()
        };
        if let Some(row) = system {
            self.check_system_value(row, port, variable, semantic)?;
            match row.name {
                "SV_DepthGreaterEqual" => entry.modes.depth = Some(Promise::GreaterEqual),
                "SV_DepthLessEqual" => entry.modes.depth = Some(Promise::LessEqual),
                _ => {}
            }
            self.check_exclusive(entry, &varying, semantic.span)?;
        }
        Ok(varying)
    }

    /// What the pipeline gives or takes here, or `None` for plain data.
    fn system_value(
        &mut self,
        port: Port,
        attributes: &Attributes,
        semantic: Semantic,
    ) -> Checked<Option<&'static SystemValue>> {
        let (name, span, row) = match attributes.get(Key::Builtin) {
            Some(builtin) if attributes.has(Key::Location) => {
                return Err(self.error(builtin.span, "a built-in can't have a location"));
            }
            Some(builtin) => {
                let Some(row) = semantic::vulkan_builtin(&self.names[builtin.text()]) else {
                    let message = format!("there is no built-in {}", self.quoted(builtin.text()));
                    return Err(self.error(builtin.span, message));
                };
                (builtin.text(), builtin.span, Some(row))
            }
            None => (
                semantic.name,
                semantic.span,
                semantic::system_value(&self.names[semantic.name]),
            ),
        };
        let name = &self.names[name];
        let mut error =
            Diagnostic::error(span, format!("`{name}` can't be {}", port.at.describe()));
        match row {
            Some(row) if row.system.contains(port.at) => return Ok(Some(row)),
            Some(row) if row.plain.contains(port.at) => return Ok(None),
            Some(_) => {}
            None if semantic::is_reserved(name) => {
                error.message = format!("there is no system value `{name}`");
                if let Some(meant) = closest(name, semantic::system_value_names()) {
                    error = error.with_help(format!("did you mean `{meant}`?"));
                }
            }
            None if Ports::USER.contains(port.at) => return Ok(None),
            None if port.at == Ports::PIXEL_OUT => {
                error =
                    error.with_help("a pixel's colour is `SV_Target`, and its depth `SV_Depth`");
            }
            None => {}
        }
        Err(self.report(error))
    }

    fn check_system_value(
        &mut self,
        row: &SystemValue,
        port: Port,
        variable: &Variable,
        semantic: Semantic,
    ) -> Checked<()> {
        let (name, span, ty) = (row.name, semantic.span, self.lower(variable.ty));
        let model = self.options.profile.model;
        if model < row.since {
            let message = format!(
                "`{name}` needs shader model 6.{}, but this is 6.{model}",
                row.since
            );
            return Err(self.error(span, message));
        }
        let (scalar, facts) = (self.types.scalar_of(ty), self.types.facts(ty));
        let is_matrix = self.matrix_storage(variable.qualified()).is_some();
        let fits = scalar.is_some_and(|scalar| scalar.is(row.accepts.kinds))
            && row.accepts.scalars.contains(&facts.scalars);
        let fits_exactly = match row.builtin {
            Some(Builtin::Position) if port.is_output() => {
                (scalar.map(Scalar::full_precision), facts.scalars) == (Some(Scalar::F32), 4)
                    && facts.leaves == 1
                    && !is_matrix
            }
            Some(_) => scalar.is_some_and(|scalar| scalar.bits() < 64),
            None => true,
        };
        if !(fits && fits_exactly) {
            let (wanted, own) = (row.accepts.description, self.show(variable.ty));
            return Err(self.error(
                span,
                format!("`{name}` must be {wanted}, but this is `{own}`"),
            ));
        }
        let highest = match row.builtin {
            None => 8_u32.saturating_sub(facts.locations),
            Some(Builtin::ClipDistance | Builtin::CullDistance) => u32::MAX,
            Some(Builtin::OuterTessFactors) => 3,
            Some(Builtin::InnerTessFactors | Builtin::Barycentrics) => 1,
            Some(_) if !semantic::is_reserved(name) => u32::MAX,
            Some(_) => 0,
        };
        if semantic.index > highest {
            let message = format!("the index of `{name}` can't be above {highest} here");
            self.break_rule(Diagnostic::error(span, message));
        }
        Ok(())
    }

    /// Refuses system values that can't be in one signature.
    fn check_exclusive(&mut self, entry: &EntryPoint, new: &Varying, span: Span) -> Checked<()> {
        let is_linear = |it: &Varying| it.interpolation.contains(Interpolation::NO_PERSPECTIVE);
        for &id in &entry.signature {
            let global = &self.hir.interface.globals[id];
            let Some(old) = global
                .role
                .varying()
                .filter(|old| old.builtin == new.builtin)
            else {
                continue;
            };
            let message = match new.builtin {
                Some(Builtin::Depth) => "a pixel has only one depth",
                Some(Builtin::Barycentrics) if is_linear(old) == is_linear(new) => {
                    "of two `SV_Barycentrics`, just one must be `noperspective`"
                }
                _ => continue,
            };
            let error =
                Diagnostic::error(span, message).with_note(global.span, "the other is here");
            return Err(self.report(error));
        }
        Ok(())
    }

    fn blend_index(&mut self, stage: Stage, attributes: &Attributes) -> Checked<Option<u32>> {
        let Some(index) = attributes.get(Key::Index) else {
            return Ok(None);
        };
        let problem = match (attributes.number(Key::Location), index.number(0)) {
            _ if stage != Stage::Pixel => "`vk::index` is for the outputs of pixel shaders",
            (Some(0), number @ Some(0 | 1)) => return Ok(number),
            (Some(0), _) => "`vk::index` must be 0 or 1",
            _ => "`vk::index` needs `[[vk::location(0)]]` beside it",
        };
        Err(self.error(index.span, problem))
    }

    fn interpolation(
        &mut self,
        port: Port,
        variable: &Variable,
        builtin: Option<Builtin>,
    ) -> Checked<Interpolation> {
        let words = variable.modifiers & Modifiers::INTERPOLATION;
        let smooth = words - Modifiers::NOINTERPOLATION;
        let ty = self.lower(variable.ty);
        let is_integer = self
            .types
            .scalar_of(ty)
            .is_some_and(|it| it.is(ScalarKinds::BITS));
        let is_flat = words.contains(Modifiers::NOINTERPOLATION);
        let span = variable.ident.span;
        if port.at == Ports::PIXEL_IN && is_integer && !smooth.is_empty() {
            let message = format!(
                "an integer isn't interpolated, so it can't be `{}`",
                smooth.spelling()
            );
            return Err(self.error(span, message));
        }
        if port.at == Ports::MESH_PRIMITIVE_OUT && !smooth.is_empty() {
            let message = format!(
                "a primitive has one value, so it can't be `{}`",
                smooth.spelling()
            );
            self.break_rule(Diagnostic::error(span, message));
        }
        if is_flat && builtin == Some(Builtin::Barycentrics) {
            return Err(self.error(span, "`SV_Barycentrics` can't be `nointerpolation`"));
        }
        let pairs = [
            (Modifiers::NOINTERPOLATION, Interpolation::FLAT),
            (Modifiers::NOPERSPECTIVE, Interpolation::NO_PERSPECTIVE),
            (Modifiers::CENTROID, Interpolation::CENTROID),
            (Modifiers::SAMPLE, Interpolation::SAMPLE),
        ];
        let asked = pairs.into_iter().filter(|(word, _)| words.contains(*word));
        Ok(asked.map(|(_, interpolation)| interpolation).collect())
    }
}
