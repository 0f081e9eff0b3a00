//! `umber install`: lays out a prefix in which umber stands under the names of the tools and the
//! libraries that it replaces.
//!
//! Nothing is written until each place is known to be free or umber's own, and each file takes its
//! name only when it is complete.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use crate::{REFUSED, fail, say};

const PROGRAMS: [&str; 4] = ["dxc", "glslc", "glslang", "glslangValidator"];

/// Each library, and the other names under which programs look for it.
const LIBRARIES: [(&str, &[&str]); 2] = [
    ("dxcompiler", &[]),
    (
        "shaderc_shared",
        if cfg!(windows) {
            &[]
        } else if cfg!(target_os = "macos") {
            &[
                "libshaderc_shared.1.dylib",
                "libshaderc.1.dylib",
                "libshaderc.dylib",
            ]
        } else {
            &["libshaderc_shared.so.1", "libshaderc.so.1", "libshaderc.so"]
        },
    ),
];

/// Windows looks for libraries beside programs.
const LIBRARY_FOLDER: &str = if cfg!(windows) { "bin" } else { "lib" };

/// The release of shaderc whose interface the library has, which build systems compare.
const SHADERC_VERSION: &str = "2026.3";

/// The files that umber installs hold one of these: the compiler the first, and text the second.
const MARKS: [&str; 2] = ["GL_UMBER_constexpr", "# Written by `umber install`."];

enum Contents {
    Copy(PathBuf),
    /// Of a file in the same folder.
    OtherName(String),
    Text(String),
}

pub fn command() -> Command {
    let prefix = Arg::new("prefix").value_name("PREFIX").required(true);
    let force = Arg::new("force").long("force").action(ArgAction::SetTrue);
    Command::new("install")
        .about("Put umber and its libraries under a prefix, by the names of the tools that it replaces")
        .arg(prefix.value_parser(value_parser!(PathBuf)).help("The folder that gets bin/ and lib/"))
        .arg(force.help("Replace files of other tools too"))
}

pub fn run(matches: &ArgMatches) -> u8 {
    let prefix: &PathBuf = matches.get_one("prefix").expect("it is required");
    match install(prefix, matches.get_flag("force")) {
        Ok(()) => 0,
        Err(message) => fail(message, REFUSED),
    }
}

fn install(prefix: &Path, force: bool) -> Result<(), String> {
    let files = plan(prefix).map_err(|error| format!("can't find umber's own files: {error}"))?;
    let failed = |path: &Path, error| format!("can't write `{}`: {error}", path.display());
    for (path, _) in &files {
        if path.is_dir() {
            return Err(failed(path, io::Error::from(ErrorKind::IsADirectory)));
        }
        if !force && !is_free_or_own(path) {
            let path = path.display();
            return Err(format!("`{path}` is not umber's; `--force` replaces it"));
        }
    }
    let write =
        |(path, contents): &(PathBuf, _)| place(path, contents).map_err(|it| failed(path, it));
    files.iter().try_for_each(write)
}

/// Each file comes before its other names.
fn plan(prefix: &Path) -> io::Result<Vec<(PathBuf, Contents)>> {
    let (prefix, own) = (
        std::path::absolute(prefix)?,
        std::env::current_exe()?.canonicalize()?,
    );
    let (bin, lib) = (prefix.join("bin"), prefix.join(LIBRARY_FOLDER));
    let program = format!("umber{EXE_SUFFIX}");
    let mut files = vec![(bin.join(&program), Contents::Copy(own.clone()))];
    for name in PROGRAMS {
        let path = bin.join(format!("{name}{EXE_SUFFIX}"));
        files.push((path, Contents::OtherName(program.clone())));
    }
    for (library, other_names) in LIBRARIES {
        let name = format!("{DLL_PREFIX}{library}{DLL_SUFFIX}");
        // Where Cargo leaves it, and where an earlier installation did.
        let places = [
            own.with_file_name(&name),
            own.with_file_name("../lib").join(&name),
        ];
        let Some(built) = places.into_iter().find(|it| is_own(it)) else {
            say(&format!(
                "warning: `{name}` is left out, since it is not beside `{}`\n",
                own.display()
            ));
            continue;
        };
        files.push((lib.join(&name), Contents::Copy(built)));
        let link = |other| (lib.join(other), Contents::OtherName(name.clone()));
        files.extend(other_names.iter().map(link));
        if library == "shaderc_shared" {
            files.push((
                prefix.join("lib/pkgconfig/shaderc.pc"),
                Contents::Text(package()),
            ));
        }
    }
    Ok(files)
}

/// It finds the library from its own place, so the prefix can move.
fn package() -> String {
    format!(
        "{}\nlibdir=${{pcfiledir}}/../../{LIBRARY_FOLDER}\n\nName: shaderc\n\
         Description: umber {}, with the interface of shaderc\nVersion: {SHADERC_VERSION}\n\
         Libs: -L${{libdir}} -lshaderc_shared\n",
        MARKS[1],
        env!("CARGO_PKG_VERSION")
    )
}

fn is_own(path: &Path) -> bool {
    let holds = |bytes: &[u8], mark: &str| memchr::memmem::find(bytes, mark.as_bytes()).is_some();
    path.is_file() && fs::read(path).is_ok_and(|bytes| MARKS.iter().any(|it| holds(&bytes, it)))
}

fn is_free_or_own(path: &Path) -> bool {
    fs::symlink_metadata(path).is_err() || is_own(path)
}

fn place(path: &Path, contents: &Contents) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let passing = path.with_file_name(format!(".umber-{}.tmp", std::process::id()));
    let written = match contents {
        Contents::Copy(from) => fs::copy(from, &passing).map(drop),
        Contents::Text(text) => fs::write(&passing, text),
        #[cfg(unix)]
        Contents::OtherName(name) => std::os::unix::fs::symlink(name, &passing),
        #[cfg(not(unix))]
        Contents::OtherName(name) => fs::copy(path.with_file_name(name), &passing).map(drop),
    };
    let placed = written.and_then(|()| fs::rename(&passing, path));
    placed.inspect_err(|_| _ = fs::remove_file(&passing))
}
