add_executable(vectors driver.c)
dynaloop_generate(vectors notes.yaml)
target_link_libraries(vectors PRIVATE harness)
