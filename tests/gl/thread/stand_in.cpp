// Takes the place of the driver under ThreadSanitizer, which cannot see Mesa synchronise.

#include <shadowvol/gl.hpp>

namespace shadowvol::gl {
namespace {

/// Its flag is plain, so any use that the submission thread does not order is a race.
class StandInContext final : public Context {
public:
    ~StandInContext() override { expect(false); }

    void make_current() override {
        expect(false);
        current_ = true;
    }

    void release() noexcept override {
        expect(true);
        current_ = false;
    }

private:
    void expect(bool current) const {
        if (current_ != current) {
            std::abort();
        }
    }

    bool current_ = false;
};

} // namespace

std::unique_ptr<Context> headless_context(const HeadlessConfig& /*config*/) {
    return std::make_unique<StandInContext>();
}

struct StencilPass::State {};

StencilPass::StencilPass(const StencilConfig& /*config*/) {}
StencilPass::~StencilPass() = default;

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the header decides that.
Rect StencilPass::draw(const Frame& /*frame*/, ViewId /*view*/, LightId /*light*/) {
    return {};
}

} // namespace shadowvol::gl
