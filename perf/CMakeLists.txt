add_executable(dynaloop-load load/calls.c load/chooser.c load/entity.c load/main.c load/options.c load/report.c
    load/tally.c load/worker.c)
target_link_libraries(dynaloop-load PRIVATE dynaloop_gen dynaloop_static dynaloop_internal m)
if(DYNALOOP_TESTS)
    cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies perf_load dynaloop-load)
endif()

# The benchmarks read /proc and use epoll. bench.py runs them.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_library(canned_server STATIC canned_server.c canned_items.c)
    target_include_directories(canned_server PUBLIC ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(canned_server PUBLIC PkgConfig::dynaloop_uv PRIVATE OpenSSL::SSL PkgConfig::dynaloop_deflate)
    add_executable(canned canned.c)
    target_link_libraries(canned PRIVATE canned_server)

    add_executable(floor floor.c)
    target_link_libraries(floor PRIVATE OpenSSL::SSL PkgConfig::dynaloop_uv)

    add_library(harness STATIC harness.c memory_transport.c wire_bytes.c)
    target_include_directories(harness PUBLIC .)
    target_link_libraries(harness PUBLIC dynaloop::dynaloop PRIVATE PkgConfig::dynaloop_deflate)

    foreach(program driver sharing)
        add_executable(${program} ${program}.c)
        dynaloop_generate(${program} bench.yaml)
        target_link_libraries(${program} PRIVATE harness)
    endforeach()

    add_executable(awaited awaited.cpp)
    dynaloop_generate(awaited bench.yaml)
    target_link_libraries(awaited PRIVATE harness)

    add_executable(weather_driver weather/driver.c)
    dynaloop_generate(weather_driver bench.yaml)
    target_include_directories(weather_driver PRIVATE .)
    target_link_libraries(weather_driver PRIVATE dynaloop::dynaloop)

    add_executable(stream_decode stream_decode.c)
    dynaloop_generate(stream_decode bench.yaml)
    target_link_libraries(stream_decode PRIVATE dynaloop_static dynaloop_internal)

    add_executable(fake_speed fake_speed.c replay.c)
    target_link_libraries(fake_speed PRIVATE canned_server dynaloop::testing)

    add_subdirectory(wide)
    add_subdirectory(leases)
    add_subdirectory(vectors)

    add_executable(startup startup.c)
    target_link_libraries(startup PRIVATE dynaloop::dynaloop)

    add_executable(idle idle.c)
    target_link_libraries(idle PRIVATE dynaloop::dynaloop)

    foreach(program bulk_writer slow_reader)
        add_executable(${program} ${program}.c)
        dynaloop_generate(${program} ${PROJECT_SOURCE_DIR}/tests/schemas/shop.yaml)
        target_link_libraries(${program} PRIVATE canned_server dynaloop::dynaloop)
    endforeach()
endif()
