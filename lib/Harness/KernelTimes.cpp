//===- KernelTimes.cpp - The time of each launch of a function ------------===//
//
// Events between kernels would take longer than a small kernel does, and a
// kernel that is replayed alone finds all its data in the cache. So a GPU runs
// the first k launches for each k, and a launch's time is what it adds.
//
//===----------------------------------------------------------------------===//

#include "ingot/Harness/KernelTimes.h"

#include "ingot/Harness/Errors.h"
#include "ingot/Package/Package.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace ingot;
using namespace ingot::harness;
using namespace ingot::package;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;
namespace json = llvm::json;

constexpr int64_t timedReplays = 15;

/// Leaves only the plan that `runner` follows, and gives its function two more
/// sizes: the first launch to make, and the one after the last. Returns the
/// place of the plan among the function's variants.
static size_t addWindow(ManifestT &manifest, const Runner &runner) {
  TargetT target = *llvm::find_if(manifest.targets, [&](const TargetT &each) {
    return each.chip == runner.getDevice().getInfo().chip;
  });
  size_t index = runner.getFunction().getIndex();
  const PlanT &whole = target.plans[index];
  const PlanT &selected = selectPlan(whole, runner.getSignature().sizes);
  size_t place = &selected == &whole ? whole.variants.size()
                                     : &selected - whole.variants.data();
  PlanT plan = selected;
  plan.variants.clear();

  FunctionT function = manifest.functions[index];
  unsigned first = function.sizes.size();
  for (const char *name : {"first", "last"})
    function.sizes.push_back({{}, name, 0, int64_t(plan.launches.size())});
  for (auto [position, launch] : llvm::enumerate(plan.launches)) {
    launch.guards.emplace_back().terms = makeBinary(
        package::Op::Add, makeConstant(position),
        makeBinary(package::Op::Mul, makeSize(first), makeConstant(-1)));
    launch.guards.emplace_back().terms =
        makeBinary(package::Op::Add, makeSize(first + 1),
                   makeConstant(-int64_t(position + 1)));
  }
  target.plans = {plan};
  manifest.functions = {function};
  manifest.targets = {target};
  return place;
}

/// Loads what addWindow has left.
static Expected<Runner> loadWindowed(const Package &contents,
                                     const Runner &original) {
  std::vector<uint8_t> file;
  if (Status status = writePackage(contents, file); status.failed())
    return badInput("{0}", status.getMessage());
  auto function = harness::Function::find(llvm::toStringRef(file), "");
  if (!function)
    return function.takeError();
  Signature signature = original.getSignature();
  signature.sizes.append(2, 0);
  return Runner::create(original.getDevice(), *function, signature);
}

Expected<KernelTimes> KernelTimes::take(const Runner &runner, StringRef package,
                                        ArrayRef<HostTensor> inputs,
                                        const Report *report) {
  Package contents;
  if (Status status =
          readPackage(llvm::arrayRefFromStringRef(package), contents);
      status.failed())
    return badInput("{0}", status.getMessage());
  size_t variant = addWindow(contents.manifest, runner);
  Expected<Runner> windowed = loadWindowed(contents, runner);
  if (!windowed)
    return windowed.takeError();
  if (Error error = windowed->load(inputs))
    return error;

  KernelTimes times;
  times.device = runner.getDevice().getInfo().name;
  times.isEstimate = runner.getDevice().isSimulated();
  const TargetT &target = contents.manifest.targets.front();
  const PlanT &plan = target.plans.front();
  double elapsed = 0;
  for (auto [position, planned] : llvm::enumerate(plan.launches)) {
    // The simulator's estimate for a launch does not depend on the others.
    SmallVector<int64_t> sizes = runner.getSignature().sizes;
    sizes.append(
        {times.isEstimate ? int64_t(position) : 0, int64_t(position + 1)});
    Expected<Timing> timing =
        windowed->withSizes(sizes).benchmark(timedReplays);
    if (!timing)
      return timing.takeError();
    Launch &launch = times.launches.emplace_back();
    launch.kernel = target.kernels[planned.kernel].name;
    launch.microseconds =
        std::max(timing->microseconds - (times.isEstimate ? 0 : elapsed), 0.0);
    elapsed += launch.microseconds;
    if (!report)
      continue;

    const Report::Target &source = report->targets.front();
    const Report::Function &function =
        source.functions[runner.getFunction().getIndex()];
    const Report::Launch &reported =
        function.plans[variant]
            .launches[plan.prepareLaunches.size() + position];
    launch.ops = function.summarize(reported);
    launch.schedule = source.kernels[reported.kernel].schedule;
    if (!reported.ops.empty())
      launch.place = function.ops[reported.ops.front()].place;
  }
  return times;
}

void KernelTimes::print(llvm::raw_ostream &os) const {
  double total = 0;
  size_t nameWidth = 6;
  for (const Launch &launch : launches) {
    total += launch.microseconds;
    nameWidth = std::max(nameWidth, launch.kernel.size());
  }
  os << (isEstimate ? "Estimated time of each kernel (from the simulator's "
                      "counters, not measured on hardware)\n"
                    : "Time of each kernel (what it adds to the launches "
                      "before it)\n")
     << "  launch         us   share  "
     << llvm::left_justify("kernel", nameWidth) << "  ops\n";
  for (auto [index, launch] : llvm::enumerate(launches)) {
    os << formatv("  {0,6} {1,10:f2} {2,7:p1}  ", index, launch.microseconds,
                  total > 0 ? launch.microseconds / total : 0)
       << llvm::left_justify(toPrintableText(launch.kernel), nameWidth) << "  "
       << launch.ops;
    if (!launch.place.empty())
      os << " at " << toPrintableText(launch.place);
    os << "\n";
  }
  os << formatv("   total {0,10:f2}\n", total);
}

json::Object KernelTimes::toJSON(const Launch &launch) const {
  return json::Object{
      {"kernel", toJSONText(launch.kernel)},
      {"ops", launch.ops},
      {"place", toJSONText(launch.place)},
      {"schedule", launch.schedule},
      {isEstimate ? "estimated_time_us" : "time_us", launch.microseconds}};
}

json::Value KernelTimes::toJSON() const {
  json::Array rows;
  for (const Launch &launch : launches)
    rows.push_back(toJSON(launch));
  return rows;
}

json::Value KernelTimes::toTrace() const {
  std::string track =
      device + (isEstimate ? ": estimated, not measured on hardware" : "");
  json::Array events;
  events.push_back(
      json::Object{{"ph", "M"},
                   {"name", "process_name"},
                   {"pid", 1},
                   {"args", json::Object{{"name", toJSONText(track)}}}});
  // In whole nanoseconds, or else rounding could make neighbours overlap.
  double start = 0;
  for (const Launch &launch : launches) {
    double length = std::round(1e3 * launch.microseconds);
    events.push_back(json::Object{
        {"ph", "X"},
        {"name", launch.ops.empty() ? toJSONText(launch.kernel) : launch.ops},
        {"cat", isEstimate ? "estimate" : "kernel"},
        {"pid", 1},
        {"tid", 1},
        {"ts", start / 1e3},
        {"dur", length / 1e3},
        {"args", toJSON(launch)}});
    start += length;
  }
  return json::Object{{"traceEvents", std::move(events)},
                      {"displayTimeUnit", "ns"}};
}
