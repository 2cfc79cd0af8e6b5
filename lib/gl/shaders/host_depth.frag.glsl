#version 330 core

// Copies a host's window depth. With DISTANCE, it turns a linear or a logarithmic depth into the
// mask's own, in which 0 is the sky.

uniform sampler2D given;
in vec2 device_xy;

#ifdef DISTANCE
uniform float depth_bias; // How far the value may be off: relative if linear, absolute if logarithmic.
uniform vec3 logarithm; // log2(1 + c (far - near)), 1 / c, and near. Zero if linear.
// These take device x and y, the distance, and 1.
uniform vec4 numerator;
uniform vec4 denominator;
uniform vec4 far_plane; // This takes the depth in place of the distance.

float depth_at(float along) {
    vec4 point = vec4(device_xy, along, 1.0);
    return dot(numerator, point) / dot(denominator, point);
}
#endif

void main() {
    float value = texelFetch(given, ivec2(gl_FragCoord.xy), 0).r;
#ifdef DISTANCE
    bool linear = logarithm.x == 0.0;
    // A logarithm has the error of its 24 bits, and that of log2() and exp2(), which grows with it.
    float least = value - depth_bias * (0.5 + 0.5 * value);
    float along = linear ? value : (exp2(least * logarithm.x) - 1.0) * logarithm.y + logarithm.z;
    bool surface = linear ? value > 0.0 && value < 1e38 : value < 1.0;
    float scale = linear ? 1.0 - depth_bias : 1.0;
    value = depth_at(along * scale);
    value = surface && dot(far_plane, vec4(device_xy, depth_at(along * 1.000001), 1.0)) > 0.0 ? value : 0.0;
#endif
    gl_FragDepth = value;
}
