#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable
layout(local_size_x = 8, local_size_y = 2) in;
layout(constant_id = 1) const int ROUNDS = 3;
struct Item { mat3x2 m; bool flag; ivec2 pair[2]; double d; };
layout(set = 0, binding = 0, std140) uniform Frame { layout(row_major) mat2x3 skew; float weights[3]; uint count; } frame;
layout(binding = 1, std430) coherent buffer Items { uint64_t total; uint taken; Item items[]; };
layout(binding = 2, r32ui) uniform uimage2D tally;
layout(push_constant) uniform Push { vec4 tint; };
shared float sums[16];
const ivec2 offsets[] = ivec2[](ivec2(1, 0), ivec2(0, 1), ivec2(-1));
void swap(inout float a, inout float b, out bool same) { float t = a; a = b; b = t; same = a == b; }
void main() {
    uint local = gl_LocalInvocationIndex;
    Item item = items[gl_GlobalInvocationID.x];
    float kept[ROUNDS + 1];
    bool same;
    kept[local] = frame.weights[1];
    swap(kept[local], item.m[1].x, same);
    sums[local] = subgroupAdd(kept[local]) + (item.m * frame.skew)[0][1];
    barrier();
    switch (int(sums[frame.count])) {
    case 0: item.flag = !same;
    case 3: if (same) break; return;
    default: item.pair[local] = offsets[local] << 2;
    }
    for (int i = 0; i < items.length(); i++) {
        if (any(greaterThan(item.pair[1], ivec2(4)))) continue;
        uint before = imageAtomicAdd(tally, ivec2(i), 1u);
        do { item.d *= tint.w; } while (item.d > before && !item.flag);
    }
    items[atomicAdd(taken, 1)] = item;
    total = uint64_t(frame.count) << 33;
}
