cmake_minimum_required(VERSION 3.25)
project(honecc VERSION 0.1.0 LANGUAGES C)

set(HONECC_LLVM_VERSION 22 CACHE STRING "The version of LLVM, clang and lld")
set(HONECC_OLDER_LLVM 19 CACHE STRING "Other versions of clang that get decisions below the file")
option(HONECC_SANITIZE "Build with ASan and UBSan" OFF)
option(HONECC_COVERAGE "Count the lines that are run; see scripts/coverage" OFF)
option(HONECC_WERROR "Treat warnings as errors" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Installed programs keep the libraries that they were linked with, where those are not the system's.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HEAVY REQUIRED IMPORTED_TARGET sqlite3 inih libpcre2-8)
# Linked statically, so that the launcher has no library to load.
find_library(JANSSON NAMES libjansson.a jansson REQUIRED)
find_library(XXHASH NAMES libxxhash.a xxhash REQUIRED)
# Any CBLAS will do. BLIS is slower than OpenBLAS, but its old builds run on new processors.
find_library(CBLAS blas HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blis-serial REQUIRED)
find_path(CBLAS_HEADERS cblas.h HINTS /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/blis-serial REQUIRED)
find_library(XGBOOST xgboost REQUIRED)
find_program(LLVM_CONFIG llvm-config-${HONECC_LLVM_VERSION})

include_directories(src)
add_compile_definitions(_GNU_SOURCE HONECC_VERSION="${PROJECT_VERSION}"
                        HONECC_LLVM_VERSION="${HONECC_LLVM_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    $<$<BOOL:${HONECC_WERROR}>:-Werror>)
add_link_options(LINKER:--gc-sections,--as-needed)

# It is linked into users' programs, and so is built before any option that would instrument it.
add_library(honecc-profile-hook STATIC src/runtime/profile_hook.c)
set_target_properties(honecc-profile-hook PROPERTIES ARCHIVE_OUTPUT_DIRECTORY libexec/honecc)

# The counters are bytes of a file that every process maps, so fork, exec, _exit and kill lose none.
if(HONECC_COVERAGE)
  set(counting -fprofile-instr-generate=${CMAKE_BINARY_DIR}/counts/%m.profraw -fprofile-continuous)
  add_library(coverage OBJECT tests/coverage.c)
  add_compile_options(${counting} -fcoverage-mapping "SHELL:-mllvm -enable-single-byte-coverage"
                      "SHELL:-mllvm -system-headers-coverage")
  add_link_options(${counting} LINKER:--wrap=getenv)
  link_libraries(coverage)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/honecc)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/honecc)

# They are loaded into programs that have no sanitizer runtime, and so are never built with one.
add_library(honecc-recorder MODULE src/bin/recorder.c src/toolchain/tool.c)
add_library(honecc-profile MODULE src/bin/profile_writer.c)
set_target_properties(honecc-recorder honecc-profile PROPERTIES C_VISIBILITY_PRESET hidden)

# It stands between honecc and each run of a workload, so it is small and has no sanitizer.
add_executable(honecc-peak src/bin/peak.c)

set(injected_base error file hash memory path text)
list(TRANSFORM injected_base REPLACE ".+" "src/util/\\0.c")

