#pragma once

#include "support/cancel.hpp"

#include <atomic>
#include <mutex>
#include <optional>

namespace shadowvol::detail {

/// Runs some work once, on the first thread that needs it, while the others wait. Unlike
/// std::once_flag it can be reset, and a wait cancelled. Work that throws is tried again by the
/// next call.
class Once {
public:
    template <class Work>
    void operator()(const Work& work) {
        if (!done()) {
            const std::unique_lock lock = lock_unless_cancelled(mutex_);
            if (!done()) {
                work();
                done_.store(true, std::memory_order_release);
            }
        }
    }

    /// Acquire pairs with the release above, for threads that never take the mutex.
    [[nodiscard]] bool done() const { return done_.load(std::memory_order_acquire); }
    /// No other thread may be using it.
    void reset() { done_.store(false, std::memory_order_relaxed); }

private:
    std::timed_mutex mutex_;
    std::atomic<bool> done_ = false;
};

/// What has been derived from something immutable: a shape of a mesh, or a frame. It holds one
/// value of each type, which is made when it is first asked for, by any thread, and then shared.
class LazyCache {
public:
    LazyCache() = default;
    /// Nothing else may be using either cache.
    LazyCache(LazyCache&& other) noexcept : first_(other.first_.exchange(nullptr)) {}
    LazyCache& operator=(LazyCache&&) = delete;
    ~LazyCache() {
        for (Entry* entry = first_.load(); entry != nullptr;) {
            const Entry* gone = entry;
            entry = entry->next;
            delete gone;
        }
    }

    /// The value, constructed from `arguments` if there is none. One that has expired is given to
    /// T::rebuild(arguments...) instead, if that exists, so that it can use its memory again.
    template <class T, class... Arguments>
    T& get(const Arguments&... arguments) const {
        Holder<T>& holder = holder_of<T>();
        holder.once([&] {
            if constexpr (requires(T & old) { old.rebuild(arguments...); }) {
                if (holder.value) {
                    holder.value->rebuild(arguments...);
                    return;
                }
            }
            holder.value.emplace(arguments...);
        });
        return *holder.value;
    }

    /// Null if get() would have to make it.
    template <class T>
    [[nodiscard]] T* find() const {
        Holder<T>* holder = find_holder<T>();
        return holder != nullptr && holder->once.done() ? &*holder->value : nullptr;
    }

    /// Marks every value as out of date. No other thread may be using the cache.
    void expire() {
        for (Entry* entry = first_.load(); entry != nullptr; entry = entry->next) {
            entry->once.reset();
        }
    }

    /// The sum of bytes() over the values that are ready, and have such a function.
    [[nodiscard]] std::size_t bytes() const {
        std::size_t sum = 0;
        for (const Entry* entry = first_.load(); entry != nullptr; entry = entry->next) {
            sum += entry->once.done() ? entry->bytes() : 0;
        }
        return sum;
    }

private:
    struct Entry {
        virtual ~Entry() = default;
        [[nodiscard]] virtual std::size_t bytes() const = 0;

        const void* type = nullptr;
        Entry* next = nullptr;
        Once once;
    };

    template <class T>
    struct Holder final : Entry {
        static inline char tag = 0; ///< Its address names T.

        [[nodiscard]] std::size_t bytes() const override {
            if constexpr (requires { value->bytes(); }) {
                return value->bytes();
            }
            return 0;
        }

        std::optional<T> value;
    };

    template <class T>
    [[nodiscard]] Holder<T>* find_holder() const {
        Entry* entry = first_.load(std::memory_order_acquire);
        while (entry != nullptr && entry->type != &Holder<T>::tag) {
            entry = entry->next;
        }
        return static_cast<Holder<T>*>(entry);
    }

    template <class T>
    Holder<T>& holder_of() const {
        if (Holder<T>* found = find_holder<T>()) {
            return *found;
        }
        const std::lock_guard lock(adding_);
        if (Holder<T>* found = find_holder<T>()) {
            return *found;
        }
        auto* added = new Holder<T>;
        added->type = &Holder<T>::tag;
        added->next = first_.load();
        first_.store(added);
        return *added;
    }

    mutable std::atomic<Entry*> first_ = nullptr;
    mutable std::mutex adding_;
};

} // namespace shadowvol::detail
