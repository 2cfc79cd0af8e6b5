#pragma once

// The formats that are lists of points and faces. Assimp would round their coordinates to floats,
// and read part of a damaged file in silence, so tinyobjloader and CGAL read them instead.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace demo {

using Point = std::array<double, 3>;

/// What such a file holds, in its order.
struct Polygons {
    /// Faces that follow each other in one part.
    struct Run {
        std::string part{};
        std::vector<std::uint32_t> sizes{};  ///< How many corners each face has.
        std::vector<std::int64_t> corners{}; ///< Indices into `points`, not yet checked.
    };

    std::vector<Point> points{};
    std::vector<Run> runs{};
};

/// These take a decoded file. They throw the cause, for the caller to put the file's name to.
Polygons read_obj(std::string_view text);
Polygons read_off(std::string_view text);
Polygons read_ply(std::string_view bytes);
Polygons read_text_stl(std::string_view text);

/// Appends the triangles of a face, which may be concave, to `indices`.
void triangulate(std::span<const Point> points, std::span<const std::int64_t> face,
                 std::vector<std::int64_t>& indices);

} // namespace demo
