//! HLSL that other tools write: naga from WGSL, and SPIRV-Cross from GLSL.

use naga::back::hlsl;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use umber_testkit::{AsDxil, Format, Sampler, Texture, output_of, tool, values};

use super::{PAD, compute, cover, each_pixel, shader};

fn from_wgsl(source: &str) -> String {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(&module)
        .unwrap();

    // Naga reaches samplers through a heap and a buffer of indices. Each gets a set of its own.
    let in_space = |space| hlsl::BindTarget {
        space,
        ..Default::default()
    };
    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V6_0,
        sampler_heap_target: hlsl::SamplerHeapBindTargets {
            standard_samplers: in_space(1),
            comparison_samplers: in_space(2),
        },
        sampler_buffer_binding_map: [(hlsl::SamplerIndexBufferKey { group: 0 }, in_space(3))]
            .into(),
        ..Default::default()
    };
    let mut text = String::new();
    hlsl::Writer::new(&mut text, &options, &Default::default())
        .write(&module, &info, None)
        .unwrap();
    text
}

/// `stage` is a GLSL file's extension.
fn from_glsl(stage: &str, source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (input, module) = (
        folder.path().join(format!("test.{stage}")),
        folder.path().join("test.spv"),
    );
    std::fs::write(&input, format!("#version 460\n{source}")).unwrap();
    let run = |command: &mut _| output_of(command).unwrap_or_else(|messages| panic!("{messages}"));
    run(tool("glslang")
        .args(["--target-env", "vulkan1.1", "-o"])
        .arg(&module)
        .arg(input));
    run(tool("spirv-cross")
        .args(["--hlsl", "--shader-model", "60"])
        .arg(module))
}

fn ramp() -> Texture {
    Texture::new(Format::R32G32B32A32_SFLOAT, &[4, 4])
        .fill(|texel| [texel.x as f32, texel.y as f32, 0.0, 1.0])
}

#[test]
fn naga_buffers_matrices_and_shared_memory() {
    let hlsl = from_wgsl(
        "struct Settings { turn: mat2x2<f32>, lift: mat3x4<f32>, steps: array<vec4<i32>, 2> }
        struct Particle { at: vec2<f32>, age: i32, tags: array<u32, 2> }
        struct World { born: atomic<u32>, particles: array<Particle> }
        @group(0) @binding(0) var<uniform> settings: Settings;
        @group(0) @binding(1) var<storage, read_write> world: World;
        var<workgroup> ages: array<atomic<i32>, 2>;

        fn advance(p: ptr<function, Particle>, step: vec4<i32>) {
            (*p).at = settings.turn * (*p).at + (settings.lift * vec3(1.0, 0.0, 2.0)).xy;
            (*p).age = (*p).age / step.x + (*p).age % step.y;
            (*p).tags = array(extractBits((*p).tags[1], 4u, 8u), countLeadingZeros((*p).tags[0]));
        }
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) id: u32) {
            var p = world.particles[id];
            advance(&p, settings.steps[id]);
            atomicAdd(&ages[0], p.age);
            workgroupBarrier();
            p.age = atomicLoad(&ages[0]) * 100 + p.age;
            world.particles[id] = p;
            atomicAdd(&world.born, arrayLength(&world.particles));
        }",
    );
    let lift = [
        [1.0, 2.0, 3.0, 0.0],
        [4.0, 5.0, 6.0, 0.0],
        [7.0, 8.0, 9.0, 0.0],
    ];
    // WGSL defines a division by zero to give the dividend.
    compute(&hlsl)
        .flags("-HV 2018 -fvk-use-dx-layout")
        .bind(
            "settings",
            values![[0.0, 1.0, -1.0, 0.0], lift, [2, 3, 0, 0], [0, 5, 0, 0]],
        )
        .bind(
            "world",
            values![
                1, PAD, 1.0, 2.0, -7, 1, 0xabcd, PAD, 3.0, 4.0, 9, 0, 0x120, PAD
            ],
        )
        .expect(
            "world",
            values![
                5, PAD, 13.0, 19.0, 896, 0xbc, 31, PAD, 11.0, 21.0, 913, 0x12, 32
            ],
        )
        .run();
}

#[test]
fn naga_control_flow() {
    let hlsl = from_wgsl(
        "@group(0) @binding(0) var<storage, read_write> numbers: array<u32>;
        var<private> odd_steps: u32;
        fn collatz(start: u32) -> u32 {
            var n = start; var steps = 0u;
            loop {
                switch n % 4u {
                    case 0u, 2u: { n /= 2u; continue; }
                    default: { if n == 1u { return steps; } n = 3u * n + 1u; }
                }
                odd_steps++;
                continuing { steps++; break if steps == 20u; }
            }
            return 99u;
        }
        @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
            let steps = collatz(numbers[id.x]);
            numbers[id.x] = select(steps + 100u * odd_steps, u32(modf(2.5).whole), steps == 99u);
        }",
    );
    compute(&hlsl)
        .flags("-HV 2018")
        .bind("numbers", [1, 6, 7, 27])
        .expect("numbers", [0, 208, 516, 2])
        // dxil-spirv fails to find the structure of this flow, as it does in DXC's output.
        .as_dxil(AsDxil::Validated)
        .run();
}

