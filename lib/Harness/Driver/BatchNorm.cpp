//===- BatchNorm.cpp - The bnorm base -------------------------------------===//

#include "Base.h"

using llvm::Expected;

namespace ingot::harness {

constexpr float epsilon = 1e-3f;

static std::vector<Flag> getFlags() {
  using enum Flag::Kind;
  return {
      {"n", "batchsize", Positive, "32", "Batch"},
      {"c", "in_channels", Positive, "3", "Channels"},
      {"D", "in_d", Natural, "0", "Depth, or 0 for four dimensions"},
      {"H", "in_h", Positive, "32", "Height"},
      {"W", "in_w", Positive, "32", "Width"},
      {"L", "layout", Text, "", "NCHW, NHWC, NCDHW or NDHWC"},
      {"m", "mode", Natural, "0", "0 per activation, 1 spatial", 1},
      {"F", "forw", Natural, "0", "1 training, 2 inference", 2},
      {"b", "back", Natural, "0", "1 backward, unless -F is set", 1},
      {"s", "save", Natural, "0", "Save the statistics, or use saved ones", 1},
      {"r", "run", Natural, "0", "Update or use the running statistics", 1},
      {"I", "inverse_variance", Natural, "0",
       "Inference takes the inverse deviation", 1},
      {"f", "activ_mode", Natural, "0", "Fused activation, 0 to 10; 3 is ReLU",
       10},
      {"x", "activ_alpha", Real, "1", "The activation's alpha"},
      {"y", "activ_beta", Real, "1", "The activation's beta"},
      {"z", "activ_gamma", Real, "1", "The activation's gamma"},
      {"Q", "ping_pong_buffers", Ignored, "0",
       "Separate old and new statistics"},
      {"A", "alpha", Ignored, "1", "Scale of the result"},
      {"B", "beta", Ignored, "0", "Scale of the old result"},
      {"P", "printconv", Ignored, "1", "Print the problem"},
      {"&", "tuning_policy", Ignored, "0", "Tuning policy"},
      {"~", "gpubuffer_check", Ignored, "0", "Guard the buffers"},
      {"J", "use_hip_graph", Ignored, "0", "Time with a graph"},
  };
}

static Expected<Tensor> describeInput(const FlagValues &flags,
                                      ElementType type) {
  StringRef layout = flags.getText("layout");
  if (!llvm::is_contained({"", "NCHW", "NHWC", "NCDHW", "NDHWC"}, layout))
    return badInput(
        "-L/--layout must be NCHW, NHWC, NCDHW or NDHWC, but is '{0}'", layout);
  Shape extents = {flags.getInteger("batchsize"),
                   flags.getInteger("in_channels")};
  if (int64_t depth = flags.getInteger("in_d"); depth || layout.contains('D'))
    extents.push_back(std::max<int64_t>(depth, 1));
  extents.append({flags.getInteger("in_h"), flags.getInteger("in_w")});
  std::string letters = Layout::getCanonicalLetters(extents.size());
  if (layout.ends_with("C"))
    letters = "N" + letters.substr(2) + "C";
  return Tensor{"", type, letters, extents};
}

static Expected<std::vector<Task>> getTasks(const FlagValues &flags,
                                            const Precision &precision) {
  Expected<Tensor> like = describeInput(flags, precision.type);
  if (!like)
    return like.takeError();
  // These suffixes have 16-bit parameters, and gradients in f32.
  bool isMixed = precision.suffix.ends_with("fp32");
  BatchNormOptions options = {BatchNormMode(flags.getInteger("mode")), epsilon,
                              isMixed ? precision.type : ElementType::F32};
  std::optional<ActivationOptions> activation;
  if (flags.getInteger("activ_mode"))
    activation = getActivation(flags, "activ_mode", "activ_");

  // Older logs swap -s and -r. Outside training only one of them has a meaning,
  // so either will do.
  bool saves = flags.getInteger("save"), updates = flags.getInteger("run");
  bool isInference = flags.getInteger("forw") == 2;
  bool isBackward = !flags.getInteger("forw") && flags.getInteger("back");
  bool isInverse = isInference && flags.getInteger("inverse_variance");
  bool hasStatistics =
      (isInference || isBackward) && (saves || updates || isInverse);

  ProgramWriter writer;
  Tensor x = writer.argument("x", *like);
  ProgramWriter::Tensors results;
  if (isBackward) {
    Tensor dy =
        writer.argument("dy", x.withType(isMixed ? ElementType::F32 : x.type));
    results = writer.batchNormGrad(x, dy, options, hasStatistics, activation);
  } else if (hasStatistics) {
    results = {writer.batchNorm(x, options, isInverse)};
  } else {
    results = writer.batchNormTraining(x, options, updates);
    if (!saves)
      results.erase(results.begin() + 1, results.begin() + 3);
  }
  if (activation && !isBackward)
    results.front() = writer.activation(results.front(), *activation);

  Task task = isBackward ? Task(writer, "batchnorm_grad", results)
                               .named("Backwards Prop Batch Norm",
                                      "Backwards Batch Normalization", "bnormb")
                         : Task(writer, "batchnorm", results)
                               .named("Forward Batch Norm",
                                      "Forward Batch Normalization", "bnormf");
  task.operations = 0;
  if (!hasStatistics)
    task.data.push_back(DataKind::Constant);
  if (!hasStatistics && x.type == ElementType::F32)
    task.data.push_back(DataKind::Offset);
  return std::vector{std::move(task)};
}

const Base batchNormBase = {"bnorm",
                            "Batch normalisation",
                            {"fp16fp32", "bfp16fp32"},
                            getFlags,
                            getTasks};

} // namespace ingot::harness
