//===- Safetensors.cpp - Reads the values of external constants -----------===//
//
// A safetensors file is a 64-bit length, a JSON object of that length which
// describes each tensor, and the tensors' little-endian data.
//
//===----------------------------------------------------------------------===//

#include "ingot/Dialect/Ingot/IR/Safetensors.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Support/Text.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace ingot;
using llvm::createStringError;
using llvm::Expected;
namespace json = llvm::json;

namespace {

class SafetensorsFile {
public:
  static Expected<SafetensorsFile> open(StringRef path);

  /// Returns the tensor called `key`, which must have `type`.
  Expected<DenseElementsAttr> read(StringRef key, RankedTensorType type) const;

private:
  std::unique_ptr<llvm::MemoryBuffer> buffer;
  json::Object header;
  StringRef data;
};

} // namespace

Expected<SafetensorsFile> SafetensorsFile::open(StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer)
    return llvm::errorCodeToError(buffer.getError());

  StringRef bytes = (*buffer)->getBuffer();
  StringRef rest = bytes.substr(sizeof(uint64_t));
  if (rest.empty() ||
      llvm::support::endian::read64le(bytes.data()) > rest.size())
    return createStringError("the file is truncated or is not safetensors");
  StringRef text =
      rest.take_front(llvm::support::endian::read64le(bytes.data()));
  Expected<json::Value> header = parseJSON(text);
  if (!header)
    return createStringError("the header is not JSON: " +
                             toString(header.takeError()));
  if (!header->getAsObject())
    return createStringError("the header is not a JSON object");

  SafetensorsFile file;
  file.buffer = std::move(*buffer);
  file.header = std::move(*header->getAsObject());
  file.data = rest.drop_front(text.size());
  return file;
}

/// Returns the format's name for an element type, such as "U8" or "F8_E5M2".
static std::string getTypeName(Type element) {
  if (element.isUnsignedInteger())
    return "U" + std::to_string(element.getIntOrFloatBitWidth());
  if (isa<Float8E4M3FNType>(element))
    return "F8_E4M3";
  std::string name = StringRef(llvm::to_string(element)).upper();
  return element.isFloat(8) ? name.insert(2, "_") : name;
}

Expected<DenseElementsAttr> SafetensorsFile::read(StringRef key,
                                                  RankedTensorType type) const {
  const json::Value *entry = header.get(key);
  if (!entry)
    return createStringError("the file has no such tensor");
  std::string dtype;
  std::vector<int64_t> shape;
  std::vector<uint64_t> offsets;
  json::Path::Root root("its header entry");
  json::ObjectMapper mapper(*entry, root);
  if (!mapper || !mapper.map("dtype", dtype) || !mapper.map("shape", shape) ||
      !mapper.map("data_offsets", offsets))
    return root.getError();

  std::string expected = getTypeName(type.getElementType());
  if (dtype != expected || ArrayRef(shape) != type.getShape())
    return createStringError("it is " + dtype + " " + formatShape(shape) +
                             ", expected " + expected + " " +
                             formatShape(type.getShape()));
  uint64_t size = type.getNumElements() * type.getElementTypeBitWidth() / 8;
  if (offsets.size() != 2 || offsets[0] > offsets[1] ||
      offsets[1] - offsets[0] != size)
    return createStringError("its offsets do not span " + Twine(size) +
                             " bytes");
  if (offsets[1] > data.size())
    return createStringError("the file ends before its data does");
  return DenseElementsAttr::getFromRawBuffer(
      type, ArrayRef(data.data() + offsets[0], size));
}

static std::string resolvePath(ExternalConstantOp op) {
  auto source = op.getLoc()->findInstanceOf<FileLineColLoc>();
  if (!source || llvm::sys::path::is_absolute(op.getFile()))
    return op.getFile().str();
  SmallString<128> path = llvm::sys::path::parent_path(source.getFilename());
  llvm::sys::path::append(path, op.getFile());
  return path.str().str();
}

LogicalResult ingot::loadExternalConstants(Operation *root) {
  llvm::StringMap<SafetensorsFile> files;
  auto read = [&](ExternalConstantOp op,
                  StringRef path) -> Expected<DenseElementsAttr> {
    if (!files.contains(path))
      if (llvm::Error error = SafetensorsFile::open(path).moveInto(files[path]))
        return error;
    return files[path].read(op.getKey(), cast<RankedTensorType>(op.getType()));
  };

  WalkResult result = root->walk([&](ExternalConstantOp op) -> WalkResult {
    std::string path = resolvePath(op);
    Expected<DenseElementsAttr> value = read(op, path);
    if (!value)
      return op.emitError("cannot read \"")
             << op.getKey() << "\" from '" << path
             << "': " << toString(value.takeError());
    IRRewriter rewriter(op);
    rewriter.replaceOpWithNewOp<ConstantOp>(op, *value);
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
