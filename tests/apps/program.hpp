#pragma once

// Runs the programs as a user does. The arguments are shadowvol-render, shadowvol-sunlight and the
// folder of sample models.

#include "common/image.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>

namespace test {

class ProgramTest : public ::testing::Test {
protected:
    enum Argument { render = 1, sunlight, models };

    explicit ProgramTest(Argument program) : program_(program) {}

    void SetUp() override {
        std::string pattern = ::testing::TempDir() + "shadowvol-XXXXXX";
        ASSERT_NE(mkdtemp(pattern.data()), nullptr);
        folder = pattern;
        std::filesystem::copy(path_of(models), folder);
    }
    void TearDown() override { std::filesystem::remove_all(folder); }

    static std::string path_of(Argument argument) {
        return std::filesystem::absolute(::testing::internal::GetArgvs().at(argument));
    }

    /// Returns the exit status. `environment` holds assignments for the shell.
    [[nodiscard]] int run(const std::string& arguments, const std::string& environment = "") const {
        const std::string command = "cd '" + folder.string() + "' && " + environment + " '" +
                                    path_of(program_) + "' " + arguments + " >stdout 2>stderr";
        const int status = std::system(command.c_str());
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

    void write(const std::string& name, const std::string& contents) const {
        std::ofstream(folder / name) << contents;
    }
    [[nodiscard]] std::string text(const std::string& name) const {
        std::ifstream file(folder / name);
        return {std::istreambuf_iterator<char>(file), {}};
    }
    [[nodiscard]] demo::Image image(const char* name) const {
        return demo::read_png(folder / name);
    }

    [[nodiscard]] ::testing::AssertionResult holds(const char* name,
                                                   const std::string& part) const {
        return ::testing::AssertionResult(text(name).find(part) != std::string::npos)
               << name << " is: " << text(name);
    }

    /// It must fail in one line, and write nothing.
    void expect_refusal(const std::string& arguments, const std::string& cause,
                        const std::string& environment = "") const {
        EXPECT_EQ(run(arguments, environment), 1) << arguments;
        EXPECT_TRUE(holds("stderr", cause)) << arguments;
        EXPECT_EQ(text("stderr").find('\n'), text("stderr").size() - 1) << text("stderr");
        EXPECT_FALSE(std::filesystem::exists(folder / "out.png"));
        EXPECT_FALSE(std::filesystem::exists(folder / "out.csv"));
    }

    std::filesystem::path folder;

private:
    Argument program_;
};

} // namespace test
