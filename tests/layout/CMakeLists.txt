# Checks of the tree itself.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME layout_includes
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.py ${PROJECT_SOURCE_DIR})

# All internal headers in one file, which compiles only if no two of them give one name two meanings.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.h ${PROJECT_SOURCE_DIR}/gen/*.h)
list(FILTER headers EXCLUDE REGEX "/emitters\\.h$") # a list for macros, not declarations
list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"\n")
string(JOIN "" includes ${headers})
file(CONFIGURE OUTPUT all_headers.c CONTENT "${includes}\nint main(void) { return 0; }\n")
add_executable(layout_headers ${CMAKE_CURRENT_BINARY_DIR}/all_headers.c)
target_link_libraries(layout_headers PRIVATE dynaloop_gen dynaloop_internal)
add_test(NAME layout_headers COMMAND layout_headers)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    add_custom_target(layout_shared ALL DEPENDS dynaloop_static dynaloop_testing_shared)
    add_test(NAME layout_shared COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_shared.py
        $<TARGET_FILE:dynaloop_static> $<TARGET_FILE:dynaloop_shared> $<TARGET_FILE:dynaloop_testing_shared>)
endif()
