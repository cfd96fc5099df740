# Files in the layout of DynamoDB's export to S3, for the programs dynaloop and dynaloop-fake.
find_package(ZLIB REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(dynaloop_export STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(dynaloop_export PUBLIC dynaloop_static dynaloop_internal PRIVATE ZLIB::ZLIB)
