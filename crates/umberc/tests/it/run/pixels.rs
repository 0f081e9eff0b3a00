//! Vertex and pixel shaders: inputs and outputs, interpolation, derivatives, discards and system values.

use umber_testkit::{AsDxil, Draw, Format, PrimitiveTopology, Texture, values};

use super::{COVER, PAD, cover, each_pixel, pixel_shader, shader};

const COLOR: Format = Format::R32G32B32A32_SFLOAT;
const CLOSE: f64 = 1e-4;

fn multisampled() -> Draw {
    Draw {
        targets: vec![Texture::new(COLOR, &[4, 4]).samples(4)],
        ..cover()
    }
}

/// Where Vulkan puts the four samples of a pixel.
const SAMPLES: [[f32; 2]; 4] = [
    [0.375, 0.125],
    [0.875, 0.375],
    [0.125, 0.625],
    [0.625, 0.875],
];

#[test]
fn the_position_is_the_centre_of_the_pixel() {
    pixel_shader("float4 ps(Varyings v) : SV_Target { return float4(v.position.xyz, v.uv.y); }")
        .expect(
            "target0",
            each_pixel(|x, y| [x + 0.5, y + 0.5, 0.5, (y + 0.5) / 4.0]),
        )
        .within(CLOSE)
        .run();
}

#[test]
fn vertex_inputs_and_varyings_of_each_shape() {
    let corners = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]];
    let draw = cover()
        .attribute(Format::R32G32_SFLOAT, corners)
        .attribute(Format::R32G32_SINT, [[-7, 8]; 3])
        .attribute(Format::R32G32_SFLOAT, [[1.0, 2.0]; 3])
        .attribute(Format::R32G32_SFLOAT, [[3.0, 4.0]; 3]);
    shader(
        "struct Inner { nointerpolation int2 whole : WHOLE; nointerpolation bool flag : FLAG; };
        struct Link { Inner inner; float2x2 m : MATRIX; float list[2] : LIST; };
        float4 vs(float2 at : POSITION, int2 whole : WHOLE, float2 rows[2] : ROWS, out Link link) : SV_Position {
            Link made = { whole, whole.x < 0, rows[0], rows[1], 5, 6 }; link = made;
            return float4(at, 0, 1);
        }
        void ps(float4 position : SV_Position, Link link, out float4 color : SV_Target) {
            color = float4(link.inner.whole.x, link.inner.flag, link.m[1][0] * 10 + link.m[0][1],
                link.list[link.inner.whole.y - 7]);
        }",
    )
    .draw(draw)
    .expect("target0", each_pixel(|_, _| [-7.0, 1.0, 32.0, 6.0]))
    .within(CLOSE)
    .run();
}

/// The right-hand vertex has `w` 4 and the value 1; the others have `w` 1 and the value 0.
const SLANTED: &str = "struct Link { float smooth : A; noperspective float flat_on_screen : B;
    nointerpolation float first : C; float4 position : SV_Position; };
    Link vs(uint id : SV_VertexID) {
        float w = id == 1 ? 4 : 1, value = id == 1;
        Link link = { value, value, id + 7, float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1) * w };
        return link;
    }
    float4 ps(Link link) : SV_Target { return float4(link.smooth, link.flat_on_screen, link.first, link.position.w); }";

#[test]
fn interpolation_with_and_without_perspective() {
    for flags in ["", "-fvk-use-dx-position-w"] {
        let expected = each_pixel(|x, _| {
            let across = (x + 0.5) / 8.0;
            let inverse_w = across / 4.0 + (1.0 - across);
            [
                across / 4.0 / inverse_w,
                across,
                7.0,
                if flags.is_empty() {
                    inverse_w
                } else {
                    inverse_w.recip()
                },
            ]
        });
        shader(SLANTED)
            .flags(flags)
            .draw(cover())
            .expect("target0", expected)
            .within(CLOSE)
            // Only Vulkan inverts `w`.
            .as_dxil(if flags.is_empty() {
                AsDxil::Never
            } else {
                AsDxil::Run
            })
            .run();
    }
}

