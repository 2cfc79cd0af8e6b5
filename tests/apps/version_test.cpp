#include "common/version.hpp"

#include "apps/program.hpp"

namespace test {
namespace {

class Version : public ProgramTest, public ::testing::WithParamInterface<bool> {
protected:
    Version() : ProgramTest(GetParam() ? render : sunlight) {}
};

TEST_P(Version, IsPrintedWithNoOtherFlag) {
    EXPECT_EQ(run("--version"), 0);
    EXPECT_EQ(text("stdout"), std::string(GetParam() ? "shadowvol-render" : "shadowvol-sunlight") +
                                  " " DEMO_VERSION "\n");
    EXPECT_EQ(text("stderr"), "");
}
INSTANTIATE_TEST_SUITE_P(Programs, Version, ::testing::Bool());

} // namespace
} // namespace test
