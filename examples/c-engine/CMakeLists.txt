cmake_minimum_required(VERSION 3.20)
project(CEngine LANGUAGES C)

find_package(Ingot REQUIRED COMPONENTS Runtime)
add_executable(engine engine.c)
target_link_libraries(engine PRIVATE Ingot::Runtime)
