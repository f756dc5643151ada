slicerMacroBuildScriptedModule(
  NAME CSFDissemination
  SCRIPTS CSFDissemination.py
  RESOURCES Resources/Icons/CSFDissemination.png
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT CSFDissemination.py)
endif()
