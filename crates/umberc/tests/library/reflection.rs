//! Reflection, against what SPIRV-Cross reads in the module and against its own schema.

use serde_json::Value;
use umber::reflect::{Format, Reflection, Register, ResourceKind, Scalar, Stage, Type};
use umber::{Job, Report, Target};

use crate::{Folder, UMBER, job, repository, succeeded};

pub const HLSL: &str = "
struct Light { float3 position; float range; float2 cone; };
struct Particle { float3 at; bool alive; float2x3 spin; double mass; Light light; };
cbuffer Frame : register(b1, space2) {
    float4x4 view; row_major float3x2 skew; float3x3 normal; float after;
    float weights[3]; float2 type; Light lights[2]; uint grid[2][3];
};
ConstantBuffer<Light> sun;
float4 tint;
RWStructuredBuffer<Particle> particles : register(u4);
ByteAddressBuffer bytes;
Texture2DArray<float4> maps[3];
TextureCube unused;
SamplerComparisonState shadows;
RWTexture2D<float> heights;
Buffer<uint2> table;
#ifdef __spirv__
[[vk::push_constant]]
#else
static
#endif
struct { uint frame; float3 wind; } pushed;
[[vk::constant_id(7)]] const int steps = -3;
float4 main(float4 p : SV_Position, float2 uv : TEXCOORD1, float idle : IDLE, bool flag : FLAG) : SV_Target1 {
    heights[table[bytes.Load(0)]] = particles[particles.IncrementCounter()].at.x + after + sun.range;
    return tint * steps * flag + pushed.wind.x + maps[1].SampleCmp(shadows, uv.xyy, p.x);
}";

pub const GLSL: &str = "#version 450
layout(local_size_x_id = 3, local_size_y = 4) in;
layout(constant_id = 1) const float gain = 0.5;
struct S { vec3 a; float b[2]; };
layout(binding = 1, std140) uniform Scene { S all[2]; layout(row_major) mat4x3 m; dvec2 d; } scene;
layout(binding = 2, std430) buffer Out { layout(offset = 8) uint n; mat3x2 k; S items[]; };
layout(binding = 3, rgba8) uniform readonly image2D picture;
layout(set = 1, binding = 0) uniform sampler2D maps[6];
layout(push_constant) uniform Push { vec2 at; } push;
void main() {
    items[n].a = gain * scene.all[1].a + imageLoad(picture, ivec2(0)).xyz + textureLod(maps[n], push.at, 0).xyz;
}";

fn compile(job: Job, source: &str) -> Report {
    succeeded(job.with_source(source).with_reflection().run(false))
}

pub fn reflect(job: Job, source: &str) -> Reflection {
    compile(job, source).reflection().unwrap().clone()
}

pub fn for_dxil(name: &str) -> Job {
    Job::builder(name).target(Target::Dxil).finish().unwrap()
}

fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().map_or(&[], Vec::as_slice)
}

struct Comparison<'a> {
    ours: &'a Reflection,
    theirs: &'a Value,
    is_hlsl: bool,
}

