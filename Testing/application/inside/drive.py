"""Use the panel as a person would. All of this runs inside Slicer."""

import time
from contextlib import contextmanager
from pathlib import Path

import qt
import slicer

from brainrad.core.case import Role
from brainrad.scene.grids import voxels
from brainrad.scene.subjects import visible_nodes

PATIENT, COHORT, CHARTS = range(3)


def open_module(module, tab=PATIENT):
    slicer.util.selectModule(module)
    panel = slicer.util.getModuleWidget(module).panel
    panel.tabs.currentIndex = tab
    return settle(panel)


def fresh(module, tab=PATIENT):
    close_scene()
    return open_module(module, tab)


def close_scene():
    """Slicer logs errors on closing a scene with two segmentations whose segments differ, so all but one go first.

    Its slice controllers move on to the second and toggle its segments, after its hierarchy item has gone.
    """
    for node in visible_nodes(slicer.mrmlScene, "vtkMRMLSegmentationNode")[1:]:
        slicer.mrmlScene.RemoveNode(node)
    slicer.mrmlScene.Clear()


def wait_for(condition, seconds=800):
    """Run the real event loop, which keeps the interpreter's lock, until `condition` holds."""
    loop, timer, deadline = qt.QEventLoop(), qt.QTimer(), time.monotonic() + seconds
    timer.connect("timeout()", lambda: (condition() or time.monotonic() > deadline) and loop.quit())
    timer.start(10)
    loop.exec_()
    timer.stop()
    assert time.monotonic() <= deadline, f"still waiting after {seconds} s"


def pause(seconds):
    end = time.monotonic() + seconds
    wait_for(lambda: time.monotonic() > end)


def settle(panel):
    wait_for(lambda: not panel.busy)
    return panel


def press(panel, button):
    assert button.enabled, f"{button.text} is disabled: {panel.patient.status.text} {panel.cohort.notice.text}"
    button.click()
    settle(panel)


def pick(box, text):
    """Choose the first entry of a list that holds `text`."""
    index = box.findText(text, qt.Qt.MatchContains)
    assert index >= 0, [box.itemText(i) for i in range(box.count)]
    box.currentIndex = index
    box.activated(index)


def pick_node(box, node):
    box.setCurrentNode(node)
    box.nodeActivated(node)


def type_in(field, text):
    field.selectAll()
    field.insert(str(text))
    field.editingFinished()


@contextmanager
def answering(answer):
    """Call `answer` with the dialog that opens inside this block."""
    timer, seen = qt.QTimer(), []

    def look():
        if dialog := qt.QApplication.activeModalWidget():
            timer.stop()
            seen.append(dialog)
            answer(dialog)

    timer.connect("timeout()", look)
    timer.start(20)
    yield
    timer.stop()
    assert seen, "no dialog opened"


@contextmanager
def from_menu(*texts):
    """Choose an entry, by the start of each text on the way to it, in the menu that opens inside this block."""
    timer, chosen = qt.QTimer(), []

    def look():
        if popup := qt.QApplication.activePopupWidget():
            timer.stop()
            menu = popup
            try:
                for text in texts:
                    action = next(action for action in menu.actions() if action.text.startswith(text))
                    menu = action.menu()
                chosen.append(action.checked)
                action.trigger()
            finally:
                popup.close()

    timer.connect("timeout()", look)
    timer.start(20)
    # This receives whether the entry was ticked.
    yield chosen
    timer.stop()
    assert chosen, f"no menu offered {texts}"


def background():
    return slicer.app.layoutManager().sliceWidget("Red").sliceLogic().GetBackgroundLayer().GetVolumeNode()


def give_name(dialog, path):
    # A file that is selected in the remembered folder would win over the name.
    dialog.findChild(qt.QListView, "listView").clearSelection()
    dialog.findChild(qt.QLineEdit, "fileNameEdit").text = str(path)
    dialog.accept()


def naming(path):
    return answering(lambda dialog: give_name(dialog, path))


def clicking(text):
    return answering(lambda dialog: next(b for b in dialog.findChildren(qt.QPushButton) if text in b.text).click())


def load_folder(folder):
    """As Add Data does. Returns the volumes by sequence, and the segmentation."""
    paths = {path.name.partition(".")[0].upper(): str(path) for path in sorted(Path(folder).iterdir())}
    segmentation = slicer.util.loadSegmentation(paths.pop("SEG"))
    return {name: slicer.util.loadVolume(path) for name, path in paths.items()}, segmentation


def tick_segments(panel, *names):
    def answer(dialog):
        items = dialog.findChild(qt.QListWidget)
        for item in map(items.item, range(items.count)):
            item.setCheckState(qt.Qt.Checked if item.text() in names else qt.Qt.Unchecked)
        dialog.accept()

    with answering(answer):
        pick(panel.patient.form.segments[Role("tumor")].widget, "Several")


def erase_a_voxel(segments):
    segment = segments.node.GetSegmentation().GetSegment(segments.ids[0])
    labelmap = segment.GetRepresentation("Binary labelmap")
    array = voxels(labelmap).reshape(-1)
    array[(array == segment.GetLabelValue()).argmax()] = 0
    labelmap.Modified()


def plotted():
    """The chart node in the plot view."""
    return slicer.app.layoutManager().plotWidget(0).mrmlPlotViewNode().GetPlotChartNode()


def tabled():
    return slicer.app.layoutManager().tableWidget(0).mrmlTableViewNode().GetTableNode()


def choose_chart(panel, key):
    tree = panel.charts.tree
    found = tree.findItems("", qt.Qt.MatchContains | qt.Qt.MatchRecursive)
    item = next(item for item in found if item.data(0, qt.Qt.UserRole) == key)
    tree.setCurrentItem(item)
    tree.itemClicked(item, 0)
    settle(panel)


def dress(width, height, style="Light Slicer"):
    """Give the window a size and a theme."""
    slicer.app.setStyle(style)
    slicer.app.setPalette(slicer.app.style().standardPalette())
    window = slicer.util.mainWindow()
    window.setGeometry(0, 0, width, height)
    pause(0.3)
    return window.width, window.height


def screenshot(path):
    pause(0.3)
    slicer.util.forceRenderAllViews()
    slicer.util.mainWindow().grab().save(str(path))
