//! Programs that translate SPIR-V to other languages take umber's.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use umber::Job;
use umber_testkit::{output_of, tool};

use crate::{Folder, repository, succeeded};

/// None needs what WebGPU lacks.
const SHADERS: [(&str, &str); 6] = [
    ("examples/blur.hlsl", "-T cs_6_0"),
    ("examples/kernel.hlsl", "-T cs_6_0 -D SIGMA=2.5"),
    ("examples/lighting.hlsl", "-T vs_6_0 -E transform"),
    ("examples/lighting.hlsl", "-T ps_6_0 -E shade"),
    ("examples/sunset.hlsl", "-T ps_6_0"),
    ("examples/build-script/shaders/fog.frag", ""),
];

#[test]
fn naga_and_spirv_cross_read_the_examples() {
    let folder = Folder::with(&[]);
    for (file, options) in SHADERS {
        for optimize in [true, false] {
            let job = Job::builder(repository().join(file)).optimize(optimize);
            let report = succeeded(
                job.dxc_args(options.split(' '))
                    .finish()
                    .unwrap()
                    .run(false),
            );
            let module = report.module().unwrap();
            read_with_naga(module);
            folder.write("a.spv", module);
            for language in ["--vulkan-semantics", "--msl"] {
                output_of(tool("spirv-cross").arg(folder.path("a.spv")).arg(language)).unwrap();
            }
        }
    }
}

#[test]
fn naga_takes_an_integer_from_a_vertex_shader() {
    let source = "float4 main(uint id : SV_VertexID, out uint layer : LAYER) : SV_Position { return layer = id; }";
    let report = succeeded(crate::job("a.vs.hlsl", "").with_source(source).run(false));
    read_with_naga(report.module().unwrap());
}

#[track_caller]
fn read_with_naga(module: &[u8]) {
    let read = naga::front::spv::parse_u8_slice(module, &Default::default()).unwrap();
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::default());
    validator.validate(&read).unwrap();
}
