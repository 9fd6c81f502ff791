# These are installed, and pyproject.toml makes each a script of the wheel.
set(INGOT_TOOLS ingot-compile ingot-driver ingot-lsp-server ingot-opt ingot-run)
set(INGOT_TOOLS ${INGOT_TOOLS} PARENT_SCOPE)

foreach(tool ${INGOT_TOOLS})
  add_subdirectory(${tool})
endforeach()
add_subdirectory(ingot-tools)
