add_executable(example-cpp main.cpp)
dynaloop_generate(example-cpp library.yaml)
target_link_libraries(example-cpp PRIVATE dynaloop::dynaloop)
# Errors are values, so a program needs no exceptions.
target_compile_options(example-cpp PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)

if(DYNALOOP_TESTS AND DYNALOOP_TOOLS)
    find_package(Python3 REQUIRED COMPONENTS Interpreter)
    # "thread" in the name has it run under TSan too.
    add_custom_target(example-cpp-threads)
    add_dependencies(example-cpp-threads example-cpp dynaloop-fake)
    add_test(NAME example-cpp-threads COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_daemon.py
        $<TARGET_FILE:example-cpp> $<TARGET_FILE:dynaloop-fake>)
    set_tests_properties(example-cpp-threads PROPERTIES TIMEOUT 120)
endif()
