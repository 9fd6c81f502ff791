//===- CacheSanitizer.cpp - Reads that a stale cache could have served ----===//

#include "Machine/CacheSanitizer.h"

#include "Machine/Workgroup.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ingot::sim;
using namespace llvm;

void StoreClock::include(uint64_t wave, uint32_t ticket) {
  uint32_t &last = (*this)[wave];
  last = std::max(last, ticket);
}

void StoreClock::include(const StoreClock &other) {
  for (auto [wave, ticket] : other)
    include(wave, ticket);
}

//===----------------------------------------------------------------------===//
// CacheView
//===----------------------------------------------------------------------===//

static const ChipModel &getChip(const Wave &wave) {
  return wave.group.program.chip;
}

/// An RDNA workgroup usually has two compute units, each with its own cache.
static bool spansTwoCaches(const Wave &wave) {
  return !getChip(wave).isCDNA() &&
         wave.group.program.kernel.descriptor.compute_pgm_rsrc1 &
             amdhsa::COMPUTE_PGM_RSRC1_GFX10_PLUS_WGP_MODE;
}

static uint32_t getLastStore(const Wave &wave) {
  return wave.scoreboard.getLatest(getStoreQueue(getChip(wave))).number;
}

static uint32_t getLastFinishedStore(const Wave &wave) {
  return wave.scoreboard.countFinished(getStoreQueue(getChip(wave)));
}

void CacheView::settle(const Wave &wave) {
  std::erase_if(arriving, [&](const auto &entry) {
    bool isFinished = wave.scoreboard.isFinished(entry.first);
    if (isFinished)
      published.include(*entry.second);
    return isFinished;
  });
}

void CacheView::writeBack(const Wave &wave) {
  auto stores = std::make_shared<StoreClock>(beforeBarrier);
  stores->include(wave.getSerial(), getLastStore(wave));
  arriving.emplace_back(wave.scoreboard.getLatest(wave.current->queue), stores);
}

void CacheView::invalidate(const Wave &wave, Level levels) {
  settle(wave);
  for (auto [index, stores] : enumerate(acquired))
    if (levels >> index & 1)
      stores = published;
}

std::shared_ptr<StoreClock> CacheView::release(const Wave &wave) {
  settle(wave);
  auto stores = std::make_shared<StoreClock>(published);
  // With one L2, a store is published as soon as it has finished.
  if (!getChip(wave).hasSeveralL2s()) {
    uint32_t finished = getLastFinishedStore(wave);
    if (beforeBarrier.lookup(wave.getSerial()) <= finished)
      stores->include(beforeBarrier);
    stores->include(wave.getSerial(), finished);
  }
  return stores;
}

void CacheView::passBarrier(MutableArrayRef<Wave> waves) {
  CacheView common;
  for (Wave &wave : waves) {
    CacheView &view = wave.cacheView;
    view.settle(wave);
    common.published.include(view.published);
    for (auto [all, own] : zip(common.acquired, view.acquired))
      all.include(own);
    // One cache keeps the workgroup's accesses in order.
    common.beforeBarrier.include(
        wave.getSerial(),
        spansTwoCaches(wave) ? getLastFinishedStore(wave) : getLastStore(wave));
  }
  for (Wave &wave : waves) {
    CacheView &view = wave.cacheView;
    view.published = common.published;
    view.beforeBarrier = common.beforeBarrier;
    if (!spansTwoCaches(wave))
      view.acquired[0] = common.acquired[0];
    view.acquired[1] = common.acquired[1];
  }
}

//===----------------------------------------------------------------------===//
// CacheSanitizer
//===----------------------------------------------------------------------===//

/// Calls `visit(first part, address, mask of bytes)` for each line that each
/// lane touches. Unless it `creates` them, it skips pages that have no stores.
template <typename Visit>
void CacheSanitizer::forEachLine(const LaneAddresses &targets, bool creates,
                                 Visit visit) {
  uint64_t pageNumber = UINT64_MAX;
  Page *page = nullptr;
  auto turnTo = [&](uint64_t address) {
    pageNumber = address / pageBytes;
    auto found = pages.find(pageNumber);
    if (found == pages.end() && creates) {
      found = pages.try_emplace(pageNumber, std::make_unique<Page>()).first;
      getFilterEntry(address) = true;
    }
    page = found == pages.end() ? nullptr : found->second.get();
  };
  forEachActiveLane(targets.lanes, [&](unsigned lane) {
    uint64_t address = targets.addresses[lane];
    for (uint64_t left = targets.lengths[lane]; left;) {
      uint64_t offset = address % lineBytes;
      uint64_t length = std::min(left, lineBytes - offset);
      if (address / pageBytes != pageNumber)
        turnTo(address);
      if (page)
        visit((*page)[address % pageBytes / lineBytes], address,
              maskTrailingOnes<uint64_t>(length) << offset);
      address += length;
      left -= length;
    }
  });
}

