#version 450

layout(binding = 0) uniform Fog {
    float density;
    vec3 colour;
} fog;

layout(location = 0) in vec4 lit;
layout(location = 0) out vec4 pixel;

void main() {
    float clear = exp(-fog.density / gl_FragCoord.w);
    pixel = vec4(mix(fog.colour, lit.rgb, clear), lit.a);
}
