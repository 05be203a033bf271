# Copy this folder anywhere, and build it in one of two ways:
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX     against an installed deltaleaf
#   cmake -B build -DDELTALEAF_GIT_URL=URL        against a clone, through FetchContent
cmake_minimum_required(VERSION 3.22)
project(deltaleaf_examples LANGUAGES C CXX)

if(DELTALEAF_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(deltaleaf GIT_REPOSITORY "${DELTALEAF_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(deltaleaf)
elseif(NOT TARGET deltaleaf::deltaleaf)
  find_package(deltaleaf 1.0 REQUIRED)
endif()
find_package(Threads REQUIRED)
enable_testing()

function(add_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_test(NAME example.${name} COMMAND ${name})
  set_tests_properties(example.${name} PROPERTIES LABELS examples TIMEOUT 120)
endfunction()

add_example(orders orders.cpp deltaleaf::deltaleaf)
add_example(transfers transfers.cpp deltaleaf::deltaleaf Threads::Threads)
add_example(service service.cpp deltaleaf::deltaleaf Threads::Threads)
add_example(wear wear.cpp deltaleaf::deltaleaf deltaleaf::emulator)
add_example(queue queue.c deltaleaf::deltaleaf_shared)
