#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace tracectl {

// Each of these looks at the last samples of a series, in which NaN also stands for infinity.

// The index from which all samples are NaN, if the last one is.
std::optional<size_t> FindNanOnset(std::span<const double> samples);

struct Explosion {
  size_t onset = 0;
  double before = 0;  // The median of the samples just before.
};

// Finds where a steady, positive series rose to over `factor` times its level, stayed there for
// `least_samples` or more up to its end, and is not on its way back.
std::optional<Explosion> FindExplosion(std::span<const double> samples, double factor,
                                       size_t least_samples);

}  // namespace tracectl
