//! What `--robust` does, and the built-ins of GLSL that only SPIR-V has instructions for, on the VM.

use super::Folder;

/// Runs the source's tests, which must all pass.
#[track_caller]
fn check(file: &str, source: &str) {
    let report = Folder::with(&[(file, source)]).run(&format!("test {file}"));
    assert!(
        report.contains("1 passed") && !report.contains("exit"),
        "{report}"
    );
}

#[test]
fn robust_hlsl_clamps_indices_and_starts_at_zero() {
    let source = "groupshared int common[3]; static int never[2];
        void fill(out int x) {}
        int falls(int x) { if (x > 9) return 1; }
        [numthreads(1, 1, 1)] void main() {
            int near[2] = { 1, 2 }, unwritten, filled = 9, far = 7;
            int3 lanes = int3(7, 8, 9);
            fill(filled);
            assert(near[far] == 2 && near[-far] == 1 && lanes[far] == 9);
            assert(unwritten == 0 && filled == 0 && common[far] == 0 && never[far] == 0 && falls(far) == 0);
            switch (far) { case 0: int skipped = 5; case 7: assert(skipped == 0); }
        }";
    let folder = Folder::with(&[("a.hlsl", source)]);
    assert_eq!(folder.run("run a.hlsl --robust -Wno-return-type"), "");
    let unguarded = folder.run("run a.hlsl -Wno-return-type");
    assert!(unguarded.ends_with("exit 1\n"));
}

#[test]
fn integer_dots_saturate() {
    check("a.comp", "#version 450
        #extension GL_EXT_integer_dot_product : require
        [[test]] void test() {
            assert(dotEXT(ivec2(-1, 2), uvec2(3, 4)) == 5);
            assert(dotPacked4x8EXT(0xff02, 0xff03u) == -249);
            assert(dotAccSatEXT(ivec2(2), ivec2(3), 0x7ffffffa) == 0x7fffffff);
            assert(dotAccSatEXT(ivec2(2), ivec2(-3), -0x7ffffffa) == -0x7fffffff - 1);
            assert(dotPacked4x8AccSatEXT(0xffu, 2u, ~5u) == ~0u && dotAccSatEXT(uvec2(1), uvec2(2), 3u) == 7u);
        }");
}

#[test]
fn subgroup_functions_and_scoped_atomics_are_expanded() {
    let source = "#version 450
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_KHR_shader_subgroup_ballot : require
        #extension GL_KHR_shader_subgroup_clustered : require
        #extension GL_KHR_shader_subgroup_rotate : require
        #extension GL_KHR_shader_subgroup_shuffle : require
        #extension GL_KHR_shader_subgroup_shuffle_relative : require
        layout(local_size_x = 64) in;
        shared uint total;
        void main() {
            uint own = gl_SubgroupInvocationID, size = gl_SubgroupSize;
            uint up = subgroupShuffleUp(own, 1), down = subgroupShuffleDown(own, 2);
            assert((own < 1 || up == own - 1) && (own + 2 >= size || down == own + 2));
            assert(subgroupShuffleXor(own, 3) == (own ^ 3) && subgroupRotate(own, 3) == (own + 3) % size);
            assert(subgroupClusteredRotate(own, 1, 4) == own / 4 * 4 + (own + 1) % 4);
            assert(subgroupInverseBallot(uvec4(4, 0, 0, 0)) == (own == 2) && subgroupBallotBitExtract(uvec4(2), 1));
            assert(subgroupBallotFindMSB(uvec4(~0u)) == size - 1 && subgroupBallotFindLSB(uvec4(12)) == 2);
            if (own % 4 != 1) assert(subgroupClusteredAdd(own, 4) == own / 4 * 12 + 5);
            if (gl_LocalInvocationIndex == 0) atomicStore(total, 6, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsRelease);
            controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
            atomicAdd(total, 2, gl_ScopeWorkgroup, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
            subgroupBarrier();
            barrier();
            assert(atomicLoad(total, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquire) == 134);
        }";
    let folder = Folder::with(&[
        ("a.comp", source),
        ("wrong.comp", &source.replace("134", "135")),
    ]);
    for lanes in [4, 64] {
        assert_eq!(folder.run(&format!("run a.comp --wave-size {lanes}")), "");
    }
    assert!(folder.run("run wrong.comp").ends_with("exit 1\n"));
}
