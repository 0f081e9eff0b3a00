//! GLSL, with what only OpenGL has, and `--robust`.

use umber_testkit::{AsDxil, Format, IntoValues, Test, Texture};

use super::{cover, each_pixel};

fn program(stages: &[(&str, &str)]) -> Test {
    Test::glsl(env!("CARGO_BIN_EXE_umber"), stages)
}

/// Runs `void test()`, which must `put` these. `zero` comes from a buffer, so the compiler can't know it.
fn printing(version: &str, source: &str, expected: impl IntoValues) -> Test {
    let source = format!(
        "#version {version}
        layout(local_size_x = 1) in;
        layout(std430) buffer Out {{ float values[]; }} printed;
        layout(std430) buffer In {{ int number; }} hidden;
        int count = 0, zero;
        void put(float x) {{ printed.values[count++] = x; }}
        void put(int x) {{ put(float(x)); }}
        void put(uint x) {{ put(float(x)); }}
        void put(bool x) {{ put(float(x)); }}
        void put(vec2 v) {{ put(v.x); put(v.y); }}
        {source}
        void main() {{ zero = hidden.number; test(); }}"
    );
    let test = program(&[("comp", &source)]).dispatch("main", [1, 1, 1]);
    test.bind("hidden", [0])
        .expect("printed", expected)
        .within(1e-5)
}

#[test]
fn matrices_and_built_ins_are_the_same_folded_or_not() {
    let source = "void test() {
        mat2 m = mat2(vec3(1 + ZERO, 2, 3), 4);
        put(inverse(m)[0]); put(inverse(m)[1]); put(vec2(1, 2) * m); put(m * vec2(1, 2));
        put(mat3(m)[2].yz); put(outerProduct(vec2(1, 2), m[1])[1]); put(m == mat2(1, 2, 3, 4));
        put(ldexp(1.5, 3 + ZERO)); put(mod(-1.0 + ZERO, 3.0)); put(asinh(sinh(0.5 + ZERO)));
        uint borrow; put(usubBorrow(1u + ZERO, 2u, borrow) >> 28); put(borrow);
    }";
    let expected = [
        -2.0, 1.0, 1.5, -0.5, 5.0, 11.0, 7.0, 10.0, 0.0, 1.0, 4.0, 8.0, 1.0, 12.0, 2.0, 0.5, 15.0,
        1.0f32,
    ];
    for zero in ["-DZERO=0", "-DZERO=zero"] {
        printing("450", source, expected).flags(zero).run();
    }
}

#[test]
fn a_struct_in_a_row_major_block_is_read_and_copied_by_rows() {
    let source = "struct Pose { mat2 turn; };
        layout(std430, row_major) buffer Poses { Pose first, second; } poses;
        void test() { Pose copy = poses.first; put(copy.turn[0]); poses.second = Pose(mat2(5, 6, 7, 8)); }";
    let test = printing("450", source, [1.0, 3.0f32])
        .bind("poses", [1.0, 2.0, 3.0, 4.0, 0.0, 0.0, 0.0, 0.0f32]);
    test.expect("poses", [1.0, 2.0, 3.0, 4.0, 5.0, 7.0, 6.0, 8.0f32])
        .run();
}

#[test]
fn atomic_counters_are_words_of_a_buffer() {
    let source = "layout(binding = 5, offset = 4) uniform atomic_uint hits[2];
        uint bump(atomic_uint counter) { return atomicCounterIncrement(counter); }
        void test() { put(bump(hits[1])); put(atomicCounterDecrement(hits[0])); put(atomicCounter(hits[1])); }";
    let test =
        printing("310 es", source, [30.0, 19.0, 31.0f32]).bind("gl_AtomicCounters5", [10, 20, 30]);
    test.expect("gl_AtomicCounters5", [10, 19, 31]).run();
}

