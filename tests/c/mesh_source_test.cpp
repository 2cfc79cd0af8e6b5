// The forms in which hosts hold their meshes.

#include "support/helpers.hpp"

#include <algorithm>

namespace test {
namespace {

/// A mesh as libigl holds it.
struct Matrices {
    demo::Mesh mesh = demo::torus(5, 4);
    Eigen::MatrixXd v =
        Eigen::Matrix3Xd::Map(mesh.points[0].data(), 3, std::ssize(mesh.points)).transpose();
    Eigen::MatrixXi f =
        Eigen::Matrix3X<std::uint32_t>::Map(mesh.indices.data(), 3, std::ssize(mesh.indices) / 3)
            .transpose()
            .cast<int>();

    void expect_same(const sv::MeshSource& source) const {
        const sv::EdgeSet wanted = mesh.build();
        const sv::EdgeSet built = sv::EdgeSet::build(source);
        EXPECT_TRUE(std::ranges::equal(built.points(), wanted.points()));
        EXPECT_TRUE(std::ranges::equal(built.triangles(), wanted.triangles()));
    }
};

TEST(MeshSource, TakesMatricesWithARowForEachVertexAndTriangle) {
    const Matrices torus;
    torus.expect_same({torus.v, torus.f});
    torus.expect_same({Eigen::MatrixX3f(torus.v.cast<float>()),
                       Eigen::MatrixX3<std::int64_t>(torus.f.cast<std::int64_t>())});

    Eigen::Matrix<double, -1, -1, Eigen::RowMajor> with_colours(torus.v.rows(), 6);
    with_colours << torus.v, -torus.v;
    Eigen::MatrixXi twice(2 * torus.f.rows(), 3);
    twice << torus.f, torus.f;
    torus.expect_same({with_colours.leftCols(3), twice.bottomRows(torus.f.rows())});

    EXPECT_TRUE(sv::EdgeSet::build({Eigen::MatrixXd(), Eigen::MatrixXi()}).triangles().empty());
    EXPECT_EQ(
        sv::EdgeSet::build({Eigen::MatrixXd(1, 3).setZero(), Eigen::MatrixXi()}).points().size(),
        0U);
}

TEST(MeshSource, DeformsFromAColumnMajorMatrix) {
    const Matrices torus;
    sv::Service service({.jobs = {.executor = thread_executor(1)}});
    const sv::MeshId mesh = service.add_mesh(sv::EdgeSet::build({torus.v, torus.f}));
    const Eigen::MatrixXf doubled = 2 * torus.v.cast<float>();
    service.deform(mesh, doubled);
    const sv::Frame frame = next_frame(service);
    for (Eigen::Index row = 0; row < doubled.rows(); ++row) {
        EXPECT_TRUE(frame.mesh(mesh).points[row] == doubled.row(row).transpose()) << row;
    }
}

TEST(MeshSource, TakesWideIndicesAndTriples) {
    const Matrices torus;
    const std::vector<std::uint32_t>& flat = torus.mesh.indices;
    std::vector<Eigen::Vector3i> vectors;
    std::vector<std::array<std::size_t, 3>> arrays;
    for (std::size_t i = 0; i < flat.size(); i += 3) {
        vectors.emplace_back(flat[i], flat[i + 1], flat[i + 2]);
        arrays.push_back({flat[i], flat[i + 1], flat[i + 2]});
    }
    torus.expect_same({torus.v, vectors});
    torus.expect_same({torus.v, arrays});
    torus.expect_same({torus.v, std::vector<long long>(flat.begin(), flat.end())});
}

TEST(MeshSource, RefusesWhatItWouldMisread) {
    const Matrices torus;
    const auto refuses = [&](const char* words, const auto& positions, const auto& indices) {
        return throws(sv::ErrorCode::invalid_argument, {words}, [&] {
            std::ignore = sv::EdgeSet::build({positions, indices});
        });
    };
    EXPECT_TRUE(refuses("positions is a 3 by 20", Eigen::MatrixXd(torus.v.transpose()), torus.f));
    EXPECT_TRUE(refuses("indices is a 2 by 4", torus.v, Eigen::MatrixXi(2, 4).setZero()));
    EXPECT_TRUE(refuses("indices[2] is 4294967298", torus.v,
                        std::vector<std::uint64_t>{0, 1, (1ULL << 32U) + 2}));
    EXPECT_TRUE(refuses("indices[1] is -1", torus.v, std::vector<int>{0, -1, 2}));
}

} // namespace
} // namespace test
