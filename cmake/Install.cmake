# What `cmake --install` lays down, by component; docs/embedding.md lists it.
# Everything finds the rest by a relative path, so an installed tree can move.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Ingot)

# install_targets(<component> [<target> <name>]...)
# Other projects know each target as Ingot::<name>.
function(install_targets component)
  while(ARGN)
    list(POP_FRONT ARGN target name)
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS ${target} EXPORT ${component} COMPONENT ${component}
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endwhile()
  install(EXPORT ${component} NAMESPACE Ingot:: FILE Ingot-${component}.cmake
    DESTINATION ${package} COMPONENT ${component})
endfunction()

# install_headers(<component> <path within include>...)
function(install_headers component)
  foreach(header ${ARGN})
    cmake_path(GET header PARENT_PATH folder)
    install(FILES include/${header} COMPONENT ${component}
      DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/${folder})
  endforeach()
endfunction()

file(RELATIVE_PATH lib_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH bin_to_lib
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

function(install_pkg_config component description requires)
  set(file ${PROJECT_BINARY_DIR}/ingot-${component}.pc)
  configure_file(cmake/ingot.pc.in ${file} @ONLY)
  install(FILES ${file} COMPONENT ${component}
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Runtime

install_targets(runtime IngotRuntime Runtime)
install_headers(runtime ingot-c/runtime.h ingot-c/shapes.h ingot-c/status.h
  ingot/Runtime/Runtime.h)
install_pkg_config(runtime "Loads and runs .ingot packages on GPUs" "")
configure_package_config_file(cmake/IngotConfig.cmake.in IngotConfig.cmake
  INSTALL_DESTINATION ${package}
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(IngotConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/IngotConfig.cmake
  ${PROJECT_BINARY_DIR}/IngotConfigVersion.cmake
  DESTINATION ${package} COMPONENT runtime)

# Simulator

install_targets(simulator IngotSimulator Simulator)
install_headers(simulator ingot-c/simulator.h)

# Compiler

set_target_properties(IngotCompilerLibrary PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN;$ORIGIN/ingot")
set_target_properties(ingot-tools PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN/../lib")
target_link_libraries(IngotCompilerLibrary INTERFACE IngotRuntime)
install_targets(compiler IngotCompilerLibrary Compiler)
install_headers(compiler ingot-c/compiler.h ingot/Compiler/Handles.h)
install_pkg_config(compiler "Compiles tensor programs to GPU kernels"
  ingot-runtime)
install(TARGETS ingot-tools COMPONENT compiler)
# Protobuf has a new ABI in each release, so a host's own would not do.
find_package(Protobuf REQUIRED)
file(REAL_PATH ${Protobuf_LITE_LIBRARY} protobuf)
string(REGEX MATCH "[^/]+\\.so\\.[0-9]+" soname ${protobuf})
install(FILES ${protobuf} RENAME ${soname} COMPONENT compiler
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/ingot)

# Tools

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(tool ${INGOT_TOOLS})
  file(CREATE_LINK ingot-tools ${PROJECT_BINARY_DIR}/links/${tool} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/links/${tool} TYPE BIN COMPONENT tools)
endforeach()

# The dialects, for other MLIR projects

target_compile_features(IngotMLIR INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
install_targets(mlir
  IngotMLIR MLIR
  IngotSupport Support
  IngotDialect Dialect
  IngotTileDialect TileDialect
  IngotTransforms Transforms)
foreach(root ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  foreach(folder Ingot Tile/IR)
    install(DIRECTORY ${root}/include/ingot/Dialect/${folder}/ COMPONENT mlir
      DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ingot/Dialect/${folder}
      FILES_MATCHING REGEX "\\.(h|h\\.inc|td)$")
  endforeach()
endforeach()
