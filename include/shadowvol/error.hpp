#pragma once

#include <shadowvol/export.hpp>

#include <stdexcept>
#include <string>

namespace shadowvol {

/// The kind of an Error.
enum class ErrorCode {
    invalid_argument, ///< A value is out of range, not finite, or at odds with another.
    invalid_handle,   ///< A handle is null, stale, or from another service.
    in_use,           ///< A mesh cannot be removed while occluders refer to it.
    limit_exceeded,   ///< A stated size limit or the stream budget would be passed.
    out_of_memory,    ///< An allocation failed.
    callback_failed,  ///< Host code threw. Its exception is nested: see std::rethrow_if_nested.
    no_consumer,      ///< A frame would have to wait for a consumer that has left.
    unsupported,      ///< The CPU, the GL context or the framebuffer lacks something.
    cancelled,        ///< A CancelWhen stopped the call.
};

/// What the library throws. The message names the field, its value and the remedy. A call that
/// throws leaves the scene and all published frames as they were.
class SHADOWVOL_API Error : public std::runtime_error {
public:
    /// Makes an error of the given kind.
    Error(ErrorCode code, const std::string& message);

    /// The kind of error.
    [[nodiscard]] ErrorCode code() const noexcept { return code_; }

private:
    ErrorCode code_;
};

} // namespace shadowvol
