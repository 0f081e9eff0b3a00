// 47 operations in a round: 15 for the product, 9 to normalize, 6 for the light, 15 for the colour,
// and 2 for the loop.
RWStructuredBuffer<float> Out;

static const float3x3 Turn = {0.8, -0.6, 0, 0.6, 0.8, 0.1, 0, -0.1, 1};

float3 shade(float3 normal) {
    float light = saturate(dot(normal, float3(0.48, 0.6, 0.64)));
    return lerp(float3(0.1, 0.1, 0.3), float3(1, 0.9, 0.7), light);
}

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
    float3 normal = float3(id, 1, 2), colour = 0;
    for (uint round = 0; round < ROUNDS; round++) {
        normal = normalize(mul(Turn, normal));
        colour += shade(normal) * 0.01;
    }
    Out[id] = colour.r + colour.g + colour.b;
}
