#include <shadowvol/error.hpp>

namespace shadowvol {

Error::Error(ErrorCode code, const std::string& message)
    : std::runtime_error(message), code_(code) {}

} // namespace shadowvol
