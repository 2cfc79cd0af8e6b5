#version 330 core

// Keeps the pixels that are set in a texture.

uniform sampler2D marks;

void main() {
    if (texelFetch(marks, ivec2(gl_FragCoord.xy), 0).r == 0.0) {
        discard;
    }
}
