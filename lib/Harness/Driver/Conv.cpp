//===- Conv.cpp - The conv base -------------------------------------------===//

#include "ConvFlags.h"

using llvm::Expected;

namespace ingot::harness {

static std::vector<Flag> getFlags() {
  using enum Flag::Kind;
  std::vector<Flag> flags = getConvFlags("100", "32");
  flags.insert(
      flags.end(),
      {
          {"F", "forw", Natural, "0",
           "Sum of 1 forward, 2 data and 4 weight gradient; 0 is all", 7},
          {"b", "bias", Natural, "0", "Add a bias, and find its gradient"},
          {"m", "mode", Text, "conv", "conv, or trans for transposed"},
          {"%", "trans_output_pad_d", Natural, "0",
           "Extra output depth for trans"},
          {"Y", "trans_output_pad_h", Natural, "0",
           "Extra output height for trans"},
          {"X", "trans_output_pad_w", Natural, "0",
           "Extra output width for trans"},
          {"Z", "tensor_vect", Natural, "0", "Store the channels in blocks", 1},
          {"L", "vector_length", Positive, "1", "Channels in a block", 64},
          {"U", "in_cast_type", Text, "-1",
           "Read the input as fp32, fp16, bf16, fp8 or bf8"},
          {"R", "wei_cast_type", Text, "-1", "Likewise for the filter"},
          {"T", "out_cast_type", Text, "-1",
           "Likewise for the output's gradient"},
          {"d", "in_data", Unsupported, "", "Data files; use ingot-run"},
          {"e", "weights", Unsupported, "", "Data files; use ingot-run"},
          {"a", "in_bias", Unsupported, "", "Data files; use ingot-run"},
          {"D", "dout_data", Unsupported, "", "Data files; use ingot-run"},
          {"M", "math_type", Ignored, "1", "Permit TF32"},
          {"S", "solution", Ignored, "-1", "Solver"},
          {"s", "search", Ignored, "0", "Search for a solver"},
          {"o", "dump_output", Ignored, "0", "Dump the buffers"},
          {"C", "verification_cache", Ignored, "", "Cache of references"},
          {"G", "gpualloc", Ignored, "0", "Allocate on the GPU only"},
          {"N", "init_output_nan", Ignored, "0", "Poison the output"},
          {"&", "tuning_policy", Ignored, "0", "Tuning policy"},
          {"~", "gpubuffer_check", Ignored, "0", "Guard the buffers"},
          {"J", "use_hip_graph", Ignored, "0", "Time with a graph"},
      });
  return flags;
}

static llvm::Error readCasts(const FlagValues &flags,
                             const Precision &precision, ConvOptions &options) {
  for (auto [flag, cast] : {std::pair("in_cast_type", &options.inputCast),
                            std::pair("wei_cast_type", &options.filterCast),
                            std::pair("out_cast_type", &options.outputCast)}) {
    StringRef name = flags.getText(flag);
    if (name == "-1")
      continue;
    if (!llvm::is_contained({"fp32", "fp16", "bf16", "fp8", "bf8"}, name))
      return badInput(
          "--{0} must be fp32, fp16, bf16, fp8 or bf8, but is '{1}'", flag,
          name);
    if (isInteger(precision.type))
      return badInput("--{0} does not apply to integers", flag);
    *cast = precision.lookup(name);
  }
  return llvm::Error::success();
}

static llvm::Error transpose(const FlagValues &flags, const Tensor &x,
                             ConvOptions &options) {
  options.isTransposed = true;
  for (auto [axis, window] : llvm::zip(getAxes(flags), options.windows)) {
    int64_t extra = flags.getInteger("trans_output_pad_" + llvm::Twine(axis));
    if (extra >= window.stride)
      return badInput("--trans_output_pad_{0} must be less than the stride of "
                      "{1}, but is {2}",
                      axis, window.stride, extra);
    options.outputPadding.push_back(extra);
  }
  // MIOpen gives one output even if the padding leaves none.
  Tensor y = ProgramWriter::describeOutput(x, options);
  for (auto [window, size] :
       llvm::zip(options.windows, llvm::drop_begin(y.extents, 2))) {
    if (size >= 1)
      continue;
    window.padAfter -= 1 - size;
    if (window.padAfter < 0)
      return badInput("a padding of {0} removes the whole output of the "
                      "transposed convolution",
                      window.padBefore);
  }
  return llvm::Error::success();
}

static Expected<ConvOptions> getOptions(const FlagValues &flags,
                                        const Precision &precision,
                                        const Tensor &x) {
  StringRef mode = flags.getText("mode");
  if (mode != "conv" && mode != "trans")
    return badInput("-m/--mode must be conv or trans, but is '{0}'", mode);
  Expected<ConvOptions> options = getConvOptions(
      flags, x, mode == "conv" ? PadRule::Symmetric : PadRule::AsGiven);
  if (!options)
    return options;
  if (llvm::Error error = readCasts(flags, precision, *options))
    return error;
  if (mode == "trans")
    if (llvm::Error error = transpose(flags, x, *options))
      return error;
  return options;
}

namespace {
/// Writes the task of each direction.
struct Directions {
  Task forward(bool hasBias) const {
    ProgramWriter writer;
    Tensor y = writer.conv(writer.argument("x", x), options);
    if (hasBias)
      y = writer.bias(y, y.type);
    return finish(writer, y, "conv_forward", "Forward Convolution",
                  "Forward Conv.", "fwd-conv");
  }

