// -T cs_6_6
namespace maths {
template <typename T, int N = 2> struct Bag {
    T items[N];
    T sum() { T all = 0; [unroll] for (int i = 0; i < N; ++i) all += items[i]; return all; }
    T operator[](uint i) { return items[i % N]; }
};
constexpr int square(int n) { return n * n; }
}
enum class Mode : uint { Off, On = 3 };
struct Base { float3x2 m; uint low : 4; uint high : 12; };
struct Item : Base { double d; bool flag; int2 pair[2]; };
cbuffer Frame : register(b0) { row_major float2x3 skew; float weights[3]; uint count; };
RWStructuredBuffer<Item> items : register(u0);
RWByteAddressBuffer bytes : register(u1);
AppendStructuredBuffer<float4> found : register(u2);
RWTexture2D<uint> tally : register(u3);
groupshared uint sums[maths::square(4)];
static const int2 offsets[3] = { int2(1, 0), { 0, 1 }, -1, -1 };
static_assert(sizeof(float3) == 12, "size");
void swap(inout float a, inout float b, out bool same) { float t = a; a = b; b = t; same = a == b; }
[numthreads(8, 2, 1)]
void main(uint3 id : SV_DispatchThreadID, uint local : SV_GroupIndex) {
    maths::Bag<float, 3> bag = { weights };
    Item item = items[id.x];
    bool same;
    swap(bag.items[local & 1], item.m._21, same);
    sums[local] = WaveActiveSum(item.low) + bytes.Load2(4 * count).y;
    GroupMemoryBarrierWithGroupSync();
    switch ((Mode)sums[count]) {
    case Mode::Off: item.high = 7;
    case Mode::On: if (same) break; return;
    default: item.pair[id.y] = offsets[local] << 2;
    }
    for (uint i = 0; i < count; i++) {
        if (any(item.pair[1] > 4)) continue;
        uint before;
        InterlockedAdd(tally[id.xy], i, before);
        do { item.d *= 0.5; } while (item.d > before && !item.flag);
    }
    found.Append(float4(mul(item.m, skew)[local].zyx, select(same, bag.sum(), bag[2])));
    bytes.Store<uint64_t>(8, count);
    items[id.x] = item;
}
