//===- Npy.cpp - NumPy's .npy files ---------------------------------------===//

#include "ingot/Harness/Npy.h"

#include "ingot/Dialect/Ingot/IR/Limits.h"
#include "ingot/Harness/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

#include <bit>

using namespace ingot::harness;
using llvm::Expected;
namespace endian = llvm::support::endian;

constexpr llvm::StringLiteral magic = "\x93NUMPY";
/// All that version 1 can have, and more than plain numbers need.
constexpr size_t maxHeaderBytes = UINT16_MAX;

namespace {
/// How a file stores one element: NumPy's type string, such as "<f4".
struct Encoding {
  char kind;
  unsigned width;
  bool isBigEndian;

  double decode(const char *bytes) const;
};

struct Header {
  Encoding encoding;
  bool isColumnMajor;
  Shape shape;
};
} // namespace

double Encoding::decode(const char *bytes) const {
  uint64_t bits = 0;
  for (unsigned i = 0; i < width; ++i)
    bits = bits << 8 | uint8_t(bytes[isBigEndian ? i : width - 1 - i]);
  if (kind == 'i')
    return llvm::SignExtend64(bits, 8 * width);
  if (kind == 'u' || kind == 'b')
    return bits;
  if (kind == 'V')
    return std::bit_cast<float>(uint32_t(bits << 16));
  if (width == 2)
    return decodeHalf(bits);
  return width == 4 ? std::bit_cast<float>(uint32_t(bits))
                    : std::bit_cast<double>(bits);
}

static Expected<Encoding> parseEncoding(StringRef text) {
  // "V2" is how NumPy saves the bfloat16 of ml_dtypes and JAX.
  if (!llvm::Regex("^[<>|=](f[248]|[iu][1248]|b1|V2)$").match(text))
    return badInput("its elements have type '{0}'; expected floats of up to 64 "
                    "bits, integers or booleans",
                    text);
  return Encoding{text[1], unsigned(text[2] - '0'), text[0] == '>'};
}

/// The header is a Python dictionary with three entries.
static Expected<Header> parseHeader(StringRef text) {
  auto find = [&](StringRef key, StringRef value) -> std::optional<StringRef> {
    SmallVector<StringRef, 2> groups;
    if (llvm::Regex(("['\"]" + key + "['\"] *: *" + value).str())
            .match(text, &groups))
      return groups[1];
    return std::nullopt;
  };
  auto type = find("descr", "['\"]([^'\"]*)['\"]");
  auto order = find("fortran_order", "(True|False)");
  auto extents = find("shape", "\\(([^)]*)\\)");
  if (!type || !order || !extents)
    return badInput("its header does not describe an array of plain numbers");
  Expected<Encoding> encoding = parseEncoding(*type);
  if (!encoding)
    return encoding.takeError();

  Header header{*encoding, *order == "True", {}};
  SmallVector<StringRef> words;
  llvm::SplitString(*extents, words, ", L");
  for (StringRef word : words) {
    int64_t &extent = header.shape.emplace_back();
    if (word.getAsInteger(10, extent) || extent < 0)
      return badInput("its shape ({0}) is not a list of sizes", *extents);
  }
  if (llvm::Error error = ingot::checkShapeLimits(header.shape))
    return badInput("it {0}", llvm::toString(std::move(error)));
  return header;
}

Expected<HostTensor> ingot::harness::parseNpy(StringRef bytes,
                                              ElementType type) {
  if (!bytes.consume_front(magic) || bytes.size() < 6)
    return badInput("not a .npy file; write one with numpy.save");
  int version = uint8_t(bytes[0]);
  if (version < 1 || version > 3)
    return badInput("version {0} of the .npy format is unknown", version);
  size_t headerSize = version == 1 ? endian::read16le(bytes.data() + 2)
                                   : endian::read32le(bytes.data() + 2);
  bytes = bytes.drop_front(version == 1 ? 4 : 6);
  if (bytes.size() < headerSize)
    return badInput("the file ends inside its header");
  if (headerSize > maxHeaderBytes)
    return badInput("its header has {0} bytes, but the limit is {1}",
                    headerSize, maxHeaderBytes);
  Expected<Header> header = parseHeader(bytes.take_front(headerSize));
  if (!header)
    return header.takeError();
  bytes = bytes.drop_front(headerSize);

  const Shape &shape = header->shape;
  int64_t dataSize = header->encoding.width * getNumElements(shape);
  if (size_t(dataSize) != bytes.size())
    return badInput("its shape needs {0} bytes of data, but it has {1}",
                    dataSize, bytes.size());

  return HostTensor({type, shape}, [&](int64_t index) {
    int64_t stored = index;
    if (header->isColumnMajor) {
      stored = 0;
      for (int64_t extent : llvm::reverse(shape)) {
        stored = stored * extent + index % extent;
        index /= extent;
      }
    }
    return header->encoding.decode(bytes.data() +
                                   stored * header->encoding.width);
  });
}

Expected<HostTensor> ingot::harness::readNpy(StringRef path, ElementType type) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  Expected<HostTensor> tensor = parseNpy((*file)->getBuffer(), type);
  if (!tensor)
    return llvm::createFileError(path, tensor.takeError());
  return tensor;
}

std::string ingot::harness::encodeNpy(const HostTensor &tensor) {
  const TensorSpec &spec = tensor.getSpec();
  // f32 holds every value of the types that NumPy lacks.
  if (spec.type == ElementType::BF16 || getName(spec.type).starts_with("f8"))
    return encodeNpy(HostTensor({ElementType::F32, spec.shape},
                                [&](int64_t i) { return tensor.get(i); }));

  char kind = isInteger(spec.type) ? getName(spec.type).front() : 'f';
  std::string header = std::string("{'descr': '<") + kind +
                       std::to_string(getByteWidth(spec.type)) +
                       "', 'fortran_order': False, 'shape': (";
  for (int64_t extent : spec.shape)
    header += std::to_string(extent) + ", ";
  header += ")}";
  // The data starts at a multiple of 64 bytes.
  size_t prefixSize = magic.size() + 4;
  header.resize(llvm::alignTo(prefixSize + header.size() + 1, 64) - prefixSize,
                ' ');
  header.back() = '\n';
  std::string versionAndSize = {1, 0, char(header.size()),
                                char(header.size() >> 8)};
  return (magic + versionAndSize + header +
          llvm::toStringRef(tensor.getBytes()))
      .str();
}
