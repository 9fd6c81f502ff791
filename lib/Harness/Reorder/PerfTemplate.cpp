//===- PerfTemplate.cpp - benchdnn's lines of timings ---------------------===//

#include "PerfTemplate.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Format.h"

namespace ingot::harness::reorder {

StringRef expandPerfTemplate(StringRef text) {
  return llvm::StringSwitch<StringRef>(text)
      .Case("def", "perf,%engine%,%impl%,%name%,%prb%,%Gops%,%-time%,"
                   "%-Gflops%,%0time%,%0Gflops%")
      .Case("csv", "perf,%engine%,%impl%,%name%,%sdt%,%ddt%,%stag%,%dtag%,"
                   "%flags%,%attr%,%DESC%,%Gops%,%-time%,%-Gflops%,%0time%,"
                   "%0Gflops%")
      .Default(text);
}

using Field = std::optional<std::string>;

static Field getText(StringRef field, const Request &request,
                     const Measurement &measurement) {
  const Problem &problem = request.problem;
  return llvm::StringSwitch<Field>(field)
      .Case("driver", "reorder")
      .Case("engine", measurement.device.str())
      .Case("impl", measurement.timing.isEstimate ? "ingot-estimate" : "ingot")
      .Case("name", request.name)
      .Case("prb", request.getReproducer())
      .Cases({"desc", "DESC"}, request.descriptor)
      .Case("sdt", problem.source.type.name.str())
      .Case("ddt", problem.result.type.name.str())
      .Case("stag", problem.source.tag)
      .Case("dtag", problem.result.tag)
      .Case("flags",
            StringRef(request.formatOptions("oflag")).split('=').second.str())
      .Case("attr", request.formatOptions("attr-"))
      .Default(std::nullopt);
}

/// Reads a choice of time, a unit and a quantity, as in -Gbw.
static Field getNumber(StringRef field, const Request &request,
                       const Measurement &measurement) {
  const Timing &timing = measurement.timing;
  double microseconds = timing.fastest;
  if (field.consume_front("0"))
    microseconds = timing.microseconds;
  else if (field.consume_front("+"))
    microseconds = timing.slowest;
  else
    field.consume_front("-");
  double unit = 1;
  for (auto [prefix, size] : {std::pair("K", 1e3), {"M", 1e6}, {"G", 1e9}})
    if (field.consume_front(prefix))
      unit = size;

  // Ingot does not measure these; an empty field keeps the columns in place.
  if (llvm::is_contained({"clocks", "ctime", "freq"}, field))
    return "";
  double elements = getNumElements(request.problem.shape);
  double bytes = measurement.inputBytes + measurement.outputBytes;
  auto value = llvm::StringSwitch<std::optional<double>>(field)
                   .Case("time", microseconds / 1e3)
                   .Case("ops", elements)
                   .Case("flops", elements * 1e6 / microseconds)
                   .Case("bw", bytes * 1e6 / microseconds)
                   .Case("ibytes", measurement.inputBytes)
                   .Case("obytes", measurement.outputBytes)
                   .Case("iobytes", bytes)
                   .Default(std::nullopt);
  if (!value)
    return std::nullopt;
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%g", *value / unit);
  return text;
}

llvm::Expected<std::string> formatPerfLine(StringRef text,
                                           const Request &request,
                                           const Measurement &measurement) {
  std::string line;
  while (text.count('%') >= 2) {
    auto [literal, rest] = text.split('%');
    StringRef field;
    std::tie(field, text) = rest.split('%');
    Field value = getText(field, request, measurement);
    if (!value)
      value = getNumber(field, request, measurement);
    if (!value)
      return badInput("a reorder has no field %{0}%", field);
    line += literal.str() + *value;
  }
  return line + text.str();
}

} // namespace ingot::harness::reorder
