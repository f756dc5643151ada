"""What the modules cost as Slicer starts. This must not import the library itself."""

import ast
import sys
import time
from pathlib import Path

import qt
import slicer

MODULES = ("PosteriorFossaClassifier", "GBMvsMET", "CSFDissemination", "CustomStudy")


def imported_by_modules():
    """The third-party packages that our loaded files import. Slicer has loaded some, such as NumPy, by itself."""
    loaded = [module for name, module in sys.modules.items() if name.partition(".")[0] in ("brainrad", *MODULES)]
    assert len(loaded) > len(MODULES)
    tops = [node for module in loaded for node in ast.parse(Path(module.__file__).read_bytes()).body]
    names = [node.module for node in tops if isinstance(node, ast.ImportFrom)]
    names += [one.name for node in tops if isinstance(node, ast.Import) for one in node.names]
    return sorted(
        {name.partition(".")[0] for name in names} - {"brainrad", "slicer", "qt", "ctk", *sys.stdlib_module_names}
    )


def edit_and_reload():
    """Change a caption in a copy of the library, and press Reload and Test."""
    for module in MODULES[:2]:
        slicer.util.selectModule(module)
    source = Path(sys.modules["brainrad.gui.patient_tab"].__file__)
    assert source.is_relative_to(Path.home())
    source.write_text(source.read_text(encoding="utf-8").replace('_("Apply")', '_("Edited")'), encoding="utf-8")
    slicer.util.getModuleWidget(MODULES[1]).onReloadAndTest()
    assert [slicer.util.getModuleWidget(module).panel.patient.apply.text for module in MODULES] == ["Edited"] * 4
    assert slicer.util.getModuleWidget(MODULES[1]).panel.patient.result


def seconds_to_load(files):
    """In a Slicer that started without them, take the modules through the steps of a start."""
    factory = slicer.app.moduleManager().factoryManager()
    start = time.perf_counter()
    for file in files:
        factory.registerModule(qt.QFileInfo(file))
    assert factory.loadModules(list(MODULES))
    for module in MODULES:
        getattr(slicer.modules, f"{module}Instance").register()
    return time.perf_counter() - start


def seconds_to_open(module):
    """By the clock and of the processor. The first module that is opened imports the library."""
    clock, processor = time.perf_counter(), time.thread_time()
    slicer.util.selectModule(module)
    return time.perf_counter() - clock, time.thread_time() - processor
