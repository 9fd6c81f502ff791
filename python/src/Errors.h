//===- Errors.h - Statuses as Python exceptions ---------------------------===//

#ifndef INGOT_PYTHON_SRC_ERRORS_H
#define INGOT_PYTHON_SRC_ERRORS_H

#include "ingot/Package/Status.h"

#include <nanobind/nanobind.h>

namespace ingot::python {

namespace nb = nanobind;

/// Raises the exception of ingot/errors.py that suits a failure.
inline void check(IngotStatus status) {
  if (status.code == IngotOk)
    return;
  // A message may quote a path or a source line that is not UTF-8.
  nb::bytes message(status.message);
  nb::object error = nb::module_::import_("ingot.errors")
                         .attr("from_status")(int(status.code), message);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

/// The same for a call that other threads need not wait for.
template <typename Call> void checkReleased(Call call) {
  check([&] {
    nb::gil_scoped_release release;
    return call();
  }());
}

template <typename... Parts> [[noreturn]] void refuse(const Parts &...parts) {
  check({IngotInvalidArgument, concatenate(parts...).c_str()});
  __builtin_unreachable();
}

} // namespace ingot::python

#endif // INGOT_PYTHON_SRC_ERRORS_H
