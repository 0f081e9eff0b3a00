// Counts the primes below LIMIT. It is both HLSL and C++.
#define LIMIT 200000

constexpr unsigned int countPrimes() {
    bool isComposite[LIMIT];
    for (unsigned int n = 0; n < LIMIT; ++n)
        isComposite[n] = false;
    unsigned int count = 0;
    for (unsigned int n = 2; n < LIMIT; ++n) {
        if (isComposite[n])
            continue;
        ++count;
        for (unsigned int multiple = 2 * n; multiple < LIMIT; multiple += n)
            isComposite[multiple] = true;
    }
    return count;
}

static_assert(countPrimes() == 17984);
