//! A program whose shader was compiled by `build.rs`: `cargo run -p umber-example-build-script`.

mod fog {
    pub const SPIRV: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/fog.spv"));
    include!(concat!(env!("OUT_DIR"), "/fog.rs"));
}

fn main() {
    let constants = fog::Fog {
        density: 0.02,
        _padding4: [0; 12],
        colour: [0.7, 0.7, 0.8],
        _padding28: [0; 4],
    };
    println!("{} bytes of SPIR-V, for {constants:?}", fog::SPIRV.len());
}

#[test]
fn the_module_and_its_struct_are_built_in() {
    assert_eq!(fog::SPIRV[..4], 0x0723_0203_u32.to_le_bytes());
    assert_eq!(std::mem::offset_of!(fog::Fog, colour), 16);
}
