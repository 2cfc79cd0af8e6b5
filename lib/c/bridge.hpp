#pragma once

// What every C function needs: a wall for exceptions, checked pointers and checked handles.
// The functions marked SHADOWVOL_API are exported for the C API of the GL library alone.

#include "support/fail.hpp"

#include <shadowvol/shadowvol.h>

#include <memory>
#include <span>

namespace shadowvol::detail::c {

/// Keeps the message of the exception being handled, and returns its status.
SHADOWVOL_API sv_status report_exception() noexcept;

/// Gives an object a number that has never been used. `noun` is a literal that names its type.
SHADOWVOL_API std::uint64_t add_object(const char* noun, std::shared_ptr<void> object);
/// Throws Error unless the number names a living `noun`. The result keeps the object alive, even
/// if another thread ends the number.
SHADOWVOL_API std::shared_ptr<void> find_object(const char* noun, std::uint64_t id, bool end);

template <class Work>
sv_status guarded(const Work& work) noexcept {
    try {
        work();
        return SV_OK;
    } catch (...) {
        return report_exception();
    }
}

/// What an argument points to. Throws Error if it is null.
template <class T>
T& required(const char* name, T* pointer) {
    if (pointer == nullptr) {
        reject(name, " is null: give its address");
    }
    return *pointer;
}

/// An argument's array. Throws Error if it is null and not empty.
template <class T>
std::span<T> required(const char* name, T* first, std::size_t count) {
    return {count == 0 ? first : &required(name, first), count};
}

/// Specialised for each type of handle, with its `Object` and its `noun`.
template <class CHandle>
struct Kind;

#define SHADOWVOL_C_HANDLE(CHandle, Class)                                                         \
    template <>                                                                                    \
    struct Kind<CHandle> {                                                                         \
        using Object = Class;                                                                      \
        static constexpr const char* noun = #CHandle;                                              \
    }

template <class CHandle>
auto object(CHandle handle) {
    return std::static_pointer_cast<typename Kind<CHandle>::Object>(
        find_object(Kind<CHandle>::noun, handle.id, false));
}

/// Makes a handle's object from `arguments`.
template <class CHandle, class... Arguments>
void create(CHandle* handle, Arguments&&... arguments) {
    CHandle& result = required("the result", handle);
    result.id = add_object(Kind<CHandle>::noun, std::make_shared<typename Kind<CHandle>::Object>(
                                                    std::forward<Arguments>(arguments)...));
}

template <class CHandle>
sv_status destroy(CHandle handle) noexcept {
    return guarded([&] { find_object(Kind<CHandle>::noun, handle.id, true); });
}

/// Gives a caller an array of the library's, as the `Number`s that its items consist of.
template <class Number, class Item>
void lend(std::span<const Item> items, const Number** first, std::size_t* count) {
    std::size_t& numbers = required("count", count);
    required("the result", first) = reinterpret_cast<const Number*>(items.data());
    numbers = items.size_bytes() / sizeof(Number);
}

} // namespace shadowvol::detail::c

// For the C functions themselves, which are global.
namespace capi = shadowvol::detail::c;
namespace sv = shadowvol;
