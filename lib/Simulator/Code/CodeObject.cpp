//===- CodeObject.cpp - Reading an HSACO ----------------------------------===//

#include "Code/CodeObject.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/BinaryFormat/AMDGPUMetadataVerifier.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace ingot::sim;
using namespace llvm;

unsigned Kernel::getVectorRegisters() const {
  return 8 *
         (1 + AMDHSA_BITS_GET(
                  descriptor.compute_pgm_rsrc1,
                  amdhsa::COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT));
}

unsigned Kernel::getAccumulationOffset() const {
  return 4 *
         (1 + AMDHSA_BITS_GET(descriptor.compute_pgm_rsrc3,
                              amdhsa::COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET));
}

namespace {
class Reader {
public:
  Reader(const object::ELF64LEObjectFile &file, CodeObject &result)
      : file(file), elf(file.getELFFile()), result(result) {}

  Error read(const ChipModel &chip);

private:
  Error checkTarget(const ChipModel &chip);
  Error readSegment(const object::ELF64LE::Phdr &segment);
  Error readSymbols();
  Error readRelocations();
  Error readKernel(msgpack::MapDocNode &fields);

  bool isInImage(ImageRange range) const {
    return range.offset <= result.image.size() &&
           range.size <= result.image.size() - range.offset;
  }

  const object::ELF64LEObjectFile &file;
  const object::ELF64LEFile &elf;
  CodeObject &result;
  msgpack::Document metadata;
  StringMap<ImageRange> variables;
  std::map<uint64_t, ImageRange> functions;
};
} // namespace

Error Reader::checkTarget(const ChipModel &chip) {
  const auto &header = elf.getHeader();
  if (header.e_machine != ELF::EM_AMDGPU || header.e_type != ELF::ET_DYN ||
      header.e_ident[ELF::EI_OSABI] != ELF::ELFOSABI_AMDGPU_HSA)
    return createStringError("it is not a linked AMD HSA code object");
  uint8_t version = header.e_ident[ELF::EI_ABIVERSION];
  if (version < ELF::ELFABIVERSION_AMDGPU_HSA_V4 ||
      version > ELF::ELFABIVERSION_AMDGPU_HSA_V6)
    return createStringError("its version is not 4, 5 or 6");

  bool wantsOtherFeatures =
      (header.e_flags & ELF::EF_AMDGPU_FEATURE_XNACK_V4) ==
          ELF::EF_AMDGPU_FEATURE_XNACK_ON_V4 ||
      (header.e_flags & ELF::EF_AMDGPU_FEATURE_SRAMECC_V4) ==
          ELF::EF_AMDGPU_FEATURE_SRAMECC_OFF_V4;
  if ((header.e_flags & ELF::EF_AMDGPU_MACH) != chip.elfMachine ||
      wantsOtherFeatures)
    return createStringError(make_error_code(std::errc::not_supported),
                             "it was not built for " + chip.getTargetId());
  return Error::success();
}

/// msgpack::Document aborts on a map whose key is itself a map or an array.
static bool hasOnlyStringKeys(StringRef blob) {
  msgpack::Reader reader(blob);
  // For each open container: whether it is a map, and the objects still due.
  SmallVector<std::pair<bool, size_t>> open = {{false, 1}};
  while (!open.empty()) {
    auto [isMap, remaining] = open.pop_back_val();
    if (remaining == 0)
      continue;
    open.emplace_back(isMap, remaining - 1);
    msgpack::Object object;
    if (!expectedToOptional(reader.read(object)).value_or(false) ||
        (isMap && remaining % 2 == 0 && object.Kind != msgpack::Type::String))
      return false;
    if (object.Kind == msgpack::Type::Map)
      open.emplace_back(true, 2 * object.Length);
    else if (object.Kind == msgpack::Type::Array)
      open.emplace_back(false, object.Length);
  }
  return true;
}

