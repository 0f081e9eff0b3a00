// The table for a CRC-32 that takes 16 bits at a time. It is both HLSL and C++.
#define COUNT 65536

struct Table { unsigned int entries[COUNT]; };

constexpr Table crcTable() {
    Table table;
    for (unsigned int n = 0; n < COUNT; ++n) {
        unsigned int c = n;
        for (int bit = 0; bit < 16; ++bit)
            c = (c & 1) != 0 ? 0xEDB88320u ^ (c >> 1) : c >> 1;
        table.entries[n] = c;
    }
    return table;
}

constexpr Table crc = crcTable();
static_assert(crc.entries[256] == 0x77073096u);
