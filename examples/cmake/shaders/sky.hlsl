#include "sky constants.hlsli"

float4 main(float3 view : DIRECTION) : SV_Target {
    float height = saturate(normalize(view).y);
    return float4(lerp(haze.xxx, zenith, height), 1);
}
