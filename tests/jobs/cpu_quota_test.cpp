#include "jobs/cpu_quota.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace test {
namespace {

/// A made-up /proc and /sys, on a host of 64 cores.
class CpuQuota : public ::testing::Test {
protected:
    void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
    void TearDown() override { std::filesystem::remove_all(root_); }

    void write(const std::string& path, const std::string& contents) const {
        std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
        std::ofstream(root_ + path) << contents << '\n';
    }
    [[nodiscard]] int cores() const { return shadowvol::detail::cores_within_quota(64, root_); }

private:
    std::string root_ = ::testing::TempDir() + "shadowvol-XXXXXX";
};

TEST_F(CpuQuota, LimitsTheCoresOfAContainer) {
    EXPECT_EQ(cores(), 64);
    write("/proc/self/cgroup", "0::/");
    write("/proc/self/mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                  "30 20 0:26 / /sys/fs/cgroup ro shared:4 - cgroup2 cgroup rw");
    for (const auto& [limit, wanted] : {std::pair{"200000 100000", 2},
                                        {"250000 100000", 3},
                                        {"1000 100000", 1},
                                        {"9900000 100000", 64},
                                        {"max 100000", 64},
                                        {"", 64}}) {
        write("/sys/fs/cgroup/cpu.max", limit);
        EXPECT_EQ(cores(), wanted) << limit;
    }
}

TEST_F(CpuQuota, IsTheLeastOfTheGroupsAboveTheProcess) {
    write("/proc/self/cgroup", "0::/jobs/ours/step");
    write("/proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw");
    write("/sys/fs/cgroup/jobs/cpu.max", "800000 100000");
    write("/sys/fs/cgroup/jobs/ours/cpu.max", "200000 50000");
    write("/sys/fs/cgroup/jobs/ours/step/cpu.max", "max 100000");
    write("/sys/fs/cgroup/jobs/theirs/cpu.max", "100000 100000");
    EXPECT_EQ(cores(), 4);
}

TEST_F(CpuQuota, IsFoundInVersion1WhereAContainersGroupIsTheTop) {
    write("/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc/inner\n0::/");
    write("/proc/self/mountinfo",
          "31 30 0:27 /docker/abc /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
          "32 30 0:28 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct");
    const auto set = [&](const std::string& group, const std::string& quota) {
        write("/sys/fs/cgroup/cpu,cpuacct" + group + "/cpu.cfs_quota_us", quota);
        write("/sys/fs/cgroup/cpu,cpuacct" + group + "/cpu.cfs_period_us", "100000");
    };
    set("", "-1");
    EXPECT_EQ(cores(), 64);
    set("", "600000");
    EXPECT_EQ(cores(), 6);
    set("/inner", "500000");
    EXPECT_EQ(cores(), 5);
}

} // namespace
} // namespace test