impl Comparison<'_> {
    /// Gives the number of members that were compared.
    fn member(&self, mut ty: &Type, theirs: &Value) -> usize {
        if let Type::Array { stride, .. } = ty {
            assert_eq!(theirs["array_stride"], *stride, "{theirs}");
        }
        let mut lengths = Vec::new();
        while let Type::Array {
            element, length, ..
        } = ty
        {
            lengths.insert(0, Value::from(length.unwrap_or(0)));
            ty = element;
        }
        assert_eq!(list(theirs, "array"), lengths, "{theirs}");
        match *ty {
            Type::Matrix {
                rows,
                columns,
                is_row_major,
                stride,
                ..
            } => {
                // In SPIR-V, HLSL's rows are columns.
                let (x, y) = if self.is_hlsl {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                let name = if x == y {
                    format!("mat{x}")
                } else {
                    format!("mat{x}x{y}")
                };
                assert_eq!(
                    (&theirs["type"], &theirs["matrix_stride"]),
                    (&name.into(), &stride.into())
                );
                assert_eq!(
                    theirs["row_major"] == true,
                    is_row_major != self.is_hlsl,
                    "{theirs}"
                );
                1
            }
            Type::Struct(index) => self.record(index, &theirs["type"]),
            _ => 1,
        }
    }

    fn members(&self, key: &Value) -> &[Value] {
        list(&self.theirs["types"][key.as_str().unwrap()], "members")
    }

    fn record(&self, index: usize, key: &Value) -> usize {
        let (ours, theirs) = (&self.ours.structs[index].members, self.members(key));
        assert_eq!(ours.len(), theirs.len());
        let compare = |(ours, theirs): (&umber::reflect::Member, &Value)| {
            assert_eq!(
                (&theirs["name"], &theirs["offset"]),
                (&ours.name.clone().into(), &ours.offset.into())
            );
            self.member(&ours.ty, theirs)
        };
        ours.iter().zip(theirs).map(compare).sum()
    }

    fn resources(&self) -> usize {
        use ResourceKind::*;
        let (mut descriptors, mut members) = (0, 0);
        for ours in self.ours.resources.iter().filter(|it| it.is_used) {
            let key = match ours.kind {
                ConstantBuffer => "ubos",
                PushConstants => "push_constants",
                StorageBuffer | StructuredBuffer | ByteAddressBuffer => "ssbos",
                Texture | TexelBuffer => "separate_images",
                StorageImage => "images",
                CombinedImageSampler => "textures",
                _ => "separate_samplers",
            };
            let find = |key, at: Option<umber::reflect::Binding>| {
                let is_it = |it: &&Value| {
                    at.is_none_or(|at| it["set"] == at.set && it["binding"] == at.binding)
                };
                list(self.theirs, key)
                    .iter()
                    .find(is_it)
                    .unwrap_or_else(|| panic!("{ours:?}"))
            };
            let theirs = find(key, ours.binding);
            descriptors += 1 + ours
                .counter_binding
                .map(|at| find("ssbos", Some(at)))
                .iter()
                .count();
            assert_eq!(
                theirs["array"][0].as_u64().unwrap_or(1),
                u64::from(ours.count.unwrap())
            );
            assert_eq!(
                theirs["format"].as_str(),
                ours.image
                    .as_ref()
                    .and_then(|it| it.format)
                    .filter(|_| key == "images")
            );
            members += match &ours.contents {
                Some(Type::Struct(index)) => self.record(*index, &theirs["type"]),
                Some(elements) => self.member(elements, &self.members(&theirs["type"])[0]),
                None => 0,
            };
        }
        let is_bound = |it: &&Value| it["binding"].is_number() || it["push_constant"] == true;
        let all = self
            .theirs
            .as_object()
            .unwrap()
            .keys()
            .flat_map(|key| list(self.theirs, key));
        assert_eq!(all.filter(is_bound).count(), descriptors);
        members
    }

    fn varyings(&self) {
        let entry = &self.ours.entry_points[0];
        for (key, ours) in [("inputs", &entry.inputs), ("outputs", &entry.outputs)] {
            let mut ours: Vec<_> = ours
                .iter()
                .filter(|it| it.is_used)
                .filter_map(|it| it.location)
                .collect();
            let mut theirs: Vec<_> = list(self.theirs, key)
                .iter()
                .map(|it| it["location"].as_u64().unwrap() as u32)
                .collect();
            ours.sort();
            theirs.sort();
            assert_eq!(ours, theirs);
        }
        let mut ids: Vec<_> = list(self.theirs, "specialization_constants")
            .iter()
            .map(|it| it["id"].as_u64().unwrap() as u32)
            .collect();
        ids.sort();
        assert_eq!(
            ids,
            Vec::from_iter(self.ours.specialization_constants.iter().map(|it| it.id))
        );
    }
}

#[test]
fn spirv_cross_reads_the_same() {
    let folder = Folder::with(&[]);
    let layouts = [
        "",
        "-fvk-use-dx-layout -Zpr",
        "-fvk-use-gl-layout -Od",
        "-fvk-use-scalar-layout -fvk-u-shift 20 all -fspv-flatten-resource-arrays",
    ];
    let hlsl = layouts.map(|options| ("a.ps.hlsl", options, HLSL, 24));
    for (name, options, source, members) in hlsl.into_iter().chain([("a.comp", "", GLSL, 9)]) {
        let report = compile(job(name, options), source);
        folder.write("a.spv", report.module().unwrap());
        let mut cross = umber_testkit::tool("spirv-cross");
        let theirs =
            umber_testkit::output_of(cross.arg(folder.path("a.spv")).arg("--reflect")).unwrap();
        let comparison = Comparison {
            ours: report.reflection().unwrap(),
            theirs: &theirs.parse().unwrap(),
            is_hlsl: source == HLSL,
        };
        assert_eq!(comparison.resources(), members, "{options}");
        comparison.varyings();
    }
}

#[test]
fn what_the_module_leaves_out_is_told_too() {
    let shader = reflect(job("a.ps.hlsl", "-fspv-entrypoint-name=shade"), HLSL);
    let unused: Vec<_> = shader.resources.iter().filter(|it| !it.is_used).collect();
    assert_eq!(
        (unused.len(), &*unused[0].name, unused[0].binding.is_some()),
        (1, "unused", true)
    );
    let entry = &shader.entry_points[0];
    assert_eq!(
        (&*entry.name, entry.stage, entry.threads),
        ("shade", Stage::Pixel, None)
    );
    let inputs: Vec<_> = entry
        .inputs
        .iter()
        .map(|it| (&*it.name, it.location, it.is_used))
        .collect();
    assert_eq!(
        inputs,
        [
            ("SV_Position", None, true),
            ("TEXCOORD1", Some(0), true),
            ("IDLE", Some(1), false),
            ("FLAG", Some(2), true)
        ]
    );
    assert_eq!(entry.inputs[3].ty, Type::Scalar(Scalar::Bool));
    assert_eq!(entry.outputs[0].semantic, Some(("SV_Target".into(), 1)));
    assert_eq!(
        shader.specialization_constants[0].default_bits,
        u64::from(-3_i32 as u32)
    );
}

