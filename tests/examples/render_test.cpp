// Runs shadowvol-render as a user does. Its path is the first argument.

#include "common/model.hpp"
#include "support/rig.hpp"

#include <sys/wait.h>

#include <filesystem>
#include <fstream>

namespace test {
namespace {

const std::string bunny = "/usr/share/glmark2/models/bunny.obj";
const std::string triangle_obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

class Render : public ::testing::Test {
protected:
    void SetUp() override {
        std::string pattern = ::testing::TempDir() + "shadowvol-XXXXXX";
        ASSERT_NE(mkdtemp(pattern.data()), nullptr);
        folder_ = pattern;
    }
    void TearDown() override { std::filesystem::remove_all(folder_); }

    /// Returns the exit status.
    [[nodiscard]] int run(const std::string& arguments) const {
        const std::string program =
            std::filesystem::absolute(::testing::internal::GetArgvs().at(1));
        const std::string command =
            "cd '" + folder_.string() + "' && '" + program + "' " + arguments + " >stdout 2>stderr";
        const int status = std::system(command.c_str());
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

    void write(const char* name, const std::string& contents) const {
        std::ofstream(folder_ / name) << contents;
    }
    [[nodiscard]] std::string text(const char* name) const {
        std::ifstream file(folder_ / name);
        return {std::istreambuf_iterator<char>(file), {}};
    }
    [[nodiscard]] demo::Image image(const char* name) const {
        return demo::read_png(folder_ / name);
    }

    /// mask.png as a stencil: zero where lit.
    [[nodiscard]] demo::Image stencil() const {
        demo::Image mask = image("mask.png");
        EXPECT_EQ(mask.channels, 1);
        EXPECT_TRUE(std::all_of(mask.pixels.begin(), mask.pixels.end(),
                                [](std::uint8_t value) { return value == 0 || value == 255; }));
        for (std::uint8_t& value : mask.pixels) {
            value = 255 - value;
        }
        return mask;
    }

    void expect_refusal(const std::string& arguments, const char* cause) const {
        EXPECT_EQ(run(arguments), 1) << arguments;
        const std::string message = text("stderr");
        EXPECT_NE(message.find(cause), std::string::npos) << message;
        EXPECT_EQ(message.find('\n'), message.size() - 1) << message;
        EXPECT_FALSE(std::filesystem::exists(folder_ / "out.png"));
    }

private:
    std::filesystem::path folder_;
};

TEST_F(Render, TheBunnysMaskMatchesRayCasting) {
    write("floor.obj", "v -6 -1 -6\nv -6 -1 6\nv 6 -1 6\nv 6 -1 -6\nf 1 2 3 4\n");
    const Scene scene{{{demo::load_model(bunny).flattened()},
                       {demo::sheet(), demo::place({0, -1, 0}, {6, 1, 6})}},
                      {.pose = sv::look_at({1, 2, 4}, {0.2, -0.3, 0}),
                       .projection = sv::perspective(
                           {.fov_y = std::numbers::pi / 4, .aspect = 4.0 / 3.0, .z_near = 0.1})}};
    const std::string common = bunny + " floor.obj --no-ground --out=out.png --mask=mask.png "
                                       "--eye=1,2,4 --target=0.2,-0.3,0 --fov=45 --near=0.1 "
                                       "--size=640x480 ";
    for (const auto& [flags, light] :
         {std::pair("--light=-3.1,6.3,2.2,1 --method=zfail --threads=1", lamp),
          std::pair("--light=-0.53,1,0.31,0 --light=5,5,5,1", sun)}) {
        ASSERT_EQ(run(common + flags), 0) << text("stderr");
        const Score score = Referee(scene, light).judge(stencil());
        EXPECT_TRUE(passes(score));
        EXPECT_GT(score.shadowed, 5000U);
    }
    EXPECT_NE(text("stdout").find("69666 triangles"), std::string::npos);
}

TEST_F(Render, FramesAndLightsAModelOrItsOwnScene) {
    for (const char* model : {"", "/usr/share/glmark2/models/horse.3ds"}) {
        ASSERT_EQ(run(std::string(model) + " --out=out.png --mask=mask.png --size=160x90"), 0);
        const demo::Image picture = image("out.png");
        EXPECT_EQ(std::tuple(picture.width, picture.height, picture.channels),
                  std::tuple(160, 90, 3));
        const std::vector<std::uint8_t> shadow = stencil().pixels;
        const auto shadowed = std::count(shadow.begin(), shadow.end(), 255);
        EXPECT_GT(shadowed, 150);
        EXPECT_LT(shadowed, 160 * 90 / 2);
    }
}

TEST_F(Render, ReportsAndHighlightsDefects) {
    write("open.obj", triangle_obj);
    ASSERT_EQ(run("open.obj --out=plain.png --size=160x90"), 0);
    for (const char* line : {"0 closed, 1 open", "border edges: 3", "(0, 1, 0)", "silhouettes"}) {
        EXPECT_NE(text("stdout").find(line), std::string::npos) << text("stdout");
    }
    for (const char* part : {"defects", "silhouette,sides"}) {
        ASSERT_EQ(run(std::string("open.obj --out=out.png --size=160x90 --debug=") + part), 0);
        EXPECT_NE(image("out.png").pixels, image("plain.png").pixels);
    }
}

TEST_F(Render, RefusesBadFilesInOneLine) {
    write("lines.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nl 1 2 3\n");
    write("nan.obj", "v 0 0 0\nv 1 nan 0\nv 0 1 0\nf 1 2 3\n");
    write("noise.ply", "this is\nno model\n");
    write("good.obj", triangle_obj);
    expect_refusal("missing.obj --out=out.png", "missing.obj: cannot read it");
    expect_refusal("noise.ply --out=out.png", "noise.ply: cannot read it");
    expect_refusal("lines.obj --out=out.png", "no triangles");
    expect_refusal("nan.obj --out=out.png", "nan");
    expect_refusal("good.obj --size=8x8 --out=nowhere/out.png", "cannot write it");
}

TEST_F(Render, RefusesBadFlagsInOneLine) {
    expect_refusal("", "--out");
    for (const std::string flag :
         {"--light=1,2,3", "--light=0,0,0,0", "--light=1,inf,1,1", "--eye=a,b,c", "--size=0x10",
          "--size=640", "--fov=180", "--near=0", "--method=fast", "--threads=-1", "--debug=walls",
          "--colour=red"}) {
        expect_refusal("--out=out.png " + flag, flag.substr(0, flag.find('=')).c_str());
    }
    expect_refusal("--out=out.png --eye=1,1,1 --target=1,1,1", "target");
}

} // namespace
} // namespace test
