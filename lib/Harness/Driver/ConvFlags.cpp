//===- ConvFlags.cpp - The flags that describe a convolution --------------===//

#include "ConvFlags.h"

#include <algorithm>
#include <numeric>

using llvm::Expected;

namespace ingot::harness {

std::vector<Flag> getConvFlags(StringRef defaultBatch, StringRef defaultDepth) {
  using enum Flag::Kind;
  // Logs of 2D problems set the depth flags to zero.
  return {
      {"n", "batchsize", Positive, defaultBatch, "Batch"},
      {"c", "in_channels", Positive, "3", "Input channels"},
      {"k", "out_channels", Positive, "32", "Output channels"},
      {"g", "group_count", Positive, "1", "Groups"},
      {"_", "spatial_dim", Positive, "2", "Spatial dimensions: 2 or 3"},
      {"!", "in_d", Natural, defaultDepth, "Input depth"},
      {"H", "in_h", Positive, "32", "Input height"},
      {"W", "in_w", Positive, "32", "Input width"},
      {"@", "fil_d", Natural, "3", "Filter depth"},
      {"y", "fil_h", Positive, "3", "Filter height"},
      {"x", "fil_w", Positive, "3", "Filter width"},
      {"#", "conv_stride_d", Natural, "1", "Stride in depth"},
      {"u", "conv_stride_h", Positive, "1", "Stride in height"},
      {"v", "conv_stride_w", Positive, "1", "Stride in width"},
      {"$", "pad_d", Natural, "0", "Padding in depth"},
      {"p", "pad_h", Natural, "0", "Padding in height"},
      {"q", "pad_w", Natural, "0", "Padding in width"},
      {"^", "dilation_d", Natural, "1", "Dilation in depth"},
      {"l", "dilation_h", Positive, "1", "Dilation in height"},
      {"j", "dilation_w", Positive, "1", "Dilation in width"},
      {"z", "pad_mode", Text, "default", "Padding: default, same or valid"},
      {"I", "in_layout", Text, "", "Input layout, such as NCHW or NHWC"},
      {"f", "fil_layout", Text, "", "Filter layout"},
      {"O", "out_layout", Text, "", "Output layout"},
      {"r", "pad_val", Ignored, "0", "Padding value"},
      {"P", "printconv", Ignored, "1", "Print the problem"},
  };
}

StringRef getAxes(const FlagValues &flags) {
  return StringRef("dhw").take_back(flags.getInteger("spatial_dim"));
}

static Expected<std::string> getLayout(const FlagValues &flags,
                                       StringRef flag) {
  std::string usual = Layout::getCanonicalLetters(2 + getAxes(flags).size());
  StringRef layout = flags.getText(flag);
  if (layout.empty())
    return usual;
  if (!std::ranges::is_permutation(layout, usual))
    return badInput("--{0} must be a permutation of {1}, but is '{2}'", flag,
                    usual, layout);
  return layout.str();
}

Expected<Tensor> describeInput(const FlagValues &flags, ElementType type) {
  int64_t numSpatial = flags.getInteger("spatial_dim");
  if (numSpatial != 2 && numSpatial != 3)
    return badInput("--spatial_dim must be 2 or 3, but is {0}", numSpatial);
  for (StringRef flag : {"in_d", "fil_d", "conv_stride_d", "dilation_d"})
    if (numSpatial == 3 && flags.getInteger(flag) == 0)
      return badInput("--{0} must be at least 1 in a 3D problem", flag);
  Expected<std::string> layout = getLayout(flags, "in_layout");
  if (!layout)
    return layout.takeError();
  Shape extents = {flags.getInteger("batchsize"),
                   flags.getInteger("in_channels")};
  for (char axis : getAxes(flags))
    extents.push_back(flags.getInteger("in_" + llvm::Twine(axis)));
  return Tensor{"", type, *layout, extents};
}

static void applyPadMode(StringRef mode, PadRule rule, ArrayRef<int64_t> sizes,
                         llvm::MutableArrayRef<Window> windows) {
  bool isDense =
      llvm::all_of(windows, [](Window w) { return w.dilation == 1; });
  bool isPoint = llvm::all_of(windows, [](Window w) { return w.size == 1; });
  if (mode == "default" || !(isDense || isPoint))
    return;
  for (auto [window, size] : llvm::zip_equal(windows, sizes)) {
    int64_t lastStep = (size - 1) % window.stride + 1;
    int64_t total =
        mode == "same" ? std::max<int64_t>(window.size - lastStep, 0) : 0;
    window.padBefore = total / 2;
    window.padAfter =
        rule == PadRule::CoverInput ? total - total / 2 : total / 2;
  }
}

Expected<ConvOptions> getConvOptions(const FlagValues &flags, const Tensor &x,
                                     PadRule rule) {
  ConvOptions options = {flags.getInteger("out_channels"),
                         flags.getInteger("group_count")};
  if (x.extents[1] % options.groups || options.outputChannels % options.groups)
    return badInput("the {0} groups (-g) must divide the {1} input channels "
                    "(-c) and the {2} output channels (-k)",
                    options.groups, x.extents[1], options.outputChannels);
  if (llvm::Error error =
          getLayout(flags, "fil_layout").moveInto(options.filterLayout))
    return error;
  if (llvm::Error error =
          getLayout(flags, "out_layout").moveInto(options.outputLayout))
    return error;

  for (char axis : getAxes(flags)) {
    auto get = [&](StringRef name) {
      return flags.getInteger(name + llvm::Twine(axis));
    };
    options.windows.push_back({get("fil_"), get("conv_stride_"),
                               get("dilation_"), get("pad_"), get("pad_")});
  }
  StringRef mode = flags.getText("pad_mode");
  if (!llvm::is_contained({"default", "same", "valid"}, mode))
    return badInput(
        "-z/--pad_mode must be default, same or valid, but is '{0}'", mode);
  ArrayRef<int64_t> sizes = ArrayRef(x.extents).drop_front(2);
  if (rule == PadRule::AsGiven)
    return options;
  applyPadMode(mode, rule, sizes, options.windows);

  // MIOpen gives one output even if the filter overhangs the padded input.
  for (auto [window, size] : llvm::zip_equal(options.windows, sizes))
    window.padAfter =
        std::max(window.padAfter, window.getSpan() - size - window.padBefore);
  return options;
}

static double getProduct(ArrayRef<int64_t> factors) {
  return std::accumulate(factors.begin(), factors.end(), 1.0,
                         std::multiplies<>());
}

void setConvStats(Task &task, StringRef prefix, const Tensor &x,
                  const ConvOptions &options) {
  Tensor y = ProgramWriter::describeOutput(x, options);
  Shape filter = llvm::map_to_vector<5>(
      options.windows, [](const Window &window) { return window.size; });
  auto &columns = task.statsColumns;
  auto add = [&](ArrayRef<StringRef> names, ArrayRef<int64_t> values) {
    for (auto [name, value] : llvm::zip(names.take_back(values.size()), values))
      columns.emplace_back(name, std::to_string(value));
  };
  columns.emplace_back("name", llvm::formatv("{0}{1:$[x]}u{2}", prefix,
                                             llvm::iterator_range(filter),
                                             options.windows[0].stride));
  add({"n", "c"}, ArrayRef(x.extents).take_front(2));
  add({"do", "ho", "wo"}, ArrayRef(y.extents).drop_front(2));
  // MIOpen heads the 2D filter's height "x" and its width "y".
  add(filter.size() == 2 ? ArrayRef<StringRef>{"x", "y"}
                         : ArrayRef<StringRef>{"z", "y", "x"},
      filter);
  add({"k"}, options.outputChannels);

  // Each weight meets each pixel on the side where the filter does not slide.
  const Shape &pixels = options.isTransposed ? x.extents : y.extents;
  task.operations =
      2 * getProduct(ProgramWriter::describeFilter(x, options).extents) *
      getProduct(pixels) / pixels[1];
}

} // namespace ingot::harness
