cbuffer Sky {
    float3 zenith;
    float haze;
};
