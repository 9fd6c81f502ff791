add_subdirectory(ingot-opt)
add_subdirectory(ingot-compile)
add_subdirectory(ingot-run)
add_subdirectory(ingot-driver)