#[test]
fn a_sample_input_runs_the_shader_for_each_sample() {
    let source = "RWStructuredBuffer<float2> Out;
        float4 ps(sample float2 uv : TEXCOORD0, uint index : SV_SampleIndex) : SV_Target {
            if (all(uv < 0.25)) Out[index] = uv * 4;
            return index;
        }";
    let test = shader(&format!("{COVER}{source}"))
        .draw(multisampled())
        .within(CLOSE);
    test.expect("Out", SAMPLES)
        .expect("target0", each_pixel(|_, _| [1.5; 4]))
        .run();
}

#[test]
fn a_centroid_input_stays_inside_the_triangle() {
    // The triangle's right edge cuts the first column at x = 0.25, so only sample 2 is covered.
    shader(
        "struct Link { float centre : A; centroid float inside : B; };
        float4 vs(uint id : SV_VertexID, out Link link) : SV_Position {
            float2 at = id == 0 ? float2(-20, 2) : float2(0.25, id == 1 ? -20 : 20);
            link.centre = link.inside = at.x;
            return float4(at / 2 - 1, 0, 1);
        }
        float4 ps(float4 position : SV_Position, Link link, uint coverage : SV_Coverage) : SV_Target {
            return 4 * float4(link.centre, link.inside < 0.25, EvaluateAttributeCentroid(link.centre) < 0.25, coverage);
        }",
    )
    .draw(multisampled())
    .expect("target0", each_pixel(|x, _| if x == 0.0 { [0.5, 1.0, 1.0, 4.0] } else { [0.0; 4] }))
    .within(1e-3)
    .run();
}

#[test]
fn inputs_are_evaluated_elsewhere_in_the_pixel() {
    let source = "float4 ps(Varyings v) : SV_Target {
        return 4 * float4(EvaluateAttributeAtSample(v.uv, 1), EvaluateAttributeSnapped(v.uv, int2(-4, 2)));
    }";
    let expected = each_pixel(|x, y| [x + SAMPLES[1][0], y + SAMPLES[1][1], x + 0.25, y + 0.625]);
    shader(&format!("{COVER}{source}"))
        .draw(multisampled())
        .expect("target0", expected)
        .within(CLOSE)
        .run();
}

#[test]
fn derivatives() {
    let check = |derivatives: &str, expected: fn(f32, f32) -> [f32; 4]| {
        let start =
            "float2 p = v.position.xy; float plane = 3 * p.x - 5 * p.y, product = p.x * p.y;";
        let source = format!(
            "float4 ps(Varyings v) : SV_Target {{ {start} return float4({derivatives}); }}"
        );
        pixel_shader(&source)
            .expect("target0", each_pixel(expected))
            .run();
    };
    check("ddx(plane), ddy(plane), fwidth(plane), ddx(2.0)", |_, _| {
        [3.0, -5.0, 8.0, 0.0]
    });
    check("ddx_coarse(p), ddy_coarse(p)", |_, _| [1.0, 0.0, 0.0, 1.0]);
    check("ddx_fine(product), ddy_fine(product), 0, 0", |x, y| {
        [y + 0.5, x + 0.5, 0.0, 0.0]
    });
}

#[test]
fn a_derivative_is_not_moved_into_the_branch_that_uses_it() {
    pixel_shader(
        "float4 ps(Varyings v) : SV_Target {
            float slope = ddx_fine(v.position.x * v.position.x);
            [branch] if (uint(v.position.x) & 1) return slope;
            return -1;
        }",
    )
    .expect(
        "target0",
        each_pixel(|x, _| [if x % 2.0 == 1.0 { 2.0 * x } else { -1.0 }; 4]),
    )
    .run();
}

#[test]
fn discarded_pixels_write_nothing_more() {
    let kept = |x: f32, y: f32| x != 1.0 && x < 3.0 && y > 0.0;
    pixel_shader(
        "RWStructuredBuffer<uint> Count;
        void drop(float x) { for (int i = 0; i < 2; i++) if (i == 1 && int(x) == i) discard; }
        float4 ps(Varyings v) : SV_Target {
            InterlockedAdd(Count[0], 1);
            drop(v.position.x); clip(float2(3 - v.position.x, v.position.y - 1));
            InterlockedAdd(Count[1], 1);
            return 1;
        }",
    )
    .bind("Count", [0, 0])
    .expect("Count", [16, 6])
    .expect("target0", each_pixel(|x, y| [f32::from(kept(x, y)); 4]))
    .run();
}

