// A textured mesh under point lights, with a GGX highlight.
//
//     umber build examples/lighting.hlsl -T vs_6_0 -E transform -o lighting.vert.spv
//     umber build examples/lighting.hlsl -T ps_6_0 -E shade -o lighting.frag.spv

static const float Pi = 3.14159265;

struct Light {
    float3 position;
    float range;
    float3 color;
    float intensity;
};

cbuffer Scene : register(b0) {
    float4x4 objectToWorld;
    float4x4 worldToClip;
    float3 eye;
    uint lightCount;
    float roughness;
};

StructuredBuffer<Light> Lights : register(t1);
Texture2D<float4> Albedo : register(t2);
SamplerState Trilinear : register(s3);

struct Surface {
    float4 clipPosition : SV_Position;
    float3 position : POSITION;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD0;
};

Surface transform(float3 position : POSITION, float3 normal : NORMAL, float2 uv : TEXCOORD0)
{
    Surface surface;
    surface.position = mul(objectToWorld, float4(position, 1)).xyz;
    surface.clipPosition = mul(worldToClip, float4(surface.position, 1));
    surface.normal = mul((float3x3)objectToWorld, normal);
    surface.uv = uv;
    return surface;
}

template <typename T> T square(T x) { return x * x; }

float highlight(float3 normal, float3 toEye, float3 toLight)
{
    float3 halfway = normalize(toEye + toLight);
    float alpha2 = square(square(roughness));
    float distribution = alpha2 / (Pi * square(square(saturate(dot(normal, halfway))) * (alpha2 - 1) + 1));
    float fresnel = lerp(0.04, 1, pow(1 - saturate(dot(halfway, toEye)), 5));
    return distribution * fresnel / 4;
}

float4 shade(Surface surface) : SV_Target
{
    float4 albedo = Albedo.Sample(Trilinear, surface.uv);
    clip(albedo.a - 0.5);

    float3 normal = normalize(surface.normal);
    float3 toEye = normalize(eye - surface.position);
    float3 color = 0;
    for (uint i = 0; i < lightCount; i++) {
        Light light = Lights[i];
        float gap = distance(light.position, surface.position);
        if (gap >= light.range)
            continue;
        float3 toLight = (light.position - surface.position) / gap;
        float falloff = square(1 - gap / light.range) * saturate(dot(normal, toLight));
        color += (albedo.rgb / Pi + highlight(normal, toEye, toLight)) * light.color * light.intensity * falloff;
    }
    return float4(color, 1);
}
