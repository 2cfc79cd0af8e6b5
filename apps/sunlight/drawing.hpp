#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace sunlight {

/// Boxes and labels on white, in pixels from the top left.
struct Drawing {
    using Colour = std::array<std::uint8_t, 3>;

    struct Box {
        int x = 0;
        int y = 0;
        int width = 0;
        int height = 0;
        Colour colour{};
    };

    /// Where a label's x is along its text.
    enum class Anchor { start, middle, end };

    struct Label {
        int x = 0;
        int y = 0; ///< The middle of its height.
        std::string text{};
        Anchor anchor = Anchor::start;
    };

    /// As SVG if the path ends in .svg, and else as PNG. Throws, naming the file.
    void write(const std::string& path) const;

    int width = 0;
    int height = 0;
    std::vector<Box> boxes{};
    std::vector<Label> labels{};
};

} // namespace sunlight
