#pragma once

#include "common/readers/builder.hpp"
#include "common/readers/json.hpp"

namespace demo {

/// An accessor's elements, one after another.
struct Elements {
    std::size_t width = 1; ///< How many numbers each has.
    std::vector<double> numbers{};

    [[nodiscard]] std::size_t count() const { return numbers.size() / width; }
    const double* operator[](std::size_t element) const { return &numbers[element * width]; }
};

/// A primitive's vertices, by the names of their attributes, and its indices.
struct Vertices {
    std::map<std::string, Elements> attributes{};
    std::optional<Elements> indices{};
};

/// The JSON of a .gltf or .glb file, and the numbers in its buffers, which it decompresses.
class GltfFile {
public:
    /// The bytes must outlive it.
    GltfFile(std::string_view bytes, ModelBuilder& builder);

    /// One of the document's own members, such as "nodes".
    Field operator[](const std::string& name) const { return Field(json_, "")[name]; }
    [[nodiscard]] bool is_version_1() const { return version_1_; }

    /// The accessor that `index` numbers. Its elements must have at least `width` numbers.
    Elements accessor(const Field& index, std::size_t width);
    /// Reads those that the primitive has of the attributes, whose least widths are given.
    Vertices vertices(const Field& primitive, const std::map<std::string, std::size_t>& wanted);
    /// The bytes of an image's file.
    std::string image(const Field& image);

private:
    std::string fetch(const Field& uri);
    std::string_view slice(const Field& range);
    std::string_view view(const Field& index);
    std::vector<double> numbers(const Field& place, const Field& type, std::size_t count,
                                std::size_t width);

    ModelBuilder* builder_;
    Json::Value json_;
    bool version_1_ = false;
    std::optional<std::string_view> chunk_; ///< A .glb's own buffer.
    std::map<std::string, std::string>
        fetched_; ///< Buffers and decompressed views, by their paths.
};

} // namespace demo
