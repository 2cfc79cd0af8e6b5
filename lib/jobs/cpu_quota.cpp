// The files are described in cgroups(7) and proc_pid_mountinfo(5).

#include "jobs/cpu_quota.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace shadowvol::detail {
namespace {

bool lists_cpu(const std::string& controllers) {
    return (',' + controllers + ',').find(",cpu,") != std::string::npos;
}

/// The process's group in version 2's hierarchy, or in version 1's for the CPU.
std::string own_cgroup(const std::string& root, bool version_2) {
    std::ifstream file(root + "/proc/self/cgroup");
    std::string number;
    std::string controllers;
    std::string path;
    while (std::getline(file, number, ':') && std::getline(file, controllers, ':') &&
           std::getline(file, path)) {
        if (version_2 ? controllers.empty() : lists_cpu(controllers)) {
            return path;
        }
    }
    return "";
}

/// `cores`, limited by one group. No quota is written as "max" in version 2, and -1 in version 1.
int cores_in_cgroup(int cores, const std::string& folder, bool version_2) {
    long long quota = 0;
    long long period = 0;
    if (version_2) {
        std::ifstream(folder + "/cpu.max") >> quota >> period;
    } else {
        std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
        std::ifstream(folder + "/cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0
               ? static_cast<int>(std::min<long long>(cores, (quota - 1) / period + 1))
               : cores;
}

} // namespace

int cores_within_quota(int cores, const std::string& root) {
    std::ifstream mounts(root + "/proc/self/mountinfo");
    for (std::string line; std::getline(mounts, line);) {
        std::istringstream fields(line);
        std::string skipped;
        std::string top; // The group that is mounted.
        std::string mount_point;
        std::string type;
        std::string options;
        fields >> skipped >> skipped >> skipped >> top >> mount_point;
        while (fields >> skipped && skipped != "-") {
        }
        fields >> type >> skipped >> options;
        const bool version_2 = type == "cgroup2";
        if (!version_2 && !(type == "cgroup" && lists_cpu(options))) {
            continue;
        }
        // A container may have its own group mounted as the top, and still see its whole path.
        const std::string own = own_cgroup(root, version_2);
        top = top == "/" ? "" : top;
        std::string below = (own + '/').starts_with(top + '/') ? own.substr(top.size()) : "";
        // Every group above the process's limits it too.
        const std::string folder = root + mount_point;
        for (cores = cores_in_cgroup(cores, folder, version_2); !below.empty();
             below.erase(below.rfind('/'))) {
            cores = cores_in_cgroup(cores, folder + below, version_2);
        }
    }
    return cores;
}

} // namespace shadowvol::detail
