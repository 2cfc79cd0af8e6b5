// Executors, stress and shutdown.

#include "support/allocations.hpp"
#include "support/world.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <mutex>
#include <set>
#include <thread>

namespace test {
namespace {

/// Set SHADOWVOL_STRESS_FRAMES for a longer run.
std::uint64_t stress_frames() {
    const char* given = std::getenv("SHADOWVOL_STRESS_FRAMES"); // NOLINT(concurrency-mt-unsafe)
    return given != nullptr ? std::stoull(given) : 2000;
}

/// Consumes frames, sometimes sleeping on one while the producer runs ahead. Returns how many.
std::uint64_t consume(const sv::FrameQueue& queue, bool every_frame) {
    Random random(5);
    std::uint64_t last = 0;
    std::uint64_t count = 0;
    while (const sv::Frame frame = queue.acquire()) {
        EXPECT_TRUE(every_frame ? frame.number() == last + 1 : frame.number() > last);
        EXPECT_EQ(std::any_cast<std::uint64_t>(frame.payload()), frame.number());
        last = frame.number();
        EXPECT_EQ(frame.stats().dropped_frames, last - ++count);
        const std::uint64_t hash = hash_of(frame);
        if (random.chance(0.05)) {
            std::this_thread::sleep_for(std::chrono::microseconds(random.below(2000)));
            EXPECT_TRUE(is_consistent(frame));
        }
        EXPECT_EQ(hash_of(frame), hash) << "frame " << last << " changed while it was held";
    }
    EXPECT_EQ(last, stress_frames());
    return count;
}

struct Stressed {
    std::uint64_t dropped; ///< Frames that the consumer never saw.
    double growth;         ///< Of the heap in bytes, from the second quarter to the last.
};

constexpr double most_growth = 300'000;

Stressed stress(sv::ServiceConfig config) {
    const std::uint64_t frames = stress_frames();
    config.jobs.batch_triangles = 1000;
    config.jobs.split_triangles = 400;
    const bool every_frame = config.delivery == sv::Delivery::every_frame;
    auto world = std::make_unique<RandomWorld>(7, config, 12);
    std::uint64_t consumed = 0;
    std::thread consumer(
        [&, queue = world->service.frames()] { consumed = consume(queue, every_frame); });

    // The scene's size wanders, so compare the low points of two long stretches.
    std::array<std::size_t, 4> least_bytes{};
    least_bytes.fill(std::numeric_limits<std::size_t>::max());
    for (std::uint64_t number = 1; number <= frames; ++number) {
        world->edit();
        world->edit();
        EXPECT_EQ(world->service.submit(number), number);
        std::size_t& least = least_bytes.at(4 * (number - 1) / frames);
        least = std::min(least, live_bytes());
    }
    world.reset();
    consumer.join();
    return {frames - consumed,
            static_cast<double>(least_bytes[3]) - static_cast<double>(least_bytes[1])};
}

TEST(Stress, EveryFrame) {
    const Stressed result = stress(on_threads(4, {.delivery = sv::Delivery::every_frame}));
    EXPECT_EQ(result.dropped, 0U);
    EXPECT_LT(result.growth, most_growth);
}

TEST(Stress, Latest) {
    const Stressed result = stress(on_threads(4, {.delivery = sv::Delivery::latest}));
    EXPECT_GT(result.dropped, 0U);
    EXPECT_LT(result.growth, most_growth);
}

TEST(Shutdown, WorksAtAnyMomentInEitherOrder) {
    for (unsigned seed = 0; seed < 120; ++seed) {
        const auto delivery = static_cast<sv::Delivery>(seed % 2);
        auto world = std::make_unique<RandomWorld>(
            seed, on_threads(seed % 3 == 0 ? 1 : 3, {.delivery = delivery}), 6);
        const std::uint64_t wanted = seed / 2 % 7;
        std::uint64_t got = 0;
        std::uint64_t last = 0;
        std::thread consumer([&, queue = world->service.frames()] {
            while (got < wanted) {
                const sv::Frame frame = queue.acquire();
                if (!frame) {
                    break;
                }
                EXPECT_GT(frame.number(), last);
                last = frame.number();
                EXPECT_EQ(++got + frame.stats().dropped_frames, last);
            }
            queue.detach();
        });
        std::uint64_t submitted = 0;
        try {
            while (submitted < seed / 14) {
                submitted = world->service.submit();
            }
        } catch (const sv::Error& error) {
            EXPECT_EQ(error.code(), sv::ErrorCode::no_consumer);
        }
        world.reset();
        consumer.join();
        // A consumer that stays to the end gets the last frame, however many it missed.
        EXPECT_TRUE(got == wanted || last == submitted) << seed;
        EXPECT_TRUE(delivery == sv::Delivery::latest || last == got) << seed;
    }
}

/// Keeps its tasks until it is told to run them.
struct HeldExecutor final : sv::Executor {
    [[nodiscard]] int concurrency() const override { return 4; }
    void spawn(sv::Task task) override { tasks.push_back(task); }
    void run_all() {
        while (!tasks.empty()) {
            const sv::Task task = tasks.back();
            tasks.pop_back();
            task();
        }
    }
    std::vector<sv::Task> tasks;
};

TEST(Executor, SubmitReturnsBeforeTheJobsRun) {
    const auto executor = std::make_shared<HeldExecutor>();
    SmallWorld world({.jobs = {.executor = executor}});
    world.service.submit();
    EXPECT_FALSE(world.service.frames().try_acquire());
    executor->run_all();
    EXPECT_EQ(world.service.frames().try_acquire().volumes().size(), 1U);
}

TEST(Executor, AWaitingThreadDoesTheJobsAndLateTasksAreHarmless) {
    const auto executor = std::make_shared<HeldExecutor>();
    {
        SmallWorld world({.jobs = {.executor = executor}});
        EXPECT_TRUE(next_frame(world.service));
        world.service.submit();
        EXPECT_EQ(world.service.frames().acquire().number(), 2U);
        world.service.submit();
    }
    EXPECT_LE(executor->tasks.size(), 4U);
    executor->run_all();
}

TEST(Executor, FewOccludersUnderManyLightsAreCulledBySeveralThreads) {
    /// Keeps the tasks that are spawned while culling, and runs the others at once.
    struct Counting final : sv::Executor {
        [[nodiscard]] int concurrency() const override { return 16; }
        void spawn(sv::Task task) override {
            if (stage == sv::Stage::cull) {
                tasks.push_back(task);
            } else {
                task();
            }
        }
        sv::Stage stage = sv::Stage::snapshot;
        std::vector<sv::Task> tasks;
    };
    const auto executor = std::make_shared<Counting>();
    sv::ServiceConfig config{.jobs = {.executor = executor}};
    config.profiler.begin = [&](sv::Stage stage, std::uint64_t) { executor->stage = stage; };
    sv::Service service(config);
    const sv::MeshId mesh = service.add_mesh(demo::cube().build());
    for (int i = 0; i < 256; ++i) {
        service.add_light(sv::Light::point({1.0 * i, 9, 0}));
    }
    for (int i = 0; i < 50; ++i) {
        service.add_occluder({mesh});
    }
    EXPECT_EQ(next_frame(service).stats().pairs, 50U * 256);
    EXPECT_EQ(executor->tasks.size(), 15U);
    for (const sv::Task task : executor->tasks) {
        task();
    }
}

TEST(Executor, TwoServicesDoNotInterfere) {
    const auto run = [](unsigned seed, const sv::ServiceConfig& config) {
        RandomWorld world(seed, config);
        std::uint64_t hash = 0;
        for (int step = 0; step < 40; ++step) {
            world.edit();
            hash = 31 * hash + hash_of(next_frame(world.service));
        }
        return hash;
    };
    const sv::ServiceConfig shared = on_threads(3);
    std::uint64_t second = 0;
    std::thread other([&] { second = run(2, shared); });
    const std::uint64_t first = run(1, shared);
    other.join();
    EXPECT_EQ(first, run(1, on_threads(1)));
    EXPECT_EQ(second, run(2, on_threads(1)));
}

TEST(Profiler, BracketsEveryStageOnItsOwnThreadWithinMaxThreads) {
    std::mutex mutex;
    std::map<std::thread::id, sv::Stage> open;
    std::set<std::string> seen;
    const sv::Profiler profiler{
        .begin =
            [&](sv::Stage stage, std::uint64_t frame) {
                const std::lock_guard lock(mutex);
                EXPECT_EQ(frame, 1U);
                EXPECT_TRUE(open.try_emplace(std::this_thread::get_id(), stage).second);
                EXPECT_LE(open.size(), 2U);
                seen.insert(sv::to_string(stage));
            },
        .end =
            [&](sv::Stage stage, std::uint64_t) {
                const std::lock_guard lock(mutex);
                EXPECT_EQ(open.extract(std::this_thread::get_id()).mapped(), stage);
            }};
    sv::ServiceConfig config = on_threads(8, {.jobs = {.max_threads = 2, .batch_triangles = 1}});
    config.profiler = profiler;
    RandomWorld world(1, config, 500);
    next_frame(world.service);
    EXPECT_TRUE(open.empty());
    EXPECT_EQ(seen,
              (std::set<std::string>{"snapshot", "cull", "deform", "silhouettes", "publish"}));
}

// The Tbb tests are left out under ThreadSanitizer, which cannot see Debian's oneTBB synchronise.

TEST(Tbb, StressUnderBothPolicies) {
    const Stressed every = stress({.delivery = sv::Delivery::every_frame});
    const Stressed latest = stress({.jobs = {.max_threads = 1}, .delivery = sv::Delivery::latest});
    EXPECT_EQ(every.dropped, 0U);
    EXPECT_GT(latest.dropped, 0U);
    EXPECT_LT(std::max(every.growth, latest.growth), most_growth);
}

TEST(Tbb, GivesTheSameFrameAtOneTwoAndEightThreads) {
    RandomWorld reference(4, on_threads(1));
    const std::uint64_t expected = hash_of(next_frame(reference.service));
    for (const int threads : {0, 1, 2, 8}) {
        RandomWorld world(4, {.jobs = {.max_threads = threads}});
        world.service.submit();
        // Polling never helps, so only the arena's workers can finish this.
        sv::Frame frame;
        while (!(frame = world.service.frames().try_acquire())) {
            std::this_thread::yield();
        }
        EXPECT_EQ(hash_of(frame), expected);
    }
}

TEST(Tbb, RunsInTheHostsArena) {
    tbb::task_arena arena(2);
    std::atomic<int> concurrency = 0;
    const sv::Profiler profiler{.begin = [&](sv::Stage stage, std::uint64_t) {
        if (stage == sv::Stage::publish) {
            concurrency = tbb::this_task_arena::current_thread_index() > 0
                              ? tbb::this_task_arena::max_concurrency()
                              : -1;
        }
    }};
    sv::ServiceConfig config{.profiler = profiler};
    config.jobs.executor = std::make_shared<sv::ArenaExecutor<tbb::task_arena>>(arena);
    SmallWorld world(config);
    world.service.submit();
    while (!world.service.frames().try_acquire()) {
        std::this_thread::yield();
    }
    EXPECT_EQ(concurrency, 2);
}

TEST(Tbb, WorksFromWithinTheHostsOwnTasks) {
    std::atomic<std::size_t> sides = 0;
    tbb::parallel_for(0, 16, [&](int) {
        SmallWorld world(sv::ServiceConfig{});
        sides += next_frame(world.service).stats().sides;
        world.service.submit();
    });
    EXPECT_EQ(sides, 16U * 4);
}

} // namespace
} // namespace test
