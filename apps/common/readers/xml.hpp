#pragma once

#include <pugixml.hpp>

#include <stdexcept>
#include <string>

namespace demo {

/// Throws with the parser's reason.
inline pugi::xml_document parse_xml(std::string_view bytes) {
    pugi::xml_document document;
    if (const auto result = document.load_buffer(bytes.data(), bytes.size()); !result) {
        throw std::runtime_error("its XML is malformed at byte " + std::to_string(result.offset) +
                                 ": " + result.description());
    }
    return document;
}

} // namespace demo
