# The libraries that the client links. Used by this build and by find_package(dynaloop).
find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(EXPAT REQUIRED)
find_package(simdjson REQUIRED)
# The shim depends on simdjson's internals (see src/codec/json/tape.h), which a new major version may change.
if(simdjson_VERSION VERSION_LESS 3.0 OR simdjson_VERSION VERSION_GREATER_EQUAL 5.0)
    message(FATAL_ERROR "dynaloop needs simdjson 3 or 4, and found ${simdjson_VERSION} in ${simdjson_DIR}")
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(dynaloop_uv REQUIRED IMPORTED_TARGET GLOBAL libuv>=1.44)
pkg_check_modules(dynaloop_deflate REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
