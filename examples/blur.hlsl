// One direction of a separable Gaussian blur. Each group loads its row of texels once, into shared memory.
//
//     umber build examples/blur.hlsl -T cs_6_0 -o blur.spv

#ifndef RADIUS
#define RADIUS 4
#endif

static const int GroupSize = 64;
static const float Sigma = RADIUS / 2.0;

Texture2D<float4> Source : register(t0);
RWTexture2D<float4> Blurred : register(u1);

groupshared float4 row[GroupSize + 2 * RADIUS];

float weight(int offset)
{
    return exp(-offset * offset / (2 * Sigma * Sigma));
}

[numthreads(GroupSize, 1, 1)]
void main(int2 pixel : SV_DispatchThreadID, uint thread : SV_GroupIndex)
{
    int2 size;
    Source.GetDimensions(size.x, size.y);

    int first = pixel.x - int(thread) - RADIUS;
    for (int i = thread; i < GroupSize + 2 * RADIUS; i += GroupSize)
        row[i] = Source[int2(clamp(first + i, 0, size.x - 1), pixel.y)];
    GroupMemoryBarrierWithGroupSync();

    // The weights are folded to constants once the loop is unrolled.
    float4 sum = 0;
    float total = 0;
    [unroll]
    for (int offset = -RADIUS; offset <= RADIUS; offset++) {
        sum += weight(offset) * row[thread + RADIUS + offset];
        total += weight(offset);
    }
    if (pixel.x < size.x)
        Blurred[pixel] = sum / total;
}
