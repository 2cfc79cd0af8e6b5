#include "sunlight/drawing.hpp"

#include "common/image.hpp"
#include "common/text.hpp"

#include <stb_easy_font.h>

#include <algorithm>
#include <cstring>
#include <fstream>

namespace sunlight {
namespace {

/// The font has only these characters, and other bytes may not be valid in XML.
std::string in_ascii(std::string text) {
    std::replace_if(
        text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
    return text;
}

void write_svg(const Drawing& drawing, const std::string& path) {
    std::ofstream file(path);
    file << R"(<svg xmlns="http://www.w3.org/2000/svg" width=")" << drawing.width << "\" height=\""
         << drawing.height << R"(" font-family="sans-serif" font-size="16">)" << '\n'
         << R"(<rect width="100%" height="100%" fill="white"/><g shape-rendering="crispEdges">)";
    for (const auto& [x, y, width, height, colour] : drawing.boxes) {
        file << "<path d=\"M" << x << ' ' << y << 'h' << width << 'v' << height << 'h' << -width
             << "\" fill=\"rgb(" << +colour[0] << ',' << +colour[1] << ',' << +colour[2]
             << ")\"/>\n";
    }
    file << "</g>\n";
    for (const auto& [x, y, text, anchor] : drawing.labels) {
        file << "<text x=\"" << x << "\" y=\"" << y + 6 << "\" text-anchor=\""
             << std::array{"start", "middle", "end"}[static_cast<int>(anchor)] << "\">";
        for (const char c : in_ascii(text)) {
            if (c == '<' || c == '>' || c == '&') {
                file << "&#" << +c << ';';
            } else {
                file << c;
            }
        }
        file << "</text>\n";
    }
    file << "</svg>\n";
    file.close();
    if (!file) {
        throw std::runtime_error(path + ": cannot write it: " + std::strerror(errno));
    }
}

void fill(demo::Image& image, const Drawing::Box& box) {
    for (int y = std::max(box.y, 0); y < std::min(box.y + box.height, image.height); ++y) {
        for (int x = std::max(box.x, 0); x < std::min(box.x + box.width, image.width); ++x) {
            const auto pixel = static_cast<std::size_t>(image.height - 1 - y) * image.width + x;
            std::copy(box.colour.begin(), box.colour.end(), &image.pixels[3 * pixel]);
        }
    }
}

void letter(demo::Image& image, const Drawing::Label& label) {
    struct Corner {
        float x, y, z;
        std::uint32_t colour;
    };
    constexpr int scale = 2;
    constexpr std::size_t most_strokes = 16; // Of one character.
    std::string text = in_ascii(label.text);
    std::vector<std::array<Corner, 4>> strokes(most_strokes * text.size());
    strokes.resize(stb_easy_font_print(0, 0, text.data(), nullptr, strokes.data(),
                                       static_cast<int>(strokes.size() * sizeof strokes[0])));
    const int left =
        label.x - scale * stb_easy_font_width(text.data()) * static_cast<int>(label.anchor) / 2;
    const auto pixels = [](float length) { return scale * static_cast<int>(length); };
    for (const std::array<Corner, 4>& stroke : strokes) {
        fill(image, {left + pixels(stroke[0].x), label.y + pixels(stroke[0].y - 4),
                     pixels(stroke[2].x - stroke[0].x), pixels(stroke[2].y - stroke[0].y)});
    }
}

} // namespace

void Drawing::write(const std::string& path) const {
    if (demo::lower_case(path).ends_with(".svg")) {
        write_svg(*this, path);
        return;
    }
    demo::Image image{width, height, 3};
    image.pixels.assign(std::size_t{3} * width * height, 255);
    for (const Box& box : boxes) {
        fill(image, box);
    }
    for (const Label& label : labels) {
        letter(image, label);
    }
    demo::write_png(path, image);
}

} // namespace sunlight
