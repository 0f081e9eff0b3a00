//! Each texture method on each kind of texture. A texel holds its own place, so a result tells which was read.

use umber_testkit::{CompareOp, Format, IntoValues, Sampler, Test, Texel, Texture, Value, values};

use super::{PUT, pixel_shader, printing};

const COLOR: Format = Format::R32G32B32A32_SFLOAT;
const SIZE: u32 = 8;
const MIPS: u32 = 4;
/// The texel of the largest mip that tests aim at, and the offset that they add.
const AIM: [u32; 3] = [5, 2, 6];
const OFFSET: [i32; 3] = [-1, 1, -2];

struct Shape {
    name: &'static str,
    dimensions: usize,
    layers: u32,
    /// The layer that `coordinates` names. On a cube, they aim at the +Z face.
    layer: u32,
    coordinates: &'static str,
}

const SHAPES: [Shape; 7] = [
    Shape {
        name: "1D",
        dimensions: 1,
        layers: 1,
        layer: 0,
        coordinates: "at.x",
    },
    Shape {
        name: "1DArray",
        dimensions: 1,
        layers: 3,
        layer: 2,
        coordinates: "float2(at.x, 2)",
    },
    Shape {
        name: "2D",
        dimensions: 2,
        layers: 1,
        layer: 0,
        coordinates: "at.xy",
    },
    Shape {
        name: "2DArray",
        dimensions: 2,
        layers: 3,
        layer: 2,
        coordinates: "float3(at.xy, 2)",
    },
    Shape {
        name: "3D",
        dimensions: 3,
        layers: 1,
        layer: 0,
        coordinates: "at",
    },
    Shape {
        name: "Cube",
        dimensions: 2,
        layers: 6,
        layer: 4,
        coordinates: "float3(2 * at.x - 1, 1 - 2 * at.y, 1)",
    },
    Shape {
        name: "CubeArray",
        dimensions: 2,
        layers: 12,
        layer: 10,
        coordinates: "float4(2 * at.x - 1, 1 - 2 * at.y, 1, 1)",
    },
];

fn place(texel: Texel) -> [f32; 4] {
    [texel.x, texel.y, texel.z, texel.mip].map(|part| part as f32)
}

/// A depth that no other texel has, in steps of [`DEPTH_STEP`].
fn depth(texel: Texel) -> f32 {
    (1 + texel.x + 8 * texel.y + 64 * texel.z + 1024 * texel.mip) as f32 * DEPTH_STEP
}
const DEPTH_STEP: f32 = 1.0 / 8192.0;

impl Shape {
    fn is_cube(&self) -> bool {
        self.name.starts_with("Cube")
    }

    fn is_array(&self) -> bool {
        self.name.ends_with("Array")
    }

    fn texture(&self, format: Format) -> Texture {
        Texture::new(format, &[SIZE; 3][..self.dimensions])
            .layers(self.layers)
            .mips(MIPS)
    }

    fn aimed(&self, mip: u32, offset: bool) -> Texel {
        let axis = |axis: usize| {
            let moved = (AIM[axis] >> mip) as i32 + if offset { OFFSET[axis] } else { 0 };
            (axis < self.dimensions).then(|| moved.clamp(0, (SIZE >> mip) as i32 - 1) as u32)
        };
        Texel {
            x: axis(0).unwrap_or(0),
            y: axis(1).unwrap_or(0),
            z: axis(2).unwrap_or(self.layer),
            mip,
        }
    }

    /// The arguments that may end a call: none, or the offset where the shape takes one.
    fn endings(&self) -> Vec<(String, bool)> {
        let lanes: Vec<String> = OFFSET[..self.dimensions]
            .iter()
            .map(i32::to_string)
            .collect();
        let offset = format!(", int{}({})", self.dimensions, lanes.join(", "));
        [(String::new(), false), (offset, true)][..if self.is_cube() { 1 } else { 2 }].into()
    }

    /// The integer coordinates of a texel.
    fn index(&self, texel: Texel) -> String {
        let mut lanes = [texel.x, texel.y, texel.z][..self.dimensions].to_vec();
        lanes.extend(self.is_array().then_some(texel.z));
        let lanes: Vec<String> = lanes.iter().map(u32::to_string).collect();
        format!("uint{}({})", lanes.len(), lanes.join(", "))
    }