Error Reader::readSegment(const object::ELF64LE::Phdr &segment) {
  constexpr uint64_t maxImageBytes = 1 << 28;
  Expected<ArrayRef<uint8_t>> contents = elf.getSegmentContents(segment);
  if (!contents)
    return contents.takeError();
  if (segment.p_type == ELF::PT_LOAD) {
    uint64_t end = SaturatingAdd<uint64_t>(segment.p_vaddr, segment.p_memsz);
    if (end > maxImageBytes || contents->size() > segment.p_memsz)
      return createStringError("a segment is too large");
    result.image.resize(std::max(result.image.size(), end));
    copy(*contents, result.image.begin() + segment.p_vaddr);
  }
  if (segment.p_type != ELF::PT_NOTE)
    return Error::success();
  Error error = Error::success();
  for (const auto &note : elf.notes(segment, error)) {
    StringRef blob = note.getDescAsStringRef(4);
    if (note.getType() == ELF::NT_AMDGPU_METADATA && hasOnlyStringKeys(blob) &&
        !metadata.readFromBlob(blob, /*Multi=*/false))
      metadata.clear();
  }
  return error;
}

Error Reader::readSymbols() {
  for (auto symbols : {file.getDynamicSymbolIterators(), file.symbols()}) {
    for (object::ELFSymbolRef symbol : symbols) {
      const object::ELF64LE::Sym *entry;
      StringRef name;
      if (Error error =
              file.getSymbol(symbol.getRawDataRefImpl()).moveInto(entry))
        return error;
      if (Error error = symbol.getName().moveInto(name))
        return error;
      if (entry->isUndefined())
        return createStringError("symbol '" + name + "' is undefined");
      ImageRange range{entry->st_value, entry->st_size};
      if (!isInImage(range))
        continue;
      if (entry->getType() == ELF::STT_FUNC)
        functions[range.offset] = range;
      else
        variables[name] = range;
    }
  }
  // Functions that overlap, or lie in zeros that the file leaves out, could
  // take any time to decode.
  uint64_t codeBytes = 0;
  for (ImageRange function : make_second_range(functions))
    codeBytes += function.size;
  if (codeBytes > elf.getBufSize())
    return createStringError("its functions are longer than the file");
  return Error::success();
}

Error Reader::readRelocations() {
  // Opening the file has checked the section table.
  for (const auto &header : cantFail(elf.sections())) {
    if (header.sh_type != ELF::SHT_RELA || !(header.sh_flags & ELF::SHF_ALLOC))
      continue;
    object::ELF64LE::RelaRange relocations;
    const object::ELF64LE::Shdr *symbols;
    if (Error error = elf.relas(header).moveInto(relocations))
      return error;
    if (Error error = elf.getSection(header.sh_link).moveInto(symbols))
      return error;
    for (const auto &relocation : relocations) {
      uint32_t type = relocation.getType(/*isMips64EL=*/false);
      if ((type != ELF::R_AMDGPU_ABS64 && type != ELF::R_AMDGPU_RELATIVE64) ||
          !isInImage({relocation.r_offset, sizeof(uint64_t)}))
        return createStringError("a relocation is not a 64-bit address");
      const object::ELF64LE::Sym *symbol;
      if (Error error =
              elf.getRelocationSymbol(relocation, symbols).moveInto(symbol))
        return error;
      result.pointers.emplace_back(
          relocation.r_offset, uint64_t(relocation.r_addend) +
                                   (symbol ? uint64_t(symbol->st_value) : 0));
    }
  }
  return Error::success();
}

/// MessagePack has two kinds of integer, and the verifier lets both through.
static uint64_t toNumber(msgpack::DocNode node) {
  return node.getKind() == msgpack::Type::Int ? node.getInt() : node.getUInt();
}

