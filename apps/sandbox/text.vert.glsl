#version 330 core

layout(location = 0) in vec2 point; // In font pixels from the top left.
uniform vec2 scale;
uniform float brightness; // The dark copy lies a pixel behind, as a drop shadow.

void main() {
    gl_Position = vec4((point + 1.0 - brightness) * scale + vec2(-1.0, 1.0), 0.0, 1.0);
}
