#version 300 es
#pragma shader_stage(fragment)
precision mediump float;
struct Material { sampler2D map; vec3 tint[2]; };
uniform Material material;
uniform highp sampler2DShadow shadows;
uniform Lights { vec4 at[4]; int count; } lights;
in vec3 normal;
flat in ivec2 cell;
centroid in mat2 frame;
out vec4 colour;
float falloff(float d) { return 1.0 / (1.0 + d * d); }
float falloff(vec3 d) { return falloff(length(d)); }
void main() {
    vec4 base = textureOffset(material.map, frame * normal.xy, ivec2(1, -1));
    if (base.a < 0.5 || !gl_FrontFacing) discard;
    for (int i = 0; i < lights.count; ++i)
        base.rgb += material.tint[1] * falloff(lights.at[i].xyz - normal) * texture(shadows, normal);
    colour = cell.x % 2 == 0 ? base : mix(base.bgra, texelFetch(material.map, cell, 0), fwidth(gl_FragCoord.z));
    gl_FragDepth = clamp(base.w, 0.0, 1.0);
}
