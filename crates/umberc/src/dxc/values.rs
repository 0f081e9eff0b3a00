//! The values of options, from text. An error says what was expected.

use std::str::FromStr;

use umber_hlsl::{Export, Profile, Version};
use umber_spirv::{Binding, BoundRegister, DebugInfo, Shift};
use umber_types::Stage;

use crate::dxil::LAST_MODEL;

pub(super) fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse()
        .map_err(|_| format!("expected a number, not `{text}`"))
}

pub(super) fn choice<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(text));
    let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>();
    found
        .map(|&(_, value)| value)
        .ok_or_else(|| none_of(text, &names()))
}

pub(super) fn none_of(text: &str, names: &[&str]) -> String {
    format!("expected one of {}, not `{text}`", names.join(", "))
}

pub(super) fn version(text: &str) -> Result<Version, String> {
    use Version::*;
    choice(
        text,
        &[V2016, V2017, V2018, V2021, V202x].map(|version| (version.spelling(), version)),
    )
}

/// The prefix of a profile, the extension that GLSL's tools use, and the first model with the stage.
const STAGES: [(&str, &str, Option<Stage>, u8); 9] = [
    ("vs", "vert", Some(Stage::Vertex), 0),
    ("hs", "tesc", Some(Stage::Hull), 0),
    ("ds", "tese", Some(Stage::Domain), 0),
    ("gs", "geom", Some(Stage::Geometry), 0),
    ("ps", "frag", Some(Stage::Pixel), 0),
    ("cs", "comp", Some(Stage::Compute), 0),
    ("as", "task", Some(Stage::Amplification), 5),
    ("ms", "mesh", Some(Stage::Mesh), 5),
    ("lib", "lib", None, 1),
];

pub(super) fn profile(text: &str) -> Result<Profile, String> {
    let malformed = || format!("expected a profile such as ps_6_0 or lib_6_3, not `{text}`");
    let (prefix, model) = text.split_once('_').ok_or_else(malformed)?;
    let row = STAGES.iter().find(|row| row.0 == prefix);
    let &(_, _, stage, first) = row.ok_or_else(malformed)?;
    let minor = match model.split_once('_').ok_or_else(malformed)? {
        // DXC raises the models of FXC to its own first.
        ("4" | "5", "0" | "1") => 0,
        ("6", "x") if stage.is_none() => Profile::default().model,
        ("6", minor) => number(minor)
            .ok()
            .filter(|&minor| minor <= 10)
            .ok_or_else(malformed)?,
        _ => return Err(malformed()),
    };
    if minor < first {
        return Err(format!(
            "there is no `{text}`: the first such profile is {prefix}_6_{first}"
        ));
    }
    Ok(Profile {
        stage,
        model: minor,
    })
}

/// The minor number of the first shader model 6 that has the stage.
pub(crate) fn first_model(stage: Stage) -> u8 {
    const WITH_RAYS: u8 = 3;
    let row = STAGES.iter().find(|row| row.2 == Some(stage));
    row.map_or(WITH_RAYS, |row| row.3)
}

/// The minor number of `6.2` or `6_2`.
pub(super) fn model(text: &str) -> Result<u8, String> {
    let minor = text.strip_prefix("6.").or(text.strip_prefix("6_"));
    let minor = minor.and_then(|minor| minor.parse().ok());
    (minor.filter(|&minor| minor <= LAST_MODEL))
        .ok_or_else(|| format!("expected a model from 6.0 to 6.{LAST_MODEL}, not `{text}`"))
}

pub(super) fn root_signature_version(text: &str) -> Result<umber_rootsig::Version, String> {
    use umber_rootsig::Version::*;
    choice(text, &[("rootsig_1_0", V1_0), ("rootsig_1_1", V1_1)])
}

/// `function`, or `name,name=function`, with `;` between several. `\01` starts a mangled name.
pub(super) fn exports(text: &str) -> Result<Vec<Export>, String> {
    let mut all = Vec::new();
    for item in text.split(';') {
        let (names, function) = match item.split_once('=') {
            Some((names, function)) => (names.split(',').map(Some).collect(), function),
            None => (vec![None], item),
        };
        if function.is_empty() || names.contains(&Some("")) {
            return Err(format!(
                "expected `function` or `name,name=function`, not `{item}`"
            ));
        }
        // Only the function's own name is taken from a mangled one that is to be offered.
        let plain = |name: &str| match name.strip_prefix("\\01?") {
            Some(mangled) => mangled.split('@').next().unwrap_or_default().to_owned(),
            None => name.to_owned(),
        };
        all.extend(names.into_iter().map(|name| Export {
            function: function.replacen("\\01", "\x01", 1),
            name: name.map(plain),
        }));
    }
    Ok(all)
}

/// The stage in a name such as `sky.ps.hlsl`, `sky.frag.hlsl` or `sky.frag`.
pub(super) fn stage_of_file(name: &str) -> Option<Stage> {
    let (_, extension) = name
        .strip_suffix(".hlsl")
        .unwrap_or(name)
        .rsplit_once('.')?;
    STAGES
        .iter()
        .find(|row| row.0 == extension || row.1 == extension)?
        .2
}

pub(super) fn hexadecimal(text: &str) -> Result<u32, String> {
    let value = u32::from_str_radix(text.trim_start_matches("0x"), 16);
    value.map_err(|_| format!("expected a hexadecimal number, not `{text}`"))
}

pub(super) fn shift(class: u8, values: &[&str]) -> Result<Shift, String> {
    let amount = number(values[0]).ok().filter(|&amount| amount >= 0);
    Ok(Shift {
        class,
        amount: amount
            .ok_or_else(|| format!("expected a shift of 0 or more, not `{}`", values[0]))?,
        space: (values[1] != "all")
            .then(|| number(values[1]))
            .transpose()?,
    })
}

pub(super) fn binding(values: &[&str]) -> Result<Binding, String> {
    Ok(Binding {
        binding: number(values[0])?,
        set: number(values[1])?,
    })
}

pub(super) fn bound_register(values: &[&str]) -> Result<BoundRegister, String> {
    let register = values[0].to_ascii_lowercase();
    let digits = register.strip_prefix(['b', 't', 's', 'u']);
    let digits =
        digits.ok_or_else(|| format!("expected a register such as t0, not `{register}`"))?;
    Ok(BoundRegister {
        class: register.as_bytes()[0],
        number: number(digits)?,
        space: number(values[1])?,
        to: binding(&values[2..])?,
    })
}

pub(super) fn debug_info(text: &str, info: &mut DebugInfo) -> Result<(), String> {
    match text {
        "tool" => {}
        "file" => info.file = true,
        "source" => info.source = true,
        "line" => (info.source, info.lines) = (true, true),
        "vulkan" => info.for_debugger = true,
        "vulkan-with-source" => (info.source, info.for_debugger) = (true, true),
        "rich" | "rich-with-source" => {
            return Err(super::lacking("OpenCL's form of debug information"));
        }
        _ => {
            return Err(none_of(
                text,
                &[
                    "file",
                    "source",
                    "line",
                    "tool",
                    "vulkan",
                    "vulkan-with-source",
                ],
            ));
        }
    }
    Ok(())
}
