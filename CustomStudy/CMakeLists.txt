slicerMacroBuildScriptedModule(
  NAME CustomStudy
  SCRIPTS CustomStudy.py
  RESOURCES Resources/Icons/CustomStudy.png
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT CustomStudy.py)
endif()
