//! Programs in which a tempting shortcut gives a wrong value and no message.

use umber_testkit::{AsDxil, Format, Resource, Sampler, Texture, values};

use super::{check, each_pixel, pixel_shader, printing, run_hidden_and_folded};

#[test]
fn the_usual_guards_against_a_nan_work() {
    let source = "StructuredBuffer<float> In;
        void test() {
            float nan = In[0];
            put(min(max(nan, 0), 1)); put(max(min(nan, 5), 2)); put(min(max(nan, 2), 5)); put(saturate(nan));
            put(isnan(nan * 2)); put(nan != nan); put(bool(nan));
        }";
    printing(source, values![0.0, 5.0, 2.0, 0.0, true, true, true])
        .bind("In", [f32::NAN])
        .run();
}

#[test]
fn a_long_value_is_read_before_its_source_changes() {
    let source = "struct S { int list[40]; }; RWStructuredBuffer<S> B; groupshared S G;
        int spoil(S s, int i) { B[0].list[i] = -1; return s.list[i]; }
        void test() {
            int i = N(3);
            S old = B[0]; B[0] = B[1]; B[1] = old; put(B[0].list[i]); put(B[1].list[i]);
            G = B[0]; S copy = G; G.list[i] = 7; put(copy.list[i]);
            put(spoil(B[0], i));
            for (int k = 0; k < i; k++) { S before = copy; copy.list[k + 1] = 100 + k; put(before.list[k + 1]); }
        }";
    let test = printing(source, [43, 3, 43, 43, 41, 42, 43]);
    run_hidden_and_folded(test.bind("B", (0..80).collect::<Vec<i32>>()));
}

#[test]
fn a_place_is_worked_out_once() {
    let source = "struct S { int2 v; int grow() { return v.y += 10; } };
        RWStructuredBuffer<S> B; RWBuffer<int4> Texels; groupshared S G[2];
        void twice(inout int x) { x *= 2; }
        void test() {
            int i = N(0);
            put(B[i++].grow()); B[i++].v.yx += int2(100, 200); put(i);
            Texels[--i].zx *= 3; twice(Texels[--i].w); put(i);
            G[1] = B[1]; G[++i].grow(); put(G[1].v); put(i);
        }";
    let test = printing(source, [12, 2, 0, 203, 114, 1]).bind("B", [1, 2, 3, 4]);
    let texels = Resource::Texels(Format::R32G32B32A32_SINT, values![1, 2, 3, 4, 5, 6, 7, 8]);
    let test = test
        .bind("Texels", texels)
        .expect("Texels", [1, 2, 3, 8, 15, 6, 21, 8]);
    run_hidden_and_folded(test.expect("B", [1, 12, 203, 104]));
}

#[test]
fn a_value_may_be_made_from_its_own_old_parts() {
    let source = "struct Pair { int a[2]; }; RWStructuredBuffer<float2x2> M;
        Pair flip(Pair p) { Pair q; q.a[0] = p.a[1]; q.a[1] = p.a[0]; return q; }
        int spell(int a, int b, int c) { return 100 * a + 10 * b + c; }
        void test() {
            int i = N(1); Pair p = { i, 2 };
            p = flip(p); put(p.a[i]);
            M[0] = transpose(M[0]); M[0]._m00_m11 = M[0]._m11_m00; M[0][i] = M[0][i].yx;
            put(spell(i, ++i, i++)); put(int3(i, i *= 2, i));
        }";
    let test = printing(source, [1, 122, 3, 6, 6]).bind("M", [1.0, 2.0, 3.0, 4.0]);
    run_hidden_and_folded(test.expect("M", [4.0, 1.0, 2.0, 3.0]));
}

#[test]
fn conversions_in_a_row_each_take_effect() {
    let source = "void test() {
        int i = N(-3); uint big = N(0xfffffff0u); float f = N(3e9f);
        put(float(uint(i))); put(uint(f));
        put(uint(uint64_t(i) >> 40)); put(uint(int64_t(big) >> 28)); put(int(uint16_t(i))); put(int(int16_t(big)));
        put(int(bool(i & 4))); put(float(int(N(2.75f)))); put(int(int16_t(N(1)) << N(20)));
        i *= 0.5; put(i); big /= -1; put(big); put(i % N(4)); put((i - 4) / 4);
    }";
    let expected = values![
        4_294_967_296.0,
        3_000_000_000u32,
        0xff_ffff,
        15,
        65_533,
        -16,
        1,
        2.0
    ];
    let expected = values![expected, 16, -1, 0, -1, -1];
    run_hidden_and_folded(printing(source, expected).flags("-enable-16bit-types"));
}

