// -T lib_6_5
struct Payload { float3 colour; uint depth; };
RaytracingAccelerationStructure scene : register(t0);
RWTexture2D<float4> picture : register(u0);
[shader("raygeneration")] void generate() {
    RayDesc ray = { float3(DispatchRaysIndex()), 0.1, float3(0, 0, 1), 100 };
    Payload payload = (Payload)0;
    TraceRay(scene, RAY_FLAG_NONE, 255, 0, 1, 0, ray, payload);
    RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
    query.TraceRayInline(scene, 0, 1, ray);
    while (query.Proceed()) query.CommitNonOpaqueTriangleHit();
    picture[DispatchRaysIndex().xy] = float4(payload.colour, query.CommittedRayT());
}
[shader("anyhit")] void test(inout Payload payload, BuiltInTriangleIntersectionAttributes hit) {
    if (hit.barycentrics.x > 0.5) IgnoreHit();
    payload.colour = mul(ObjectToWorld3x4(), float4(WorldRayOrigin(), RayTCurrent()));
}
[shader("miss")] void sky(inout Payload payload) { payload.depth++; }
