#pragma once

#include "common/model.hpp"

#include <string_view>

namespace demo {

/// These throw the cause, for the caller to put the file's name to.
Model read_with_assimp(const std::string& path, std::string_view extension, Axes axes);
Model read_binary_stl(std::string_view bytes);

} // namespace demo
