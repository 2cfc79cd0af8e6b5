// What tools/cxx parses once, ahead of every test, example and benchmark.

#include <shadowvol/shadowvol.hpp>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <map>
#include <numbers>
#include <numeric>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#if __has_include(<gtest/gtest.h>)
#include <gtest/gtest.h>
#endif

namespace precompiled {

/// Never called. Nearly every file needs these instances of Eigen's templates, which take seconds.
inline double instantiate(shadowvol::Pose pose, shadowvol::Matrix4d lens, shadowvol::Vector3d a,
                          shadowvol::Vector4d light) {
    const shadowvol::Vector3d b = pose * (a + 2.0 * a) - a / 2.0;
    pose = shadowvol::Pose(Eigen::Translation3d(b) * Eigen::AngleAxisd(1.0, b.normalized()));
    pose = pose.inverse() * pose * shadowvol::Pose::Identity();
    pose.translate(b).scale(2.0).rotate(Eigen::AngleAxisd(1.0, Eigen::Vector3d::UnitY()));
    lens = lens * pose.inverse().matrix();
    lens = shadowvol::Matrix4d(lens.inverse());
    light = lens * light;
    a = (b - a).cross(a - b).normalized();
    a = pose.linear() * light.head<3>();
    a = pose.translation();
    Eigen::AlignedBox3d box;
    box.extend(a).extend(pose * b);
    a = box.center();
    return a.dot(b) + (a - b).norm() + a.norm() + box.diagonal().norm() + box.sizes().maxCoeff();
}

} // namespace precompiled
