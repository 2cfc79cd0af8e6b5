#pragma once

#include <shadowvol/error.hpp>

#include <cmath>
#include <exception>
#include <locale>
#include <new>
#include <sstream>
#include <type_traits>
#include <utility>

namespace shadowvol::detail {

/// Throws an Error whose message is the parts joined: the field, its value, then the remedy.
template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param): literals decay, so callers share one copy.
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorCode code, Parts... parts) {
    std::ostringstream message;
    message.imbue(std::locale::classic());
    message.precision(9);
    (message << ... << parts);
    throw Error(code, message.str());
}

template <class... Parts>
[[noreturn]] void reject(Parts... parts) {
    fail(ErrorCode::invalid_argument, std::move(parts)...);
}

/// Rejects an Eigen vector or matrix with a NaN or an infinity in it.
template <class Matrix>
void require_finite(const char* field, const Matrix& matrix) {
    for (decltype(matrix.size()) i = 0; i < matrix.size(); ++i) {
        if (!std::isfinite(matrix.data()[i])) {
            reject(field, " has ", matrix.data()[i], " in element ", i, ": give finite numbers");
        }
    }
}

/// Rejects an enum that was cast from a number beyond its `last` enumerator.
template <class Enum>
void require_enumerator(const char* field, Enum value, Enum last) {
    if (static_cast<unsigned>(value) > static_cast<unsigned>(last)) {
        reject(field, " is ", static_cast<int>(value), ": use one of its enumerators");
    }
}

/// The state of a public class. Rejects an object that was moved from.
template <class Pointer>
auto& state_of(const char* type, const Pointer& state) {
    if (!state) {
        reject("this ", type, " was moved from: assign another to it first");
    }
    return *state;
}

/// Runs `work`, turning a failed allocation into an Error that names `activity`.
template <class Work>
decltype(auto) allocating(const char* activity, Work&& work) {
    try {
        return work();
    } catch (const std::bad_alloc&) {
        fail(ErrorCode::out_of_memory, "memory ran out while ", activity,
             ": free some, or use a smaller scene");
    }
}

/// Calls host code, turning whatever it throws into an Error that names the callback.
template <class Callback, class... Arguments>
void call_host(const char* name, const Callback& callback, Arguments&&... arguments) {
    try {
        callback(arguments...);
    } catch (const std::exception& error) {
        std::throw_with_nested(
            Error(ErrorCode::callback_failed, std::string(name) + " threw: " + error.what()));
    } catch (...) {
        std::throw_with_nested(Error(ErrorCode::callback_failed, std::string(name) + " threw"));
    }
}

} // namespace shadowvol::detail
