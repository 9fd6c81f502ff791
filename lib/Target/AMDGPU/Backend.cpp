//===- Backend.cpp - From LLVM IR to an HSACO -----------------------------===//

#include "../Backend.h"
#include "DeviceLibrary.h"

#include "lld/Common/Driver.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace ingot;

// lld resets every command-line option in the process, the tool's own included,
// while other threads read them. The build points that call here.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __wrap__ZN4llvm2cl25ResetAllOptionOccurrencesEv() {}

static void initialize() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser(); // For inline assembly.
  });
}

/// Returns the version that the oldest ROCm with support for `chip` writes by
/// default. Later releases load it too; LLVM's own default needs ROCm 6.3.
static unsigned getCodeObjectVersion(const Chip &chip) {
  bool inROCm5 = chip.name == "gfx90a" || chip.name.starts_with("gfx110");
  return inROCm5 ? 4 : 5;
}

namespace {
struct PassGate : OptPassGate {
  explicit PassGate(bool hasWMMA) : hasWMMA(hasWMMA) {}

  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef pass, StringRef) const override {
    // Sinking would move a WMMA into a branch that only some lanes take, though
    // it reads the operands of all.
    if (pass == "machine-sink")
      return !hasWMMA;
    // On our unrolled code, straight-line strength reduction takes up to half
    // of the code generator's time, and saves next to no instructions.
    return pass != "slsr";
  }

  bool hasWMMA;
};
} // namespace

static Error prepare(Module &module, const Chip &chip) {
  static PassGate cdnaGate(/*hasWMMA=*/false), rdnaGate(/*hasWMMA=*/true);
  module.getContext().setOptPassGate(chip.name.starts_with("gfx9") ? cdnaGate
                                                                   : rdnaGate);
  module.addModuleFlag(Module::Error, "amdhsa_code_object_version",
                       getCodeObjectVersion(chip) * 100);
  return linkDeviceLibrary(module, chip);
}

static Expected<std::string> runLinker(StringRef object) {
  SmallString<128> objectPath, hsacoPath;
  int objectFile;
  if (std::error_code code =
          sys::fs::createTemporaryFile("ingot", "o", objectFile, objectPath))
    return createFileError(objectPath, code);
  (objectPath + ".hsaco").toVector(hsacoPath);
  FileRemover removeObject(objectPath), removeHsaco(hsacoPath);

  raw_fd_ostream objectStream(objectFile, /*shouldClose=*/true);
  objectStream << object;
  objectStream.close();
  if (std::error_code code = objectStream.error()) {
    objectStream.clear_error();
    return createFileError(objectPath, code);
  }

  // lld keeps its state in globals.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  std::string message;
  raw_string_ostream messages(message);
  if (lld::lldMain({"ld.lld", "-shared", "--no-undefined", "--threads=1",
                    objectPath.c_str(), "-o", hsacoPath.c_str()},
                   messages, messages, {{lld::Gnu, lld::elf::link}})
          .retCode != 0)
    return createStringError(message);

  auto hsaco = MemoryBuffer::getFile(hsacoPath);
  if (!hsaco)
    return createFileError(hsacoPath, hsaco.getError());
  return (*hsaco)->getBuffer().str();
}

/// Reads what the kernels occupy from the metadata note that the driver reads.
static StringMap<KernelResources> readResources(StringRef hsaco) {
  auto file = cantFail(object::ELF64LEFile::create(hsaco));
  msgpack::Document metadata;
  Error error = Error::success();
  for (const auto &header : cantFail(file.program_headers()))
    if (header.p_type == ELF::PT_NOTE)
      for (const auto &note : file.notes(header, error))
        if (note.getType() == ELF::NT_AMDGPU_METADATA)
          metadata.readFromBlob(note.getDescAsStringRef(header.p_align),
                                /*Multi=*/false);
  cantFail(std::move(error));

  constexpr std::pair<StringRef, StringRef> fields[] = {
      {"sgprs", ".sgpr_count"},
      {"vgprs", ".vgpr_count"},
      {"spilled_sgprs", ".sgpr_spill_count"},
      {"spilled_vgprs", ".vgpr_spill_count"},
      {"scratch_bytes", ".private_segment_fixed_size"}};
  StringMap<KernelResources> kernels;
  for (msgpack::DocNode &node :
       metadata.getRoot().getMap()["amdhsa.kernels"].getArray()) {
    msgpack::MapDocNode &kernel = node.getMap();
    KernelResources &resources = kernels[kernel[".name"].getString()];
    resources.staticSharedBytes = kernel[".group_segment_fixed_size"].getUInt();
    for (auto [name, key] : fields)
      resources.counts.emplace_back(name, kernel[key].getUInt());
  }
  return kernels;
}

static Expected<Binary> linkHsaco(const Module &, StringRef object) {
  Binary binary;
  if (Error error = runLinker(object).moveInto(binary.bytes))
    return error;
  binary.kernels = readResources(binary.bytes);
  return binary;
}

// Kernels arrive unrolled and simplified, so little of -O3 would pay. Library
// functions shrink before they are inlined. Accumulators are copied in every
// iteration of a loop that is not rotated. The attributor finds the hidden
// inputs that a kernel can do without.
const Backend ingot::amdgpuBackend = {
    .triple = "amdgcn-amd-amdhsa",
    // LLVM would turn f32 sums of f16 products into v_dot2, which flushes
    // denormals on some chips and is inexact on others.
    .features = "-dot10-insts",
    .initialize = initialize,
    .prepare = prepare,
    .pipeline = "cgscc(inline<only-mandatory>,function(sroa,early-cse,"
                "loop(loop-rotate),instcombine<no-verify-fixpoint>,simplifycfg)"
                "),globaldce,"
                "amdgpu-attributor",
    .fileType = CodeGenFileType::ObjectFile,
    .link = linkHsaco};
