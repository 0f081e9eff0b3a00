// 16 operations in a round: 6 loads and stores, 4 for their indices, 4 on floats, and 2 for the loop.
// Each access is checked for a race.
RWStructuredBuffer<float> Out;
groupshared float tile[64];

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    for (uint round = 0; round < ROUNDS; round++) {
        tile[lane] = Out[id] + 1;
        GroupMemoryBarrierWithGroupSync();
        Out[id] = (tile[(lane - 1) & 63] + tile[lane] + tile[(lane + 1) & 63]) * 0.34;
        GroupMemoryBarrierWithGroupSync();
    }
}
