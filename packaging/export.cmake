# Written by honecc export, for @COMPILER@ on @TARGET@. Under another compiler it changes nothing.
# Configure with: cmake -DCMAKE_PROJECT_INCLUDE=/path/to/honecc.cmake
include_guard(GLOBAL)

function(honecc_fits language result)
  set(${result} FALSE PARENT_SCOPE)
  if(CMAKE_${language}_COMPILER_ID STREQUAL "@CMAKE_ID@"
     AND CMAKE_${language}_COMPILER_VERSION MATCHES "^@CMAKE_VERSION@[.]"
     AND "@TARGET@" MATCHES "^${CMAKE_SYSTEM_PROCESSOR}-" AND NOT CMAKE_CROSSCOMPILING
     AND NOT CMAKE_${language}_FLAGS MATCHES "-fsanitize=|--coverage")
    set(${result} TRUE PARENT_SCOPE)
  endif()
endfunction()

function(honecc_tune_target target)
  set(honecc_folder "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(compile @CMAKE_COMPILE@)
  set(link @CMAKE_LINK@)
  # With the flags, these sources could behave differently.
  set(left_alone @LEFT_ALONE@)
  list(TRANSFORM compile REPLACE ".+" "$<$<NOT:$<CONFIG:Debug>>:\\0>")
  list(TRANSFORM link REPLACE ".+" "$<$<NOT:$<CONFIG:Debug>>:\\0>")
  honecc_fits(C c_fits)
  honecc_fits(CXX cxx_fits)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME)
    if(name IN_LIST left_alone OR NOT (c_fits AND name MATCHES "[.]c$"
                                       OR cxx_fits AND name MATCHES "[.](cc|cpp|cxx|C)$"))
      continue()
    endif()
    get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${folder}")
    get_property(is_tuned SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY HONECC_TUNED)
    if(NOT is_tuned)
      set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY HONECC_TUNED TRUE)
      set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS ${compile})
    endif()
  endforeach()
  if((c_fits OR NOT CMAKE_C_COMPILER_ID) AND (cxx_fits OR NOT CMAKE_CXX_COMPILER_ID))
    set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS ${link})
  endif()
endfunction()

function(honecc_tune_folder folder)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "UTILITY|INTERFACE")
      honecc_tune_target(${target})
    endif()
  endforeach()
  get_property(below DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(next IN LISTS below)
    honecc_tune_folder("${next}")
  endforeach()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL honecc_tune_folder "${CMAKE_SOURCE_DIR}")
