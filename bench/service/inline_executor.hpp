#pragma once

#include <shadowvol/executor.hpp>

namespace bench {

/// Runs each task at once, so that everything happens on one core.
class InlineExecutor final : public shadowvol::Executor {
public:
    [[nodiscard]] int concurrency() const override { return 1; }
    void spawn(shadowvol::Task task) override { task(); }
};

} // namespace bench