  Task data() const {
    ProgramWriter writer;
    Tensor dx = writer.convDataGrad(x, addGradient(writer), options);
    return finish(writer, dx, "conv_data_grad", "Backward Convolution Data",
                  "Backward Data Conv.", "bwdd-conv");
  }

  Task weights() const {
    ProgramWriter writer;
    Tensor input = writer.argument("x", x);
    Tensor dw = writer.convWeightGrad(input, addGradient(writer), options);
    return finish(writer, dw, "conv_weight_grad",
                  "Backward Convolution Weights", "Backward Weights Conv.",
                  "bwdw-conv");
  }

  Task bias() const {
    ProgramWriter writer;
    Tensor db = writer.biasGrad(addGradient(writer), x.type);
    Task task(writer, "bias_grad", db);
    task.verdictName = "Backward Convolution Bias";
    task.timingName = "Backward Bias Conv.";
    task.statsColumns = {{"name", "bwdb-conv"}};
    return task;
  }

  Tensor addGradient(ProgramWriter &writer) const {
    return writer.argument("dy", ProgramWriter::describeOutput(x, options));
  }

  Task finish(ProgramWriter &writer, const Tensor &result, StringRef function,
              StringRef verdict, StringRef timing, StringRef stats) const {
    Tensor stored = writer.reblock(result, x.vectorLength);
    Task task(writer, function, stored);
    task.verdictName = verdict;
    task.timingName = timing;
    setConvStats(task, stats, x, options);
    return task;
  }

  Tensor x;
  ConvOptions options;
};
} // namespace

static Expected<std::vector<Task>> getTasks(const FlagValues &flags,
                                            const Precision &precision) {
  Directions conv;
  if (llvm::Error error = describeInput(flags, precision.type).moveInto(conv.x))
    return error;
  if (flags.getInteger("tensor_vect"))
    conv.x.vectorLength = flags.getInteger("vector_length");
  if (llvm::Error error =
          getOptions(flags, precision, conv.x).moveInto(conv.options))
    return error;

  // MIOpen has no gradients in integers, so they run only when asked for.
  bool hasBias = flags.getInteger("bias"), isExact = isInteger(precision.type);
  int64_t wanted = flags.getInteger("forw");
  if (wanted == 0)
    wanted = isExact ? 1 : 7;
  std::vector<Task> tasks;
  if (wanted & 1)
    tasks.push_back(conv.forward(hasBias));
  if (wanted & 2)
    tasks.push_back(conv.data());
  if (wanted & 4)
    tasks.push_back(conv.weights());
  if (wanted & 6 && hasBias) {
    if (isExact)
      return badInput(
          "a bias of integers has no gradient; leave out -b, or pass -F 1");
    tasks.push_back(conv.bias());
  }
  return tasks;
}

const Base convBase = {
    "conv", "Convolution", {"int8", "fp8", "bfp8"}, getFlags, getTasks};

} // namespace ingot::harness
