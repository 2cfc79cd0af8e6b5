#pragma once

#include "common/shapes.hpp"

#include <shadowvol/shadowvol.hpp>

#include <gtest/gtest.h>

#include <random>

namespace test {

namespace sv = shadowvol;

/// Whether `action` throws an Error of this kind whose message has all the words.
::testing::AssertionResult throws(sv::ErrorCode code, std::initializer_list<const char*> words,
                                  const std::function<void()>& action);

/// Every set that this CPU runs.
std::vector<sv::InstructionSet> instruction_sets();

/// Plain threads: ThreadSanitizer cannot see into Debian's oneTBB, and they can outnumber cores.
std::shared_ptr<sv::Executor> thread_executor(int threads);

/// Submits, waits and acquires.
sv::Frame next_frame(sv::Service& service);

/// Of all that a frame's volumes and draw lists hold, but for keys and addresses.
std::uint64_t hash_of(const sv::Frame& frame);

/// A camera with a 4:3 lens.
sv::View camera(const sv::Vector3d& eye, const sv::Vector3d& target = sv::Vector3d::Zero());

/// Seeded random meshes, poses and lights.
class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    double real(double low, double high);
    std::size_t below(std::size_t count);
    bool chance(double probability) { return real(0, 1) < probability; }
    sv::Vector3d vector(double reach);
    /// Turned, unevenly scaled, sheared, and mirrored half the time.
    sv::Pose pose(double reach);
    /// A position or a direction; some lie on whole numbers, in the planes of a soup().
    sv::Vector4d light();
    /// Triangles on a few lattice points: full of shared, repeated, flat and crowded edges.
    demo::Mesh soup(std::size_t triangles);
    /// A closed shape or a soup, with triangles missing, flipped or doubled.
    demo::Mesh dirty_mesh();

    demo::Mesh flipped(demo::Mesh mesh, double fraction);
    demo::Mesh thinned(const demo::Mesh& mesh, double fraction);
    /// The same triangles in another order, each starting at a random corner.
    demo::Mesh shuffled(const demo::Mesh& mesh);

private:
    std::mt19937 engine_;
};

/// Gives every triangle corner a vertex of its own.
demo::Mesh unindexed(const demo::Mesh& mesh);
/// Adds every triangle again, facing the other way.
demo::Mesh back_to_back(demo::Mesh mesh);

} // namespace test
