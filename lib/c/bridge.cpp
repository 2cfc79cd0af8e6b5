#include "c/bridge.hpp"

#include <shadowvol/cancel.hpp>

#include <pthread.h>

#include <array>
#include <cstdio>
#include <mutex>
#include <optional>
#include <string_view>
#include <unordered_map>

namespace shadowvol::detail::c {
namespace {

/// Of a fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 1024> last_message{};

sv_status report(sv_status status, const char* message) {
    std::snprintf(last_message.data(), last_message.size(), "%s", message);
    return status;
}

/// Every object that C holds. A handle is a number and not a pointer, so a stale one can be told.
struct Registry {
    struct Entry {
        std::string_view noun;
        std::shared_ptr<void> object;
    };

    /// It is never destroyed: a host may call from its own exit handlers.
    static Registry& instance() {
        static auto* const registry = new Registry;
        return *registry;
    }

    Registry() {
        // A child must not inherit the lock from a thread that it lacks.
        const auto unlock = [] { instance().mutex.unlock(); };
        pthread_atfork([] { instance().mutex.lock(); }, unlock, unlock);
    }

    std::mutex mutex;
    std::unordered_map<std::uint64_t, Entry> entries;
    std::uint64_t last_id = 0;
};

} // namespace

sv_status report_exception() noexcept {
    static_assert(static_cast<int>(ErrorCode::cancelled) + 1 == SV_CANCELLED);
    try {
        throw;
    } catch (const Error& error) {
        return report(static_cast<sv_status>(static_cast<int>(error.code()) + 1), error.what());
    } catch (const std::bad_alloc&) {
        return report(SV_OUT_OF_MEMORY, "memory ran out: free some, or use a smaller scene");
    } catch (const std::exception& error) {
        return report(SV_UNEXPECTED, error.what());
    } catch (...) {
        return report(SV_UNEXPECTED, "something threw an exception of an unknown type");
    }
}

std::uint64_t add_object(const char* noun, std::shared_ptr<void> object) {
    Registry& registry = Registry::instance();
    const std::lock_guard lock(registry.mutex);
    Registry::Entry& entry = registry.entries[++registry.last_id];
    entry = {noun, std::move(object)};
    return registry.last_id;
}

std::shared_ptr<void> find_object(const char* noun, std::uint64_t id, bool end) {
    Registry& registry = Registry::instance();
    const std::lock_guard lock(registry.mutex);
    const auto found = registry.entries.find(id);
    if (found == registry.entries.end() || found->second.noun != noun) {
        fail(ErrorCode::invalid_handle, "the ", noun, " handle (", id, ") is ",
             id == 0 ? "null" : "stale, or was never one",
             ": use one that the library gave, before it is destroyed or released");
    }
    // The caller drops the last reference, so no destructor runs under the lock.
    std::shared_ptr<void> object = found->second.object;
    if (end) {
        registry.entries.erase(found);
    }
    return object;
}

} // namespace shadowvol::detail::c

sv_status sv_cancel_when(bool (*wanted)(void* context), void* context) {
    return capi::guarded([&] {
        thread_local std::optional<sv::CancelWhen> watch;
        watch.reset();
        if (wanted != nullptr) {
            watch.emplace([=] { return wanted(context); });
        }
    });
}

const char* sv_error_message() {
    return capi::last_message.data();
}
