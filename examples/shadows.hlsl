// Ray-traced sun shadows for a buffer of world positions: one library with two entry points.
//
//     umber dxc -spirv -fspv-target-env=vulkan1.2 -T lib_6_3 examples/shadows.hlsl -Fo shadows.spv

RaytracingAccelerationStructure Scene : register(t0);
Texture2D<float4> Positions : register(t1);
RWTexture2D<float> Sunlight : register(u2);

cbuffer Sun : register(b3) {
    float3 toSun;
};

struct Payload {
    float light;
};

[shader("raygeneration")]
void castShadows()
{
    uint2 pixel = DispatchRaysIndex().xy;

    RayDesc ray;
    ray.Origin = Positions[pixel].xyz;
    ray.Direction = toSun;
    ray.TMin = 0.001;
    ray.TMax = 10000;

    // Any hit means shadow, so only a miss needs a shader.
    Payload result = { 0 };
    uint flags = RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH | RAY_FLAG_SKIP_CLOSEST_HIT_SHADER;
    TraceRay(Scene, flags, 0xff, 0, 0, 0, ray, result);
    Sunlight[pixel] = result.light;
}

[shader("miss")]
void reachSun(inout Payload result)
{
    result.light = 1;
}
