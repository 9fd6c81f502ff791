cmake_minimum_required(VERSION 3.20)
project(CppEngine LANGUAGES CXX)

find_package(Ingot REQUIRED COMPONENTS Compiler)
add_executable(engine engine.cpp)
target_compile_features(engine PRIVATE cxx_std_17)
target_link_libraries(engine PRIVATE Ingot::Compiler)
