//! Geometry, tessellation, mesh and amplification shaders, checked by the pixels that they cause.

use umber_testkit::Stage::{Amplification, Domain, Geometry, Hull, Mesh, Pixel, Vertex};
use umber_testkit::{AsDxil, Draw, Format, PrimitiveTopology, Stage, Test, Texture};

use super::{each_pixel, shader};

/// `corner` places a vertex by pixel coordinates; the pixel shader shows its colour.
const LINK: &str = "struct Link { float4 color : COLOR; float4 position : SV_Position; };
Link corner(float2 at, float4 color) { Link link = { color, at / 2 - 1, 0, 1 }; return link; }
";
const SHOW: &str = "float4 ps(Link link) : SV_Target { return link.color; }";

fn drawing(source: &str, draw: Draw) -> Test {
    let show = if source.contains(" ps(") { "" } else { SHOW };
    shader(&format!("{LINK}{source}\n{show}"))
        .draw(draw)
        .within(1e-4)
}

fn of(topology: PrimitiveTopology, vertices: u32, stages: &[Stage]) -> Draw {
    Draw {
        topology,
        vertices: 0..vertices,
        ..Draw::new(stages)
    }
}

#[test]
fn a_geometry_shader_reads_each_kind_of_primitive() {
    for (kind, count, topology) in [
        ("point", 1, PrimitiveTopology::POINT_LIST),
        ("line", 2, PrimitiveTopology::LINE_LIST),
        ("triangle", 3, PrimitiveTopology::TRIANGLE_LIST),
        ("lineadj", 4, PrimitiveTopology::LINE_LIST_WITH_ADJACENCY),
        (
            "triangleadj",
            6,
            PrimitiveTopology::TRIANGLE_LIST_WITH_ADJACENCY,
        ),
    ] {
        // Each primitive fills one row.
        let source = format!(
            "Link vs(uint id : SV_VertexID) {{ Link link = {{ (float4)id, (float4)(10 * id) }}; return link; }}
            [maxvertexcount(4)] void gs({kind}
                Link inputs[{count}], uint row : SV_PrimitiveID, inout TriangleStream<Link> stream) {{
                float sum = 0;
                for (int i = 0; i < {count}; i++) sum += inputs[i].color.x;
                float4 color = float4(inputs[0].color.x, inputs[{count} - 1].position.y, sum, row);
                for (uint k = 0; k < 4; k++) stream.Append(corner(float2(k / 2 * 4, row + k % 2), color));
            }}"
        );
        let expected = each_pixel(|_, y| {
            let count = count as f32;
            let (first, last) = (y * count, y * count + count - 1.0);
            [first, 10.0 * last, (first + last) * count / 2.0, y]
        });
        drawing(&source, of(topology, 4 * count, &[Vertex, Geometry, Pixel]))
            .expect("target0", expected)
            .run();
    }
}

#[test]
fn geometry_instances_restart_strips_and_choose_layers() {
    let target = Texture::new(Format::R32G32B32A32_SFLOAT, &[4, 4]).layers(2);
    let expected = target.map(|texel| {
        [if texel.x % 2 == 0 {
            (1 + texel.x + 10 * texel.z) as f32
        } else {
            0.0
        }; 4]
    });
    let source = "struct Layered { Link link; uint layer : SV_RenderTargetArrayIndex; };
        Link vs() { return (Link)0; }
        void column(inout TriangleStream<Layered> stream, uint x, uint layer) {
            Layered vertex; vertex.layer = layer;
            for (uint k = 0; k < 4; k++) {
                vertex.link = corner(float2(x + k % 2, k / 2 * 4), 1 + x + 10 * layer); stream.Append(vertex); }
            stream.RestartStrip();
        }
        [instance(2)] [maxvertexcount(8)]
        void gs(point Link unused[1], uint instance : SV_GSInstanceID, inout TriangleStream<Layered> stream) {
            column(stream, 0, instance); column(stream, 2, instance);
        }";
    let draw = Draw {
        targets: vec![target],
        ..of(PrimitiveTopology::POINT_LIST, 1, &[Vertex, Geometry, Pixel])
    };
    drawing(source, draw).expect("target0", expected).run();
}

