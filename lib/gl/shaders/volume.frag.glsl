#version 330 core

// With COUNTING, it gives the layers of shadow that the eye's ray enters here, times colour.r.
// With SHADER_DEPTH, it writes reversed float depth where there is no clip control to keep it.

uniform vec4 colour;
out vec4 result;

#ifdef COUNTING
flat in float layers;
#endif
#ifdef SHADER_DEPTH
uniform float slope_bias;
in vec2 clip_zw;
#endif

void main() {
#ifdef COUNTING
    result = vec4(colour.r * (gl_FrontFacing ? layers : -layers));
#else
    result = colour;
#endif
#ifdef SHADER_DEPTH
    float depth = clip_zw.x / clip_zw.y;
    gl_FragDepth = depth - slope_bias * max(abs(dFdx(depth)), abs(dFdy(depth)));
#endif
}
