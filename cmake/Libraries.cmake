# Turns a static library into a published one: a shared twin, install rules and a pkg-config file.

# It rises with each release in which a C++ struct or class changes its layout.
set(DELTALEAF_SOVERSION 2)

# deltaleaf_publish_library(TARGET EXPORT_NAME DESCRIPTION)
# The twin is TARGET_shared, exported as deltaleaf::EXPORT_NAME_shared. It reuses the objects.
function(deltaleaf_publish_library target export_name description)
  set(shared ${target}_shared)
  set(symbols "${PROJECT_SOURCE_DIR}/cmake/exported_symbols.map")
  add_library(${shared} SHARED $<TARGET_OBJECTS:${target}>)
  add_library(deltaleaf::${export_name}_shared ALIAS ${shared})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${export_name})
  set_target_properties(${shared} PROPERTIES
    EXPORT_NAME ${export_name}_shared OUTPUT_NAME ${target} LINKER_LANGUAGE CXX
    VERSION ${DELTALEAF_SOVERSION}.${PROJECT_VERSION} SOVERSION ${DELTALEAF_SOVERSION}
    LINK_DEPENDS "${symbols}" INSTALL_RPATH "$ORIGIN")
  target_compile_features(${shared} PUBLIC cxx_std_20)
  target_include_directories(${shared} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_options(${shared} PRIVATE "LINKER:--version-script=${symbols}")
  # A build with sanitizers is for the tests, which link statically.
  if(DELTALEAF_SANITIZE OR NOT DELTALEAF_INSTALL)
    set_target_properties(${shared} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()

  # System libraries become plain linker flags, so that a consumer has nothing to look up.
  set(system_flags "")
  set(siblings "")
  get_target_property(dependencies ${target} LINK_LIBRARIES)
  foreach(dependency IN LISTS dependencies)
    if(dependency MATCHES "^PkgConfig::(.*)")
      list(APPEND system_flags ${${CMAKE_MATCH_1}_LDFLAGS})
    elseif(dependency MATCHES "^deltaleaf")
      list(APPEND siblings deltaleaf)
      target_link_libraries(${shared} PUBLIC deltaleaf_shared)
    endif()
  endforeach()
  foreach(directory IN LISTS CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    list(REMOVE_ITEM system_flags "-L${directory}")
  endforeach()
  list(APPEND system_flags -pthread)
  target_link_libraries(${shared} PRIVATE ${system_flags})
  # A project in C alone does not know that the archive needs the C++ runtime.
  set(cxx_runtime -lstdc++ -lm)
  set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${siblings};${system_flags}")
  foreach(flag IN LISTS cxx_runtime)
    target_link_libraries(${target} INTERFACE $<$<LINK_LANGUAGE:C>:${flag}>)
  endforeach()

  if(DELTALEAF_INSTALL AND NOT DELTALEAF_SANITIZE)
    install(TARGETS ${target} ${shared} EXPORT deltaleaf-targets
            ARCHIVE COMPONENT development
            LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
            INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
    deltaleaf_install_pkg_config(${target} "${description}" "${siblings}"
                                 "${system_flags};${cxx_runtime}")
  endif()
endfunction()

# C programs that were linked against an earlier soname keep running. That library lacks the C++
# symbols, so a C++ program of its time fails to start, and does not misread a struct.
function(deltaleaf_keep_c_library soversion)
  if(DELTALEAF_SANITIZE OR NOT DELTALEAF_INSTALL)
    return()
  endif()
  set(library deltaleaf_c_${soversion})
  set(symbols "${PROJECT_SOURCE_DIR}/cmake/c_symbols.map")
  add_library(${library} SHARED $<TARGET_OBJECTS:deltaleaf>)
  set_target_properties(${library} PROPERTIES
    OUTPUT_NAME deltaleaf LINKER_LANGUAGE CXX SOVERSION ${soversion} LINK_DEPENDS "${symbols}"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/c-${soversion}")
  target_link_options(${library} PRIVATE "LINKER:--version-script=${symbols}")
  target_link_libraries(${library} PRIVATE $<TARGET_PROPERTY:deltaleaf_shared,LINK_LIBRARIES>)
  install(TARGETS ${library} LIBRARY COMPONENT runtime NAMELINK_SKIP)
endfunction()

function(deltaleaf_install_pkg_config library description requires private_flags)
  string(REPLACE "_" "-" name ${library})
  list(JOIN private_flags " " private_flags)
  # Relative to the file itself, since `cmake --install --prefix` may put it anywhere.
  file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}"
       "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  configure_file("${PROJECT_SOURCE_DIR}/cmake/library.pc.in" ${name}.pc @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.pc"
          DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" COMPONENT development)
endfunction()
