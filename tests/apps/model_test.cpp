// Both programs read models through load_model().

#include "apps/model_files.hpp"

#include <numbers>
#include <random>
#include <sstream>

namespace test {
namespace {

std::string ply_header(const std::string& format, const std::string& number, const char* faces) {
    return "ply\nformat " + format + " 1.0\nelement vertex 3\nproperty " + number +
           " x\nproperty " + number + " y\nproperty " + number + " z\n" + faces +
           " vertex_indices\nend_header\n";
}

/// One triangle in map coordinates, in each text format.
const std::vector<std::pair<std::string, std::string>> far_triangles{
    {"a.obj", "v 500000.1 0.5 5400000.1\nv 500000.3 0.5 5400000.1\nv 500000.1 0.5 5400000.2\n"
              "f 1 2 3\n"},
    {"a.OFF", "OFF\n3 1 0\n500000.1 0.5 5400000.1\n500000.3 0.5 5400000.1\n500000.1 0.5 5400000.2\n"
              "3 0 1 2\n"},
    {"a.ply", ply_header("ascii", "float", "element face 1\nproperty list uchar int") +
                  "500000.1 0.5 5400000.1\n500000.3 0.5 5400000.1\n500000.1 0.5 5400000.2\n"
                  "3 0 1 2\n"},
    {"a.stl", "solid a\nfacet normal nan nan nan\nouter loop\nvertex 500000.1 0.5 5400000.1\n"
              "vertex 500000.3 0.5 5400000.1\nvertex 500000.1 0.5 5400000.2\nendloop\nendfacet\n"
              "endsolid a\n"}};

TEST_F(ModelFiles, ReadsTheSamples) {
    for (const char* name : {"bom-spare.obj", "comment-inline.obj", "bom.ply", "blank-first.stl",
                             "upper.stl", "bin-trail.stl"}) {
        const demo::Mesh mesh = read(name).flattened();
        EXPECT_EQ(mesh.triangles(), 4U) << name;
        EXPECT_TRUE(mesh.points[mesh.indices[0]].isApprox(Corner(-0.75, 0.25, -0.5))) << name;
        EXPECT_NEAR(area_of(mesh), 4.487307, 1e-6) << name;
    }
    EXPECT_EQ(read("indent-some.obj").flattened().triangles(), 4U);
    EXPECT_EQ(read("dot.obj").flattened().points[0], Corner(0.5, 0, 0));
    EXPECT_NEAR(area_of(read("post-utm.obj").flattened()), 2.48, 1e-7);
    EXPECT_EQ(read("two.stl", "solid none\nendsolid none\n" + text("upper.stl")).parts,
              std::vector<std::string>{"PART"});
}

TEST_F(ModelFiles, ReadsTextHoweverItIsSaved) {
    for (const auto& [name, plain] : far_triangles) {
        std::string wide = "\xff\xfe";
        std::string upper;
        for (const char c : plain) {
            wide += {c, '\0'};
            upper += static_cast<char>(std::toupper(c));
        }
        for (const std::string& contents :
             {plain, wide, upper, "\xef\xbb\xbf" + plain, plain + '\x1a',
              plain.substr(0, plain.size() - 1), "\n  " + replaced(plain, "\n", " \n\n\t"),
              replaced(plain, "\n", "\r\n"), replaced(plain, "\n", "\r"),
              replaced(plain, "0.5 ", "+.5 "), replaced(plain, "0.5 ", "5E-1\t"),
              replaced(plain, "0.", "0,"), replaced(plain, ".2\n", ".2 # note\n")}) {
            expect_far_triangle(name, contents);
        }
    }
    expect_far_triangle("a.obj", replaced(far_triangles[0].second, "1 2 3", "-3/1 -2//1 \\\n-1"));
    expect_far_triangle("a.off", replaced(far_triangles[1].second, "OFF\n", "OFF"));
    expect_far_triangle("a.ply",
                        replaced(far_triangles[2].second, "end_header",
                                 "element tag 0\nproperty float intensit\u00e9\nend_header"));
}

TEST_F(ModelFiles, ReadsBinaryPlyOfAnyTypes) {
    const std::string points =
        bytes_of(500000.1, 0.5, 5400000.1, 500000.3, 0.5, 5400000.1, 500000.1, 0.5, 5400000.2);
    const std::string format = "binary_little_endian";
    const std::string whole =
        ply_header(format, "double", "element face 1\nproperty list uchar ushort") + points +
        bytes_of<std::uint8_t, std::uint16_t, std::uint16_t, std::uint16_t>(3, 0, 1, 2);
    expect_far_triangle("a.ply", whole);
    expect_far_triangle("a.ply",
                        ply_header(format, "double", "element tristrips 1\nproperty list int int") +
                            points + bytes_of(4, 0, 1, 2, -1));
    for (const std::size_t lost : {1, 7, 20}) {
        expect_error("a.ply", whole.substr(0, whole.size() - lost), "the file ends early");
    }
}

TEST_F(ModelFiles, RefusesWhatIsCutShortOrMistyped) {
    for (const char* name : {"cut.ply", "cut.off", "bin-cut.stl"}) {
        expect_error(name, text(name), "the file ends early");
    }
    for (const auto& [name, plain] : far_triangles) {
        expect_error(name, plain.substr(0, plain.size() - (name == "a.stl" ? 12 : 3)),
                     "ends early");
        expect_error(name, replaced(plain, "500000.3", "500,000.3"),
                     "\"500,000.3\" is not a number");
        expect_error(name, replaced(plain, "500000.3 0.5", "500000.3"), "a number");
        expect_error(name, replaced(plain, "500000.3", "inf"), "nan or infinite");
    }
    expect_error("a.obj", replaced(far_triangles[0].second, "f 1", "f 4"), "uses vertex 4");
    expect_error("a.obj", replaced(far_triangles[0].second, "f 1", "f 1O"), "whole numbers");
    expect_error("a.off", far_triangles[1].second + "3 2 1 0\n", "more rows");
    expect_error("a.ply", far_triangles[2].second + "3 2 1 0\n", "more rows");
    for (const std::string name : {"IFC/AC14-FZK-Haus.ifc", "DXF/PinkEggFromLW.dxf"}) {
        const std::string whole = text(samples + name);
        expect_error("a" + name.substr(name.size() - 4), whole.substr(0, whole.size() / 2),
                     "the file ends early");
    }
}

TEST_F(ModelFiles, ReadsBigEndianPlyAndTheKindsOfOff) {
    std::string body;
    for (const double number :
         {500000.1, 0.5, 5400000.1, 500000.3, 0.5, 5400000.1, 500000.1, 0.5, 5400000.2}) {
        const std::string bytes = bytes_of(number);
        body.append(bytes.rbegin(), bytes.rend());
    }
    expect_far_triangle("a.ply", ply_header("binary_big_endian", "float64",
                                            "element face 1\nproperty list uchar ushort") +
                                     body + std::string("\3\0\0\0\1\0\2", 7));
    for (const char* off : {"3 1 0\n0 0 0\n2 0 0\n0 1 0\n3 0 1 2 255 0 0\n",
                            "4OFF 3 1 0\n0 0 0 1\n4 0 0 2\n0 .5 0 .5\n3 0 1 2\n",
                            "CnOFF\n3\n3 1 0\n0 0 0 1 1 1\n2 0 0 1 1 1\n0 1 0 1 1 1\n3 0 1 2\n"}) {
        EXPECT_EQ(area("a.off", off), 1.0) << off;
    }
}

TEST_F(ModelFiles, RefusesIndicesWithFractions) {
    expect_error("a.off", replaced(far_triangles[1].second, "1 2\n", "1 2.5\n"),
                 "line 6: \"2.5\" is not a whole number");
    expect_error("a.ply", replaced(far_triangles[2].second, "1 2\n", "1 2.5\n"), "not a whole");
    expect_error("a.obj", replaced(far_triangles[0].second, "2 3\n", "2 3.5\n"), "whole numbers");
}

TEST_F(ModelFiles, TakesObjsPolygonsAndNamesWhatElseCastsAShadow) {
    const std::string square = "v 0 0 0 .5\nv 2 0 0 .5\nv 2 0 2 .5\nv 0 0 2 .5\nf 1 2 3 4\n";
    EXPECT_EQ(area("weights.obj", square + "l 1 2\ncurv 0 1 1 2\n"), 4.0);
    expect_error("a.obj", text("free-form.obj"), "line 13: \"surf\" in \"roof\" is a free-form");
    expect_error("a.obj", "v1 2 3\n" + square, "line 1: \"v1\" is no keyword");
    expect_error("a.obj", replaced(square, "3 4", "3\n4"), "line 6: \"4\" is no keyword");
}

TEST_F(ModelFiles, CutsConcaveFacesIntoTheirOwnArea) {
    std::mt19937 random(7);
    for (int corners = 4; corners < 60; ++corners) {
        // A star, in a plane that leans and whose side changes.
        const double step = (corners % 2 == 0 ? 2 : -2) * std::numbers::pi / corners;
        std::vector<double> radii(corners);
        std::generate(radii.begin(), radii.end(), [&] { return 1.0 + random() % 9; });
        std::ostringstream obj;
        obj.precision(17);
        std::string face = "f";
        double area = 0.0;
        for (int i = 0; i < corners; ++i) {
            const double u = radii[i] * std::cos(i * step);
            obj << "v " << 0.6 * u << ' ' << radii[i] * std::sin(i * step) << ' ' << 0.8 * u
                << '\n';
            face += ' ' + std::to_string(i + 1);
            area += radii[i] * radii[(i + 1) % corners] * std::abs(std::sin(step)) / 2;
        }
        const demo::Mesh mesh = read("star.obj", obj.str() + face).flattened();
        EXPECT_EQ(mesh.triangles(), corners - 2U);
        EXPECT_NEAR(area_of(mesh), area, 1e-9) << corners;
    }
    EXPECT_NEAR(
        area_of(read("dart.obj", "v 0 0 0\nv 9 1 0\nv 0 2 0\nv 8 1 0\nf 1 2 3 4").flattened()), 1.0,
        1e-12);
}

TEST_F(ModelFiles, WarnsOfAFaceThatCrossesItself) {
    const std::string square = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";
    EXPECT_TRUE(read("a.obj", square + "f 1 2 3 4").warnings.empty());
    EXPECT_NE(read("a.obj", square + "f 1 2 4 3").warnings.at(0).find("cross"), std::string::npos);
    for (const char* face : {"v 2 .5 0\nf 1 3 5 2 4", "f 1 2 3 4 1 2 3 4"}) {
        EXPECT_NE(read("a.obj", square + face).warnings.at(0).find("cross"), std::string::npos);
    }
}

TEST_F(ModelFiles, KeepsColladasOwnAxesAndUnit) {
    const demo::Model model = read("inches.dae");
    EXPECT_EQ(model.up, 2);
    EXPECT_EQ(model.parts, std::vector<std::string>{"mast"});
    EXPECT_TRUE(demo::bounds_of(model.flattened()).max().isApprox(Corner(11, 2, 3), 1e-6));
    EXPECT_TRUE(model.warnings.empty());
    const demo::Mesh turned = demo::load_model(folder / "inches.dae").flattened();
    EXPECT_TRUE(demo::bounds_of(turned).max().isApprox(0.0254 * Corner(11, 3, 0), 1e-6));
    EXPECT_EQ(
        read("far.dae", replaced(text("inches.dae"), "10 0 0", "5400000 0 0")).warnings.size(), 1U);
}

TEST_F(ModelFiles, KnowsTheFormatsThatAreZUp) {
    for (const char* name : {"3DS/test1.3ds", "ASE/ThreeCubesGreen.ASE", "DXF/wuson.dxf"}) {
        EXPECT_EQ(demo::load_model(samples + name).up, 2) << name;
    }
}

} // namespace
} // namespace test
