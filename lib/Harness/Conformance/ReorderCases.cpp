//===- ReorderCases.cpp - Random reorders, and int8 convolutions ----------===//

#include "../Reorder/Problem.h"
#include "Draws.h"
#include "ingot/Harness/Conformance.h"
#include "llvm/ADT/StringExtras.h"

using llvm::formatv;

namespace ingot::harness {

using namespace reorder;

namespace {
class ReorderGenerator : Draws {
public:
  using Draws::Draws;

  /// The problem may be one that its own check refuses.
  Problem generate();

private:
  std::string drawTag(size_t rank);
  std::optional<Parameter> drawParameter(size_t rank, double value);
};
} // namespace

std::string ReorderGenerator::drawTag(size_t rank) {
  std::string tag = StringRef("abcde").take_front(rank).str(), blocks;
  if (chance(60))
    shuffle(tag);
  constexpr int sizes[] = {2, 3, 4, 4, 8, 16};
  for (int count = 0; count < 3 && chance(45); ++count) {
    char &letter = tag[below(std::ssize(tag))];
    blocks += std::to_string(oneOf(sizes));
    blocks += llvm::toLower(letter);
    letter = llvm::toUpper(letter);
  }
  return tag + blocks;
}

std::optional<Parameter> ReorderGenerator::drawParameter(size_t rank,
                                                         double value) {
  if (chance(75))
    return std::nullopt;
  if (chance(40))
    return Parameter{.value = value};
  return Parameter{.mask = unsigned(below(std::min(1 << rank, 4)))};
}

Problem ReorderGenerator::generate() {
  Problem problem;
  size_t rank = 1 + below(5);
  // One or two dimensions are long, and aligned as often as not.
  while (problem.shape.size() < rank)
    problem.shape.push_back(1 + below(4));
  for (int count = 0; count < 2; ++count) {
    int64_t size = chance(50) ? 8 * (1 + below(6)) : 1 + below(50);
    problem.shape[below(int64_t(rank))] = size;
  }
  auto types = llvm::filter_to_vector(
      getDataTypes(), [](DataType type) { return !type.element.empty(); });
  bool onlyMoves = chance(25);
  for (Problem::Side *side : {&problem.source, &problem.result}) {
    side->type = oneOf(types);
    side->tag = drawTag(rank);
    if (onlyMoves)
      continue;
    side->scale = drawParameter(rank, 0.3f);
    side->zeroPoint = drawParameter(rank, -7);
  }
  if (onlyMoves)
    problem.result.type = problem.source.type;
  else if (chance(25))
    problem.beta = chance(50) ? 1 : -0.7f;
  if (chance(20))
    problem.runTimeMask = below(1 << rank);
  if (chance(25)) {
    problem.result.type =
        *llvm::find_if(types, [](DataType type) { return type.name == "s8"; });
    if (chance(70))
      problem.s8s8Mask = 1 + 2 * below(2);
    if (chance(70))
      problem.zeroPointMask = 1 + 2 * below(2);
  }
  return problem;
}

Job getRandomReorder(uint64_t seed, int64_t index) {
  ReorderGenerator generator(RandomBits(~seed).fork(index));
  Problem problem = generator.generate();
  while (problem.check())
    problem = generator.generate();
  Job job = problem.makeJob("reorder-" + std::to_string(index));
  job.data = {DataKind::Random};
  if (problem.source.type.name.contains('f'))
    job.data.push_back(DataKind::NonFinite);
  return job;
}

/// Takes the channels, the filters, the input's tag and type, and the output's.
constexpr const char *quantizedConv = R"(!x = tensor<2x9x9x{0}xi8>
!w = tensor<{1}x3x3x{0}xi8>
!sums = tensor<2x9x9x{1}xi32>
!scales = tensor<{1}x1x1xf32>
func.func @quantized(%input: {3}, %input_scale: tensor<f32>, %w: !w,
    %bias: tensor<{1}xi32>, %scales: !scales, %zero_point: tensor<i32>) -> {5} {{
  %x = ingot.reorder %input shape [2, {0}, 9, 9] from {2} to nhwc
      result_scale %input_scale : ({3}, tensor<f32>) -> !x
  %0 = ingot.conv %x, %w layout NHWC padding [1, 1] : (!x, !w) -> !sums
  %1 = ingot.bias %0, %bias layout NHWC : !sums, tensor<{1}xi32>
  %y = ingot.reorder %1 shape [2, {1}, 9, 9] from nhwc to {4}
      source_scale %scales result_zero_point %zero_point
      : (!sums, !scales, tensor<i32>) -> {5}
  return %y : {5}
}
)";

std::vector<Job> getQuantizedCases() {
  const std::pair<StringRef, std::string> programs[] = {
      {"nhwc", formatv(quantizedConv, 32, 40, "nhwc", "tensor<2x9x9x32xf16>",
                       "nhwc", "tensor<2x9x9x40xi8>")},
      {"nchw", formatv(quantizedConv, 5, 7, "nchw", "tensor<2x5x9x9xf32>",
                       "nchw", "tensor<2x7x9x9xui8>")},
      {"blocked",
       formatv(quantizedConv, 32, 48, "nChw16c", "tensor<2x2x9x9x16xf32>",
               "nChw16c", "tensor<2x3x9x9x16xi8>")}};
  std::vector<Job> cases;
  for (const auto &[name, source] : programs)
    cases.push_back(
        {("reorder-conv-" + name).str(), source, {}, {DataKind::Random}});
  return cases;
}

} // namespace ingot::harness
