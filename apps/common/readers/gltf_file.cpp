// Debian's tinygltf 2.7 refuses Draco's and meshopt's files, and takes text for a translation as 0.
// To check and rewrite the JSON for it takes more code than this does.

#include "common/readers/gltf_file.hpp"

#include "common/readers/scalar.hpp"
#include "common/text.hpp"

#include <draco/compression/decode.h>
#include <glib.h>
#include <json/reader.h>
#include <meshoptimizer.h>

#include <utility>

namespace demo {
namespace {

std::size_t word_at(std::string_view bytes, std::size_t at) {
    if (at + 4 > bytes.size()) {
        throw std::runtime_error("the file ends early");
    }
    return static_cast<std::size_t>(
        Scalar::of<std::uint32_t>().read(&bytes[at], std::endian::little));
}

Scalar component_type(const Field& field) {
    static const std::map<std::size_t, Scalar> types{
        {5120, Scalar::of<std::int8_t>()},   {5121, Scalar::of<std::uint8_t>()},
        {5122, Scalar::of<std::int16_t>()},  {5123, Scalar::of<std::uint16_t>()},
        {5125, Scalar::of<std::uint32_t>()}, {5126, Scalar::of<float>()}};
    field.require(types.contains(field.size()), "a type of component");
    return types.at(field.size());
}

void normalize(const Field& accessor, Elements& elements) {
    if (accessor["normalized"].flag(false)) {
        const double most = component_type(accessor["componentType"]).most;
        for (double& number : elements.numbers) {
            number = most > 1.0 ? std::max(number / most, -1.0) : number;
        }
    }
}

std::string decode_meshopt(const Field& packing, std::string_view packed) {
    const std::size_t count = packing["count"].size();
    const std::size_t stride = packing["byteStride"].size();
    const std::string mode = packing["mode"].text();
    const std::string filter = packing["filter"].text();
    // The decoders assert what is required here.
    const bool indices = mode == "INDICES" || (mode == "TRIANGLES" && count % 3 == 0);
    packing.require(indices
                        ? stride == 2 || stride == 4
                        : mode == "ATTRIBUTES" && stride > 0 && stride <= 256 && stride % 4 == 0,
                    "of a mode that suits its count and stride");
    std::string bytes(count * stride, '\0');
    const auto* from = reinterpret_cast<const unsigned char*>(packed.data());
    const int fault =
        !indices ? meshopt_decodeVertexBuffer(bytes.data(), count, stride, from, packed.size())
        : mode == "INDICES"
            ? meshopt_decodeIndexSequence(bytes.data(), count, stride, from, packed.size())
            : meshopt_decodeIndexBuffer(bytes.data(), count, stride, from, packed.size());
    if (fault != 0) {
        throw packing.error("cannot be decoded");
    }
    if (filter == "OCTAHEDRAL" && (stride == 4 || stride == 8)) {
        meshopt_decodeFilterOct(bytes.data(), count, stride);
    } else if (filter == "QUATERNION" && stride == 8) {
        meshopt_decodeFilterQuat(bytes.data(), count, stride);
    } else if (filter == "EXPONENTIAL" && stride % 4 == 0) {
        meshopt_decodeFilterExp(bytes.data(), count, stride);
    } else {
        packing["filter"].require(filter.empty() || filter == "NONE", "one that suits its stride");
    }
    return bytes;
}

std::unique_ptr<draco::Mesh> decode_draco(const Field& packing, std::string_view packed) {
    draco::DecoderBuffer buffer;
    buffer.Init(packed.data(), packed.size());
    auto decoded_mesh = draco::Decoder().DecodeMeshFromBuffer(&buffer);
    if (!decoded_mesh.ok()) {
        throw packing.error("cannot be decoded: " + decoded_mesh.status().error_msg_string());
    }
    return std::move(decoded_mesh).value();
}

Elements draco_attribute(const draco::Mesh& mesh, const Field& id, const Field& accessor,
                         std::size_t least) {
    const draco::PointAttribute* source =
        mesh.GetAttributeByUniqueId(static_cast<std::uint32_t>(id.size()));
    id.require(source != nullptr && source->num_components() >= least, "a fitting attribute's id");
    Elements result{source->num_components()};
    result.numbers.resize(mesh.num_points() * result.width);
    for (draco::PointIndex i(0); i < mesh.num_points(); ++i) {
        source->ConvertValue(source->mapped_index(i), &result.numbers[i.value() * result.width]);
    }
    if (!source->normalized() && source->data_type() != draco::DT_FLOAT32) {
        normalize(accessor, result);
    }
    return result;
}

} // namespace

GltfFile::GltfFile(std::string_view bytes, ModelBuilder& builder) : builder_(&builder) {
    if (bytes.starts_with("glTF")) {
        version_1_ = word_at(bytes, 4) == 1;
        if (version_1_) {
            return;
        }
        // A header of 12 bytes, and then each chunk's length, kind and data.
        const std::size_t second = 20 + word_at(bytes, 12);
        if (bytes.size() < std::max(word_at(bytes, 8), second)) {
            throw std::runtime_error("the file ends early");
        }
        if (second + 8 <= bytes.size() && bytes.substr(second + 4, 3) == "BIN") {
            chunk_ = bytes.substr(second + 8, word_at(bytes, second));
        }
        bytes = bytes.substr(20, second - 20);
    }
    const std::string text = decoded(std::string(bytes));
    const std::unique_ptr<Json::CharReader> reader(Json::CharReaderBuilder().newCharReader());
    if (std::string faults;
        !reader->parse(text.data(), text.data() + text.size(), &json_, &faults)) {
        Lines lines(faults); // Where the first is, and what.
        const std::string where = lower_case(lines.next().value_or("* ").substr(2));
        throw std::runtime_error("its JSON is malformed at " + where + ": " +
                                 std::string(trimmed(lines.next().value_or(""))));
    }
    Field(json_, "its JSON").require(json_.isObject(), "an object");
    version_1_ = std::as_const(json_)["meshes"].isObject();
}

std::string GltfFile::fetch(const Field& uri) {
    std::string text = uri.text();
    uri.require(!text.empty(), "a file's name or its data");
    if (text.starts_with("data:")) {
        gsize size = 0;
        g_base64_decode_inplace(text.erase(0, text.find(',') + 1).data(), &size);
        return text.substr(0, size);
    }
    // It is null if a % begins no escape.
    const std::unique_ptr<char, decltype(&g_free)> name(
        g_uri_unescape_string(text.c_str(), nullptr), g_free);
    return builder_->read_beside(name ? name.get() : text);
}

/// The bytes that an object with `buffer`, `byteOffset` and `byteLength` stands for.
std::string_view GltfFile::slice(const Field& range) {
    const Field buffer = (*this)["buffers"].at(range["buffer"]);
    const bool in_chunk = chunk_ && !buffer["uri"] && range["buffer"].size() == 0;
    if (!in_chunk && !fetched_.contains(buffer.path())) {
        fetched_.emplace(buffer.path(), fetch(buffer["uri"]));
    }
    const std::string_view bytes = in_chunk ? *chunk_ : fetched_.at(buffer.path());
    const std::size_t offset = range["byteOffset"].size(0);
    if (std::max(offset + range["byteLength"].size(), buffer["byteLength"].size(0)) >
        bytes.size()) {
        throw buffer.error("is cut short, or shorter than " + range.path() + " says");
    }
    return bytes.substr(offset, range["byteLength"].size());
}

std::string_view GltfFile::view(const Field& index) {
    const Field range = (*this)["bufferViews"].at(index);
    const Field packing = range["extensions"]["EXT_meshopt_compression"];
    if (!packing) {
        return slice(range);
    }
    if (!fetched_.contains(range.path())) {
        fetched_.emplace(range.path(), decode_meshopt(packing, slice(packing)));
    }
    return fetched_.at(range.path());
}

/// The elements at an object with `bufferView` and `byteOffset`.
std::vector<double> GltfFile::numbers(const Field& place, const Field& type, std::size_t count,
                                      std::size_t width) {
    const Scalar scalar = component_type(type);
    const std::string_view bytes = view(place["bufferView"]);
    const std::size_t offset = place["byteOffset"].size(0);
    const std::size_t size = width * scalar.size;
    const std::size_t stride =
        std::max((*this)["bufferViews"].at(place["bufferView"])["byteStride"].size(0), size);
    if (count > 0 && offset + (count - 1) * stride + size > bytes.size()) {
        throw place.error("runs past the end of its buffer view");
    }
    std::vector<double> result(count * width);
    for (std::size_t i = 0; i < result.size(); ++i) {
        result[i] = scalar.read(&bytes[offset + i / width * stride + i % width * scalar.size],
                                std::endian::little);
    }
    return result;
}

Elements GltfFile::accessor(const Field& index, std::size_t width) {
    static const std::map<std::string, std::size_t> widths{
        {"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
    const Field source = (*this)["accessors"].at(index);
    const auto found = widths.find(source["type"].text());
    source["type"].require(found != widths.end() && found->second >= width,
                           "one that suits " + index.path());
    Elements result{found->second};
    const std::size_t count = source["count"].size();
    result.numbers = source["bufferView"]
                         ? numbers(source, source["componentType"], count, result.width)
                         : std::vector<double>(count * result.width);
    if (const Field sparse = source["sparse"]) {
        const std::size_t changes = sparse["count"].size();
        const std::vector<double> where =
            numbers(sparse["indices"], sparse["indices"]["componentType"], changes, 1);
        const Elements values{result.width, numbers(sparse["values"], source["componentType"],
                                                    changes, result.width)};
        for (std::size_t i = 0; i < changes; ++i) {
            sparse.require(where[i] >= 0 && where[i] < static_cast<double>(count),
                           "within its accessor");
            std::copy_n(values[i], result.width,
                        &result.numbers[static_cast<std::size_t>(where[i]) * result.width]);
        }
    }
    normalize(source, result);
    return result;
}

Vertices GltfFile::vertices(const Field& primitive,
                            const std::map<std::string, std::size_t>& wanted) {
    Vertices result;
    const Field packing = primitive["extensions"]["KHR_draco_mesh_compression"];
    const auto packed = packing ? decode_draco(packing, view(packing["bufferView"])) : nullptr;
    for (const auto& [name, width] : wanted) {
        const Field index = primitive["attributes"][name];
        if (const Field id = packing["attributes"][name]; id && index) {
            result.attributes[name] =
                draco_attribute(*packed, id, (*this)["accessors"].at(index), width);
        } else if (index) {
            result.attributes[name] = accessor(index, width);
        }
    }
    if (packed) {
        std::vector<double>& indices = result.indices.emplace(Elements{}).numbers;
        for (draco::FaceIndex i(0); i < packed->num_faces(); ++i) {
            for (const draco::PointIndex& corner : packed->face(i)) {
                indices.push_back(corner.value());
            }
        }
    } else if (primitive["indices"]) {
        result.indices = accessor(primitive["indices"], 1);
    }
    return result;
}

std::string GltfFile::image(const Field& image) {
    return image["bufferView"] ? std::string(view(image["bufferView"])) : fetch(image["uri"]);
}

} // namespace demo
