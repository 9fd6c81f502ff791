//===- Options.cpp - The options that describe a reorder ------------------===//

#include "Options.h"

#include "llvm/ADT/StringExtras.h"

using llvm::Error;
using llvm::Expected;

namespace ingot::harness::reorder {

constexpr size_t maxRank = 12;
constexpr int64_t maxSize = int64_t(1) << 48;

Expected<Shape> parseShape(StringRef text) {
  Shape shape;
  for (StringRef part : llvm::split(text, 'x'))
    if (int64_t &size = shape.emplace_back();
        part.getAsInteger(10, size) || size < 0 || size > maxSize)
      return badInput("expected sizes such as 2x16x3x3, each at most 2^48, but "
                      "found '{0}'",
                      text);
  if (shape.size() > maxRank)
    return badInput("'{0}' has more than {1} dimensions", text, maxRank);
  return shape;
}

/// Returns the pieces of `text`, which may be none.
static SmallVector<StringRef> getPieces(StringRef text, char separator) {
  SmallVector<StringRef> pieces;
  text.split(pieces, separator, /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  return pieces;
}

static Expected<unsigned> parseMask(StringRef text) {
  unsigned mask = 0;
  if (text.getAsInteger(10, mask))
    return badInput("'{0}' is not a mask of dimensions", text);
  return mask;
}

static Expected<float> parseFloat(StringRef text) {
  float value = 0;
  if (text.empty() || !llvm::to_float(text, value) || !std::isfinite(value))
    return badInput("'{0}' is not a finite f32 number", text);
  return value;
}

static Expected<unsigned> parsePolicy(StringRef text) {
  if (text == "common")
    return 0;
  if (text == "per_oc")
    return badInput("per_oc is ambiguous for a reorder: say per_dim_0 (the "
                    "output channels of weights) or per_dim_1 (the channels of "
                    "activations)");
  if (StringRef dims = text; dims.consume_front("per_dim_") && !dims.empty() &&
                             llvm::all_of(dims, llvm::isDigit)) {
    unsigned mask = 0;
    for (char digit : dims)
      mask |= 1u << (digit - '0');
    return mask;
  }
  if (!text.empty() && llvm::isDigit(text.front()))
    return parseMask(text);
  return badInput("the policy '{0}' is none of common, per_dim_0, per_dim_1, "
                  "per_dim_01 or a mask",
                  text);
}

/// Reads POLICY[:VALUE[*]][:TYPE], where the type can only be `type`.
static Expected<Parameter> parseParameter(StringRef text, StringRef type) {
  text.consume_back((":" + type).str());
  auto [policy, value] = text.split(':');
  Parameter parameter;
  if (Error error = parsePolicy(policy).moveInto(parameter.mask))
    return error;
  parameter.isGivenAtRunTime = value.consume_back("*");
  if (value.empty())
    return parameter;
  if (type == "f32") {
    if (Error error = parseFloat(value).moveInto(parameter.value))
      return error;
    return parameter;
  }
  int32_t integer = 0;
  if (value.getAsInteger(10, integer))
    return badInput("'{0}' is not a 32-bit integer", value);
  parameter.value = integer;
  return parameter;
}

/// Reads src:PARAMETER+dst:PARAMETER into `member` of each side.
static Error applyParameters(Problem &problem, StringRef text, StringRef type,
                             std::optional<Parameter> Problem::Side::*member) {
  while (!text.empty()) {
    // A plus may also be part of a number.
    size_t end = std::min(text.find("+src"), text.find("+dst"));
    auto [name, rest] = text.take_front(end).split(':');
    text = text.substr(end).substr(1);
    if (name != "src" && name != "dst")
      return badInput("expected src or dst, but found '{0}'", name);
    auto &parameter = (name == "src" ? problem.source : problem.result).*member;
    if (parameter)
      return badInput("{0} already has one", name);
    if (Error error = parseParameter(rest, type).moveInto(parameter))
      return error;
  }
  return Error::success();
}

static Error applyOutputScale(Problem &problem, StringRef text) {
  if (text.empty() || text.split(':').first == "none")
    return Error::success();
  Expected<Parameter> scale = parseParameter(text, "f32");
  if (!scale)
    return scale.takeError();
  scale->value = scale->value.value_or(1);
  problem.source.scale = *scale;
  return Error::success();
}

static Error applyPostOps(Problem &problem, StringRef text) {
  text = text.trim('\'');
  if (text.empty())
    return Error::success();
  auto [name, beta] = text.split(':');
  if (name != "sum")
    return badInput("the only post-op of a reorder is sum[:BETA]");
  return parseFloat(beta.empty() ? "1" : beta).moveInto(problem.beta);
}

static Error applyFlags(Problem &problem, StringRef text) {
  for (StringRef flag : getPieces(text, '+')) {
    auto [name, mask] = flag.split(':');
    // The older names say whether the weights have groups.
    if (mask.empty() && name.contains("conv_"))
      mask = name.consume_front("g") ? "3" : "1";
    bool isS8S8 = name == "s8s8_comp" || name == "conv_s8s8";
    if (!isS8S8 && name != "zp_comp" && name != "conv_zp_comp") {
      if (flag == "none")
        continue;
      return badInput("expected s8s8_comp:MASK or zp_comp:MASK");
    }
    if (Error error = parseMask(mask).moveInto(isS8S8 ? problem.s8s8Mask
                                                      : problem.zeroPointMask))
      return error;
  }
  return Error::success();
}

static Error applyType(Problem::Side &side, StringRef text) {
  for (const DataType &type : getDataTypes())
    if (type.name == text) {
      side.type = type;
      return Error::success();
    }
  auto names = llvm::map_range(getDataTypes(), [](auto &t) { return t.name; });
  return badInput("the types are {0}", llvm::join(names, ", "));
}

/// A tag has a meaning only together with a shape, so it is checked later.
static Error applyTag(Problem::Side &side, StringRef text) {
  side.tag = text;
  return Error::success();
}

static Error applyStrides(Problem &problem, StringRef text) {
  auto [source, result] = text.split(':');
  for (auto [strides, side] :
       {std::pair(source, &problem.source), std::pair(result, &problem.result)})
    if (!strides.empty())
      if (Error error = parseShape(strides).moveInto(side->strides))
        return error;
  return Error::success();
}

static Error applyTransfer(Problem &problem, StringRef text) {
  if (text == "cpu2gpu")
    problem.transfer = Transfer::HostToDevice;
  else if (text == "gpu2cpu")
    problem.transfer = Transfer::DeviceToHost;
  else if (text != "none")
    return badInput("expected none, cpu2gpu or gpu2cpu");
  return Error::success();
}

static Error checkScratchpad(Problem &, StringRef text) {
  if (text != "library" && text != "user")
    return badInput("expected library or user");
  return Error::success();
}

ArrayRef<Option> getOptions() {
  static constexpr Option options[] = {
      {"sdt", "f32", "Type of the source",
       [](Problem &p, StringRef text) { return applyType(p.source, text); }},
      {"ddt", "f32", "Type of the destination",
       [](Problem &p, StringRef text) { return applyType(p.result, text); }},
      {"stag", "abx", "Format of the source",
       [](Problem &p, StringRef text) { return applyTag(p.source, text); }},
      {"dtag", "abx", "Format of the destination",
       [](Problem &p, StringRef text) { return applyTag(p.result, text); }},
      {"strides", "", "SRC:DST, dense, in the place of the tags", applyStrides},
      {"oflag", "", "s8s8_comp:MASK+zp_comp:MASK", applyFlags},
      {"cross-engine", "none", "Or cpu2gpu, gpu2cpu", applyTransfer},
      {"attr-oscale", "", "POLICY[:SCALE[*]]", applyOutputScale},
      {"attr-scales", "", "src:POLICY[:SCALE[*]]+dst:...",
       [](Problem &p, StringRef text) {
         return applyParameters(p, text, "f32", &Problem::Side::scale);
       }},
      {"attr-zero-points", "", "src:POLICY[:POINT[*]]+dst:...",
       [](Problem &p, StringRef text) {
         return applyParameters(p, text, "s32", &Problem::Side::zeroPoint);
       }},
      {"attr-post-ops", "", "sum[:BETA]", applyPostOps},
      {"attr-scratchpad", "library", "Or user", checkScratchpad},
      {"runtime-dim-mask", "0", "Bit d makes dimension d a run-time size",
       [](Problem &p, StringRef text) {
         return parseMask(text).moveInto(p.runTimeMask);
       }}};
  return options;
}

/// Rewrites src:1_dst:per_dim_1:2, in which `common` may be left out.
static std::string translateParameters(StringRef text) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    size_t end = std::min({text.find("_src"), text.find("_dst"),
                           text.find("+src"), text.find("+dst")});
    auto [name, rest] = text.take_front(end).split(':');
    text = text.substr(end).substr(1);
    bool hasPolicy = !rest.empty() && llvm::isAlpha(rest.front());
    parts.push_back((name + (hasPolicy ? ":" : ":common:") + rest).str());
  }
  return llvm::join(parts, "+");
}

Expected<llvm::StringMap<std::string>> translateAttr(StringRef text) {
  llvm::StringMap<std::string> values = {{"attr-oscale", ""},
                                         {"attr-scales", ""},
                                         {"attr-zero-points", ""},
                                         {"attr-post-ops", ""}};
  for (StringRef entry : getPieces(text, ';')) {
    auto [key, quoted] = entry.split('=');
    StringRef value = quoted.trim('\'');
    std::string name = "attr-" + key.str();
    llvm::replace(name, '_', '-');
    if (!values.contains(name))
      return badInput("expected oscale, scales, zero_points or post_ops, but "
                      "found '{0}'",
                      key);
    values[name] = key == "scales" || key == "zero_points"
                       ? translateParameters(value)
                       : value.str();
  }
  return values;
}

} // namespace ingot::harness::reorder
