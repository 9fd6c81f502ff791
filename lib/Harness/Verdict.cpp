//===- Verdict.cpp - Verifies a function's results ------------------------===//

#include "ingot/Harness/Verdict.h"

#include "ingot/Harness/Errors.h"
#include "ingot/Harness/Reference.h"

using namespace ingot::harness;
using llvm::Error;
using llvm::Expected;

Error Verdict::verify(const Runner &runner, mlir::func::FuncOp reference,
                      ArrayRef<HostTensor> inputs, StringRef data,
                      uint64_t seed) {
  const Signature &signature = runner.getSignature();
  if (Error error =
          checkSignature(reference, signature.inputs, signature.outputs))
    return error;
  Expected<Evaluation> expected = evaluate(reference, inputs, signature.sizes);
  if (!expected)
    return expected.takeError();
  Expected<std::vector<HostTensor>> outputs = runner.run(inputs);
  if (!outputs)
    return outputs.takeError();

  std::string label = data.str() + " data";
  if (data == getName(DataKind::Integer) && !expected->hasExactSums)
    label += " (inexact sums)";
  for (auto [index, output, result] :
       llvm::enumerate(*outputs, expected->results)) {
    if (output.getSpec().shape != result.getShape())
      return llvm::make_error<DeviceError>(llvm::formatv(
          "output {0} is {1}, but the reference gives {2}", index,
          output.getSpec().str(),
          TensorSpec{output.getSpec().type, result.getShape()}.str()));
    add({label, runner.getOutputName(index), compare(output, result, seed)});
  }
  // The order of a sum cannot show in integer data.
  if (!passed() || data == getName(DataKind::Integer))
    return Error::success();
  return runner.checkRepeat(*outputs);
}

Error Verdict::verify(const Runner &runner, mlir::func::FuncOp reference,
                      ArrayRef<DataKind> kinds, uint64_t seed) {
  const Signature &signature = runner.getSignature();
  if (Error error =
          checkSignature(reference, signature.inputs, signature.outputs))
    return error;
  for (DataKind kind : kinds)
    if (Error error =
            verify(runner, reference,
                   makeInputs(reference, signature.inputs, kind, seed),
                   getName(kind), seed))
      return error;
  return Error::success();
}

bool Verdict::passed() const {
  return llvm::all_of(
      checks, [](const Check &check) { return !check.comparison.numWrong; });
}

const Verdict::Check &Verdict::getWorst() const {
  return *llvm::max_element(checks, [](const Check &a, const Check &b) {
    return std::pair(a.comparison.numWrong > 0, a.comparison.maxError) <
           std::pair(b.comparison.numWrong > 0, b.comparison.maxError);
  });
}

void Verdict::print(llvm::raw_ostream &os) const {
  for (const auto &[data, result, found] : checks) {
    os << "  " << result << ", " << data << ": ";
    if (found.numChecked < found.numElements)
      os << "in a sample of the " << found.numElements << ", ";
    if (found.numWrong)
      os << found.numWrong << " of " << found.numChecked << " elements wrong";
    else if (found.numExact == found.numChecked)
      os << "all " << found.numChecked << " elements match exactly";
    else
      os << llvm::formatv("{0} elements within bounds, max error {1:e2}, max "
                          "bound {2:e2}",
                          found.numChecked, found.maxError, found.maxBound);
    if (found.numUnwritten)
      os << ", " << found.numUnwritten << " never written";
    if (found.numUnbounded)
      os << ", " << found.numUnbounded << " unchecked for lack of a bound";
    os << "\n";
    for (const std::string &example : found.examples)
      os << "    " << example << "\n";
  }
}

llvm::json::Value Verdict::toJSON() const {
  llvm::json::Array array;
  for (const auto &[data, result, found] : checks)
    array.push_back(llvm::json::Object{{"data", toJSONText(data)},
                                       {"result", toJSONText(result)},
                                       {"elements", found.numElements},
                                       {"checked", found.numChecked},
                                       {"wrong", found.numWrong},
                                       {"unwritten", found.numUnwritten},
                                       {"exact", found.numExact},
                                       {"unbounded", found.numUnbounded},
                                       {"max_error", found.maxError},
                                       {"max_bound", found.maxBound},
                                       {"examples", found.examples}});
  return array;
}