bool CacheSanitizer::checkRead(Wave &wave, const Store &store,
                               uint64_t address) {
  if (store.workgroup == wave.group.serial)
    return true;
  CacheView &view = wave.cacheView;
  auto holdsStore = [&](const StoreClock &stores) {
    return stores.lookup(store.wave) >= store.ticket;
  };
  bool isScalar = wave.current->unit == Unit::Scalar;
  bool isCoherent = wave.current->isCoherent;
  if (!isScalar &&
      ((isCoherent && store.isCoherent) || all_of(view.acquired, holdsStore)))
    return true;

  view.settle(wave);
  StringRef cause =
      isScalar ? "the scalar cache is not coherent"
      : holdsStore(view.published)
          ? "no acquire at agent scope invalidated this wave's caches since"
      : isCoherent ? "the store is not at agent scope, and no release and "
                     "acquire order the two"
                   : "this load is not at agent scope, and no release and "
                     "acquire order the two";
  wave.fail(formatv("stale read: another workgroup wrote {0}, but {1}",
                    wave.group.dispatch.memory.describe(address), cause));
  return false;
}

void CacheSanitizer::read(Wave &wave, const LaneAddresses &targets) {
  uint32_t lastChecked = 0;
  forEachLine(targets, /*creates=*/false,
              [&](Part &line, uint64_t address, uint64_t bytes) {
                for (Part *part = &line; part; part = getNext(*part)) {
                  if (!(part->bytes & bytes) || part->store == lastChecked)
                    continue;
                  lastChecked = part->store;
                  const Store &store = stores[part->store - 1];
                  if (checkRead(wave, store, address) && store.released &&
                      wave.current->isCoherent)
                    wave.cacheView.arriving.emplace_back(
                        wave.scoreboard.getLatest(wave.current->queue),
                        store.released);
                }
              });
}

void CacheSanitizer::write(Wave &wave, const LaneAddresses &targets,
                           bool continuesChain) {
  CacheView &view = wave.cacheView;
  bool isCoherent = wave.current->isCoherent;
  // Without chains a store's time does not matter, so entries can be shared.
  uint32_t &index = view.lastStores[isCoherent];
  if (followsChains || !index) {
    Store store{wave.group.serial, wave.getSerial(),
                wave.scoreboard.getLatest(wave.current->queue).number,
                isCoherent};
    if (followsChains && isCoherent) {
      std::shared_ptr<StoreClock> released = view.release(wave);
      if (continuesChain)
        for (const auto &[ticket, earlier] : view.arriving)
          if (ticket == wave.scoreboard.getLatest(wave.current->queue))
            released->include(*earlier);
      store.released = std::move(released);
    }
    stores.push_back(std::move(store));
    index = stores.size();
  }

  forEachLine(targets, /*creates=*/true,
              [&](Part &line, uint64_t, uint64_t bytes) {
                Part *own = nullptr;
                for (Part *part = &line; part; part = getNext(*part)) {
                  part->bytes &= ~bytes;
                  if (part->store == index || (!own && !part->bytes))
                    own = part;
                }
                if (own) {
                  own->bytes |= bytes;
                  own->store = index;
                  return;
                }
                spareParts.push_back(line);
                line = {bytes, index, uint32_t(spareParts.size())};
              });
}

std::unique_lock<std::mutex>
CacheSanitizer::observe(Wave &wave, Direction direction,
                        const LaneAddresses &targets) {
  // A flag and what it tells of must be read in one step.
  bool readsFlag =
      followsChains && wave.current->isCoherent && direction & Read;
  bool isRelevant = readsFlag || direction & Write;
  forEachActiveLane(isRelevant ? 0 : targets.lanes, [&](unsigned lane) {
    uint64_t first = targets.addresses[lane];
    for (uint64_t address : {first, first + targets.lengths[lane] - 1})
      isRelevant |= getFilterEntry(address).load(std::memory_order_relaxed);
  });
  if (!isRelevant)
    return {};

  std::unique_lock lock(mutex);
  if (direction & Read)
    read(wave, targets);
  if (direction & Write)
    write(wave, targets, /*continuesChain=*/direction == Update);
  if (!readsFlag)
    lock.unlock();
  return lock;
}
