// 10 operations in a round: 8 for the hash, and 2 for the loop.
RWStructuredBuffer<float> Out;

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
    uint x = id + 1;
    for (uint round = 0; round < ROUNDS; round++) {
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
        x = x * 747796405u + round;
    }
    Out[id] = x;
}
