//===- TestProgram.h - A parsed function to evaluate ----------------------===//

#ifndef INGOT_TEST_HARNESS_TESTPROGRAM_H
#define INGOT_TEST_HARNESS_TESTPROGRAM_H

#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Harness/ProgramWriter.h"
#include "ingot/Harness/Reference.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>
#include <map>

namespace ingot::harness {

class TestProgram {
public:
  explicit TestProgram(StringRef source) {
    context.loadDialect<IngotDialect, mlir::func::FuncDialect>();
    module = mlir::parseSourceString<mlir::ModuleOp>(source, &context);
    if (!module)
      llvm::reportFatalUsageError("the test's program is invalid");
    function = llvm::cantFail(findReference(*module, ""));
  }

  std::vector<TensorSpec> getInputSpecs() {
    std::vector<TensorSpec> specs;
    for (mlir::Type type : function.getArgumentTypes()) {
      auto tensor = cast<mlir::ShapedType>(type);
      std::string element;
      llvm::raw_string_ostream(element) << tensor.getElementType();
      specs.push_back({parseElementType(element).value_or(ElementType()),
                       Shape(tensor.getShape())});
    }
    return specs;
  }

  /// Returns the first result, given the elements of each argument.
  BoundedTensor run(std::vector<std::vector<double>> values) {
    std::vector<HostTensor> inputs;
    for (auto [spec, elements] : llvm::zip_equal(getInputSpecs(), values))
      inputs.emplace_back(spec, [&](int64_t i) { return elements.at(i); });
    return llvm::cantFail(evaluate(function, inputs)).results.front();
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp function;
};

/// Evaluates programs on random data that they share by the arguments' names.
class SharedInputs {
public:
  std::vector<BoundedTensor> run(TestProgram &program) {
    std::vector<HostTensor> inputs =
        makeInputs(program.function, program.getInputSpecs(), DataKind::Random,
                   tensors.size());
    for (auto [index, input] : llvm::enumerate(inputs)) {
      auto name = program.function.getArgAttrOfType<mlir::StringAttr>(
          index, "ingot.name");
      input = tensors.try_emplace(name.str(), input).first->second;
    }
    return llvm::cantFail(evaluate(program.function, inputs)).results;
  }

  std::vector<BoundedTensor> run(const ProgramWriter &writer,
                                 ArrayRef<ProgramWriter::Tensor> results) {
    TestProgram program(writer.finish("f", results));
    return run(program);
  }

  HostTensor &operator[](const std::string &name) { return tensors.at(name); }

  /// Makes a result the input called `name`.
  void set(const std::string &name, const BoundedTensor &result) {
    tensors.insert_or_assign(
        name, HostTensor({ElementType::F32, result.getShape()},
                         [&](int64_t i) { return result[i].value; }));
  }

private:
  std::map<std::string, HostTensor> tensors;
};

} // namespace ingot::harness

#endif // INGOT_TEST_HARNESS_TESTPROGRAM_H
