#pragma once

#include <cstdlib>
#include <string>

namespace demo {

/// Where one of Debian's sample models is, such as "glmark2/models/horse.3ds": under /usr/share,
/// unless SHADOWVOL_SAMPLES names another folder.
inline std::string sample_path(const std::string& name) {
    const char* folder = std::getenv("SHADOWVOL_SAMPLES");
    return std::string(folder != nullptr ? folder : "/usr/share") + "/" + name;
}

} // namespace demo
