#include "render/report.hpp"

#include "common/program.hpp"

#include <cstdio>
#include <sstream>

namespace render {
namespace {

double milliseconds(std::chrono::nanoseconds time) {
    return std::chrono::duration<double, std::milli>(time).count();
}

void print_edges(const Prop& prop, const char* kind,
                 std::vector<sv::Segment> sv::MeshReport::*edges) {
    constexpr std::size_t most_shown = 3;
    std::size_t total = 0;
    for (const sv::EdgeSet& edge_set : prop.edge_sets) {
        total += (edge_set.report().*edges).size();
    }
    std::printf("  %s edges: %zu%s\n", kind, total,
                total > most_shown ? " (--debug=defects draws them all)" : "");
    std::size_t shown = 0;
    for (const demo::Model::Instance& instance : prop.model.instances) {
        const sv::EdgeSet& edge_set = prop.edge_sets[instance.mesh];
        const auto world = [&](std::uint32_t point) {
            // Map coordinates need more digits than the floats that are measured from them.
            std::ostringstream text;
            text.precision(edge_set.origin().isZero() ? 6 : 10);
            const sv::Vector3d at =
                instance.pose * (edge_set.origin() + edge_set.points()[point].cast<double>());
            text << '(' << at.x() << ", " << at.y() << ", " << at.z() << ')';
            return text.str();
        };
        for (const sv::Segment& edge : edge_set.report().*edges) {
            if (shown++ == most_shown) {
                return;
            }
            std::printf("    %s to %s in mesh %zu \"%s\"\n", world(edge.a).c_str(),
                        world(edge.b).c_str(), instance.mesh,
                        demo::printable(prop.model.names[instance.mesh]).c_str());
        }
    }
}

} // namespace

void print_report(const Prop& prop) {
    const auto sum = [&](std::size_t sv::MeshReport::*field) {
        std::size_t total = 0;
        for (const sv::EdgeSet& edge_set : prop.edge_sets) {
            total += edge_set.report().*field;
        }
        return total;
    };
    std::size_t triangles = 0;
    for (const demo::Mesh& mesh : prop.model.meshes) {
        triangles += mesh.triangles();
    }
    std::printf("%s: %zu triangles in %zu meshes, placed as %zu occluders\n", prop.name.c_str(),
                triangles, prop.model.meshes.size(), prop.model.instances.size());
    std::printf("  vertices welded: %zu\n", sum(&sv::MeshReport::welded_vertices));
    std::printf("  triangles dropped: %zu degenerate, %zu duplicate; flipped: %zu\n",
                sum(&sv::MeshReport::degenerate_triangles),
                sum(&sv::MeshReport::duplicate_triangles), sum(&sv::MeshReport::flipped_triangles));
    std::printf("  parts: %zu closed, %zu open\n", sum(&sv::MeshReport::closed_parts),
                sum(&sv::MeshReport::open_parts));
    print_edges(prop, "border", &sv::MeshReport::border_edges);
    print_edges(prop, "non-manifold", &sv::MeshReport::non_manifold_edges);
    std::printf("  time: read %.1f ms, edge sets %.1f ms\n", milliseconds(prop.read_time),
                milliseconds(prop.build_time));
}

void print_frame(const Shot& shot) {
    const sv::FrameStats& frame = shot.stats;
    const sv::StageTimes& times = frame.times;
    std::printf("frame: %zu volumes (%zu culled), %zu sides, %zu stream bytes, %s kernels\n",
                frame.computed_silhouettes, frame.culled_pairs, frame.sides, frame.stream_bytes,
                sv::to_string(frame.instruction_set));
    if (frame.degenerate_occluders > 0) {
        std::printf("  %zu occluders have a zero scale, and cast nothing\n",
                    frame.degenerate_occluders);
    }
    if (shot.gl_calls) {
        std::printf("  draws: %zu z-pass and %zu z-fail, in %zu GL calls\n", frame.z_pass_draws,
                    frame.z_fail_draws, *shot.gl_calls);
    }
    std::printf("  time: snapshot %.3f ms, cull %.3f ms, silhouettes %.3f ms, publish %.3f ms, "
                "%s %.1f ms\n",
                milliseconds(times.snapshot), milliseconds(times.cull),
                milliseconds(times.silhouettes), milliseconds(times.publish),
                shot.gl_calls ? "GL" : "sensor and shading", milliseconds(shot.time - times.total));
    std::printf("backend: %s\n", shot.backend.c_str());
}

} // namespace render
