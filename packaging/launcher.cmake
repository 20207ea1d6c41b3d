# Puts honecc before every compile and link of a CMake project:
#
#   cmake -B build -DCMAKE_PROJECT_INCLUDE="$(honecc --cmake-file)"
#
# A launcher that is set already, such as ccache, stays behind it.
if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "This CMake has no launcher for links. Build with: honecc exec -- cmake --build DIR")
endif()
get_filename_component(honecc_launcher "${CMAKE_CURRENT_LIST_DIR}/../../bin/honecc" ABSOLUTE)
foreach(honecc_variable C_COMPILER C_LINKER CXX_COMPILER CXX_LINKER)
  set(honecc_variable CMAKE_${honecc_variable}_LAUNCHER)
  if(NOT "${${honecc_variable}}" MATCHES "(^|/)honecc(;|$)")
    set(${honecc_variable} "${honecc_launcher}" ${${honecc_variable}})
  endif()
endforeach()
