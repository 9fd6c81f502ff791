//===- DescribePlan.cpp - Prints launch plans for people ------------------===//

#include "LaunchPlan.h"
#include "ingot/Target/Kernel.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace ingot;
using namespace ingot::package;

namespace {
struct FunctionPrinter {
  raw_ostream &os;
  const FunctionT &function;
  ArrayRef<mlir::FunctionOpInterface> kernels;

  std::string format(const Terms &terms) const;
  void print(ArrayRef<ExprT> exprs) const;
  void print(StringRef label, ArrayRef<TensorT> tensors) const;
  void print(StringRef label, ArrayRef<SlotT> slots) const;
  void print(StringRef label, ArrayRef<LaunchT> launches) const;
  void print(const PlanT &plan) const;
};
} // namespace

static std::string quote(StringRef name) {
  std::string text;
  raw_string_ostream os(text);
  printEscapedString(name, os);
  return '"' + text + '"';
}

std::string FunctionPrinter::format(const Terms &terms) const {
  SmallVector<std::string> stack;
  for (const TermT &term : terms) {
    if (term.op == Op::Constant) {
      stack.push_back(std::to_string(term.value));
    } else if (term.op == Op::Size) {
      stack.push_back("s" + std::to_string(term.value));
    } else if (term.op == Op::ComputeUnits) {
      stack.push_back("compute_units");
    } else {
      std::string rhs = stack.pop_back_val();
      stack.back() =
          formatv("{0}({1}, {2})", StringRef(EnumNameOp(term.op)).lower(),
                  stack.back(), rhs);
    }
  }
  return stack.back();
}

void FunctionPrinter::print(ArrayRef<ExprT> exprs) const {
  os << "[";
  interleaveComma(exprs, os, [&](const ExprT &e) { os << format(e.terms); });
  os << "]";
}

void FunctionPrinter::print(StringRef label, ArrayRef<TensorT> tensors) const {
  for (auto [index, tensor] : enumerate(tensors)) {
    os << "  " << label << " " << index << ": "
       << StringRef(EnumNameElementType(tensor.type)).lower();
    print(tensor.shape);
    if (!tensor.name.empty())
      os << " " << quote(tensor.name);
    os << (tensor.immutable ? ", immutable\n" : "\n");
  }
}

void FunctionPrinter::print(StringRef label, ArrayRef<SlotT> slots) const {
  for (auto [index, slot] : enumerate(slots))
    os << "  " << label << " " << index << ": " << format(slot.bytes)
       << " bytes at " << format(slot.offset) << "\n";
}

void FunctionPrinter::print(StringRef label, ArrayRef<LaunchT> launches) const {
  for (auto [index, launch] : enumerate(launches)) {
    mlir::FunctionOpInterface kernel = kernels[launch.kernel];
    os << "  " << label << " " << index << ": " << kernel.getName() << "(";
    interleaveComma(launch.operands, os, [&](const OperandT &operand) {
      if (operand.kind == OperandKind::Scalar)
        os << format(operand.value);
      else
        os << StringRef(EnumNameOperandKind(operand.kind)).lower() << " "
           << operand.index;
    });
    bool isPhased = !launch.phases.empty();
    os << (isPhased ? ", first, last) grid " : ") grid ");
    print(launch.grid);
    if (isPhased)
      os << " phases " << format(launch.phases);
    if (!launch.dependencies.empty())
      interleaveComma(launch.dependencies, os << " after ");
    os << "\n";
  }
}

void FunctionPrinter::print(const PlanT &plan) const {
  os << "function " << quote(function.name) << "\n";
  for (auto [index, size] : enumerate(function.sizes))
    os << formatv("  size s{0}: {1} to {2} {3}\n", index, size.min, size.max,
                  quote(size.name));
  print("argument", function.arguments);
  print("result", function.results);
  print("prepared", plan.prepared);
  print("workspace", plan.workspace);
  print("prepare", plan.prepareLaunches);
  print("launch", plan.launches);
  for (const PlanT &variant : plan.variants) {
    os << "variant of " << quote(function.name) << " up to "
       << variant.greatestProduct << "\n";
    print("workspace", variant.workspace);
    print("launch", variant.launches);
  }
}

static void printKernel(raw_ostream &os, mlir::FunctionOpInterface kernel) {
  std::optional<KernelInfo> info = getKernelInfo(kernel);
  os << "kernel " << kernel.getName() << "\n  block: [";
  interleaveComma(info->block, os);
  os << "]\n  dynamic_shared_bytes: " << info->dynamicSharedBytes << "\n";
  if (info->clusterSize > 1)
    os << "  cluster_size: " << info->clusterSize << "\n";
  for (mlir::NamedAttribute count :
       kernel->getAttrOfType<mlir::DictionaryAttr>(resourcesAttrName))
    os << "  " << count.getName().strref() << ": "
       << cast<mlir::IntegerAttr>(count.getValue()).getInt() << "\n";
}

std::string ingot::describe(const LaunchPlans &plans,
                            const ConstantPool &constants) {
  std::string text;
  raw_string_ostream os(text);
  for (mlir::FunctionOpInterface kernel : plans.kernels.getValues())
    printKernel(os, kernel);
  for (auto [index, constant] : enumerate(constants.getValues()))
    os << "constant " << index << ": " << constant.getType() << "\n";
  for (auto [function, plan] : zip_equal(plans.functions, plans.plans))
    FunctionPrinter{os, function, plans.kernels.getValues()}.print(plan);
  return text;
}
