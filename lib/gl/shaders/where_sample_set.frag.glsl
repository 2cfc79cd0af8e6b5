#version 330 core

// Keeps the pixels that have one sample set in a texture.

uniform sampler2DMS marks;
uniform int which;

void main() {
    if (texelFetch(marks, ivec2(gl_FragCoord.xy), which).r == 0.0) {
        discard;
    }
}
