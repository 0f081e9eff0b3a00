#version 450
#pragma shader_stage(geometry)
layout(triangles, invocations = 2) in;
layout(line_strip, max_vertices = 6) out;
layout(location = 0) in Corner { vec3 normal; float size[2]; } corners[];
layout(location = 1, component = 2) flat out uvec2 tag;
void main() {
    for (int i = 0; i < gl_in.length(); i++) {
        gl_Position = gl_in[i].gl_Position + vec4(corners[i].normal * corners[0].size[1], 0);
        gl_Layer = gl_InvocationID;
        tag = uvec2(gl_PrimitiveIDIn, i);
        EmitVertex();
    }
    EndPrimitive();
}
