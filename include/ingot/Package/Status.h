//===- Status.h - Errors of the libraries that do not use LLVM ------------===//

#ifndef INGOT_PACKAGE_STATUS_H
#define INGOT_PACKAGE_STATUS_H

#include "ingot-c/status.h"

#include <concepts>
#include <string>
#include <string_view>

namespace ingot {

/// Joins strings and integers.
template <typename... Parts> std::string concatenate(const Parts &...parts) {
  std::string text;
  auto append = [&]<typename Part>(const Part &part) {
    if constexpr (std::integral<Part>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

/// Success, which allocates nothing, or a code and a message.
class [[nodiscard]] Status {
public:
  Status() = default;

  template <typename... Parts>
  explicit Status(IngotStatusCode code, const Parts &...parts)
      : code(code), message(concatenate(parts...)) {}

  bool failed() const { return code != IngotOk; }
  IngotStatusCode getCode() const { return code; }
  const std::string &getMessage() const { return message; }

  /// Says where a failure happened, in front of its message.
  template <typename... Parts> Status within(const Parts &...parts) const {
    return failed() ? Status(code, parts..., ": ", message) : Status();
  }

private:
  IngotStatusCode code = IngotOk;
  std::string message;
};

/// Converts `status` for the C API, keeping its message alive for this thread.
inline IngotStatus publish(const Status &status) {
  if (!status.failed())
    return {IngotOk, ""};
  thread_local std::string message;
  message = status.getMessage();
  return {status.getCode(), message.c_str()};
}

template <typename... Pointees>
Status checkNonNull(const char *names, const Pointees *...pointers) {
  if ((... && pointers))
    return {};
  return Status(IngotInvalidArgument, "must not be null: ", names);
}

} // namespace ingot

/// Returns from the enclosing function if `expression` is a failed Status.
#define INGOT_TRY(expression)                                                  \
  do {                                                                         \
    if (::ingot::Status tried = (expression); tried.failed())                  \
      return tried;                                                            \
  } while (false)

/// Returns a failure from the enclosing function if a pointer is null.
#define INGOT_REQUIRE(...)                                                     \
  INGOT_TRY(::ingot::checkNonNull(#__VA_ARGS__, __VA_ARGS__))

#endif // INGOT_PACKAGE_STATUS_H
