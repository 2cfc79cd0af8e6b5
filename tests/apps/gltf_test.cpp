#include "apps/model_files.hpp"

namespace test {
namespace {

template <class... Numbers>
std::string octets(Numbers... numbers) {
    return {static_cast<char>(numbers)...};
}

class Gltf : public ModelFiles {
protected:
    /// Accessor 0 is a triangle of area 1 in the plane z = 0.
    Gltf() { add("VEC3", 3, bytes_of(0.F, 0.F, 0.F, 2.F, 0.F, 0.F, 0.F, 1.F, 0.F)); }

    /// Adds an accessor, with a buffer view of its own.
    void add(const std::string& type, int count, const std::string& bytes,
             const std::string& rest = R"("componentType": 5126)") {
        const std::string comma = views_.empty() ? "" : ",";
        views_ += comma + R"({"buffer": 0, "byteOffset": )" + std::to_string(buffer_.size()) +
                  R"(, "byteLength": )" + std::to_string(bytes.size()) + "}";
        accessors_ += comma + R"({"bufferView": )" + std::to_string(count_++) + R"(, "type": ")" +
                      type + R"(", "count": )" + std::to_string(count) + "," + rest + "}";
        buffer_ += bytes;
    }

    /// A file whose scene is node 0. `primitive` goes on from within its attributes.
    [[nodiscard]] std::string file(const std::string& nodes, const std::string& primitive = "}",
                                   const std::string& more = "") const {
        write("a b.bin", buffer_);
        return R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [)" + nodes +
               R"(], "meshes": [{"primitives": [{"attributes": {"POSITION": 0)" + primitive +
               R"(}]}], "buffers": [{"uri": "a%20b.bin"}], "bufferViews": [)" + views_ +
               R"(], "accessors": [)" + accessors_ + "]" + more + "}";
    }

    void expect_bounds(const std::string& contents, const Corner& least, const Corner& most) const {
        const Eigen::AlignedBox3d box = demo::bounds_of(read("a.gltf", contents).flattened());
        EXPECT_LT((box.min() - least).norm() + (box.max() - most).norm(), 1e-4)
            << box.min().transpose() << " to " << box.max().transpose();
    }

private:
    std::string buffer_;
    std::string views_;
    std::string accessors_;
    int count_ = 0;
};

TEST_F(Gltf, PosesSkinsByTheirJointsAndNotTheirNode) {
    add("VEC4", 3, octets(0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0), R"("componentType": 5121)");
    add("VEC4", 3, octets(255, 0, 0, 0, 127, 127, 0, 0, 255, 0, 0, 0),
        R"("componentType": 5121, "normalized": true)");
    const std::string down =
        bytes_of(1.F, 0.F, 0.F, 0.F, 0.F, 1.F, 0.F, 0.F, 0.F, 0.F, 1.F, 0.F, 0.F, 0.F, -4.F, 1.F);
    add("MAT4", 2, down + down);
    const std::string nodes = R"({"children": [1, 2], "translation": [10, 0, 0]},
        {"mesh": 0, "skin": 0, "scale": [0.01, 0.01, 0.01]},
        {"children": [3]}, {"scale": [3, 5, 1]})";
    const std::string bound = R"(, "JOINTS_0": 1, "WEIGHTS_0": 2})";
    const std::string skins = R"(, "skins": [{"joints": [2, 3]}])";
    expect_bounds(file(nodes, bound, skins), {10, 0, 0}, {14, 5, 0});
    expect_bounds(file(nodes, bound, replaced(skins, "3]", R"(3], "inverseBindMatrices": 3)")),
                  {10, 0, -4}, {14, 5, -4});
    expect_error("a.gltf", file(nodes, bound, replaced(skins, ", 3", "")), "joints that its skin");
}

TEST_F(Gltf, AddsMorphTargetsByTheWeightsOfTheNodeOrElseTheMesh) {
    add("VEC3", 3, bytes_of(0.F, 0.F, 0.F, 4.F, 0.F, 0.F, 0.F, 0.F, 0.F));
    const std::string both = file(R"({"mesh": 0, "children": [1]}, {"mesh": 0, "weights": [0.5]})",
                                  R"(}, "targets": [{"POSITION": 1}])");
    EXPECT_EQ(area("a.gltf", both), 1 + 2);
    EXPECT_EQ(area("a.gltf", replaced(both, "[0.5]", "[]")), 1 + 1);
    EXPECT_EQ(area("a.gltf", replaced(both, R"("primitives")", R"("weights": [1], "primitives")")),
              3 + 2);
}

TEST_F(Gltf, ReadsSparseAccessorsStripsAndFans) {
    add("SCALAR", 1, octets(1), R"("componentType": 5121)");
    add("VEC3", 1, bytes_of(6.F, 0.F, 0.F));
    add("SCALAR", 4, octets(0, 1, 2, 0), R"("componentType": 5121)");
    EXPECT_EQ(area("a.gltf", replaced(file(R"({"mesh": 0})"), R"("count": 3,)", R"("count": 3,
        "sparse": {"count": 1, "indices": {"bufferView": 1, "componentType": 5121},
                   "values": {"bufferView": 2}},)")),
              3);
    EXPECT_EQ(area("a.gltf", file(R"({"mesh": 0})", R"(}, "indices": 3, "mode": 5)")), 2);
    EXPECT_EQ(area("a.gltf", file(R"({"mesh": 0})", R"(}, "indices": 3, "mode": 6)")), 1);
}

TEST_F(Gltf, PlacesEveryInstanceOfOneMesh) {
    add("VEC3", 2, bytes_of(0.F, 0.F, 0.F, 0.F, 0.F, 7.F));
    add("VEC4", 2, octets(0, 0, 0, 0, 0, 0, 255, 127, 0, 0, 0, 0, 130, 90, 130, 90),
        R"("componentType": 5122, "normalized": true)");
    const std::string contents = file(R"({"mesh": 0, "scale": [1, 1, 2], "extensions":
        {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1, "ROTATION": 2}}}})");
    expect_bounds(contents, {-1, 0, 0}, {2, 2, 14});
    EXPECT_EQ(read("a.gltf").instances.size(), 2U);
    EXPECT_EQ(read("a.gltf").meshes.size(), 1U);
}