#[test]
fn naga_draws_with_a_texture() {
    let hlsl = from_wgsl(
        "struct Link { @builtin(position) position: vec4<f32>, @location(0) uv: vec2<f32>,
            @location(1) @interpolate(flat) tag: u32 }
        @group(0) @binding(0) var picture: texture_2d<f32>;
        @group(0) @binding(1) var nearest: sampler;
        @vertex fn vs(@builtin(vertex_index) id: u32) -> Link {
            let uv = array(vec2(0.0, 0.0), vec2(2.0, 0.0), vec2(0.0, 2.0))[id];
            return Link(vec4(uv * 2.0 - 1.0, 0.0, 1.0), uv, 7u);
        }
        @fragment fn ps(link: Link) -> @location(0) vec4<f32> {
            let sampled = textureSample(picture, nearest, link.uv.yx);
            if link.position.x > 3.0 { discard; }
            return vec4(sampled.xy, f32(link.tag + textureDimensions(picture).x),
                textureLoad(picture, vec2(2, 0), 0).x);
        }",
    );
    shader(&hlsl)
        .flags("-HV 2018")
        .draw(cover())
        .bind("picture", ramp())
        .bind("nagaGroup0SamplerIndexArray", [0, 0])
        .bind("nagaSamplerHeap", Sampler::NEAREST)
        .expect(
            "target0",
            each_pixel(|x, y| if x < 3.0 { [y, x, 11.0, 2.0] } else { [0.0; 4] }),
        )
        .run();
}

#[test]
fn spirv_cross_buffers_and_helpers() {
    let hlsl = from_glsl(
        "comp",
        "#extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 2) in;
        struct Item { vec3 at; int bits; };
        layout(binding = 0) uniform Settings { mat2 turn; float period[2]; } settings;
        layout(binding = 1, std430) buffer Items { uint total; Item all[]; } items;
        const int table[3] = int[](4, 8, 12);
        shared int halves[2];
        void main() {
            uint id = gl_LocalInvocationIndex;
            Item item = items.all[id];
            item.at = vec3(inverse(settings.turn) * item.at.xy, mod(item.at.z, settings.period[id]));
            halves[id] = bitfieldExtract(item.bits, table[id], 4);
            barrier();
            item.bits = halves[1 - id] * 100 + subgroupAdd(findMSB(item.bits));
            items.all[id] = item;
            atomicAdd(items.total, packUnorm4x8(vec4(items.all.length() / 255.0, 0, 0, 0)));
        }",
    );
    compute(&hlsl)
        .vulkan("vulkan1.1")
        .bind(
            "Settings",
            values![
                [2.0, 0.0, 0.0, 0.0],
                [2.0, 4.0, 0.0, 0.0],
                [3.0; 4],
                [4.0; 4]
            ],
        )
        .bind(
            "items",
            values![1, [PAD; 3], [6.0, 8.0, -1.0], 0xf0, [2.0, 4.0, 9.0], 0x300],
        )
        .expect(
            "items",
            values![5, [PAD; 3], [1.0, 2.0, 2.0], 316, [0.0, 1.0, 1.0], -84],
        )
        .within(1e-5)
        .run();
}

#[test]
fn spirv_cross_draws_with_a_texture() {
    let vertex = from_glsl(
        "vert",
        "layout(location = 0) out vec2 uv; layout(location = 1) flat out ivec2 tag;
        void main() { uv = vec2(gl_VertexIndex & 2, gl_VertexIndex << 1 & 2); tag = ivec2(3, 4);
            gl_Position = vec4(uv * 2 - 1, 0, 1); }",
    );
    let pixel = from_glsl(
        "frag",
        "layout(location = 0) in vec2 uv; layout(location = 1) flat in ivec2 tag; layout(location = 0) out vec4 color;
        layout(binding = 0) uniform texture2D picture; layout(binding = 1) uniform sampler nearest;
        #define PICTURE sampler2D(picture, nearest)
        void main() {
            color.xy = texture(PICTURE, uv.yx).xy;
            color.z = tag.y * textureSize(PICTURE, 0).x + dFdx(gl_FragCoord.x);
            color.w = texelFetch(PICTURE, ivec2(gl_FragCoord.xy), 0).x;
        }",
    );
    shader(&format!(
        "#if __SHADER_TARGET_STAGE == __SHADER_STAGE_VERTEX\n#define main vs\n{vertex}
        #else\n#define main ps\n{pixel}\n#endif\n"
    ))
    .draw(cover())
    .bind("picture", ramp())
    .bind("nearest", Sampler::NEAREST)
    .expect("target0", each_pixel(|x, y| [y, x, 17.0, x]))
    .run();
}
