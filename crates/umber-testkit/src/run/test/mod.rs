//! A test from source to verdict: compiles with a DXC-style command line, validates, runs, compares.
//!
//! `UMBER_TEST_TARGET`, set to `spirv` or `dxil`, leaves out the other target.

mod compile;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use super::resource::Resource;
use super::value::{IntoValues, Value, pack, size_of_all};
use super::vulkan;
use super::work::{Draw, Pass, Work};
use crate::tools::output_of;

const MISMATCHES_SHOWN: usize = 20;

/// A way from a test's source to its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// `umber run`. The test must be one dispatch, over buffers alone.
    Vm,
    OptimizedVm,
    /// On lavapipe, for the test's oldest Vulkan version.
    Spirv,
    /// On lavapipe, for the newest.
    UnoptimizedSpirv,
    /// On lavapipe through dxil-spirv, for the oldest shader model that the compiler accepts.
    Dxil,
    /// Likewise, for the newest.
    UnoptimizedDxil,
}

impl Route {
    pub fn is_dxil(self) -> bool {
        matches!(self, Self::Dxil | Self::UnoptimizedDxil)
    }
}

/// How far a test goes as DXIL.
#[derive(Clone, Copy, PartialEq)]
pub enum AsDxil {
    /// It is validated, and run through dxil-spirv.
    Run,
    /// It isn't run, since it expects what only Vulkan does, or the translation can't show it.
    Validated,
    /// The shader has what DXIL can't express.
    Never,
}

/// The bytes of each resource after a run, by its name.
type Contents = BTreeMap<String, Vec<u8>>;

#[derive(Clone)]
#[must_use = "a test does nothing until it is run"]
pub struct Test {
    umber: PathBuf,
    source: String,
    /// The file extension and the text of each stage, if the test is in GLSL.
    glsl: Vec<(String, String)>,
    flags: Vec<String>,
    oldest_vulkan: &'static str,
    as_dxil: AsDxil,
    work: Work,
    expectations: Vec<Expectation>,
    tolerance: f64,
}

#[derive(Clone)]
struct Expectation {
    resource: String,
    values: Vec<Value>,
    labels: Vec<String>,
}

impl Test {
    /// A test without passes. `umber` is the path of the binary.
    pub fn new(umber: impl Into<PathBuf>, source: &str) -> Self {
        Self {
            umber: umber.into(),
            source: source.into(),
            glsl: Vec::new(),
            flags: Vec::new(),
            oldest_vulkan: "vulkan1.0",
            as_dxil: AsDxil::Run,
            work: Work::default(),
            expectations: Vec::new(),
            tolerance: 0.0,
        }
    }

    /// As [`Test::new`], for the linked stages of a GLSL program, each with its file extension.
    pub fn glsl(umber: impl Into<PathBuf>, stages: &[(&str, &str)]) -> Self {
        let texts: Vec<_> = stages.iter().map(|stage| stage.1).collect();
        Self {
            glsl: stages
                .iter()
                .map(|&(extension, text)| (extension.into(), text.into()))
                .collect(),
            ..Self::new(umber, &texts.join("\n"))
        }
    }

    /// Adds a pass that runs a compute shader.
    pub fn dispatch(mut self, entry: &str, groups: [u32; 3]) -> Self {
        self.work.passes.push(Pass::Dispatch {
            entry: entry.into(),
            groups,
        });
        self
    }

    /// Adds a pass that draws, and binds its attachments.
    pub fn draw(mut self, draw: Draw) -> Self {
        for (index, target) in draw.targets.iter().enumerate() {
            self = self.bind(&format!("target{index}"), target.clone());
        }
        if let Some(depth) = &draw.depth {
            self = self.bind("depth", depth.clone());
        }
        self.work.passes.push(Pass::Draw(draw));
        self
    }

