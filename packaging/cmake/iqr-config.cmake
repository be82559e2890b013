# find_package(iqr) gives the targets iqr::iqr and iqr::static, and the paths of the
# drivers in IQR_C_COMPILER and IQR_Fortran_COMPILER. It works wherever the tree is moved.

get_filename_component(_iqr_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_iqr_prefix "${_iqr_prefix}/../../.." ABSOLUTE)

if(NOT TARGET iqr::iqr)
  add_library(iqr::iqr SHARED IMPORTED)
  set_target_properties(iqr::iqr PROPERTIES
    IMPORTED_LOCATION "${_iqr_prefix}/lib/libiqr.so.1"
    IMPORTED_SONAME "libiqr.so.1")

  add_library(iqr::static STATIC IMPORTED)
  set_target_properties(iqr::static PROPERTIES
    IMPORTED_LOCATION "${_iqr_prefix}/lib/libiqr.a"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m")

  # CMake must not find the VMS includes itself: it would put the colon of their names in a Makefile.
  set_target_properties(iqr::iqr iqr::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "$<$<NOT:$<COMPILE_LANGUAGE:Fortran>>:${_iqr_prefix}/include/iqr>"
    INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:Fortran>:-I${_iqr_prefix}/include/iqr>")
endif()

# What gfortran needs for the VMS includes. They change every derived type, so no target adds them.
set(IQR_Fortran_FLAGS -fdec -fpack-derived)
set(IQR_C_COMPILER "${_iqr_prefix}/bin/iqr-cc")
set(IQR_Fortran_COMPILER "${_iqr_prefix}/bin/iqr-fc")
unset(_iqr_prefix)