#[test]
fn direct3d_has_registers_and_its_own_packing() {
    let shader = reflect(for_dxil("a.ps.hlsl"), HLSL);
    let show = |Register {
                    class,
                    number,
                    space,
                }| format!("{class}{number}/{space}");
    let registers = shader
        .resources
        .iter()
        .map(|it| format!("{}:{}", it.name, it.register.map(show).unwrap_or_default()));
    assert_eq!(
        Vec::from_iter(registers).join(" "),
        "Frame:b1/2 sun:b1/0 $Globals:b0/0 particles:u4/0 bytes:t0/0 maps:t1/0 unused: shadows:s0/0 heights:u0/0 table:t4/0"
    );
    assert!(
        shader
            .resources
            .iter()
            .all(|it| it.binding.is_none() && it.has_counter == (it.name == "particles"))
    );
    let offsets: Vec<_> = shader.structs[0]
        .members
        .iter()
        .map(|it| it.offset)
        .collect();
    assert_eq!(offsets, [0, 64, 112, 156, 160, 196, 208, 272]);
}

#[test]
fn a_combined_sampler_has_two_registers() {
    let shader = reflect(for_dxil("a.comp"), GLSL);
    let maps = shader
        .resources
        .iter()
        .find(|it| it.name == "maps")
        .unwrap();
    let at = |class| {
        Some(Register {
            class,
            number: 0,
            space: 1,
        })
    };
    assert_eq!((maps.register, maps.sampler_register), (at('t'), at('s')));
    assert_eq!(shader.entry_points[0].threads, Some([1, 4, 1]));
    assert!(shader.specialization_constants.is_empty());
}

#[test]
fn glsl_has_the_names_of_opengl() {
    let names = |name, source| {
        let shader = reflect(job(name, ""), source);
        let all = shader.resources.iter().flat_map(|it| &it.gl_variables);
        Vec::from_iter(all.map(|it| format!("{}@{}", it.name, it.offset))).join(" ")
    };
    assert_eq!(
        names("a.comp", GLSL),
        "Scene.all[0].a@0 Scene.all[0].b[0]@16 Scene.all[1].a@48 Scene.all[1].b[0]@64 Scene.m@96 Scene.d@144 \
         n@8 k@16 items[0].a@48 items[0].b[0]@60 Push.at@0"
    );
    let loose = "precision mediump float; struct M { sampler2D map; vec2 uv; }; uniform M m[2]; uniform float f[3];
        void main() { gl_FragColor = texture2D(m[1].map, m[0].uv) * f[2]; }";
    assert_eq!(names("a.frag", loose), "m[0].uv@0 m[1].uv@16 f[0]@32");
    assert_eq!(
        reflect(job("a.frag", ""), loose).resources[2].name,
        "m[1].map"
    );
}

#[test]
fn pointers_may_lead_back_to_their_struct() {
    let source = "#version 450\n#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, std430) buffer Node { int value; Node next; };
        layout(push_constant) uniform Push { Node first; };
        void main() { first.next.value = 1; }";
    let shader = reflect(job("a.comp", "-fspv-target-env=vulkan1.2"), source);
    let next = &shader.structs[1].members[1];
    assert_eq!(
        (next.offset, &next.ty),
        (8, &Type::Pointer(Box::new(Type::Struct(1))))
    );
}

#[test]
fn the_json_fits_its_schema_and_each_command_gives_the_same() {
    let folder = Folder::with(&[("a.ps.hlsl", HLSL), ("a.comp", GLSL)]);
    let json = reflect(job("a.ps.hlsl", ""), HLSL).to_text(Format::Json);
    assert_eq!(folder.run(UMBER, "reflect a.ps.hlsl"), json);
    assert_eq!(
        folder.run(UMBER, "reflect -- dxc -spirv -T ps_6_0 a.ps.hlsl -Fo a.spv"),
        json
    );
    assert!(!folder.path("a.spv").exists());
    assert_eq!(folder.run(UMBER, "build a.ps.hlsl --reflect -"), json);

    folder.write(
        "schema.json",
        std::fs::read(repository().join("docs/reflection.schema.json")).unwrap(),
    );
    folder.write("1.json", json);
    folder.run(UMBER, "reflect a.comp -o 2.json");
    folder.run(UMBER, "reflect a.ps.hlsl --target dxil -o 3.json");
    folder.run(UMBER, "reflect a.comp --target dxil -o 4.json");
    folder.run(
        "jsonschema",
        "-i 1.json -i 2.json -i 3.json -i 4.json schema.json",
    );
}
