# tendril_add_kernels(target FILE.lua... [BACKEND cuda|cpu] [FORTRAN] [SET key=value...] [INCLUDE dir...])
#
# Generates the scripts' code in a folder of the target's own, compiles it into the target, and links the runtime.

# Links as target_link_libraries(PUBLIC) does. Calling that would be an error if the project calls it without a keyword.
function(_tendril_link target)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${ARGN})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${ARGN})
endfunction()

# CMake cannot enable a language from a function, and would silently leave out the sources of one that is not enabled.
function(_tendril_need_language language reason)
  if(NOT CMAKE_${language}_COMPILER_LOADED)
    message(FATAL_ERROR "tendril_add_kernels: ${reason} needs the language ${language}. Add it to project().")
  endif()
endfunction()

# Readies the target for generated C, and sets `result` to the flags of those sources. Its other sources do not get them.
function(_tendril_use_cpu target result)
  _tendril_need_language(C "BACKEND cpu")
  target_compile_features(${target} PRIVATE c_std_11)
  set(flags -O3)
  if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
    list(APPEND flags -fno-math-errno -fno-trapping-math)
  endif()
  find_package(OpenMP QUIET COMPONENTS C)
  if(OpenMP_C_FOUND)
    separate_arguments(openmp NATIVE_COMMAND "${OpenMP_C_FLAGS}")
    list(APPEND flags ${openmp})
    _tendril_link(${target} ${OpenMP_C_LIBRARIES})
  else()
    message(WARNING "tendril_add_kernels: the C compiler has no OpenMP, so the kernels of ${target} use one thread.")
  endif()
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

# Sets `result` to gen's flags for the caller's arg_SET and arg_INCLUDE.
function(_tendril_script_flags result)
  set(flags "")
  foreach(setting IN LISTS arg_SET)
    if(NOT setting MATCHES "^[^=]+=")
      message(FATAL_ERROR "tendril_add_kernels: SET takes key=value, but was given '${setting}'.")
    endif()
    string(REPLACE ";" "$<SEMICOLON>" setting "${setting}")
    list(APPEND flags "--set=${setting}")
  endforeach()
  foreach(folder IN LISTS arg_INCLUDE)
    get_filename_component(folder "${folder}" ABSOLUTE)
    list(APPEND flags -I "${folder}")
  endforeach()
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# Sets `result` to the name of the script's files, which no other script of the target may have.
function(_tendril_claim_stem target script result)
  get_source_file_property(is_generated "${script}" GENERATED)
  get_filename_component(stem "${script}" NAME_WLE)
  get_target_property(stems ${target} TENDRIL_STEMS)
  if(NOT script MATCHES "[.]lua$")
    message(FATAL_ERROR "tendril_add_kernels: '${script}' is neither a .lua file nor a keyword.")
  elseif(NOT is_generated AND NOT EXISTS "${script}")
    message(FATAL_ERROR "tendril_add_kernels: there is no script ${script}.")
  elseif(stem IN_LIST stems)
    message(FATAL_ERROR "tendril_add_kernels: ${target} already has a script named ${stem}.lua. Rename one of them.")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY TENDRIL_STEMS "${stem}")
  set(${result} "${stem}" PARENT_SCOPE)
endfunction()

# Makes the target run the rule that writes `source`.
function(_tendril_attach_rule target source)
  # Only the targets of this directory see its rules.
  set(owner ${target})
  get_target_property(target_folder ${target} BINARY_DIR)
  if(NOT target_folder STREQUAL CMAKE_CURRENT_BINARY_DIR)
    get_filename_component(name "${source}" NAME)
    string(MAKE_C_IDENTIFIER "tendril_${target}_${name}" owner)
    add_custom_target(${owner} DEPENDS "${source}")
    add_dependencies(${target} ${owner})
  endif()

  # For Make, CMake adds each new depfile to its record of the old ones, so a module that has been deleted would cause
  # work at every build. Without the record, it reads the depfiles afresh.
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    add_custom_command(OUTPUT "${source}" APPEND
      COMMAND "${CMAKE_COMMAND}" -E rm -f "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${owner}.dir/compiler_depend.internal")
  endif()
endfunction()

function(tendril_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FORTRAN" "BACKEND" "SET;INCLUDE")
  if(NOT TARGET ${target})
    message(FATAL_ERROR "tendril_add_kernels: '${target}' is not a target. Add the executable or library first.")
  elseif(NOT DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tendril_add_kernels: no script was given. Put FILE.lua straight after the target.")
  elseif("BACKEND" IN_LIST arg_KEYWORDS_MISSING_VALUES OR (DEFINED arg_BACKEND AND NOT arg_BACKEND MATCHES "^(cuda|cpu)$"))
    message(FATAL_ERROR "tendril_add_kernels: BACKEND cannot be '${arg_BACKEND}'. Use cuda or cpu.")
  endif()

  if(arg_BACKEND STREQUAL "cuda" OR (NOT DEFINED arg_BACKEND AND CMAKE_CUDA_COMPILER_LOADED))
    _tendril_need_language(CUDA "BACKEND cuda")
    target_compile_features(${target} PRIVATE cuda_std_17)
    set(backend cuda)
    set(extension cu)
    set(compile_flags "")
  else()
    _tendril_use_cpu(${target} compile_flags)
    set(backend cpu)
    set(extension c)
  endif()
  _tendril_script_flags(flags)

  get_target_property(target_folder ${target} BINARY_DIR)
  set(folder "${target_folder}/${target}.tendril")
  file(MAKE_DIRECTORY "${folder}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  set_target_properties(${target} PROPERTIES TENDRIL_FOLDER "${folder}")
  _tendril_link(${target} tendril::tendril)

  foreach(script IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(script "${script}" ABSOLUTE)
    _tendril_claim_stem(${target} "${script}" stem)
    set(source "${folder}/${stem}.${extension}")
    set(interfaces "${folder}/${stem}.h")
    set(fortran_flag "")
    if(arg_FORTRAN)
      _tendril_use_fortran(${target} "${stem}")
      list(APPEND interfaces "${folder}/${stem}.f90")
      set(fortran_flag --fortran)
    endif()

    # gen leaves a file alone if it would not change, and Make would then run it at every build. So the source is
    # touched. The interfaces are not, so that their users are compiled again only when they do change.
    add_custom_command(
      OUTPUT "${source}"
      BYPRODUCTS ${interfaces}
      COMMAND tendril::generator gen "${script}" -o "${folder}" --depfile "${folder}/${stem}.d" --backend ${backend}
        ${fortran_flag} ${flags}
      COMMAND "${CMAKE_COMMAND}" -E touch "${source}"
      DEPENDS "${script}" "$<TARGET_FILE:tendril::generator>"
      DEPFILE "${folder}/${stem}.d"
      COMMENT "Generating the kernels of ${stem}.lua for ${target}"
      VERBATIM)
    target_sources(${target} PRIVATE "${source}" ${interfaces})
    set_source_files_properties("${source}" ${interfaces} TARGET_DIRECTORY ${target} PROPERTIES
      GENERATED TRUE SKIP_UNITY_BUILD_INCLUSION TRUE SKIP_PRECOMPILE_HEADERS TRUE)
    set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS ${compile_flags})
    _tendril_attach_rule(${target} "${source}")
  endforeach()
endfunction()
