//===- Pool.cpp - The pool base -------------------------------------------===//

#include "Base.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <algorithm>

using llvm::Expected;

namespace ingot::harness {

static std::vector<Flag> getFlags() {
  using enum Flag::Kind;
  return {
      {"W", "input", Text, "100x3x32x32,NCHW",
       "NxC[xD]xHxW[,layout or strides]"},
      {"O", "output", Text, "", "The output, which follows from the rest"},
      {"D", "dinput", Text, "", "The input's gradient, like the input"},
      {"H", "doutput", Text, "", "The output's gradient, like the output"},
      {"Z", "win_d", Positive, "3", "Window depth"},
      {"y", "win_h", Positive, "3", "Window height"},
      {"x", "win_w", Positive, "3", "Window width"},
      {"s", "pool_stride_d", Positive, "1", "Stride in depth"},
      {"v", "pool_stride_h", Positive, "1", "Stride in height"},
      {"u", "pool_stride_w", Positive, "1", "Stride in width"},
      {"o", "pad_d", Natural, "0", "Padding in depth"},
      {"p", "pad_h", Natural, "0", "Padding in height"},
      {"q", "pad_w", Natural, "0", "Padding in width"},
      {"z", "pad_mode", Text, "default", "Output size: default, same or valid"},
      {"m", "mode", Text, "max", "max, avg, or avg_in to count the padding"},
      {"F", "forw", Natural, "0", "1 forward, 2 backward, 0 both", 2},
      {"j", "in_data", Unsupported, "", "Data files; use ingot-run"},
      {"k", "out_data", Unsupported, "", "Data files; use ingot-run"},
      {"M", "index_position", Ignored, "0", "Origin of the saved indices"},
      {"I", "index_type", Ignored, "", "Type of the saved indices"},
      {"r", "pad_val", Ignored, "0", "Padding value"},
      {"P", "print", Ignored, "1", "Print the problem"},
      {"l", "dump_root", Ignored, "", "Dump the buffers"},
  };
}

/// Returns nothing unless `text` is positive numbers joined by "x".
static Shape parseList(StringRef text) {
  Shape values;
  for (StringRef word : llvm::split(text, 'x'))
    if (word.getAsInteger(10, values.emplace_back()) || values.back() < 1)
      return {};
  return values;
}

/// Returns the layout in which a dense tensor has these strides, or nothing.
static std::string findLayout(const Shape &extents, const Shape &strides) {
  std::string logical = Layout::getCanonicalLetters(extents.size());
  // A dimension of one element has no say, so the usual layouts come first.
  std::vector<std::string> layouts = {logical, "N" + logical.substr(2) + "C"};
  do {
    layouts.push_back(layouts.back());
    std::ranges::next_permutation(layouts.back());
  } while (layouts.back() != layouts[1]);
  for (const std::string &layout : layouts) {
    int64_t expected = 1;
    if (llvm::all_of(llvm::reverse(layout), [&](char letter) {
          size_t dim = logical.find(letter);
          return (extents[dim] == 1 || strides[dim] == expected) &&
                 !llvm::MulOverflow(expected, extents[dim], expected);
        }))
      return layout;
  }
  return "";
}

static Expected<Tensor> parseTensor(const FlagValues &flags, StringRef flag,
                                    ElementType type, StringRef usualLayout) {
  StringRef text = flags.getText(flag);
  auto [sizes, order] = text.split(',');
  Shape extents = parseList(sizes), strides = parseList(order);
  if ((extents.size() != 4 && extents.size() != 5) ||
      *llvm::max_element(extents) > maxFlagValue)
    return badInput("--{0} must be NxCxHxW or NxCxDxHxW, with sizes from 1 to "
                    "{1}, but is '{2}'",
                    flag, maxFlagValue, text);
  std::string logical = Layout::getCanonicalLetters(extents.size());
  std::string layout = strides.size() == extents.size()
                           ? findLayout(extents, strides)
                       : !order.empty()       ? order.str()
                       : !usualLayout.empty() ? usualLayout.str()
                                              : logical;
  if (!std::ranges::is_permutation(layout, logical))
    return badInput("--{0} must end with a permutation of {1} or the strides "
                    "of a dense tensor, but is '{2}'",
                    flag, logical, text);
  return Tensor{"", type, layout, extents};
}

static Expected<PoolOptions> getOptions(const FlagValues &flags,
                                        const Tensor &x) {
  auto mode = llvm::StringSwitch<std::optional<PoolMode>>(flags.getText("mode"))
                  .Case("max", PoolMode::Max)
                  .Case("avg", PoolMode::Average)
                  .Case("avg_in", PoolMode::AverageWithPadding)
                  .Default(std::nullopt);
  if (!mode)
    return badInput("-m/--mode must be max, avg or avg_in, but is '{0}'",
                    flags.getText("mode"));
  StringRef padMode = flags.getText("pad_mode");
  if (!llvm::is_contained({"default", "same", "valid"}, padMode))
    return badInput(
        "-z/--pad_mode must be default, same or valid, but is '{0}'", padMode);

  PoolOptions options = {*mode};
  ArrayRef<int64_t> sizes = ArrayRef(x.extents).drop_front(2);
  for (auto [axis, size] :
       llvm::zip(StringRef("dhw").take_back(sizes.size()), sizes)) {
    auto get = [&](StringRef name) {
      return flags.getInteger(name + llvm::Twine(axis));
    };
    int64_t taps = get("win_"), stride = get("pool_stride_"), pad = get("pad_");
    // The mode gives the output's size, and the trailing padding follows.
    int64_t lastStart = padMode == "same"    ? size - 1
                        : padMode == "valid" ? size - taps
                                             : size + 2 * pad - taps;
    lastStart = std::max<int64_t>(lastStart, 0) / stride * stride;
    int64_t least = lastStart + taps - size - pad, most = least + stride - 1;
    if (most < 0)
      return badInput("with --pad_{0} {1}, -z {2} leaves the end of the input "
                      "unread; pass less padding",
                      axis, pad, padMode);
    options.windows.push_back(
        {taps, stride, 1, pad, std::clamp(pad, least, most)});
  }
  return options;
}

/// Checks the tensor that `flag` describes, if it is given.
static llvm::Error checkDerived(const FlagValues &flags, StringRef flag,
                                const Tensor &derived) {
  if (flags.getText(flag).empty())
    return llvm::Error::success();
  Expected<Tensor> given =
      parseTensor(flags, flag, derived.type, derived.layout);
  if (!given)
    return given.takeError();
  if (given->extents == derived.extents &&
      given->getShape() == derived.getShape())
    return llvm::Error::success();
  return badInput("--{0} must be {1:$[x]},{2} or be left out, but is '{3}'",
                  flag, llvm::iterator_range(derived.extents), derived.layout,
                  flags.getText(flag));
}

static Expected<std::vector<Task>> getTasks(const FlagValues &flags,
                                            const Precision &precision) {
  Expected<Tensor> input = parseTensor(flags, "input", precision.type, "");
  if (!input)
    return input.takeError();
  Expected<PoolOptions> options = getOptions(flags, *input);
  if (!options)
    return options.takeError();
  Tensor output = ProgramWriter::describeOutput(*input, *options);
  for (StringRef flag : {"dinput", "output", "doutput"})
    if (llvm::Error error =
            checkDerived(flags, flag, flag == "dinput" ? *input : output))
      return error;

  std::vector<Task> tasks;
  if (flags.getInteger("forw") != 2) {
    ProgramWriter writer;
    Tensor y = writer.pool(writer.argument("x", *input), *options);
    tasks.push_back(
        Task(writer, "pool", y)
            .named("Forward Pooling", "Forward Pooling", "fwd-pool"));
  }
  if (flags.getInteger("forw") != 1) {
    ProgramWriter writer;
    Tensor x = writer.argument("x", *input), dy = writer.argument("dy", output);
    Tensor dx = writer.poolGrad(x, dy, *options);
    tasks.push_back(
        Task(writer, "pool_grad", dx)
            .named("Backward Pooling", "Backward Pooling", "bwd-pool"));
  }
  return tasks;
}

const Base poolBase = {"pool", "Pooling", {}, getFlags, getTasks};

} // namespace ingot::harness
