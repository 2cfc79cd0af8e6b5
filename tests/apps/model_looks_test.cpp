#include "apps/model_files.hpp"

namespace test {
namespace {

class ModelLooks : public ModelFiles {
protected:
    ModelLooks() { detail = demo::Detail::looks; }

    const Eigen::Vector4f red{1, 0, 0, 1};
};

TEST_F(ModelLooks, ObjHasAMeshForEachMaterialOnlyWhenAsked) {
    // Blue below red.
    demo::write_png(folder / "two rows.png", {1, 2, 3, {0, 0, 255, 255, 0, 0}});
    write("my a.mtl",
          "newmtl paint\nKd 1 0 0\nnewmtl paper\nKd 0 0 0\nmap_Kd C:\\art\\two rows.png\n"
          "newmtl lost\nKd 1 0 0\nmap_Kd lost.png\n");
    const demo::Model model =
        read("a.obj", "mtllib my a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt .25 1\nvt 0 0\nvn 0 0 2\n"
                      "usemtl paint\nf 1//1 2//1 3//1\nusemtl paper\nf 1/1 2/1 3/1\nf 1/2 2/1 3/1\n"
                      "usemtl lost\nf 1/1 2/1 3/1\nusemtl none\nf 1 2 3\n");
    ASSERT_EQ(model.looks.size(), 4U);
    EXPECT_EQ(model.parts.size(), 1U);
    EXPECT_EQ(model.looks[0].material.colour, red);
    EXPECT_EQ(model.looks[0].normals, std::vector(3, Eigen::Vector3f(0, 0, 1)));
    EXPECT_TRUE(model.looks[0].texcoords.empty());

    const demo::Look& paper = model.looks[1];
    ASSERT_TRUE(paper.material.texture);
    EXPECT_FALSE(paper.material.colour);
    EXPECT_EQ(paper.material.texture->pixels,
              (std::vector<std::uint8_t>{255, 0, 0, 255, 0, 0, 255, 255}));
    ASSERT_EQ(paper.texcoords.size(), 4U);
    EXPECT_EQ(model.meshes[1].points.size(), 4U);
    EXPECT_EQ(paper.texcoords[0], Eigen::Vector2f(0.25, 0));
    EXPECT_EQ(model.files.back(), folder / "two rows.png");

    EXPECT_EQ(model.looks[2].material.colour, red);
    ASSERT_EQ(model.warnings.size(), 1U);
    EXPECT_NE(model.warnings[0].find("lost.png: No such file"), std::string::npos);
    EXPECT_FALSE(model.looks[3].material.colour);

    const demo::Model shape = demo::load_model(folder / "a.obj");
    EXPECT_EQ(shape.meshes.size(), 1U);
    EXPECT_TRUE(shape.looks.empty() && shape.warnings.empty());
}

TEST_F(ModelLooks, ColoursOfVerticesAndFacesAreLinear) {
    const std::string ply =
        "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\n"
        "property float y\nproperty float z\n@vertex element face 1\n"
        "property list uchar int vertex_indices\n@face end_header\n"
        "0 0 0 255 128 0\n1 0 0 255 128 0\n0 1 0 255 128 0\n3 0 1 2 255 128 0\n";
    const std::string rgb = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    for (const auto& [name, contents] : std::vector<std::pair<std::string, std::string>>{
             {"a.ply", replaced(replaced(ply, "@vertex", rgb), "@face", "")},
             {"a.ply", replaced(replaced(ply, "@face", rgb), "@vertex", "")},
             {"a.obj", "v 0 0 0 1 .502 0\nv 1 0 0 1 .502 0\nv 0 1 0 1 .502 0\nf 1 2 3\n"},
             {"a.off", "OFF 3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 255 128 0\n"},
             {"a.3mf", archive({{"3D/a.model", R"(><resources><basematerials id="2">
                <base displaycolor="#000000"/><base displaycolor="#FF8000"/></basematerials>
                <object id="1" pid="2" pindex="1"><mesh><vertices><vertex x="0" y="0" z="0"/>
                <vertex x="1" y="0" z="0"/><vertex x="0" y="1" z="0"/></vertices><triangles>
                <triangle v1="0" v2="1" v3="2"/></triangles></mesh></object></resources>
                <build><item objectid="1"/></build>)"}})}}) {
        const std::vector<Eigen::Vector4f> colours = read(name, contents).looks.at(0).colours;
        ASSERT_EQ(colours.size(), 3U) << name;
        EXPECT_TRUE(colours[2].isApprox(Eigen::Vector4f(1, 0.2159F, 0, 1), 1e-3F)) << name;
    }
}

TEST_F(ModelLooks, GltfsTextureIsTheSameWhereverItIsKept) {
    const std::string box = samples + "glTF2/BoxTextured-glTF";
    const demo::Look beside = read(box + "/BoxTextured.gltf").looks.at(0);
    ASSERT_TRUE(beside.material.texture);
    EXPECT_EQ(beside.normals.size(), 24U);
    for (const char* name : {"-Binary/BoxTextured.glb", "-Embedded/BoxTextured.gltf",
                             "-pbrSpecularGlossiness/BoxTextured.gltf"}) {
        const demo::Look look = read(box + name).looks.at(0);
        ASSERT_TRUE(look.material.texture) << name;
        EXPECT_TRUE(look.material.texture->pixels == beside.material.texture->pixels) << name;
        EXPECT_EQ(look.texcoords, beside.texcoords) << name;
    }
    const demo::Look moved =
        read("a.gltf",
             replaced(text(box + "-Embedded/BoxTextured.gltf"), R"("baseColorTexture": {)",
                      R"("baseColorFactor": [1, 0, 0, 0.5], "baseColorTexture": {
            "extensions": {"KHR_texture_transform": {"offset": [1, 2], "scale": [3, 4]}},)"))
            .looks.at(0);
    EXPECT_EQ(moved.material.colour, red); // Its alpha counts only under alphaMode BLEND.
    EXPECT_TRUE(moved.texcoords.at(2).isApprox(
        Eigen::Vector2f(1 + 3 * beside.texcoords[2].x(), 2 + 4 * beside.texcoords[2].y())));
}

TEST_F(ModelLooks, AssimpsFormatsHaveTheirTextures) {
    const demo::Model duck = read(samples + "Collada/duck.dae");
    ASSERT_TRUE(duck.looks.at(0).material.texture);
    // Most of a duck is yellow.
    const demo::Texture& texture = *duck.looks[0].material.texture;
    const auto is_yellow = [&](const Eigen::Vector2f& uv) {
        const auto x = static_cast<std::size_t>(uv.x() * static_cast<float>(texture.width - 1));
        const auto y = static_cast<std::size_t>(uv.y() * static_cast<float>(texture.height - 1));
        const std::uint8_t* pixel = &texture.pixels.at(4 * (y * texture.width + x));
        return pixel[0] > 200 && pixel[1] > 180 && pixel[2] < 80;
    };
    EXPECT_GT(2 * std::ranges::count_if(duck.looks[0].texcoords, is_yellow),
              std::ssize(duck.meshes[0].points));
    EXPECT_FALSE(read("l-shape.dae").looks.at(0).material.colour);
}

} // namespace
} // namespace test
