#pragma once

#include "apps/program.hpp"
#include "common/model.hpp"

#include <zip.h>

#include <map>

namespace test {

using Corner = shadowvol::Vector3d;

inline const std::string samples = "/usr/share/assimp/models/";

inline double area_of(const demo::Mesh& mesh) {
    double area = 0.0;
    for (std::size_t i = 0; i < mesh.indices.size(); i += 3) {
        const Corner& a = mesh.points[mesh.indices[i]];
        area += (mesh.points[mesh.indices[i + 1]] - a)
                    .cross(mesh.points[mesh.indices[i + 2]] - a)
                    .norm();
    }
    return area / 2;
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
        text.replace(at, from.size(), to);
    }
    return text;
}

template <class... Numbers>
std::string bytes_of(Numbers... numbers) {
    return (std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers) + ...);
}

class ModelFiles : public ProgramTest {
protected:
    ModelFiles() : ProgramTest(sunlight) {}

    [[nodiscard]] demo::Model read(const std::string& name) const {
        return demo::load_model(folder / name, demo::Axes::own, detail);
    }
    [[nodiscard]] demo::Model read(const std::string& name, const std::string& contents) const {
        write(name, contents);
        return read(name);
    }

    [[nodiscard]] double area(const std::string& name, const std::string& contents) const {
        return area_of(read(name, contents).flattened());
    }

    void expect_far_triangle(const std::string& name, const std::string& contents) const {
        SCOPED_TRACE(contents);
        const demo::Mesh mesh = read(name, contents).flattened();
        ASSERT_EQ(mesh.triangles(), 1U);
        EXPECT_LT((mesh.points[mesh.indices[0]] - Corner(500000.1, 0.5, 5400000.1)).norm(), 1e-8);
        EXPECT_NEAR(area_of(mesh), 0.01, 1e-8);
    }

    void expect_error(const std::string& name, const std::string& contents,
                      const std::string& cause) const {
        try {
            static_cast<void>(read(name, contents));
            ADD_FAILURE() << "it read " << contents;
        } catch (const std::runtime_error& error) {
            EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
        }
    }

    /// The bytes of a 3MF file. Each entry is a name and what goes inside its <model.
    [[nodiscard]] std::string archive(std::map<std::string, std::string> entries) const {
        for (auto& [name, contents] : entries) {
            contents.insert(0, "<model ").append("</model>");
        }
        entries["_rels/.rels"] = R"(<Relationships>
            <Relationship Target="/missing.png" Type="x/thumbnail"/>
            <Relationship Target="/3D/a.model" Type="x/3dmodel"/></Relationships>)";
        zip_t* zip = zip_open((folder / "made.zip").c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
        for (const auto& [name, contents] : entries) {
            zip_file_add(zip, name.c_str(),
                         zip_source_buffer(zip, contents.data(), contents.size(), 0), 0);
        }
        zip_close(zip);
        return text("made.zip");
    }

    demo::Detail detail = demo::Detail::shape;
};

} // namespace test
