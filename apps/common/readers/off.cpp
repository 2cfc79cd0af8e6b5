#include "common/readers/readers.hpp"
#include "common/readers/statements.hpp"

#include <algorithm>

namespace demo {
namespace {

/// Three or four numbers, from 0 to 1 or to 255. Anything else is no colour.
Eigen::Vector4f off_colour(std::span<const double> values) {
    if (values.size() < 3) {
        return Eigen::Vector4f::Constant(std::numeric_limits<float>::quiet_NaN());
    }
    const double most = std::ranges::max(values) > 1.0 ? 255.0 : 1.0;
    return from_srgb(values[0] / most, values[1] / most, values[2] / most,
                     values.size() > 3 ? values[3] / most : 1.0);
}

/// Returns the letters before OFF, as in [ST][C][N][4][n]OFF, and moves to the counts.
std::string read_off_keyword(Statements& text) {
    const auto find_number = [&] {
        if (!text.more() && !text.next()) {
            throw std::runtime_error("the file ends early, in its header");
        }
    };
    find_number();
    // The keyword is optional, and ModelNet leaves no space after it.
    const std::size_t at = lower_case(text.rest).find("off");
    std::string letters(text.rest.substr(0, at == std::string::npos ? 0 : at));
    text.rest.remove_prefix(at == std::string::npos ? 0 : at + 3);
    find_number();
    if (letters.ends_with('n')) {
        if (text.number() != 3.0) {
            throw text.error("its points are not in 3 dimensions");
        }
        find_number();
    }
    return letters;
}

} // namespace

void read_off(std::string bytes, ModelBuilder& builder) {
    bytes = decoded(std::move(bytes));
    Statements text(bytes);
    const std::string letters = read_off_keyword(text);
    const auto has = [&](char letter) { return letters.find(letter) != std::string::npos; };
    const std::int64_t vertices = text.whole_number();
    const std::int64_t faces = text.whole_number();

    Polygons result{.runs = {{}}};
    for (std::int64_t i = 0; i < vertices; ++i) {
        text.expect("vertex", i, vertices);
        result.points.emplace_back(text.point());
        result.points.back() /= has('4') ? text.number() : 1.0;
        if (builder.wants_looks() && has('C')) {
            const std::vector<double> more = text.numbers();
            const std::size_t first = std::min<std::size_t>(has('N') ? 3 : 0, more.size());
            result.colours.push_back(off_colour(std::span(more).subspan(first)));
        }
    }
    Polygons::Run& run = result.runs[0];
    for (std::int64_t i = 0; i < faces; ++i) {
        text.expect("face", i, faces);
        const std::int64_t size = text.whole_number();
        if (size < 0) {
            throw text.error("a face has " + std::to_string(size) + " corners");
        }
        for (std::int64_t corner = 0; corner < size; ++corner) {
            run.corners.push_back(text.whole_number());
        }
        run.sizes.push_back(static_cast<std::uint32_t>(size));
        if (builder.wants_looks() && !has('C')) {
            run.attributes.resize(run.corners.size(), {-1, -1, i});
            result.colours.push_back(off_colour(text.numbers()));
        }
    }
    text.expect_end();
    if (!has('C') && !result.colours.empty() && !result.colours[0].allFinite()) {
        run.attributes.clear(); // The faces have no colours, so they can share their points.
        result.colours.clear();
    }
    builder.add_parts(result);
}

} // namespace demo
