# Each test_NAME.c is a program and a CTest test, named by its path: loop/net/test_dns.c is loop_net_dns.
# Its label is its top folder. The sources in a folder NAME beside it are part of it. See CONTRIBUTING.md.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
list(FILTER support EXCLUDE REGEX "/test\\.c$")

# A library for each schema, built when a test includes its header.
file(GLOB schemas CONFIGURE_DEPENDS schemas/*.yaml golden/*/*.yaml)
foreach(schema IN LISTS schemas)
    cmake_path(GET schema STEM name)
    cmake_path(GET schema PARENT_PATH folder)
    file(GLOB hooks CONFIGURE_DEPENDS ${folder}/${name}_hooks.c)
    add_library(schema_${name} STATIC EXCLUDE_FROM_ALL ${hooks})
    dynaloop_generate(schema_${name} ${schema})
    target_include_directories(schema_${name} PUBLIC ${folder} ${PROJECT_SOURCE_DIR}/include)
endforeach()

# link_for_test(<target> <source>): the schemas that <source> includes, and every library of the project.
function(link_for_test target source)
    file(STRINGS ${source} includes REGEX "^#include \"[a-z0-9_]+\\.h\"")
    list(TRANSFORM includes REPLACE ".*\"(.*)\\.h\".*" "schema_\\1")
    foreach(library IN LISTS includes)
        if(TARGET ${library})
            target_link_libraries(${target} PRIVATE ${library})
        endif()
    endforeach()
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${target} PRIVATE ${ARGN} dynaloop_gen dynaloop_testing_static dynaloop_internal)
endfunction()

if(DYNALOOP_FUZZ)
    file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
    foreach(source IN LISTS fuzzers)
        cmake_path(GET source STEM name)
        add_executable(${name} ${source})
        link_for_test(${name} ${source} -fsanitize=fuzzer)
    endforeach()
    return()
endif()

pkg_check_modules(dynaloop_check REQUIRED IMPORTED_TARGET check)
add_library(test_support STATIC support/test.c ${support})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC dynaloop_testing_static dynaloop_internal PkgConfig::dynaloop_check)

# No test may reach AWS, a metadata service or the user's own configuration.
set(test_environment AWS_EC2_METADATA_DISABLED=true AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
    DYNALOOP_SOURCE_DIR=${PROJECT_SOURCE_DIR} DYNALOOP_BINARY_DIR=${PROJECT_BINARY_DIR})

file(GLOB_RECURSE tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS test_*.c test_*.cpp)
list(FILTER tests EXCLUDE REGEX "^(support|compile|fuzz)/")
foreach(source IN LISTS tests)
    string(REGEX REPLACE "/test_([^/.]+)\\.c(pp)?$" "_\\1" name ${source})
    string(REPLACE / _ name ${name})
    string(REGEX MATCH "^[^/]+" area ${source})
    string(REGEX REPLACE "test_([^/.]+)\\.c(pp)?$" "\\1" folder ${source})
    file(GLOB parts CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER parts EXCLUDE REGEX "/test_[^/]*$")
    add_executable(${name} ${source} ${parts})
    link_for_test(${name} ${source} test_support)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS ${area} ENVIRONMENT "${test_environment}" TIMEOUT 300)
endforeach()

# A fuzzer without libFuzzer replays its seeds, which hold what fuzzing has found.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
foreach(source IN LISTS fuzzers)
    cmake_path(GET source STEM name)
    string(REGEX REPLACE "^fuzz_" "" seeds ${name})
    add_executable(${name} ${source} fuzz/replay.c)
    link_for_test(${name} ${source})
    add_test(NAME ${name} COMMAND ${name} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds/${seeds})
endforeach()

add_subdirectory(layout)
add_subdirectory(compile)
add_subdirectory(interop)
add_subdirectory(docs)
