cmake_minimum_required(VERSION 3.20.6...3.28.0 FATAL_ERROR)

project(BrainTumorRadiomics)

# Packaging/archive.py reads these lines and the add_subdirectory calls, so keep each on one line.
set(EXTENSION_CATEGORY "Quantification")
set(EXTENSION_CONTRIBUTORS "The BrainTumorRadiomics contributors")
set(EXTENSION_DESCRIPTION "Predicts from a segmented brain tumor on MRI, and trains and validates such models on your own cohort: posterior fossa tumor type, glioblastoma or metastasis, CSF dissemination, or a question of your own. Research software, not a medical device.")
set(EXTENSION_DEPENDS "NA")
# The publisher fills in these three: see Packaging/README.md.
set(EXTENSION_HOMEPAGE "")
set(EXTENSION_ICONURL "")
set(EXTENSION_SCREENSHOTURLS "")

set(EXTENSION_LICENSE_FILE "${PROJECT_SOURCE_DIR}/LICENSE")
set(EXTENSION_README_FILE "${PROJECT_SOURCE_DIR}/README.md")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(PosteriorFossaClassifier)
add_subdirectory(GBMvsMET)
add_subdirectory(CSFDissemination)
add_subdirectory(CustomStudy)

# The library goes beside the modules, which puts it on Slicer's Python path.
file(GLOB_RECURSE library_data CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/Lib" "Lib/brainrad/*")
list(FILTER library_data EXCLUDE REGEX "/(__pycache__|\\.)")
set(library_scripts ${library_data})
list(FILTER library_scripts INCLUDE REGEX "\\.py$")
list(FILTER library_data EXCLUDE REGEX "\\.py$")
ctkMacroCompilePythonScript(
  TARGET_NAME brainrad
  SCRIPTS "${library_scripts}"
  RESOURCES "${library_data}"
  SOURCE_DIR "${PROJECT_SOURCE_DIR}/Lib"
  DESTINATION_DIR "${CMAKE_BINARY_DIR}/${Slicer_QTSCRIPTEDMODULES_LIB_DIR}"
  INSTALL_DIR "${Slicer_INSTALL_QTSCRIPTEDMODULES_LIB_DIR}"
  NO_INSTALL_SUBDIR
  )
install(FILES LICENSE DESTINATION "${Slicer_INSTALL_SHARE_DIR}" COMPONENT RuntimeLibraries)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
