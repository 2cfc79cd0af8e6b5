#pragma once

#include "areas/disc_shares.hpp"
#include "areas/pieces.hpp"

namespace shadowvol::detail::areas {

/// The mean, over the points of a subtriangle, of the share of a slice that each sees. It is one
/// worker's scratch space.
class ShareIntegral {
public:
    /// Whether it can measure a slice. It cannot where a lamp's cone or range ends.
    static bool suits(const LitSlice& lit, CellScratch& cells);

    /// The exposure, as if the slice were the whole light. `tolerance` is a share of the
    /// subtriangle. It uses `shadows` and `cells` until it returns.
    Exposure measure(const LitSlice& lit, const SweptSlice& swept, double tolerance,
                     SideShadows& shadows, CellScratch& cells);

    [[nodiscard]] const DiscShares& shares() const { return shares_; }

private:
    struct Sample {
        Point2 arm; ///< From its piece's centroid.
        double weight;
        SeenShare seen;
    };

    /// What a piece's samples show. An array has an element for each of SeenShare::share.
    struct Estimate {
        std::array<Moments, 2> mean; ///< With moments about the piece's centroid.
        // Squares of the errors that are to be feared.
        double of_points;
        double of_spokes;
        double of_new_spokes; ///< The part of that which is in the last half to be sampled.
    };

    void sample(const Piece& piece, std::size_t count, std::size_t spokes);
    [[nodiscard]] Estimate estimate();
    [[nodiscard]] Estimate integrate(const Piece& piece, std::size_t fewest, double tolerance);

    DiscShares shares_;
    Pieces pieces_;
    std::vector<Sample> samples_;
    std::vector<double> residuals_;
};

} // namespace shadowvol::detail::areas