TEST_F(Gltf, DecodesQuantizedAndCompressedMeshes) {
    for (const char* name : {"quantized.glb", "meshopt.glb"}) {
        const demo::Model model = read(name);
        EXPECT_NEAR(area_of(model.flattened()), 1.0, 1e-4) << name;
        EXPECT_EQ(demo::bounds_of(model.flattened()).min(), Corner(1.5, 0.25, 0)) << name;
        EXPECT_TRUE(model.warnings.empty()) << name;
    }
    EXPECT_EQ(area("avatar.vrm", text("meshopt.glb")), 1.0);
    const demo::Model plain =
        read(samples + "glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb");
    const demo::Model draco = read(samples + "glTF2/draco/2CylinderEngine.gltf");
    ASSERT_EQ(draco.parts, plain.parts);
    EXPECT_NEAR(area_of(draco.meshes[0]) / area_of(plain.meshes[0]), 1.0, 0.005); // It quantizes.
}

TEST_F(Gltf, LeavesOutHiddenNodesAndNamesTheExtensionsThatItLacks) {
    const std::string contents = file(R"({"mesh": 0, "name": "EXT_unknown", "children": [1]},
            {"children": [2], "extensions": {"KHR_node_visibility": {"visible": false}}},
            {"mesh": 0})",
                                      "}", R"(, "extensionsUsed": ["EXT_optional"],
            "extensionsRequired": ["KHR_node_visibility", "KHR_texture_basisu"])");
    EXPECT_EQ(area("a.gltf", contents), 1);
    expect_error("a.gltf", replaced(contents, "KHR_texture_basisu", "EXT_other"),
                 "requires the extension EXT_other");
}

TEST_F(Gltf, NamesTheFieldAtFault) {
    add("SCALAR", 3, octets(0, 1, 3), R"("componentType": 5121)");
    const std::string plain = file(R"({"mesh": 0})");
    for (const auto& [contents, cause] : std::vector<std::pair<std::string, std::string>>{
             {file("{\n\"mesh\" 0}"), "JSON is malformed at line 2, column 8"},
             {file(R"({"mesh": 0, "translation": "1 2 3"})"), "nodes[0].translation must be"},
             {file(R"({"mesh": 0, "scale": [1, "2", 3]})"), "nodes[0].scale[1] must be a number"},
             {file(R"({"mesh": 0, "rotation": [0, 0, 1]})"), "rotation must be 4 numbers"},
             {file(R"({"mesh": 1})"), "nodes[0].mesh must be the number of one of the meshes"},
             {file(R"({"mesh": 0, "children": [0]})"), "nodes[0] is its own ancestor"},
             {file(R"({"mesh": 0})", R"(}, "indices": 1)"), "uses vertex 3, but there are 3"},
             {replaced(plain, R"("count": 3)", R"("count": 6)"), "accessors[0] runs past the end"},
             {replaced(plain, "a%20b", "c"), "c.bin: No such file"},
             {text("meshopt.glb").substr(0, 1100), "the file ends early"}}) {
        expect_error("a.gltf", contents, cause);
    }
}

TEST_F(Gltf, FindsABufferByAnySpellingOfItsUri) {
    const std::string plain = file(R"({"mesh": 0})");
    for (const char* name : {"a b.bin", "a+b.bin", "100%.bin"}) {
        write(name, text("a b.bin"));
        EXPECT_EQ(area("a.gltf", replaced(plain, "a%20b.bin", name)), 1) << name;
    }
    const std::string inside = replaced(
        plain, "a%20b.bin", "data:;base64,AAAAAAAAAAAAAAAAAAAAQAAAAAAAAAAAAAAAAAAAgD8AAAAA");
    EXPECT_EQ(area("a.gltf", inside), 1);
    expect_error("a.gltf", replaced(inside, "AQ", "A?"), "buffers[0] is cut short");
}

TEST_F(Gltf, StillReadsVersion1) {
    EXPECT_NEAR(area_of(read(samples + "glTF/TwoBoxes/TwoBoxes.gltf").flattened()), 7.5, 1e-6);
}

TEST_F(Gltf, ACrashBecomesAMessageAndAnOrdinaryFailure) {
    std::string nodes;
    for (int i = 1; i < 3000; ++i) {
        nodes += R"({"children": [)" + std::to_string(i) + "]},";
    }
    write("deep.gltf", file(nodes + R"({"mesh": 0})"));
    expect_refusal("deep.gltf --sun=0,0,1 --out=out.csv",
                   "shadowvol-sunlight: deep.gltf: cannot read it: its reader crashed",
                   "ulimit -s 256 &&");
}

} // namespace
} // namespace test