#[test]
fn bit_fields_wrap_without_touching_their_neighbours() {
    let source = "struct Bits { uint a : 3; uint b : 5; int c : 4; int d : 28; }; RWStructuredBuffer<Bits> B;
        void test() {
            Bits bits = { N(15), 2, 7, -1 };
            put(++bits.a); put(bits.b = 33); put(++bits.c); put(bits.c < 0); put(bits.d);
            B[0] = bits; B[0].a--; B[0].c >>= 1;
        }";
    run_hidden_and_folded(
        printing(source, [0, 1, -8, 1, -1])
            .bind("B", [0, 0])
            .expect("B", [0xc0f, 0xfff_ffff]),
    );
}

#[test]
fn a_choice_between_resources_follows_its_condition() {
    let source = "RWStructuredBuffer<int> A, B;
        void test() {
            RWStructuredBuffer<int> from = A, to = B;
            for (int i = 0; i < N(3); i++) {
                to[to.IncrementCounter()] = from[0] + 1;
                RWStructuredBuffer<int> spare = from; from = to; to = spare;
            }
            put(from[0]);
        }";
    let test = printing(source, [6]).bind("A", [5, 0]).bind("B", [0, 0]);
    let test = test.bind("counter.var.A", [0]).bind("counter.var.B", [0]);
    run_hidden_and_folded(test.expect("A", [7, 0]).expect("B", [6, 8]));
}

#[test]
fn a_choice_between_textures_keeps_its_derivatives() {
    let mips = |base: f32| {
        Texture::new(Format::R32_SFLOAT, &[8, 8])
            .mips(3)
            .fill(|texel| base + texel.mip as f32)
    };
    pixel_shader(
        "Texture2D<float> A, B; SamplerState S;
        float4 ps(Varyings v) : SV_Target {
            Texture2D<float> chosen = A;
            if (uint(v.position.x) & 1) chosen = B;
            return chosen.Sample(S, v.uv);
        }",
    )
    .bind("A", mips(10.0))
    .bind("B", mips(20.0))
    .bind("S", Sampler::NEAREST)
    .expect("target0", each_pixel(|x, _| [11.0 + 10.0 * (x % 2.0); 4]))
    .run();
}

#[test]
fn a_local_shadows_only_from_its_declaration_on() {
    check(
        "static int x = 1;
        int bump() { return ++x; }
        void test() {
            int sum = x + bump() + x;
            for (int i = 0; i < N(2); i++) { sum += x; int x = 100; sum += x; }
            switch (bump()) { case 3: put(sum); break; default: put(x); }
            int2 pair = bump(); put(pair); put(mul(bump(), int2(1, 10))); put(max(bump(), int2(0, 0)));
        }",
        [209, 4, 4, 5, 50, 6, 6],
    );
}

/// As in DXC, constant offsets each name a texel, and offsets that vary each move one gather.
#[test]
fn a_gather_takes_an_offset_for_each_texel() {
    let source = "Texture2D<float> T; SamplerState S;
        void test() {
            put(T.GatherRed(S, 0.5, int2(0, 0), int2(1, 0), int2(-2, 1), int2(2, -3)));
            put(T.GatherRed(S, 0.5, int2(0, 0), int2(N(1), 0), int2(-2, 1), int2(2, -3)));
        }";
    let picture =
        Texture::new(Format::R32_SFLOAT, &[8, 8]).fill(|texel| (texel.x + 10 * texel.y) as f32);
    let test = printing(source, [[33.0, 34.0, 41.0, 5.0], [43.0, 45.0, 42.0, 5.0]]);
    test.bind("T", picture)
        .bind("S", Sampler::NEAREST)
        // In DXC's DXIL, constant offsets also move one gather each.
        .as_dxil(AsDxil::Validated)
        .run();
}