    /// Adds a pass that compiles the source as a library and runs its ray generation shader. A hit
    /// group lists entry points. Miss and callable shaders are numbered in the order of their names.
    pub fn trace(mut self, size: [u32; 3], hit_groups: &[&[&str]]) -> Self {
        let names = |group: &&[&str]| group.iter().map(|name| name.to_string()).collect();
        let hit_groups = hit_groups.iter().map(names).collect();
        self.work.passes.push(Pass::Rays { size, hit_groups });
        self.vulkan("vulkan1.2")
    }

    /// Adds compiler flags, separated by spaces.
    pub fn flags(mut self, flags: &str) -> Self {
        self.flags
            .extend(flags.split_whitespace().map(String::from));
        self
    }

    /// Sets the oldest target environment that has what the shader needs.
    pub fn vulkan(self, oldest_vulkan: &'static str) -> Self {
        Self {
            oldest_vulkan,
            ..self
        }
    }

    /// Binds a resource to the variable that has this name in the module. An element of a descriptor
    /// array is `NAME[INDEX]`, and a counter `counter.var.NAME`.
    pub fn bind(mut self, name: &str, resource: impl Into<Resource>) -> Self {
        self.work.resources.insert(name.into(), resource.into());
        self
    }

    /// Binds to `name` the very resource that `bound` has.
    pub fn alias(mut self, name: &str, bound: &str) -> Self {
        self.work.aliases.insert(name.into(), bound.into());
        self
    }

    pub fn push_constants(mut self, values: impl IntoValues) -> Self {
        self.work.push_constants = values.into_values();
        self
    }

    pub fn specialize(mut self, id: u32, value: impl IntoValues) -> Self {
        self.work.specialization.push((id, value.into_values()[0]));
        self
    }

    /// Says what a resource must start with afterwards. If nothing has that name yet, binds a buffer
    /// of a pattern that no test expects, and expects the word after the values to keep it.
    pub fn expect(mut self, name: &str, values: impl IntoValues) -> Self {
        const UNWRITTEN: Value = Value::U16(0xcdcd);
        let mut values = values.into_values();
        if !self.work.resources.contains_key(name) {
            values.extend([UNWRITTEN; 2]);
            self = self.bind(name, vec![UNWRITTEN; size_of_all(&values).div_ceil(2)]);
        }
        self.expectations.push(Expectation {
            resource: name.into(),
            values,
            labels: Vec::new(),
        });
        self
    }

    /// Names each value of the last expectation, for the report of a failure.
    pub fn labelled(mut self, labels: Vec<String>) -> Self {
        self.expectations.last_mut().expect("an expectation").labels = labels;
        self
    }