Error Reader::readKernel(msgpack::MapDocNode &fields) {
  auto getNumber = [&](StringRef key) -> uint64_t {
    return fields[key].isEmpty() ? 0 : toNumber(fields[key]);
  };
  Kernel &kernel = result.kernels.emplace_back();
  kernel.name = fields[".name"].getString();
  kernel.argumentBytes = getNumber(".kernarg_segment_size");
  kernel.maxWorkgroupSize = getNumber(".max_flat_workgroup_size");
  kernel.usedVectorRegisters = getNumber(".vgpr_count");
  kernel.usedScalarRegisters = getNumber(".sgpr_count");
  kernel.spilledRegisters =
      getNumber(".vgpr_spill_count") + getNumber(".sgpr_spill_count");
  if (msgpack::DocNode sizes = fields[".reqd_workgroup_size"]; !sizes.isEmpty())
    transform(sizes.getArray(), kernel.requiredWorkgroup.emplace().begin(),
              toNumber);
  for (msgpack::DocNode node : fields[".args"].getArray(/*Convert=*/true)) {
    msgpack::MapDocNode argument = node.getMap();
    uint64_t offset = toNumber(argument[".offset"]);
    uint64_t size = toNumber(argument[".size"]);
    if (SaturatingAdd(offset, size) > kernel.argumentBytes)
      return createStringError("an argument of '" + kernel.name +
                               "' lies outside its segment");
    kernel.arguments.push_back(
        {argument[".value_kind"].getString().str(), offset, size});
  }

  ImageRange descriptor = variables.lookup(fields[".symbol"].getString());
  if (descriptor.size != sizeof(kernel.descriptor))
    return createStringError("kernel '" + kernel.name + "' has no descriptor");
  memcpy(&kernel.descriptor, &result.image[descriptor.offset], descriptor.size);
  auto code = functions.extract(
      descriptor.offset + kernel.descriptor.kernel_code_entry_byte_offset);
  if (!code)
    return createStringError("kernel '" + kernel.name + "' has no code");
  kernel.code = code.mapped();
  return Error::success();
}

Error Reader::read(const ChipModel &chip) {
  if (Error error = checkTarget(chip))
    return error;
  object::ELF64LE::PhdrRange segments;
  if (Error error = elf.program_headers().moveInto(segments))
    return error;
  for (const auto &segment : segments)
    if (Error error = readSegment(segment))
      return error;
  if (Error error = readSymbols())
    return error;
  if (Error error = readRelocations())
    return error;

  msgpack::DocNode &root = metadata.getRoot();
  if (root.isEmpty() ||
      !AMDGPU::HSAMD::V3::MetadataVerifier(/*Strict=*/true).verify(root))
    return createStringError("its metadata is missing or malformed");
  for (msgpack::DocNode kernel : root.getMap()["amdhsa.kernels"].getArray())
    if (Error error = readKernel(kernel.getMap()))
      return error;
  append_range(result.callees, make_second_range(functions));
  return Error::success();
}

Expected<CodeObject> CodeObject::read(StringRef bytes, const ChipModel &chip) {
  if (!bytes.starts_with(ELF::ElfMagic))
    return createStringError("it is not an ELF file");
  // LLVM reads headers in place, so the bytes must be aligned.
  std::string aligned = bytes.str();
  auto file = object::ELF64LEObjectFile::create(MemoryBufferRef(aligned, ""));
  if (!file)
    return file.takeError();
  CodeObject result;
  if (Error error = Reader(*file, result).read(chip))
    return error;
  return result;
}

size_t CodeObject::measure(const void *start) {
  if (strncmp(static_cast<const char *>(start), ELF::ElfMagic, 4) != 0)
    return 0;
  // Linkers put the section headers last.
  ELF::Elf64_Ehdr header;
  memcpy(&header, start, sizeof(header));
  return header.e_shoff + size_t(header.e_shnum) * header.e_shentsize;
}

void CodeObject::relocate(uint64_t address) {
  for (auto [place, target] : pointers)
    support::endian::write64le(&image[place], address + target);
}
