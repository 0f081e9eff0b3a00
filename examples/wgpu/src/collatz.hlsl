// Replaces each number by the steps that Collatz's rule takes to bring it to 1.
RWStructuredBuffer<uint> numbers : register(u2);

[numthreads(THREADS, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    uint steps = 0;
    for (uint n = numbers[index]; n > 1; ++steps)
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    numbers[index] = steps;
}
