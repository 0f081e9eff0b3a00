// An engine would hand `sky_spirv` to vkCreateShaderModule, and copy `sky` into a uniform buffer.
#include <stdio.h>

#include "sky.h"
#include "sky.spv.h"

int main(void) {
    Sky sky = {.zenith = {0.1f, 0.3f, 0.8f}, .haze = 0.25f};
    printf("%zu bytes of SPIR-V\n%zu bytes of constants\n", sizeof sky_spirv, sizeof sky);
    return 0;
}
