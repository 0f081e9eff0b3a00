//! From a test's source to validated modules that lavapipe can run.
//!
//! With `UMBER_TEST_DXC` set to the path of another `dxc`, that compiler is tested instead. This
//! checks the tests themselves.

use std::process::Command;
use std::{env, fs};

use super::{Route, Test};
use crate::dxil::try_validate_dxil;
use crate::run::reflect::Module;
use crate::run::translate::translate;
use crate::run::work::Pass;
use crate::tools::{output_of, try_validate};

/// The newest version that lavapipe is asked for.
const NEWEST_VULKAN: &str = "vulkan1.3";
const NEWEST_MODEL: u8 = 8;
/// The models that optimized DXIL tries first: those with which buffers or handles change, or many
/// operations arrive.
const OLDER_MODELS: [u8; 4] = [0, 2, 5, 6];

/// A profile without its model, and the entry point unless it is a library's.
type Entry<'a> = (&'a str, Option<&'a str>);

impl Test {
    /// The modules of each pass.
    pub(super) fn modules(&self, route: Route) -> Result<Vec<Vec<Module>>, String> {
        let of_pass = |pass| {
            let mut modules = Vec::new();
            for entry in entries(pass) {
                let output = self.compile(entry, route)?;
                if route.is_dxil() {
                    let dual_source = matches!(pass, Pass::Draw(draw) if draw.dual_source);
                    modules.extend(translate(&output, dual_source)?);
                } else {
                    try_validate(&output, self.vulkan_of(route))?;
                    modules.push(Module::read(&output));
                }
            }
            Ok(modules)
        };
        self.work.passes.iter().map(of_pass).collect()
    }

    pub(super) fn validate_dxil(&self, route: Route) -> Result<(), String> {
        let mut entries = self.work.passes.iter().flat_map(entries);
        entries.try_for_each(|entry| try_validate_dxil(&self.compile(entry, route)?))
    }

    fn vulkan_of(&self, route: Route) -> &'static str {
        if route == Route::Spirv {
            self.oldest_vulkan
        } else {
            NEWEST_VULKAN
        }
    }

    fn compile(&self, entry: Entry, route: Route) -> Result<Vec<u8>, String> {
        // For GLSL, umber chooses the model.
        let mut older = OLDER_MODELS
            .into_iter()
            .filter(|_| route == Route::Dxil && self.glsl.is_empty());
        let accepted = older.find_map(|model| self.compile_for(entry, model, route).ok());
        accepted.map_or_else(|| self.compile_for(entry, NEWEST_MODEL, route), Ok)
    }

    fn compile_for(&self, entry: Entry, model: u8, route: Route) -> Result<Vec<u8>, String> {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let output = folder.path().join("test.out");
        let mut command;
        if self.glsl.is_empty() {
            command = self.build_hlsl(entry, model, route, folder.path());
            command.arg("-Fo").arg(&output);
        } else {
            command = self.build_glsl(entry.0, folder.path());
            command.args(["--target", if route.is_dxil() { "dxil" } else { "spirv" }]);
            command.arg("-o").arg(&output).arg("--");
        }
        if !route.is_dxil() {
            command.arg(format!("-fspv-target-env={}", self.vulkan_of(route)));
        }
        let is_optimized = matches!(route, Route::Spirv | Route::Dxil);
        output_of(command.arg(if is_optimized { "-O3" } else { "-Od" }))?;
        Ok(fs::read(output).expect("the compiler's output"))
    }

    /// Writes the source, and gives the command that builds it.
    fn build_hlsl(
        &self,
        (profile, entry): Entry,
        model: u8,
        route: Route,
        folder: &std::path::Path,
    ) -> Command {
        let source = folder.join("test.hlsl");
        fs::write(&source, &self.source).expect("a writable temporary folder");
        let mut command = env::var_os("UMBER_TEST_DXC")
            .map(Command::new)
            .unwrap_or_else(|| {
                let mut umber = Command::new(&self.umber);
                umber.arg("dxc");
                umber
            });
        // A library would leave its resources unbound, and another compiler may ask for a later validator.
        const FOR_DXIL: &[&str] = &["-auto-binding-space", "0", "-validator-version", "1.8"];
        command.args(if route.is_dxil() {
            FOR_DXIL
        } else {
            &["-spirv"]
        });
        command.args(["-T", &format!("{profile}_6_{model}")]);
        command.args(entry.iter().flat_map(|entry| ["-E", entry]));
        let is_for_vulkan = |flag: &str| flag.starts_with("-fvk-") || flag.starts_with("-fspv-");
        command.args(
            self.flags
                .iter()
                .filter(|flag| !(route.is_dxil() && is_for_vulkan(flag))),
        );
        command.arg(source);
        command
    }

    /// Writes each stage, and gives the command that builds the one with that profile.
    fn build_glsl(&self, profile: &str, folder: &std::path::Path) -> Command {
        let extensions = [
            ("vs", "vert"),
            ("hs", "tesc"),
            ("ds", "tese"),
            ("gs", "geom"),
            ("ps", "frag"),
            ("cs", "comp"),
        ];
        let mut command = Command::new(&self.umber);
        command.arg("build").args(&self.flags);
        for (extension, text) in &self.glsl {
            let file = folder.join("test").with_extension(extension);
            fs::write(&file, text).expect("a writable temporary folder");
            if !extensions.contains(&(profile, extension)) {
                command.arg("--link");
            }
            command.arg(file);
        }
        command
    }
}

/// The profile and entry point of each module of a pass.
fn entries(pass: &Pass) -> Vec<Entry<'_>> {
    match pass {
        Pass::Dispatch { entry, .. } => vec![("cs", Some(entry))],
        Pass::Draw(draw) => {
            let stages = draw.stages.iter().map(|stage| stage.profile_and_entry());
            stages
                .map(|(profile, entry)| (profile, Some(entry)))
                .collect()
        }
        Pass::Rays { .. } => vec![("lib", None)],
    }
}
