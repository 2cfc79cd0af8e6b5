#include "common/readers/polygons.hpp"
#include "common/readers/tidy.hpp"

#define TINYOBJLOADER_USE_DOUBLE
#include <tiny_obj_loader.h>

#include <algorithm>
#include <sstream>

namespace demo {
namespace {

/// Gathers what tinyobjloader reports.
struct ObjSink {
    static ObjSink& of(void* sink) { return *static_cast<ObjSink*>(sink); }

    void add_face(std::span<const tinyobj::index_t> face) {
        if (result.runs.empty() || result.runs.back().part != part) {
            result.runs.push_back({.part = part});
        }
        Polygons::Run& run = result.runs.back();
        run.sizes.push_back(static_cast<std::uint32_t>(face.size()));
        for (const tinyobj::index_t& corner : face) {
            // They count from 1, or back from the last vertex so far.
            const std::int64_t index = corner.vertex_index;
            run.corners.push_back(index < 0 ? std::ssize(result.points) + index : index - 1);
        }
    }

    void start_group(std::span<const char* const> words) {
        std::string group;
        for (const char* word : words) {
            group.append(group.empty() ? "" : " ").append(word);
        }
        const bool both = !object.empty() && !group.empty() && object != group;
        part = both ? object + '/' + group : std::max(object, group);
    }

    Polygons result;
    std::string object;
    std::string part;
};

} // namespace

Polygons read_obj(std::string_view text) {
    tinyobj::callback_t calls;
    calls.vertex_cb = [](void* sink, double x, double y, double z, double weight) {
        ObjSink::of(sink).result.points.push_back({x / weight, y / weight, z / weight});
    };
    calls.index_cb = [](void* sink, tinyobj::index_t* corners, int count) {
        ObjSink::of(sink).add_face({corners, corners + count});
    };
    calls.object_cb = [](void* sink, const char* name) {
        ObjSink::of(sink).object = ObjSink::of(sink).part = name;
    };
    calls.group_cb = [](void* sink, const char** words, int count) {
        ObjSink::of(sink).start_group({words, words + count});
    };
    Lines lines(text);
    Tidy tidy(lines);
    ObjSink sink;
    std::istringstream stream(std::move(tidy.text));
    tinyobj::LoadObjWithCallback(stream, calls, &sink);

    // A mistyped vertex matters only if a face uses it.
    Polygons& result = sink.result;
    const auto mistyped = [&](std::int64_t corner) {
        return corner >= 0 && corner < std::ssize(result.points) &&
               std::ranges::max(result.points[corner]) > not_finite / 2;
    };
    if (result.runs.empty() || std::ranges::any_of(result.runs, [&](const Polygons::Run& run) {
            return std::ranges::any_of(run.corners, mistyped);
        })) {
        tidy.check();
    }
    if (!result.runs.empty() && result.runs.back().sizes.back() < 3 && lines.unfinished()) {
        throw lines.error("the last face has fewer than 3 corners");
    }
    return std::move(result);
}

} // namespace demo
