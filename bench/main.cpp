#include "table.hpp"

#include <filesystem>
#include <iostream>
#include <set>

namespace bench {
namespace {

/// Passes every run on to the usual display, and keeps its figures.
class Collector final : public benchmark::BenchmarkReporter {
public:
    bool ReportContext(const Context& context) override { return display_->ReportContext(context); }
    void Finalize() override { display_->Finalize(); }

    void ReportRuns(const std::vector<Run>& runs) override {
        display_->ReportRuns(runs);
        for (const Run& run : runs) {
            // Repetitions come first, so their median replaces them.
            if (run.error_occurred ||
                (run.run_type == Run::RT_Aggregate && run.aggregate_name != "median")) {
                continue;
            }
            const std::string& name = run.run_name.function_name;
            results[name] =
                run.GetAdjustedRealTime() / benchmark::GetTimeUnitMultiplier(run.time_unit);
            for (const auto& [counter, value] : run.counters) {
                results[(name + ":").append(counter)] = value;
            }
        }
    }

    /// JSON and CSV must not have a table after them.
    [[nodiscard]] bool is_console() const {
        return dynamic_cast<benchmark::ConsoleReporter*>(display_) != nullptr;
    }

    Results results;

private:
    benchmark::BenchmarkReporter* display_ = benchmark::CreateDefaultDisplayReporter();
};

void print_help() {
    std::cout
        << "shadowvol-bench [--models=DIR] [--chart=FILE.svg] [--avx2] [Google Benchmark's flags]\n"
           "  --models  adds silhouette/ rows for each model file in DIR, named by its stem\n"
           "  --chart   draws the silhouette ratios\n"
           "  --avx2    holds both engines to AVX2 in areas/, points/ and discs/\n\n";
    benchmark::PrintDefaultHelp();
}

/// Folders of models also hold materials and textures, so what is not a model is only reported.
void add_user_models(const std::string& folder, std::vector<std::string>& meshes) {
    const std::set<std::filesystem::path> files(std::filesystem::directory_iterator(folder), {});
    for (const std::filesystem::path& file : files) {
        try {
            meshes.push_back(add_user_model(file));
        } catch (const std::exception& error) {
            std::cerr << "skipping " << error.what() << '\n';
        }
    }
}

void run(std::span<char*> arguments) {
    std::vector<std::string> meshes = standard_set;
    meshes.emplace_back("torus-500");
    std::string chart;
    for (const std::string argument : arguments) {
        const std::string value = argument.substr(argument.find('=') + 1);
        if (argument.starts_with("--models=")) {
            add_user_models(value, meshes);
        } else if (argument.starts_with("--chart=")) {
            chart = value;
        } else if (argument == "--avx2") {
            query_set = sv::InstructionSet::avx2;
        } else {
            throw std::runtime_error("unknown argument " + argument + ": see --help");
        }
    }
    add_silhouette_benchmarks(meshes);
    add_build_benchmarks();
#ifdef WITH_OGRE
    add_ogre_benchmarks(meshes);
#else
    std::cerr << "built without OGRE (libogre-1.12-dev), so nothing is compared with it\n";
#endif
    for (const Suite* suite : Suite::all()) {
        suite->add();
    }
    benchmark::AddCustomContext("instruction_set", sv::to_string(widest_set()));
    Collector collector;
    benchmark::RunSpecifiedBenchmarks(&collector);
    if (collector.is_console() && !collector.results.empty()) {
        print_ratios(collector.results, meshes, chart);
    }
}

} // namespace
} // namespace bench

int main(int argc, char** argv) {
    try {
        benchmark::Initialize(&argc, argv, bench::print_help);
        bench::run(std::span(argv, argc).subspan(1));
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "shadowvol-bench: " << error.what() << '\n';
        return 1;
    }
}
