//! Finds and calls the outside programs that tests need.

use std::env;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;

pub(crate) const HOW_TO_INSTALL: &str = "run scripts/install-test-tools to install it";

/// The file that `scripts/install-test-tools` put in `folder`, or else the bare name, for the system to find.
pub(crate) fn locate(folder: &str, name: &str) -> PathBuf {
    env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .map(|cache| cache.join("umber").join(folder).join(name))
        .filter(|path| path.exists())
        .unwrap_or_else(|| name.into())
}

/// A command that runs `spirv-val`, `spirv-dis`, `spirv-cross` or `glslang`, or one of LLVM's
/// programs.
pub fn tool(name: &str) -> Command {
    Command::new(locate("test-tools/bin", name))
}

/// Runs a command. Gives its standard output, or if it fails all that it printed.
pub fn output_of(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let output = match command.output() {
        Ok(output) => output,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            panic!("{program} is missing: {HOW_TO_INSTALL}")
        }
        Err(error) => panic!("cannot run {program}: {error}"),
    };
    let stdout = String::from_utf8_lossy(&output.stdout);
    if output.status.success() {
        return Ok(stdout.into_owned());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    Err(format!(
        "{program} failed ({}):\n{stderr}{stdout}",
        output.status
    ))
}

/// Panics unless `module` is valid SPIR-V for `environment`, such as `vulkan1.1`.
///
/// Buffers are held to the scalar layout rules, which are the ones that each layout flag meets.
#[track_caller]
pub fn validate(module: &[u8], environment: &str) {
    if let Err(complaint) = try_validate(module, environment) {
        panic!("{complaint}");
    }
}

pub(crate) fn try_validate(module: &[u8], environment: &str) -> Result<(), String> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, module).expect("a writable temporary file");
    let flags = ["--scalar-block-layout", "--target-env", environment];
    output_of(tool("spirv-val").args(flags).arg(file.path())).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "spirv-val failed")]
    fn a_bad_module_is_refused() {
        validate(&[0; 20], "vulkan1.0");
    }

    #[test]
    #[should_panic(expected = "scripts/install-test-tools")]
    fn a_missing_tool_says_how_to_install_it() {
        let _ = output_of(&mut tool("umber-no-such-tool"));
    }
}
