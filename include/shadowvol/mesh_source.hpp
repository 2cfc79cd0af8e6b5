#pragma once

#include <shadowvol/error.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>

namespace shadowvol {

namespace detail {

template <class Container>
using ElementOf = std::remove_cvref_t<decltype(*std::data(std::declval<const Container&>()))>;

template <class T>
concept Coordinate = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept Index = std::integral<T> &&(sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
concept Three = sizeof(T) == 3 * sizeof(ElementOf<T>) &&
                (std::same_as<T, std::array<ElementOf<T>, 3>> || T::SizeAtCompileTime == 3);

template <class T>
concept Triple = Coordinate<ElementOf<T>> && Three<T>;

template <class T>
concept IndexTriple = Index<ElementOf<T>> && Three<T>;

/// Whether a container's numbers lie in memory as x, y, z, x, y, z. An Eigen matrix's may not.
template <class Container>
constexpr bool is_packed() {
    if constexpr (requires { Container::IsRowMajor; }) {
        constexpr int run =
            Container::IsRowMajor ? Container::ColsAtCompileTime : Container::RowsAtCompileTime;
        return Container::InnerStrideAtCompileTime == 1 &&
               (Container::IsVectorAtCompileTime ||
                (run == 3 && Container::OuterStrideAtCompileTime == 3));
    }
    return true;
}

template <class Container>
concept PackedCoordinates = Coordinate<ElementOf<Container>> && is_packed<Container>();

template <class Container>
concept PackedIndices = Index<ElementOf<Container>> && is_packed<Container>();

/// An Eigen matrix that is not packed, and whose type allows a row of three for each vertex or
/// triangle. A size of -1 is Eigen::Dynamic.
template <class Matrix>
concept Rows = (Matrix::InnerStrideAtCompileTime == 1) && (!is_packed<Matrix>()) &&
               (Matrix::RowsAtCompileTime != 3) &&
               (Matrix::ColsAtCompileTime == 3 ||
                (Matrix::ColsAtCompileTime == -1 && Matrix::RowsAtCompileTime == -1));

template <class Matrix>
concept CoordinateRows = Coordinate<ElementOf<Matrix>> && Rows<Matrix>;

template <class Matrix>
concept IndexRows = Index<ElementOf<Matrix>> && Rows<Matrix>;

/// The number of rows. Throws unless each has three columns.
template <class Matrix>
std::size_t rows_of_three(const char* field, const Matrix& matrix) {
    if (matrix.rows() > 0 && matrix.cols() != 3) {
        throw Error(ErrorCode::invalid_argument,
                    std::string(field) + " is a " + std::to_string(matrix.rows()) + " by " +
                        std::to_string(matrix.cols()) + " matrix: give one that is N by 3");
    }
    return static_cast<std::size_t>(matrix.rows());
}

/// The number of vertices in `coordinates` numbers. Throws unless it is whole.
SHADOWVOL_API std::size_t whole_vertices(std::size_t coordinates);

} // namespace detail

/// A view of the host's vertex positions. It owns nothing, and is read only during the call that
/// takes it.
class Positions {
public:
    /// No vertices.
    Positions() = default;

    /// `count` vertices of three floats or doubles, `stride` bytes apart.
    template <detail::Coordinate T>
    Positions(const T* first_x, std::size_t count, std::size_t stride = 3 * sizeof(T))
        : data_(first_x), count_(count), stride_(stride), axis_stride_(sizeof(T)),
          doubles_(std::same_as<T, double>) {}

    /// A contiguous container of floats or doubles: x, y, z, x, y, z... So is an Eigen matrix
    /// whose type has three rows, such as Matrix3Xd: each column is a vertex.
    template <detail::PackedCoordinates Container>
    Positions(const Container& xyz)
        : Positions(std::data(xyz),
                    detail::whole_vertices(static_cast<std::size_t>(std::size(xyz)))) {}

    /// A contiguous container of Eigen 3-vectors or of std::array<T, 3>.
    template <class Container>
    requires detail::Triple<detail::ElementOf<Container>> Positions(const Container& points)
        : Positions(std::size(points) == 0 ? nullptr : std::data(points)->data(),
                    std::size(points)) {}

    /// An Eigen matrix with a row for each vertex, such as libigl's MatrixXd. Throws Error unless
    /// it has three columns.
    template <detail::CoordinateRows Matrix>
    Positions(const Matrix& rows)
        : Positions(rows.data(), detail::rows_of_three("positions", rows),
                    static_cast<std::size_t>(rows.rowStride()) * sizeof *rows.data()) {
        axis_stride_ *= static_cast<std::size_t>(rows.colStride());
        if (count_ <= 1) {
            stride_ = 3 * axis_stride_; // A lone row has no stride of its own.
        }
    }

