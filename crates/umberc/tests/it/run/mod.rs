//! Shaders compiled by the `umber` binary and run on lavapipe, optimized and not.
//!
//! Each expected value is worked out here, in Rust or in the test's text; none is copied from umber's
//! output. Set `UMBER_TEST_DXC` to another `dxc` to check the expectations against that compiler.

mod aggregates;
mod atomics;
mod buffers;
mod constexpr;
mod control_flow;
mod functions;
mod generated;
mod glsl;
mod intrinsics;
mod language;
mod language_corners;
mod layouts;
mod matrices;
mod operators;
mod optimizer;
mod pitfalls;
mod pixels;
mod random;
mod rays;
mod rewrites;
mod stages;
mod table;
mod textures;
mod vulkan;
mod waves;

use umber_testkit::{Draw, IntoValues, Stage, Test, Value};

/// Four bytes that a layout skips.
const PAD: Value = Value::Any(4);

/// `put(x)` appends the lanes of `x` to the output, as they are stored.
const PUT: &str = "\
RWStructuredBuffer<uint> Printed;
static uint printedCount = 0;
static bool isPrinter = true;
void put(uint x) { if (isPrinter) Printed[printedCount++] = x; }
void put(int x) { put(asuint(x)); }
void put(float x) { put(asuint(x)); }
void put(bool x) { put(x ? 1u : 0u); }
#define PUT(T) void put(T##2 v) { put(v.x); put(v.y); } void put(T##3 v) { put(v.xy); put(v.z); } \
void put(T##4 v) { put(v.xyz); put(v.w); }
PUT(uint) PUT(int) PUT(float) PUT(bool)
";

/// A vertex shader whose triangle covers the target; `uv` runs from 0 to 1 across it.
const COVER: &str = "\
struct Varyings { float2 uv : TEXCOORD0; float4 position : SV_Position; };
Varyings vs(uint id : SV_VertexID) {
    Varyings v;
    v.uv = float2(id & 2, id << 1 & 2);
    v.position = float4(v.uv * 2 - 1, 0.5, 1);
    return v;
}
";

fn shader(source: &str) -> Test {
    Test::new(env!("CARGO_BIN_EXE_umber"), source)
}

/// One group of the compute shader `main`.
fn compute(source: &str) -> Test {
    shader(source).dispatch("main", [1, 1, 1])
}

/// Runs `void test()` on one thread, and expects what it must `put`. `N(x)` is `x`, but comes from a
/// buffer so that the compiler cannot know it.
fn printing(source: &str, expected: impl IntoValues) -> Test {
    let hide = "#ifndef N\nStructuredBuffer<int> Zero;\n#define N(x) (Zero[0] + (x))\n#endif";
    let main = "[numthreads(1, 1, 1)] void main() { test(); }";
    let test = compute(&format!("{PUT}{hide}\n{source}\n{main}"));
    test.bind("Zero", [0]).expect("Printed", expected)
}

/// Runs a [`printing`] test as it is, and again with each `N(x)` a constant that can be folded.
#[track_caller]
fn run_hidden_and_folded(test: Test) {
    test.clone().run();
    test.flags("-DN(x)=(int(0)+(x))").run();
}

#[track_caller]
fn check(source: &str, expected: impl IntoValues) {
    run_hidden_and_folded(printing(source, expected));
}

fn cover() -> Draw {
    Draw::new(&[Stage::Vertex, Stage::Pixel])
}

/// Runs the pixel shader `ps`, which may take `Varyings`, on each pixel of a 4 by 4 target.
fn pixel_shader(source: &str) -> Test {
    shader(&format!("{COVER}{source}")).draw(cover())
}

/// A value for each pixel of a 4 by 4 target, from its column and row.
fn each_pixel<V: IntoValues>(value: impl Fn(f32, f32) -> V) -> Vec<Value> {
    cover().targets[0].map(|texel| value(texel.x as f32, texel.y as f32))
}
