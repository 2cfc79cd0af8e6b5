#version 330 core

// Draws any part of any volume with no vertex attributes. The high bits of the vertex number pick
// a record, which says where its stream and mesh are. One program does it all, so that sides, cap
// and boot meet at identical positions.

uniform usamplerBuffer meshes;  // Points and triangles, one to a texel.
uniform usamplerBuffer streams; // Streams and records.
uniform int first_record;
uniform vec2 depth_bias; // Added to clip z, as multiples of z and w.
uniform vec2 near_plane; // In clip z and w.

// These match lib/gl/draw_batch.hpp.
const int record_shift = 23;
const int record_texels = 7;
const uint compact_sides = 0u, compact_caps = 1u, vertex_sides = 2u, index_list = 3u;
const uint source_bits = 7u, mirrored = 8u, at_infinity = 16u, as_lines = 32u, ends_near = 64u;

invariant gl_Position;

uint word(uint index) {
    return texelFetch(streams, int(index >> 2))[index & 3u];
}

vec4 floats(int texel) {
    return uintBitsToFloat(texelFetch(streams, texel));
}

void main() {
    int record = first_record + (gl_VertexID >> record_shift) * record_texels;
    vec4 light = floats(record + 4);
    uvec4 where = texelFetch(streams, record + 5); // Stream word, points, triangles, first vertex.
    uvec4 how = texelFetch(streams, record + 6);   // Flags, two-sided triangles, extrusion.
    uint source = how.x & source_bits;
    bool extruded = (how.x & at_infinity) != 0u;

    uint vertex = where.w + uint(gl_VertexID & ((1 << record_shift) - 1));
    bool lines = (how.x & as_lines) != 0u;
    uint primitive = lines ? vertex / 2u : vertex / 3u;
    uint corner = lines ? vertex % 2u : vertex % 3u;
    if ((how.x & mirrored) != 0u && !lines) {
        corner = (3u - corner) % 3u; // The first stays first: depth is most precise there.
    }

    // A side is A, B, then B and A at infinity. Its second triangle is corners 0, 2, 3.
    bool is_side = source == compact_sides || source == vertex_sides;
    if (is_side && light.w != 0.0 && !lines) {
        corner += corner > 0u ? primitive & 1u : 0u;
        primitive >>= 1;
    }
    extruded = extruded || (is_side && corner >= 2u);

    vec4 position;
    if (source == vertex_sides) {
        position = floats(int(where.x / 4u + primitive * (light.w != 0.0 ? 4u : 3u) + corner));
    } else {
        uint point;
        if (source == index_list) {
            point = word(where.x + primitive * (lines ? 2u : 3u) + corner);
        } else {
            uint triangle = primitive;
            if (source == compact_sides) {
                uint side = word(where.x + primitive);
                uint is_b = (corner ^ corner >> 1) & 1u;
                triangle = side >> 3;
                corner = ((side >> 1 & 3u) + ((side & 1u) ^ is_b)) % 3u;
            } else if (source == compact_caps) {
                bool lit = (word(where.x + triangle / 32u) >> (triangle % 32u) & 1u) != 0u;
                if (lit == extruded) {
                    // It faces the wrong way for this end: turn it, or collapse it.
                    corner = triangle < how.y ? 2u - corner : 0u;
                }
            }
            point = texelFetch(meshes, int(where.z + triangle))[corner];
        }
        position = vec4(uintBitsToFloat(texelFetch(meshes, int(where.y + point)).xyz), 1.0);
        position = extruded ? position * light.w - light : position;
    }

    // See set_extrusion() in lib/gl/volume_renderer.cpp.
    vec2 extrusion = extruded ? uintBitsToFloat(how.zw) : vec2(1.0, 0.0);
    float of_light = (how.x & ends_near) != 0u ? extrusion.y : 0.0;
    position = position * extrusion.x + light * of_light;
    vec4 clip = mat4(floats(record), floats(record + 1), floats(record + 2), floats(record + 3)) * position;
    clip.w += extrusion.y - of_light;
    clip.z += dot(depth_bias, clip.zw);
    gl_ClipDistance[0] = dot(near_plane, clip.zw);
    gl_Position = clip;
}
