# The libraries, the generator and the fake's program.
set(public_include "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
# Named, so that a project without C++ can link the static library.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "c\\+\\+")
set(private_libraries OpenSSL::SSL OpenSSL::Crypto EXPAT::EXPAT simdjson::simdjson PkgConfig::dynaloop_deflate
    Threads::Threads m ${cxx_runtime} ${llhttp_library})

# What code inside the project compiles with: internal headers, and the libraries that they name.
add_library(dynaloop_internal INTERFACE)
target_include_directories(dynaloop_internal INTERFACE include src)
target_include_directories(dynaloop_internal SYSTEM INTERFACE ${llhttp_include})
target_link_libraries(dynaloop_internal INTERFACE PkgConfig::dynaloop_uv ${private_libraries})

# dynaloop_objects(<name> <glob>...): sources compiled once for the static and the shared library.
function(dynaloop_objects name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
    list(FILTER sources EXCLUDE REGEX "/src/fake/program/|/gen/main\\.c$")
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${name} PRIVATE dynaloop_internal)
endfunction()
dynaloop_objects(dynaloop_core src/core/*.c)
dynaloop_objects(dynaloop_client src/codec/*.c src/codec/*.cpp src/loop/*.c)
dynaloop_objects(dynaloop_fake src/fake/*.c)
dynaloop_objects(dynaloop_gen_objects gen/*.c)
target_sources(dynaloop_client PRIVATE ${llhttp_sources})
if(llhttp_sources)
    set_source_files_properties(${llhttp_sources} PROPERTIES COMPILE_OPTIONS -w)
endif()

configure_file(cmake/exports.map.in exports.map @ONLY)

# dynaloop_library(<name> <objects>...): the targets <name>_static and <name>_shared.
function(dynaloop_library name)
    list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
    foreach(kind static shared)
        string(TOUPPER ${kind} type)
        set(target ${name}_${kind})
        add_library(${target} ${type} ${objects})
        target_include_directories(${target} PUBLIC ${public_include})
        target_link_libraries(${target} PUBLIC PkgConfig::dynaloop_uv PRIVATE ${private_libraries})
        string(REGEX REPLACE "^dynaloop_" "" export_name ${target})
        set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} EXPORT_NAME ${export_name}
            EXCLUDE_FROM_ALL $<NOT:$<BOOL:${DYNALOOP_INSTALL}>>)
        add_library(dynaloop::${export_name} ALIAS ${target})
    endforeach()
    set_target_properties(${name}_shared PROPERTIES VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH "$ORIGIN")
    target_link_options(${name}_shared PRIVATE
        "$<$<PLATFORM_ID:Linux>:LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map>")
endfunction()
dynaloop_library(dynaloop dynaloop_core dynaloop_client)
dynaloop_library(dynaloop_testing dynaloop_fake)
target_link_libraries(dynaloop_testing_static PUBLIC dynaloop_static)
# The internals that the fake uses are exported for it (see src/core/visibility.h). Only a built-in llhttp, which
# has no state, is in both libraries.
target_link_libraries(dynaloop_testing_shared PUBLIC dynaloop_shared PRIVATE $<BUILD_INTERFACE:dynaloop_internal>)
target_sources(dynaloop_testing_shared PRIVATE ${llhttp_sources})
# Calls of exported functions within the client stay direct.
target_link_options(dynaloop_shared PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions>")

if(BUILD_SHARED_LIBS)
    set(default_kind shared)
else()
    set(default_kind static)
endif()
add_library(dynaloop::dynaloop ALIAS dynaloop_${default_kind})
add_library(dynaloop::testing ALIAS dynaloop_testing_${default_kind})

# The generator needs neither libuv nor simdjson, so it links the core alone.
add_library(dynaloop_core_archive STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:dynaloop_core>)
target_include_directories(dynaloop_gen_objects PRIVATE gen)
target_link_libraries(dynaloop_gen_objects PRIVATE PkgConfig::dynaloop_yaml)
add_library(dynaloop_gen STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:dynaloop_gen_objects>)
target_include_directories(dynaloop_gen INTERFACE include src gen)
target_link_libraries(dynaloop_gen INTERFACE PkgConfig::dynaloop_yaml)
add_executable(dynaloop-gen gen/main.c)
target_link_libraries(dynaloop-gen PRIVATE dynaloop_gen dynaloop_core_archive OpenSSL::Crypto m)
set_target_properties(dynaloop-gen PROPERTIES EXPORT_NAME gen)
add_executable(dynaloop::gen ALIAS dynaloop-gen)

# Only the programs need zlib.
if(DYNALOOP_TOOLS OR DYNALOOP_TESTS OR DYNALOOP_FUZZ)
    add_subdirectory(src/export)
endif()
if(DYNALOOP_TOOLS)
    add_subdirectory(src/fake/program)
endif()
