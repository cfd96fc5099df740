add_executable(example-outbox main.c worker.c)
dynaloop_generate(example-outbox shop.yaml)
target_link_libraries(example-outbox PRIVATE dynaloop::dynaloop dynaloop::testing)

if(DYNALOOP_TESTS)
    add_test(NAME example-outbox COMMAND example-outbox)
endif()
