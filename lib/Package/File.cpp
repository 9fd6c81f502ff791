//===- File.cpp - The header, manifest and blobs of an .ingot file --------===//

#include "ingot/Package/Package.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>

using namespace ingot;
using namespace ingot::package;

namespace {

/// The magic and the version keep their places in every future format.
struct Header {
  char magic[8];
  uint32_t version;
  uint32_t manifestBytes;
  uint64_t fileBytes;
  /// XXH3-64 of what follows the header, seeded with that of the fields above.
  uint64_t checksum;
};

static_assert(sizeof(Header) == 32 &&
              std::endian::native == std::endian::little);

constexpr char magic[sizeof(Header::magic) + 1] = "INGOTPKG";

/// Leaves the FlatBuffer, which ends at 2 GiB, room for all but the code.
constexpr size_t maxCodeBytes = size_t(1) << 30;

} // namespace

static size_t alignBlob(size_t offset) {
  return (offset + blobAlignment - 1) / blobAlignment * blobAlignment;
}

static uint64_t computeChecksum(Bytes file) {
  Bytes body = file.subspan(sizeof(Header));
  return XXH3_64bits_withSeed(
      body.data(), body.size(),
      XXH3_64bits(file.data(), offsetof(Header, checksum)));
}

void package::updateChecksum(std::span<uint8_t> file) {
  uint64_t checksum = computeChecksum(file);
  std::memcpy(&file[offsetof(Header, checksum)], &checksum, sizeof(checksum));
}

/// Version 2 added clusters and phases.
static uint32_t getNeededVersion(const ManifestT &manifest) {
  auto hasClusters = [](const KernelT &kernel) {
    return kernel.clusterSize != 1;
  };
  auto hasPhases = [](const std::vector<LaunchT> &launches) {
    return std::ranges::any_of(
        launches, [](const LaunchT &launch) { return !launch.phases.empty(); });
  };
  for (const TargetT &target : manifest.targets) {
    if (std::ranges::any_of(target.kernels, hasClusters))
      return 2;
    for (const PlanT &plan : target.plans)
      // An older runtime ignores the variants.
      if (hasPhases(plan.prepareLaunches) || hasPhases(plan.launches))
        return 2;
  }
  return 1;
}

Status package::writePackage(Package package, std::vector<uint8_t> &file) {
  INGOT_TRY(validate(package));
  size_t codeBytes = 0;
  for (const TargetT &target : package.manifest.targets)
    for (const ModuleT &module : target.modules)
      codeBytes += module.code.size();
  if (codeBytes > maxCodeBytes)
    return Status(IngotInvalidPackage, "the code takes ", codeBytes,
                  " bytes; the limit is ", maxCodeBytes);

  std::vector<BlobT> &blobs = package.manifest.constants;
  blobs.clear();
  size_t blobBytes = 0;
  for (Bytes constant : package.constants) {
    blobs.push_back({.offset = alignBlob(blobBytes), .bytes = constant.size()});
    blobBytes = blobs.back().offset + constant.size();
  }

  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(Manifest::Pack(builder, &package.manifest));
  size_t blobStart = alignBlob(sizeof(Header) + builder.GetSize());
  Header header{{},
                getNeededVersion(package.manifest),
                builder.GetSize(),
                blobStart + blobBytes,
                0};
  std::memcpy(header.magic, magic, sizeof(header.magic));

  file.assign(header.fileBytes, 0);
  std::memcpy(file.data(), &header, sizeof(header));
  std::memcpy(&file[sizeof(header)], builder.GetBufferPointer(),
              builder.GetSize());
  for (size_t i = 0; i < blobs.size(); ++i)
    std::copy(package.constants[i].begin(), package.constants[i].end(),
              file.data() + blobStart + blobs[i].offset);
  updateChecksum(file);
  return {};
}

static Status readHeader(Bytes file, Header &header) {
  if (file.size() < sizeof(header.magic) ||
      std::memcmp(file.data(), magic, sizeof(header.magic)) != 0)
    return Status(IngotInvalidPackage,
                  "not an Ingot package; ingot-compile makes them");
  if (file.size() < sizeof(header))
    return Status(IngotInvalidPackage, "the package is cut off in its header");
  std::memcpy(&header, file.data(), sizeof(header));
  if (header.version > formatVersion)
    return Status(IngotInvalidPackage, "the package has format version ",
                  header.version, ", newer than this runtime's version ",
                  formatVersion, "; update the runtime or recompile the model");
  if (header.fileBytes != file.size())
    return Status(IngotInvalidPackage, "the package is ",
                  file.size() < header.fileBytes ? "cut off" : "too long",
                  ": it has ", file.size(), " bytes and should have ",
                  header.fileBytes);
  if (header.checksum != computeChecksum(file))
    return Status(IngotInvalidPackage,
                  "the package is damaged: its checksum does not match");
  return {};
}

Status package::readPackage(Bytes file, Package &package) {
  Header header;
  INGOT_TRY(readHeader(file, header));
  size_t blobStart = alignBlob(sizeof(header) + header.manifestBytes);
  if (blobStart > file.size() ||
      header.manifestBytes >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return Status(IngotInvalidPackage, "the manifest has an impossible size");

  // Every table takes a few bytes, so only shared ones can reach this count.
  const uint8_t *manifest = &file[sizeof(header)];
  flatbuffers::Verifier verifier(manifest, header.manifestBytes,
                                 /*max_depth=*/16,
                                 /*max_tables=*/header.manifestBytes / 4);
  if (!VerifyManifestBuffer(verifier))
    return Status(IngotInvalidPackage, "the manifest is malformed");

  Package parsed;
  GetManifest(manifest)->UnPackTo(&parsed.manifest);
  Bytes blobs = file.subspan(blobStart);
  size_t end = 0;
  for (const BlobT &blob : parsed.manifest.constants) {
    if (blob.offset != alignBlob(end) || blob.offset > blobs.size() ||
        blob.bytes > blobs.size() - blob.offset)
      return Status(IngotInvalidPackage, "constant ", parsed.constants.size(),
                    " is out of place");
    parsed.constants.push_back(blobs.subspan(blob.offset, blob.bytes));
    end = blob.offset + blob.bytes;
  }
  INGOT_TRY(validate(parsed));
  package = std::move(parsed);
  return {};
}
