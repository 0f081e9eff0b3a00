// Frustum culling: lists the spheres that may be seen. Each wave reserves its slots with one atomic.
//
//     umber dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 examples/cull.hlsl -Fo cull.spv

struct Frustum {
    float4 planes[6]; // Normals point inwards.
    uint sphereCount;
};

[[vk::push_constant]] Frustum frustum;
[[vk::binding(0)]] StructuredBuffer<float4> Spheres; // Centre and radius.
[[vk::binding(1)]] RWStructuredBuffer<uint> Visible;
[[vk::binding(2)]] RWByteAddressBuffer VisibleCount;

bool inFrustum(float4 sphere)
{
    [unroll]
    for (int i = 0; i < 6; i++) {
        if (dot(frustum.planes[i], float4(sphere.xyz, 1)) < -sphere.w)
            return false;
    }
    return true;
}

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID)
{
    bool visible = id < frustum.sphereCount && inFrustum(Spheres[id]);

    uint count = WaveActiveCountBits(visible);
    uint first = 0;
    if (WaveIsFirstLane())
        VisibleCount.InterlockedAdd(0, count, first);
    uint slot = WaveReadLaneFirst(first) + WavePrefixCountBits(visible);
    if (visible)
        Visible[slot] = id;
}
