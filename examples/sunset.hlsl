// Mountain ridges at sunset over a lake.
//
//     umber run examples/sunset.hlsl --size 480x270 -o sunset.png

static const float Horizon = 0.66;
static const float2 Sun = float2(1.12, 0.36);

float random(int seed) {
    uint bits = asuint(seed) * 0x9e3779b9u;
    bits = (bits ^ bits >> 15) * 0x85ebca6bu;
    return (bits >> 8) / 16777216.0;
}

float noise(float x) {
    int cell = (int)floor(x);
    return lerp(random(cell), random(cell + 1), frac(x));
}

float ridge(float x) {
    return 0.58 * noise(x) + 0.26 * noise(x * 2.3) + 0.11 * noise(x * 5.9) + 0.05 * noise(x * 13.7);
}

float3 sky(float2 p, float pixel) {
    float3 color = lerp(float3(0.13, 0.12, 0.36), float3(0.85, 0.36, 0.42), smoothstep(-0.1, 0.35, p.y));
    color = lerp(color, float3(1.0, 0.72, 0.38), smoothstep(0.22, 0.55, p.y));
    float away = distance(p, Sun);
    color += float3(0.5, 0.3, 0.1) * exp(-6 * away);
    return lerp(color, float3(1.0, 0.97, 0.82), saturate((0.075 - away) / pixel));
}

float3 land(float2 p, float pixel) {
    float3 color = sky(p, pixel);
    for (int layer = 0; layer < 4; layer++) {
        float near = layer / 3.0;
        float top = lerp(0.53, 0.68, near) - lerp(0.26, 0.16, near) * ridge(p.x * 3.1 + 17 * layer + 4);
        float3 rock = lerp(float3(0.66, 0.33, 0.42), float3(0.09, 0.07, 0.20), near);
        float mist = saturate(2.2 * (p.y - top)) * (1 - 0.6 * near);
        color = lerp(color, lerp(rock, float3(1.0, 0.62, 0.45), mist), saturate((p.y - top) / pixel));
    }
    return color;
}

float4 main(float2 uv : TEXCOORD) : SV_Target {
    float pixel = ddy(uv.y);
    float2 p = float2(uv.x * pixel / ddx(uv.x), uv.y);
    float depth = max(p.y - Horizon, 0);
    p.x += 0.12 * depth * (noise(9 / (depth + 0.08)) - 0.5);
    p.y -= 2.25 * depth;
    float3 tint = depth > 0 ? float3(0.78, 0.74, 0.86) - 0.7 * depth : 1;
    return float4(land(p, pixel) * tint, 1);
}

[test]
void noise_meets_its_samples() {
    assert(noise(3) == random(3));
    assert(abs(noise(3.999) - random(4)) < 0.01);
}
