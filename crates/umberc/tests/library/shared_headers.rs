//! A compiler checks a long header once for many shaders, and nothing in a report shows that.

use umber::{Compiler, Job, MemoryFiles, Report};

use crate::{job, succeeded};

/// It has each kind of declaration whose effect outlasts it, before and among enough to be shared.
fn header() -> String {
    let filler = |name| {
        let function = |n| format!("float {name}{n}(float x) {{ return x * {n} + SCALE; }}\n");
        String::from_iter((0..250).map(function))
    };
    let (early, late) = (filler("early"), filler("late"));
    format!(
        r#"#define CUT(v) float2 cut = v
        cbuffer Frame {{ float4x3 view; float time; }};
        float4 loose;
        static float counter = time * 2;
        namespace n {{ struct Light {{ float3 at; float power() {{ return at.x; }} }}; }}
        template <typename T> T twice(T x) {{ return x + x; }}
        float pick(int x) {{ return 1; }}
        float defined_later(float x);
        float warns(float3 v) {{ CUT(v); static float kept = 3; return cut.x + kept++; }}
        void leaves(out float x) {{}}
        const const static int REPEATED = 1;
        #pragma pack_matrix(PACKING)
        StructuredBuffer<float2x3> matrices;
        {early}
        [[vk::binding(7)]] Texture2D image;
        #define SIGNATURE "CBV(b0), CBV(b1), SRV(t0), DescriptorTable(SRV(t1, numDescriptors=9))"
        {late}"#
    )
}

const SHADER: &str = r#"
#include "header.h"
float pick(float x) { return 2; }
float defined_later(float x) { const const float2 cut = loose; return x * cut.y; }
float4x2 own;
float4 main(float3 v : V) : SV_Target {
    n::Light light = { v };
    return twice(pick(v.x)) + warns(v) + light.power() + counter + early9(v.y) + late249(v.z)
        + defined_later(view[1].y) + matrices[0][1].x + image[uint2(1, 2)] + own[3].x + LAST;
}"#;

fn jobs() -> Vec<(bool, Job)> {
    let usual = "-DSCALE=1 -DPACKING=row_major";
    let variants = [
        (true, format!("{usual} -DLAST=1")),
        (true, format!("{usual} -DLAST=2")),
        (true, format!("{usual} -DUNUSED=time -DLAST=time")),
        (false, format!("{usual} -DLAST=tmie")),
        (false, format!("{usual} -DLAST=1 -WX")),
        (true, format!("{usual} -DLAST=1 -Wno-conversion")),
        (true, format!("{usual} -DLAST=1 -Zpr")),
        (true, format!("{usual} -DLAST=1 -Zi")),
        (true, "-DSCALE=2 -DPACKING=row_major -DLAST=1".into()),
        (true, "-DSCALE=1 -DPACKING=column_major -DLAST=1".into()),
        (true, format!("{usual} -DLAST=3")),
    ];
    // Each has the header at another line, which the messages tell.
    let make = |(line, (succeeds, options)): (usize, (bool, String))| {
        let job = job("a.ps.hlsl", &options).with_reflection();
        (succeeds, job.with_source("\n".repeat(line) + SHADER))
    };
    variants.into_iter().enumerate().map(make).collect()
}

#[track_caller]
fn assert_same(shared: &Report, alone: &Report) {
    assert_eq!(shared.messages(), alone.messages());
    assert_eq!(shared.module(), alone.module());
    assert_eq!(shared.reflection(), alone.reflection());
}

#[test]
fn each_report_is_as_if_alone() {
    let files = MemoryFiles::from_iter([("header.h", header())]);
    let compiler = Compiler::new();
    for (succeeds, job) in jobs() {
        let alone = Compiler::new().run_with_files(&job, &files);
        assert_eq!(alone.succeeded(), succeeds, "{}", alone.messages());
        assert_same(&compiler.run_with_files(&job, &files), &alone);
    }
}

#[test]
fn a_message_of_the_target_has_its_place() {
    let files = MemoryFiles::from_iter([("header.h", header())]);
    let compiler = Compiler::new();
    let run = |compiler: &Compiler, last: &str| {
        let options =
            "-T ps_6_0 -DSCALE=1 -DPACKING=row_major -rootsig-define SIGNATURE -Fo a a.hlsl";
        let job = Job::from_dxc_args(options.split(' ').chain(["-D", last])).unwrap();
        let source = format!("RWBuffer<float> uncovered;\n{SHADER}");
        compiler.run_with_files(&job.with_source(source).with_reflection(), &files)
    };
    for last in ["LAST=1", "LAST=2", "LAST=3"] {
        assert_same(
            &succeeded(run(&compiler, last)),
            &run(&Compiler::new(), last),
        );
    }
    let report = run(&compiler, "LAST=uncovered[0]");
    assert!(!report.succeeded() && report.messages().contains("a.hlsl:1:"));
    assert_same(&report, &run(&Compiler::new(), "LAST=uncovered[0]"));
}

#[test]
fn a_patch_function_in_the_header_follows_each_shaders_partitioning() {
    let patch =
        "struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
        float3 raw;
        Patch patch() {
            float3 edges; float inside, unrounded;
            ProcessTriTessFactorsMax(raw, 1, edges, inside, unrounded);
            Patch result = { edges, inside };
            return result;
        }";
    let files = MemoryFiles::from_iter([("header.h", format!("{patch}\n{}", header()))]);
    let compiler = Compiler::new();
    for partitioning in ["integer", "fractional_even", "fractional_odd"] {
        let job = job("a.hlsl", "-T hs_6_0 -DSCALE=1 -DPACKING=row_major").with_source(format!(
            r#"#include "header.h"
            [domain("tri")] [partitioning("{partitioning}")] [outputtopology("point")]
            [patchconstantfunc("patch")] [outputcontrolpoints(1)]
            float main(InputPatch<float, 1> points : P, uint id : SV_OutputControlPointID) : P {{
                return points[id];
            }}"#
        ));
        let alone = succeeded(Compiler::new().run_with_files(&job, &files));
        assert_same(&compiler.run_with_files(&job, &files), &alone);
    }
}
