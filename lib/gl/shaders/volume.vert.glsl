#version 330 core

// Draws any part of any volume, and reads no vertex attribute. The high bits of the vertex number
// pick a record, which says where its stream and mesh are. One program does it all, so that sides,
// cap and boot meet at identical positions.
//
// Two variants take one record as a uniform, and read far less for each vertex. ONE_VOLUME draws
// compact sides that meet no cap, and ONE_MESH draws indexed triangles.

uniform usamplerBuffer meshes;  // Points and triangles, one to a texel.
uniform usamplerBuffer streams; // Streams and records.
uniform vec2 depth_bias; // Added to clip z, as multiples of z and w.
uniform float onward;    // The sign of clip z away from the eye.
uniform vec4 clip_planes[2]; // Near and far, in clip space.

// These match lib/gl/draw/draw_batch.hpp.
const int record_shift = 23;
const int record_texels = 9;
const uint compact_sides = 0u, compact_caps = 1u, vertex_sides = 2u, index_list = 3u;
const uint source_bits = 7u, mirrored = 8u, at_infinity = 16u, as_lines = 32u, ends_near = 64u;
const uint as_quads = 128u, cut_short = 256u;

#if defined(ONE_VOLUME) || defined(ONE_MESH)
uniform uvec4 record[record_texels];
#define FIELD(texel) record[texel]
#else
uniform int first_record;
#define FIELD(texel) texelFetch(streams, first_record + (gl_VertexID >> record_shift) * record_texels + texel)
#endif
#define FLOATS(texel) uintBitsToFloat(FIELD(texel))

invariant gl_Position;
#ifdef COUNTING
flat out float layers;
#endif
#ifdef SHADER_DEPTH
out vec2 clip_zw;
#endif

uvec4 where; // Stream word, points, triangles, first vertex.
uvec4 how;   // Flags, two-sided triangles or first doubled side, extrusion.

bool has(uint flag) {
    return (how.x & flag) != 0u;
}

uint word(uint index) {
    return texelFetch(streams, int(index >> 2))[index & 3u];
}

vec4 point(uint index) {
    return vec4(uintBitsToFloat(texelFetch(meshes, int(where.y + index)).xyz), 1.0);
}

// Which corner of its triangle one end of a compact side is.
uint corner_of(uint side, uint is_b) {
    return ((side >> 1 & 3u) + ((side & 1u) ^ is_b)) % 3u;
}

// A rasteriser moves corners to its grid, so a side may show just beside the crease that it starts
// from, and the more edge-on it is, the further in front. This is the depth that hides it there.
// A side that faces the eye may lie close over a dark face, so it gets none unless it is edge-on.
float crease_bias(vec4 position, vec4 other, bool is_b) {
    vec4 light = FLOATS(4);
    vec4 eye = FLOATS(8);
    vec3 along = normalize(other.xyz - position.xyz);
    vec3 outward = cross(is_b ? -along : along, normalize(position.xyz * light.w - light.xyz));
    vec3 to_eye = eye.xyz - position.xyz * eye.w;
    float cosine = dot(normalize(outward), normalize(to_eye));
    const float least_cosine = 1e-3; // Bounds the bias of a side that is exactly edge-on.
    const float edge_on_steepness = 8.0;
    float steepness =
        1.0 / max(abs(cosine), least_cosine) - (cosine > 0.0 ? edge_on_steepness : 0.0);
    return abs(cosine) <= 1.0 && steepness > 0.0 ? onward * steepness / length(to_eye) : 0.0;
}

void emit(vec4 position, float more_w, float more_depth) {
    vec4 clip = mat4(FLOATS(0), FLOATS(1), FLOATS(2), FLOATS(3)) * position;
    clip.w += more_w;
    clip.z += dot(depth_bias, clip.zw);
    gl_ClipDistance[0] = dot(clip_planes[0], clip);
    gl_ClipDistance[1] = dot(clip_planes[1], clip);
    clip.z += more_depth * clip.w;
    gl_Position = clip;
#ifdef SHADER_DEPTH
    clip_zw = clip.zw;
#endif
}

