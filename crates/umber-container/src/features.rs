//! The optional hardware features of the `SFI0` part, which follow from a module's shader flags.

const USES_16_BITS: u64 = 1 << 5;
/// The shader flag that makes 16-bit types exact, and not a minimum precision.
pub(crate) const NATIVE_16_BITS: u64 = 1 << 23;

/// Each feature in the order of its bit: the shader flags that ask for it, and its name.
const FEATURES: [(u64, &str); 33] = [
    (1 << 2, "doubles"),
    (1 << 17, "raw and structured buffers in shader model 4"),
    (1 << 16, "UAVs at every stage"),
    (1 << 15, "64 UAV slots"),
    (USES_16_BITS, "minimum precision"),
    (1 << 6, "division and conversions of doubles"),
    (1 << 7, "msad4"),
    (1 << 14, "comparison filtering at level 9"),
    (1 << 12, "tiled resources"),
    (1 << 11, "stencil reference output"),
    (1 << 10, "inner coverage"),
    (1 << 13, "typed UAV loads of further formats"),
    (1 << 18, "rasterizer-ordered views"),
    (1 << 9, "viewport and layer outputs from any stage"),
    (1 << 19, "wave operations"),
    (1 << 20, "64-bit integers"),
    (1 << 21, "view instancing"),
    (1 << 22, "barycentrics"),
    (USES_16_BITS | NATIVE_16_BITS, "16-bit types"),
    (1 << 24, "shading rate"),
    (1 << 25, "ray tracing tier 1.1"),
    (1 << 26, "sampler feedback"),
    (1 << 27, "64-bit atomics on typed resources"),
    (1 << 28, "64-bit atomics on group-shared memory"),
    (1 << 29, "derivatives in mesh and amplification shaders"),
    (1 << 30, "resource heap indexing"),
    (1 << 31, "sampler heap indexing"),
    (1 << 36, "a reserved feature"),
    (1 << 32, "64-bit atomics on heap resources"),
    (1 << 34, "advanced texture operations"),
    (1 << 35, "writable multisampled textures"),
    (1 << 37, "comparison sampling with a gradient or a bias"),
    (1 << 38, "start vertex and start instance inputs"),
];

/// The value of `SFI0`, and of a function's feature flags in `RDAT`.
pub fn feature_info(shader_flags: u64) -> u64 {
    const MINIMUM_PRECISION: u64 = 1 << 4;
    // That a function takes derivatives, and that it needs a workgroup.
    let mut info = (shader_flags >> 39 & 3) << 40;
    for (bit, &(flags, _)) in FEATURES.iter().enumerate() {
        info |= u64::from(shader_flags & flags == flags) << bit;
    }
    if shader_flags & NATIVE_16_BITS != 0 {
        info &= !MINIMUM_PRECISION;
    }
    info
}

/// What the bits of `SFI0` stand for.
pub fn feature_names(info: u64) -> impl Iterator<Item = &'static str> {
    let bits = FEATURES.iter().enumerate();
    bits.filter_map(move |(bit, feature)| (info >> bit & 1 != 0).then_some(feature.1))
}
