#include "scene/copy.hpp"

#include "support/profiled.hpp"

namespace shadowvol::detail {
namespace {

/// Copying fewer occluders than this takes less time than waking a thread.
constexpr std::uint64_t edits_worth_sharing = 8192;
constexpr std::size_t copied_words_per_job = 16;

template <class Item>
void copy_table(const Table<Item>& source, Table<Item>& copy) {
    if (copy.revision() != source.revision() || copy.slot_count() != source.slot_count()) {
        copy.begin_copy(source);
        copy.copy_words(source, 0, source.word_count());
        copy.end_copy(source);
    }
}

class SharedCopy final : public PhasedWork {
public:
    SharedCopy(const Table<FrameOccluder>& source, Table<FrameOccluder>& copy,
               const Profiler& profiler, std::uint64_t frame)
        : source_(&source), copy_(&copy), profiler_(&profiler), frame_(frame),
          jobs_(divide_up(source.word_count(), copied_words_per_job)) {}

    std::size_t next_phase() override { return std::exchange(jobs_, 0); }

    void run_jobs(JobCursor& cursor, std::size_t /*worker*/) override {
        profiled(*profiler_, Stage::snapshot, frame_, [&] {
            for (std::size_t job = 0; cursor.claim(job);) {
                const std::size_t first = job * copied_words_per_job;
                copy_->copy_words(*source_, first,
                                  std::min(first + copied_words_per_job, source_->word_count()));
            }
        });
    }

    void conclude(std::exception_ptr given) noexcept override { error = std::move(given); }

    std::exception_ptr error;

private:
    const Table<FrameOccluder>* source_;
    Table<FrameOccluder>* copy_;
    const Profiler* profiler_;
    std::uint64_t frame_;
    std::size_t jobs_;
};

} // namespace

void copy_scene(const Scene& source, Scene& copy, JobRunner* runner, const Profiler& profiler,
                std::uint64_t frame) {
    const std::uint64_t edits = std::min<std::uint64_t>(
        source.occluders.revision() - copy.occluders.revision(), source.occluders.slot_count());
    const bool shared = runner != nullptr && runner->threads() > 1 && edits >= edits_worth_sharing;
    profiled(profiler, Stage::snapshot, frame, [&] {
        resize_with_room(copy.shapes, source.shapes.size());
        source.meshes.for_each_changed(copy.meshes.revision(), [&](std::size_t slot) {
            copy.shapes[slot] = source.shapes[slot];
        });
        copy_table(source.meshes, copy.meshes);
        copy_table(source.lights, copy.lights);
        copy_table(source.views, copy.views);
        copy_table(source.materials, copy.materials);
        copy_table(source.textures, copy.textures);
        if (shared) {
            copy.occluders.begin_copy(source.occluders);
        } else {
            copy_table(source.occluders, copy.occluders);
        }
    });
    if (shared) {
        SharedCopy work(source.occluders, copy.occluders, profiler, frame);
        runner->run(work);
        if (work.error) {
            std::rethrow_exception(work.error);
        }
        copy.occluders.end_copy(source.occluders);
    }
}

} // namespace shadowvol::detail
