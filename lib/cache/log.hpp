#pragma once

// Lists that jobs append to. Their pages come from the pool, so however work is shared out among
// the workers, a steady scene does not call the heap.

#include "cache/stream_pool.hpp"

#include <utility>

namespace shadowvol::detail {

/// The head of a page. Its items follow it.
struct LogPage {
    static constexpr std::size_t words = 512;

    LogPage* next = nullptr;
    std::size_t size = 0;
    std::array<std::uint64_t, 2> notes{}; ///< The log's owner gives them a meaning.

    template <class Item>
    [[nodiscard]] std::span<Item> items() {
        return {reinterpret_cast<Item*>(this + 1), size};
    }
};

/// Pages, in no useful order. They belong to the pool: dropping the list does not free them.
class PageList {
public:
    [[nodiscard]] std::size_t page_count() const { return count_; }

    template <class Visit>
    void for_each_page(Visit&& visit) const {
        for (LogPage* page = first_; page != nullptr; page = page->next) {
            visit(*page);
        }
    }

    /// Moves all of the other's pages here.
    void take(PageList& other) noexcept {
        if (other.first_ != nullptr) {
            other.last_->next = first_;
            last_ = first_ == nullptr ? other.last_ : last_;
            first_ = other.first_;
            count_ += other.count_;
            other = {};
        }
    }

    /// Releases each page for which is_done(page) holds.
    template <class IsDone>
    void release_if(StreamPool& pool, std::size_t worker, IsDone&& is_done) noexcept {
        last_ = nullptr;
        for (LogPage** link = &first_; *link != nullptr;) {
            LogPage* page = *link;
            __builtin_prefetch(page->next);
            if (is_done(*page)) {
                *link = page->next;
                --count_;
                pool.release({reinterpret_cast<std::uint32_t*>(page), LogPage::words}, worker);
            } else {
                last_ = page;
                link = &page->next;
            }
        }
    }

    void release_all(StreamPool& pool, std::size_t worker) noexcept {
        release_if(pool, worker, [](const LogPage&) { return true; });
    }

protected:
    [[nodiscard]] LogPage* newest() const { return first_; }

    void add_page(StreamPool& pool, std::size_t worker) {
        first_ = new (pool.allocate(LogPage::words, worker).data()) LogPage{.next = first_};
        last_ = last_ == nullptr ? first_ : last_;
        ++count_;
    }

private:
    LogPage* first_ = nullptr;
    LogPage* last_ = nullptr;
    std::size_t count_ = 0;
};

template <class Item>
class Log : public PageList {
public:
    static_assert(std::is_trivially_destructible_v<Item> && alignof(Item) <= alignof(LogPage));
    static constexpr std::size_t page_items =
        (LogPage::words * sizeof(std::uint32_t) - sizeof(LogPage)) / sizeof(Item);

    /// Returns the page that the item went on.
    LogPage& push(const Item& item, StreamPool& pool, std::size_t worker) {
        if (newest() == nullptr || newest()->size == page_items) {
            add_page(pool, worker);
        }
        LogPage& page = *newest();
        const Item* placed = new (page.items<Item>().data() + page.size) Item(item);
        // A page has usually left the cache since it was last used.
        __builtin_prefetch(reinterpret_cast<const char*>(placed) + 128, 1);
        ++page.size;
        return page;
    }

    template <class Visit>
    void for_each(Visit&& visit) const {
        for_each_page([&](LogPage& page) {
            for (Item& item : page.items<Item>()) {
                visit(item);
            }
        });
    }
};

} // namespace shadowvol::detail