    /// Runs `body` in a pixel shader, and expects what the first pixel puts. There `uv` is at the aim,
    /// and moves by two texels for each pixel, which selects mip 1. The gradients `dx` and `dy` select mip 2.
    fn sampling(&self, element: &str, body: &str, expected: Vec<Value>) -> Test {
        let Self {
            name,
            coordinates,
            dimensions,
            ..
        } = self;
        let lanes = if self.is_cube() { 3 } else { *dimensions };
        let (uv_lanes, step) = (
            lanes + usize::from(self.is_array()),
            if self.is_cube() { 1.0 } else { 0.5 },
        );
        let [x, y, z] = AIM;
        pixel_shader(&format!(
            "{PUT}Texture{name}<{element}> T; SamplerState S; SamplerComparisonState C;
            void ps(Varyings v) {{
                isPrinter = all(v.position.xy < 1);
                float3 at = (float3({x}, {y}, {z}) + 0.5 + float3(2 * floor(v.position.xy), 0)) / {SIZE};
                float{uv_lanes} uv = {coordinates};
                float{lanes} dx = (float{lanes})float3({step}, 0, 0), dy = (float{lanes})float3(0, {step}, 0);
                {body}
            }}"
        ))
        .bind("S", Sampler::NEAREST)
        .bind("C", Sampler::NEAREST.comparing(CompareOp::LESS))
        .expect("Printed", expected)
    }
}

#[test]
fn sampling_chooses_the_mip_and_adds_the_offset() {
    let methods = [
        ("Sample", "", 1),
        ("SampleBias", ", -1", 0),
        ("SampleLevel", ", 2", 2),
        ("SampleGrad", ", dx, dy", 2),
    ];
    for shape in SHAPES {
        let (mut body, mut expected) = (String::new(), Vec::new());
        for (method, arguments, mip) in methods {
            for (ending, offset) in shape.endings() {
                body += &format!("put(T.{method}(S, uv{arguments}{ending}));\n");
                expected.push(place(shape.aimed(mip, offset)));
            }
        }
        shape
            .sampling("float4", &body, expected.into_values())
            .bind("T", shape.texture(COLOR).fill(place))
            .run();
    }
}

#[test]
fn the_level_of_detail_is_calculated() {
    for shape in SHAPES {
        let body = "put(T.CalculateLevelOfDetail(S, (LANES)uv)); put(T.CalculateLevelOfDetailUnclamped(S, (LANES)uv));";
        let lanes = if shape.is_cube() { 3 } else { shape.dimensions };
        let test = shape.sampling(
            "float4",
            &body.replace("LANES", &format!("float{lanes}")),
            values![0.0, 1.0],
        );
        test.bind("T", shape.texture(COLOR).mips(1))
            .within(0.1)
            .run();
    }
}

#[test]
fn comparisons_read_the_right_texel() {
    let methods = [
        ("SampleCmp", "", 1),
        ("SampleCmpLevelZero", "", 0),
        ("SampleCmpLevel", ", 2", 2),
        ("SampleCmpBias", ", -1", 0),
        ("SampleCmpGrad", ", dx, dy", 2),
    ];
    for shape in SHAPES.iter().filter(|shape| shape.dimensions < 3) {
        let (mut body, mut expected) = (String::new(), Vec::new());
        for (method, arguments, mip) in methods {
            for (ending, offset) in shape.endings() {
                for (margin, passes) in [(-0.5, 1.0), (0.5, 0.0)] {
                    let reference = depth(shape.aimed(mip, offset)) + margin * DEPTH_STEP;
                    body += &format!("put(T.{method}(C, uv, {reference:?}{arguments}{ending}));\n");
                    expected.push(Value::F32(passes));
                }
            }
        }
        shape
            .sampling("float", &body, expected)
            .bind("T", shape.texture(Format::D32_SFLOAT).fill(depth))
            .run();
    }
}

/// The four texels that a gather reads from the aim's far corner, in the order of the result's lanes.
fn footprint(first: Texel) -> [Texel; 4] {
    [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(x, y)| Texel {
        x: first.x + x,
        y: first.y + y,
        ..first
    })
}

/// Moves `at` from the aim's centre to its far corner.
fn to_corner(shape: &Shape) -> String {
    format!("at.xy += 0.5 / {SIZE}; uv = {};\n", shape.coordinates)
}

