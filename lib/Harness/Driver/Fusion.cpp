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
  flags.insert(flags.end(),
               {
                   {"FJ", "fusion_mode", Natural, defaultMode,
                    "0 CBNA, 1 CNA, 2 NA, 3 CN, 4 CBA, 5 CA, 6 CB", 6},
                   {"m", "activMode", Natural, "3",
                    "Activation, 0 to 10; 3 is ReLU", 10},
                   {"A", "alpha", Real, "1", "The activation's alpha"},
                   {"B", "beta", Real, "0", "The activation's beta"},
                   {"G", "gamma", Real, "1", "The activation's gamma"},
                   {"M", "bnMode", Natural, "0",
                    "Batchnorm: 0 per activation, 1 spatial", 1},
                   {"D", "dot_graph", Ignored, "", "Draw the fusion graph"},
                   {"S", "solution", Ignored, "-1", "Solver"},
               });
  return flags;
}

static Expected<std::vector<Task>> getTasks(const FlagValues &flags,
                                            const Precision &precision) {
  StringRef ops = fusionModes[flags.getInteger("fusion_mode")];
  Expected<Tensor> x = describeInput(flags, precision.type);
  if (!x)
    return x.takeError();
  ProgramWriter writer;
  Tensor y = writer.argument("x", *x);
  ConvOptions options;
  if (ops.contains('C')) {
    if (llvm::Error error =
            getConvOptions(flags, y, PadRule::CoverInput).moveInto(options))
      return error;
    y = writer.conv(y, options);
  }
  if (ops.contains('B'))
    y = writer.bias(y, y.type);
  if (ops.contains('N'))
    y = writer.batchNorm(y,
                         {BatchNormMode(flags.getInteger("bnMode")), epsilon});
  if (ops.contains('A'))
    y = writer.activation(y, getActivation(flags, "activMode", ""));

  Task task(writer, ops.lower(), y);
  task.verdictName = task.timingName = "Forward " + ops.str() + " Fusion";
  if (ops.contains('C')) {
    setConvStats(task, "fwd-" + ops.lower(), *x, options);
  } else {
    task.statsColumns = {{"name", "fwd-" + ops.lower()}};
    task.operations = 0;
  }
  return std::vector{std::move(task)};
}

const Base fusionBase = {"CBAInfer",
                         "Fused convolution, bias, batchnorm and activation",
                         {},
                         [] { return getFlags("0"); },
                         getTasks};

const Base convActivationBase = {"CAInfer",
                                 "CBAInfer with fusion mode 5",
                                 {},
                                 [] { return getFlags("5"); },
                                 getTasks};

} // namespace ingot::harness