find_library(OPENCL OpenCL)
find_path(OPENCL_HEADERS CL/cl_layer.h)
if(OPENCL AND OPENCL_HEADERS)
  add_compile_definitions(CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_1_APIS
                          CL_USE_DEPRECATED_OPENCL_1_2_APIS)
  # The same holds for the layer.
  file(GLOB layer_sources CONFIGURE_DEPENDS src/opencl/layer/*.c)
  add_library(honecc-layer MODULE ${layer_sources} src/opencl/cache.c src/recipe/kernels.c src/recipe/variant.c
              src/util/json.c src/util/cancel.c src/ast/lexer.c src/toolchain/response_file.c ${injected_base})
  target_link_libraries(honecc-layer jansson ${XXHASH} m Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(honecc-layer PRIVATE LINKER:--exclude-libs,ALL,--no-undefined,-z,nodelete)
  set_target_properties(honecc-layer PROPERTIES C_VISIBILITY_PRESET hidden)
endif()

file(GLOB OMPT_HEADER /usr/lib/llvm-${HONECC_LLVM_VERSION}/lib/clang/*/include/omp-tools.h)
if(OMPT_HEADER)
  # And for the OMPT tool. Only that one of clang's headers may be seen.
  configure_file(${OMPT_HEADER} ompt/omp-tools.h COPYONLY)
  file(GLOB ompt_sources CONFIGURE_DEPENDS src/offload/ompt/*.c)
  add_library(honecc-ompt MODULE ${ompt_sources} ${injected_base})
  target_include_directories(honecc-ompt SYSTEM PRIVATE ${CMAKE_BINARY_DIR}/ompt)
  target_link_libraries(honecc-ompt ${XXHASH} Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(honecc-ompt PRIVATE LINKER:--exclude-libs,ALL,--no-undefined)
  set_target_properties(honecc-ompt PROPERTIES C_VISIBILITY_PRESET hidden)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    set_source_files_properties(src/offload/ompt/content_hash.c PROPERTIES COMPILE_OPTIONS "-O3;-mavx2")
  endif()
  install(TARGETS honecc-ompt DESTINATION libexec/honecc)
else()
  message(WARNING "Without libomp-${HONECC_LLVM_VERSION}-dev, OpenMP offload is not traced.")
endif()

# It runs with libhonecc-profile.so preloaded, and so has no sanitizer either.
add_executable(honecc-serve src/bin/serve.c src/process/listeners.c src/process/mounts.c
               src/process/network.c src/process/procfs.c src/util/memory.c src/util/text.c)

if(HONECC_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# A library of all the sources in some folders under src/.
function(honecc_library name)
  list(TRANSFORM ARGN REPLACE ".+" "src/\\0/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} STATIC ${sources})
endfunction()

honecc_library(light util process ir ast elf recipe toolchain goal compile optimise link guard launcher build)
target_link_libraries(light PUBLIC ${JANSSON} ${XXHASH} Threads::Threads m supc++)

honecc_library(heavy ml stats store measure workload search cluster experience proposers simulate
               policy train project analysis tune export opencl opencl/kernel opencl/t1 offload offload/trace
               offload/source offload/analysis offload/transform report)
target_link_libraries(heavy PUBLIC light PkgConfig::HEAVY ${CBLAS} ${XGBOOST})
target_include_directories(heavy SYSTEM PRIVATE ${CBLAS_HEADERS})
set_source_files_properties(src/ml/lstm.c src/ml/adam.c PROPERTIES
                            COMPILE_OPTIONS "-O3;-fno-trapping-math;-fno-math-errno")

add_executable(honecc src/bin/launcher.c)
target_link_libraries(honecc light)
# Loading even the C library is a third of the launcher's time.
include(CheckLinkerFlag)
check_linker_flag(C -static-pie HAS_STATIC_PIE)
if(HAS_STATIC_PIE AND NOT HONECC_SANITIZE AND "${JANSSON}${XXHASH}" MATCHES "\\.a.*\\.a$")
  target_link_options(honecc PRIVATE -static-pie)
endif()
if(HAS_STATIC_PIE)
  target_link_options(honecc-peak PRIVATE -static-pie)
endif()
set_target_properties(honecc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(honecc-main src/bin/main.c ${cli_sources})
target_link_libraries(honecc-main heavy)

find_package(OpenSSL 3 REQUIRED)
add_executable(honecc-tunnel src/bin/tunnel.c src/tunnel/channel.c src/tunnel/tunnel.c)
target_link_libraries(honecc-tunnel light OpenSSL::SSL)

install(TARGETS honecc DESTINATION bin)
install(TARGETS honecc-main honecc-peak honecc-profile honecc-profile-hook honecc-recorder honecc-serve
        honecc-tunnel DESTINATION libexec/honecc)

# The manual page and the shells' completion are made from honecc's own --help.
set(described man/man1/honecc.1 bash-completion/completions/honecc zsh/site-functions/_honecc)
foreach(file IN LISTS described)
  get_filename_component(folder share/${file} DIRECTORY)
  install(FILES ${CMAKE_BINARY_DIR}/share/${file} DESTINATION ${folder} OPTIONAL)
endforeach()
list(TRANSFORM described PREPEND share/)
file(GLOB templates CONFIGURE_DEPENDS packaging/*)
add_custom_command(OUTPUT ${described} DEPENDS honecc honecc-main ${templates} VERBATIM
                   COMMAND ${CMAKE_SOURCE_DIR}/packaging/generate $<TARGET_FILE:honecc> share)
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_target(described ALL DEPENDS ${described})
endif()
install(FILES README.md CHANGELOG.md DESTINATION share/doc/honecc)
install(DIRECTORY docs DESTINATION share/doc/honecc)

# The launcher compiles these files into users' programs. They are built here only to be checked.
file(GLOB runtime_sources CONFIGURE_DEPENDS src/runtime/*.c)
list(FILTER runtime_sources EXCLUDE REGEX profile_hook)
foreach(source IN LISTS runtime_sources)
  get_filename_component(name ${source} NAME)
  configure_file(${source} libexec/honecc/${name} COPYONLY)
endforeach()
install(FILES ${runtime_sources} DESTINATION libexec/honecc)
configure_file(src/runtime/site_counts.h libexec/honecc/runtime/site_counts.h COPYONLY)
install(FILES src/runtime/site_counts.h DESTINATION libexec/honecc/runtime)
add_library(runtime OBJECT ${runtime_sources})
target_compile_definitions(runtime PRIVATE HUGE_LEVEL=3 WRAP_malloc WRAP_calloc WRAP_realloc WRAP__Znwm)

foreach(name launcher.cmake export.cmake export.ini export.mk)
  configure_file(packaging/${name} share/honecc/${name} COPYONLY)
  install(FILES packaging/${name} DESTINATION share/honecc)
endforeach()

file(GLOB models CONFIGURE_DEPENDS models/*.safetensors models/*.json)
foreach(model IN LISTS models)
  get_filename_component(name ${model} NAME)
  configure_file(${model} share/honecc/models/${name} COPYONLY)
endforeach()
install(FILES ${models} DESTINATION share/honecc/models)

if(LLVM_CONFIG)
  execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(PREPEND llvm "${CMAKE_SYSROOT}")
endif()
if(EXISTS ${llvm}/include/llvm-c/Core.h)
  honecc_library(llvm llvm dataflow)
  target_include_directories(llvm SYSTEM PRIVATE ${llvm}/include)
  file(REAL_PATH ${llvm}/lib/libLLVM.so libllvm)
  target_link_libraries(llvm PUBLIC light ${libllvm})
  add_executable(honecc-passes src/bin/passes.c)
  target_link_libraries(honecc-passes llvm heavy)
  install(TARGETS honecc-passes DESTINATION libexec/honecc)
  add_executable(skim bench/skim.c)
  target_link_libraries(skim llvm heavy)
  set_target_properties(skim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bench)
else()
  message(WARNING "Without llvm-${HONECC_LLVM_VERSION}-dev, the order of passes is not tuned.")
endif()

# Bitcode must be read and written by the LLVM of the user's clang, so there is one for each.
foreach(version IN LISTS HONECC_OLDER_LLVM)
  set(older ${CMAKE_SYSROOT}/usr/lib/llvm-${version})
  if(TARGET llvm AND EXISTS ${older}/include/llvm-c/Core.h AND NOT HONECC_SANITIZE)
    get_target_property(sources llvm SOURCES)
    add_executable(honecc-passes-${version} src/bin/passes.c ${sources})
    target_include_directories(honecc-passes-${version} SYSTEM PRIVATE ${older}/include)
    set_target_properties(honecc-passes-${version} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    file(REAL_PATH ${older}/lib/libLLVM.so libllvm)
    target_link_libraries(honecc-passes-${version} heavy ${libllvm})
    install(TARGETS honecc-passes-${version} DESTINATION libexec/honecc)
  endif()
endforeach()

if(EXISTS ${llvm}/include/clang-c/Index.h)
  add_executable(honecc-source src/bin/source.c src/libclang/listing.c)
  target_include_directories(honecc-source SYSTEM PRIVATE ${llvm}/include)
  # libclang looks for its headers beside the path that it was loaded by.
  target_link_libraries(honecc-source light ${llvm}/lib/libclang.so)
  set_target_properties(honecc-source PROPERTIES INSTALL_RPATH ${llvm}/lib)
  install(TARGETS honecc-source DESTINATION libexec/honecc)
endif()

if(TARGET honecc-layer AND TARGET honecc-source)
  file(GLOB device_sources CONFIGURE_DEPENDS src/opencl/device/*.c)
  add_executable(honecc-device src/bin/device.c src/opencl/cache.c src/opencl/capture.c ${device_sources})
  target_link_libraries(honecc-device light ${OPENCL})
  install(TARGETS honecc-layer honecc-device DESTINATION libexec/honecc)
else()
  message(WARNING "Without ocl-icd-opencl-dev and libclang-${HONECC_LLVM_VERSION}-dev, OpenCL is not tuned.")
endif()

foreach(tool speeds site_model inline_policy)
  add_executable(${tool} bench/${tool}.c)
  target_link_libraries(${tool} heavy)
  set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bench)
endforeach()

enable_testing()
add_subdirectory(tests)
