# What tendril_add_kernels does for FORTRAN. A .mod file suits one compiler, so the project compiles the runtime's modules.

# The library NAME_fortran, from the installed NAME.f90. It is built only if something links it.
function(_tendril_add_module name)
  get_target_property(headers tendril::tendril INTERFACE_INCLUDE_DIRECTORIES)
  set(modules "${CMAKE_BINARY_DIR}/${name}_fortran.modules")
  file(MAKE_DIRECTORY "${modules}")
  add_library(${name}_fortran STATIC EXCLUDE_FROM_ALL "${headers}/tendril/${name}.f90")
  set_target_properties(${name}_fortran PROPERTIES Fortran_MODULE_DIRECTORY "${modules}" POSITION_INDEPENDENT_CODE TRUE)
  target_include_directories(${name}_fortran INTERFACE "$<BUILD_INTERFACE:${modules}>")
  target_link_libraries(${name}_fortran PUBLIC ${ARGN})
endfunction()

function(_tendril_add_runtime_modules)
  _tendril_add_module(tendril tendril::tendril)
  if(TARGET tendril::mpi)
    _tendril_add_module(tendril_mpi tendril_fortran)
    get_target_property(libraries tendril::mpi INTERFACE_LINK_LIBRARIES)
    set_target_properties(tendril::mpi PROPERTIES INTERFACE_LINK_LIBRARIES "tendril_mpi_fortran;${libraries}")
  endif()
endfunction()

# Readies the target for the module of the script named `stem`.
function(_tendril_use_fortran target stem)
  _tendril_need_language(Fortran FORTRAN)
  if(NOT TARGET tendril_fortran)
    _tendril_add_runtime_modules()
  endif()
  _tendril_link(${target} tendril_fortran)

  # Targets that share a script would write the same .mod file, so they each get a folder. Any other keeps its own.
  set_property(GLOBAL APPEND PROPERTY "TENDRIL_USERS_OF_${stem}" ${target})
  get_property(users GLOBAL PROPERTY "TENDRIL_USERS_OF_${stem}")
  if(NOT users STREQUAL target)
    foreach(user IN LISTS users)
      get_target_property(folder ${user} TENDRIL_FOLDER)
      set_target_properties(${user} PROPERTIES Fortran_MODULE_DIRECTORY "${folder}")
    endforeach()
  endif()

  get_target_property(target_folder ${target} BINARY_DIR)
  get_property(modules TARGET ${target} PROPERTY Fortran_MODULE_DIRECTORY)
  get_filename_component(modules "${modules}" ABSOLUTE BASE_DIR "${target_folder}")
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:Fortran>:${modules}>>")
endfunction()
