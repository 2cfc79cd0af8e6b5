#version 330 core

// One triangle that covers the viewport.

out vec2 device_xy;

void main() {
    device_xy = vec2(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0);
    gl_Position = vec4(device_xy, 0.5, 1.0);
}
