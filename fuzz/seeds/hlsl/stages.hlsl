// -T hs_6_0 -E hull
struct Point { float4 at : SV_Position; nointerpolation uint2 id : ID; float2x2 frame : FRAME1; float clip : SV_ClipDistance; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float3 centre[2] : CENTRE; };
Texture2DArray<float2> maps[4] : register(t1, space2);
SamplerState linearly;
Patch constants(InputPatch<Point, 3> points, uint patch : SV_PrimitiveID) {
    Patch result = (Patch)1;
    result.centre[1] = (points[0].at + points[2].at).xyz / 2;
    result.inside = maps[NonUniformResourceIndex(patch)].SampleLevel(linearly, points[1].at.xyz, 0, int2(1, -1)).y;
    return result;
}
[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)] [patchconstantfunc("constants")]
Point hull(InputPatch<Point, 3> points, uint index : SV_OutputControlPointID) { return points[index]; }
