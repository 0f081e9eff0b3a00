// 10 operations in a round: 2 for the index, 2 for the test, 4 in either arm with its load and
// store, and 2 for the loop. The lanes of a wave take different arms and different elements.
RWStructuredBuffer<float> Out;

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
    uint x = id * 2654435769u, counts[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    for (uint round = 0; round < ROUNDS; round++) {
        uint index = (x >> 7) & 7;
        if ((x & 64) != 0) {
            x = x * 69069 + counts[index];
            counts[index] = x;
        } else {
            x = (x ^ counts[index]) + 12345;
            counts[index] = round;
        }
    }
    Out[id] = x;
}
