# deltaleaf_bench_peer(NAME HEADER) adds a peer's adapter, engines/NAME*.cpp, to deltaleaf_bench, or
# says why not. The library comes from DELTALEAF_<NAME>_ROOT, or else from pkg-config.
function(deltaleaf_bench_peer name header)
  string(TOUPPER "${name}" upper)
  option(DELTALEAF_WITH_${upper} "Compare with ${name} in deltaleaf-bench, if it is found" ON)
  set(DELTALEAF_${upper}_ROOT "" CACHE PATH "The install prefix or build tree of your own ${name}")
  set(root "${DELTALEAF_${upper}_ROOT}")
  if(NOT DELTALEAF_WITH_${upper})
    return()
  endif()

  if(root)
    find_path(peer_include "${header}" PATHS "${root}/include" "${root}"
              NO_DEFAULT_PATH NO_CACHE REQUIRED)
    find_library(peer_library "${name}" PATHS "${root}/lib" "${root}/lib64" "${root}"
                 NO_DEFAULT_PATH NO_CACHE REQUIRED)
    get_filename_component(folder "${peer_library}" DIRECTORY)
    add_library(peer::${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(peer::${name} INTERFACE "${peer_include}")
    target_link_libraries(peer::${name} INTERFACE "${peer_library}")
    # A prefix such as conda's brings the newer C++ runtime that its libraries need.
    if(EXISTS "${folder}/libstdc++.so")
      target_link_libraries(peer::${name} INTERFACE "${folder}/libstdc++.so")
    endif()
    set(peer peer::${name})
  else()
    pkg_check_modules(DELTALEAF_PEER_${upper} QUIET IMPORTED_TARGET GLOBAL ${name})
    if(NOT DELTALEAF_PEER_${upper}_FOUND)
      message(STATUS "deltaleaf-bench will skip ${name}: it was not found")
      return()
    endif()
    set(peer PkgConfig::DELTALEAF_PEER_${upper})
  endif()

  file(GLOB adapter CONFIGURE_DEPENDS engines/${name}*.cpp)
  add_library(deltaleaf_bench_${name} STATIC ${adapter})
  deltaleaf_target_defaults(deltaleaf_bench_${name})
  target_link_libraries(deltaleaf_bench_${name} PUBLIC deltaleaf_bench_meter ${peer})
  target_link_libraries(deltaleaf_bench PUBLIC deltaleaf_bench_${name})
  set_property(SOURCE engines/registry.cpp APPEND PROPERTY
               COMPILE_DEFINITIONS DELTALEAF_WITH_${upper})
endfunction()
