//===- Activation.cpp - The activ base ------------------------------------===//

#include "Base.h"

namespace ingot::harness {

ActivationOptions getActivation(const FlagValues &flags, StringRef modeFlag,
                                StringRef prefix) {
  auto get = [&](StringRef name) {
    return float(flags.getReal(prefix + name));
  };
  return {ActivationMode(flags.getInteger(modeFlag)),
          {get("alpha"), get("beta"), get("gamma")}};
}

static std::vector<Flag> getFlags() {
  using enum Flag::Kind;
  return {
      {"n", "batchsize", Positive, "100", "Batch"},
      {"c", "in_channels", Positive, "3", "Channels"},
      {"H", "in_h", Positive, "32", "Height"},
      {"W", "in_w", Positive, "32", "Width"},
      {"m", "mode", Natural, "3", "Activation, 0 to 10; 3 is ReLU", 10},
      {"A", "alpha", Real, "1", "The activation's alpha"},
      {"B", "beta", Real, "1", "The activation's beta"},
      {"G", "gamma", Real, "1", "The activation's gamma"},
      {"F", "forw", Natural, "0", "1 forward, 2 backward, 0 both", 2},
  };
}

static llvm::Expected<std::vector<Task>> getTasks(const FlagValues &flags,
                                                  const Precision &precision) {
  Tensor like = {"", precision.type, "NCHW"};
  for (StringRef flag : {"batchsize", "in_channels", "in_h", "in_w"})
    like.extents.push_back(flags.getInteger(flag));
  ActivationOptions options = getActivation(flags, "mode", "");

  std::vector<Task> tasks;
  if (flags.getInteger("forw") != 2) {
    ProgramWriter writer;
    Tensor y = writer.activation(writer.argument("x", like), options);
    tasks.push_back(
        Task(writer, "activation", y)
            .named("Forward Activation", "Forward Activation", "fwd-activ"));
  }
  if (flags.getInteger("forw") != 1) {
    ProgramWriter writer;
    Tensor x = writer.argument("x", like), dy = writer.argument("dy", like);
    Tensor dx = writer.activationGrad(x, dy, options);
    tasks.push_back(
        Task(writer, "activation_grad", dx)
            .named("Backward Activation", "Backward Activation", "bwd-activ"));
  }
  return tasks;
}

const Base activationBase = {"activ", "Activation", {}, getFlags, getTasks};

} // namespace ingot::harness
