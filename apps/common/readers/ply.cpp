#include "common/readers/readers.hpp"
#include "common/readers/scalar.hpp"
#include "common/readers/statements.hpp"

namespace demo {
namespace {

struct Property {
    std::string name;
    Scalar type;
    std::optional<Scalar> count_type; ///< If it is a list.
    std::vector<double> values{};     ///< Of the item last read.
};

struct Element {
    [[nodiscard]] const Property* find(std::initializer_list<std::string_view> names) const {
        const auto found = std::ranges::find_first_of(properties, names, {}, &Property::name);
        return found == properties.end() ? nullptr : &*found;
    }
    [[nodiscard]] const Property* get(std::initializer_list<std::string_view> names) const {
        if (const Property* found = find(names)) {
            return found;
        }
        throw std::runtime_error("its " + name + " has no property " + std::string(*names.begin()));
    }

    std::string name;
    std::int64_t count = 0;
    std::vector<Property> properties{};
};

class PlyReader {
public:
    PlyReader(std::string_view bytes, ModelBuilder& builder) : text_(bytes), builder_(&builder) {}

    Polygons read() {
        read_header();
        binary_ = text_.lines().rest();
        for (Element& element : elements_) {
            if (element.name == "vertex" && element.count > 0) {
                read_vertices(element);
            } else if ((element.name == "face" || element.name == "tristrips") &&
                       element.count > 0) {
                read_faces(element);
            } else if (!element.properties.empty()) {
                for (std::int64_t item = 0; item < element.count; ++item) {
                    read_item(element, item);
                }
            }
        }
        if (!order_) {
            text_.expect_end();
        }
        return std::move(result_);
    }

private:
    [[nodiscard]] Scalar type_named(const std::string& name) const {
        static const std::map<std::string, Scalar> types{
            {"char", Scalar::of<std::int8_t>()},     {"int8", Scalar::of<std::int8_t>()},
            {"uchar", Scalar::of<std::uint8_t>()},   {"uint8", Scalar::of<std::uint8_t>()},
            {"short", Scalar::of<std::int16_t>()},   {"int16", Scalar::of<std::int16_t>()},
            {"ushort", Scalar::of<std::uint16_t>()}, {"uint16", Scalar::of<std::uint16_t>()},
            {"int", Scalar::of<std::int32_t>()},     {"int32", Scalar::of<std::int32_t>()},
            {"uint", Scalar::of<std::uint32_t>()},   {"uint32", Scalar::of<std::uint32_t>()},
            {"int64", Scalar::of<std::int64_t>()},   {"uint64", Scalar::of<std::uint64_t>()},
            {"float", Scalar::of<float>()},          {"float32", Scalar::of<float>()},
            {"double", Scalar::of<double>()},        {"float64", Scalar::of<double>()}};
        if (!types.contains(name)) {
            throw text_.error(excerpt(name) + " is not a type of number");
        }
        return types.at(name);
    }

    void read_header() {
        if (!text_.next() || lower_case(take_word(text_.rest)) != "ply") {
            throw std::runtime_error("it does not begin with \"ply\"");
        }
        for (std::string word; word != "end_header";) {
            if (!text_.next()) {
                throw std::runtime_error("the file ends early, before end_header");
            }
            word = text_.keyword();
            if (word == "format") {
                read_format(text_.keyword());
            } else if (word == "element") {
                elements_.push_back({text_.keyword(), text_.whole_number()});
            } else if (word == "property") {
                read_property();
            } else if (word == "comment" && builder_->wants_looks() &&
                       lower_case(take_word(text_.rest)) == "texturefile") {
                textures_.push_back(builder_->texture(std::string(text_.name())));
            }
        }
    }

    void read_format(const std::string& format) {
        if (format == "binary_little_endian" || format == "binary_big_endian") {
            order_ = format == "binary_big_endian" ? std::endian::big : std::endian::little;
        } else if (format != "ascii") {
            throw text_.error(excerpt(format) + " is not a format of PLY");
        }
    }

    void read_property() {
        if (elements_.empty()) {
            throw text_.error("a property comes before any element");
        }
        std::string type = text_.keyword();
        std::optional<Scalar> count_type;
        if (type == "list") {
            count_type = type_named(text_.keyword());
            type = text_.keyword();
        }
        elements_.back().properties.push_back(
            {lower_case(take_word(text_.rest)), type_named(type), count_type});
    }

    /// Text is read a row at a time, so that a short or long row cannot shift those after it. It
    /// keeps all its digits, whatever type it declares.
    void read_item(Element& element, std::int64_t item) {
        const auto take = [&](const Scalar& type) {
            if (!order_) {
                return text_.number();
            }
            if (binary_.size() < type.size) {
                throw ends_early(element.name, item, element.count);
            }
            const double value = type.read(&binary_.front(), *order_);
            binary_.remove_prefix(type.size);
            return value;
        };
        if (!order_) {
            text_.expect(element.name, item, element.count);
        }
        for (Property& property : element.properties) {
            property.values.clear();
            for (auto left = property.count_type ? whole(take(*property.count_type), item) : 1;
                 left > 0; --left) {
                property.values.push_back(take(property.type));
            }
        }
    }

