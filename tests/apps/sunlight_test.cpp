#include "apps/program.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>

namespace test {
namespace {

using Numbers = std::vector<std::vector<double>>;

class Sunlight : public ProgramTest {
protected:
    Sunlight() : ProgramTest(sunlight) {}

    /// The rows of a run that must succeed. A name reads as zero.
    [[nodiscard]] Numbers table(const std::string& arguments, const std::string& header) const {
        EXPECT_EQ(run(arguments + " --out=table.csv"), 0) << text("stderr");
        std::istringstream lines(text("table.csv"));
        std::string line;
        std::getline(lines, line);
        EXPECT_EQ(line, header);
        Numbers rows;
        while (std::getline(lines, line)) {
            std::istringstream cells(line);
            rows.emplace_back();
            for (std::string cell; std::getline(cells, cell, ',');) {
                rows.back().push_back(std::strtod(cell.c_str(), nullptr));
            }
        }
        return rows;
    }

    static void expect_near(const Numbers& found, const Numbers& wanted, double error = 1e-6) {
        ASSERT_EQ(found.size(), wanted.size());
        for (std::size_t row = 0; row < found.size(); ++row) {
            ASSERT_EQ(found[row].size(), wanted[row].size());
            for (std::size_t i = 0; i < found[row].size(); ++i) {
                EXPECT_NEAR(found[row][i], wanted[row][i], error)
                    << "row " << row << ", cell " << i;
            }
        }
    }

