//===- Report.cpp - Prints a report as text, JSON or a graph --------------===//

#include "ingot/Compiler/Report.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace ingot;

std::string Report::Function::summarize(const Launch &launch) const {
  auto kinds = map_range(
      launch.ops, [&](unsigned op) -> StringRef { return ops[op].kind; });
  return launch.ops.empty() ? "copy" : join(kinds, " + ");
}

std::vector<unsigned> Report::Function::getFoldedOps() const {
  BitVector folded(ops.size(), true);
  for (const Launch &launch : plans.back().launches)
    for (unsigned op : launch.ops)
      folded.reset(op);
  return {folded.set_bits_begin(), folded.set_bits_end()};
}

std::string ingot::toPrintableText(StringRef text) {
  std::string clean = toJSONText(text);
  std::ranges::replace_if(
      clean, [](char c) { return isASCII(c) && !isPrint(c); }, '?');
  return clean;
}

static std::string describe(const Report::Op &op) {
  return op.place.empty() ? op.kind
                          : op.kind + " at " + toPrintableText(op.place);
}

static std::string describeResources(const Report::Kernel &kernel) {
  auto counts = map_range(kernel.resources, [](const auto &resource) {
    return resource.first + " " + std::to_string(resource.second);
  });
  return join(counts, ", ");
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

static void printPlan(raw_ostream &os, const Report::Target &target,
                      const Report::Function &function,
                      const Report::Plan &plan) {
  os << "Function " << toPrintableText(function.name) << " on " << target.chip;
  if (plan.greatestProduct)
    os << ", up to " << toPrintableText(join(function.sizeNames, " * "))
       << " = " << *plan.greatestProduct;
  else if (function.plans.size() > 1)
    os << ", for larger sizes";
  size_t prepared =
      count_if(plan.launches, std::mem_fn(&Report::Launch::prepares));
  os << formatv("\n  launches: {0}\n  workspace: {1} bytes, for a peak of {2} "
                "live\n",
                plan.launches.size() - prepared, plan.workspaceBytes,
                plan.peakBytes);
  for (auto [name, size] : zip_equal(function.sizeNames, plan.sizes))
    os << "  figures at: " << toPrintableText(name) << " = " << size << "\n";

  for (auto [index, launch] : enumerate(plan.launches)) {
    const Report::Kernel &kernel = target.kernels[launch.kernel];
    auto row = [&](StringRef label, const Twine &text) {
      if (!text.str().empty())
        os << formatv("    {0,-10} {1}\n", label, text);
    };
    os << formatv("\n  {0} {1}: {2} -> {3}\n",
                  launch.prepares ? "Prepare" : "Launch",
                  launch.prepares ? index : index - prepared, kernel.name,
                  join(launch.results, ", "));
    for (unsigned op : launch.ops)
      row("op", describe(function.ops[op]));
    row("boundary", toPrintableText(launch.boundary));
    row("schedule", kernel.schedule);
    row("grid", formatv("{0:$[ x ]} workgroups of {1} threads",
                        iterator_range(launch.grid), kernel.threads));
    row("resources", describeResources(kernel));
  }
  os << "\n";
}

void Report::print(raw_ostream &os) const {
  for (const Target &target : targets) {
    for (const Function &function : target.functions) {
      for (const Plan &plan : function.plans)
        printPlan(os, target, function, plan);
      std::vector<unsigned> folded = function.getFoldedOps();
      if (folded.empty())
        continue;
      os << "  Folded into constants or index maps, or unused\n";
      for (unsigned op : folded)
        os << "    " << describe(function.ops[op]) << "\n";
      os << "\n";
    }
  }
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

namespace ingot {

// The conversions that json::Value finds by name, for each part in turn.

static json::Value toJSON(const Report::Op &op) {
  return json::Object{{"kind", op.kind}, {"place", toJSONText(op.place)}};
}

static json::Value toJSON(const Report::Kernel &kernel) {
  json::Object resources;
  for (const auto &[name, count] : kernel.resources)
    resources[name] = count;
  return json::Object{{"name", kernel.name},
                      {"schedule", kernel.schedule},
                      {"threads", kernel.threads},
                      {"resources", std::move(resources)}};
}

static json::Value toJSON(const Report::Launch &launch) {
  return json::Object{
      {"kernel", launch.kernel},    {"ops", launch.ops},
      {"grid", launch.grid},        {"boundary", toJSONText(launch.boundary)},
      {"results", launch.results},  {"inputs", launch.inputs},
      {"prepares", launch.prepares}};
}

static json::Value toJSON(const Report::Plan &plan) {
  return json::Object{{"greatest_product", plan.greatestProduct},
                      {"sizes", plan.sizes},
                      {"launches", plan.launches},
                      {"workspace_bytes", plan.workspaceBytes},
                      {"peak_bytes", plan.peakBytes}};
}

static json::Value toJSON(const Report::Function &function) {
  return json::Object{
      {"name", toJSONText(function.name)},
      {"size_names", json::Array(map_range(function.sizeNames, toJSONText))},
      {"ops", function.ops},
      {"folded_ops", function.getFoldedOps()},
      {"plans", function.plans}};
}

static json::Value toJSON(const Report::Target &target) {
  return json::Object{{"chip", target.chip},
                      {"kernels", target.kernels},
                      {"functions", target.functions}};
}

} // namespace ingot

void Report::printJSON(raw_ostream &os) const {
  os << formatv("{0:2}\n", json::Value(json::Object{{"version", 1},
                                                    {"targets", targets}}));
}

//===----------------------------------------------------------------------===//
// Graphviz
//===----------------------------------------------------------------------===//

/// Returns the lines, flush left, as a string of the DOT language.
static std::string quoteLines(ArrayRef<std::string> lines) {
  std::string quoted = "\"";
  for (const std::string &line : lines) {
    for (char c : toPrintableText(line))
      quoted += c == '&'                ? "&amp;"
                : c == '"' || c == '\\' ? std::string{'\\', c}
                                        : std::string{c};
    quoted += "\\l";
  }
  return quoted + "\"";
}

void Report::printDot(raw_ostream &os) const {
  os << "digraph ingot {\n"
        "  node [shape=box, style=rounded, fontname=Helvetica, fontsize=10];\n"
        "  edge [fontname=Helvetica, fontsize=9];\n";
  unsigned first = 0;
  for (const Target &target : targets) {
    for (const Function &function : target.functions) {
      os << formatv("  subgraph cluster{0} {{\n    label={1};\n", first,
                    quoteLines(function.name + " on " + target.chip));
      ArrayRef<Launch> launches = function.plans.back().launches;
      for (auto [index, launch] : enumerate(launches)) {
        const Kernel &kernel = target.kernels[launch.kernel];
        std::vector<std::string> lines = {kernel.name};
        for (unsigned op : launch.ops)
          lines.push_back("  " + describe(function.ops[op]));
        if (!launch.boundary.empty())
          lines.push_back("boundary: " + launch.boundary);
        os << formatv("    n{0} [label={1}, tooltip={2}{3}];\n", first + index,
                      quoteLines(lines),
                      quoteLines({kernel.schedule, describeResources(kernel)}),
                      launch.prepares ? ", style=dashed" : "");
        for (unsigned input : launch.inputs)
          os << formatv("    n{0} -> n{1} [label={2}];\n", first + input,
                        first + index, quoteLines(launches[input].results));
      }
      os << "  }\n";
      first += launches.size();
    }
  }
  os << "}\n";
}
