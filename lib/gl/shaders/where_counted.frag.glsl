#version 330 core

// Keeps the pixels whose count is not zero; with MULTISAMPLED, that of one sample.

#ifdef MULTISAMPLED
uniform sampler2DMS counts;
#else
uniform sampler2D counts;
#endif
uniform int which; // The sample, or else level 0.

void main() {
    if (texelFetch(counts, ivec2(gl_FragCoord.xy), which).r == 0.0) {
        discard;
    }
}
