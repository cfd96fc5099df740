# A toolchain file for Debian's ARM64 cross compiler. ARM64_ROOT is a folder into which Debian's arm64 libraries
# were unpacked; leave it out if they are installed as PACKAGE:arm64.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARM64_ROOT)

set(arm64_libraries "${ARM64_ROOT}/usr/lib/aarch64-linux-gnu")
set(arm64_library_path "${arm64_libraries}:${ARM64_ROOT}/lib/aarch64-linux-gnu")
set(ENV{PKG_CONFIG_LIBDIR} "${arm64_libraries}/pkgconfig:${ARM64_ROOT}/usr/share/pkgconfig")
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=${arm64_library_path}")

if(ARM64_ROOT)
    set(ENV{PKG_CONFIG_SYSROOT_DIR} "${ARM64_ROOT}")
    list(APPEND CMAKE_FIND_ROOT_PATH "${ARM64_ROOT}")
    set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
    foreach(kind LIBRARY INCLUDE PACKAGE)
        set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
    endforeach()
    foreach(language C CXX)
        set(CMAKE_${language}_STANDARD_INCLUDE_DIRECTORIES "${ARM64_ROOT}/usr/include/aarch64-linux-gnu"
            "${ARM64_ROOT}/usr/include")
    endforeach()
    foreach(kind EXE SHARED)
        set(CMAKE_${kind}_LINKER_FLAGS_INIT "-Wl,-rpath-link,${arm64_library_path}")
    endforeach()
endif()