    /// Lets floats be off by `tolerance`: absolute up to one, relative above. Otherwise they are exact.
    pub fn within(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Holds the DXIL to less than the SPIR-V. A comment at the call says why.
    pub fn as_dxil(self, as_dxil: AsDxil) -> Self {
        Self { as_dxil, ..self }
    }

    /// Runs the test as SPIR-V and as DXIL, each optimized and not.
    #[track_caller]
    pub fn run(self) {
        let only = env::var("UMBER_TEST_TARGET").unwrap_or_default();
        if only != "dxil" {
            self.run_by(Route::Spirv);
            self.run_by(Route::UnoptimizedSpirv);
        }
        if only != "spirv" && self.as_dxil != AsDxil::Never {
            self.run_by(Route::Dxil);
            self.run_by(Route::UnoptimizedDxil);
        }
    }

    /// Runs the test with `umber run` instead.
    #[track_caller]
    pub fn run_on_vm(&self) {
        self.run_by(Route::Vm);
    }

    #[track_caller]
    pub fn run_by(&self, route: Route) {
        let outcome = match self.as_dxil {
            AsDxil::Validated if route.is_dxil() => self.validate_dxil(route),
            _ => self.contents(route).and_then(|it| self.compare(&it)),
        };
        self.report(&format!("by the route {route:?}"), outcome);
    }

    /// What a run leaves, or the messages of the step that failed. Nothing is compared.
    pub fn contents(&self, route: Route) -> Result<Contents, String> {
        match route {
            Route::Vm => self.interpret(&[]),
            Route::OptimizedVm => self.interpret(&["--optimized"]),
            _ => Ok(vulkan::execute(&self.work, &self.modules(route)?)),
        }
    }

    /// On a failure, keeps the source in a file and panics.
    #[track_caller]
    fn report(&self, how: &str, outcome: Result<(), String>) {
        let Err(failure) = outcome else { return };
        let mut file = tempfile::Builder::new();
        let file = file.prefix("umber-test-").suffix(".hlsl").tempfile();
        let (_, path) = file.expect("a temporary file").keep().expect("a kept file");
        fs::write(&path, &self.source).expect("a writable temporary file");
        let (path, flags) = (path.display(), self.flags.join(" "));
        panic!("{path}\n{how} {flags}\n{failure}");
    }

    fn interpret(&self, options: &[&str]) -> Result<Contents, String> {
        let [
            Pass::Dispatch {
                entry,
                groups: [x, y, z],
            },
        ] = &self.work.passes[..]
        else {
            panic!("`umber run` takes one dispatch");
        };
        let folder = tempfile::tempdir().expect("a temporary folder");
        let file = |name: &str| folder.path().join(name);
        let mut command = Command::new(&self.umber);
        command
            .current_dir(&folder)
            .args(["run", "--groups", &format!("{x},{y},{z}")])
            .args(options);
        for (name, resource) in &self.work.resources {
            let Resource::Buffer(values) = resource else {
                panic!("{name} is no buffer")
            };
            fs::write(file(name), pack(values, |_| 0)).expect("a writable temporary folder");
            command.args([
                "--bind",
                &format!("{name}=@{name}"),
                "--save",
                &format!("{name}={name}"),
            ]);
        }
        let (extension, source) = match &self.glsl[..] {
            [(extension, text)] => (extension.as_str(), text),
            _ => ("hlsl", &self.source),
        };
        let name = format!("test.{extension}");
        fs::write(file(&name), source).expect("a writable temporary folder");
        match extension {
            "hlsl" => command.args(["--", "dxc", "-spirv", "-T", "cs_6_8", "-E", entry, &name]),
            _ => command.arg(name),
        };
        output_of(command.args(&self.flags))?;
        let saved = |name: &String| (name.clone(), fs::read(file(name)).expect("a saved buffer"));
        Ok(self.work.resources.keys().map(saved).collect())
    }

    fn compare(&self, contents: &Contents) -> Result<(), String> {
        assert!(!self.expectations.is_empty(), "the test expects nothing");
        let mismatches: Vec<String> = (self.expectations.iter())
            .flat_map(|expected| expected.mismatches(&contents[&expected.resource], self.tolerance))
            .collect();
        if mismatches.is_empty() {
            return Ok(());
        }
        let mut report = format!("{} wrong values:\n", mismatches.len());
        for mismatch in mismatches.iter().take(MISMATCHES_SHOWN) {
            _ = writeln!(report, "  {mismatch}");
        }
        Err(report)
    }
}

impl Expectation {
    fn mismatches(&self, mut contents: &[u8], tolerance: f64) -> Vec<String> {
        let name = &self.resource;
        assert!(
            size_of_all(&self.values) <= contents.len(),
            "{name} is too small for what is expected"
        );
        let mut mismatches = Vec::new();
        for (index, expected) in self.values.iter().enumerate() {
            let found = expected.read_like(contents);
            contents = &contents[expected.size()..];
            if !expected.accepts(found, tolerance) {
                let label = self.labels.get(index).map_or("", String::as_str);
                mismatches.push(format!(
                    "{name}[{index}] {label}: expected {expected:?}, found {found:?}"
                ));
            }
        }
        mismatches
    }
}
