//===- DeviceHelpers.cpp - Memory, streams, events and graphs -------------===//

#include "Device.h"

using namespace ingot;
using namespace ingot::runtime;

/// Runs the body of an entry point with `device` current.
template <typename Body>
static IngotStatus enterDevice(const IngotDevice *device, Body body) {
  return enterApi([&] {
    INGOT_REQUIRE(device);
    const Driver &driver = *device->shared->driver;
    return driver.onDevice([&] { return body(driver); });
  });
}

/// Calls a driver function whose first parameter receives a new handle, which
/// reaches `output` only on success.
template <typename Entry, typename... Arguments>
static Status create(void **output, const Entry &entry,
                     Arguments... arguments) {
  INGOT_REQUIRE(output);
  void *handle = nullptr;
  INGOT_TRY(entry(&handle, arguments...));
  *output = handle;
  return {};
}

IngotStatus ingotMemoryAllocate(const IngotDevice *device, size_t bytes,
                                void **data) {
  return enterDevice(device, [&](const Driver &driver) {
    INGOT_REQUIRE(data);
    if (bytes > 0)
      return create(data, driver.allocate, bytes)
          .within("cannot allocate ", bytes, " bytes");
    *data = nullptr;
    return Status();
  });
}

IngotStatus ingotMemoryFree(const IngotDevice *device, void *data) {
  return enterDevice(device, [&](const Driver &driver) {
    return data ? driver.free(data) : Status();
  });
}

static IngotStatus copy(const IngotDevice *device,
                        decltype(&Driver::copyToDevice) entry,
                        void *destination, const void *source, size_t bytes,
                        IngotStream stream) {
  return enterDevice(device, [&](const Driver &driver) {
    if (bytes > 0) {
      INGOT_REQUIRE(destination, source);
      INGOT_TRY((driver.*entry)(destination, source, bytes, stream));
    }
    return driver.synchronizeStream(stream);
  });
}

IngotStatus ingotMemoryUpload(const IngotDevice *device, void *destination,
                              const void *source, size_t bytes,
                              IngotStream stream) {
  return copy(device, &Driver::copyToDevice, destination, source, bytes,
              stream);
}

IngotStatus ingotMemoryDownload(const IngotDevice *device, void *destination,
                                const void *source, size_t bytes,
                                IngotStream stream) {
  return copy(device, &Driver::copyToHost, destination, source, bytes, stream);
}

IngotStatus ingotMemoryFill(const IngotDevice *device, void *data,
                            uint8_t value, size_t bytes, IngotStream stream) {
  return enterDevice(device, [&](const Driver &driver) {
    return bytes > 0 ? driver.fill(data, value, bytes, stream) : Status();
  });
}

IngotStatus ingotStreamCreate(const IngotDevice *device, IngotStream *stream) {
  return enterDevice(device, [&](const Driver &driver) {
    return create(stream, driver.createStream, Driver::streamNonBlocking);
  });
}

IngotStatus ingotStreamDestroy(const IngotDevice *device, IngotStream stream) {
  return enterDevice(device, [&](const Driver &driver) {
    return stream ? driver.destroyStream(stream) : Status();
  });
}

IngotStatus ingotStreamSynchronize(const IngotDevice *device,
                                   IngotStream stream) {
  return enterDevice(device, [&](const Driver &driver) {
    return driver.synchronizeStream(stream);
  });
}

IngotStatus ingotEventCreate(const IngotDevice *device, IngotEvent *event) {
  return enterDevice(device, [&](const Driver &driver) {
    return create(event, driver.createEvent, /*flags=*/0u);
  });
}

IngotStatus ingotEventDestroy(const IngotDevice *device, IngotEvent event) {
  return enterDevice(device, [&](const Driver &driver) {
    return event ? driver.destroyEvent(event) : Status();
  });
}

IngotStatus ingotEventRecord(const IngotDevice *device, IngotEvent event,
                             IngotStream stream) {
  return enterDevice(device, [&](const Driver &driver) {
    return driver.recordEvent(event, stream);
  });
}

IngotStatus ingotEventGetMilliseconds(const IngotDevice *device,
                                      IngotEvent start, IngotEvent end,
                                      float *milliseconds) {
  return enterDevice(device, [&](const Driver &driver) {
    INGOT_REQUIRE(milliseconds);
    float elapsed = 0;
    INGOT_TRY(driver.synchronizeEvent(end));
    INGOT_TRY(driver.getElapsedTime(&elapsed, start, end));
    *milliseconds = elapsed;
    return Status();
  });
}

IngotStatus ingotGraphBeginCapture(const IngotDevice *device,
                                   IngotStream stream) {
  return enterDevice(device, [&](const Driver &driver) {
    INGOT_REQUIRE(stream);
    return driver.beginCapture(stream, Driver::captureModeThreadLocal);
  });
}

IngotStatus ingotGraphEndCapture(const IngotDevice *device, IngotStream stream,
                                 IngotGraph *graph) {
  return enterDevice(device, [&](const Driver &driver) {
    INGOT_REQUIRE(stream, graph);
    void *captured = nullptr;
    INGOT_TRY(driver.endCapture(stream, &captured));
    Status status =
        create(graph, driver.instantiateGraph, captured, /*flags=*/0ull);
    (void)driver.destroyGraph(captured);
    return status;
  });
}

IngotStatus ingotGraphLaunch(const IngotDevice *device, IngotGraph graph,
                             IngotStream stream) {
  return enterDevice(device, [&](const Driver &driver) {
    return driver.launchExecutableGraph(graph, stream);
  });
}

IngotStatus ingotGraphDestroy(const IngotDevice *device, IngotGraph graph) {
  return enterDevice(device, [&](const Driver &driver) {
    return graph ? driver.destroyExecutableGraph(graph) : Status();
  });
}
