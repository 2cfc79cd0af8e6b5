#include "apps/program.hpp"

namespace test {
namespace {

class CsvInput : public ProgramTest {
protected:
    CsvInput() : ProgramTest(sunlight) {}

    /// The table that a run writes, given `contents` as in.csv.
    [[nodiscard]] std::string result(const std::string& flags, const std::string& contents) const {
        write("in.csv", contents);
        EXPECT_EQ(run(flags + " --out=table.csv"), 0) << text("stderr");
        std::string table = text("table.csv");
        std::filesystem::remove(folder / "table.csv");
        return table;
    }
};

TEST_F(CsvInput, ReadsTheHeadersThatToolsWrite) {
    const std::string wanted = result("awning.obj --sun=0.5,1,-2 --sun=0,1,0", "");
    for (const char* contents :
         {"# x,y,z\n5.000000000000000000e-01,1.0e+00,-2.0e+00\n0,1,0\n",
          "# Suns\n# x y z\n 5e-01   1 -2\n# noon\n0 1 0 \n", "//X,Y,Z\n.5,1,-2\n0,1,0\n",
          "//Z Y X R\n-2 1 .5 255\n0 1 0 255\n", "# z,y,x\nx,y,z\n.5,1,-2\n0,1,0\n",
          "#,x,y,z\n1,.5,1,-2\n2,0,1,0\n", "x (m),Y [m],z_m\n.5,1,-2\n0,1,0\n",
          "x (m) y (m) z (m)\n.5 1 -2\n0 1 0\n", "x (mm),x,y,z\n500,.5,1,-2\n0,0,1,0\n",
          "t,x,y,z\ns,m,m,m\n0,.5,1,-2\n1,0,1,0\n", "x;y;z\n[-];[-];[-]\n0,5;1;-2\n0;1;0\n",
          "x,y,z\n5e\u22121,\u00a01\u00a0,\u22122\n0,1,0\n",
          "x,y,z,direct normal,eclipse\n.5,1,-2,0,total\n0,1,0,900,none\n"}) {
        EXPECT_EQ(result("awning.obj --suns=in.csv", contents), wanted) << contents;
    }
}

TEST_F(CsvInput, FindsNormalsUnderTheirUsualNames) {
    write("sheet.obj", "v 0 0 0\nv 4 0 0\nv 4 0 3\nv 0 0 3\nf 1 2 3 4\n");
    for (const std::string names :
         {"nx,ny,nz", "normal_x,normal_y,normal_z", "N_x,N_y,N_z", "Normal X,Normal Y,Normal Z",
          "x_normal,y_normal,z_normal", "Normals:0,Normals:1,Normals:2", "nx (-),ny (-),nz (-)"}) {
        EXPECT_EQ(result("sheet.obj --sun=0,1,1 --points=in.csv",
                         "x,y,z," + names + "\n1,0,1,0,-1,0\n1,0,1,0,1,0\n"),
                  "sun,point,visible\n0,0,0\n0,1,1\n")
            << names;
    }
}

TEST_F(CsvInput, NamesTheLineOfWhatIsNotData) {
    for (const auto& [contents, cause] : std::vector<std::pair<std::string, std::string>>{
             {"day,x,y,z\na,1,2,3\nb,1,1,1\nTotal,2,3,4\n,,,\n", "line 4: \"Total\" marks"},
             {"day,x,y,z\na,1,2,3\nMay Total,1,2,3\nb,1,1,1\n", "line 3: \"May Total\" marks"},
             {"x,y,z,note\n1,2,3\n1,2,3,AVERAGE:\n", "line 3: \"AVERAGE:\" marks"},
             {"x (m),y (m),z (ft)\n1,2,3\n", "line 1: x, y and z are in both"},
             {"x,y,z\nm,m,mm\n1,2,3\n", "line 2: x, y and z are in both"},
             {"x,y,z\nn/a,n/a,n/a\n1,2,3\n", "line 2: x is \"n/a\""},
             {"x,y,z\n(1),(1),(1)\n1,2,3\n", "line 2: x is \"(1)\""},
             {"sun id x y z t\n1 1 2 3 4\n", "line 2: it has 5 cells"},
             {"x,y,z,normal_x\n1,2,3,1\n", "line 1: a column is named normal_x"}}) {
        write("in.csv", contents);
        expect_refusal("awning.obj --suns=in.csv --out=out.csv", "in.csv: " + cause);
    }
}

} // namespace
} // namespace test
