//===- Fusion.cpp - The CBAInfer and CAInfer bases ------------------------===//

#include "ConvFlags.h"

using llvm::Expected;

namespace ingot::harness {

/// The ops of each fusion mode: convolution, bias, batchnorm, activation.
constexpr StringRef fusionModes[] = {"CBNA", "CNA", "NA", "CN",
                                     "CBA",  "CA",  "CB"};
constexpr float epsilon = 1e-6f;

static std::vector<Flag> getFlags(StringRef defaultMode) {
  using enum Flag::Kind;
  std::vector<Flag> flags = getConvFlags("32", "1");
  flags.insert(
      flags.end(),
      {
          {"FJ", "fusion_mode", Natural, defaultMode,
           "0 CBNA, 1 CNA, 2 NA, 3 CN, 4 CBA, 5 CA, 6 CB"},
          {"m", "activMode", Natural, "3", "Activation, 0 to 10; 3 is ReLU"},
          {"A", "alpha", Real, "1", "The activation's alpha"},
          {"B", "beta", Real, "0", "The activation's beta"},
          {"G", "gamma", Real, "1", "The activation's gamma"},
          {"M", "bnMode", Natural, "0",
           "Batchnorm: 0 per activation, 1 spatial"},
          {"D", "dot_graph", Ignored, "", "Draw the fusion graph"},
          {"S", "solution", Ignored, "-1", "Solver"},
      });
  return flags;
}

static Expected<std::vector<Task>> getTasks(const FlagValues &flags,
                                            ElementType type) {
  int64_t mode = flags.getInteger("fusion_mode");
  if (mode >= std::ssize(fusionModes))
    return badInput("-F/-J/--fusion_mode must be from 0 to 6, but is {0}",
                    mode);
  StringRef ops = fusionModes[mode];
  auto activation = symbolizeActivationMode(flags.getInteger("activMode"));
  // The later modes have no number in MIOpen.
  if (!activation || *activation > ActivationMode::Clamp)
    return badInput("-m/--activMode must be from 0 to {0}, but is {1}",
                    llvm::to_underlying(ActivationMode::Clamp),
                    flags.getInteger("activMode"));
  auto batchNorm = symbolizeBatchNormMode(flags.getInteger("bnMode"));
  if (!batchNorm)
    return badInput("-M/--bnMode must be 0 or 1, but is {0}",
                    flags.getInteger("bnMode"));

  ProgramWriter writer;
  Expected<ProgramWriter::Tensor> x = addInput(writer, flags, type);
  if (!x)
    return x.takeError();
  std::string name = "Forward " + ops.str() + " Fusion";
  Task task = {"", name, name};
  ProgramWriter::Tensor y = *x;
  if (ops.contains('C')) {
    Expected<ConvOptions> options =
        getConvOptions(flags, *x, /*coversInput=*/true);
    if (!options)
      return options.takeError();
    y = writer.conv(y, *options);
    setConvStats(task, "fwd-" + ops.lower(), *x, *options, y);
  } else {
    task.statsColumns = {{"name", "fwd-" + ops.lower()}};
    task.bytesRead = task.bytesWritten = getNumBytes(y);
  }
  if (ops.contains('B'))
    y = writer.bias(y, type);
  if (ops.contains('N'))
    y = writer.batchNorm(y, *batchNorm, epsilon, ElementType::F32);
  if (ops.contains('A'))
    y = writer.activation(y, *activation,
                          {float(flags.getReal("alpha")),
                           float(flags.getReal("beta")),
                           float(flags.getReal("gamma"))});
  task.source = writer.finish(ops.lower(), y);
  return std::vector{std::move(task)};
}

const Base fusionBase = {"CBAInfer",
                         "Fused convolution, bias, batchnorm and activation",
                         [] { return getFlags("0"); }, getTasks};

const Base convActivationBase = {"CAInfer", "CBAInfer with fusion mode 5",
                                 [] { return getFlags("5"); }, getTasks};

} // namespace ingot::harness
