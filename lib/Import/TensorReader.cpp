//===- TensorReader.cpp - Reads the tensors in a model --------------------===//

#include "TensorReader.h"

#include "ingot/Dialect/Ingot/IR/Limits.h"
#include "mlir/IR/Builders.h"
#include "onnx.pb.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using llvm::Expected;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace ingot::importer {

template <typename... Args>
static llvm::Error invalid(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

Expected<Type> getElementType(int64_t code, MLIRContext *context) {
  Builder b(context);
  auto getUnsigned = [&](unsigned bits) {
    return b.getIntegerType(bits, /*isSigned=*/false);
  };
  // By number, since the schema that we build with predates those above 16.
  const std::pair<StringRef, Type> types[] = {
      {"UNDEFINED", {}},
      {"FLOAT", b.getF32Type()},
      {"UINT8", getUnsigned(8)},
      {"INT8", b.getI8Type()},
      {"UINT16", getUnsigned(16)},
      {"INT16", b.getI16Type()},
      {"INT32", b.getI32Type()},
      {"INT64", b.getI64Type()},
      {"STRING", {}},
      {"BOOL", b.getI1Type()},
      {"FLOAT16", b.getF16Type()},
      {"DOUBLE", b.getF64Type()},
      {"UINT32", getUnsigned(32)},
      {"UINT64", getUnsigned(64)},
      {"COMPLEX64", {}},
      {"COMPLEX128", {}},
      {"BFLOAT16", b.getBF16Type()},
      {"FLOAT8E4M3FN", b.getType<Float8E4M3FNType>()},
      {"FLOAT8E4M3FNUZ", b.getType<Float8E4M3FNUZType>()},
      {"FLOAT8E5M2", b.getType<Float8E5M2Type>()},
      {"FLOAT8E5M2FNUZ", b.getType<Float8E5M2FNUZType>()},
      {"UINT4", getUnsigned(4)},
      {"INT4", b.getI4Type()},
      {"FLOAT4E2M1", {}},
      {"FLOAT8E8M0", {}},
      {"UINT2", getUnsigned(2)},
      {"INT2", b.getI2Type()}};
  if (code < 0 || code >= std::ssize(types))
    return invalid("element type {0} is not supported", code);
  if (!types[code].second)
    return invalid("element type {0} is not supported", types[code].first);
  return types[code].second;
}

Type getBufferType(Type element) {
  if (element.getIntOrFloatBitWidth() >= 8)
    return element;
  return IntegerType::get(element.getContext(), 8,
                          element.isInteger(1) || element.isUnsignedInteger()
                              ? IntegerType::Unsigned
                              : IntegerType::Signless);
}

std::vector<std::string> TensorReader::getDataFiles() const {
  std::vector<std::string> paths;
  for (StringRef location : files.keys()) {
    SmallString<128> file(path::parent_path(modelPath));
    path::append(file, location);
    paths.emplace_back(file);
  }
  return paths;
}

/// Returns whether `file`, whose links have been followed, belongs to a model.
static bool liesWithModel(StringRef file, StringRef modelPath) {
  SmallString<128> folder(path::parent_path(modelPath)), real;
  path::append(folder, ".");
  if (!fs::real_path(folder, real) &&
      std::mismatch(path::begin(real), path::end(real), path::begin(file),
                    path::end(file))
              .first == path::end(real))
    return true;
  // In Hugging Face's cache both are links into one folder of blobs.
  return !fs::real_path(modelPath, real) &&
         path::parent_path(real) == path::parent_path(file);
}

static Expected<std::unique_ptr<llvm::MemoryBuffer>>
openDataFile(StringRef modelPath, StringRef location) {
  auto leaves = [&] {
    return invalid("its data file {0} is outside the model's folder",
                   quote(location));
  };
  auto cannotRead = [&](std::error_code error) {
    return invalid("cannot read its data file {0}: {1}", quote(location),
                   error.message());
  };
  SmallString<128> plain(location), named(path::parent_path(modelPath)), real;
  path::remove_dots(plain, /*remove_dot_dot=*/true);
  if (path::is_absolute(plain) || *path::begin(plain) == ".." ||
      location.contains('\0'))
    return leaves();
  path::append(named, location);
  if (std::error_code error = fs::real_path(named, real))
    return cannotRead(error);
  if (!liesWithModel(real, modelPath))
    return leaves();
  if (!fs::is_regular_file(real))
    return invalid("its data file {0} is not a file", quote(location));
  auto file = llvm::MemoryBuffer::getFile(real, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return cannotRead(file.getError());
  return std::move(*file);
}

Expected<StringRef> TensorReader::readExternal(const onnx::TensorProto &proto,
                                               size_t size) {
  StringRef location;
  uint64_t offset = 0, length = size;
  for (const onnx::StringStringEntryProto &entry : proto.external_data()) {
    StringRef key = entry.key(), value = entry.value();
    if (key == "location")
      location = value;
    else if ((key == "offset" || key == "length") &&
             value.getAsInteger(10, key == "offset" ? offset : length))
      return invalid("its {0} is {1}, expected a number", key, quote(value));
  }

  std::unique_ptr<llvm::MemoryBuffer> &file = files[location];
  if (!file)
    if (llvm::Error error = openDataFile(modelPath, location).moveInto(file))
      return error;
  if (offset > file->getBufferSize() || length > file->getBufferSize() - offset)
    return invalid("its {0} bytes at offset {1} are beyond the end of {2}",
                   length, offset, quote(location));
  return file->getBuffer().substr(offset, length);
}

/// Returns the bytes that `raw_data` would have. The typed fields hold a small
/// element, or a byte of packed ones, in the low bits of each entry.
static std::string joinFields(const onnx::TensorProto &proto, size_t width) {
  std::string bytes;
  auto append = [&](const auto &field) {
    for (auto entry : field)
      bytes.append(reinterpret_cast<const char *>(&entry),
                   std::min(width, sizeof(entry)));
  };
  append(proto.float_data());
  append(proto.double_data());
  append(proto.int32_data());
  append(proto.int64_data());
  append(proto.uint64_data());
  return bytes;
}

static APInt loadBits(StringRef bytes, int64_t index, unsigned bits) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data() + index * bits / 8,
              llvm::divideCeil(bits, 8));
  return {bits, word >> (index * bits % 8), /*isSigned=*/false,
          /*implicitTrunc=*/true};
}

