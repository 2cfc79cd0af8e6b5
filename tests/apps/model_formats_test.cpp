// 3MF, and the formats that Assimp reads.

#include "apps/model_files.hpp"
#include "common/readers/triangulate.hpp"

#include <numbers>
#include <random>

namespace test {
namespace {

const std::string wedge = R"(<mesh><vertices><vertex x="0" y="0" z="0"/><vertex x="2" y="0" z="0"/>
    <vertex x="0" y="1" z="0"/></vertices><triangles><triangle v1="0" v2="1" v3="2"/>
    <triangle v1="0" v2="0" v3="1"/></triangles></mesh>)";

TEST_F(ModelFiles, Reads3mfAsSlicersSaveIt) {
    EXPECT_NEAR(area_of(read("thumbnail.3mf").flattened()), 1.5 + std::sqrt(0.75), 1e-12);
    const demo::Model model = read(
        "a.3mf", archive({{"3D/b.model", R"(><resources><object id="1">)" + wedge +
                                             R"(</object><object id="2" type="other">)" + wedge +
                                             "</object></resources>"},
                          {"3D/a.model", R"(xmlns:q="x/production/2015/06" requiredextensions="q">
            <resources><object id="1" name="bracket"><components>
            <component q:path="/3D/b.model" objectid="1" transform="0 1 0 -1 0 0 0 0 1 0 0 5"/>
            <component q:path="/3D/b.model" objectid="2"/>
            </components></object></resources><build><item objectid="1"/>
            <item objectid="1" transform="3 0 0 0 1 0 0 0 1 0 0 1"/></build>)"}}));
    EXPECT_EQ(model.parts, (std::vector<std::string>{"bracket", "bracket"}));
    EXPECT_EQ(model.meshes.size(), 1U);
    EXPECT_EQ(demo::bounds_of(model.flattened()).min(), Corner(-3, 0, 5));
    EXPECT_EQ(demo::bounds_of(model.flattened()).max(), Corner(0, 2, 6));
}

TEST_F(ModelFiles, PassesOverWhatA3mfsExtensionsAddToAMesh) {
    const std::string marked =
        replaced(replaced(wedge, "<vertices>", "<vertices><e:note/>"), "<triangles>",
                 R"(<triangles><e:seam v1="0" v2="1" v3="2"/>)");
    const std::string model = R"(xmlns:b="x/beamlattice/2017/02" xmlns:s="x/slice/2015/07"
        requiredextensions="b s"><resources><object id="1" s:meshresolution="lowres">)" +
                              marked +
                              R"(</object></resources><build><item objectid="1"/></build>)";
    EXPECT_EQ(area("a.3mf", archive({{"3D/a.model", model}})), 1.0);
    EXPECT_NE(read("a.3mf").warnings.at(0).find("coarse stand-in"), std::string::npos);
}

TEST_F(ModelFiles, NamesTheFaultInA3mf) {
    const std::string plain = R"(><resources><object id="1">)" + wedge +
                              R"(</object></resources><build><item objectid="1"/></build>)";
    for (const auto& [contents, cause] : std::vector<std::pair<std::string, std::string>>{
             {replaced(plain, R"(x="2")", R"(x="2mm")"), "x is \"2mm\", which is not a number"},
             {replaced(plain, R"(v3="2")", R"(v3="3")"), "uses vertex 3"},
             {replaced(plain, R"(objectid="1")", R"(objectid="2")"), "uses object \"2\""},
             {replaced(plain, "<item", R"(<item transform="1 0 0")"), "not 12 numbers"},
             {replaced(plain, wedge, R"(<components><component objectid="1"/></components>)"),
              "a component of itself"},
             {replaced(plain, "</mesh>", "<b:beamlattice/></mesh>"), "beam lattice"},
             {replaced(plain, "</mesh>", ""), "XML is malformed"},
             {R"(xmlns:b="x/booleans" requiredextensions="b")" + plain, "extension x/booleans"}}) {
        expect_error("a.3mf", archive({{"3D/a.model", contents}}), cause);
    }
    expect_error("a.3mf", text("thumbnail.3mf").substr(0, 900), "not a whole zip archive");
}

TEST_F(ModelFiles, ReadsColladasConcavePolygonsAndHoles) {
    EXPECT_NEAR(area_of(read("l-shape.dae").flattened()), 3.0, 1e-6);
    EXPECT_NEAR(area_of(read("hole.dae").flattened()), 11.0, 1e-6);
    // With two indices for each corner, and the hole wound as its outline is.
    std::string twice =
        replaced(text("hole.dae"), R"(offset="0"/>)",
                 R"(offset="1"/><input semantic="NORMAL" source="#s" offset="0"/>)");
    twice = replaced(twice, "0 1 2 3</p><h>4 5 6 7</h></ph><p>8 9 10",
                     "1 0 1 1 1 2 1 3</p><h>1 7 1 6 1 5 1 4</h></ph><p>1 8 1 9 1 10");
    EXPECT_NEAR(area("a.dae", twice), 11.0, 1e-6);
    expect_error("a.dae", replaced(text("hole.dae"), "6 7<", "6 11<"), "index (11/11)");
}

TEST_F(ModelFiles, PosesAColladaSkin) {
    const auto source = [](const std::string& id, const std::string& kind, int count,
                           const std::string& values, const std::string& type) {
        const std::string size = '"' + std::to_string(count) + '"';
        return "<source id='" + id + "'><" + kind + "_array id='" + id + "a' count=" + size + ">" +
               values + "</" + kind + "_array><technique_common><accessor source='#" + id +
               "a' count='1' stride=" + size + "><param type='" + type +
               "'/></accessor></technique_common></source>";
    };
    // Its bind shape doubles x, and its bone trebles y.
    const std::string skin =
        "<library_controllers><controller id='k'><skin source='#g'>"
        "<bind_shape_matrix>2 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>" +
        source("j", "Name", 1, "bone", "name") +
        source("m", "float", 16, "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1", "float4x4") +
        source("t", "float", 1, "1", "float") +
        "<joints><input semantic='JOINT' source='#j'/>"
        "<input semantic='INV_BIND_MATRIX' source='#m'/></joints><vertex_weights count='6'>"
        "<input semantic='JOINT' source='#j' offset='0'/>"
        "<input semantic='WEIGHT' source='#t' offset='1'/><vcount>1 1 1 1 1 1</vcount>"
        "<v>0 0 0 0 0 0 0 0 0 0 0 0</v></vertex_weights></skin></controller></library_controllers>";
    const std::string file = replaced(
        replaced(text("l-shape.dae"), "</library_geometries>", "</library_geometries>" + skin),
        R"(<instance_geometry url="#g"/>)",
        "<instance_controller url='#k'><skeleton>#bone</skeleton></instance_controller>"
        "<node id='bone' sid='bone' name='bone' type='JOINT'><scale>1 3 1</scale></node>");
    EXPECT_NEAR(area("a.dae", file), 18.0, 1e-5);
}

TEST_F(ModelFiles, NamesWhatAColladaFileLacks) {
    expect_error("a.dae", replaced(text("l-shape.dae"), "4 5<", "4 -5<"), "the vertex \"-5\"");
    const demo::Model model = read("a.dae", replaced(text("l-shape.dae"), "</node>",
                                                     "<instance_geometry url='#gone'/></node>"));
    ASSERT_EQ(model.warnings.size(), 1U);
    EXPECT_NE(model.warnings[0].find("#gone"), std::string::npos);
}

TEST(Triangulate, LeavesOutEveryHoleOfAWall) {
    std::mt19937 random(3);
    for (int trial = 0; trial < 200; ++trial) {
        // Windows on a grid, whose corners line up, or stars in their place.
        std::vector<Corner> corners{{0, 0, 0}, {0, 16, 0}, {0, 16, 12}, {0, 0, 12}};
        double wanted = 16 * 12;
        for (int cell = 0; cell < 12; ++cell) {
            const auto count = trial % 2 == 0 ? 4 * (random() % 2) : 4 + random() % 6;
            const double step = (random() % 2 == 0 ? 2 : -2) * std::numbers::pi /
                                static_cast<double>(std::max<std::size_t>(count, 1));
            const std::div_t place = std::div(cell, 4);
            const Corner centre(0, 2 + 4 * place.rem, 2 + 4 * place.quot);
            for (std::size_t i = 0; i < count; ++i) {
                const double angle = (static_cast<double>(i) + 0.5) * step;
                const Corner out(0, std::cos(angle), std::sin(angle));
                corners.emplace_back(
                    centre + (trial % 2 == 0 ? Corner(out.cwiseSign())
                                             : out * static_cast<double>(1 + random() % 7) / 4));
            }
            const std::span hole = std::span(corners).last(count);
            for (std::size_t i = 0; i < count; ++i) {
                wanted -= (hole[i] - centre).cross(hole[(i + 1) % count] - centre).norm() / 2;
            }
            // The cuts, which may cross other holes.
            if (count > 0) {
                corners.push_back(hole[0]);
                corners.insert(corners.end() - static_cast<int>(count) - 1, Corner::Zero());
            }
        }
        std::vector<std::size_t> triangles;
        EXPECT_TRUE(demo::triangulate(corners, triangles)) << trial;
        EXPECT_NEAR(area_of({corners, {triangles.begin(), triangles.end()}}), wanted, 1e-9)
            << trial;
    }
}

TEST_F(ModelFiles, NamesIfcsPartsAfterTheirElements) {
    const std::vector<std::string> parts = read(samples + "IFC/AC14-FZK-Haus.ifc").parts;
    EXPECT_EQ(std::ranges::count(parts, "IfcMappedItem"), 0);
    EXPECT_EQ(
        std::ranges::count_if(parts, [](auto& name) { return name.starts_with("IfcWindow_"); }),
        11);
}

TEST_F(ModelFiles, SaysWhatToExportInPlaceOfAFormatThatItLacks) {
    for (const char* name : {"a.step", "a.STP", "a.ifc"}) {
        expect_error(name,
                     "ISO-10303-21;\nHEADER;\nFILE_SCHEMA(('AUTOMOTIVE_DESIGN'));\nENDSEC;\nDATA;\n"
                     "ENDSEC;\nEND-ISO-10303-21;\n",
                     "STEP is not read, since its surfaces are curved: export");
    }
    expect_error("a.skp", std::string(999, 'x'), "export the model as glTF");
}

} // namespace
} // namespace test
