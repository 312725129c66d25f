#version 450
layout(location = 0) in vec4 p;
layout(location = 0) out float loose;
out gl_PerVertex { invariant vec4 gl_Position; };
void main() {
    gl_Position = vec4(p.x * p.y + p.z, sin(1.0 + float(gl_VertexIndex & 0)), 0.0, 1.0);
    loose = (p.w * 3.0 * 5.0) * p.y + p.x;
}
