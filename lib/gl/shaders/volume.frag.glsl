#version 330 core

// With COUNTING, it gives the layers of shadow that the eye's ray enters here, times colour.r.
// With SHADER_DEPTH, it writes reversed float depth where there is no clip control to keep it.

uniform vec4 colour;
out vec4 result;

#ifdef COUNTING
flat in float layers;
#endif
#ifdef SHADER_DEPTH
uniform vec2 depth_terms; // Clip z, which is constant, and the slope bias.
in float pushed;          // Added to clip z.
#endif

void main() {
#ifdef COUNTING
    result = vec4(colour.r * (gl_FrontFacing ? layers : -layers));
#else
    result = colour;
#endif
#ifdef SHADER_DEPTH
    float depth = (depth_terms.x + pushed) * gl_FragCoord.w;
    gl_FragDepth = depth - depth_terms.y * max(abs(dFdx(depth)), abs(dFdy(depth)));
#endif
}
