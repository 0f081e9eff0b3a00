//! What a compilation asks of the front end.

use umber_types::{LayoutRule, Stage};

/// The language version that `-HV` names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Version {
    V2016,
    V2017,
    V2018,
    #[default]
    V2021,
    V202x,
}

impl Version {
    pub fn spelling(self) -> &'static str {
        ["2016", "2017", "2018", "2021", "202x"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Target {
    #[default]
    Spirv,
    Dxil,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub version: Version,
    pub target: Target,
    /// `-enable-16bit-types`.
    pub native_16bit: bool,
    /// `-Zpr`.
    pub row_major: bool,
    /// `-fspv-use-legacy-buffer-matrix-order`: byte-address buffers hold matrices row by row.
    pub legacy_byte_matrices: bool,
    pub profile: Profile,
    /// `-E`. Without it the entry point is `main`; a library has those with `[shader]`.
    pub entry: Option<String>,
    pub roots: Roots,
    pub packing: Packing,
    /// `-Gec`.
    pub direct3d9: bool,
    /// The rules of Direct3D that DXC doesn't enforce for this target give warnings, not errors.
    pub lenient: bool,
    /// `-exports`. If there are any, a DXIL library offers just these.
    pub exports: Vec<Export>,
    /// `-export-shaders-only`.
    pub export_shaders_only: bool,
    pub linkage: Linkage,
    pub root_signature_version: umber_rootsig::Version,
    /// `read(...)` and `write(...)` on a payload's fields are passed on to the driver.
    pub payload_qualifiers: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Export {
    /// Its plain name, which stands for each overload, or its mangled one.
    pub function: String,
    /// What to call it instead.
    pub name: Option<String>,
}

/// Which functions a DXIL library offers besides its shaders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// Those with `export`.
    #[default]
    Internal,
    /// Each that is neither `static` nor inline: `-default-linkage external`.
    External,
    /// Likewise, for a linker that runs before the driver: `lib_6_x`.
    Offline,
}

/// Which functions become entry points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Roots {
    /// Those that the profile asks for.
    #[default]
    Profile,
    /// Likewise, or else `main`: a compute shader if it has `[numthreads]`, and else a pixel shader.
    Runnable,
    /// Those with `[test]`.
    Tests,
}

/// What `-T` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Profile {
    /// `None` for a library.
    pub stage: Option<Stage>,
    /// The minor number of shader model 6.
    pub model: u8,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            stage: None,
            model: 8,
        }
    }
}

/// The family of rules that lays out buffers for SPIR-V. DXIL always has Direct3D's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Packing {
    #[default]
    Relaxed,
    /// `-fvk-use-gl-layout`.
    OpenGl,
    /// `-fvk-use-dx-layout`.
    Direct3d,
    /// `-fvk-use-scalar-layout`.
    Scalar,
}

impl Options {
    /// The rules of constant buffers, texture buffers and structured buffers.
    fn rules(&self) -> [LayoutRule; 3] {
        use LayoutRule::*;
        match (self.target, self.packing) {
            (Target::Dxil, _) | (_, Packing::Direct3d) => [D3dConstant, D3dConstant, D3dStructured],
            (_, Packing::Relaxed) => [RelaxedStd140, RelaxedStd430, RelaxedStd430],
            (_, Packing::OpenGl) => [Std140, Std430, Std430],
            (_, Packing::Scalar) => [Scalar; 3],
        }
    }

    pub fn constant_rule(&self) -> LayoutRule {
        self.rules()[0]
    }

    pub fn texture_rule(&self) -> LayoutRule {
        self.rules()[1]
    }

    /// Also that of push constants, shader records and device pointers.
    pub fn structured_rule(&self) -> LayoutRule {
        self.rules()[2]
    }
}
