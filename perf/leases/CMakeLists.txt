add_executable(lease_worker worker.c)
target_link_libraries(lease_worker PRIVATE dynaloop::dynaloop)

if(DYNALOOP_TESTS)
    find_package(Python3 REQUIRED COMPONENTS Interpreter)
    add_custom_target(perf_failover DEPENDS lease_worker dynaloop-fake)
    add_test(NAME perf_failover COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/perf/test_failover.py
        $<TARGET_FILE:dynaloop-fake> $<TARGET_FILE:lease_worker>)
    set_tests_properties(perf_failover PROPERTIES LABELS perf TIMEOUT 300)
endif()