#[test]
fn a_discarded_pixel_goes_on_as_a_helper() {
    pixel_shader(
        "float4 ps(Varyings v) : SV_Target {
            float before = IsHelperLane();
            if (uint(v.position.x) & 1) discard;
            return float4(before, ddx_fine(float(IsHelperLane())), ddx_fine(v.position.x), 1);
        }",
    )
    .vulkan("vulkan1.3")
    .expect(
        "target0",
        each_pixel(|x, _| {
            if x % 2.0 == 0.0 {
                [0.0, 1.0, 1.0, 1.0]
            } else {
                [0.0; 4]
            }
        }),
    )
    .run();
}

#[test]
fn several_targets_and_depth() {
    for (semantic, depth) in [
        ("SV_Depth", 0.125),
        ("SV_DepthLessEqual", 0.25),
        ("SV_DepthGreaterEqual", 0.75),
    ] {
        let targets = [COLOR, Format::R32_UINT, Format::R32_SINT]
            .map(|format| Texture::new(format, &[4, 4]))
            .into();
        let draw = Draw {
            targets,
            depth: Some(Texture::new(Format::D32_SFLOAT, &[4, 4])),
            ..cover()
        };
        shader(&format!(
            "{COVER}struct Output {{ int third : SV_Target2; float depth : {semantic}; float4 first : SV_Target0; }};
            Output ps(out uint second : SV_Target1) {{
                second = 2; Output o = {{ -3, {depth}, 1, 1, 1, 1 }}; return o; }}"
        ))
        .draw(draw)
        .expect("target0", [[1.0; 4]; 16])
        .expect("target1", [2; 16])
        .expect("target2", [-3; 16])
        .expect("depth", [depth; 16])
        .run();
    }
}

#[test]
fn an_early_depth_test_writes_depth_before_a_discard() {
    let draw = Draw {
        depth: Some(Texture::new(Format::D32_SFLOAT, &[4, 4])),
        ..cover()
    };
    let source =
        "[earlydepthstencil] float4 ps(Varyings v) : SV_Target { clip(v.uv.x - 0.5); return 1; }";
    shader(&format!("{COVER}{source}"))
        .draw(draw)
        .expect("depth", [0.5; 16])
        .run();
}

#[test]
fn stencil_and_coverage_outputs() {
    let draw = Draw {
        depth: Some(Texture::new(Format::S8_UINT, &[4, 4])),
        ..cover()
    };
    let source = "uint ps(Varyings v) : SV_StencilRef { return 10 + uint(v.position.x); }";
    shader(&format!("{COVER}{source}"))
        .draw(draw)
        .expect("depth", each_pixel(|x, _| 10 + x as u8))
        .run();

    let source = "float4 ps(Varyings v, out uint mask : SV_Coverage) : SV_Target {
        mask = (1u << uint(v.position.x)) - 1; return 4; }";
    shader(&format!("{COVER}{source}"))
        .draw(multisampled())
        .expect("target0", each_pixel(|x, _| [x; 4]))
        .run();
}

