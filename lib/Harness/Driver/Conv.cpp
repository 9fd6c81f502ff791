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
           "Directions; only 1, forward, is supported"},
          {"b", "bias", Natural, "0", "Add a bias"},
          {"m", "mode", Unsupported, "conv", "Transposed convolution"},
          {"%", "trans_output_pad_d", Ignored, "0", "For -m trans"},
          {"Y", "trans_output_pad_h", Ignored, "0", "For -m trans"},
          {"X", "trans_output_pad_w", Ignored, "0", "For -m trans"},
          {"Z", "tensor_vect", Unsupported, "0", "Vectorised layouts"},
          {"L", "vector_length", Unsupported, "1", "Vectorised layouts"},
          {"U", "in_cast_type", Unsupported, "-1", "Cast of the input"},
          {"R", "wei_cast_type", Unsupported, "-1", "Cast of the filter"},
          {"T", "out_cast_type", Unsupported, "-1", "Cast of the output"},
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

static Expected<Task> getForwardTask(const FlagValues &flags,
                                     ElementType type) {
  ProgramWriter writer;
  Expected<ProgramWriter::Tensor> x = addInput(writer, flags, type);
  if (!x)
    return x.takeError();
  Expected<ConvOptions> options =
      getConvOptions(flags, *x, /*coversInput=*/false);
  if (!options)
    return options.takeError();
  ProgramWriter::Tensor y = writer.conv(*x, *options);
  if (flags.getInteger("bias"))
    y = writer.bias(y, type);

  Task task = {writer.finish("conv_forward", y), "Forward Convolution",
               "Forward Conv."};
  setConvStats(task, "fwd-conv", *x, *options, y);
  return task;
}

static Expected<std::vector<Task>> getTasks(const FlagValues &flags,
                                            ElementType type) {
  int64_t directions = flags.getInteger("forw");
  if (directions > 7)
    return badInput("-F/--forw must be from 0 to 7, but is {0}", directions);
  if (directions != 1)
    return badInput("-F {0} asks for gradients, which are not supported; -F 1 "
                    "runs the forward convolution",
                    directions);
  Expected<Task> task = getForwardTask(flags, type);
  if (!task)
    return task.takeError();
  return std::vector{std::move(*task)};
}

const Base convBase = {"conv", "Convolution", getFlags, getTasks};

} // namespace ingot::harness
