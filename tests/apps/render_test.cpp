#include "apps/program.hpp"
#include "common/model.hpp"
#include "support/referee.hpp"

namespace test {
namespace {

const std::string bunny = "/usr/share/glmark2/models/bunny.obj";
const std::string triangle_obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

#ifdef WITH_GL
const std::vector<std::string> backends{" --backend=cpu ", " --backend=gl "};
#else
const std::vector<std::string> backends{" --backend=cpu "};
#endif

/// Leaves EGL with no driver.
const std::string no_driver = "__EGL_VENDOR_LIBRARY_FILENAMES=/nonexistent.json";

/// The share of the pixels' channels that differ by more than `step`.
double share_unlike(const demo::Image& a, const demo::Image& b, int step) {
    EXPECT_EQ(a.pixels.size(), b.pixels.size());
    double unlike = 0;
    for (std::size_t i = 0; i < a.pixels.size(); ++i) {
        unlike += std::abs(a.pixels[i] - b.pixels.at(i)) > step ? 1 : 0;
    }
    return unlike / static_cast<double>(a.pixels.size());
}

class Render : public ProgramTest {
protected:
    Render() : ProgramTest(render) {}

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

    /// The picture of a run that must succeed.
    [[nodiscard]] demo::Image picture(const std::string& arguments,
                                      const std::string& environment = "") const {
        EXPECT_EQ(run(arguments + " --out=picture.png --mask=mask.png --size=160x90", environment),
                  0)
            << text("stderr");
        return image("picture.png");
    }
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
         {std::pair("--light=-3.1,6.3,2.2,1 --method=zfail --threads=1",
                    sv::Light::point({-3.1, 6.3, 2.2})),
          std::pair("--light=-0.53,1,0.31,0 --light=5,5,5,1",
                    sv::Light::directional({-0.53, 1, 0.31}))}) {
        const Referee referee(scene, light);
        for (const std::string& backend : backends) {
            ASSERT_EQ(run((common + flags).append(backend)), 0) << text("stderr");
            const Score score = referee.judge(stencil());
            EXPECT_TRUE(score.passes()) << backend << score;
            EXPECT_GT(score.shadowed, 5000U);
        }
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

TEST_F(Render, FallsBackToTheCpuOnlyWhereThereIsNoGl) {
    const demo::Image asked = picture("upper.stl --backend=cpu", no_driver);
    EXPECT_EQ(text("stderr"), "");
    EXPECT_EQ(picture("upper.stl", no_driver).pixels, asked.pixels);
    EXPECT_TRUE(holds("stderr", "drew with --backend=cpu"));
    expect_refusal("upper.stl --out=out.png --backend=gl", "--backend=cpu needs no GL", no_driver);
}

TEST_F(Render, StandsAModelOnTheAxisThatIsUp) {
    const auto tent = [&](const char* name, const std::array<const char*, 4>& corners) {
        std::string obj;
        for (const char* corner : corners) {
            obj.append("v ").append(corner) += '\n';
        }
        write(name, obj + "f 1 2 3\nf 1 2 4\nf 2 3 4\nf 3 1 4\n");
    };
    tent("y.obj", {"0 0 0", "2 0 0", "0 0 1", "0 3 0"});
    tent("z.obj", {"0 0 0", "2 0 0", "0 -1 0", "0 0 3"});
    tent("x.obj", {"0 0 0", "0 -2 0", "0 0 1", "3 0 0"});
    const std::string cpu = " --backend=cpu";
    const demo::Image framed = picture("y.obj" + cpu);
    EXPECT_EQ(share_unlike(picture("z.obj --up=z" + cpu), framed, 1), 0.0);
    EXPECT_EQ(share_unlike(picture("x.obj --up=x" + cpu), framed, 1), 0.0);
    EXPECT_GT(share_unlike(picture("z.obj" + cpu), framed, 1), 0.05);
    // The camera and the lights stay in the file's coordinates.
    EXPECT_EQ(share_unlike(
                  picture("y.obj --eye=4,5,6 --target=0,1,0 --light=-2,3,1,0" + cpu),
                  picture("z.obj --up=z --eye=4,-6,5 --target=0,0,1 --light=-2,-1,3,0" + cpu), 1),
              0.0);
}

TEST_F(Render, ShowsAModelsOwnColoursAndTextures) {
    // Three squares in a row: textured, coloured by its material, and coloured by its vertices.
    demo::Image halves{1, 8, 3};
    for (int row = 0; row < 8; ++row) {
        const std::uint8_t top = row < 4 ? 0 : 128;
        halves.pixels.insert(halves.pixels.end(), {top, 0, static_cast<std::uint8_t>(128 - top)});
    }
    demo::write_png(folder / "halves.png", halves);
    write("row.mtl", "newmtl image\nKd 0 0 0\nmap_Kd halves.png\nnewmtl green\nKd 0 1 0\nd 0\n");
    write("row.obj", "mtllib row.mtl\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
                     "v -3 -1 0\nv -1 -1 0\nv -1 1 0\nv -3 1 0\nv 1 -1 0\nv 1 1 0\n"
                     "usemtl image\nf 1/1 2/2 3/3 4/4\nusemtl green\nf 2 5 6 3\n");
    write("end.obj", "v 1 -1 0 1 0 1\nv 3 -1 0 1 0 1\nv 3 1 0 1 0 1\nv 1 1 0 1 0 1\nf 1 2 3 4\n");
    const std::string scene = "row.obj end.obj --no-ground --eye=0,0,5 --light=0,2,1,0";
    const demo::Image shown = picture(scene);
    EXPECT_TRUE(holds("stdout", "backend: cpu"));
    const auto at = [](const demo::Image& image, int x, int y) {
        const std::uint8_t* pixel = &image.pixels.at(std::size_t{3} * (y * 160 + x));
        return Eigen::Vector3i(pixel[0], pixel[1], pixel[2]);
    };
    // Half of the light falls on them, with the ambient. A texel of 128 is 0.216 of white.
    const auto expect = [](const Eigen::Vector3i& got, const Eigen::Vector3i& wanted) {
        EXPECT_LE((got - wanted).cwiseAbs().maxCoeff(), 3) << got.transpose();
    };
    expect(at(shown, 30, 57), {93, 0, 0});
    expect(at(shown, 30, 32), {0, 0, 85});
    expect(at(shown, 80, 45), {0, 181, 0});
    expect(at(shown, 130, 45), {187, 0, 174});
#ifdef WITH_GL
    expect(at(picture(scene + " --backend=gl"), 80, 45), {0, 181, 0});
    EXPECT_TRUE(holds("stderr", "GL leaves out textures"));
#endif
}

TEST_F(Render, APenumbraIsAsWideAsTheSunMakesIt) {
    // From under a roof's edge, looking down on 0.4 of the floor, which is 1 below the roof.
    const std::string scene = "awning.obj --no-ground --light=0,1,0,0 --eye=1,0.9,0.001 "
                              "--target=1,0,0 --fov=14.25 --backend=cpu";
    const auto half_lit = [](const demo::Image& image) {
        const auto red = [&](int x) { return image.pixels[std::size_t{3} * (45 * 160 + x)]; };
        int count = 0;
        for (int x = 0; x < 160; ++x) {
            count += red(x) > red(0) + 4 && red(x) < red(159) - 4 ? 1 : 0;
        }
        return count;
    };
    EXPECT_LE(half_lit(picture(scene)), 2);
    const demo::Image hard_mask = image("mask.png");
    // 2 tan(5 degrees) is 70 pixels, whose ends are too faint to count.
    const int penumbra = half_lit(picture(scene + " --sun-radius=5"));
    EXPECT_GT(penumbra, 54);
    EXPECT_LE(penumbra, 70);
    EXPECT_EQ(image("mask.png").pixels, hard_mask.pixels);
}

TEST_F(Render, MapCoordinatesCastTheSameShadow) {
    for (const std::string& backend : backends) {
        const demo::Image local = picture("post-local.obj" + backend);
        const demo::Image local_mask = image("mask.png");
        EXPECT_GT(std::count(local_mask.pixels.begin(), local_mask.pixels.end(), 0), 30);
        EXPECT_LT(share_unlike(picture("post-utm.obj" + backend), local, 2), 0.001);
        EXPECT_LT(share_unlike(image("mask.png"), local_mask, 0), 0.0002);
    }
}

TEST_F(Render, RefusesToOverwriteAnInputOrAnotherOutput) {
    const std::string before = text("dot.obj");
    std::filesystem::create_symlink("dot.obj", folder / "soft.png");
    std::filesystem::create_hard_link(folder / "dot.obj", folder / "hard.png");
    std::filesystem::create_symlink("out.png", folder / "ahead.png");
    for (const std::string flags :
         {"--out=dot.obj", "--out=./dot.obj", "--out=soft.png", "--out=out.png --mask=hard.png"}) {
        expect_refusal("upper.stl dot.obj " + flags, "overwrite the input dot.obj");
    }
    expect_refusal("dot.obj --out=out.png --mask=./out.png", "same file as --out");
    expect_refusal("dot.obj --out=out.png --mask=ahead.png", "same file as --out");
    EXPECT_EQ(text("dot.obj"), before);
}

#ifdef WITH_GL
TEST_F(Render, BothBackendsDrawTheSamePicture) {
    // The built-in scene has lamps with ranges and a spot light.
    const demo::Image gl = picture("", "LIBGL_ALWAYS_SOFTWARE=1");
    const demo::Image gl_mask = image("mask.png");
    EXPECT_TRUE(holds("stdout", "backend: gl, on "));
    EXPECT_EQ(bool(holds("stderr", "--backend=cpu is faster")), bool(holds("stdout", "pipe")));
    EXPECT_LT(share_unlike(picture("--backend=cpu"), gl, 12), 0.02);
    EXPECT_LT(share_unlike(image("mask.png"), gl_mask, 0), 0.002);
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
#endif

TEST_F(Render, RefusesBadFilesInOneLine) {
    write("lines.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nl 1 2 3\n");
    write("nan.obj", "v 0 0 0\nv 1 nan 0\nv 0 1 0\nf 1 2 3\n");
    write("noise.ply", "this is\nno model\n");
    write("good.obj", triangle_obj);
    expect_refusal("missing.obj --out=out.png", "missing.obj: cannot read it");
    expect_refusal("noise.ply --out=out.png", "noise.ply: cannot read it");
    expect_refusal("cut.ply --out=out.png", "cut.ply: cannot read it: the file ends early");
    expect_refusal("lines.obj --out=out.png", "no triangles");
    expect_refusal("nan.obj --out=out.png", "vertex 2, which is nan");
    expect_refusal("good.obj --size=8x8 --out=nowhere/out.png", "cannot write it");
}

TEST_F(Render, RefusesBadFlagsInOneLine) {
    expect_refusal("", "--out");
    for (const std::string flag :
         {"--light=1,2,3", "--light=0,0,0,0", "--light=1,inf,1,1", "--eye=a,b,c", "--size=0x10",
          "--size=640", "--fov=180", "--near=0", "--method=fast", "--threads=-1", "--debug=walls",
          "--colour=red", "--backend=gpu", "--up=w", "--sun-radius=-1", "--sun-radius=90",
          "--sun-radius=1 --backend=gl", "--debug=all --backend=cpu"}) {
        expect_refusal("--out=out.png " + flag, flag.substr(0, flag.find('=')).c_str());
    }
    expect_refusal("--out=out.png --eye=1,1,1 --target=1,1,1", "target");
}

} // namespace
} // namespace test
