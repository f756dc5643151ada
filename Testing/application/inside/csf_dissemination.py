"""CSF dissemination from phantom files to a nomogram in the panel."""

import time
from pathlib import Path

import slicer

from brainrad.samples.cohorts import write_cohort


def _settle(panel):
    while panel.busy:
        slicer.app.processEvents()
        time.sleep(0.005)


def _shown(panel):
    from brainrad.gui.views import picture_view

    _settle(panel)
    marks = {ruler.name: ruler.mark_label for ruler in panel.charts.charts[panel.charts.current].rulers}
    return {"marks": marks, "picture": picture_view().picture.cacheKey(), "words": panel.patient.result.sure.text}


def train_on_phantoms(folder):
    """The young have dissemination here, so that age enters so small a model."""
    from CSFDissemination import CSFDisseminationLogic

    logic, folder = CSFDisseminationLogic(), Path(folder)
    cohort = write_cohort(logic.study, folder / "cohort", patients=24)
    rows = (f"phantom-{i + 1:03d},{i % 2},{2 + i % 7 + 3 * (1 - i % 2)}\n" for i in range(24))
    (cohort / "labels.csv").write_text("patient,label,age\n" + "".join(rows))
    return str(logic.train(logic.extract(cohort, out=folder / "features.csv"), out=folder / "run", repeats=1).model)


def apply_then_change_the_age(model, ages):
    slicer.util.selectModule("CSFDissemination")
    panel = slicer.util.getModuleWidget("CSFDissemination").panel
    panel.patient.load_phantom()
    panel.patient.models.add(Path(model))
    panel.patient.apply.click()
    _settle(panel)
    measured, shown = panel.patient.applied.measurement, []
    for age in ages:
        field = panel.patient.clinical.fields["age"]
        field.selectAll()
        field.insert(age)
        shown.append(_shown(panel))
    return {"shown": shown, "measured_once": panel.patient.applied.measurement is measured}
