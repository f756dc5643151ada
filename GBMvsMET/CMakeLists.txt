slicerMacroBuildScriptedModule(
  NAME GBMvsMET
  SCRIPTS GBMvsMET.py
  RESOURCES Resources/Icons/GBMvsMET.png
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT GBMvsMET.py)
endif()