    static std::int64_t whole(double number, std::int64_t item) {
        if (const std::optional<std::int64_t> value = to_whole(number)) {
            return *value;
        }
        throw std::runtime_error("face " + std::to_string(item + 1) + " has " +
                                 std::to_string(number) + ", which is not a whole number");
    }

    using Properties = std::array<const Property*, 3>;

    /// Those of three that the element lacks are null. All are, unless looks are wanted.
    [[nodiscard]] Properties optional_triple(const Element& element, const std::string& prefix,
                                             const std::array<const char*, 3>& names) const {
        Properties found{};
        for (std::size_t i = 0; builder_->wants_looks() && i < 3; ++i) {
            found[i] = element.find({names[i], prefix + names[i]});
        }
        return std::ranges::count(found, nullptr) == 0 ? found : Properties{};
    }
    static double share(const Property* channel) {
        return channel->values.at(0) / channel->type.most;
    }

    void read_vertices(Element& element) {
        const Properties xyz{element.get({"x"}), element.get({"y"}), element.get({"z"})};
        const Properties normal = optional_triple(element, "", {"nx", "ny", "nz"});
        const Properties rgb = optional_triple(element, "diffuse_", {"red", "green", "blue"});
        const Property* u = element.find({"s", "u", "texture_u"});
        const Property* v = element.find({"t", "v", "texture_v"});
        const auto vector = [](const Properties& from) {
            return sv::Vector3d(from[0]->values.at(0), from[1]->values.at(0),
                                from[2]->values.at(0));
        };
        for (std::int64_t item = 0; item < element.count; ++item) {
            read_item(element, item);
            result_.points.push_back(vector(xyz));
            if (normal[0] != nullptr) {
                result_.normals.emplace_back(vector(normal).cast<float>());
            }
            if (rgb[0] != nullptr) {
                result_.colours.push_back(from_srgb(share(rgb[0]), share(rgb[1]), share(rgb[2])));
            }
            if (builder_->wants_looks() && u != nullptr && v != nullptr) {
                result_.texcoords.emplace_back(u->values.at(0), 1.0 - v->values.at(0));
            }
        }
    }

    void read_faces(Element& element) {
        const std::vector<double>& corners =
            element.get({"vertex_indices", "vertex_index"})->values;
        const bool is_strip = element.name == "tristrips";
        const Properties rgb = optional_triple(element, "diffuse_", {"red", "green", "blue"});
        const Property* uv = textures_.size() == 1 ? element.find({"texcoord"}) : nullptr;
        Polygons::Run& run = result_.runs.emplace_back();
        run.material.texture = textures_.size() == 1 ? textures_[0] : nullptr;
        const auto add_corner = [&](std::size_t i, std::int64_t item) {
            const std::int64_t point = run.corners.emplace_back(whole(corners[i], item));
            if (uv != nullptr) {
                const bool given = uv->values.size() == 2 * corners.size();
                result_.texcoords.emplace_back(given ? uv->values[2 * i] : 0.0,
                                               given ? 1.0 - uv->values[2 * i + 1] : 0.0);
            }
            if (uv != nullptr || rgb[0] != nullptr) {
                run.attributes.push_back(
                    {point, uv != nullptr ? std::ssize(result_.texcoords) - 1 : point,
                     rgb[0] != nullptr ? std::ssize(result_.colours) - 1 : point});
            }
        };
        for (std::int64_t item = 0; item < element.count; ++item) {
            read_item(element, item);
            if (rgb[0] != nullptr) {
                result_.colours.push_back(from_srgb(share(rgb[0]), share(rgb[1]), share(rgb[2])));
            }
            for (std::size_t i = 0, start = 0; i < corners.size(); ++i) {
                if (!is_strip) {
                    add_corner(i, item);
                } else if (corners[i] < 0) { // It ends a strip.
                    start = i + 1;
                } else if (i >= start + 2) {
                    const std::size_t odd = (i - start) % 2;
                    for (const std::size_t corner : {i - 2 + odd, i - 1 - odd, i}) {
                        add_corner(corner, item);
                    }
                    run.sizes.push_back(3);
                }
            }
            if (!is_strip) {
                run.sizes.push_back(static_cast<std::uint32_t>(corners.size()));
            }
        }
    }

    Statements text_;
    std::string_view binary_;          ///< What is left of a binary body.
    std::optional<std::endian> order_; ///< None for text.
    ModelBuilder* builder_;
    std::vector<Element> elements_;
    std::vector<std::shared_ptr<const Texture>> textures_;
    Polygons result_;
};

} // namespace

void read_ply(std::string bytes, ModelBuilder& builder) {
    builder.add_parts(PlyReader(decoded(std::move(bytes)), builder).read());
}

} // namespace demo
