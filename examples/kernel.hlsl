// A horizontal Gaussian blur whose radius and weights are worked out while compiling.
//
//     umber dxc -spirv -T cs_6_0 -D SIGMA=2.5 examples/kernel.hlsl -Fo kernel.spv

constexpr float bell(float x) { return exp(-0.5 * x * x / (SIGMA * SIGMA)); }

// Taps that would change an 8-bit colour by less than one step are left out.
constexpr int findRadius() {
    int radius = 0;
    while (bell(radius + 1) >= 1.0 / 255)
        ++radius;
    return radius;
}

constexpr int radius = findRadius();
static_assert(radius <= 16, "blur a smaller image instead");

struct Kernel { float weights[2 * radius + 1]; };

constexpr Kernel gaussian() {
    Kernel kernel;
    float total = 0;
    for (int tap = 0; tap <= 2 * radius; ++tap)
        total += kernel.weights[tap] = bell(tap - radius);
    for (int tap = 0; tap <= 2 * radius; ++tap)
        kernel.weights[tap] /= total;
    return kernel;
}

constexpr Kernel kernel = gaussian();

[[vk::binding(0)]] Texture2D<float4> Source;
[[vk::binding(1)]] RWTexture2D<float4> Target;

[numthreads(8, 8, 1)]
void main(uint2 pixel : SV_DispatchThreadID) {
    uint2 size;
    Source.GetDimensions(size.x, size.y);
    if (any(pixel >= size))
        return;
    float4 sum = 0;
    [unroll] for (int tap = 0; tap <= 2 * radius; ++tap) {
        int x = clamp(int(pixel.x) + tap - radius, 0, int(size.x) - 1);
        sum += kernel.weights[tap] * Source[uint2(x, pixel.y)];
    }
    Target[pixel] = sum;
}