#[test]
fn gathers_read_one_channel_of_four_texels() {
    let channels = |texel: Texel| [0.0, 1.0, 2.0, 3.0].map(|channel| channel + depth(texel));
    let methods = [("", 0), ("Red", 0), ("Green", 1), ("Blue", 2), ("Alpha", 3)];
    for shape in SHAPES.iter().filter(|shape| shape.dimensions == 2) {
        let (mut body, mut expected) = (to_corner(shape), Vec::new());
        for (suffix, channel) in methods {
            for (ending, offset) in shape.endings() {
                body += &format!("put(T.Gather{suffix}(S, uv{ending}));\n");
                expected
                    .push(footprint(shape.aimed(0, offset)).map(|texel| channels(texel)[channel]));
            }
        }
        if !shape.is_cube() {
            body += "put(T.GatherGreen(S, uv, int2(-1, 1) * int(v.position.x * 2)));";
            expected.push(footprint(shape.aimed(0, true)).map(|texel| channels(texel)[1]));
        }
        shape
            .sampling("float4", &body, expected.into_values())
            .bind("T", shape.texture(COLOR).fill(channels))
            .run();
    }
}

#[test]
fn gathers_compare_four_texels() {
    for shape in SHAPES.iter().filter(|shape| shape.dimensions == 2) {
        let mut body = to_corner(shape);
        let endings = shape.endings();
        for (ending, offset) in &endings {
            let reference = depth(shape.aimed(0, *offset)) + 0.5 * DEPTH_STEP;
            body += &format!(
                "put(T.GatherCmp(C, uv, {reference:?}{ending})); put(T.GatherCmpRed(C, uv, {reference:?}{ending}));\n"
            );
        }
        let expected = vec![[1.0, 1.0, 1.0, 0.0]; 2 * endings.len()].into_values();
        shape
            .sampling("float", &body, expected)
            .bind("T", shape.texture(Format::D32_SFLOAT).fill(depth))
            .run();
    }
}

#[test]
fn loads_take_the_mip_from_the_last_lane() {
    for shape in SHAPES.iter().filter(|shape| !shape.is_cube()) {
        let (top, lower) = (shape.aimed(0, false), shape.aimed(1, false));
        let (top_index, index) = (shape.index(top), shape.index(lower));
        let lanes = shape.dimensions + usize::from(shape.is_array()) + 1;
        let offset = &shape.endings()[1].0;
        let body = format!(
            "put(T[{top_index}]); put(T.mips[1][{index}]);
            put(T.Load(int{lanes}({index}, 1))); put(T.Load(int{lanes}({index}, 1){offset}));"
        );
        let expected = [top, lower, lower, shape.aimed(1, true)]
            .map(place)
            .into_values();
        shape
            .sampling("float4", &body, expected)
            .bind("T", shape.texture(COLOR).fill(place))
            .run();
    }
}

#[test]
fn dimensions_of_each_shape() {
    for shape in SHAPES {
        let size = if shape.is_cube() {
            &[8, 8][..]
        } else {
            &[8, 4, 16][..shape.dimensions]
        };
        let layers = shape
            .is_array()
            .then_some(shape.layers / if shape.is_cube() { 6 } else { 1 });
        let at_mip = |mip: u32| {
            size.iter()
                .map(|length| length >> mip)
                .chain(layers)
                .collect::<Vec<u32>>()
        };
        let count = at_mip(0).len();
        let outputs = ["d.x", "d.y", "d.z"][..count].join(", ");
        let body = format!(
            "{{ uint4 d; T.GetDimensions({outputs}); put((uint{count})d); }}
            {{ float4 d; T.GetDimensions(1, {outputs}, d.w); put((uint{count})d); put(d.w); }}"
        );
        let texture = Texture::new(COLOR, size).layers(shape.layers).mips(3);
        shape
            .sampling("float4", &body, values![at_mip(0), at_mip(1), 3.0])
            .bind("T", texture)
            .run();
    }
}

#[test]
fn storage_images_are_read_and_written() {
    for shape in SHAPES.iter().filter(|shape| !shape.is_cube()) {
        let (to, from) = (shape.aimed(0, false), shape.aimed(0, true));
        let (name, to_index, from_index) = (shape.name, shape.index(to), shape.index(from));
        let outputs =
            ["d.x", "d.y", "d.z"][..shape.dimensions + usize::from(shape.is_array())].join(", ");
        let source = format!(
            "RWTexture{name}<float4> T;
            void test() {{
                T[{to_index}] = T.Load({from_index}); T[{to_index}] += 10;
                uint3 d; T.GetDimensions({outputs}); put(d.x);
            }}"
        );
        let texture = shape.texture(COLOR).mips(1).fill(place);
        let expected = texture.map(|texel| {
            if place(texel) == place(to) {
                place(from).map(|part| part + 10.0)
            } else {
                place(texel)
            }
        });
        printing(&source, [SIZE])
            .bind("T", texture)
            .expect("T", expected)
            .run();
    }
}

