//===- Shrink.cpp - Cuts a failing program down ---------------------------===//

#include "ingot/Compiler/Compiler.h"
#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Harness/Differential.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;

namespace ingot::harness {

/// A change to one function, which makes it smaller.
using Cut = std::function<void()>;

static void addReturnCuts(func::ReturnOp op, SmallVector<Cut> &cuts) {
  for (OpOperand &result : op->getOpOperands()) {
    if (op.getNumOperands() > 1)
      cuts.push_back([&result] {
        result.getOwner()->eraseOperand(result.getOperandNumber());
      });
    Operation *producer = result.get().getDefiningOp();
    if (!producer)
      continue;
    for (Value input : producer->getOperands())
      if (input.getDefiningOp())
        cuts.push_back([&result, input] { result.set(input); });
  }
}

static void addOpCuts(Operation *op, SmallVector<Cut> &cuts) {
  for (Value result : op->getResults()) {
    if (result.use_empty())
      continue;
    cuts.push_back([result]() mutable {
      result.replaceAllUsesWith(result.getParentBlock()->addArgument(
          result.getType(), result.getLoc()));
    });
    for (Value input : op->getOperands())
      if (input.getType() == result.getType())
        cuts.push_back(
            [result, input]() mutable { result.replaceAllUsesWith(input); });
  }
  if (op->hasAttr("schedule"))
    cuts.push_back([op] { op->removeAttr("schedule"); });
}

/// Those that remove the most come first.
static SmallVector<Cut> findCuts(func::FuncOp function) {
  SmallVector<Cut> cuts;
  addReturnCuts(cast<func::ReturnOp>(function.front().back()), cuts);
  for (Operation &op : llvm::reverse(function.front().without_terminator()))
    addOpCuts(&op, cuts);
  for (unsigned index = 0; index < function.getNumArguments(); ++index)
    if (function.getArgAttr(index, IngotDialect::immutableAttrName))
      cuts.push_back([function, index]() mutable {
        function.removeArgAttr(index, IngotDialect::immutableAttrName);
      });
  return cuts;
}

/// Erases what a cut has left unused, and brings the signature up to date.
static void tidy(func::FuncOp function) {
  Block &body = function.front();
  for (Operation &op :
       llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(body))))
    if (op.use_empty())
      op.erase();

  SmallVector<DictionaryAttr> attributes;
  function.getAllArgAttrs(attributes);
  attributes.resize(body.getNumArguments());
  for (unsigned index : llvm::reverse(llvm::seq(body.getNumArguments())))
    // The names of the run-time sizes stay, since the job sets those.
    if (body.getArgument(index).use_empty() &&
        !(attributes[index] &&
          attributes[index].contains(IngotDialect::dimsAttrName))) {
      body.eraseArgument(index);
      attributes.erase(&attributes[index]);
    }
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.back().getOperandTypes()));
  function.setAllArgAttrs(attributes);
  function.removeResAttrsAttr();
}

Job shrink(Job job, llvm::function_ref<bool(const Job &)> fails) {
  Session session(llvm::nulls());
  // A cut that works is followed by the next, and the search ends after a whole
  // round of cuts that do not.
  for (size_t next = 0, numTried = 0;; ++next) {
    OwningOpRef<ModuleOp> module = session.parseString(job.source, job.name);
    if (!module)
      return job;
    func::FuncOp function = *module->getOps<func::FuncOp>().begin();
    SmallVector<Cut> cuts = findCuts(function);
    if (numTried++ >= cuts.size())
      return job;
    next %= cuts.size();
    cuts[next]();
    tidy(function);
    if (failed(verify(*module)))
      continue;
    Job smaller = job;
    smaller.source = debugString(function) + "\n";
    if (fails(smaller)) {
      job = std::move(smaller);
      numTried = 0;
      --next;
    }
  }
}

} // namespace ingot::harness
