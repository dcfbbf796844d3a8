cmake_minimum_required(VERSION 3.24)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(example LANGUAGES CXX)

add_subdirectory(../.. regnet EXCLUDE_FROM_ALL)

add_executable(example main.cpp)
target_link_libraries(example PRIVATE regnet::core)