#[test]
fn elements_of_each_type() {
    let source = "Texture2D<int2> Signed; Texture2D<uint> Unsigned; Texture2D<min16float3> Small;
        [[vk::image_format(\"rgba8\")]] RWTexture2D<unorm float4> Bytes; RWTexture2D<uint> Words;
        void test() {
            put(Signed[uint2(0, 0)]); put(Unsigned.Load(0)); put(float3(Small[uint2(0, 0)]));
            Bytes[uint2(0, 0)] = float4(1, 0.2, 2, -1); Words[uint2(0, 0)]++;
        }";
    let texel = |format, values: Vec<Value>| Texture::new(format, &[1, 1]).fill(|_| values.clone());
    printing(source, values![-1, 2, 7, [0.5, 1.5, 2.5]])
        .bind(
            "Signed",
            texel(Format::R32G32B32A32_SINT, values![-1, 2, 3, 4]),
        )
        .bind("Unsigned", texel(Format::R32_UINT, values![7]))
        .bind("Small", texel(COLOR, values![0.5, 1.5, 2.5, 3.5]))
        .bind("Bytes", Texture::new(Format::R8G8B8A8_UNORM, &[1, 1]))
        .bind("Words", texel(Format::R32_UINT, values![41]))
        .expect("Bytes", [255u8, 51, 255, 0])
        .expect("Words", [42])
        .run();
}

#[test]
fn multisampled_textures_keep_each_sample() {
    let source = format!(
        "{PUT}RWTexture2DMS<float4> Write; RWTexture2DMSArray<float4> WriteArray;
        Texture2DMS<float4> Read; Texture2DMSArray<float4, 4> ReadArray;
        [numthreads(2, 2, 4)] void fill(uint3 id : SV_GroupThreadID) {{
            Write.sample[id.z][id.xy] = float4(id, 0); WriteArray.sample[id.z][uint3(id.xy, 1)] = float4(id, 1);
        }}
        [numthreads(1, 1, 1)] void main() {{
            put(Read.Load(int2(1, 0), 3)); put(Read.sample[2][uint2(0, 1)]); put(Read[uint2(1, 1)]);
            put(ReadArray.Load(int3(1, 0, 1), 2, int2(-1, 1)));
            uint4 d; Read.GetDimensions(d.x, d.y, d.z); put(d.xyz); ReadArray.GetDimensions(d.x, d.y, d.z, d.w); put(d);
            put(Read.GetSamplePosition(1));
        }}"
    );
    let texels = [
        [1.0, 0.0, 3.0, 0.0],
        [0.0, 1.0, 2.0, 0.0],
        [1.0, 1.0, 0.0, 0.0],
        [0.0, 1.0, 2.0, 1.0],
    ];
    super::shader(&source)
        .dispatch("fill", [1, 1, 1])
        .dispatch("main", [1, 1, 1])
        .bind("Write", Texture::new(COLOR, &[2, 2]).samples(4))
        .bind(
            "WriteArray",
            Texture::new(COLOR, &[2, 2]).samples(4).layers(3),
        )
        .alias("Read", "Write")
        .alias("ReadArray", "WriteArray")
        .expect(
            "Printed",
            values![texels, [2, 2, 4], [2, 2, 3, 4], [0.375, -0.125]],
        )
        .run();
}

#[test]
fn a_status_reports_mapped_texels() {
    let shape = &SHAPES[2];
    let body = "uint status;
        put(T.SampleLevel(S, uv, 0, int2(0, 0), status)); put(CheckAccessFullyMapped(status));
        put(T.Load(int3(5, 2, 0), int2(0, 0), status)); put(CheckAccessFullyMapped(status));";
    let texel = place(shape.aimed(0, false));
    shape
        .sampling("float4", body, values![texel, true, texel, true])
        .bind("T", shape.texture(COLOR).mips(1).sparse().fill(place))
        .run();
}