#[test]
fn a_geometry_shader_emits_points_and_lines() {
    for (stream, vertices, covered) in [
        (
            "PointStream",
            "stream.Append(corner(float2(0.5, 1.5), 1)); stream.Append(corner(float2(3.5, 1.5), 1));",
            [1.0, 0.0, 0.0, 1.0],
        ),
        (
            "LineStream",
            "stream.Append(corner(float2(0, 1.5), 1)); stream.Append(corner(float2(4, 1.5), 1));",
            [1.0; 4],
        ),
    ] {
        let source = format!(
            "Link vs() {{ return (Link)0; }}
            [maxvertexcount(2)] void gs(triangle Link unused[3], inout {stream}<Link> stream) {{ {vertices} }}"
        );
        let expected = each_pixel(|x, y| [if y == 1.0 { covered[x as usize] } else { 0.0 }; 4]);
        drawing(&source, Draw::new(&[Vertex, Geometry, Pixel]))
            .expect("target0", expected)
            .run();
    }
}

fn patches(patch_size: u32, count: u32) -> Draw {
    Draw {
        patch_size,
        ..of(
            PrimitiveTopology::PATCH_LIST,
            patch_size * count,
            &[Vertex, Hull, Domain, Pixel],
        )
    }
}

#[test]
fn quad_patches_carry_control_points_and_constants() {
    // Each patch of two points becomes four, and fills half of the target.
    let source = "struct Point { float value : VALUE; };
        struct Constants { float edges[4] : SV_TessFactor; float inside[2] : SV_InsideTessFactor; float2 sums : SUMS; };
        Point vs(uint id : SV_VertexID) { Point p = { id + 1 }; return p; }
        Constants constants(InputPatch<Point, 2> inputs, const OutputPatch<Point, 4> outputs,
            uint patch : SV_PrimitiveID) {
            Constants c = { 2, 2, 2, 2, 2, 3, inputs[0].value + inputs[1].value + 100 * patch, 0 };
            for (int i = 0; i < 4; i++) c.sums.y += outputs[i].value;
            return c;
        }
        [domain(\"quad\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(4)]
        [patchconstantfunc(\"constants\")] [maxtessfactor(8)]
        Point hs(InputPatch<Point, 2> inputs, uint id : SV_OutputControlPointID) {
            Point p = { inputs[id / 2].value * (id + 1) }; return p; }
        [domain(\"quad\")] Link ds(Constants c, float2 uv : SV_DomainLocation, const OutputPatch<Point,
            4> points, uint patch : SV_PrimitiveID) {
            return corner(float2(4 * uv.x, 2 * (uv.y + patch)), float4(c.sums, points[3].value + c.inside[1], uv.x));
        }";
    let expected = each_pixel(|x, y| {
        let patch = (y / 2.0).floor();
        let (a, b) = (2.0 * patch + 1.0, 2.0 * patch + 2.0);
        [
            a + b + 100.0 * patch,
            3.0 * a + 7.0 * b,
            4.0 * b + 3.0,
            (x + 0.5) / 4.0,
        ]
    });
    drawing(source, patches(2, 2))
        .expect("target0", expected)
        .run();
}

#[test]
fn triangle_patches_wind_as_they_are_told() {
    for (partitioning, winding, front) in [
        ("fractional_odd", "triangle_cw", 1.0),
        ("fractional_even", "triangle_ccw", 0.0),
    ] {
        let source = format!(
            "struct Constants {{ float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; }};
            Link vs(uint id : SV_VertexID) {{
                float2 at = float2(id & 2, id << 1 & 2) * 4; return corner(at, at.xyxy); }}
            Constants constants() {{ return (Constants)2.5; }}
            [domain(\"tri\")] [partitioning(\"{partitioning}\")] [outputtopology(\"{winding}\")]
            [outputcontrolpoints(3)]
            [patchconstantfunc(\"constants\")]
            Link hs(InputPatch<Link, 3> inputs, uint id : SV_OutputControlPointID) {{ return inputs[id]; }}
            [domain(\"tri\")] Link ds(Constants c, float3 weights : SV_DomainLocation, const OutputPatch<Link, 3> p) {{
                Link link;
                link.position = mul(weights, float3x4(p[0].position, p[1].position, p[2].position));
                link.color = float4(mul(weights, float3x2(p[0].color.xy, p[1].color.xy, p[2].color.xy)), c.inside, 0);
                return link;
            }}
            float4 ps(Link link, bool front : SV_IsFrontFace) : SV_Target {{ return float4(link.color.xyz, front); }}"
        );
        drawing(&source, patches(3, 1))
            .within(1e-2)
            .expect("target0", each_pixel(|x, y| [x + 0.5, y + 0.5, 2.5, front]))
            .run();
    }
}

#[test]
fn isolines_take_their_density_from_the_first_factor() {
    let source = "struct Constants { float factors[2] : SV_TessFactor; };
        Link vs() { return (Link)1; }
        Constants constants() { Constants c = { 2, 4 }; return c; }
        [domain(\"isoline\")] [partitioning(\"integer\")] [outputtopology(\"line\")] [outputcontrolpoints(1)]
        [patchconstantfunc(\"constants\")]
        Link hs(InputPatch<Link, 1> inputs, uint id : SV_OutputControlPointID) { return inputs[id]; }
        [domain(\"isoline\")] Link ds(Constants c, float2 uv : SV_DomainLocation, const OutputPatch<Link, 1> p) {
            return corner(uv * 4 + float2(0, 0.5), p[0].color);
        }";
    drawing(source, patches(1, 1))
        .expect("target0", each_pixel(|_, y| [1.0 - y % 2.0; 4]))
        .run();
}

fn meshes(stages: &[Stage], groups: u32) -> Draw {
    Draw {
        vertices: 0..groups,
        ..Draw::new(stages)
    }
}

#[test]
fn a_mesh_shader_writes_vertices_indices_and_primitives() {
    // Each group fills one row with its second triangle; the first has no area.
    let source = "struct Primitive { nointerpolation float tag : TAG; uint id : SV_PrimitiveID; };
        [outputtopology(\"triangle\")] [numthreads(3, 1, 1)]
        void ms(uint id : SV_GroupIndex, uint row : SV_GroupID, out vertices Link points[3],
            out indices uint3 triangles[2], out primitives Primitive extra[2]) {
            SetMeshOutputCounts(3, 2);
            float2 at = float2(id == 1 ? 40 : 0, row + (id == 2));
            points[id] = corner(at, 0);
            points[id].color.x = at.x;
            if (id < 2) { triangles[id] = uint3(0, 1, 2) * id; extra[id].tag = 10 * row + id; extra[id].id = 5 + id; }
        }
        float4 ps(Link link, nointerpolation float tag : TAG, uint id : SV_PrimitiveID) : SV_Target {
            return float4(link.color.xy, tag, id); }";
    let test = drawing(source, meshes(&[Mesh, Pixel], 4)).vulkan("vulkan1.2");
    test.expect(
        "target0",
        each_pixel(|x, y| [x + 0.5, 0.0, 10.0 * y + 1.0, 6.0]),
    )
    // Through dxil-spirv, lavapipe draws no meshes, nor those from DXC.
    .as_dxil(AsDxil::Validated)
    .run();
}

#[test]
fn an_amplification_shader_hands_its_payload_to_meshes() {
    let source = "struct Payload { float colors[2]; uint firstRow; };
        groupshared Payload shared_payload;
        [numthreads(2, 1, 1)] void amplify(uint id : SV_GroupIndex, uint group : SV_GroupID) {
            shared_payload.colors[id] = 10 * group + id + 1;
            if (id == 0) shared_payload.firstRow = 2 * group;
            GroupMemoryBarrierWithGroupSync();
            DispatchMesh(2, 1, 1, shared_payload);
        }
        [outputtopology(\"line\")] [numthreads(1, 1, 1)]
        void ms(uint group : SV_GroupID, in payload Payload given, out vertices Link points[2],
            out indices uint2 lines[1]) {
            SetMeshOutputCounts(2, 1);
            for (int i = 0; i < 2;
                i++) points[i] = corner(float2(4 * i, given.firstRow + group + 0.5), given.colors[group]);
            lines[0] = uint2(0, 1);
        }";
    let test = drawing(source, meshes(&[Amplification, Mesh, Pixel], 2)).vulkan("vulkan1.2");
    test.expect(
        "target0",
        each_pixel(|_, y| [[1.0, 2.0, 11.0, 12.0][y as usize]; 4]),
    )
    // Through dxil-spirv, lavapipe draws no meshes, nor those from DXC.
    .as_dxil(AsDxil::Validated)
    .run();
}