#[test]
fn vertex_instance_and_primitive_numbers() {
    let source = "float4 vs(uint vertex : SV_VertexID, uint instance : SV_InstanceID,
        out nointerpolation uint2 ids : IDS,
            [[vk::builtin(\"PointSize\")]] out float size : PSIZE) : SV_Position {
        ids = uint2(vertex, instance); size = 1;
        return float4((ids % 4 + 0.5) / 2 - 1, 0, 1);
    }
    float4 ps(nointerpolation uint2 ids : IDS, uint primitive : SV_PrimitiveID) : SV_Target {
        return float4(ids, primitive, 1); }";
    let draw = Draw {
        topology: PrimitiveTopology::POINT_LIST,
        vertices: 4..8,
        instances: 8..12,
        ..cover()
    };
    let test = shader(source).draw(draw);
    test.clone()
        .expect("target0", each_pixel(|x, y| [x + 4.0, y + 8.0, x, 1.0]))
        // Only Vulkan counts from the first vertex and instance.
        .as_dxil(AsDxil::Never)
        .run();
    let from_zero =
        test.flags("-fvk-support-nonzero-base-vertex -fvk-support-nonzero-base-instance");
    from_zero
        .expect("target0", each_pixel(|x, y| [x, y, x, 1.0]))
        // DXIL can't give the size that Vulkan needs for a point.
        .as_dxil(AsDxil::Validated)
        .run();
}

#[test]
fn the_facing_flips_with_the_y_axis() {
    let source = "float4 ps(Varyings v, bool front : SV_IsFrontFace) : SV_Target {
        return float4(front, v.uv.y * 4, 0, 0); }";
    let facing = |front: f32, flipped: bool| {
        each_pixel(|_, y| values![front, if flipped { 3.5 - y } else { y + 0.5 }, PAD, PAD])
    };
    pixel_shader(source)
        .expect("target0", facing(1.0, false))
        .within(CLOSE)
        .run();
    // The flag is for vertex shaders alone.
    let flipped = COVER.replace("0.5, 1)", "0.5, 1) * float4(1, -1, 1, 1)");
    shader(&format!("{flipped}{source}"))
        .draw(cover())
        .expect("target0", facing(0.0, true))
        .within(CLOSE)
        .run();
}

#[test]
fn clip_distances_are_packed_in_the_order_of_their_indices() {
    let distances = |x: f32, y: f32| {
        if (1.0..3.0).contains(&x) && y < 2.0 {
            [x - 0.5, 2.5 - x, 1.5 - y, 7.0]
        } else {
            [0.0; 4]
        }
    };
    shader(
        "struct Link { float bottom : SV_ClipDistance1; float2 sides : SV_ClipDistance0;
            float cull : SV_CullDistance; float4 position : SV_Position; };
        Link vs(uint id : SV_VertexID) {
            float2 at = float2(id & 2, id << 1 & 2) * 4;
            Link link = { 2 - at.y, at.x - 1, 3 - at.x, 7, float4(at / 2 - 1, 0, 1) };
            return link;
        }
        float4 ps(Link link) : SV_Target { return float4(link.sides, link.bottom, link.cull); }",
    )
    .draw(cover())
    .expect("target0", each_pixel(distances))
    .within(CLOSE)
    .run();
}

#[test]
fn a_vertex_shader_chooses_the_layer_and_the_viewport() {
    let target = Texture::new(COLOR, &[4, 4]).layers(2);
    let expected = target.map(|texel| {
        if texel.z == 1 && texel.x < 2 {
            [0.0; 4]
        } else {
            [texel.z as f32, texel.z as f32, 1.0, 1.0]
        }
    });
    shader(
        "struct Link { float4 position : SV_Position; uint layer : SV_RenderTargetArrayIndex;
            uint viewport : SV_ViewportArrayIndex; };
        Link vs(uint id : SV_VertexID, uint instance : SV_InstanceID) {
            Link link = { float2(id & 2, id << 1 & 2) * 2 - 1, 0, 1, instance, instance };
            return link;
        }
        float4 ps(Link link) : SV_Target { return float4(link.layer, link.viewport, 1, 1); }",
    )
    .draw(Draw {
        targets: vec![target],
        instances: 0..2,
        ..cover()
    })
    .expect("target0", expected)
    .run();
}

#[test]
fn each_view_has_its_id() {
    let target = Texture::new(COLOR, &[4, 4]).layers(2);
    let expected = target.map(|texel| [texel.z as f32 + 1.0; 4]);
    shader(&format!(
        "{COVER}float4 ps(uint view : SV_ViewID) : SV_Target {{ return view + 1; }}"
    ))
    .vulkan("vulkan1.1")
    .draw(Draw {
        targets: vec![target],
        view_mask: 0b11,
        ..cover()
    })
    .expect("target0", expected)
    // dxil-spirv takes the view from its host, which isn't there.
    .as_dxil(AsDxil::Validated)
    .run();
}
