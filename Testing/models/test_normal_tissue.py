from dataclasses import replace

import numpy as np
import pytest

import brainrad
from brainrad.core.case import SEQUENCES
from brainrad.features.ratios import surroundings_ratio
from brainrad.imaging.volume import Patch, Volume
from brainrad.models.normal_tissue import MAYBE_NORMAL, NORMAL_BRAIN, NormalCheck
from brainrad.samples.ratios import draw_ratios
from brainrad.studies.patient import predict_values
from Testing.imaging import fossa

SHIPPED = brainrad.load_model("posterior-fossa")
# T1, T2, FLAIR and T1CE. These are also the ratios of a medulloblastoma that barely enhances.
CORTEX = (0.86, 1.38, 1.13, 0.95)


def predicted(ratios, surroundings=()):
    around = {f"{sequence}_surroundings": ratio for sequence, ratio in zip(SEQUENCES, surroundings, strict=False)}
    return predict_values(SHIPPED, dict(zip(SHIPPED.pipeline.names, ratios, strict=False)), diagnostics=around)


def is_normal(prediction):
    return "normal" in [objection.check for objection in prediction.objections]


def test_a_region_like_the_parenchyma_gets_no_diagnosis_with_enough_sequences_to_tell():
    assert is_normal(predicted([1.02] * 6))
    assert is_normal(predict_values(SHIPPED, {"T2_Ratio": 1.0}))
    assert predict_values(SHIPPED, {"T1CE_Ratio": 1.0}).call
    # The pons has fluid all around it.
    assert is_normal(predicted((1, 1, 1, 1), (0.5, 2.2, 0.5, 0.5)))
    # An outline at its edge takes in some of that fluid.
    assert is_normal(predicted((0.8, 1.3, 0.95, 0.95), (0.65, 1.8, 0.9, 0.9)))


def test_the_surroundings_tell_cortex_from_a_tumor_with_the_same_ratios():
    assert is_normal(predicted(CORTEX, CORTEX))
    amid_white_matter = predicted(CORTEX, (1, 1, 1, 1))
    assert (amid_white_matter.call, amid_white_matter.warnings) == ("MB", ())
    for unknown in ((), CORTEX[:3], (0, np.nan, "text", None)):
        assert predicted(CORTEX, unknown).warnings == (MAYBE_NORMAL,)


@pytest.mark.parametrize("means", np.exp(SHIPPED.reference.means))
def test_a_typical_tumor_keeps_its_diagnosis_even_where_it_is_outlined_short_of_its_edge(means):
    for ratios in (means, means[:4]):
        assert predicted(ratios, ratios.tolist()).call
        assert not predicted(ratios, CORTEX).warnings


def test_swapped_sequences_are_not_taken_for_normal_brain():
    assert "T1 and T2" in predicted((1.3, 0.8, 1.14, 1.2)).warnings[0]


@pytest.mark.parametrize("given", [[1], [1, 5], [0, 1, 5], [0, 1, 2, 3], [0, 1, 2, 3, 4, 5]])
def test_the_check_costs_at_most_2_percent_of_patients_in_any_surroundings(given):
    rng, labels = np.random.default_rng(0), np.repeat(list(SHIPPED.classes), 300 * np.array(SHIPPED.counts))
    patients = np.log([draw_ratios(rng, label) for label in labels])[:, given]
    check = NormalCheck.of(SHIPPED.reference, SHIPPED.counts, given, NORMAL_BRAIN.of(given))
    assert 0.01 < check.catches(patients).mean() <= 0.02
    for around in NORMAL_BRAIN.drawn(rng.standard_normal((5, 6)))[:, given]:
        assert replace(check, surroundings=around).catches(patients).mean() <= 0.02


def test_the_surroundings_are_a_band_in_the_measured_slice_without_its_blank_voxels():
    slices, rows, columns = np.ogrid[:3, :41, :41]
    radius = np.hypot(rows - 20, columns - 20) + np.where(slices == 1, 0, np.inf)
    voxels = np.select([radius <= 7, radius <= 11], [500.0, 150.0], 100.0) * (columns > 22)
    volume = Volume(voxels, np.eye(4)[[2, 1, 0, 3]])
    tumor, parenchyma = Patch.of(radius <= 6), Patch.of((radius > 15) & (voxels > 0))
    assert surroundings_ratio(volume, tumor, parenchyma) == 1.5
    assert surroundings_ratio(replace(volume, array=voxels * (abs(radius - 9) > 3)), tumor, parenchyma) is None


@pytest.mark.parametrize("name", ["glioma-1", "clinical-geometry"])
@pytest.mark.parametrize("site", fossa.NORMAL_SITES)
def test_real_normal_tissue_that_is_outlined_as_a_tumor_gets_no_diagnosis(data, name, site):
    case = fossa.with_normal_ball(data, name, fossa.real_case(data, name), fossa.NORMAL_SITES[site][-1])
    assert is_normal(brainrad.predict(SHIPPED, case, ranges=False))