static int64_t extend(const APInt &bits, Type element) {
  return element.isUnsignedInteger() ? int64_t(bits.getZExtValue())
                                     : bits.getSExtValue();
}

Expected<Tensor> TensorReader::readBytes(const onnx::TensorProto &proto) {
  Tensor tensor;
  if (llvm::Error error =
          getElementType(proto.data_type(), context).moveInto(tensor.element))
    return error;
  ArrayRef<int64_t> dims(proto.dims().data(), proto.dims_size());
  if (llvm::any_of(dims, [](int64_t size) { return size < 0; }))
    return invalid("its shape is negative");
  if (llvm::Error error = checkShapeLimits(dims))
    return invalid("it {0}", toString(std::move(error)));
  tensor.shape = getAffineConstantExprs(dims, context);
  int64_t count = llvm::product_of(dims);

  unsigned bits = tensor.element.getIntOrFloatBitWidth();
  bits = bits == 1 ? 8 : bits;
  size_t size = llvm::divideCeil(count * bits, 8);
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    if (llvm::Error error = readExternal(proto, size).moveInto(tensor.bytes))
      return error;
  } else if (proto.has_raw_data()) {
    tensor.bytes = proto.raw_data();
  } else {
    tensor.bytes =
        unpacked.emplace_back(joinFields(proto, llvm::divideCeil(bits, 8)));
  }
  if (tensor.bytes.size() != size)
    return invalid("its shape needs {0} bytes of data, but it has {1}", size,
                   tensor.bytes.size());

  if (bits < 8) {
    std::string &bytes = unpacked.emplace_back(count, '\0');
    for (auto [index, byte] : llvm::enumerate(bytes))
      byte = char(extend(loadBits(tensor.bytes, index, bits), tensor.element));
    tensor.bytes = bytes;
  }
  return tensor;
}

Expected<Tensor> TensorReader::read(const onnx::TensorProto &proto) {
  Expected<Tensor> tensor = readBytes(proto);
  std::optional<int64_t> count =
      tensor ? countIfSmall(tensor->shape) : std::nullopt;
  if (!count)
    return tensor;
  Type stored = getBufferType(tensor->element);
  for (int64_t index : llvm::seq(*count)) {
    APInt bits = loadBits(tensor->bytes, index, stored.getIntOrFloatBitWidth());
    if (auto type = dyn_cast<FloatType>(stored))
      tensor->known.push_back(Scalar::get(
          APFloat(type.getFloatSemantics(), bits).convertToDouble(), type));
    else
      tensor->known.push_back(
          {getAffineConstantExpr(extend(bits, stored), context)});
  }
  tensor->bytes = {};
  return tensor;
}

} // namespace ingot::importer

Expected<ingot::OnnxTensor> ingot::parseOnnxTensor(StringRef bytes,
                                                   MLIRContext *context) {
  using namespace importer;
  onnx::TensorProto proto;
  if (bytes.size() > INT_MAX ||
      !proto.ParseFromArray(bytes.data(), int(bytes.size())) ||
      proto.data_location() == onnx::TensorProto::EXTERNAL)
    return invalid("not an ONNX tensor that holds its data");
  TensorReader reader(context, "");
  Expected<Tensor> tensor = reader.readBytes(proto);
  if (!tensor)
    return tensor.takeError();
  return OnnxTensor{RankedTensorType::get(llvm::to_vector(proto.dims()),
                                          getBufferType(tensor->element)),
                    tensor->bytes.str()};
}