    const std::string totals = "area,lit_area,projected_area,x,y,z";
    const std::string sides = ",front_projected_area,back_projected_area";
    const std::string areas = totals + sides;
    const std::string views = ",front_sky_view,back_sky_view";
};

TEST_F(Sunlight, MeasuresTheModelItsPartsAndItsTriangles) {
    const double half = std::sqrt(0.5);
    expect_near(table("awning.obj --sun=0,5,0 --sun=0,-1,0", "sun," + areas),
                {{0, 20, 16, 16, 0, 0.25, 0, 0, 16}, {1, 20, 16, 16, 0, 0, 0, 16, 0}});
    expect_near(table("awning.obj --sun=1,1,0 --per=part", "sun,part," + areas),
                {{0, 0, 16, 12, 12 * half, 1.0 / 3, 0, 0, 0, 12 * half},
                 {0, 0, 4, 4, 4 * half, 0, 1, 0, 0, 4 * half}});
    EXPECT_TRUE(holds("table.csv", "\n0,\"roof\",4,"));
    expect_near(table("awning.obj --sun=0,1,0 --per=triangle", "sun,triangle," + areas),
                {{0, 0, 8, 6, 6, 7.0 / 9, 0, -7.0 / 9, 0, 6},
                 {0, 1, 8, 6, 6, -7.0 / 9, 0, 7.0 / 9, 0, 6},
                 {0, 2, 2, 2, 2, 1.0 / 3, 1, -1.0 / 3, 0, 2},
                 {0, 3, 2, 2, 2, -1.0 / 3, 1, 1.0 / 3, 0, 2}});
    EXPECT_EQ(text("stdout") + text("stderr"), "");
}

TEST_F(Sunlight, KeepsTheFilesCoordinatesInFull) {
    expect_near(table("post-utm.obj --sun=0,1,0", "sun," + areas),
                {{0, 2.48, 0.04, 0.04, 500000, 3, 5400000, 0.04, 0}});
    expect_near(table("inches.dae --sun=0,0,1", "sun," + areas),
                {{0, 3.5, 3.5, 1, 10 + 1.0 / 3, 2.0 / 3, 1, 1, 0}}, 1e-5);
}

TEST_F(Sunlight, GivesTheShareOfTheSunThatPointsSee) {
    // Under the roof, in the open, under the roof's edge, and on the floor's underside.
    write("points.csv",
          "x,y,z,nx,ny,nz\n0,0,0,0,1,0\n1.5,0,0,0,1,0\n1,0,0,0,1,0\n1.5,0,0,0,-1,0\n");
    expect_near(
        table("awning.obj --sun=0,1,0 --sun-radius=5 --points=points.csv", "sun,point,visible"),
        {{0, 0, 0}, {0, 1, 1}, {0, 2, 0.5}, {0, 3, 0}}, 0.01);
}

TEST_F(Sunlight, SweepsTheSphereEvenlyAndPlotsIt) {
    std::filesystem::rename(folder / "upper.stl", folder / "a<b>&c.stl");
    const std::string header = "sun," + totals + ",sun_x,sun_y,sun_z" + sides;
    const Numbers rows = table("'a<b>&c.stl' --sweep=200 --plot=plot.svg", header);
    ASSERT_EQ(rows.size(), 200U);
    double sum = 0.0;
    for (const std::vector<double>& row : rows) {
        sum += row[3];
    }
    // A convex body's mean projected area is a quarter of its surface.
    EXPECT_NEAR(sum / 200, rows[0][1] / 4, 0.003);
    EXPECT_TRUE(holds("plot.svg", ">a&#60;b&#62;&#38;c.stl</text>"));

    // A flat triangle shows its whole area to the poles, and none to the equator.
    for (const std::vector<double>& row : table("dot.obj --sweep=300 --plot=plot.png", header)) {
        EXPECT_NEAR(row[3], 0.25 * std::abs(row[8]), 1e-6);
    }
    const demo::Image plot = image("plot.png");
    const auto green = [&](std::size_t y) { return plot.pixels[3 * (y * plot.width + 300) + 1]; };
    EXPECT_GT(green(80), 200);
    EXPECT_LT(green(252), 80);
    EXPECT_GT(green(425), 200);
}

TEST_F(Sunlight, SumsTheSunsByTheirWeights) {
    // The awning's fronts face down.
    write("suns.csv", "x,y,z,Weight (kWh/m2)\n0,1,0,2\n0,-1,0,0.5\n1,1,0,0\n");
    expect_near(table("awning.obj --suns=suns.csv --sum", areas), {{20, 40, 40, 0, 0.2, 0, 8, 32}},
                1e-5);
    write("suns.csv", "x,y,z,weight_kwh\n0,1,0,2\n0,-1,0,0.5\n1,1,0,0\n");
    expect_near(table("awning.obj --suns=suns.csv --sum --per=part", "part," + areas),
                {{0, 16, 32, 32, 0, 0, 0, 8, 24}, {0, 4, 8, 8, 0, 1, 0, 0, 8}}, 1e-5);
    const Numbers triangles =
        table("awning.obj --sun=0,1,0 --sun=0,2,0 --sum --per=triangle", "triangle," + areas);
    ASSERT_EQ(triangles.size(), 4U);
    expect_near({triangles[3]}, {{3, 2, 4, 4, -1.0 / 3, 1, 1.0 / 3, 0, 4}});
    write("points.csv", "x,y,z,nx,ny,nz,weight\n0,0,0,0,1,0,heavy\n1.5,0.5,0,4,3,0,light\n");
    expect_near(
        table("awning.obj --suns=suns.csv --sum --points=points.csv", "point,visible,projected"),
        {{0, 0, 0}, {1, 2, 1.2}});

    const double exact = table("awning.obj --sweep=20000 --sum --tolerance=0", areas)[0][2];
    const double merged =
        table("awning.obj --sweep=20000 --sum --tolerance=0.01 --plot=plot.svg", areas)[0][2];
    EXPECT_NE(merged, exact);
    EXPECT_NEAR(merged, exact, 0.01 * exact);
    EXPECT_TRUE(holds("plot.svg", "projected area"));

    for (const auto& [rows, cause] : std::vector<std::pair<std::string, std::string>>{
             {"\n0,1,0,1\n0,1,0,-2\n", "line 3: weight is \"-2\", which is negative"},
             {"\n0,1,0,nan\n", "line 2: weight is \"nan\""},
             {"\n0,1,0\n", "line 2: weight is empty"},
             {",weights\n0,1,0,1,1\n", "line 1: two columns are named weight"}}) {
        write("suns.csv", "x,y,z,weight" + rows);
        expect_refusal("awning.obj --suns=suns.csv --sum --out=out.csv", "suns.csv: " + cause);
    }
}

TEST_F(Sunlight, ViewsTheSkyWithOrWithoutSuns) {
    // The view factor from the middle of the floor to the roof, and from all of it.
    const double middle = 4 / std::numbers::pi * std::sqrt(0.5) * std::atan(std::sqrt(0.5));
    const double whole = 0.1986;
    expect_near(table("awning.obj --sky --up=y --per=part", "part,area" + views),
                {{0, 16, 0, 1 - whole}, {0, 4, 0, 1}}, 0.002);
    EXPECT_EQ(text("stderr"), "");
    expect_near(table("awning.obj --sky --sun=0,1,0", "sun," + areas + views),
                {{0, 20, 16, 16, 0, 0.25, 0, 0, 16, 0, 1 - 0.8 * whole}}, 0.002);
    EXPECT_TRUE(holds("stderr", "toward +y: give --up"));
    write("points.csv", "x,y,z,nx,ny,nz\n0,0,0,0,1,0\n0,1,0,0,1,0\n");
    expect_near(table("awning.obj --sky --up=y --points=points.csv", "point,sky_view"),
                {{0, 1 - middle}, {1, 1}}, 0.002);
    expect_near(table("awning.obj --sky --up=x --points=points.csv --sun=0,1,0 --sum",
                      "point,visible,projected,sky_view"),
                {{0, 0, 0, (1 - middle) / 2}, {1, 1, 1, 0.5}}, 0.002);

    write("points.csv", "x,y,z,nx,ny,nz\n0,0,0,0,1,0\n0,1,0,0,0,0\n");
    expect_refusal("awning.obj --sky --points=points.csv --out=out.csv", "line 3: give a normal");
    write("points.csv", "x,y,z\n0,0,0\n");
    expect_refusal("awning.obj --sky --points=points.csv --out=out.csv", "add the columns nx");
}

TEST_F(Sunlight, ColoursThePictureAndThePlyFileByTheSum) {
    const std::string sum =
        "awning.obj --sun=0,1,0 --sun=0,1,0 --sum --out=out.csv --picture=out.png ";
    const auto green = [&](std::size_t x) {
        const demo::Image picture = image("out.png");
        return picture
            .pixels[3 * (static_cast<std::size_t>(picture.height / 2) * picture.width + x) + 1];
    };
    ASSERT_EQ(run(sum + "--seen-from=0,1,0.01 --ply=out.ply"), 0) << text("stderr");
    EXPECT_NEAR(green(456), 232, 1); // The roof has the top of the scale,
    EXPECT_NEAR(green(220), 200, 1); // and the floor three quarters of it.
    EXPECT_EQ(green(30), 255);
    EXPECT_TRUE(holds("out.ply", "element face 4\nproperty list uchar int vertex_indices\n"
                                 "property float front_per_area\nproperty float back_per_area\n"));
    EXPECT_TRUE(holds("out.ply", "\n-1 1 -1 252 232 60 0 "));
    const Numbers wanted = table("awning.obj --sun=1,2,3 --per=triangle", "sun,triangle," + areas);
    expect_near(table("out.ply --sun=1,2,3 --per=triangle", "sun,triangle," + areas), wanted);
    ASSERT_EQ(run(sum + "--seen-from=0,-1,0.01"), 0);
    EXPECT_EQ(green(456), 20);

    write("points.csv", "x,y,z,nx,ny,nz\n0,1,0,0,1,0\n");
    ASSERT_EQ(run(sum + "--seen-from=0,1,0 --points=points.csv --sky --ply=out.ply"), 0);
    EXPECT_TRUE(holds("out.ply", "property float sky_view\nend_header\n0 1 0 252 232 60 2 2 1\n"));
    const demo::Image dots = image("out.png");
    const int middle_row = dots.height - 1 - 348; // An Image has its bottom row first.
    EXPECT_EQ(dots.pixels[3 * (middle_row * dots.width + 456) + 2], 60);
}

TEST_F(Sunlight, NamesStayText) {
    std::string obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
    for (const char* name :
         {"=1+2", "@a", "-x", "007", "Sept2", "true", "a,\"b\"", "mars", "€5", "=1+2"}) {
        obj.append("o ").append(name) += "\nf 1 2 3\n";
    }
    write("names.obj", obj);
    EXPECT_EQ(table("names.obj --sun=0,0,1 --per=part", "sun,part," + areas).size(), 9U);
    for (const char* cell : {R"("'=1+2",1,)", R"("'@a")", R"("'-x")", R"("'007")", R"("'Sept2")",
                             R"("'true")", R"("a,""b""")", R"("mars")", R"("'€5")"}) {
        EXPECT_TRUE(holds("table.csv", cell));
    }
}

TEST_F(Sunlight, ReadsCsvAsSpreadsheetsSaveIt) {
    const Numbers wanted = table("awning.obj --sun=0.5,1,0 --sun=-1.125,2,3", "sun," + areas);
    for (const char* contents :
         {"x,y,z\n0.5,1,0\n-1.125,2,3", "\xef\xbb\xbfX;Y;Z\r\n0,5;1;0\r\n-1,125;2;3\r\n;;\r\n",
          "Suns, by day\n\nday\tz\t x \ty\n\"one\ntwo\"\t0\t.5\t+1\n\n\t3\t-1.125\t2e0\t\n",
          "sep=,\r\"x\",\"y\",\"z\"\r\"0,5\",1,0\r\"-1,125\", 2, 3\r"}) {
        write("suns.csv", contents);
        EXPECT_EQ(table("awning.obj --suns=suns.csv", "sun," + areas), wanted) << contents;
    }
}

TEST_F(Sunlight, NamesTheLineAndTheCauseInBadCsv) {
    for (const auto& [contents, cause] : std::vector<std::pair<std::string, std::string>>{
             {"1,2,3\n", "no line names the columns x, y and z"},
             {"x,y,z\n", "line 1: no rows"},
             {"x,y,z,nx,ny,nw\n1,2,3,0,0,1\n", "line 1: a column is named nx"},
             {"x,y,z,sun_x\n1,2,3,1\n", "line 1: this is a sweep"},
             {"x,y,z,x\n1,2,3,4\n", "line 1: two columns are named x"},
             {"x,y,z\n1,2,3\n\n1,nan,3\n", "line 4: y is \"nan\""},
             {"x,y,z\n1,2\n", "line 2: z is empty"},
             {"x,y,z\n0,5,1,0\n", "line 2: it has 4 cells"},
             {"x,y,z\n\"1,234\",1,0\n", "line 2: x is \"1,234\", which may be"},
             {"x;y;z\n0,5;1.234;0\n", "line 2: y is \"1.234\", which follows"},
             {"x,y,z\n1,2,3\n\"1,2,3\n1,2,3\n", "line 3: a quote"},
             {"x,y,z\n0,0,0\n", "line 2: give a direction"}}) {
        write("suns.csv", contents);
        expect_refusal("awning.obj --suns=suns.csv --out=out.csv", "suns.csv: " + cause);
    }
}

TEST_F(Sunlight, RefusesBadFlagsAndLosesNoFile) {
    const std::string suns = "x,y,z\n0,1,0\n";
    write("suns.csv", suns);
    for (const std::string flags :
         {"--sun=0,0,0", "--sun=1,nan,0", "--sweep=0", "--sweep=2 --sun=0,1,0",
          "--per=face --sweep=2", "--sun-radius=-1 --sweep=2", "--sun-radius=90 --sweep=2",
          "--plot=a.gif --sweep=2", "--tolerance=0.01 --sweep=2", "--tolerance=1 --sum --sweep=2",
          "--picture=a.png --sweep=2", "--picture=a.svg --sky", "--ply=a.obj --sky",
          "--seen-from=0,0,0 --sky --picture=a.png", "--per=part --points=suns.csv --sweep=2"}) {
        expect_refusal("awning.obj --out=out.csv " + flags, flags.substr(0, flags.find('=')));
    }
    expect_refusal("awning.obj --out=out.csv", "give the suns");
    expect_refusal("awning.obj --sum --sky --out=out.csv", "give the suns");
    expect_refusal("bom.ply --sky --out=out.csv --ply=bom.ply", "overwrite the input");
    expect_refusal("cut.off --sweep=2 --out=out.csv", "the file ends early");
    expect_refusal("awning.obj --sweep=2 --out=awning.obj", "overwrite the input");
    expect_refusal("awning.obj --suns=suns.csv --out=suns.csv", "overwrite the input");
    expect_refusal("awning.obj --sweep=2 --points=suns.csv --out=suns.csv", "overwrite the input");
    expect_refusal("awning.obj --sweep=2 --out=out.png --plot=out.png", "same file");
    expect_refusal("awning.obj --sweep=2 --out=/dev/full", "cannot write it");
    EXPECT_EQ(text("suns.csv"), suns);

    std::filesystem::copy("/usr/share/assimp/models/glTF2/BoxTextured-glTF", folder);
    expect_refusal("BoxTextured.gltf --sweep=2 --out=BoxTextured0.bin", "overwrite the input");
}

} // namespace
} // namespace test