// Emits a point, or the far end of its shadow. See set_extrusion() in lib/gl/draw/extrusion.cpp.
void emit_extruded(vec4 position, bool extruded, float more_depth) {
    vec4 light = FLOATS(4);
    vec2 extrusion = uintBitsToFloat(how.zw);
    vec4 ray = (position * light.w - light) * extrusion.x;
    float of_light = has(ends_near) ? extrusion.y : 0.0;
    vec4 end = ray + light * of_light;
    if (has(cut_short)) {
        vec4 plane = FLOATS(7);
        float height = max(dot(plane, position), 0.0);
        const float least_rate = 1e-30; // A ray that never meets the plane ends at infinity.
        float rate = max(-dot(plane, ray), least_rate);
        end = height > 0.0 ? (position * rate + ray * height) / (rate + height) : position;
    }
    emit(extruded ? end : position, extruded && !has(cut_short) ? extrusion.y - of_light : 0.0,
         extruded ? 0.0 : more_depth);
}

#if defined(ONE_MESH)

void main() {
    where = FIELD(5);
    emit(point(uint(gl_VertexID)), 0.0, 0.0);
}

#elif defined(ONE_VOLUME)

void main() {
    where = FIELD(5);
    how = FIELD(6);
    // A side is A, B, then the shadows of B and A.
    uint vertex = uint(gl_VertexID);
    uint number = has(as_quads) ? vertex >> 2 : vertex / 3u;
    uint corner = vertex - number * (has(as_quads) ? 4u : 3u);
    uint is_b = (corner ^ corner >> 1 ^ uint(has(mirrored))) & 1u;
    uint side = word(where.x + number);
    uvec4 triangle = texelFetch(meshes, int(where.z + (side >> 3)));
    vec4 position = point(triangle[corner_of(side, is_b)]);
    vec4 other = point(triangle[corner_of(side, 1u - is_b)]);
    emit_extruded(position, corner >= 2u, crease_bias(position, other, is_b != 0u));
#ifdef COUNTING
    layers = number >= how.y ? 2.0 : 1.0;
#endif
}

#else

void main() {
    where = FIELD(5);
    how = FIELD(6);
    uint source = how.x & source_bits;
    uint vertex = where.w + uint(gl_VertexID & ((1 << record_shift) - 1));
    bool lines = has(as_lines);
    uint primitive = lines ? vertex / 2u : vertex / 3u;
    uint corner = lines ? vertex % 2u : vertex % 3u;
    if (has(mirrored) && !lines) {
        corner = (3u - corner) % 3u; // The first stays first: depth is most precise there.
    }

    // A side is A, B, then the shadows of B and A. Its second triangle is corners 0, 2, 3.
    bool is_side = source == compact_sides || source == vertex_sides;
    if (is_side && has(as_quads) && !lines) {
        corner += corner > 0u ? primitive & 1u : 0u;
        primitive >>= 1;
    }
    bool extruded = has(at_infinity) || (is_side && corner >= 2u);
    uint is_b = (corner ^ corner >> 1) & 1u;

    vec4 position;
    vec4 other = vec4(0.0); // The other end of a side's edge.
    if (source == vertex_sides) {
        uint stride = FLOATS(4).w != 0.0 ? 4u : 3u;
        uint first = where.x / 4u + primitive * stride;
        position = uintBitsToFloat(texelFetch(streams, int(first + is_b)));
        other = uintBitsToFloat(texelFetch(streams, int(first + 1u - is_b)));
    } else {
        uint index;
        if (source == index_list) {
            index = word(where.x + primitive * (lines ? 2u : 3u) + corner);
        } else {
            uint triangle = primitive;
            uint other_corner = 0u;
            if (source == compact_sides) {
                uint side = word(where.x + primitive);
                triangle = side >> 3;
                corner = corner_of(side, is_b);
                other_corner = corner_of(side, 1u - is_b);
            } else if (source == compact_caps) {
                bool lit = (word(where.x + triangle / 32u) >> (triangle % 32u) & 1u) != 0u;
                if (lit == extruded) {
                    // It faces the wrong way for this end: turn it, or collapse it.
                    corner = triangle < how.y ? 2u - corner : 0u;
                }
            }
            uvec4 corners = texelFetch(meshes, int(where.z + triangle));
            index = corners[corner];
            other = point(corners[other_corner]);
        }
        position = point(index);
    }
    emit_extruded(position, extruded, is_side ? crease_bias(position, other, is_b != 0u) : 0.0);
#ifdef COUNTING
    layers = is_side && primitive >= how.y ? 2.0 : 1.0;
#endif
}

#endif
