//===- Flags.cpp - The tools' options for ONNX models ---------------------===//

#include "ingot/Import/Flags.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace ingot;

ImportFlags::ImportFlags(cl::OptionCategory &category)
    : precision("precision", cl::desc("ONNX: the type for f32 tensors"),
                cl::values(clEnumValN(Precision::Keep, "f32", "The default"),
                           clEnumValN(Precision::F16, "f16", "Half precision"),
                           clEnumValN(Precision::BF16, "bf16", "bfloat16")),
                cl::cat(category)),
      shapes("shape", cl::value_desc("input=1x3x..."),
             cl::desc("ONNX: the static shape of an input"), cl::cat(category)),
      constants("constant", cl::value_desc("input=1,2,..."),
                cl::desc("ONNX: make an input a constant with these elements"),
                cl::cat(category)) {}

/// Parses `name=list`. Names may hold any character, so the last `=` counts.
template <typename List>
static bool parseList(StringRef text, StringRef separators,
                      StringMap<List> &lists) {
  auto [name, rest] = text.rsplit('=');
  SmallVector<StringRef> words;
  SplitString(rest, words, separators);
  List &list = lists[name] = {};
  return text.contains('=') && all_of(words, [&](StringRef word) {
           if constexpr (std::is_integral_v<typename List::value_type>)
             return to_integer(word, list.emplace_back(), 10);
           else
             return to_float(word, list.emplace_back());
         });
}

Expected<ImportOptions>
ImportFlags::getOptions(ArrayRef<std::string> sizes) const {
  auto refuse = [](const Twine &usage, StringRef text) {
    return createStringError(usage + ", but got '" + text + "'");
  };
  ImportOptions options{.precision = precision};
  for (StringRef text : sizes) {
    auto [name, range] = text.rsplit('=');
    auto [min, max] = range.split("..");
    ImportOptions::Bounds &bounds = options.sizes[name];
    if (!to_integer(min, bounds.min, 10) ||
        !to_integer(range.contains("..") ? max : min, bounds.max, 10))
      return refuse("--size takes name=integer or name=least..greatest", text);
  }
  for (StringRef text : shapes)
    if (!parseList(text, "x, ", options.shapes))
      return refuse("--shape takes input=1x3x...", text);
  for (StringRef text : constants)
    if (!parseList(text, ",[] ", options.constants))
      return refuse("--constant takes input=1,2,...", text);
  return options;
}
