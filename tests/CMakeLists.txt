pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "Without cmocka, there are no tests.")
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(tool list-knobs fingerprint function-checksum cost-orders try-rewrites remove-stamp show-machine
        show-object)
  add_executable(${tool} ${tool}.c)
  target_link_libraries(${tool} heavy)
endforeach()

file(GLOB units CONFIGURE_DEPENDS unit/*.c)
foreach(source IN LISTS units)
  get_filename_component(name ${source} NAME_WE)
  add_executable(test-${name} ${source})
  target_link_libraries(test-${name} heavy PkgConfig::CMOCKA)
  add_test(NAME unit/${name} COMMAND test-${name})
  set_tests_properties(unit/${name} PROPERTIES TIMEOUT 300 PROCESSORS 2 LABELS "sanitized;quick")
endforeach()

# Its many searches are slow under the sanitizers, and the tests of `simulate` run the same code there.
set_tests_properties(unit/search PROPERTIES LABELS "plain;quick")

target_sources(test-ini PRIVATE ../src/cli/ini_value.c)

# Each folder fuzz/seeds/NAME is the test fuzz/NAME. scripts/fuzz builds `libfuzzer`.
set(readers ini ini_value options parse requests train_options)
list(TRANSFORM readers REPLACE ".+" "../src/cli/\\0.c")
add_library(fuzz STATIC fuzz/fuzz.c fuzz/commands.c fuzz/recipes.c fuzz/learning.c fuzz/subjects.c
            ${readers})
target_link_libraries(fuzz PUBLIC heavy)
add_executable(mutate fuzz/mutate.c)
target_link_libraries(mutate fuzz)
add_executable(libfuzzer EXCLUDE_FROM_ALL fuzz/libfuzzer.c)
target_link_libraries(libfuzzer fuzz -fsanitize=fuzzer)
file(GLOB seeds CONFIGURE_DEPENDS fuzz/seeds/*)
foreach(folder IN LISTS seeds)
  get_filename_component(name ${folder} NAME)
  add_test(NAME fuzz/${name} COMMAND mutate ${folder} 1500)
  set_tests_properties(fuzz/${name} PROPERTIES TIMEOUT 300 PROCESSORS 2 LABELS "sanitized;quick")
endforeach()

# Each function test_NAME in cli/FILE.sh is the test FILE/NAME. Its labels say where it runs:
#
#   sanitized  `make test` runs it under ASan and UBSan.
#   plain      `make test` runs it in the optimised build. This is for a slow test that spends its
#              time in other programs, or whose code other tests run sanitized. A test of the
#              launcher may need both labels, since the launcher is static only in this build.
#   quick      `make test-quick` runs it too. These tests take under a minute together.
#   waits      It mostly waits, so it runs beside two others. `ctest -j5` makes that room.
#
# A test takes its labels from a line "# labels: ..." directly above the function, or else from the
# file's line "# default labels: ...". With neither, it is `sanitized`.
function(add_script_test file name labels)
  if(NOT labels MATCHES "^(plain|sanitized|plain sanitized)( quick| waits)?$")
    message(FATAL_ERROR "The test ${file}/${name} has invalid labels: ${labels}")
  endif()
  string(REPLACE " " ";" labels "${labels}")
  add_test(NAME ${file}/${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-one ${CMAKE_BINARY_DIR} ${file} ${name})
  set_tests_properties(${file}/${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 LABELS "${labels}")
  if("waits" IN_LIST labels)
    set_tests_properties(${file}/${name} PROPERTIES RESOURCE_LOCK waits COST 1)
  else()
    set_tests_properties(${file}/${name} PROPERTIES PROCESSORS 2)
  endif()
endfunction()

file(GLOB scripts CONFIGURE_DEPENDS cli/*.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script IN LISTS scripts)
  get_filename_component(file ${script} NAME_WE)
  file(READ ${script} text)
  set(default_labels sanitized)
  if(text MATCHES "\n# default labels: ([^\n]*)")
    set(default_labels "${CMAKE_MATCH_1}")
  endif()
  string(REGEX MATCHALL "(\n# labels: [^\n]*)?\ntest_[a-z0-9_]+\\(\\)" definitions "${text}")
  foreach(definition IN LISTS definitions)
    set(labels "${default_labels}")
    if(definition MATCHES "# labels: ([^\n]*)")
      set(labels "${CMAKE_MATCH_1}")
    endif()
    string(REGEX REPLACE ".*\ntest_([a-z0-9_]+).*" "\\1" name "${definition}")
    add_script_test(${file} ${name} "${labels}")
  endforeach()
endforeach()