    /// The first vertex's x.
    [[nodiscard]] const void* data() const noexcept { return data_; }
    /// The number of vertices.
    [[nodiscard]] std::size_t size() const noexcept { return count_; }
    /// Bytes from one vertex to the next.
    [[nodiscard]] std::size_t stride() const noexcept { return stride_; }
    /// Bytes from a vertex's x to its y, and from its y to its z.
    [[nodiscard]] std::size_t axis_stride() const noexcept { return axis_stride_; }
    /// Whether coordinates are doubles rather than floats.
    [[nodiscard]] bool is_double() const noexcept { return doubles_; }

private:
    const void* data_ = nullptr;
    std::size_t count_ = 0;
    std::size_t stride_ = 3 * sizeof(float);
    std::size_t axis_stride_ = sizeof(float);
    bool doubles_ = false;
};

/// A view of the host's triangle indices, three a triangle. It owns nothing.
class Indices {
public:
    /// Unindexed: every three vertices are a triangle. An empty container means no triangles.
    Indices() = default;

    /// `count` indices of 16, 32 or 64 bits.
    template <detail::Index T>
    Indices(const T* first, std::size_t count)
        : data_(first), count_(count), width_(sizeof(T)), signed_(std::is_signed_v<T>) {}

    /// A contiguous container of indices.
    template <detail::PackedIndices Container>
    Indices(const Container& indices)
        : Indices(std::data(indices), static_cast<std::size_t>(std::size(indices))) {}

    /// A contiguous container of Eigen 3-vectors, such as Vector3i, or of std::array<T, 3>.
    template <class Container>
    requires detail::IndexTriple<detail::ElementOf<Container>> Indices(const Container& triangles)
        : Indices(std::size(triangles) == 0 ? nullptr : std::data(triangles)->data(),
                  3 * std::size(triangles)) {}

    /// An Eigen matrix with a row for each triangle, such as libigl's MatrixXi. Throws Error unless
    /// it has three columns.
    template <detail::IndexRows Matrix>
    Indices(const Matrix& rows) : Indices(rows.data(), 3 * detail::rows_of_three("indices", rows)) {
        triangle_step_ = static_cast<std::size_t>(rows.rowStride());
        corner_step_ = static_cast<std::size_t>(rows.colStride());
    }

    /// The first index.
    [[nodiscard]] const void* data() const noexcept { return data_; }
    /// The number of indices.
    [[nodiscard]] std::size_t size() const noexcept { return count_; }
    /// Bytes an index: 2, 4, 8, or 0 if unindexed.
    [[nodiscard]] std::size_t width() const noexcept { return width_; }
    /// Whether their type has a sign.
    [[nodiscard]] bool is_signed() const noexcept { return signed_; }
    /// How many indices after the first a triangle's corner lies.
    [[nodiscard]] std::size_t offset(std::size_t triangle, std::size_t corner) const noexcept {
        return triangle * triangle_step_ + corner * corner_step_;
    }

private:
    const void* data_ = nullptr;
    std::size_t count_ = 0;
    std::size_t width_ = 0;
    std::size_t triangle_step_ = 3;
    std::size_t corner_step_ = 1;
    bool signed_ = false;
};

/// Any triangle soup: open or closed, in any winding, manifold or not.
struct MeshSource {
    /// Vertex positions in the mesh's own space.
    Positions positions{};
    /// Triangles. Left out, the positions are taken three at a time.
    Indices indices{};
    /// Whether vertices at one position become one. Welding closes seams, which makes volumes
    /// smaller. Turn it off for a mesh whose coincident vertices will move apart as it deforms.
    bool weld = true;
    /// Vertices this close, in the mesh's units, are welded too. Shadows move by as much.
    double weld_distance = 0.0;

    // Only a Sensor's colour uses the rest. Each is empty, or has an entry for every vertex.
    // Welding keeps them apart, so creases and seams stay.

    /// Normals of any length, which shade the mesh smoothly. Where they are zero it is flat.
    Positions normals{};
    /// Two numbers a vertex: u and v.
    std::span<const float> texcoords{};
    /// Four numbers a vertex: linear RGBA, which multiplies the material's colour.
    std::span<const float> colours{};
};

/// The most triangles in one mesh.
inline constexpr std::size_t max_triangles = 100'000'000;
/// The most vertices in one mesh.
inline constexpr std::size_t max_vertices = 3 * max_triangles;
/// The largest magnitude of a vertex coordinate.
inline constexpr double max_coordinate = 1e18;

} // namespace shadowvol
