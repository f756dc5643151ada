slicerMacroBuildScriptedModule(
  NAME PosteriorFossaClassifier
  SCRIPTS PosteriorFossaClassifier.py
  RESOURCES Resources/Icons/PosteriorFossaClassifier.png
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT PosteriorFossaClassifier.py)
endif()
