#pragma once

// Deep in a stack, thousands of shadows fall on a face and the nearest few hide all the rest. A
// count must visit them all. A beam need not: it subtracts shadows from what is still lit, nearest
// first, and passes over whatever misses that (Heckbert and Hanrahan, "Beam tracing polygonal
// objects", 1984).

#include "areas/lit_polygons.hpp"
#include "areas/oriented_bounds.hpp"
#include "areas/shaded_face.hpp"

namespace shadowvol::detail::areas {

/// A beam is tried on a face that this many shadows fall on. It is given some tests for each, which
/// is about what counting would cost.
constexpr std::size_t crowd_of_segments = 96;
constexpr std::size_t tests_for_segment = 3;

/// From one side of a subtriangle to one point of the light.
struct Beam {
    int side;
    Subtriangle part{};
    Vec3 shift = Vec3::Zero(); ///< From the light's centre, in the world.
};

/// Measures what a beam reaches of a face. It is one worker's scratch space.
class BeamTracer {
public:
    /// Gives up if another face lies on this one, if what is lit breaks into many pieces, or after
    /// `budget` tests of a box or a triangle.
    std::optional<Exposure> measure(const Receiver& receiver, const ShadedFace& target,
                                    const Beam& beam, std::size_t budget, PolygonStack& polygons);

private:
    /// Something of a blocker that the beam may meet.
    struct Candidate {
        enum class Kind : std::uint8_t { mesh, child, face };

        bool operator<(const Candidate& other) const { return height > other.height; }

        double height; ///< Of its lowest point over the face.
        Kind kind;
        std::uint32_t blocker; ///< Its place in ShadedFace::blockers.
        std::uint32_t number;  ///< Of the face, or of the child's OrientedBox.
    };

    /// A shadow's x, y and w on the face, and the height of what casts it.
    using Cast = Eigen::Vector4d;
    /// From a blocker's space to that.
    struct Projection {
        [[nodiscard]] Cast turned(const Vec3& v) const {
            return axes[0] * v.x() + axes[1] * v.y() + axes[2] * v.z();
        }

        const Blocker* blocker;
        std::array<Cast, 3> axes;
        Cast origin;
        const OrientedBounds* bounds = nullptr; ///< From when its mesh is opened.
    };

    /// The height of a box's lowest point, unless its shadow misses all that is lit.
    [[nodiscard]] std::optional<double> reach(const Projection& projection, const OrientedBox& box);
    [[nodiscard]] std::array<Cast, 3> corners_of(const Candidate& face) const;
    void open(const Candidate& candidate);
    void push(const Candidate& candidate);
    /// As LitPolygons::subtract().
    bool subtract(const std::array<Cast, 3>& corners);

    std::vector<Projection> projections_;
    std::vector<Candidate> heap_;
    LitPolygons lit_;
    std::vector<std::uint32_t> faces_;
    std::size_t tests_ = 0;
};

} // namespace shadowvol::detail::areas