#[test]
fn robust_code_clamps_indices_and_starts_at_zero() {
    let source = "layout(std430) buffer Table { float rows[]; } table;
        shared float common_part[3];
        void fill(out float x) {}
        void test() {
            float near[2] = float[2](1.0, 2.0), unwritten, filled = 9.0;
            fill(filled);
            put(near[zero + 7]); put(near[zero - 7]); put(table.rows[zero + 100]);
            put(unwritten); put(filled); put(common_part[zero + 2]);
        }";
    printing("310 es", source, [2.0, 1.0, 6.0, 0.0, 0.0, 0.0f32])
        .bind("table", [4.0, 5.0, 6.0f32])
        .flags("--robust")
        .run();
}

#[test]
fn the_left_of_an_assignment_and_earlier_arguments_come_first() {
    let source = "layout(std430) buffer Sums { int sums[]; } total;
        int next(inout int i) { return ++i; }
        void test() {
            int a[4] = int[4](10, 20, 30, 40), i = zero;
            a[i] = next(i); a[i++] += i; a[i] = a[++i];
            for (int n = 0; n < 4; n++) put(a[n]);
            i = zero; atomicAdd(total.sums[i], next(i));
        }";
    let test = printing("450", source, [1.0, 22.0, 40.0, 40.0f32]).bind("total", [0, 0]);
    test.expect("total", [1, 0]).run();
}

#[test]
fn numbers_that_are_only_stored_are_rounded_and_extended() {
    let source = "#extension GL_EXT_shader_16bit_storage : require
        #extension GL_EXT_shader_8bit_storage : require
        layout(std430) buffer Narrow { f16vec2 h; i8vec2 s; uint16_t u; } narrow;
        void test() {
            put(vec2(narrow.h).yx); put(int(narrow.s.x)); put(uint(narrow.u));
            narrow.h = f16vec2(vec2(zero + 2049, 0.5));
            narrow.s = i8vec2(ivec2(zero + 257, -2)); narrow.u = uint16_t(7u);
        }";
    let test = printing("450", source, [-2.0, 1.0, -1.0, 65535.0f32]).vulkan("vulkan1.2");
    let test = test.bind("narrow", [0xc000_3c00_u32, 0xffff_00ff]);
    test.expect("narrow", [0x3800_6800_u32, 0x0007_fe01])
        // DXIL has no 8-bit integers.
        .as_dxil(AsDxil::Never)
        .run();
}

#[test]
fn a_linked_es1_pair_draws() {
    let vertex = "attribute vec2 corner; uniform mediump float gain; uniform float depth;
        varying float shade; varying vec2 uv;
        void main() { uv = corner * 0.5 + 0.5; shade = gain; gl_Position = vec4(corner, depth, 1.0); }";
    let fragment = "precision mediump float;
        struct Light { float power; sampler2D shadow; };
        uniform Light lights[2]; uniform float gain;
        varying vec2 uv; varying float shade;
        float lit(Light light) { return light.power * texture2D(light.shadow, uv).r; }
        void main() {
            float sum = 0.0;
            for (int i = 0; i < 2; i++) sum += lit(lights[i]);
            gl_FragColor = vec4(uv, sum, shade + gain);
        }";
    let flat = |value: f32| Texture::new(Format::R32_SFLOAT, &[1, 1]).fill(move |_| value);
    let draw = cover().attribute(
        Format::R32G32_SFLOAT,
        [[-1.0f32, -1.0], [3.0, -1.0], [-1.0, 3.0]],
    );
    program(&[("vert", vertex), ("frag", fragment)])
        .flags("--webgl=1")
        .draw(draw)
        .bind(
            "gl_DefaultUniforms",
            [
                2.0, 0.5, 0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 100.0, 0.0, 0.0, 0.0f32,
            ],
        )
        .bind("lights[0].shadow", flat(0.5))
        .bind("lights[1].shadow", flat(0.25))
        .expect(
            "target0",
            each_pixel(|x, y| [(x + 0.5) / 4.0, (y + 0.5) / 4.0, 30.0, 4.0]),
        )
        .within(1e-2)
        .run();
}
