//! `umber run` on pixel shaders and textures, checked pixel by pixel.

use std::io::Cursor;

use expect_test::expect;
use png::{BitDepth, ColorType};

use super::{Folder, running};

/// A black and a white texel, above a red and a blue one.
const TEXELS: [u8; 12] = [0, 0, 0, 255, 255, 255, 255, 0, 0, 0, 0, 255];

fn png([width, height]: [u32; 2], color: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == ColorType::Indexed {
        encoder.set_palette(&TEXELS);
    }
    encoder
        .write_header()
        .unwrap()
        .write_image_data(data)
        .unwrap();
    file
}

fn folder_with_texture(name: &str, source: &str) -> Folder {
    let folder = Folder::with(&[(name, source)]);
    folder.write(
        "in.png",
        png([2, 2], ColorType::Rgb, BitDepth::Eight, &TEXELS),
    );
    folder
}

/// `expected` has the rows of `out.png` between slashes, and each pixel as RGBA in hexadecimal.
#[track_caller]
fn check(folder: &Folder, arguments: &str, expected: &str) {
    assert_eq!(folder.run(&format!("run {arguments}")), "");
    let mut reader = png::Decoder::new(Cursor::new(folder.read("out.png")))
        .read_info()
        .unwrap();
    let mut data = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut data).unwrap();
    let pixel = |rgba: &[u8]| format!("{:08x}", u32::from_be_bytes(rgba.try_into().unwrap()));
    let row = |row: &[u8]| row.chunks(4).map(pixel).collect::<Vec<_>>().join(" ");
    assert_eq!(
        data.chunks(frame.line_size)
            .map(row)
            .collect::<Vec<_>>()
            .join(" / "),
        expected
    );
}

#[test]
fn a_picture_of_odd_size_has_positions_derivatives_and_discards() {
    let source = "float4 main(float4 p : SV_Position, float2 uv : TEXCOORD) : SV_Target {
        float slope = ddx(uv.x);
        if (all(p.xy == 1.5)) discard;
        return float4(floor(p.xy) / 255, slope, 2);
    }";
    let expected =
        "000055ff 010055ff 020055ff / 000155ff 00000000 020155ff / 000255ff 010255ff 020255ff";
    check(
        &Folder::with(&[("a.hlsl", source)]),
        "a.hlsl --size 3x3 -o out.png",
        expected,
    );
}

#[test]
fn a_texture_is_filtered_and_has_smaller_levels() {
    let source = "Texture2D Map; SamplerState Taps;
        float4 main(float2 uv : TEXCOORD) : SV_Target { return Map.Sample(Taps, uv); }";
    let folder = folder_with_texture("a.hlsl", source);
    let draw = "a.hlsl --bind Map=@in.png -o out.png --size";
    check(
        &folder,
        &format!("{draw} 2x2"),
        "000000ff ffffffff / ff0000ff 0000ffff",
    );
    check(&folder, &format!("{draw} 1x1"), "804080ff");
    let stretched = "000000ff 404040ff bfbfbfff ffffffff / ff0000ff bf0040ff 4000bfff 0000ffff";
    check(
        &folder,
        &format!("{draw} 4x2 --bind Taps=sampler:clamp"),
        stretched,
    );
    let blocks = "000000ff 000000ff ffffffff ffffffff / ff0000ff ff0000ff 0000ffff 0000ffff";
    check(
        &folder,
        &format!("{draw} 4x2 --bind Taps=sampler:nearest"),
        blocks,
    );
}

#[test]
fn a_glsl_sampler_takes_both_texels_and_options() {
    let source = "#version 450
        layout(binding = 0) uniform sampler2D noise;
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 color;
        void main() { color = texture(noise, uv + vec2(0.5, 0)); }";
    let folder = folder_with_texture("a.frag", source);
    let draw = "a.frag --bind noise=@in.png -o out.png --size 2x2";
    check(&folder, draw, "ffffffff 000000ff / 0000ffff ff0000ff");
    check(
        &folder,
        &format!("{draw} --bind noise=sampler:border"),
        "ffffffff 00000000 / 0000ffff 00000000",
    );
}

#[test]
fn each_kind_of_png_is_read_and_a_storage_image_is_saved() {
    let source = "Texture2D In; RWTexture2D<float4> Out;
        [numthreads(2, 1, 1)] void main(uint2 at : SV_DispatchThreadID) { Out[at] = In[at]; }";
    let folder = Folder::with(&[("a.hlsl", source)]);
    let kinds: [(_, _, &[u8], _); 4] = [
        (
            ColorType::Grayscale,
            BitDepth::One,
            &[0x40],
            "000000ff ffffffff",
        ),
        (
            ColorType::Grayscale,
            BitDepth::Sixteen,
            &[0x20, 0x20, 0xff, 0xff],
            "202020ff ffffffff",
        ),
        (
            ColorType::GrayscaleAlpha,
            BitDepth::Eight,
            &[1, 2, 3, 4],
            "01010102 03030304",
        ),
        (
            ColorType::Indexed,
            BitDepth::Four,
            &[0x23],
            "ff0000ff 0000ffff",
        ),
    ];
    for (color, depth, data, expected) in kinds {
        folder.write("in.png", png([2, 1], color, depth, data));
        check(
            &folder,
            "a.hlsl --bind In=@in.png --bind Out=zeros:2x1 --save Out=out.png",
            expected,
        );
    }
    folder.write("in.png", &folder.read("in.png")[..40]);
    let text = folder.run("run a.hlsl --bind In=@in.png");
    assert!(
        text.starts_with("error: can't bind `In`: the PNG can't be read"),
        "{text}"
    );
}

#[test]
fn cubes_layers_and_volumes_are_given_as_numbers() {
    let source = "TextureCube<float> Cube; Texture2DArray<float> Layers; Texture3D<float> Volume;
        SamplerState Taps; RWBuffer<float3> Out;
        [numthreads(1, 1, 1)] void main() {
            Out[0] = float3(Cube.SampleLevel(Taps, float3(0, -1, 0), 0), Layers.Load(int4(0, 0, 1, 1)),
                Volume.Load(int4(0, 0, 0, 1)));
        }";
    let options = "--bind Cube=1x1:f32:1,2,3,4,5,6 --bind Layers=2x1x2:f32:0,0,10,20 \
        --bind Volume=1x1x2:f32:6,8 --bind Out=zeros:12 --print Out:f32";
    running::check(source, options, expect!["4 15 7\n"]);
}

#[test]
fn a_fault_names_its_pixel() {
    let source =
        "float4 main(float4 p : SV_Position) : SV_Target { return 1 / int(p.x + p.y - 45); }";
    let text = Folder::with(&[("a.hlsl", source)]).run("run a.hlsl --size 41x5");
    assert!(
        text.contains("integer division by zero, in pixel (40, 4)"),
        "{text}"
    );
}
