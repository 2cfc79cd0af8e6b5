#pragma once

// Converts between C's structs and C++'s. A Mirror lists the pairs of fields once, for both ways.
//
// A caller's struct is as long as the header that it was compiled with made it. So new fields go
// at the end, and each struct ends on a multiple of its alignment with no padding: a new field
// must not land in bytes that older callers already count.

#include "c/bridge.hpp"

#include <shadowvol/frame.hpp>

#include <algorithm>
#include <cstring>

namespace shadowvol::detail::c {

SHADOWVOL_C_HANDLE(sv_frame, Frame);

/// Copies one field, in either direction.
template <class To, class From>
void assign(To& to, const From& from) {
    if constexpr (std::is_array_v<To>) {
        std::copy_n(from.data(), std::extent_v<To>, to);
    } else if constexpr (std::is_array_v<From>) {
        std::copy_n(from, std::extent_v<From>, to.data());
    } else if constexpr (requires { from.generation; }) {
        to = {from.slot, from.generation, from.service};
    } else {
        to = static_cast<To>(from);
    }
}

// clang-format off
inline MeshId id_of(sv_mesh_id id) { return {id.slot, id.generation, id.service}; }
inline OccluderId id_of(sv_occluder_id id) { return {id.slot, id.generation, id.service}; }
inline LightId id_of(sv_light_id id) { return {id.slot, id.generation, id.service}; }
inline ViewId id_of(sv_view_id id) { return {id.slot, id.generation, id.service}; }
inline MaterialId id_of(sv_material_id id) { return {id.slot, id.generation, id.service}; }
inline TextureId id_of(sv_texture_id id) { return {id.slot, id.generation, id.service}; }
// clang-format on

/// Specialised for each struct that a caller fills, with its `Cpp` type, its `name`, and
/// fields(c, cpp, pair), which calls pair() on each field of the one and of the other.
template <class CStruct>
struct Mirror;

inline void check_size(const char* name, std::size_t size, std::size_t known) {
    // A pointer's size is a common slip, and would leave room for no field.
    if (size <= sizeof size || size % alignof(std::size_t) != 0 || size > known) {
        reject(name, " has a size of ", size, " bytes, where this library's has ", known,
               ": start from its defaults, give its sizeof, and use no newer header");
    }
}

/// Fills a caller's struct, which may be shorter than ours.
template <class CStruct>
void write(CStruct value, CStruct* result, std::size_t size) {
    check_size("the result", size, sizeof value);
    value.size = size;
    std::memcpy(&required("the result", result), &value, size);
}

template <class CStruct>
CStruct to_c(const typename Mirror<CStruct>::Cpp& value) {
    CStruct result{};
    Mirror<CStruct>::fields(result, value, [](auto& c, const auto& cpp) { assign(c, cpp); });
    return result;
}

/// A caller's struct, with `defaults` for the fields that its header lacked.
template <class CStruct>
CStruct completed(const char* name, const CStruct* given, CStruct defaults) {
    std::size_t size = 0;
    std::memcpy(&size, &required(name, given), sizeof size);
    check_size(name, size, sizeof defaults);
    std::memcpy(&defaults, given, size);
    return defaults;
}

template <class CStruct>
typename Mirror<CStruct>::Cpp read(const CStruct* given) {
    typename Mirror<CStruct>::Cpp result{};
    const CStruct whole = completed(Mirror<CStruct>::name, given, to_c<CStruct>(result));
    Mirror<CStruct>::fields(whole, result, [](const auto& c, auto& cpp) { assign(cpp, c); });
    return result;
}

/// The same, where null means the defaults.
template <class CStruct>
typename Mirror<CStruct>::Cpp read_config(const CStruct* given) {
    return given == nullptr ? typename Mirror<CStruct>::Cpp{} : read(given);
}

/// Gives the caller the C++ struct that get() returns.
template <class CStruct, class Get>
sv_status writing(CStruct* result, std::size_t size, const Get& get) noexcept {
    return guarded([&] { write(to_c<CStruct>(get()), result, size); });
}

template <class CStruct>
sv_status write_defaults(CStruct* result, std::size_t size) noexcept {
    return writing(result, size, [] { return typename Mirror<CStruct>::Cpp{}; });
}

template <>
struct Mirror<sv_occluder> {
    using Cpp = Occluder;
    static constexpr const char* name = "sv_occluder";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.mesh, cpp.mesh);
        pair(c.layers, cpp.layers);
        pair(c.pose, cpp.pose);
        pair(c.in_depth_buffer, cpp.in_depth_buffer);
        pair(c.user_data, cpp.user_data);
        pair(c.front_only, cpp.front_only);
        pair(c.material, cpp.material);
    }
};

template <>
struct Mirror<sv_material> {
    using Cpp = Material;
    static constexpr const char* name = "sv_material";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.colour, cpp.colour);
        pair(c.emission, cpp.emission);
        pair(c.specular, cpp.specular);
        pair(c.shininess, cpp.shininess);
        pair(c.texture, cpp.texture);
        pair(c.texture_matrix, cpp.texture_matrix);
    }
};

template <>
struct Mirror<sv_light> {
    using Cpp = Light;
    static constexpr const char* name = "sv_light";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.position, cpp.position);
        pair(c.range, cpp.range);
        pair(c.axis, cpp.axis);
        pair(c.half_angle, cpp.half_angle);
        pair(c.radius, cpp.radius);
        pair(c.angular_radius, cpp.angular_radius);
        pair(c.layers, cpp.layers);
        pair(c.user_data, cpp.user_data);
        pair(c.colour, cpp.colour);
        pair(c.specular, cpp.specular);
        pair(c.ambient, cpp.ambient);
        pair(c.attenuation, cpp.attenuation);
        pair(c.spot_exponent, cpp.spot_exponent);
    }
};

template <>
struct Mirror<sv_view> {
    using Cpp = View;
    static constexpr const char* name = "sv_view";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.pose, cpp.pose);
        pair(c.projection, cpp.projection);
        pair(c.depth, cpp.depth);
        pair(c.layers, cpp.layers);
        pair(c.receivers_min, cpp.receivers.min());
        pair(c.receivers_max, cpp.receivers.max());
        pair(c.method, cpp.method);
        pair(c.keep_caps, cpp.keep_caps);
        pair(c.user_data, cpp.user_data);
        pair(c.ambient, cpp.environment.ambient);
        pair(c.sky_colour, cpp.environment.sky_colour);
        pair(c.sky, cpp.environment.sky);
        pair(c.sky_matrix, cpp.environment.sky_matrix);
        pair(c.sky_distance, cpp.environment.sky_distance);
    }
};

} // namespace shadowvol::detail::c
